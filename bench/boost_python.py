"""The Python side of bench/boost.py and bench/boost_writes.py, on conda-forge's stack.

boost_python.py make            writes the files to read
boost_python.py PREPARE TIMED   runs both, and prints the seconds of the second
boost_python.py                 does that for each such pair on its input, in a new process each
"""
import json
import os
import sys
import time
from typing import Any

import h5py
import hdf5plugin
import netCDF4
import numpy
from fields import frames, write_maps

STEPS = 120
SOURCES = 4
CODECS: dict[str, dict[str, Any]] = {
    "gzip": {"compression": 1},
    "lzf": {"compression": "lzf"},
    "szip": {"compression": "szip"},
    "bitshuffle": dict(hdf5plugin.Bitshuffle()),
    "blosc": dict(hdf5plugin.Blosc("lz4", 5, 1)),
}


def write_views_of_maps() -> None:
    maps = h5py.File(write_maps("maps.nc", steps=STEPS))["temp"][:]
    gzip: dict[str, Any] = {"chunks": (1, *maps.shape[1:]), "shuffle": True, "compression": 4}
    layout = h5py.VirtualLayout(maps.shape, maps.dtype)

    for number, part in enumerate(numpy.split(maps, SOURCES)):
        with h5py.File(f"source{number}.h5", "w") as file:
            source = h5py.VirtualSource(file.create_dataset("temp", data=part, **gzip))
        layout[number * len(part):(number + 1) * len(part)] = source

    with h5py.File("views.h5", "w") as file:
        file.create_virtual_dataset("virtual", layout)
        file.create_dataset("swapped", data=maps.astype(">f4"), **gzip)
        file.create_dataset("tiles", data=maps[:60], **{**gzip, "chunks": (1, 180, 360)})

    with h5py.File("paged.h5", "w", fs_strategy="page") as file:
        file.create_dataset("temp", data=maps[:30], **gzip)


def write_codecs() -> None:
    counts, random = frames()[:48], numpy.random.default_rng(1)
    with h5py.File("codecs.h5", "w") as file:
        for name, codec in CODECS.items():
            file.create_dataset(f"{name}/frames", data=counts, chunks=(1, 1024, 1024), **codec)
            for episode in range(6):
                file.create_dataset(f"{name}/{episode}", chunks=(24, 128, 128, 3), **codec,
                                    data=random.poisson(0.5, (48, 128, 128, 3)).astype("u1"))


def write_reported() -> None:
    """For the kinds of slow program that users have reported."""
    random, counts = numpy.random.default_rng(1), frames()[:40, :512]
    layout = h5py.VirtualLayout((3 * len(counts), *counts.shape[1:]), counts.dtype)

    with h5py.File("reported.h5", "w") as file:
        file.create_dataset("events", data=numpy.arange(4_000_000, dtype="i4") // 40, shuffle=True,
                            compression=4)
        file.create_dataset("images", chunks=(1, 64, 64, 3), compression=4,
                            data=random.poisson(1, (2000, 64, 64, 3)).astype("u1"))
        for run in range(3):
            source = file.create_dataset(f"run{run}", data=counts + run, **CODECS["bitshuffle"],
                                         chunks=(1, *counts.shape[1:]))
            layout[run * len(counts):(run + 1) * len(counts)] = h5py.VirtualSource(source)
        file.create_virtual_dataset("master", layout)

    with h5py.File("wide.h5", "w", libver="earliest") as file:
        file["value"] = 1
        for number in range(600):
            file[f"{number:060000}"] = file["value"]


def time_code(prepare: str, timed: str) -> None:
    order = numpy.random.default_rng(1).integers(0, 288, 2000).tolist()
    names = {"h5py": h5py, "netCDF4": netCDF4, "numpy": numpy, "order": order}
    exec(prepare, names)  # noqa: S102

    begun = time.perf_counter()
    exec(timed, names)  # noqa: S102
    print(time.perf_counter() - begun, flush=True)


def time_each() -> None:
    for line in sys.stdin:
        if os.fork() == 0:
            time_code(*json.loads(line))
            os._exit(0)
        if os.wait()[1]:
            sys.exit(1)


if sys.argv[1:] == ["make"]:
    write_views_of_maps()
    write_codecs()
    write_reported()
elif sys.argv[1:]:
    time_code(*sys.argv[1:])
else:
    time_each()
