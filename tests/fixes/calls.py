"""calls.py CASE: the fixes for conversions, selections and fill values.

The first two cost time and no I/O, so their gain shows in the price of what HDF5's own code does.
"""
import h5py

from harness import (Profile, assert_same, in_c, in_python, keeps_results, python, run_case, stored,
                     weigh)

OPEN_IN_C = 'hid_t dataset = H5Dopen2(H5Fopen("a.h5", H5F_ACC_RDWR, DEFAULT), "x", dapl);\n'
COUNT = 150000


def check_cured(slow, cured):
    assert cured.printed == slow.printed
    before, after = (each.report["datasets"][0]["time"]["library_s"] for each in (slow, cured))
    assert after * 4 < before, (before, after)


def conversion_fix_in_c(function, memory_type="H5T_NATIVE_FLOAT", count=COUNT):
    slow = in_c(OPEN_IN_C + f"""hid_t pair = H5Tcreate(H5T_COMPOUND, 8);
H5Tinsert(pair, "b", 0, H5T_NATIVE_FLOAT), H5Tinsert(pair, "a", 4, H5T_NATIVE_FLOAT);
OK({function}(dataset, {memory_type}, H5S_ALL, H5S_ALL, DEFAULT, calloc({count}, 8)));""")
    return slow.fix("type-conversion").only_line("c")


def converted_reads():
    python(f"h5py.File('a.h5', 'w')['x'] = (numpy.arange({COUNT}) % 999).astype('>u2')")
    program = """d, dtype = h5py.File('a.h5')['x'], 'f4'
@line@
print(data.sum(dtype='f8'), data.dtype)"""
    slow = in_python(program, line="data = d.astype(dtype)[...]")

    with slow.fix("type-conversion") as fix:
        assert "clip" not in fix.text
        check_cured(slow, in_python(program, line=fix.take("h5py")))
        check_cured(slow, in_c(OPEN_IN_C + f"""@line@
static unsigned short data[{COUNT}];
OK(H5Dread(dataset, type, H5S_ALL, H5S_ALL, DEFAULT, data));
double sum = 0;
for (int i = 0; i < {COUNT}; i++) sum += (float)data[i];
printf("%.1f float32\\n", sum);""", line=conversion_fix_in_c("H5Dread")))


def converted_writes():
    create = f"h5py.File('a.h5', 'w').create_dataset('x', ({COUNT},), '>u2')"
    program = f"""d = h5py.File('a.h5', 'a')['x']
data = numpy.arange({COUNT}, dtype='f4') % 999 * 100 - 500
@line@"""
    python(create)
    slow = in_python(program, line="d[...] = data")
    before = stored("a.h5", "x")

    program_in_c = OPEN_IN_C + f"""@line@
static unsigned short data[{COUNT}];
for (int i = 0; i < {COUNT}; i++) {{
    float value = i % 999 * 100 - 500;
    data[i] = value < 0 ? 0 : value > 65535 ? 65535 : value;
}}
OK(H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, DEFAULT, data));"""

    fix = slow.fix("type-conversion")
    assert "clipping to 0 and 65535" in conversion_fix_in_c("H5Dwrite")
    for run, text, line in ((in_c, program_in_c, conversion_fix_in_c("H5Dwrite")),
                            (in_python, program, fix.only_line("h5py"))):
        python(create)
        check_cured(slow, run(text, line=line))
        assert_same(stored("a.h5", "x"), before)


def converted_fields():
    """HDF5 matches fields by name, in whatever order they come."""
    weigh(10, element_s=1e-7)
    python(f"""records = numpy.zeros({COUNT}, [('a', '>u2'), ('b', '>i2')])
records['a'], records['b'] = 1, 2
h5py.File('a.h5', 'w')['x'] = records""")
    program = "d, dtype = h5py.File('a.h5')['x'], [('b', 'f4'), ('a', 'f4')]\n@line@\n" \
              "print(float(data['a'].sum()), float(data['b'].sum()))"
    slow = in_python(program, line="data = d.astype(dtype)[...]")

    with slow.fix("type-conversion") as fix:
        check_cured(slow, in_python(program, line=fix.take("h5py")))
        check_cured(slow, in_c(OPEN_IN_C + f"""@line@
static struct {{ unsigned short a; short b; }} data[{COUNT}];
OK(H5Dread(dataset, type, H5S_ALL, H5S_ALL, DEFAULT, data));
double a = 0, b = 0;
for (int i = 0; i < {COUNT}; i++) a += data[i].a, b += data[i].b;
printf("%.1f %.1f\\n", a, b);""", line=conversion_fix_in_c("H5Dread", "pair")))


def converted_halves():
    """Before HDF5 1.14.4 the native type of a float16 is float, so in C only the stored type avoids
    the conversion. Later versions may be slow only with big-endian ones."""
    weigh(10, element_s=1e-7)
    read_halves(">f2", COUNT)
    if h5py.version.hdf5_version_tuple < (1, 14, 4):
        read_halves("<f2", COUNT)


def read_halves(dtype, count):
    python(f"h5py.File('a.h5', 'w')['x'] = (numpy.arange({count}) % 999 + 1).astype('{dtype}')")
    program = "d, dtype = h5py.File('a.h5')['x'], 'f4'\n@line@\nprint(data.sum(dtype='f8'))"
    slow = in_python(program, line="data = d.astype(dtype)[...]")

    with slow.fix("type-conversion") as fix:
        check_cured(slow, in_python(program, line=fix.take("h5py")))
        check_cured(slow, in_c(OPEN_IN_C + f"""@line@
static unsigned short data[{count}];
OK(H5Dread(dataset, type, H5S_ALL, H5S_ALL, DEFAULT, data));
int swapped = H5Tget_order(type) == H5T_ORDER_BE;
double sum = 0;
for (int i = 0; i < {count}; i++) {{
    int half = swapped ? data[i] % 256 * 256 + data[i] / 256 : data[i];
    int exponent = half >> 10, fraction = half % 1024;
    sum += (1024 + fraction) >> (25 - exponent);
}}
printf("%.1f\\n", sum);""", line=conversion_fix_in_c("H5Dread", count=count)))


PLANES = """h5py.File('a.h5', 'w').create_dataset(
    'x', data=numpy.arange(40000).reshape(4, 100, 100) % 99,
    dtype='u2', chunks=(1, 100, 100))"""
PLANES_IN_C = OPEN_IN_C + """static unsigned short data[10000];
int rank = 3;
hsize_t count[] = {1, 100, 100};
hid_t memory, space = H5Dget_space(dataset);
@line@
long sum = 0;
for (hsize_t i = 0; i < 4; i += 2) {
    OK(H5Sselect_hyperslab(space, H5S_SELECT_SET, (hsize_t[]){i, 0, 0}, NULL, count, NULL));
    OK(%s(dataset, H5T_NATIVE_USHORT, memory, space, DEFAULT, data));
    for (int j = 0; j < 10000; j++) sum += data[j];
}
"""


def selection_fix_in_c(function):
    """Each plane goes through a flat buffer."""
    flat = "memory = H5Screate_simple(1, (hsize_t[]){10000}, NULL);"
    return in_c(PLANES_IN_C % function, line=flat).fix("costly-selection").only_line("c")


def check_plain_boxes(slow, cured):
    check_cured(slow, cured)
    assert not any(each["scattered"] for each in cured.report["datasets"][0]["selections"])


def strided_reads():
    weigh(300)
    python(PLANES)
    program = "d, start, stop, step = h5py.File('a.h5')['x'], 0, 4, 2\n@line@\nprint(data.sum())"
    slow = in_python(program, line="data = d[start:stop:step]")

    with slow.fix("costly-selection") as fix:
        check_plain_boxes(slow, in_python(program, line=fix.take("h5py")))
        check_plain_boxes(slow, in_c(PLANES_IN_C % "H5Dread" + 'printf("%ld\\n", sum);',
                                     line=selection_fix_in_c("H5Dread")))


def strided_writes():
    weigh(300)
    program = """d, start, stop, step = h5py.File('a.h5', 'a')['x'], 0, 4, 2
data = numpy.zeros((2, 100, 100), 'u2')
@line@"""
    python(PLANES)
    slow = in_python(program, line="d.id.write(h5py.h5s.create_simple((data.size,)), "
                                   "h5py._hl.selections.select(d.shape, slice(0, 4, 2)).id, data)",
                     is_forked=False)
    before = stored("a.h5", "x")
    program_in_c = PLANES_IN_C % "H5Dwrite"

    with slow.fix("costly-selection") as fix:
        python(PLANES)
        boosted = fix.take("h5boost").replace("h5boost", "2>told h5boost -v", 1)
        Profile(["sh", "-c", boosted]).finds("costly-selection")  # a counted clock sees no gain
        with open("told", encoding="utf-8") as told:
            assert "given a quicker selection: 1 write" in told.read()
        assert_same(stored("a.h5", "x"), before)

        for run, text, line in ((in_c, program_in_c, selection_fix_in_c("H5Dwrite")),
                                (in_python, program, fix.take("h5py"))):
            python(PLANES)
            check_plain_boxes(slow, run(text, line=line))
            assert_same(stored("a.h5", "x"), before)


def steps_within_chunks():
    """A call for each row would be far slower than the fault."""
    weigh(300)
    program = """d, start, stop, step = h5py.File('a.h5', 'a')['x'], 0, None, 2
data = numpy.ones(d.shape, 'u2')[::step]
@line@
print(data.sum())"""
    create = """h5py.File('a.h5', 'w').create_dataset(
    'x', data=numpy.arange(40000).reshape(-1, 2) % 99, dtype='u2', chunks=(10000, 2))"""

    for line in "data = d[::step]", "d[::step] = data":
        python(create)
        slow = in_python(program, line=line)
        before = stored("a.h5", "x")

        python(create)
        fix = slow.fix("costly-selection")
        cured = in_python(program, line=fix.only_line("h5py"))
        check_plain_boxes(slow, cured)
        assert cured["calls"] <= 2
        assert_same(stored("a.h5", "x"), before)


def lists():
    weigh(30, element_s=1e-6)
    create = """h5py.File('a.h5', 'w').create_dataset(
    'x', data=numpy.arange(80000).reshape(-1, 8), dtype='u1')"""
    program = """d = h5py.File('a.h5', 'a')['x']
chosen = numpy.random.default_rng(1).random(len(d)) < 0.1
rows, mask = numpy.flatnonzero(chosen), chosen
data = numpy.ones((len(rows), 8), d.dtype)
@line@
print(data.sum())"""

    for line in "data = d[rows]", "d[rows] = data", "data = d[mask]", "d[rows] = data + 1":
        python(create)
        slow = in_python(program, line=line)
        before = stored("a.h5", "x")

        python(create)
        check_plain_boxes(slow, in_python(program, line=slow.fix("costly-selection").code("h5py")))
        assert_same(stored("a.h5", "x"), before)


def batches():
    """A loader reads sorted batches of images, of which each is a chunk."""
    weigh(10)
    python("""h5py.File('a.h5', 'w').create_dataset(
    'x', data=numpy.arange(200 * 128 * 128).reshape(200, 128, 128) // 999, dtype='u1',
    chunks=(1, 128, 128), compression=1)""")
    program = """d = h5py.File('a.h5')['x']
for rows in numpy.sort(numpy.random.default_rng(1).permutation(200)[:40].reshape(-1, 4)):
    @line@
    print(data.shape, data.sum((1, 2)))"""
    slow = in_python(program, line="data = d[rows]", is_forked=False)

    fix = slow.fix("costly-selection")
    boosted = Profile(["sh", "-c", fix.take("h5boost")])
    assert boosted.printed == slow.printed
    assert "h5boost served 10 of 10 reads" in str(boosted.report["notes"])

    cured = in_python(program, line=fix.code("h5py").replace("\n", "\n    "))
    check_plain_boxes(slow, cured)
    assert cured["read_bytes"] == slow["read_bytes"] and cured["calls"] == 40


# Each writes the first @rows@ rows of /x, of 20, with the fill value 7.
COLUMNS = 30000
FILLERS = {
    "h5py": f"""dcpl = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
dcpl.set_alloc_time(h5py.h5d.ALLOC_TIME_EARLY)
@line@
f = h5py.File('a.h5', 'w', rdcc_nbytes=2**20)
d = f.create_dataset('x', (20, {COLUMNS}), 'f4', fillvalue=7, dcpl=dcpl, @chunks@)
for i in range(@rows@): d[i % @wrap@] = numpy.ones({COLUMNS}, 'f4')
f.close()""",
    "c": f"""OK(H5Pset_alloc_time(dcpl, H5D_ALLOC_TIME_EARLY));
OK(H5Pset_fill_value(dcpl, H5T_NATIVE_FLOAT, &(float){{7}}));
if (@chunk_rows@) OK(H5Pset_chunk(dcpl, 2, (hsize_t[]){{@chunk_rows@, {COLUMNS}}}));
@line@
hid_t d = H5Dcreate2(H5Fcreate("a.h5", H5F_ACC_TRUNC, DEFAULT, DEFAULT), "x", H5T_NATIVE_FLOAT,
                     H5Screate_simple(2, (hsize_t[]){{20, {COLUMNS}}}, NULL), DEFAULT, dcpl, dapl);
static float row[{COLUMNS}];
for (int j = 0; j < {COLUMNS}; j++) row[j] = 1;
for (int i = 0; i < @rows@; i++) move_row(1, d, i, {COLUMNS}, row);""",
    "netcdf-c": f"""int ncid, varid, axes[2];
OK(nc_create("a.h5", NC_NETCDF4, &ncid));
OK(nc_def_dim(ncid, "row", 20, &axes[0]));
OK(nc_def_dim(ncid, "column", {COLUMNS}, &axes[1]));
OK(nc_def_var(ncid, "x", NC_FLOAT, 2, axes, &varid));
OK(nc_def_var_fill(ncid, varid, NC_FILL, &(float){{7}}));
@line@
static float row[{COLUMNS}];
for (int j = 0; j < {COLUMNS}; j++) row[j] = 1;
for (size_t i = 0; i < @rows@; i++)
    OK(nc_put_vara(ncid, varid, (size_t[]){{i, 0}}, (size_t[]){{1, {COLUMNS}}}, row));
OK(nc_close(ncid));""",
}


def fill(language, line, chunk_rows, rows, wrap=20):
    if language != "h5py":
        return in_c(FILLERS[language], line=line, chunk_rows=chunk_rows, rows=rows)

    gives_chunks = chunk_rows and "without chunks=" not in line
    chunks = f"chunks=({chunk_rows}, {COLUMNS})" if gives_chunks else ""
    return in_python(FILLERS[language], line=line, chunks=chunks, rows=rows, wrap=wrap)


def check_filling(languages, chunk_rows, rows):
    for language in languages:
        slow = fill(language, "", chunk_rows, rows)
        before = stored("a.h5", "x")
        assert slow["written_bytes"] >= 1.9 * before.nbytes

        line = slow.fix("fill-overwritten").only_line(language)
        cured = keeps_results(slow, fill, language, line, chunk_rows, rows)
        assert cured["written_bytes"] <= before.nbytes, language
        assert_same(stored("a.h5", "x"), before)


def filled_chunks():
    check_filling(["h5py", "c"], chunk_rows=2, rows=19)


def filled_large_chunks():
    check_filling(["h5py", "c"], chunk_rows=10, rows=20)


def filled_contiguous():
    check_filling(["h5py", "c", "netcdf-c"], chunk_rows=0, rows=20)

    # Without the filling, the last row would not hold the fill value.
    fill("h5py", "", chunk_rows=0, rows=19).finds()
    fill("h5py", "", chunk_rows=0, rows=38, wrap=19).finds()

    # Nor would a row that is read first, or one that a later run adds.
    lines = {"line": "", "rows": 20, "wrap": 20}
    adding = FILLERS["h5py"].replace("] = numpy", "] += numpy")
    in_python(adding, chunks="", **lines).finds()
    growing = f"chunks=(10, {COLUMNS}), maxshape=(None, {COLUMNS})"
    in_python(FILLERS["h5py"], chunks=growing, **lines).finds()


run_case(globals())
