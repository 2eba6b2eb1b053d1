"""Programs' reads under h5boost, beside the same programs without it."""
import ctypes
import ctypes.util
import json
import os
import statistics
import sys
import time
from typing import Optional

import h5py
import numpy

from fields import SHAPE, write_maps
from harness import finish, in_turns, run, show

SECONDS_FOR_A_GAIN = 3
SECONDS_FOR_A_COST = 3  # a ratio near 1 takes more rounds
MOST_SLOWDOWN = 1.05

TIMED_SCRIPT = """import time, h5py, netCDF4, numpy
order = numpy.random.default_rng(1).integers(0, 288, 2000).tolist()
{prepare}
begun = time.perf_counter()
{reads}
print(time.perf_counter() - begun)
"""


def python(reads: str, prepare: str = "") -> str:
    """A command that prints the seconds of its reads."""
    path = f"script{abs(hash((reads, prepare)))}.py"
    with open(path, "w", encoding="ascii") as script:
        script.write(TIMED_SCRIPT.format(prepare=prepare, reads=reads))
    return f"{sys.executable} {path}"


def rounds_of(command: str, within_s: float) -> list[list[float]]:
    return in_turns(within_s, lambda: float(run(command)),
                    lambda: float(run(f"h5boost -- {command}")))


def offered_saving_s(command: str) -> float:
    run(f"h5prof --save profile.json -- {command}")
    with open("profile.json", encoding="utf-8") as saved:
        return float(sum(finding.get("boost_saving_s", 0)
                         for finding in json.load(saved)["findings"]))


def gain(title: str, command: str, least: Optional[float] = None) -> None:
    rounds = rounds_of(command, SECONDS_FOR_A_GAIN)
    alone_s, boosted_s = (statistics.median(times) for times in zip(*rounds))
    show(f"{title} ({alone_s:.2f} s, {boosted_s:.3f} s)",
         [alone / boosted for alone, boosted in rounds], least=least)

    offered_s = offered_saving_s(command)
    if offered_s > 0:
        show("  h5prof's saving over the real one", offered_s / (alone_s - boosted_s))


def cost(title: str, command: str) -> None:
    rounds = rounds_of(command, SECONDS_FOR_A_COST)
    show(f"time over HDF5's: {title}",
         [boosted / alone for alone, boosted in rounds], most=MOST_SLOWDOWN)


def inflating_seconds(chunks: list[bytes]) -> float:
    """What libdeflate alone takes on one core, into one buffer."""
    library = ctypes.CDLL(ctypes.util.find_library("deflate"))
    library.libdeflate_alloc_decompressor.restype = ctypes.c_void_p
    inflater = ctypes.c_void_p(library.libdeflate_alloc_decompressor())
    plain = ctypes.create_string_buffer(4 * SHAPE[1] * SHAPE[2])

    begun = time.perf_counter()
    for chunk in chunks:
        if library.libdeflate_zlib_decompress(inflater, chunk, ctypes.c_size_t(len(chunk)), plain,
                                              ctypes.c_size_t(len(plain)), None):
            sys.exit("libdeflate cannot read a chunk")
    return time.perf_counter() - begun


def nearness(title: str, command: str) -> None:
    with h5py.File("maps.nc") as file:
        chunks = [file["temp"].id.read_direct_chunk((i, 0, 0))[1] for i in range(SHAPE[0])]

    cores = len(os.sched_getaffinity(0))
    rounds = in_turns(SECONDS_FOR_A_GAIN, lambda: inflating_seconds(chunks) / cores,
                      lambda: float(run(f"h5boost -- {command}")))
    show(f"speed over libdeflate's times the cores: {title}",
         [codec / boosted for codec, boosted in rounds])


def write_files() -> None:
    random = numpy.random.default_rng(1)
    write_maps("maps.nc")

    with h5py.File("episodes.h5", "w") as file:
        for episode in range(6):
            file.create_dataset(f"episode{episode}", chunks=(24, 128, 128, 3), compression=1,
                                data=random.integers(0, 6, (48, 128, 128, 3), "u1"))

    with h5py.File("plain.h5", "w") as file:
        values = random.random((4096, 4096), "f4")
        file["contiguous"] = values
        file.create_dataset("bands", data=values, chunks=(64, 1024))
        file.create_dataset("rows", data=values, chunks=(16, 4096))
        file.create_dataset("wide", data=values.reshape(512, -1), chunks=(64, 1024))
        file.create_dataset("gzip", data=values[:256], chunks=(16, 4096), compression=1)
        file.create_dataset("gzip_small", data=values[:1024].round(2), chunks=(16, 16),
                            compression=1)
        file.create_dataset("gzip_tiny", data=values[:20], chunks=(1, 4), compression=1)
        file.create_dataset("lzf", data=values[:256], chunks=(16, 4096), compression="lzf")
        file.create_dataset("lzf_counts", data=random.poisson(1, (2048, 4096)), dtype="f4",
                            chunks=(16, 4096), compression="lzf")

    with h5py.File("many.h5", "w") as file:
        for number in range(5000):
            file[f"contiguous{number}"] = numpy.ones(16)
            file.create_dataset(f"gzip{number}", data=numpy.ones(16), compression=1)
            file.create_dataset(f"chunked{number}", data=numpy.ones(4096), chunks=(1024,))


def show_gains() -> None:
    maps = "d = h5py.File('maps.nc')['temp']"
    netcdf = "d = netCDF4.Dataset('maps.nc')['temp']; d.set_auto_mask(False)"
    whole, in_order = python("d[:]", maps), python("for i in range(240): d[i]", maps)

    gain("whole read, h5py", whole, least=3)
    gain("whole read, netCDF4", python("d[:]", netcdf), least=3)
    gain("whole read, C", "timed_reads maps.nc temp 240x360x720 1", least=3)
    gain("map by map, h5py", in_order, least=2.5)
    gain("map by map, netCDF4", python("for i in range(240): d[i]", netcdf), least=2.5)
    gain("map by map, C", "timed_reads maps.nc temp 1x360x720 240", least=2.5)
    gain("map by map, dataset reopened, C", "timed_reads maps.nc temp 1x360x720 240 dataset")
    gain("maps at random, C", "timed_reads maps.nc temp 1x360x720 240 random")
    nearness("whole read", whole)
    nearness("map by map", in_order)

    gain("8 time series, h5py", python("for i in range(8): d[:60, 9 * i, 7]", maps), least=10)
    gain("rows that thrash, no filter, C", "timed_reads plain.h5 wide 1x32768 512", least=10)
    gain("loader, file reopened, h5py", python("""for k in order[:300]:
    with h5py.File('episodes.h5') as f: f[f'episode{k // 48}'][k % 48]"""), least=10)
    gain("chunks of 1 KiB, C", "timed_reads plain.h5 gzip_small 1024x4096 1")
    gain("chunk by chunk under lzf, C", "timed_reads plain.h5 lzf_counts 16x4096 128")


def show_costs() -> None:
    for title, arguments in {
        "contiguous, one element a read": "plain.h5 contiguous 1x1 200000",
        "no filter, one element a read": "plain.h5 rows 1x1 100000",
        "no filter, whole": "plain.h5 bands 4096x4096 4",
        "no filter, rows at random": "plain.h5 rows 1x4096 5000 random",
        "no filter, dataset reopened": "plain.h5 rows 1x1024 5000 random dataset",
        "no filter, file reopened": "plain.h5 rows 1x1024 2000 random file",
        "gzip, one element a read": "plain.h5 gzip 1x1 100000",
        "gzip, strided": "plain.h5 gzip 1x4 50000 strided",
        "gzip, converted": "plain.h5 gzip 1x4 50000 doubles",
        "gzip, a chunk of 16 bytes a read": "plain.h5 gzip_tiny 1x4 20000",
        "5,000 small contiguous datasets": "many.h5 contiguous 16 5000 numbered",
        "5,000 small gzip datasets": "many.h5 gzip 16 5000 numbered",
        "5,000 datasets with no filter": "many.h5 chunked 4096 5000 numbered",
    }.items():
        cost(title, f"timed_reads {arguments}")
    cost("lzf on noise, dataset reopened, h5py",
         python("for k in order: f['lzf'][k % 256, :8]", "f = h5py.File('plain.h5')"))


write_files()
show_gains()
show_costs()
finish()
