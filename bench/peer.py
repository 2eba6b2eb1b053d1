"""tensorstore's side of bench/rewrite.py, in conda-forge's Python.

peer.py make VALUES.npy NAME CODEC     writes NAME.h5 and NAME.zarr, one frame to a chunk
peer.py rewrite NAME CHUNK [unsynced]  prints the seconds from NAME.zarr to another chunk shape
"""
import os
import shutil
import sys
import time
from typing import Any

import h5py
import hdf5plugin
import numpy
import tensorstore

# h5py's options; and blosc's codec, level and shuffle. Its level 2 is zstd's 3.
CODECS = {
    "gzip:4": ({"shuffle": True, "compression": 4}, ("zlib", 4, 1)),
    "gzip:1": ({"shuffle": True, "compression": 1}, ("zlib", 1, 1)),
    "zstd": ({"shuffle": True, **hdf5plugin.Zstd(3)}, ("zstd", 2, 1)),
    "blosc:lz4": (dict(hdf5plugin.Blosc("lz4", 5, 1)), ("lz4", 5, 1)),
    "bitshuffle": (dict(hdf5plugin.Bitshuffle()), ("lz4", 5, 2)),
}


def spec(path: str) -> dict[str, Any]:
    return {"driver": "zarr", "kvstore": {"driver": "file", "path": path}}


def make(values_path: str, name: str, codec: str) -> None:
    values = numpy.load(values_path)
    chunk = (1, *values.shape[1:])
    options, (inner, level, shuffle) = CODECS[codec]
    with h5py.File(f"{name}.h5", "w") as file:
        file.create_dataset("x", data=values, chunks=chunk, **options)

    metadata = {"shape": values.shape, "chunks": chunk, "dtype": values.dtype.str,
                "compressor": {"id": "blosc", "cname": inner, "clevel": level, "shuffle": shuffle}}
    array = tensorstore.open({**spec(f"{name}.zarr"), "metadata": metadata}, create=True,
                             delete_existing=True).result()
    array.write(values).result()


def rewrite(name: str, chunk: str, how: str = "synced") -> None:
    """All at once through memory, which decodes each chunk once."""
    shutil.rmtree("peer.zarr", ignore_errors=True)
    os.sync()

    begun = time.perf_counter()
    source = tensorstore.open(spec(f"{name}.zarr")).result()
    metadata = {**source.spec().to_json()["metadata"], "chunks": list(map(int, chunk.split("x")))}
    target = tensorstore.open({**spec("peer.zarr"), "metadata": metadata,
                               "context": {"file_io_sync": how == "synced"}}, create=True).result()
    target.write(source.read().result(), can_reference_source_data_indefinitely=True).result()
    print(time.perf_counter() - begun)


if sys.argv[1] == "make":
    make(*sys.argv[2:])
else:
    rewrite(*sys.argv[2:])
