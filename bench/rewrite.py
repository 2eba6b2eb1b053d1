"""h5rewrite beside h5repack, nccopy and ncks at the same settings, and within little memory."""
import os
import re
import statistics
from functools import partial
from typing import Optional

import h5py
import numpy

from fields import write_maps
from harness import (finish, in_turns, median_ratio, on_all_cores, peak_mib, result, run, seconds,
                     show)

RIVAL_LIMIT_S = 20
MEMORY_MIB = 23  # a tenth of the 249 MB of maps
CODEC_LIBRARIES = "libdeflate|libzstd"


def timed_anew(command: str, output: str, timeout_s: Optional[float] = None) -> float:
    if os.path.exists(output):
        os.remove(output)
    os.sync()  # the rivals leave their writing to the next command
    return seconds(command, timeout_s)


def try_rivals(title: str, rivals: dict[str, str]) -> dict[str, float]:
    """The seconds of each that finishes. Each writes a file of its own name."""
    def try_one(name: str) -> Optional[float]:
        try:
            return timed_anew(rivals[name], name, RIVAL_LIMIT_S)
        except TimeoutError:
            print(f"{title}: {name} was stopped after {RIVAL_LIMIT_S} s")
            return None

    return {name: took_s for name, took_s in zip(rivals, on_all_cores(try_one, rivals)) if took_s}


def race(title: str, ours: str, rivals: dict[str, str], least: Optional[float] = None,
         least_checked: Optional[float] = None) -> None:
    """We write the file `ours`, in turns with the fastest rival."""
    tried = try_rivals(title, rivals)
    sides = {name: partial(timed_anew, f"{name} {ours} ours", "ours")
             for name in ("h5rewrite --no-verify", "h5rewrite")}
    if tried:
        fastest = min(tried, key=lambda name: tried[name])
        sides[fastest] = partial(timed_anew, rivals[fastest], fastest)

    rounds = in_turns(25 if least else 8, *sides.values(), least=3 if least else 1)
    for name, times in zip(sides, zip(*rounds)):
        show(f"{title}: {name} (s)", statistics.median(times))
    if not tried:
        return

    for side, (name, target) in enumerate([("unchecked", least), ("checked", least_checked)]):
        show(f"{title}: speed over the fastest rival's, {name}",
             statistics.median(times[-1] / times[side] for times in rounds), least=target)
    show(f"{title}: size over the smallest rival's",
         os.path.getsize("ours") / min(map(os.path.getsize, tried)), most=1.02 if least else None)


def rechunk_rivals(source: str, chunk: tuple[int, int, int]) -> dict[str, str]:
    axes = list(zip(("time", "lat", "lon"), chunk))
    return {
        "h5repack": f"h5repack -l /temp:CHUNK={'x'.join(map(str, chunk))} {source} h5repack",
        "nccopy": f"nccopy -w -h 1G -e 100003 -c {','.join(f'{n}/{c}' for n, c in axes)} "
                  f"{source} nccopy",
        "ncks": f"ncks -O --cnk_plc=all --cnk_csh=1000000000 "
                f"{' '.join(f'--cnk_dmn {n},{c}' for n, c in axes)} {source} ncks",
    }


def codec_share(arguments: str) -> float:
    run(f"perf record -q -F 5000 -o perf.data h5rewrite --force {arguments} ours")
    lines = run("perf report -i perf.data --sort dso --stdio -q")
    return sum(map(float, re.findall(rf"([\d.]+)%\s+(?:{CODEC_LIBRARIES})", lines)))


def write_tiny_chunks() -> str:
    with h5py.File("tiny.h5", "w") as file:
        dataset = file.create_dataset("x", (10**6, 4), "f4", chunks=(1, 4), maxshape=(None, 4))
        for start in range(0, 10**6, 10**4):
            dataset[start:start + 10**4] = numpy.arange(start, start + 10**4)[:, None]
    return "tiny.h5"


def write_sparse() -> str:
    """4 TB, of which 20,000 chunks are stored."""
    random = numpy.random.default_rng(1)
    with h5py.File("sparse.h5", "w") as file:
        dataset = file.create_dataset("x", (10**6, 10**6), "f4", chunks=(50, 50),
                                      compression="gzip")
        for row, column in random.integers(0, 20000, (20000, 2)) * 50:
            dataset[row:row + 50, column:column + 50] = random.integers(0, 16, (50, 50))
    return "sparse.h5"


def within_memory(title: str, arguments: str) -> None:
    ample = f"h5rewrite {arguments} ours"
    scarce = f"{ample} --memory {MEMORY_MIB}MiB"

    show(f"{title}, a tenth in memory: time over that with all",
         median_ratio(5, partial(timed_anew, scarce, "ours"), partial(timed_anew, ample, "ours"),
                      least=1), most=2.5)
    show(f"{title}, a tenth in memory: MiB beyond --memory",
         peak_mib(f"{scarce} --force") - MEMORY_MIB, most=64)


def dry_run(title: str, arguments: str) -> None:
    forecast = result(f"h5rewrite --force --dry-run {arguments} ours")["files"][0]
    real = result(f"h5rewrite --force {arguments} ours")["files"][0]

    show(f"{title}: --dry-run's size over the real one",
         forecast["file_bytes"] / real["file_bytes"], least=0.9, most=1.1)
    show(f"{title}: --dry-run's time over the real one",
         forecast["predicted_s"] / real["elapsed_s"])


maps = write_maps("maps.nc")
series = write_maps("series.nc", (240, 20, 20))
to_series = f"--dataset temp --chunk 240x20x20 {maps}"
to_maps = f"--dataset temp --chunk 1x360x720 {series}"
merging = f"--chunk 16384x4 {write_tiny_chunks()}"
of_sparse = f"--chunk 100x25 {write_sparse()}"
recompressing = f"--dataset temp --filter shuffle+gzip:1 {maps}"

race("maps to series", to_series, rechunk_rivals(maps, (240, 20, 20)), 3.5, 2.5)
race("series to maps", to_maps, rechunk_rivals(series, (1, 360, 720)))
race("a million tiny chunks", merging,
     {"h5repack": "h5repack -l /x:CHUNK=16384x4 tiny.h5 h5repack",
      "nccopy": "nccopy -c x:16384,4 tiny.h5 nccopy"})
race("huge and sparse", of_sparse, {"h5repack": "h5repack -l /x:CHUNK=100x25 sparse.h5 h5repack"})
race("recompression", recompressing,
     {"h5repack": f"h5repack -f /temp:SHUF -f /temp:GZIP=1 {maps} h5repack",
      "nccopy": f"nccopy -s -d 1 {maps} nccopy", "ncks": f"ncks -O -L 1 {maps} ncks"})

for name, arguments in [("maps to series", to_series), ("series to maps", to_maps),
                        ("recompression", recompressing)]:
    show(f"{name}: the codec's share of the CPU time, unchecked (%)",
         codec_share(f"--no-verify {arguments}"))

within_memory("maps to series", to_series)
within_memory("series to maps", to_maps)
show("a million tiny chunks in 16 MiB: MiB beyond --memory",
     peak_mib(f"h5rewrite --force --memory 16MiB {merging} ours") - 16, most=64)

for name, arguments in [("maps to series", to_series), ("series to maps", to_maps),
                        ("a million tiny chunks", merging), ("huge and sparse", of_sparse),
                        ("recompression", recompressing)]:
    dry_run(name, arguments)
finish()
