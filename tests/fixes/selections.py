"""selections.py CASE: each form of selection gets lines that move just the same elements."""
import re

import h5py
import numpy
from harness import in_c, in_python, python, run_case

CREATE = """h5py.File('a.h5', 'w').create_dataset(
    'x', data=numpy.arange(numpy.prod(%s), dtype='i4').reshape(%s), chunks=%s)"""

# The numbers of every form. The lists have a negative index, which h5py counts from the end.
NAMES = """start, stop, step = 1, None, 2
start0, stop0, step0, start1, stop1, step1, start2, stop2, step2 = 1, -1, 3, 2, 70, 2, 1, 99, 2
i0, i1, i2 = 1, 2, 3
def chosen(shape): return numpy.random.default_rng(1).random(shape) < 0.4
def listed(count): return [*numpy.flatnonzero(chosen(count - 1)).tolist(), -1]
"""

# h5py's versions differ in whether their buffer has the selection's shape. This one never has, so
# that HDF5 maps each element, on any machine.
PROGRAM = NAMES + """d = h5py.File('a.h5', 'a', rdcc_nbytes=2**25)['x']
@names@
index = numpy.index_exp[@index@]
if numpy.ndim(index[0]) < 2: index += (...,)
space = h5py._hl.selections.select(d.shape, index, d).id
flat = numpy.zeros(space.get_select_npoints(), d.dtype)
for _ in range(3): d.id.@move@(h5py.h5s.create_simple(flat.shape), space, flat)"""


def moved_by(code, shape, chunks, names, data):
    """What the code reads or leaves, and the dataset after it."""
    with h5py.File("memory", "w", driver="core", backing_store=False) as file:
        values = numpy.arange(numpy.prod(shape), dtype="i4").reshape(shape)
        scope = {"numpy": numpy, "d": file.create_dataset("x", data=values, chunks=chunks)}
        exec(f"{NAMES}{names}\ndata = {data}\n{code}", scope)  # noqa: S102
        return numpy.asarray(scope["data"]), scope["d"][...]


def check_line(line, shape, chunks, names, index):
    """It must be equal to the expression that it names, for any data that h5py takes."""
    named = re.search(r"in place of (data = d\[.*\]|d\[.*\] = data)", line)[1]
    for data in ["None"] if named.startswith("data") else [f"-d[{index}]", "numpy.int32(-7)"]:
        expected = moved_by(named, shape, chunks, names, data)
        found = moved_by(line, shape, chunks, names, data)
        assert all(map(numpy.array_equal, expected, found)), line
    return named


def lines_for(shape, chunks, names, index, move):
    python(CREATE % (shape, shape, chunks))
    return in_python(PROGRAM, names=names, index=index, move=move).fix("costly-selection").left


def check_form(shape, chunks, index, names="", moves=("read", "write")):
    for move in moves:
        lines = lines_for(shape, chunks, names, index, move)
        (line,) = [line for line in lines if f"d[{index}]" in line.split("#")[1]]
        named = check_line(line, shape, chunks, names, index)
        assert named.startswith("data") == (move == "read"), line
        assert "step" in index or "step" not in str(lines), lines


def steps():
    cube = (40, 100, 200)
    check_form(cube, cube, "start:stop:step")
    check_form(cube, cube, ":, start:stop:step")
    check_form(cube, cube, "start0:stop0, :, start:stop:step")
    check_form((3, 1000, 1000), (1, 1000, 1000), "i0, start:stop:step")
    check_form((300, 100, 200), cube, "start0:stop0:step0, start1:stop1:step1")

    # The step is longer than a chunk.
    check_form(cube, (1, 100, 200), "start:stop:step")
    check_form(cube, (40, 1, 200), ":, start:stop:step", moves=["read"])
    check_form((300, 100, 200), (1, 100, 200), "start0:stop0:step0, :, start2:stop2:step2",
               moves=["read"])


def lists():
    cube = (40, 100, 200)
    check_form(cube, cube, "rows", "rows = listed(40)")
    check_form(cube, cube, "mask", "mask = chosen(40)", moves=["read"])
    check_form(cube, cube, "start0:stop0, rows", "rows = listed(100)")
    check_form(cube, cube, ":, :, mask", "mask = chosen(200)")
    check_form((3, 1000, 1000), (1, 1000, 1000), "i0, :, rows", "rows = listed(1000)")

    # HDF5 makes a stride of these.
    check_form(cube, cube, "rows", "rows = list(range(0, 40, 2))")
    check_form(cube, cube, "mask", "mask = numpy.arange(40) % 4 < 2", moves=["read"])


def masks():
    check_form((500, 800), (100, 800), "mask", "mask = chosen(d.shape)")
    check_form((500, 800), None, "mask", "mask = numpy.ones(d.shape, bool)", moves=["read"])

    # It has more coordinates than a trace keeps.
    check_form((220, 130, 130), (10, 130, 130), "mask", "mask = chosen(d.shape)", moves=["read"])


def large_mask():
    """Its 320 MB are read in blocks. Few of the chunks are stored."""
    python("""d = h5py.File('a.h5', 'w').create_dataset('x', (5 * 10**6,), 'S64', chunks=(10**4,))
for start in 0, 519990, 4999000: d[start:start + 999] = numpy.arange(999).astype('S64')""")
    program = NAMES + """import hashlib
d = h5py.File('a.h5')['x']
mask = chosen(d.shape) & (numpy.arange(len(d)) % 3 == 0)
@line@
print(data.shape, hashlib.sha1(data).hexdigest())"""
    slow = in_python(program, line="data = d[mask]")

    cured = in_python(program, line=slow.fix("costly-selection").only_line("h5py"))
    assert cured.printed == slow.printed and cured["calls"] == 10


def no_line():
    """No line is equal to these, and a box that is written back could undo another's write."""
    cube = (40, 100, 200)
    assert lines_for(cube, cube, "", "::2, listed(100)", "read") == []

    backwards = PROGRAM.replace("flat = ", "space.select_elements(numpy.argwhere(chosen(d.shape))"
                                           "[::-1])\nflat = ")
    assert in_python(backwards, names="", index=":", move="read").fix("costly-selection").left == []

    in_turn = "os.wait() if os.fork() else None\n" + PROGRAM + "\nd.file.close()"
    profile = in_python(in_turn, names="", index="chosen(d.shape)", move="write")
    fix = profile.fix("costly-selection")
    assert fix.left == [] and "each solid box" in fix.text

    points = in_c("""OK(H5Pset_chunk_cache(dapl, 521, 1 << 25, 0.75));
hid_t d = H5Dopen2(H5Fopen("a.h5", H5F_ACC_RDONLY, DEFAULT), "x", dapl);
static hsize_t at[400000][3];
for (int i = 0; i < 400000; i++) at[i][0] = i % 40, at[i][1] = i / 40 % 100, at[i][2] = i / 4000;
hid_t space = H5Dget_space(d), memory = H5Screate_simple(1, (hsize_t[]){400000}, NULL);
OK(H5Sselect_elements(space, H5S_SELECT_SET, 400000, at[0]));
OK(H5Dread(d, H5T_NATIVE_INT, memory, space, DEFAULT, malloc(1600000)));""")
    assert points.fix("costly-selection").left == []


run_case(globals())
