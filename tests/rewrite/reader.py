"""All that a reader gets from a file, through every link, reference and source, by h5py alone."""
import hashlib
import multiprocessing
import os
import tempfile

import h5py
import numpy as np

DEPTH = 9  # links and references may go round in circles


class Reader:
    def __init__(self):
        self.known = {}

    def referent(self, owner, reference, depth):
        if not reference:
            return None
        target = owner.file[reference]
        is_region = isinstance(reference, h5py.RegionReference)
        return self.digest(target, depth - 1), target[reference].tolist() if is_region else None

    def plain(self, owner, value, depth):
        if isinstance(value, h5py.Reference):
            return self.referent(owner, value, depth)
        value = np.asarray(value)
        if value.dtype.hasobject:
            return [self.plain(owner, item, depth) if isinstance(item, h5py.Reference) else item
                    for item in value.flat]
        return value.shape, value.dtype.str, value.tobytes()

    def values(self, dataset, depth):
        try:
            if dataset.dtype.kind not in "if" or dataset.size == 0:
                return self.plain(dataset, dataset[()], depth)

            # HDF5 leaves the cells that it may not fill as they are.
            values = np.full(dataset.shape, dataset.fillvalue, dataset.dtype)
            dataset.read_direct(values)
            return self.plain(dataset, values, depth)
        except OSError:
            return "unreadable"

    def member(self, group, name, depth):
        try:
            item = group[name]
        except (KeyError, RuntimeError) as error:
            return "no such file" if "file" in str(error) else "no such object"
        return self.digest(item, depth - 1)

    def description(self, item, depth):
        attributes = {name: self.plain(item, item.attrs[name], depth) for name in item.attrs}
        if isinstance(item, h5py.Dataset):
            return attributes, self.values(item, depth)
        return attributes, {name: self.member(item, name, depth) for name in item}

    def digest(self, item, depth):
        key = os.path.realpath(item.file.filename), h5py.h5o.get_info(item.id).addr, depth
        if depth > 0 and key not in self.known:
            self.known[key] = hashlib.sha256(repr(self.description(item, depth)).encode()).digest()
        return self.known.get(key)


def read_from_elsewhere(paths):
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        reader = Reader()
        return [reader.description(h5py.File(path)["/"], DEPTH) for path in paths]


def read(paths):
    """Reads them in a process of its own, which works in an empty folder."""
    with multiprocessing.get_context("fork").Pool(1) as pool:
        return pool.apply(read_from_elsewhere, ([os.path.abspath(path) for path in paths],))
