"""What HDF5 can write, and h5py has no words for."""
import ctypes

import h5py
from h5py import h5d, h5o, h5p, h5s, h5t

HDF5 = ctypes.CDLL(h5p.__file__)


def hid(thing):
    return ctypes.c_int64(thing.id)


def unlinked(item):
    """Makes a group or dataset that was created with no name last, as Julia's JLD2 does."""
    assert HDF5.H5Oincr_refcount(hid(item.id)) >= 0
    return item


def references_filled_with(group, name, target, shape=(3,), chunks=None):
    """A dataset of references whose fill value leads to the target, as MATLAB's cells have."""
    creation = h5p.create(h5p.DATASET_CREATE)
    if chunks:
        creation.set_chunk(chunks)

    address = ctypes.c_uint64(h5o.get_info(target.id).addr)
    assert HDF5.H5Pset_fill_value(hid(creation), hid(h5t.STD_REF_OBJ), ctypes.byref(address)) >= 0
    return h5py.Dataset(h5d.create(group.id, name and name.encode(), h5t.STD_REF_OBJ,
                                   h5s.create_simple(shape), creation))


def add_virtual(group, name, file, source, length, start=None):
    """Maps all of a source, or its elements from `start` on, with the names just as given."""
    here, there = h5s.create_simple((length,)), h5s.create_simple(((start or 0) + length,))
    if start is not None:
        there.select_hyperslab((start,), (length,))

    creation = h5p.create(h5p.DATASET_CREATE)
    creation.set_virtual(here, file.encode(), source.encode(), there)
    h5d.create(group.id, name.encode(), h5t.STD_I64LE, here, creation)


def add_series(group, name, files, source, length):
    """Maps the sources whose names follow a pattern with %b, each of that length."""
    here = h5s.create_simple((0,), (h5s.UNLIMITED,))
    here.select_hyperslab((0,), (h5s.UNLIMITED,), (length,), (length,))

    creation = h5p.create(h5p.DATASET_CREATE)
    creation.set_virtual(here, files.encode(), source.encode(), h5s.create_simple((length,)))
    h5d.create(group.id, name.encode(), h5t.STD_I64LE, here, creation)


def file_that_shares_messages(path):
    """It keeps one instance of each space, type, fill value, pipeline and attribute."""
    creation = h5p.create(h5p.FILE_CREATE)
    assert HDF5.H5Pset_shared_mesg_nindexes(hid(creation), 1) >= 0
    assert HDF5.H5Pset_shared_mesg_index(hid(creation), 0, 0x182a, 1) >= 0
    return h5py.File(h5py.h5f.create(path.encode(), h5py.h5f.ACC_TRUNC, creation))
