"""random_files.py FIRST-SEED COUNT: rewrites seeded random files, and checks them with h5py and
h5diff: over ranks, types, edges, holes, filters, threads and memory."""
import itertools
import json
import os
import random
import subprocess
import sys

import h5py
import numpy as np

from same import same

DATASETS_PER_FILE = 8
TYPES = ["u1", ">i2", "f2", "f4", ">f8", "c16", "S3", "(3,)u2", "u1,f4,S2", "vlen"]
OLD_FILTERS = [{}, {"compression": "gzip"}, {"compression": "gzip", "shuffle": True},
               {"fletcher32": True, "shuffle": True}]
NEW_FILTERS = ["none", "gzip:1", "shuffle+gzip:6", "fletcher32+shuffle+gzip:0",
               "shuffle+fletcher32"]
FILTER_NUMBERS = {"gzip": 1, "shuffle": 2, "fletcher32": 3}
LONGEST_AXIS = {1: 3000, 2: 70, 3: 20, 4: 9, 5: 5}


def random_chunk(chance, shape):
    return tuple(chance.choice([1, chance.randint(1, size), size]) for size in shape)


def random_values(chance, shape, dtype):
    if dtype.hasobject:
        words = ["x" * chance.randrange(5) for _ in range(int(np.prod(shape)))]
        return np.array(words, dtype).reshape(shape)
    size = int(np.prod(shape)) * dtype.itemsize
    small_bytes = np.frombuffer(chance.randbytes(size), "u1") % 7 + 1
    return small_bytes.view(dtype.base).reshape(shape + dtype.shape)


def add_dataset(chance, file, name):
    """Gives the boxes that were written."""
    rank = chance.randint(1, 5)
    shape = tuple(chance.randint(1, LONGEST_AXIS[rank]) for _ in range(rank))
    kind = chance.choice(TYPES)
    dtype = h5py.string_dtype() if kind == "vlen" else np.dtype(kind)

    options = {}
    if chance.random() < 0.85:
        options = {"chunks": random_chunk(chance, shape),
                   "maxshape": [chance.choice([size, size, size + 3, None]) for size in shape],
                   **chance.choice(OLD_FILTERS[:3] if kind == "vlen" else OLD_FILTERS)}
    if dtype.kind in "uif" and chance.random() < 0.5:
        options["fillvalue"] = 9
    dataset = file.create_dataset(name, shape, dtype, **options)

    boxes = [[(0, size) for size in shape]]
    if chance.random() < 0.5:
        boxes = [[sorted(chance.sample(range(size + 1), 2)) for size in shape]
                 for _ in range(chance.randrange(4))]
    for box in boxes:
        size = tuple(end - start for start, end in box)
        dataset[tuple(slice(*ends) for ends in box)] = random_values(chance, size, dtype)
    return boxes


def chunks_touching(boxes, chunk):
    return {place for box in boxes for place in itertools.product(
        *(range(start // size, (end - 1) // size + 1) for (start, end), size in zip(box, chunk)))}


def check_layout(old, new, boxes, chunk, filters):
    creation = new.id.get_create_plist()
    assert new.chunks == chunk, (new.name, new.chunks, chunk)
    assert [creation.get_filter(i)[0] for i in range(creation.get_nfilters())] == [
        FILTER_NUMBERS[name.split(":")[0]] for name in filters.split("+") if name != "none"]

    # What was not stored stays so, as far as the new chunks allow.
    old_chunk = old.chunks or old.shape
    stored = [[(at * size, min(extent, (at + 1) * size))
               for at, size, extent in zip(place, old_chunk, old.shape)]
              for place in chunks_touching(boxes, old_chunk)]
    assert new.id.get_num_chunks() == len(chunks_touching(stored, chunk)), new.name


def check_padding(path):
    """Edge chunks show the fill value when a dataset grows."""
    with h5py.File(path, "a") as file:
        for dataset in file.values():
            if dataset.dtype.kind in "uif" and dataset.maxshape[-1] is None:
                dataset.resize(dataset.shape[-1] + 1, dataset.ndim - 1)
                assert (dataset[..., -1] == dataset.fillvalue).all(), dataset.name


def try_seed(seed):
    """Gives whether it went through scratch space."""
    chance = random.Random(seed)
    command = ["h5rewrite", "-q", "--force", "--format", "json", "old.h5", "new.h5",
               "--threads", chance.choice("1235"), "--memory", chance.choice(["2k", "20k", "1G"])]

    changes = {}
    with h5py.File("old.h5", "w", libver=(chance.choice(["earliest", "v110"]), "v110")) as file:
        for name in map(str, range(DATASETS_PER_FILE)):
            boxes = add_dataset(chance, file, name)
            if chance.random() < 0.8:
                chunk = random_chunk(chance, file[name].shape)
                filters = chance.choice(NEW_FILTERS[:3] if file[name].dtype.hasobject
                                        else NEW_FILTERS)
                changes[name] = (boxes, chunk, filters)
                command += ["--dataset", name, "--chunk", "x".join(map(str, chunk)),
                            "--filter", filters]

    print(seed, *command, flush=True)
    report = json.loads(subprocess.check_output(command))
    assert [row["verified"] for row in report["results"]] == [True] * DATASETS_PER_FILE

    same("old.h5", "new.h5")
    subprocess.run(["h5diff", "old.h5", "new.h5"], check=True, stdout=subprocess.DEVNULL)
    with h5py.File("old.h5") as old, h5py.File("new.h5") as new:
        for name, change in changes.items():
            check_layout(old[name], new[name], *change)
    check_padding("new.h5")
    os.remove("new.h5")

    subprocess.run(["h5rewrite", "-q", "--auto", "old.h5", "new.h5"], check=True,
                   stdout=subprocess.DEVNULL)
    assert os.path.getsize("new.h5") <= os.path.getsize("old.h5")
    same("old.h5", "new.h5")
    check_padding("new.h5")
    os.remove("new.h5")
    return report["files"][0]["scratch_bytes"] > 0


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    through_scratch = sum(try_seed(seed) for seed in range(first, first + count))
    assert through_scratch > 0, "none used scratch space"
