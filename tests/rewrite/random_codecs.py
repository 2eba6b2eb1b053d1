"""The built-in codecs against the real ones: random_codecs.py SEED ROUNDS NAME...

The real filter writes random datasets. h5rewrite, with no plugin at hand, decodes them and encodes
them again in other chunks, and the real filter reads that. hdf5plugin's are used if it is there.
"""
import contextlib
import json
import os
import subprocess
import sys

import h5py
import numpy as np

with contextlib.suppress(ImportError):
    import hdf5plugin
    hdf5plugin.register(force=True)  # those that HDF5 finds by itself cannot write

HAS_NEWER_PLUGINS = "hdf5plugin" in sys.modules
TYPES = ["u1", "<i2", ">u2", "<f4", ">i4", "<f8", "<c16", "S3", "<i2,<f4,u1", "S300"]

# szip takes only numbers, and the blosc2 plugin cannot read its own elements of over 255 bytes.
TYPES_OF = {"szip": TYPES[:6], "blosc2": TYPES[:-1]}

random = np.random.default_rng(int(sys.argv[1]))


def pick(*choices):
    return choices[random.integers(len(choices))]


def options_for(name):
    level, shuffle = int(random.integers(10)), int(random.integers(3))
    if name == "szip":
        return "szip", (pick("nn", "ec"), pick(2, 8, 10, 32))
    if name == "lzf":
        return "lzf", None
    if name == "lz4":
        return 32004, pick((), (0,), (256,), (1000,), (70000,))
    if name == "zstd":
        return 32015, pick((), (1,), (9,))
    if name == "bitshuffle":
        with_zstd = [(3, 1), (3, 7)] if HAS_NEWER_PLUGINS else []
        return 32008, (pick(0, 256, 1032), *pick((0,), (2,), (2,), *with_zstd))
    if name == "blosc":
        return 32001, (0, 0, 0, 0, level, shuffle, int(random.integers(6)))
    return 32026, (0, 0, 0, 0, level, shuffle, pick(0, 1, 2, 4, 5))


def random_values(shape, dtype):
    size = int(np.prod(shape)) * dtype.itemsize
    noise = random.integers(0, 256, size, "u1")
    walk = np.repeat(random.integers(-1, 2, size // 7 + 1).cumsum().astype("u1"), 7)[:size]
    half = np.where(np.arange(size) < size // 2, noise, 0).astype("u1")
    return pick(noise, walk, walk, half, noise & 3, noise & 0).view(dtype).reshape(shape)


def write_dataset(file, name, number):
    rank = int(random.integers(1, 4))
    dtype = np.dtype(pick(*TYPES_OF.get(name, TYPES)))
    longest = round((pick(3000, 200000) / dtype.itemsize) ** (1 / rank))
    shape = tuple(int(n) for n in random.integers(1, longest + 1, rank))
    shape = (*shape[:-1], shape[-1] + 32)

    def chunk():
        lengths = [int(random.integers(n // 3 + 1, n + 1)) for n in shape]
        return (*lengths[:-1], max(32, lengths[-1]))

    compression, options = options_for(name)
    file.create_dataset(f"{name}_{number}", data=random_values(shape, dtype), chunks=chunk(),
                        compression=compression, compression_opts=options,
                        shuffle=pick(False, False, True),
                        fletcher32=name != "szip" and pick(False, False, True))
    return ["--dataset", f"{name}_{number}", "--chunk", "x".join(map(str, chunk()))]


def rewrite(*arguments):
    said = subprocess.run(["h5rewrite", "--force", "--format", "json", *arguments], check=True,
                          env={**os.environ, "HDF5_PLUGIN_PATH": "/nonexistent"},
                          stdout=subprocess.PIPE).stdout
    assert json.loads(said)["files"][0]["verified"]


def filters_of(dataset):
    creation = dataset.id.get_create_plist()
    return [creation.get_filter(i)[0] for i in range(creation.get_nfilters())]


rules = []
with h5py.File("real.h5", "w") as written:
    for codec in sys.argv[3:]:
        for count in range(int(sys.argv[2])):
            rules += write_dataset(written, codec, count)

rewrite("real.h5", "ours.h5", *rules)
rewrite("real.h5", "plain.h5", "--dataset", "*", "--filter", "none")

with h5py.File("real.h5") as real, h5py.File("ours.h5") as ours, h5py.File("plain.h5") as plain:
    for key, original in real.items():
        assert filters_of(ours[key]) == filters_of(original) and not filters_of(plain[key]), key
        assert original[...].tobytes() == plain[key][...].tobytes() == ours[key][...].tobytes(), key

    sizes = [sum(each.id.get_storage_size() for each in file.values()) for file in (ours, real)]
    assert sizes[0] < 2 * sizes[1], sizes
