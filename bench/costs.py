"""Measures the table of costs, shows each figure over the table's, and leaves a new table in the
build's folder for `make costs`."""
import mmap
import os
import re
import time
import timeit
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

import h5py
import netCDF4
import numpy
import xarray
from fields import write_maps
from harness import BUILD, finish, in_turns, run, show

TABLE = Path(__file__).resolve().parent.parent / "lib/model/costs.def"
STEPS = 8
MAX_REACH = 6  # rows of 1 KiB have it; see model/bypass.h
ROWS = 65536  # of those, so that the CPU's caches cannot hold them
HEAD = """/* Seconds for each field of struct costs. Written by `make costs`; see doc/method.md.
 * Measured with HDF5 {hdf5} on {processor}, {cores} cores. */
"""


def least_s(work: Callable[[], Any], number: int = 1) -> float:
    return min(timeit.repeat(work, timer=time.thread_time, repeat=15, number=number)) / number


def wrapper_costs(variable: Any, hdf5_call_s: float, hdf5_whole_s: float) -> tuple[float, float]:
    call_s = least_s(lambda: numpy.asarray(variable[1, 2, :8]), 20) - hdf5_call_s
    whole_s = least_s(lambda: numpy.asarray(variable[:])) - hdf5_whole_s - call_s
    return call_s, whole_s / maps.nbytes


def touch_new_memory() -> None:
    with mmap.mmap(-1, maps.nbytes, flags=mmap.MAP_PRIVATE) as memory:
        numpy.frombuffer(memory, "u1")[::mmap.PAGESIZE] = 1


def measure() -> dict[str, float]:
    costs = {name: float(value)
             for name, value in map(str.split, run("costs sample.nc gzip").splitlines()[:-1])}
    swapped, room = maps.astype(">f4"), numpy.empty_like(maps)
    costs["cast_byte"] = least_s(lambda: swapped.astype("<f8")) / maps.nbytes

    # For these four, chunk's quick figures will not do: it limits the first by the table, takes
    # the second within the CPU's caches, and the filters by the wall clock.
    costs["held_byte"] = least_s(touch_new_memory) / maps.nbytes
    with h5py.File("rows.h5", rdcc_nbytes=2 * ROWS * 1024) as file:
        rows = file["rows"]
        costs["reach"] = (least_s(lambda: rows[:, 7:8]) / ROWS - costs["piece"]) / MAX_REACH
    with h5py.File("sample.nc", "r+", driver="core", backing_store=False, rdcc_nbytes=0) as file:
        gzip = file["gzip"]
        costs["unfiltered_byte"] = least_s(lambda: gzip[0]) / maps[0].nbytes
        costs["filtered_byte"] = least_s(lambda: gzip.__setitem__(0, maps[0])) / maps[0].nbytes

    with h5py.File("sample.nc") as file, netCDF4.Dataset("sample.nc") as netcdf, \
            xarray.open_dataset("sample.nc", cache=False) as labelled:
        plain = file["plain"]
        whole_s = least_s(lambda: plain.read_direct(room))
        # astype keeps h5py off its fast path.
        wrappers = [wrapper_costs(variable, costs["access"], whole_s)
                    for variable in (plain.astype("f4"), netcdf["plain"], labelled["plain"])]
    costs["wrapper_call"], costs["wrapper_byte"] = (median(each) for each in zip(*wrappers))
    costs["h5py_call"] = wrappers[0][0]
    return costs


with netCDF4.Dataset(write_maps("maps.nc", steps=STEPS)) as source:
    maps = numpy.asarray(source["temp"][:])
field = (("time", "lat", "lon"), maps)
xarray.Dataset({"gzip": field, "plain": field}).to_netcdf("sample.nc", encoding={
    "gzip": {"zlib": True, "complevel": 4, "shuffle": False, "chunksizes": (1, *maps.shape[1:])},
    "plain": {"_FillValue": -9999}})
with h5py.File("rows.h5", "w") as made:
    made.create_dataset("rows", data=numpy.ones((ROWS, 256), "f4"), chunks=(1024, 256))

rounds = [costs for costs, in in_turns(15, measure)]
processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text("utf-8"))
table = HEAD.format(hdf5=run("costs sample.nc gzip").split()[-1], cores=os.cpu_count(),
                    processor=processor[0] if processor else os.uname().machine)

for name, usual in re.findall(r"\.(\w+) = (.*),", TABLE.read_text("utf-8")):
    seconds = median(costs[name] for costs in rounds)  # the least of a difference is too small
    show(f"{name}: {seconds * 1e9:,.3f} ns, over the table's", seconds / float(usual),
         least=0.5, most=2, aim=True)
    table += f".{name} = {seconds:.1e},\n"

Path(BUILD, "costs.def").write_text(table, "utf-8")
finish()
