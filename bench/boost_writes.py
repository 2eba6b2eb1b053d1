"""Programs' writes under h5boost, close included: beside the same programs alone, with zlib-ng
preloaded, and tensorstore. CASE=PATTERN runs only the rows whose titles match."""
import os
import shutil
import statistics
from functools import partial
from pathlib import Path

from boosting import (
    BOOSTED,
    HERE,
    SECONDS_FOR_A_GAIN,
    STACK,
    ZLIB_NG,
    Program,
    cost,
    is_chosen,
    make_zlib_ng,
    show_offer,
    timed,
)
from harness import finish, in_turns, peak_mib, run, seconds, show

WRITERS = f"{STACK}/bin/python -B {HERE}/writers.py"
FAST = "h5boost --fast-gzip --"
MOST_GROWTH = 1.01
MOST_FAST_GROWTH = 1.1


def afresh(program: Program, launcher: str, is_whole: bool = False) -> tuple[float, int]:
    """Its seconds and its output's bytes. Emptying an old file would show in the time."""
    Path("out.h5").unlink(missing_ok=True)
    shutil.rmtree("out.zarr", ignore_errors=True)

    taken_s = seconds(f"{launcher} {program}") if is_whole else timed(program, launcher)
    return taken_s, os.path.getsize("out.h5") if os.path.exists("out.h5") else 0


def gain(title: str, program: Program, least: float | None = None, peer: bool = False,
         launcher: str = f" {BOOSTED}", is_whole: bool = False) -> None:
    if not is_chosen(title):
        return

    sides = [partial(afresh, program, each, is_whole) for each in ["", launcher] + [ZLIB_NG] * peer]
    rounds = in_turns(SECONDS_FOR_A_GAIN, *sides)
    alone_s, boosted_s = (statistics.median(each[side][0] for each in rounds) for side in (0, 1))
    show(f"{title} ({alone_s:.2f} s, {boosted_s:.3f} s)",
         [each[0][0] / each[1][0] for each in rounds], least=least)
    show("  size over HDF5's", rounds[0][1][1] / rounds[0][0][1],
         most=MOST_FAST_GROWTH if launcher == FAST else MOST_GROWTH)
    if peer:
        show("  with zlib-ng instead", [each[0][0] / each[2][0] for each in rounds])
    if launcher != FAST:
        show_offer(program, alone_s - boosted_s)


def of(values: str, call: str) -> Program:
    return f"import hdf5plugin; from writers import *; v = numpy.load('{values}.npy')", call


def show_maps() -> None:
    whole, each = of("maps", "whole(v, **MAPS)"), of("maps", "one_by_one(v, **MAPS)")

    gain("maps whole, h5py", whole, least=3.8, peer=True)
    gain("maps one by one, h5py", each, least=3.8, peer=True)
    gain("maps whole, netCDF4", of("maps", "by_netcdf(v, len(v))"), least=3.5)
    gain("maps one by one, netCDF4", of("maps", "by_netcdf(v, 1)"), least=3.5)
    gain("maps whole, C", "timed_writes 120x360x720 1x360x720 120x360x720 gzip maps", least=3.8)
    gain("maps one by one, C", "timed_writes 120x360x720 1x360x720 1x360x720 gzip maps", least=3.8)
    gain("maps whole, netCDF-Fortran", "./netcdf_fortran 120", least=3.5)
    gain("maps one by one, netCDF-Fortran", "./netcdf_fortran 1", least=3.5)
    gain("maps whole, --fast-gzip, h5py", whole, least=9, launcher=FAST)
    gain("maps one by one, --fast-gzip, h5py", each, least=9, launcher=FAST)

    if is_chosen("tensorstore"):
        peer = (f"{whole[0]}; import tensorstore", "by_tensorstore(v)")
        rounds = in_turns(SECONDS_FOR_A_GAIN, partial(afresh, peer, ""),
                          partial(afresh, whole, f" {BOOSTED}"))
        show("maps whole, h5py: speed over tensorstore's", [a[0] / b[0] for a, b in rounds])


def show_others() -> None:
    frame = "chunks=(1, 1024, 1024)"
    for name, codec, least in (("lzf", "compression='lzf'", 1.7),
                               ("szip", "compression='szip'", 1.7),
                               ("bitshuffle", "**hdf5plugin.Bitshuffle()", None),
                               ("blosc", "**hdf5plugin.Blosc()", None),
                               ("zstd", "**hdf5plugin.Zstd()", None)):
        gain(f"frames whole, {name}, h5py", of("frames", f"whole(v, {frame}, {codec})"), least)
        if least:
            gain(f"frames one by one, {name}, h5py",
                 of("frames", f"one_by_one(v, {frame}, {codec})"), least)

    gain("40 maps, dataset reopened for each, h5py", of("maps", "one_by_one(v[:40], True, **MAPS)"))
    gain("40 maps in h5py's own chunks", of("maps", "whole(v[:40], shuffle=True, compression=4)"))
    gain("40 maps at gzip:1, h5py", of("maps", "whole(v[:40], **{**MAPS, 'compression': 1})"))
    gain("10 maps into chunks that thrash, h5py",
         of("maps", "one_by_one(v[:10], **{**MAPS, 'chunks': (10, 45, 90)})"))


def show_simulation() -> None:
    for maps in 1, 8:
        title = f"simulation, {maps} to a step: its writes' share of what they took"
        if is_chosen(title):
            program = f"{WRITERS} simulate {maps}"
            rounds = in_turns(SECONDS_FOR_A_GAIN, partial(afresh, program, ""),
                              partial(afresh, program, BOOSTED))
            show(title, [boosted[0] / alone[0] for alone, boosted in rounds])


def show_reported() -> None:
    encoding = "dict(temp=dict(zlib=True, complevel=4, chunksizes=(1, 360, 720)))"
    gain("to_netcdf, xarray",
         ("import xarray; data = xarray.load_dataset('maps.nc').drop_encoding()",
          f"data.to_netcdf('out.h5', encoding={encoding})"))
    gain("whole program: cdo -z zip_4", f"{STACK}/bin/cdo -s -f nc4 -z zip_4 copy maps.nc out.h5",
         is_whole=True)
    gain("whole program: write_h5ad", f"{WRITERS} cells", least=2, is_whole=True)
    gain("whole program: every fifth record, netCDF-C", "./netcdf_c", least=2, is_whole=True)
    gain("whole program: level by level, netCDF-Fortran", "./netcdf_fortran 0", least=1.3,
         is_whole=True)


def show_costs() -> None:
    for title, arguments in {
        "contiguous, one element a write": "1000x400 none 1x1",
        "no filter, one element a write": "600x400 16x400 1x1",
        "no filter, rows": "50000x1024 64x1024 1x1024",
        "no filter, whole": "8192x4096 64x1024 8192x4096",
        "no filter, chunk by chunk": "8192x4096 8x4096 8x4096",
        "gzip, one element a write": "600x400 16x400 1x1 gzip",
        "gzip, a chunk of 16 bytes a write": "5000x4 1x4 1x4 gzip",
        "no filter, dataset reopened": "10000x64 64x64 1x64 reopened",
        "9,000 small contiguous datasets": "9000x16 none 1x16 numbered",
        "3,000 small gzip datasets": "3000x16 1x16 1x16 gzip numbered",
        "3,000 datasets with no filter": "3000x4096 1x1024 1x4096 numbered",
    }.items():
        cost(title, f"timed_writes {arguments}")
    cost("2,000 small writes, h5py", ("f = h5py.File('out.h5', 'w'); f['x'] = numpy.ones(288)",
                                      "for k in order: f['x'][k] = k"))


def show_memory() -> None:
    """Ten times the usual size is to take no more."""
    if not is_chosen("memory"):
        return

    program = "timed_writes {}x360x720 1x360x720 1x360x720 gzip maps"
    alone_mib = peak_mib(program.format(20))
    for steps in 120, 1200:
        show(f"{steps} maps one by one: the memory that h5boost adds (MiB)",
             peak_mib(f"{BOOSTED} {program.format(steps)}") - alone_mib)


run(f"{WRITERS} make")
make_zlib_ng()
run(f"cc -O2 {HERE}/netcdf_records.c -lnetcdf -o netcdf_c")
run(f"gfortran -O2 {HERE}/netcdf_maps.f90 -I/usr/include -lnetcdff -lnetcdf -o netcdf_fortran")

show_maps()
show_others()
show_simulation()
show_reported()
show_costs()
show_memory()
finish()
