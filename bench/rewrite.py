"""h5rewrite beside tensorstore, h5repack, nccopy and ncks, and within little memory."""
import os
import re
from functools import partial
from typing import Callable, Optional

import h5py
import numpy

from fields import frames, maps_values, write_maps
from harness import (conda_environment, finish, in_turns, on_all_cores, peak_mib, ratios, result,
                     run, seconds, show)

RIVAL_LIMIT_S = 5
STEPS = 60  # of the maps, beside the slower rivals
MEMORY_MIB = 6  # a tenth of those
CODEC_LIBRARIES = "libdeflate|libisal|libzstd|libblosc|liblz4"

PEER = f"{conda_environment()}/bin/python {os.path.dirname(os.path.abspath(__file__))}/peer.py"
LEAST_OVER_PEER = {"gzip:4": 2, "gzip:1": 3, "zstd": 1.5, "blosc:lz4": 1}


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

    rounds = in_turns(4, *sides.values())
    for name, times in zip(sides, zip(*rounds)):
        show(f"{title}: {name} (s)", list(times))
    if not tried:
        return

    for side, (name, target) in enumerate([("unchecked", least), ("checked", least_checked)]):
        show(f"{title}: speed over the fastest rival's, {name}",
             [times[-1] / times[side] for times in rounds], least=target)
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
        dataset = file.create_dataset("x", (200000, 4), "f4", chunks=(1, 4), maxshape=(None, 4))
        for start in range(0, 200000, 10**4):
            dataset[start:start + 10**4] = numpy.arange(start, start + 10**4)[:, None]
    return "tiny.h5"


def write_sparse() -> str:
    """4 TB, of which 4,000 chunks are stored."""
    random = numpy.random.default_rng(1)
    with h5py.File("sparse.h5", "w") as file:
        dataset = file.create_dataset("x", (10**6, 10**6), "f4", chunks=(50, 50),
                                      compression="gzip")
        for row, column in random.integers(0, 20000, (4000, 2)) * 50:
            dataset[row:row + 50, column:column + 50] = random.integers(0, 16, (50, 50))
    return "sparse.h5"


def within_memory(title: str, arguments: str) -> None:
    ample = f"h5rewrite {arguments} ours"
    scarce = f"{ample} --memory {MEMORY_MIB}MiB"

    show(f"{title}, a tenth in memory: time over that with all",
         ratios(3, partial(timed_anew, scarce, "ours"), partial(timed_anew, ample, "ours")),
         most=2.5)
    show(f"{title}, a tenth in memory: MiB beyond --memory",
         peak_mib(f"{scarce} --force") - MEMORY_MIB, most=64)


def dry_run(title: str, arguments: str) -> None:
    forecast = result(f"h5rewrite --force --dry-run {arguments} ours")["files"][0]
    real = result(f"h5rewrite --force {arguments} ours")["files"][0]

    show(f"{title}: --dry-run's size over the real one",
         forecast["file_bytes"] / real["file_bytes"], least=0.9, most=1.1)
    show(f"{title}: --dry-run's time over the real one",
         forecast["predicted_s"] / real["elapsed_s"])


def beside_peer(name: str, codec: str, chunk: str) -> None:
    title, arguments = f"{name} under {codec}", f"-q --chunk {chunk} source.h5"
    run(f"{PEER} make {name}.npy source {codec}")

    def theirs(how: str) -> float:
        return float(run(f"{PEER} rewrite source {chunk} {how}"))

    # h5rewrite always has its copy stored. That matters only beside the quick codecs.
    ways = ["synced"] if codec.startswith("gzip") else ["synced", "unsynced"]
    rounds = in_turns(10, partial(timed_anew, f"h5rewrite {arguments} ours", "ours"),
                      *(partial(theirs, how) for how in ways))

    show(f"{title}: h5rewrite, checked (s)", [times[0] for times in rounds])
    for side, how in enumerate(ways, 1):
        show(f"{title}: speed over tensorstore's, {how}",
             [times[side] / times[0] for times in rounds],
             least=LEAST_OVER_PEER.get(codec) if how == "synced" else None)
    show(f"{title}: the codec's share of the CPU time (%)", codec_share(arguments))


def race_peer() -> None:
    numpy.save("maps.npy", numpy.stack(list(maps_values())).astype("f4"))
    numpy.save("frames.npy", frames())
    for codec in LEAST_OVER_PEER:
        beside_peer("maps", codec, "240x20x20")
    beside_peer("frames", "bitshuffle", "100x32x32")


def race_small_datasets(title: str, count: int, ours: str = "", theirs: str = "") -> None:
    path, random = f"small{count}.h5", numpy.random.default_rng(1)
    if not os.path.exists(path):
        with h5py.File(path, "w") as file:
            for i in range(count):
                file[f"g{i // 100}/d{i}"] = random.random(100).round(2)

    show(f"{count:,} small datasets, {title}: speed over h5repack's, checked",
         ratios(5, partial(timed_anew, f"h5repack {theirs} {path} h5repack", "h5repack"),
                partial(timed_anew, f"h5rewrite {ours} {path} ours", "ours")), least=1)


def many_attributes(libver: str, count: int) -> None:
    def timed(attributes: int) -> Callable[[], float]:
        with h5py.File(f"{attributes}.h5", "w", libver=libver) as file:
            for i in range(attributes):
                file.attrs[f"a{i}"] = i
        return partial(timed_anew, f"h5rewrite {attributes}.h5 ours", "ours")

    show(f"{count:,} attributes, {libver} format: time over that for a tenth",
         ratios(2, timed(count), timed(count // 10)), most=12)


race_peer()
race_small_datasets("copied", 10000)
race_small_datasets("compressed", 10000, "--dataset * --filter shuffle+gzip:1",
                    "-m 1 -f SHUF -f GZIP=1")
race_small_datasets("copied", 100000)
many_attributes("latest", 40000)
many_attributes("earliest", 4000)

maps = write_maps("maps.nc", steps=STEPS)
series = write_maps("series.nc", (STEPS, 40, 40), STEPS)
to_series = f"--dataset temp --chunk {STEPS}x40x40 {maps}"
to_maps = f"--dataset temp --chunk 1x360x720 {series}"
merging = f"--chunk 16384x4 {write_tiny_chunks()}"
of_sparse = f"--chunk 100x25 {write_sparse()}"
recompressing = f"--dataset temp --filter shuffle+gzip:1 {maps}"

race("maps to series", to_series, rechunk_rivals(maps, (STEPS, 40, 40)), 3.5, 2.5)
race("series to maps", to_maps, rechunk_rivals(series, (1, 360, 720)))
race("200,000 tiny chunks", merging,
     {"h5repack": "h5repack -l /x:CHUNK=16384x4 tiny.h5 h5repack",
      "nccopy": "nccopy -c x:16384,4 tiny.h5 nccopy"})
race("huge and sparse", of_sparse, {"h5repack": "h5repack -l /x:CHUNK=100x25 sparse.h5 h5repack"})
race("recompression", recompressing,
     {"h5repack": f"h5repack -f /temp:SHUF -f /temp:GZIP=1 {maps} h5repack",
      "nccopy": f"nccopy -s -d 1 {maps} nccopy", "ncks": f"ncks -O -L 1 {maps} ncks"})

within_memory("maps to series", to_series)
within_memory("series to maps", to_maps)
show("200,000 tiny chunks in 16 MiB: MiB beyond --memory",
     peak_mib(f"h5rewrite --force --memory 16MiB {merging} ours") - 16, most=64)

for name, arguments in [("maps to series", to_series), ("series to maps", to_maps),
                        ("200,000 tiny chunks", merging), ("huge and sparse", of_sparse),
                        ("recompression", recompressing)]:
    dry_run(name, arguments)
finish()
