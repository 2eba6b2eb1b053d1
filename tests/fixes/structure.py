"""structure.py CASE: the fixes that change how a program lays its data out, or fetches it."""
import os

import h5py
import numpy

from harness import Fix, assert_same, in_c, in_python, python, run_case, stored, tool, weigh

STEPS = 1234

# A statement that does more than append gets lines with the usual names.
APPENDERS = {
    "h5py": ("""f = h5py.File('a.h5', 'w')
d = f.create_dataset('x', (0, 3), 'f8', maxshape=(None, 3), chunks=(500, 3))""",
             "d.resize(end, axis=0); d[i] = new_rows"),
    "netcdf": ("""import netCDF4
f = netCDF4.Dataset('a.h5', 'w')
f.createDimension('row', None), f.createDimension('column', 3)
variable = f.createVariable('x', 'f8', ('row', 'column'), chunksizes=(500, 3))""",
               "end; variable[i] = new_rows"),
    "pytables": ("""import tables
f = tables.open_file('a.h5', 'w')
d = f.create_earray('/', 'x', tables.Float64Atom(), (0, 3))""",
                 "end; d.append(new_rows[None])"),
}


def appends():
    """The program reuses its buffer, so the fix has to copy it."""
    weigh(10)
    program = f"""@start@
rows, new_rows = [], numpy.empty(3)
for i in range({STEPS}):
    new_rows[:], end, is_last = i, i + 1, i == {STEPS} - 1
    @first@
    @second@
f.close()"""

    for language, (start, append) in APPENDERS.items():
        slow = in_python(program, start=start, first=append, second="")
        before = stored("a.h5", "x")

        with slow.fix("small-calls") as fix:
            cured = in_python(program, start=start, first=fix.take(language),
                              second=fix.take(language))
        assert cured["calls"] <= 2, language
        assert_same(stored("a.h5", "x"), before)


def appends_to_tiny_chunks():
    """Each chunk holds one row, so that gathering the rows is only half of the cure."""
    weigh(10)
    steps = 2 * STEPS
    program_in_c = f"""hid_t file = H5Fcreate("a.h5", H5F_ACC_TRUNC, DEFAULT, DEFAULT);
hid_t type = H5T_NATIVE_FLOAT;
OK(H5Pset_chunk(dcpl, 2, (hsize_t[]){{1, 3}}));
@chunks@
hid_t empty = H5Screate_simple(2, (hsize_t[]){{0, 3}}, (hsize_t[]){{H5S_UNLIMITED, 3}});
hid_t dataset = H5Dcreate2(file, "x", type, empty, DEFAULT, dcpl, dapl);
static float rows[1000][3];
hsize_t held = 0;
for (hsize_t end = 1; end <= {steps}; end++) {{
    float new_row[] = {{end, 1, 2}};
    int is_last = end == {steps};
    @first@
    @second@
}}
OK(H5Dclose(dataset)); OK(H5Fclose(file));"""
    in_netcdf = f"""import netCDF4
f = netCDF4.Dataset('a.h5', 'w')
f.createDimension('row', None), f.createDimension('column', 3)
rows, chunksizes = [], None
@chunks@
variable = f.createVariable('x', 'f4', ('row', 'column'), chunksizes=chunksizes)
for i in range({STEPS}):
    new_rows, end, is_last = [i, 1, 2], i + 1, i == {STEPS} - 1
    @first@
    @second@
f.close()"""
    append_in_c = "OK(H5Dset_extent(dataset, (hsize_t[]){end, 3}));" \
        "move_row(1, dataset, end - 1, 3, new_row);"

    for language, execute, program, append in (
            ("c", in_c, program_in_c, append_in_c),
            ("netcdf", in_python, in_netcdf, "end; variable[i] = new_rows")):
        slow = execute(program, chunks="", first=append, second="")
        before = stored("a.h5", "x")

        with slow.fix("small-calls") as fix:
            cured = execute(program, chunks=fix.take(language), first=fix.take(language),
                            second=fix.take(language))
        assert cured["calls"] == cured["write_calls"] == len(before) // 1000 + 1, language
        assert_same(stored("a.h5", "x"), before)


def appended_records_and_masks():
    weigh(10)
    program = f"""@start@
rows = []
for i in range({STEPS}):
    new_rows, end, is_last = @row@, i + 1, i == {STEPS} - 1
    @first@
    @second@
f.close()"""
    record = "numpy.dtype([('n', 'i8'), ('tag', 'S4')])"
    appenders = (
        ("h5py", f"f = h5py.File('a.h5', 'w'); d = f.create_dataset('x', (0,), {record}, "
                 "maxshape=(None,))", "(2**60 + i, b'ab')", "d.resize((end,)); d[i] = new_rows"),
        ("pytables", "import tables; f = tables.open_file('a.h5', 'w')\n"
                     f"d = f.create_table('/', 'x', {record})", "[(2**60 + i, b'ab')]",
         "end; d.append(new_rows)"),
        ("netcdf", APPENDERS["netcdf"][0], "numpy.ma.array([i, 1, 2.], mask=[0, i % 2, 0])",
         "end; variable[i] = new_rows"))

    for language, start, row, append in appenders:
        slow = in_python(program, start=start, row=row, first=append, second="")
        before = stored("a.h5", "x")

        with slow.fix("small-calls") as fix:
            in_python(program, start=start, row=row, first=fix.take(language),
                      second=fix.take(language))
        assert_same(stored("a.h5", "x"), before)


def loops_that_only_look_alike():
    """Code to append, or to read once, would change what these store or print."""
    weigh(30)
    start = "d = h5py.File('a.h5', 'w').create_dataset('x', (1, 8), 'f8', maxshape=(None, 8))\n"
    for loop in ("d.resize(300, 0)\nfor i in range(300): d[i] = i",
                 "for i in range(300):\n    d.resize(i + 1, 0); d[i, 3] = i",
                 "for i in range(1, 300):\n    d.resize(i + 1, 0); d[i] = d[i - 1] + 1",
                 "d.resize(9, 0)\nfor i in range(600):\n"
                 "    if i % 300 == 0: d[0] = i\n    d[0]"):
        for fix in in_python(start + loop).finds(*["small-calls"] * (1 + ("d[i - 1]" in loop))):
            assert fix.left == [] and fix.text.startswith("# "), fix.text


def h5netcdf_elements():
    """It opens the dataset for each call, so that only fewer calls help."""
    weigh(30)
    program = """import h5netcdf
with h5netcdf.File('a.h5', 'w') as f:
    f.dimensions['n'] = 100
    data = d = f.create_variable('x', ('n',), 'i4')
    @before@
    for i in range(100): data[i] = i
    @after@"""
    slow = in_python(program, before="", after="")

    with slow.fix("small-calls") as fix:
        cured = in_python(program, before=fix.take("h5netcdf"), after=fix.take("h5netcdf"))
    assert cured["calls"] <= 2
    assert stored("a.h5", "x").tolist() == list(range(100))


def same_attributes():
    weigh(10)
    python("h5py.File('a.h5', 'w').attrs['gain'] = 2")
    slow = in_python("f = h5py.File('a.h5')\nfor i in range(1000): f.attrs['gain']")
    assert "once before the loop" in slow.fix("read-again").text

    in_python("gain = h5py.File('a.h5').attrs['gain']").finds()


def blocks():
    """A small stretch of a large dataset is not read whole."""
    weigh(30)
    python("h5py.File('a.h5', 'w')['x'] = numpy.arange(10**6)")
    program = """@open@
start, stop = 1000, 1200
@line@
print(sum(int(value) for block in blocks for value in block))"""
    one_by_one = "blocks = ([d[i]] for i in range(start, stop))"
    opens = {"h5py": "d = h5py.File('a.h5')['x']",
             "netcdf": "import netCDF4; d = variable = netCDF4.Dataset('a.h5')['x']"}

    for language, opening in opens.items():
        slow = in_python(program, open=opening, line=one_by_one)
        cured = in_python(program, open=opening, line=slow.fix("small-calls").only_line(language))
        assert cured.printed == slow.printed and cured["requested_bytes"] == slow["requested_bytes"]
        assert cured["calls"] == 1


def points():
    weigh(10)
    python("""import xarray
values = numpy.arange(2 * 90 * 180, dtype='f4').reshape(2, 90, 180) % 999
xarray.Dataset({'t': (('time', 'y', 'x'), values)}).to_netcdf(
    'a.nc', encoding={'t': {'zlib': True, 'chunksizes': (1, 90, 180)}})""")
    program = """import xarray
data = xarray.open_dataset('a.nc', chunks={'time': 1}).t * 2
ys, xs = numpy.arange(40) * 2, numpy.arange(40) * 3
@line@
@then@
print(numpy.sum(points).item())"""
    loop = "points = [data.isel(y=y, x=x).values for y, x in zip(ys, xs)]"
    slow = in_python(program, line="", then=loop)

    with slow.fix("read-again") as fix:
        for is_loop in False, True:
            line = fix.take("xarray")
            then = fix.take("xarray") if is_loop else "points = points.values"
            cured = in_python(program, line=line, then=then)
            assert cured.printed == slow.printed
            assert cured["requested_bytes"] * 30 < slow["requested_bytes"]


def many_objects():
    weigh(10)
    start = """blocks, path, name, where, key = @blocks@, 'a.h5', 'x', '/', 'x'
@start@
@line@
@end@"""
    even = "[numpy.full(5, i) for i in range(400)]"
    ragged = "[numpy.full(i % 7 + 1, i) for i in range(400)]"
    in_h5py = {"start": "f = h5py.File(path, 'w')", "end": "f.close()"}
    each_in_h5py = "for i, block in enumerate(blocks): f[f'b{i}'] = block"

    def mend(language, each, **lines):
        slow = in_python(start, line=each, **lines)
        cured = in_python(start, line=slow.fix("many-objects").only_line(language), **lines)
        assert cured["calls"] * 20 < slow["calls"], language

    mend("h5py", each_in_h5py, blocks=even, **in_h5py)
    assert stored("a.h5", "x")[:, 0].tolist() == list(range(400))

    mend("h5py", each_in_h5py, blocks=ragged, **in_h5py)
    parts = numpy.split(stored("a.h5", "values"), stored("a.h5", "ends")[:-1])
    assert [part.tolist() for part in parts] == [[i] * (i % 7 + 1) for i in range(400)]

    mend("pytables", "for i, block in enumerate(blocks): f.create_array('/', f'b{i}', block)",
         blocks=even, start="import tables; f = tables.open_file(path, 'w')", end="f.close()")
    assert stored("a.h5", "x")[:, 0].tolist() == list(range(400))

    mend("pandas", "for name, frame in zip(names, frames): store[name] = frame", blocks=even,
         start="import pandas; store = pandas.HDFStore(path, 'w')\n"
               "frames = [pandas.DataFrame(b) for b in blocks[:60]]\n"
               "names = [f'b{i}' for i in range(60)]", end="store.close()")

    import pandas

    assert pandas.read_hdf("a.h5").loc["b57"].values.tolist() == [[57]] * 5


def many_objects_in_c():
    weigh(30)
    program = """hid_t file = H5Fcreate("a.h5", H5F_ACC_TRUNC, DEFAULT, DEFAULT);
hid_t type = H5T_NATIVE_INT;
enum { count = 400 };
static int blocks[count]@block@;
char name[16] = "x";
for (size_t i = 0; i < sizeof blocks / sizeof(int); i++) ((int *)blocks)[i] = i;
@lines@
OK(H5Fclose(file));"""
    each = """for (int i = 0; i < count; i++) {
    sprintf(name, "b%d", i);
    hid_t d = H5Dcreate2(file, name, type, @space@, DEFAULT, dcpl, dapl);
    OK(H5Dwrite(d, type, H5S_ALL, H5S_ALL, DEFAULT, &blocks[i])); H5Dclose(d);
}"""

    for block, space in (("[2][3]", "H5Screate_simple(2, (hsize_t[]){2, 3}, NULL)"),
                         ("", "H5Screate(H5S_SCALAR)")):
        slow = in_c(program, block=block, lines=each, space=space)
        with h5py.File("a.h5") as file:
            before = numpy.stack([file[f"b{i}"][()] for i in range(400)])

        with slow.fix("many-objects") as fix:
            assert "attribute" in fix.message and "crash" in fix.message
            cured = in_c(program, block=block, lines="\n".join(fix.take("c") for _ in range(3)))
        assert cured["calls"] == 1
        assert_same(stored("a.h5", "x"), before)


def compressed_objects():
    """Their data would take as long to compress in one dataset. Each is one chunk, in which gzip's
    long searches take far more time than the objects do."""
    weigh(30)
    slow = in_python("""f, random = h5py.File('a.h5', 'w'), numpy.random.default_rng(1)
for i in range(200):
    f.create_dataset(f'b{i}', data=random.integers(0, 4, 3000, 'u1'), chunks=(3000,),
                     compression=9)""")

    assert slow.fix("filter-bound").alternatives == []


def loader_workers():
    """Workers that open the file and its datasets for each item, as PyTorch's do."""
    weigh(50)
    python("""f = h5py.File('a.h5', 'w')
f['x'] = numpy.arange(100 * 8).reshape(100, 8)""")
    program = """import multiprocessing
path = 'a.h5'
@files@
@datasets@
def item(i):
    @open@
    @find@
    return int(d[i].sum())
if __name__ == '__main__':
    item(0)
    with multiprocessing.get_context('@start@').Pool(2) as pool:
        print(sum(pool.map(item, range(100), 10)))"""
    slow = in_python(program, files="", datasets="", open="f = h5py.File(path)", find="d = f['x']",
                     start="fork")

    of_file, of_dataset = slow.finds("file-reopened", "reopened")
    with of_file, of_dataset:
        lines = {"files": of_file.take("h5py"), "open": of_file.take("h5py"),
                 "datasets": of_dataset.take("h5py"), "find": of_dataset.take("h5py")}
    for start in "fork", "spawn":
        cured = in_python(program, **lines, start=start)
        cured.finds("small-calls")
        assert cured.printed == slow.printed
        assert cured.calls("H5Fopen") <= 3 and cured.calls("H5Oopen") < 10, start


def pandas_keys():
    import pandas

    weigh(2)
    program = """import pandas
path = 'a.h5'
@open@
for i in range(20):
    frame, key = pandas.DataFrame(numpy.full((3, 3), i)), f'k{i}'
    @write@
@close@"""
    slow = in_python(program, open="", write="frame.to_hdf(path, key=key)", close="")
    os.remove("a.h5")

    with slow.fix("file-reopened") as fix:
        cured = in_python(program, open=fix.take("pandas"), write=fix.take("pandas"),
                          close=fix.take("pandas"))
    assert cured.calls("H5Fopen") < 5 and pandas.read_hdf("a.h5", "k19").values.min() == 19


def variable_length():
    weigh(30)
    program = """strings = [f'\\u00e9{i:07}' for i in range(30000)]
items = [numpy.arange(i % 5 + 1) for i in range(10000)]
f = h5py.File('a.h5', 'w')
@line@
@store@"""
    slow = in_python(program, line="", store="f['x'] = strings")
    slow_bytes = os.path.getsize("a.h5")

    with Fix(tool("overhead", "--file", "a.h5")["findings"][0]) as fix:
        assert slow.fix("variable-length").only_line("h5py") in fix.left
        in_python(program, line=fix.take("h5py"), store="f.create_dataset('x', data=data)")
        with h5py.File("a.h5") as file:
            assert file["x"].asstr()[-1] == "\u00e90029999"
        assert os.path.getsize("a.h5") * 4 < slow_bytes

        in_c("""enum { longest = 9 };
static char strings[1000][longest + 1] = {"123456789"};
hid_t type = H5Tcopy(H5T_C_S1);
@line@
hid_t d = H5Dcreate2(H5Fcreate("a.h5", H5F_ACC_TRUNC, DEFAULT, DEFAULT), "x", type,
                     H5Screate_simple(1, (hsize_t[]){1000}, NULL), DEFAULT, dcpl, dapl);
OK(H5Dwrite(d, type, H5S_ALL, H5S_ALL, DEFAULT, strings));""", line=fix.take("c"))
        assert stored("a.h5", "x")[0] == b"123456789"

    in_python(program, line="", store="f.create_dataset('x', data=numpy.array(items, object), "
                                      "dtype=h5py.vlen_dtype('i8'), compression=1)"
              ).finds("variable-length")
    with Fix(tool("overhead", "--file", "a.h5")["findings"][0]) as fix:
        in_python(program, line=fix.take("h5py"), store="f['values'], f['ends'] = values, ends")
    assert numpy.split(stored("a.h5", "values"), stored("a.h5", "ends"))[8].tolist() == [0, 1, 2, 3]


def small_wastes():
    program = """f, chunks = h5py.File('a.h5', 'w'), (@chunk@,)
@before@
for i in range(300):
    name, values = f'p{i}', numpy.arange(30.)
    @create@"""
    create = "f.create_dataset(name, data=values, chunks=chunks, maxshape=(None,))"
    program_in_c = """hid_t file = H5Fcreate("a.h5", H5F_ACC_TRUNC, DEFAULT, DEFAULT);
OK(H5Pset_chunk(dcpl, 1, (hsize_t[]){1}));
@line@
for (int i = 0; i < 300; i++) {
    char name[16];
    sprintf(name, "p%d", i);
    hid_t d = H5Dcreate2(file, name, H5T_NATIVE_DOUBLE,
                         H5Screate_simple(1, (hsize_t[]){30}, NULL), DEFAULT, dcpl, dapl);
    OK(H5Dwrite(d, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, DEFAULT, (double[30]){0}));
}"""

    for chunk, code, slot in (4096, "edge-padding", "before"), (30, "tiny-chunks", "create"):
        in_python(program, chunk=chunk, before="", create=create)
        before_bytes = os.path.getsize("a.h5")
        (finding,) = tool("overhead", "--file", "a.h5")["findings"]
        assert (finding["code"], finding["group"], finding["members"]) == (code, "/p*", 300)

        with Fix(finding) as fix:
            if code == "edge-padding":  # what may grow cannot be made contiguous
                saved_bytes = before_bytes - os.path.getsize(fix.rewrite())
                assert 0.9 < saved_bytes / finding["saving_bytes"] < 1.2

            lines = {"chunk": chunk, "before": "", "create": create, slot: fix.take("h5py")}
            for write in (lambda: in_python(program, **lines),
                          lambda: in_c(program_in_c, line=fix.take("c"))):
                write()
                saved_bytes = before_bytes - os.path.getsize("a.h5")
                assert 0.9 < saved_bytes / finding["saving_bytes"] < 1.2


def old_attributes():
    """A program that only reads them needs a new file."""
    weigh(1)
    python("""f = h5py.File('a.h5', 'w')
for i in range(2000):
    h5py.h5a.create(f.id, b'key%d' % i, h5py.h5t.NATIVE_INT8, h5py.h5s.create(0))""")
    program = """hid = h5py.File('@path@').id
last_keys = [b'key%d' % i for i in range(1600, 2000)]  # which take the longest search
print(sum(h5py.h5a.open(hid, key).get_storage_size() for key in last_keys))"""
    slow = in_python(program, path="a.h5")

    cured = in_python(program, path=slow.fix("old-format").rewrite())
    assert cured.printed == slow.printed
    assert tool("overhead", "--file", "a.packed.h5")["findings"] == []


def metadata_bytes(profile):
    summary = profile.report["summary"]
    return summary["metadata_read_bytes"] + summary["metadata_written_bytes"]


def wide_group():
    """With the last few, its names outgrow the most that HDF5's cache of metadata holds."""
    weigh(3)
    names = "names = [f'{i:065440}' for i in range(262)]\n"
    writer = names + """path, mode = 'a.h5', 'w'
@line@
for i, name in enumerate(names): f[name] = i"""
    reader = names + "f = h5py.File('@path@')\nprint([f[name][()] for name in names[::60]])"

    slow = in_python(writer, line="f = h5py.File(path, mode)")
    slow_reader = in_python(reader, path="a.h5")
    with slow_reader.fix("old-format") as fix:
        cured = in_python(reader, path=fix.rewrite())
    assert cured.printed == slow_reader.printed
    assert metadata_bytes(cured) * 100 < metadata_bytes(slow_reader)

    cured = in_python(writer, line=slow.fix("old-format").only_line("h5py"))
    with h5py.File("a.h5") as file:
        assert [(int(name.lstrip("0") or 0), d[()]) for name, d in sorted(file.items())] == [
            (i, i) for i in range(262)]
    assert metadata_bytes(cured) * 4 < metadata_bytes(slow)


def searches():
    weigh(10, search_s=1e-4)
    python("""f = h5py.File('a.h5', 'w')
references = [f.create_group(f'g{i}').ref for i in range(200)]
f['references'] = numpy.array(references[::2], h5py.ref_dtype)
for i in range(80): f['g0'].attrs.create(f'a{i}', 0)""")
    start = """hid_t group = H5Fopen("a.h5", H5F_ACC_RDONLY, DEFAULT);
hid_t object = H5Gopen2(group, "g0", DEFAULT);
long names = 0;
char name[16];
herr_t take_name(hid_t id, const char *name, const %s *info, void *names)
{
    return *(long *)names += name[1], 0;
}
@line@
printf("%%ld\\n", names);"""
    by_number = "for (int i = 0; i < %d; i++) {\n" \
        'OK(%s, ".", H5_INDEX_NAME, H5_ITER_INC, i, name, 16, DEFAULT));\nnames += name[1]; }'

    for info, loop in (("H5L_info_t", by_number % (201, "H5Lget_name_by_idx(group")),
                       ("H5A_info_t", by_number % (80, "H5Aget_name_by_idx(object"))):
        slow = in_c(start % info, line=loop)
        cured = in_c(start % info, line=slow.fix("many-objects").only_line("c"))
        assert cured.printed == slow.printed

    program = """f = h5py.File('a.h5')
@line@
print([@name@ for item in map(f.get, f['references'][:])])"""
    slow = in_python(program, line="", name="item.name")
    line = slow.fix("many-objects").only_line("h5py")
    cured = in_python(program, line=line, name="names[hash(item)]")
    assert cured.printed == slow.printed and cured.calls("H5Iget_name") == 0


def table_scans():
    weigh(5)
    python("""import tables
with tables.open_file('a.h5', 'w') as f:
    f.create_table('/', 't', numpy.rec.fromarrays([numpy.arange(10**5)] * 2, names='id,value'))""")
    program = """import tables
f = tables.open_file('a.h5', 'a')
d, column = f.root.t, 'id'
@line@
print([len(@query@) for i in range(40)])
f.close()"""
    query = "d.read_where('id == i', {'id': d.cols.id, 'i': i})"
    slow = in_python(program, line="", query=query)

    with slow.fix("read-again") as fix:
        for query in query, "d[d['id'] == i]":
            cured = in_python(program, line=fix.take("pytables"), query=query)
            assert cured.printed == slow.printed
            assert cured["requested_bytes"] * 5 < slow["requested_bytes"]


def table_index():
    import pandas

    weigh(10)
    program = """import pandas
frame = pandas.DataFrame(numpy.random.default_rng(1).random((30000, 4)), columns=list('abcd'))
options = {}
@line@
frame.to_hdf('a.h5', key='t', mode='w', format='table', data_columns=True, **options)"""
    slow = in_python(program, line="")
    before = pandas.read_hdf("a.h5", where="a > 0.99")

    cured = in_python(program, line=slow.fix("table-index").only_line("pandas"))
    assert len(cured.report["datasets"]) == 1
    assert pandas.read_hdf("a.h5", where="a > 0.99").equals(before)


def shared_grids():
    weigh(3)
    python("""import xarray
grid = numpy.random.default_rng(1).random((400, 400)).round(3)
for i in range(8):
    data = xarray.Dataset({'t': ('time', [i])}, {'time': [i], 'depth': (('y', 'x'), grid),
                                                 'area': (('y', 'x'), grid.T), 'run': i})
    data.to_netcdf(f'm{i}.nc', encoding={name: {'zlib': True} for name in ('depth', 'area')})""")
    program = """import xarray
options = {}
@line@
data = xarray.open_mfdataset('m?.nc', coords='different', compat='equals', **options)
print(data.t.values, data.run.values, data.depth.dims, sorted(data.coords))"""
    slow = in_python(program, line="")

    cured = in_python(program, line=slow.fix("read-again").only_line("xarray"))
    assert cured.printed == slow.printed and cured["read_bytes"] * 7 < slow["read_bytes"]

    # One file in the middle has another element, and then other units.
    for change in "f['depth'][-1, -1] *= -1", "f['depth'][-1, -1] *= -1; f['depth'].units = 'ft'":
        python(f"import netCDF4\nwith netCDF4.Dataset('m3.nc', 'a') as f: {change}")
        fix = in_python(program, line="").fix("read-again")
        assert "depth" not in fix.text and "area" in fix.text, fix.text


SLOW_FILE = """import io
class Slow(io.FileIO):
    requests = 0
    def readinto(self, buffer):
        Slow.requests += 1
        return super().readinto(buffer)
source = Slow('a.h5')
"""


def with_latency(execute, text, **lines):
    """HDF5's requests wait in this run only. In the cured ones, they are served from memory."""
    weigh(1, latency_s=0.002)
    fix = execute(text, **lines).fix("small-requests")
    weigh(1, latency_s=0)
    return fix


def small_requests():
    in_h5py = SLOW_FILE + """@line@
@open@
print(sum(f[f'v{i}'][0] for i in range(30)), Slow.requests < 10)
f.close()"""
    in_xarray = SLOW_FILE + "import xarray\n@line@\n" \
        "print(sum(data[f'v{i}'].values[0] for i in range(30)), Slow.requests < 10)\ndata.close()"

    python("""import netCDF4
with netCDF4.Dataset('a.h5', 'w') as f:
    f.createDimension('x', 4)
    for i in range(30): f.createVariable(f'v{i}', 'i4', 'x')[:] = i""")
    for language, text, line in (("h5py", in_h5py, "f = h5py.File(source)"),
                                 ("xarray", in_xarray, "data = xarray.open_dataset(source)")):
        fix = with_latency(in_python, text, line=line, open="")
        assert in_python(text, line=fix.only_line(language), open="").printed == "435 True\n"

    # This file is too large to fetch for so little.
    with h5py.File("a.h5", "a") as file:
        file["large"] = numpy.zeros(3 * 10**6)
    fix = with_latency(in_python, in_h5py, line="", open="f = h5py.File(source)")
    cured = in_python(in_h5py, line=fix.only_line("h5py"), open="f = h5py.File(source)")
    assert cured.printed == "435 True\n" and "BufferedReader" in fix.text


def slow_disk():
    """The cured programs empty the file once it is open, so they can make no later request."""
    in_h5py = """path = 'a.h5'
@line@
if @empties@: os.truncate(path, 0)
print(sum(f[f'v{i}'][0] for i in range(100)))"""
    program_in_c = """hid_t fapl = H5Pcreate(H5P_FILE_ACCESS);
@line@
hid_t file = H5Fopen("a.h5", H5F_ACC_RDONLY, fapl);
if (@empties@) OK(truncate("a.h5", 0));
long sum = 0, value;
for (int i = 0; i < 100; i++) {
    char name[16];
    sprintf(name, "v%d", i);
    OK(H5Dread(H5Dopen2(file, name, dapl), H5T_NATIVE_LONG, H5S_ALL, H5S_ALL, DEFAULT, &value));
    sum += value;
}
printf("%ld\\n", sum);"""

    for language, execute, text, line in (("h5py", in_python, in_h5py, "f = h5py.File(path)"),
                                          ("c", in_c, program_in_c, "")):
        python("f = h5py.File('a.h5', 'w')\nfor i in range(100): f[f'v{i}'] = [i]")
        fix = with_latency(execute, text, line=line, empties=0)
        cured = execute(text, line=fix.only_line(language), empties=1)
        assert cured.printed == "4950\n"


run_case(globals())
