"""selections.py CASE: each form of selection gets lines that move just the same elements."""
import re

import h5py
import numpy
from harness import in_c, in_python, python, run_case, weigh

CREATE = """h5py.File('a.h5', 'w').create_dataset(
    'x', data=numpy.arange(numpy.prod(%s), dtype='i4').reshape(%s), chunks=%s)"""

# The numbers of every form. The lists have a negative index, which h5py counts from the end.
NAMES = """start, stop, step = 1, None, 2
start0, stop0, step0, start1, stop1, step1, start2, stop2, step2 = 1, -1, 3, 2, 30, 2, 1, 49, 2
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
d.id.@move@(h5py.h5s.create_simple(flat.shape), space, flat)"""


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
    """Gives the line for each move."""
    checked = []
    for move in moves:
        (line,) = [line for line in lines_for(shape, chunks, names, index, move)
                   if "# h5py" in line]

        # The line for a list serves a mask of one axis too.
        if "d[mask]" not in line:
            line = line.replace("rows", "mask") if "mask" in index else line
        named = check_line(line, shape, chunks, names, index)
        assert f"d[{index}]" in named and named.startswith("data") == (move == "read"), line
        checked.append(line)
    return checked


def steps():
    cube = (20, 40, 50)
    check_form(cube, cube, "start:stop:step")
    check_form(cube, cube, ":, start:stop:step")
    check_form(cube, cube, "start0:stop0, :, start:stop:step")
    check_form((3, 200, 200), (1, 200, 200), "i0, start:stop:step")
    check_form((60, 40, 50), cube, "start0:stop0:step0, start1:stop1:step1")

    # The step is longer than a chunk.
    check_form(cube, (1, 40, 50), "start:stop:step")
    check_form(cube, (20, 1, 50), ":, start:stop:step", moves=["read"])
    check_form((60, 40, 50), (1, 40, 50), "start0:stop0:step0, :, start2:stop2:step2",
               moves=["read"])


def lists():
    cube = (20, 40, 50)
    check_form(cube, cube, "rows", "rows = listed(20)")
    check_form(cube, cube, "mask", "mask = chosen(20)", moves=["read"])
    check_form(cube, cube, "start0:stop0, rows", "rows = listed(40)")
    check_form(cube, cube, ":, :, mask", "mask = chosen(50)")
    check_form((3, 200, 200), (1, 200, 200), "i0, :, rows", "rows = listed(200)")

    # HDF5 makes a stride of these.
    check_form(cube, cube, "rows", "rows = list(range(0, 20, 2))")
    check_form(cube, cube, "mask", "mask = numpy.arange(20) % 4 < 2", moves=["read"])


def sparse_lists():
    """Each index has a chunk of its own, and the box around them has many more."""
    names = "rows, mask = [3, 41, -1], numpy.isin(range(200), [3, 41, 199])"
    for shape, chunks, index in (((200, 40, 50), (1, 40, 50), "rows"),
                                 ((200, 40, 50), (1, 40, 50), "mask"),
                                 ((40, 200, 90), (40, 1, 90), "start0:stop0, rows"),
                                 ((3, 2000, 200), (1, 2000, 1), "i0, :, mask")):
        (line,) = check_form(shape, chunks, index, names, moves=["read"])
        assert "numpy.stack" in line, line


def masks():
    check_form((100, 200), (20, 200), "mask", "mask = chosen(d.shape)")
    check_form((100, 200), None, "mask", "mask = numpy.ones(d.shape, bool)", moves=["read"])

    # It has more coordinates than a trace keeps.
    check_form((220, 130, 130), (10, 130, 130), "mask", "mask = chosen(d.shape)", moves=["read"])


def large_mask():
    """Its 320 MB are read in blocks. Few of the chunks are stored."""
    weigh(1, element_s=1e-3)
    python("""d = h5py.File('a.h5', 'w').create_dataset('x', (80000,), 'S4000', chunks=(100,))
for start in 0, 8250, 79901: d[start:start + 99] = numpy.arange(99).astype('S4000')""")
    program = NAMES + """import hashlib
d = h5py.File('a.h5')['x']
mask = chosen(d.shape) & (numpy.arange(len(d)) % 9 == 0)
@line@
print(data.shape, hashlib.sha1(data).hexdigest())"""
    slow = in_python(program, line="data = d[mask]")

    cured = in_python(program, line=slow.fix("costly-selection").only_line("h5py"))
    assert cured.printed == slow.printed and cured["calls"] == 10


def no_line():
    """No line is equal to these, and a box that is written back could undo another's write."""
    cube = (20, 40, 50)
    assert lines_for(cube, cube, "", "::2, listed(40)", "read") == []

    backwards = PROGRAM.replace("flat = ", "space.select_elements(numpy.argwhere(chosen(d.shape))"
                                           "[::-1])\nflat = ")
    assert in_python(backwards, names="", index=":", move="read").fix("costly-selection").left == []

    in_turn = "os.wait() if os.fork() else None\n" + PROGRAM + "\nd.file.close()"
    profile = in_python(in_turn, names="", index="chosen(d.shape)", move="write")
    fix = profile.fix("costly-selection")
    assert fix.left == [] and "each solid box" in fix.text

    points = in_c("""OK(H5Pset_chunk_cache(dapl, 521, 1 << 25, 0.75));
hid_t d = H5Dopen2(H5Fopen("a.h5", H5F_ACC_RDONLY, DEFAULT), "x", dapl);
static hsize_t at[20000][3];
for (int i = 0; i < 20000; i++) at[i][0] = i % 20, at[i][1] = i / 20 % 40, at[i][2] = i / 800;
hid_t space = H5Dget_space(d), memory = H5Screate_simple(1, (hsize_t[]){20000}, NULL);
OK(H5Sselect_elements(space, H5S_SELECT_SET, 20000, at[0]));
OK(H5Dread(d, H5T_NATIVE_INT, memory, space, DEFAULT, malloc(80000)));""")
    assert points.fix("costly-selection").left == []


weigh(100, element_s=1e-6)
run_case(globals())
