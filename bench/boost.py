"""Programs' reads under h5boost, beside the same programs alone and with zlib-ng preloaded.

CASE=PATTERN runs only the rows whose titles match."""
import ctypes
import ctypes.util
import os
import re
import shlex
import statistics
import subprocess
import sys
import time
from functools import partial
from typing import Optional

import h5py
import numpy

from boosting import (BOOSTED, PYTHON, SECONDS_FOR_A_GAIN, ZLIB_NG, Program, command_of, cost,
                      is_chosen, make_zlib_ng, show_offer, timed)
from fields import SHAPE
from harness import BUILD, finish, in_turns, run, show

UNIT_SECONDS = {"s": 1, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}

SHIMS = f"{BUILD}/tests/shims"
SLOW_STORAGE = f"env SLOW_DISK_US=10000 LD_PRELOAD={SHIMS}/slow_disk.so:{SHIMS}/stamped.so"

def serial_share(program: Program) -> float:
    """Of the served reads' time on one thread, what no other could have taken over."""
    told = subprocess.run(shlex.split(f"h5boost -v --threads 1 -- {command_of(program)}"),
                          capture_output=True, text=True, check=True).stderr
    times = [float(number) * UNIT_SECONDS[unit] for number, unit in
             re.findall(r"(?:served: .* in|thread that reads:) ([.\d]+) (\w+)", told)]
    return times[1] / times[0] if times else 1


def gain(title: str, program: Program, least: Optional[float] = None, peer: bool = False,
         storage: str = "") -> None:
    if not is_chosen(title):
        return

    launchers = [storage, f"{storage} {BOOSTED}"] + [ZLIB_NG] * peer
    rounds = in_turns(SECONDS_FOR_A_GAIN, *(partial(timed, program, each) for each in launchers))
    alone_s, boosted_s, *_ = (statistics.median(times) for times in zip(*rounds))
    show(f"{title} ({alone_s:.2f} s, {boosted_s:.3f} s)",
         [times[0] / times[1] for times in rounds], least=least)
    if peer:
        show("  with zlib-ng instead", [times[0] / times[2] for times in rounds])
    if storage:
        return

    show("  the serial share", serial_share(program))
    show_offer(program, alone_s - boosted_s)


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


def nearness(title: str, program: Program) -> None:
    if not is_chosen(title):
        return

    with h5py.File("maps.nc") as file:
        maps = file["temp"]
        chunks = [maps.id.read_direct_chunk((i, 0, 0))[1] for i in range(len(maps))]

    cores = len(os.sched_getaffinity(0))
    rounds = in_turns(SECONDS_FOR_A_GAIN, lambda: inflating_seconds(chunks) / cores,
                      partial(timed, program, f" {BOOSTED}"))
    show(f"speed over libdeflate's times the cores: {title}",
         [codec / boosted for codec, boosted in rounds])


def write_files() -> None:
    run(f"{PYTHON} make")
    make_zlib_ng()

    random = numpy.random.default_rng(1)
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


def opened(name: str, file: str = "'maps.nc'") -> str:
    return f"d = h5py.File({file})['{name}']"


def show_maps() -> None:
    maps, whole, in_order = opened("temp"), "d[:]", "for i in range(len(d)): d[i]"
    netcdf = "d = netCDF4.Dataset('maps.nc')['temp']; d.set_auto_mask(False)"
    in_c = "timed_reads maps.nc temp"

    gain("whole, h5py", (maps, whole), least=3, peer=True)
    gain("whole, netCDF4", (netcdf, whole), least=3)
    gain("whole, C", f"{in_c} 120x360x720 1", least=3)
    gain("map by map, h5py", (maps, in_order), least=2.5, peer=True)
    gain("map by map, netCDF4", (netcdf, in_order), least=2.5)
    gain("map by map, dataset reopened, C", f"{in_c} 1x360x720 120 dataset", least=2.5)
    gain("maps at random, C", f"{in_c} 1x360x720 120 random")
    nearness("whole", (maps, whole))
    nearness("map by map", (maps, in_order))

    gain("with steps, h5py", (maps, "d[:60, ::2, ::2]"), least=6, peer=True)
    gain("with steps, netCDF4", (f"{netcdf}; d.use_nc_get_vars(True)", "d[:60, ::2, ::2]"), least=6)
    gain("with steps, C", f"{in_c} 60x360x360 1 strided", least=6)
    gain("a list of maps, h5py", (maps, "d[sorted({k % 120 for k in order[:40]})]"), least=6,
         peer=True)
    gain("as f64, h5py", (maps, "d.astype('f8')[:]"), least=4, peer=True)
    gain("as f64, C", f"{in_c} 120x360x720 1 doubles", least=4)
    gain("byte-swapped, h5py", (opened("swapped", "'views.h5'"), "d.astype('f4')[:]"), least=4)
    gain("virtual, h5py", (opened("virtual", "'views.h5'"), whole), least=4, peer=True)
    gain("virtual, map by map, C", "timed_reads views.h5 virtual 1x360x720 120", least=4)
    gain("opened r+, h5py", (opened("temp", "'maps.nc', 'r+'"), whole), least=4, peer=True)
    gain("opened r+, map by map, h5py", (opened("temp", "'maps.nc', 'r+'"), in_order), least=4)
    gain("file object, h5py", (opened("temp", "open('maps.nc', 'rb')"), whole), least=4)
    gain("left to HDF5, for its page buffer, h5py",
         (opened("temp", "'paged.h5', page_buf_size=2**22"), whole), peer=True)

    tiles = opened("tiles", "'views.h5'")
    gain("10 ms a request: a time series, h5py", (tiles, "d[:, 9, 7]"), 3, storage=SLOW_STORAGE)
    gain("10 ms a request: whole, h5py", (maps, "d[:60]"), 3, storage=SLOW_STORAGE)


def show_codecs() -> None:
    def frames(codec: str) -> str:
        return opened(f"{codec}/frames", "'codecs.h5'")

    gain("frames under lzf, h5py", (frames("lzf"), "d[:]"), least=2.5)
    gain("frames under szip, h5py", (frames("szip"), "d[:]"), least=1.7)
    gain("frames one by one under bitshuffle, h5py", (frames("bitshuffle"), "for f in d: pass"), 2)

    for codec, least in ("gzip", 10), ("lzf", 10), ("bitshuffle", 3), ("blosc", 3):
        gain(f"12 series that thrash, {codec}, h5py",
             (frames(codec), "for i in range(12): d[:12, 9 * i, 7]"), least)
        gain(f"loader, file reopened, {codec}, h5py", ("", f"""for k in order[:300]:
    with h5py.File('codecs.h5') as f: f[f'{codec}/{{k // 48}}'][k % 48]"""), least)

    gain("rows that thrash, no filter, C", "timed_reads plain.h5 wide 1x32768 512", least=10)
    gain("chunks of 1 KiB, C", "timed_reads plain.h5 gzip_small 1024x4096 1")
    gain("chunk by chunk under lzf, C", "timed_reads plain.h5 lzf_counts 16x4096 128")


def show_reported() -> None:
    def named(name: str) -> str:
        return opened(name, "'reported.h5'")

    mask = "mask = numpy.random.default_rng(1).random(len(d)) < 0.3"
    gain("a mask, h5py", (f"{named('events')}; {mask}", "d[mask]"), least=1.5)
    gain("batches of listed samples, h5py",
         (named("images"), "for i in range(16): d[sorted({6 * k for k in order[i::16][:32]})]"), 5)
    gain("regions of a detector's virtual master, h5py",
         (named("master"), "for i in range(10): d.astype('f4')[:, 30 * i:30 * i + 16, 500:516]"), 2)
    gain("opens in a wide group, h5py",
         ("f = h5py.File('wide.h5')", "for k in order[:60]: f[f'{k:060000}'][()]"), least=8)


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
         ("f = h5py.File('plain.h5')", "for k in order: f['lzf'][k % 256, :8]"))


write_files()
show_maps()
show_codecs()
show_reported()
show_costs()
finish()
