"""random_sets.py FIRST-SEED COUNT: rewrites some of a seeded set of files that name each other
across folders, deletes the originals, and has another process read the copies.

Each copy must read as its original did. A refusal is right only if a plain copy would not.
HDF5_EXTFILE_PREFIX must be ${ORIGIN}.
"""
import collections
import json
import os
import random
import shutil
import subprocess
import sys

import h5py
import numpy as np
from beyond_h5py import add_virtual, references_filled_with, unlinked
from h5py import h5d, h5p, h5s, h5t
from random_files import NEW_FILTERS
from reader import read

FOLDERS = ["run1", "run2", "run1/parts"]
NAMES = ["a.h5", "b.h5", "c.h5"]
LENGTH = 12  # of /x, which every file has
FILL_TIMES = [h5d.FILL_TIME_ALLOC, h5d.FILL_TIME_NEVER, h5d.FILL_TIME_IFSET]
ALLOCATION_TIMES = [h5d.ALLOC_TIME_EARLY, h5d.ALLOC_TIME_LATE, h5d.ALLOC_TIME_INCR]


def numbers(chance, count):
    return np.array([chance.randrange(10**6) for _ in range(count)])


def add_partly_written(chance, group, name):
    creation = h5p.create(h5p.DATASET_CREATE)
    if chance.random() < 0.8:
        creation.set_chunk((chance.randint(1, 20),))
        if chance.random() < 0.5:
            creation.set_shuffle()
            creation.set_deflate(1)
    if chance.random() < 0.7:
        creation.set_fill_value(np.array(-9))
    creation.set_fill_time(chance.choice(FILL_TIMES))
    creation.set_alloc_time(chance.choice(ALLOCATION_TIMES))

    dataset = h5py.Dataset(h5d.create(group.id, name and name.encode(), h5t.STD_I64LE,
                                      h5s.create_simple((40,)), creation))
    for _ in range(chance.randrange(3)):
        start = chance.randrange(35)
        dataset[start:start + 5] = numbers(chance, 5)
    return dataset


def add_reference(chance, file, group, name, target):
    way = chance.choice(["attribute", "dataset", "fill value", "region"])
    if way == "attribute":
        group.attrs[name] = target.ref
    elif way == "fill value":
        filled = references_filled_with(group, name, target, chunks=chance.choice([None, (2,)]))
        filled[0] = file.ref
    elif way == "region" and isinstance(target, h5py.Dataset):
        group.create_dataset(name, (1,), h5py.regionref_dtype)[0] = file["x"].regionref[2:5]
        group.attrs[name] = target.regionref[0:0]
    else:
        group.create_dataset(name, (5,), h5py.ref_dtype, chunks=(2,))[3] = target.ref


def name_for(chance, target, path):
    """How the file at `path` may name the target. The last may lead to a namesake, or nowhere."""
    relative = os.path.relpath(target, os.path.dirname(path))
    return chance.choice([relative, relative, os.path.abspath(target), os.path.basename(target)])


def add_name(chance, group, name, path, paths):
    target = name_for(chance, chance.choice(paths), path)
    way = chance.choice(["link", "link", "soft", "source", "source", "raw"])
    if way == "link":
        group[name] = h5py.ExternalLink(target, chance.choice(["/x", "x", "/g", "/", "/g/n0/x"]))
    elif way == "soft":
        group[name] = h5py.SoftLink(chance.choice(["/x", "/g/n0", "n1"]))
    elif way == "source":
        add_virtual(group, name, target, "/x", *chance.choice([(LENGTH,), (5, 3)]))
    else:
        raw = os.path.join(os.path.dirname(path), f"{chance.randrange(2)}.raw")
        if not os.path.exists(raw):
            numbers(chance, 4).tofile(raw)
        stored = chance.choice([os.path.basename(raw), os.path.abspath(raw)])
        group.create_dataset(name, (4,), "i8", external=[(stored, 0, 32)])


def write_file(chance, path, paths):
    with h5py.File(path, "w", libver=(chance.choice(["earliest", "v110"]), "v110"),
                   userblock_size=chance.choice([0, 512])) as file:
        file.create_dataset("x", data=numbers(chance, LENGTH), chunks=(5,))
        groups = [file, file.create_group("g")]
        targets = [file["x"], *groups]

        for n in range(chance.randrange(6)):
            group = chance.choice(groups)
            name = None if chance.random() < 0.6 else f"o{n}"
            if chance.random() < 0.4:
                item = group.create_group(name)
                groups.append(item)
            else:
                item = add_partly_written(chance, group, name)
            targets.append(item if name else unlinked(item))
            add_reference(chance, file, group, f"r{n}", item)
            add_reference(chance, file, chance.choice(groups), f"s{n}", chance.choice(targets))

        for n in range(chance.randrange(3)):
            add_name(chance, chance.choice(groups), f"n{n}", path, paths)


def choose_run(chance, paths):
    """Gives the inputs, their outputs, and h5rewrite's words for those."""
    if chance.random() < 0.4:
        path = chance.choice(paths)
        output = os.path.join(chance.choice([os.path.dirname(path), *FOLDERS]), "copy.h5")
        return [path], [output], [path, output]

    by_name = {os.path.basename(path): path for path in chance.sample(paths, len(paths))}
    inputs = chance.sample(sorted(by_name.values()), chance.randint(1, len(by_name)))
    outputs = [f"new/{os.path.basename(path)}" for path in inputs]

    # The folder may hold what an earlier run has made of some file.
    for name in sorted(by_name):
        if f"new/{name}" not in outputs and chance.random() < 0.6:
            subprocess.run(["h5rewrite", "-q", "--chunk", "3", "--into", "new",
                            chance.choice([by_name[name], *paths])],
                           capture_output=True, check=False)
    for output in filter(os.path.exists, outputs):
        os.remove(output)
    return inputs, outputs, ["--into", "new", *inputs]


def reads_alike(expected, inputs, outputs):
    """Both while the originals are there, and after they are gone."""
    while_there = read(outputs)
    for path in inputs:
        os.remove(path)
    return while_there == expected and read(outputs) == expected


def try_seed(seed):
    chance = random.Random(seed)
    for folder in FOLDERS:
        os.makedirs(folder)
    paths = chance.sample([f"{folder}/{name}" for folder in FOLDERS for name in NAMES], 4)
    for path in paths:
        write_file(chance, path, paths)

    inputs, outputs, words = choose_run(chance, paths)
    change = chance.choice([[], ["--chunk", str(chance.randint(1, 40))],
                            ["--filter", chance.choice(NEW_FILTERS[:3])]])
    command = ["h5rewrite", "--format", "json", *change, *words]
    print(seed, *command, flush=True)

    expected = read(inputs)
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode == 0:
        assert reads_alike(expected, inputs, outputs)
        files = json.loads(done.stdout)["files"]
        assert all("is missing" in doubt for file in files for doubt in file["unchecked"]), files
        return "verified" if all(file["verified"] for file in files) else "doubted"

    print(done.stderr, end="")
    assert done.returncode == 1 and not any(map(os.path.exists, outputs))
    os.makedirs("new", exist_ok=True)
    for path, output in zip(inputs, outputs):
        shutil.copy(path, output)
    assert not reads_alike(expected, inputs, outputs), "a plain copy would have done"
    return "refused"


def main(first, count):
    endings = collections.Counter()
    top = os.getcwd()
    for seed in range(first, first + count):
        os.mkdir(f"{top}/{seed}")
        os.chdir(f"{top}/{seed}")
        endings[try_seed(seed)] += 1

    print(dict(endings))
    assert endings["verified"] > count / 3 and endings["refused"] > 0


main(*map(int, sys.argv[1:]))
