"""random_deletions.py FIRST-SEED COUNT: copies seeded files in which objects were deleted and their
space taken by others, while references to them stayed.

A reference to a live object must lead to its copy. Any other is null, or reads as it did.
"""
import collections
import random
import subprocess
import sys

import h5py
import numpy as np

STEPS = 40


def add_object(chance, file, name):
    size = chance.choice([3, 100, 3000])
    values = np.arange(size) + chance.randrange(999)
    words = np.array(["ab" * chance.randrange(300)] * 3, h5py.string_dtype())

    item = chance.choice([
        lambda: file.create_group(name).create_dataset("member", data=values).parent,
        lambda: file.create_dataset(name, data=values),
        lambda: file.create_dataset(name, data=values, chunks=(3,)),
        lambda: file.create_dataset(name, data=values, chunks=(size // 3,), compression=1),
        lambda: file.create_dataset(name, data=words),
    ])()
    for number in range(chance.choice([0, 0, 12])):
        item.attrs[f"a{number}"] = values[:9]
    return item


def write_file(chance):
    """Gives the steps whose objects are still there."""
    live = []
    versions = chance.choice(["earliest", "v110"]), "v110"
    with h5py.File("a.h5", "w", libver=versions, userblock_size=chance.choice([0, 512])) as file:
        references = file.create_dataset("references", (STEPS,), h5py.ref_dtype)
        regions = file.create_dataset("regions", (STEPS,), h5py.regionref_dtype)
        for step in range(STEPS):
            item = add_object(chance, file, str(step))
            references[step] = item.ref
            if isinstance(item, h5py.Dataset):
                regions[step] = item.regionref[1:3]

            del item
            live.append(step)
            if chance.random() < 0.5:
                file.flush()
            if chance.random() < 0.5:
                del file[str(live.pop(chance.randrange(len(live))))]
    return live


def try_seed(seed):
    print(seed, flush=True)
    live = write_file(random.Random(seed))
    subprocess.run(["h5rewrite", "-q", "--force", "a.h5", "b.h5"], check=True,
                   stdout=subprocess.DEVNULL)
    subprocess.run(["overhead", "--file", "a.h5"], check=True, stdout=subprocess.DEVNULL)

    with h5py.File("a.h5") as old, h5py.File("b.h5") as new:
        for step, (was, now) in enumerate(zip(old["references"], new["references"])):
            if step in live:
                item, region = new[str(step)], new["regions"][step]
                assert new[now] == item and (not region or new[region] == item)
                assert bool(region) == isinstance(item, h5py.Dataset)
                assert len(item.attrs) == len(old[str(step)].attrs)
            if now and isinstance(new[now], h5py.Dataset):
                assert np.array_equal(new[now][()], old[was][()]), step
            yield "null" if not now else "linked" if new[now].name else "unlinked"


first, count = map(int, sys.argv[1:])
fates = collections.Counter(fate for seed in range(first, first + count) for fate in try_seed(seed))
assert len(fates) == 3, fates
