"""The Python programs of bench/boost_writes.py, on conda-forge's stack. Each writes out.h5.

writers.py make        writes the values that they start from
writers.py cells       a whole program: it reads an h5ad file, and writes it compressed
writers.py simulate N  appends so many maps in each step
"""
import sys
import time
import zlib
from typing import Any

import h5py
import numpy
import numpy.typing

Values = numpy.typing.NDArray[Any]

MAPS: dict[str, Any] = {"chunks": (1, 360, 720), "shuffle": True, "compression": 4}
CELLS, GENES, GENES_PER_CELL = 20000, 20000, 800


def whole(values: Values, **options: Any) -> None:
    with h5py.File("out.h5", "w") as file:
        file.create_dataset("x", data=values, **options)


def one_by_one(values: Values, reopens: bool = False, **options: Any) -> None:
    with h5py.File("out.h5", "w") as file:
        held = file.create_dataset("x", values.shape, values.dtype, **options)
        if reopens:
            del held
        for i, part in enumerate(values):
            (file["x"] if reopens else held)[i] = part


def by_netcdf(values: Values, step: int) -> None:
    import netCDF4

    with netCDF4.Dataset("out.h5", "w") as file:
        for name, size in zip("tyx", (None, *values.shape[1:])):
            file.createDimension(name, size)
        variable = file.createVariable("v", "f4", tuple("tyx"), zlib=True, complevel=4,
                                       chunksizes=MAPS["chunks"])
        for i in range(0, len(values), step):
            variable[i:i + step] = values[i:i + step]


def by_tensorstore(values: Values) -> None:
    """To Zarr with the same shuffle and level, and not synced, since HDF5 does not sync either."""
    import tensorstore

    compressor = {"id": "blosc", "cname": "zlib", "clevel": 4, "shuffle": 1}
    metadata = {"shape": values.shape, "chunks": MAPS["chunks"], "dtype": "<f4",
                "compressor": compressor}
    array = tensorstore.open({"driver": "zarr", "kvstore": "file://out.zarr", "metadata": metadata,
                              "context": {"file_io_sync": False}}, create=True).result()
    array.write(values, can_reference_source_data_indefinitely=True).result()


def simulate(values: Values, maps_per_step: int) -> None:
    """Each step computes for as long as zlib then takes. It prints the seconds outside that."""
    planes = values[0].view("u1").reshape(-1, 4).T.tobytes()
    begun = time.perf_counter()
    zlib.compress(planes, 4)
    step_s = maps_per_step * (time.perf_counter() - begun)

    begun, computing_s = time.perf_counter(), 0.0
    with h5py.File("out.h5", "w") as file:
        held = file.create_dataset("x", (0, *values.shape[1:]), "f4", maxshape=(None, 360, 720),
                                   **MAPS)
        for i in range(0, len(values), maps_per_step):
            end = time.perf_counter() + step_s
            while time.perf_counter() < end:
                pass
            computing_s += step_s
            held.resize(i + maps_per_step, 0)
            held[i:] = values[i:i + maps_per_step]
    print(time.perf_counter() - begun - computing_s)


def make() -> None:
    import anndata
    import scipy.sparse
    from fields import frames, maps_values, write_maps

    maps = numpy.array(list(maps_values(120)), "f4")
    numpy.save("maps.npy", maps)
    maps.tofile("maps.raw")
    numpy.save("frames.npy", frames()[:48])
    write_maps("maps.nc", steps=120)

    random = numpy.random.default_rng(1)
    genes = random.geometric(1 / 22, (CELLS, GENES_PER_CELL)).cumsum(1).clip(0, GENES - 1)
    counts = random.geometric(0.5, genes.size).astype("f4")
    starts = GENES_PER_CELL * numpy.arange(CELLS + 1)
    matrix = scipy.sparse.csr_matrix((counts, genes.astype("i4").ravel(), starts))
    anndata.AnnData(matrix).write_h5ad("cells.h5ad")


if sys.argv[1:] == ["make"]:
    make()
elif sys.argv[1:] == ["cells"]:
    import anndata

    anndata.read_h5ad("cells.h5ad").write_h5ad("out.h5", compression="gzip")
elif sys.argv[1:2] == ["simulate"]:
    simulate(numpy.load("maps.npy"), int(sys.argv[2]))
