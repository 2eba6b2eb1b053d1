"""The advice for slow storage, followed and held to the requests that a range server gets."""
import os
import sys

import h5py

import pairs
from harness import Fix, assert_same, in_c, in_python, run_case, stored, tool

sys.path.insert(0, os.path.join(os.path.dirname(os.path.abspath(__file__)), ".."))
import remote

STORAGE = ["--latency", "30ms", "--bandwidth", "100MB"]
TOLERANCE = 0.1
LEAST_CUT = 10

# The ros3 of HDF5 1.14 fetches a file's first 16 MiB at once, and so hides the requests.
ROS3_HAS_CACHE = h5py.version.hdf5_version.startswith("1.14.")
READERS = ["file object"] if ROS3_HAS_CACHE else ["ros3", "file object"]


def check_requests(name):
    before, after = remote.CASES[name](STORAGE)

    # A later HDF5 makes one request less to open a paged file than the reader here does.
    slack = 1 if os.environ.get("H5GAUGE_CONDA") else 0
    with remote.serving(0, "inf") as server:
        for through in READERS:
            counts = [server.read(read, through)[0] for read in (before, after)]

            for read, count in zip((before, after), counts):
                assert abs(read.requests - count) <= max(slack, TOLERANCE * count), (read, count)
            assert counts[0] >= LEAST_CUT * counts[1], counts


READ_IN_C = """
    hid_t fapl = H5Pcreate(H5P_FILE_ACCESS);
    @settings@
    hid_t file = H5Fopen("@path@", H5F_ACC_RDONLY, fapl);
    hid_t dataset = H5Dopen2(file, "model/x", dapl);
    static float row[4000];
    for (int i = 0; i < 300; i++)
        move_row(0, dataset, i, 4000, row);
"""


def requests_of(profile):
    summary = profile.report["summary"]
    return summary["read_calls"] + summary["metadata_calls"]


def pages_in_c():
    remote.chunked("a.h5", (300, 4000), chunks=(1, 1000))
    advice = tool("chunk", "--file", "a.h5", "--dataset", "model/x", "--window", "1,:", *STORAGE)
    rechunk = advice["advice"]["rechunk"]

    with Fix(rechunk) as fix:
        copy = fix.rewrite()
        cured = in_c(READ_IN_C, path=copy, settings=fix.take("c") + "\n" + fix.take("c"))
        assert "page_buf_size" in fix.take("h5py")

    assert abs(requests_of(cured) - rechunk["patterns"][0]["requests"]) <= 1
    slow = in_c(READ_IN_C, path="a.h5", settings="")
    slow.finds("tiny-chunks")
    assert requests_of(slow) > 50 * requests_of(cured)
    assert_same(stored("a.h5", "model/x"), stored(copy, "model/x"))


WRITE_IN_C = """
    hid_t fcpl = H5Pcreate(H5P_FILE_CREATE), fapl = H5Pcreate(H5P_FILE_ACCESS);
    @settings@
    hid_t file = H5Fcreate("c.h5", H5F_ACC_TRUNC, fcpl, fapl);
    OK(H5Dcreate2(file, "x", H5T_NATIVE_FLOAT, H5Screate_simple(2, (hsize_t[]){@shape@}, NULL),
                  DEFAULT, dcpl, DEFAULT));
"""


def pages_for_a_new_file():
    """With no file to rewrite, the pages are for the program that will write it."""
    rechunk = tool("chunk", "--shape", "300x4000", "--type", "f32", "--chunk", "1x1000",
                   "--window", "1,:", *STORAGE)["advice"]["rechunk"]
    lines = Fix(rechunk).left

    in_c(WRITE_IN_C, shape="300, 4000",
         settings=next(line for line in lines if "fcpl" in line))
    in_python("@pages@\nh5py.File('p.h5', 'w', **pages)['x'] = 1",
              pages=next(line for line in lines if "fs_strategy" in line))

    for path in "c.h5", "p.h5":
        with h5py.File(path, page_buf_size=rechunk["page_buffer_bytes"]) as file:
            assert file.id.get_create_plist().get_file_space_page_size() == rechunk["page_bytes"]


def objects():
    """The setting that overhead --objects ends with."""
    setting = tool("overhead", "--objects", "200,300")["setting"]
    assert (setting["file_format"], setting["layout"]) == ("new", "compact"), setting

    with Fix(setting) as fix:
        in_c(WRITE_IN_C, shape="4, 4", settings=fix.take("c") + "\n" + fix.take("c"))
        in_python("path, mode = 'p.h5', 'w'\n@open@\n@layout@\n"
                  "f.create_dataset('x', data=numpy.ones(16), dcpl=dcpl)",
                  open=fix.take("h5py"), layout=fix.take("h5py"))

    for path in "c.h5", "p.h5":
        with h5py.File(path) as file:
            assert file.id.get_create_plist().get_version()[0] == 3
            assert file["x"].id.get_create_plist().get_layout() == h5py.h5d.COMPACT


if sys.argv[1] in remote.CASES:
    remote.follow = lambda fix, path, follow=remote.follow: follow(pairs.note_use(fix), path)
    check_requests(sys.argv[1])
    pairs.check_case("storage", sys.argv[1])
else:
    run_case(globals())
