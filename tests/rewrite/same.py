"""same.py ORIGINAL COPY: compares two files through h5py alone, and fails at a difference.

Chunks and filters are not compared. References are compared by the paths of their targets.
"""
import sys

import h5py
import numpy as np

MOST_READ_ELEMENTS = 10**7  # a larger dataset is compared where it has chunks


def address(item):
    return h5py.h5o.get_info(item.id).addr


def catalogue(file):
    """From each object's address to the first path that leads to it."""
    paths = {address(file): "/"}
    waiting = [file]
    while waiting:
        group = waiting.pop(0)
        for name in sorted(group.id):
            if group.id.links.get_info(name).type != h5py.h5l.TYPE_HARD:
                continue
            item = group[name]
            if address(item) not in paths:
                paths[address(item)] = f"{paths[address(group)]}{name!r}/"
                waiting += [item] if isinstance(item, h5py.Group) else []
    return paths


class Side:
    def __init__(self, path):
        self.file = h5py.File(path, "r")
        self.paths = catalogue(self.file)

    def referent(self, reference):
        try:
            target = self.file[reference]
        except (KeyError, ValueError, OSError):
            return None
        if address(target) not in self.paths:
            return None
        if isinstance(reference, h5py.RegionReference):
            return self.paths[address(target)], self.plain(target[reference])
        return self.paths[address(target)]

    def plain(self, value):
        if isinstance(value, h5py.Reference):
            return self.referent(value)
        if isinstance(value, h5py.Empty):
            return "empty"
        if not isinstance(value, (np.ndarray, np.generic)):
            return value
        if value.dtype.names:
            return [self.plain(value[name]) for name in value.dtype.names]
        if value.dtype.hasobject:
            return value.shape, [self.plain(item) for item in value.flat]
        return value.shape, value.dtype.str, value.tobytes()

    def type_of(self, type_id):
        if type_id.committed():
            return self.paths.get(h5py.h5o.get_info(type_id).addr, "unnamed"), type_id.copy()
        return None, type_id

    def attributes(self, item):
        found = {}
        for name in item.attrs:
            attribute = item.attrs.get_id(name)
            found[name] = (self.type_of(attribute.get_type()), attribute.shape,
                           self.plain(item.attrs[name]))
        is_type = isinstance(item, h5py.Datatype)
        tracked = not is_type and item.id.get_create_plist().get_attr_creation_order()
        return tracked, list(found.items()) if tracked else found

    def links(self, group):
        found = []
        for name in group.id:
            info = group.id.links.get_info(name)
            hard = info.type == h5py.h5l.TYPE_HARD
            target = self.paths[address(group[name])] if hard else group.id.links.get_val(name)
            found.append((info.corder if info.corder_valid else -1, name, info.cset, target))
        return [(order >= 0, *rest) for order, *rest in sorted(found)]

    def description(self, dataset):
        creation = dataset.id.get_create_plist()
        fill = None if dataset.dtype.hasobject else self.plain(dataset.fillvalue)
        sources = [(s.file_name, s.dset_name) for s in dataset.virtual_sources()
                   ] if dataset.is_virtual else None
        return (self.type_of(dataset.id.get_type()), dataset.shape, dataset.maxshape, fill,
                creation.get_fill_time(), creation.fill_value_defined(), sources)


def has_filters(dataset):
    creation = dataset.id.get_create_plist()
    return all(h5py.h5z.filter_avail(creation.get_filter(i)[0])
               for i in range(creation.get_nfilters()))


def stored_chunks(dataset):
    return [dataset.id.get_chunk_info(i).chunk_offset for i in range(dataset.id.get_num_chunks())]


def compare_values(left, a, right, b):
    if not has_filters(a):
        for offset in stored_chunks(a):
            assert a.id.read_direct_chunk(offset) == b.id.read_direct_chunk(offset), a.name
    elif a.shape is None or a.size <= MOST_READ_ELEMENTS or not a.chunks:
        assert left.plain(a[()]) == right.plain(b[()]), f"values of {a.name}"
    else:
        for one in (a, b):
            for offset in stored_chunks(one):
                box = tuple(slice(at, at + size) for at, size in zip(offset, one.chunks))
                assert left.plain(a[box]) == right.plain(b[box]), f"values of {a.name}"


def compare(left, a, right, b, seen):
    if address(a) in seen:
        return
    seen.add(address(a))

    assert type(a) is type(b) or isinstance(a, h5py.File), a.name
    assert left.attributes(a) == right.attributes(b), f"attributes of {a.name}"
    if isinstance(a, h5py.Datatype):
        assert a.id.copy() == b.id.copy(), a.name
    elif isinstance(a, h5py.Dataset):
        assert left.description(a) == right.description(b), f"description of {a.name}"
        compare_values(left, a, right, b)
    else:
        assert left.links(a) == right.links(b), f"links of {a.name}"
        for name in a.id:
            if a.id.links.get_info(name).type == h5py.h5l.TYPE_HARD:
                compare(left, a[name], right, b[name], seen)


def user_block(side):
    with open(side.file.filename, "rb") as raw:
        return raw.read(side.file.userblock_size)


def same(original, copy):
    left, right = Side(original), Side(copy)
    with left.file, right.file:
        assert user_block(left) == user_block(right), "user block"
        compare(left, left.file["/"], right, right.file["/"], set())


if __name__ == "__main__":
    same(*sys.argv[1:])
