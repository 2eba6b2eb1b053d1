"""everything.py FILE [LIBVER]: writes a file with each kind of thing that a rewrite must keep."""
import sys

import h5py
import numpy as np

RANDOM = np.random.default_rng(1)


def add_plain_data(file):
    maps = RANDOM.integers(0, 9, (20, 30, 40)).astype("f4")
    file.create_dataset("maps", data=maps, chunks=(1, 30, 40), compression="gzip", shuffle=True)
    file.create_dataset("summed", data=maps[0], chunks=(7, 9), fletcher32=True, compression="gzip")
    file.create_dataset("rounded", data=maps[1] / 7, chunks=(7, 9), scaleoffset=2)
    file["contiguous"] = maps[2].astype(">i2")
    file["half"] = maps[3].astype("f2")
    file["scalar"] = 2.5
    file["null"] = h5py.Empty("f4")
    file.create_dataset("empty", (0, 5), "i4", maxshape=(None, 5))
    file.create_dataset("unwritten", (1000, 1000), "f8", fillvalue=-1)
    file["flags"] = np.array([True, False, True])
    file["n" * 300] = np.arange(5)
    file["é [1]: a,b*"] = np.arange(6)

    sparse = file.create_dataset("sparse", (10**5, 10**5), "u2", chunks=(50, 50), fillvalue=7)
    sparse[120:130, 99990:] = 1
    grows = file.create_dataset("grows", (40, 50), "i4", chunks=(4, 5), maxshape=(40, None))
    grows[30:, :7] = 5

    compact = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    compact.set_layout(h5py.h5d.COMPACT)
    h5py.h5d.create(file.id, b"compact", h5py.h5t.STD_I32LE, h5py.h5s.create_simple((9,)), compact)
    file["compact"][:] = np.arange(9)


def add_links(file):
    ordered = file.create_group("ordered", track_order=True)
    for name in "zebra apple mango kiwi plum fig date lime pear yam".split():
        ordered[name] = len(name)
        ordered.attrs[name] = name
    del ordered["kiwi"]

    file["ordered/loop"] = ordered
    file["alias"] = file["maps"]
    file["soft"] = h5py.SoftLink("/maps")
    file["dangling"] = h5py.SoftLink("/nowhere")
    file["elsewhere"] = h5py.ExternalLink("absent.h5", "/x")
    file.id.set_comment(b"ordered", b"a comment")


def add_types(file):
    file["zz_record"] = np.dtype([("a", "i2"), ("b", "f8", (2,)), ("s", "S3")], align=True)
    file["zz_record"].attrs["unit"] = "none"
    file.create_dataset("records", (9,), file["zz_record"], chunks=(2,))[3] = (1, (2, 3), b"abc")
    file.attrs.create("record", np.zeros(2, file["zz_record"].dtype), dtype=file["zz_record"])

    file["gone"] = np.dtype("u1")
    file.create_dataset("of_unnamed", (4,), file["gone"])[:] = 3
    del file["gone"]

    words = np.array([["", "a"], ["bc" * 3000, "é"]], h5py.string_dtype())
    file.create_dataset("words", data=words, chunks=(1, 2), compression="gzip")
    file["word"] = "scalar"
    ragged = file.create_dataset("ragged", (50,), h5py.vlen_dtype("i4"), chunks=(4,))
    ragged[21] = [1, 2, 3]
    file.attrs["words"] = words
    file.attrs["nothing"] = h5py.Empty("i4")


def add_references(file):
    maps = file["maps"]
    targets = [maps.ref, file["ordered"].ref, file.ref, h5py.Reference(), file["zz_record"].ref]
    file.create_dataset("references", data=targets, dtype=h5py.ref_dtype, chunks=(2,),
                        compression="gzip")
    regions = [maps.regionref[2:9:3, 1, :4], maps.regionref[maps[()] > 7.5]]
    file.create_dataset("regions", (3,), h5py.regionref_dtype)[:2] = regions
    maps.attrs["region"] = regions[0]

    mixed = np.dtype([("n", "u1"), ("to", h5py.ref_dtype), ("name", h5py.string_dtype())])
    file.create_dataset("mixed", data=np.array([(1, maps.ref, "x"), (2, file.ref, "")], mixed))

    for axis, name in enumerate(["time", "lat", "lon"]):
        file[name] = np.arange(maps.shape[axis])
        file[name].make_scale(name)
        maps.dims[axis].attach_scale(file[name])


def add_virtual(file):
    layout = h5py.VirtualLayout((3, 40), "f4")
    layout[0] = h5py.VirtualSource(".", "/maps", (20, 30, 40))[4, 5]
    layout[2] = h5py.VirtualSource("absent.h5", "/x", (40,))
    file.create_virtual_dataset("virtual", layout, fillvalue=-5)


def main(path, libver="earliest"):
    with h5py.File(path, "w", libver=(libver, "latest"), userblock_size=512) as file:
        file["deleted"] = np.ones(100000)
        for add in (add_plain_data, add_links, add_types, add_references, add_virtual):
            add(file)
        del file["deleted"]

    with open(path, "r+b") as raw:
        raw.write(b"a user block")


main(*sys.argv[1:])
