"""Reads datasets while their files change, and prints the version of each chunk that it gets.

`changing_file.py write|mmap|plain SEEDS` makes up that many programs; those of the last kind make
only reads that are served, through one id. `changing_file.py compare A B` fails if any version in
the output B is older than in A."""
import itertools
import mmap
import os
import random
import sys

import h5py
import numpy as np

ROWS, CHUNKS = 4, 12
COLUMNS = 4096
CHUNK_BYTES = 2 * ROWS * COLUMNS
STEPS = 150
STORES = itertools.count()


def make_file(path: str, is_filtered: bool) -> list[int]:
    """Gives the address of each chunk."""
    with h5py.File(path, "w") as file:
        data = file.create_dataset("x", data=np.zeros((CHUNKS, ROWS, COLUMNS), "u2"),
                                   chunks=(1, ROWS, COLUMNS), shuffle=is_filtered)
        return [data.id.get_chunk_info(i).byte_offset for i in range(CHUNKS)]


def store(path: str, mapped: mmap.mmap | None, address: int, value: int) -> None:
    """Shuffled or not, each element's low byte is the value. Two high bytes make it unique."""
    stored = bytes([value]) * (CHUNK_BYTES - 3) + bytes([next(STORES) % 251, value, address % 241])
    if mapped:
        mapped[address:address + CHUNK_BYTES] = stored
        return

    before = os.stat(path)
    with open(path, "r+b") as file:
        file.seek(address)
        file.write(stored)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def read(data: h5py.Dataset, chance: random.Random, place: int, is_mixed: bool) -> np.ndarray:
    plain = [
        lambda: data[place],
        lambda: data[place:place + 3, 1],
        lambda: data[:, chance.randrange(ROWS), 7],
        lambda: np.array([data[place, 0, i] for i in range(chance.choice((3, 120)))]),
        lambda: data[place, :, ::2],
        lambda: data[place::5, 1],
        lambda: data[sorted(chance.sample(range(CHUNKS), 3)), 0, 0],
        lambda: data.astype("u4")[place],
    ]
    extended = data.astype(np.longdouble)
    left_to_hdf5 = [
        lambda: extended[place, :, ::2].astype("u2"),
        lambda: extended[sorted(chance.sample(range(CHUNKS), 3)), 0, 0].astype("u2"),
    ] * 2
    return chance.choice(plain + left_to_hdf5 if is_mixed else plain)()


def run(seed: int, way: str) -> None:
    chance = random.Random(seed)
    is_plain = way == "plain"
    path = f"changing{seed}.h5"
    addresses = make_file(path, is_filtered=is_plain or seed % 4 > 0)
    mapped = None
    cache = {"rdcc_nbytes": chance.choice((0, 1, 3, 8, 20)) * CHUNK_BYTES,
             "rdcc_nslots": chance.choice((5, 521, 521)), "rdcc_w0": chance.choice((0, 0.4, 0.75))}
    file = h5py.File(path, "r", **cache)
    held = file["x"]
    place = 0
    for step in range(1, STEPS):
        if way == "mmap" and step == 1 + seed % 3 * 10:
            with open(path, "r+b") as writer:
                mapped = mmap.mmap(writer.fileno(), 0)
        if chance.random() < 0.15:
            for address in chance.sample(addresses, chance.choice((1, CHUNKS))):
                store(path, mapped, address, step)
        if chance.random() < 0.03:
            file.close()
            file = h5py.File(path, "r", **cache)
            held = file["x"]

        place = (place + chance.choice((0, 1, 1, 1, 1, 5))) % CHUNKS
        data = held if is_plain or chance.random() < 0.8 else file["x"]
        values = read(data, chance, place, is_mixed=not is_plain and seed % 2 == 0)
        print(seed, step, *(values.reshape(len(values), -1).min(axis=1) & 255)[:CHUNKS])
    file.close()


def compare(alone_path: str, boosted_path: str) -> None:
    with open(alone_path, encoding="ascii") as alone, open(boosted_path, encoding="ascii") as ours:
        for theirs, line in zip(alone, ours, strict=True):
            if any(int(a) > int(b) for a, b in zip(theirs.split(), line.split(), strict=True)):
                sys.exit(f"HDF5 alone read {theirs}but with h5boost {line}")


if sys.argv[1] == "compare":
    compare(*sys.argv[2:])
else:
    for number in range(int(sys.argv[2])):
        run(number, sys.argv[1])
