"""interruptions.py CASE: the fixes for flushes and closes, and what survives a crash with them."""
import numpy

from harness import (Fix, assert_same, in_c, in_python, keeps_results, python, run_case, stored,
                     weigh)

STEPS, CRASH_STEP, NEVER = 300, 255, -1
COLUMNS = 10

# Each appends rows to /x in a.h5, with the line after each, and dies after the step @crash@.
CRASH = "\n    if i == @crash@: os._exit(0)\nf.close()"
C_LOOP = f"""for (int i = 0; i < {STEPS}; i++) {{
    float row[{COLUMNS}];
    for (int j = 0; j < {COLUMNS}; j++) row[j] = i;
    %s;
    @line@
    if (i == @crash@) _exit(0);
}}"""
WRITERS = {
    "c": f"""hid_t file = H5Fcreate("a.h5", H5F_ACC_TRUNC, DEFAULT, DEFAULT);
OK(H5Pset_chunk(dcpl, 2, (hsize_t[]){{100, {COLUMNS}}}));
hid_t space = H5Screate_simple(2, (hsize_t[]){{0, {COLUMNS}}},
                               (hsize_t[]){{H5S_UNLIMITED, {COLUMNS}}});
hid_t d = H5Dcreate2(file, "x", H5T_NATIVE_FLOAT, space, DEFAULT, dcpl, dapl);
""" + C_LOOP % f"""OK(H5Dset_extent(d, (hsize_t[]){{i + 1, {COLUMNS}}}));
    move_row(1, d, i, {COLUMNS}, row)""",
    "netcdf-c": f"""int ncid, varid, axes[2];
OK(nc_create("a.h5", NC_NETCDF4, &ncid));
OK(nc_def_dim(ncid, "row", NC_UNLIMITED, &axes[0]));
OK(nc_def_dim(ncid, "column", {COLUMNS}, &axes[1]));
OK(nc_def_var(ncid, "x", NC_FLOAT, 2, axes, &varid));
OK(nc_def_var_chunking(ncid, varid, NC_CHUNKED, (size_t[]){{100, {COLUMNS}}}));
""" + C_LOOP % f"OK(nc_put_vara(ncid, varid, (size_t[]){{i, 0}}, (size_t[]){{1, {COLUMNS}}}, row))"
                + "\nOK(nc_close(ncid));",
    "h5py": f"""f = h5py.File('a.h5', 'w')
d = f.create_dataset('x', (0, {COLUMNS}), 'f4', maxshape=(None, {COLUMNS}), chunks=(100, {COLUMNS}))
for i in range({STEPS}):
    d.resize(i + 1, axis=0); d[i] = i
    @line@""" + CRASH,
    "pytables": f"""import tables
f = tables.open_file('a.h5', 'w')
d = f.create_earray('/', 'x', tables.Float32Atom(), (0, {COLUMNS}), chunkshape=(100, {COLUMNS}))
for i in range({STEPS}):
    d.append(numpy.full((1, {COLUMNS}), i))
    @line@""" + CRASH,
    "netcdf": f"""import netCDF4
f = netCDF4.Dataset('a.h5', 'w')
f.createDimension('row', None), f.createDimension('column', {COLUMNS})
d = f.createVariable('x', 'f4', ('row', 'column'), chunksizes=(100, {COLUMNS}))
for i in range({STEPS}):
    d[i] = i
    @line@""" + CRASH,
}


def write(language, line, crash=NEVER):
    run = in_c if language.endswith("c") else in_python
    return run(WRITERS[language], line=line, crash=crash)


def rows(count):
    return numpy.repeat(numpy.arange(count, dtype="f4"), COLUMNS).reshape(count, COLUMNS)


def kept_steps(fix):
    """How many a crash leaves, by what the message says that it loses."""
    interval = fix.number("up to N steps")
    assert "crash" in fix.message and 1 < interval < STEPS
    return (CRASH_STEP + 1) // interval * interval


def counted_flush(fix, language):
    """Both of its lines, as one."""
    counter, flush = (line.split("  # ")[0] for line in fix.text.splitlines())
    if language.endswith("c"):
        return f"{counter} {flush}"
    return f"'flushes' in globals() or exec('{counter}', globals()); {flush}"


def check_flushes(flushing_lines):
    weigh(0.3)
    for language, flush in flushing_lines.items():
        slow = write(language, flush)
        fix = slow.fix("flush-per-write")
        line = counted_flush(fix, language) if "in place of" in fix.text else fix.only_line(language)

        cured = write(language, line)
        assert cured["written_bytes"] * fix.number("one flush in N") <= 1.2 * slow["written_bytes"]
        assert_same(stored("a.h5", "x"), rows(STEPS))

        write(language, line, CRASH_STEP)
        assert_same(stored("a.h5", "x"), rows(kept_steps(fix)))


def flushes():
    check_flushes({"c": "H5Dflush(d);", "h5py": "f.flush()", "pytables": "f.flush()"})


def flushes_of_new_datasets():
    weigh(30)
    program = """f = h5py.File('a.h5', 'w')
for i in range(60):
    f[f'x{i}'] = i
    @line@
    if i == @crash@: os._exit(0)"""
    slow = in_python(program, line="f.flush()", crash=NEVER)
    fix = slow.fix("flush-per-write")

    cured = keeps_results(slow, in_python, program, line=counted_flush(fix, "h5py"), crash=NEVER)
    assert cured.calls("H5Fflush") * fix.number("Keeping one in N") == slow.calls("H5Fflush")

    in_python(program, line=counted_flush(fix, "h5py"), crash=55)
    assert stored("a.h5", "x49") == 49


def netcdf_flushes():
    check_flushes({"netcdf": "f.sync()", "netcdf-c": "nc_sync(ncid);"})


def netcdf_flushes_beside_h5py():
    """The line that writes through netCDF spends longer in h5py, and the fix is still netCDF's."""
    weigh(0.3)
    python("h5py.File('b.h5', 'w').create_dataset('y', data=numpy.ones(10**5), compression=1)")
    copier = "source = h5py.File('b.h5')['y']\n" + WRITERS["netcdf"].replace(
        "d[i] = i", "d[i] = i * (source[...][0] if i < 20 else 1)")

    fix = in_python(copier, line="f.sync()", crash=NEVER).fix("flush-per-write")
    in_python(copier, line=counted_flush(fix, "netcdf"), crash=NEVER)
    assert_same(stored("a.h5", "x"), rows(STEPS))


PANDAS_STEPS = 100
APPENDER = f"""import pandas
f = store = pandas.HDFStore('a.h5', '@mode@', complevel=1)
frames = []
@first@
for i in range({PANDAS_STEPS}):
    frame = pandas.DataFrame({{'a': numpy.arange(50) + i / 7}}, index=range(50 * i, 50 * i + 50))
    is_last = i == {PANDAS_STEPS} - 1
    @line@
    @second@
    if i == @crash@: os._exit(0)
@last@
store.close()"""


def append(line, second="pass", first="", last="", mode="w", crash=NEVER):
    return in_python(APPENDER, line=line, second=second, first=first, last=last, mode=mode,
                     crash=crash)


def check_only_rows_are_flushed(profile):
    """What is left has another cure."""
    assert "index" not in profile.fix("flush-per-write").text


def check_pandas_index(old_rows):
    import pandas
    import tables

    weigh(3)

    def start():
        python(f"""import pandas
pandas.DataFrame({{'a': numpy.ones({old_rows})}}, index=range(-{old_rows}, 0)).to_hdf(
    'a.h5', key='t', mode='w', format='table', complevel=1)""")

    start()
    slow = append("store.append('t', frame)", mode="a")
    before = pandas.read_hdf("a.h5", "t")

    with slow.fix("flush-per-write") as fix:
        lines = {place: fix.take("pandas") for place in ("first", "line", "last")}

    start()
    cured = append(**lines, mode="a")
    check_only_rows_are_flushed(cured)
    assert cured["write_calls"] * 5 < slow["write_calls"]
    assert pandas.read_hdf("a.h5", "t", where="index >= 70").equals(before[old_rows + 70:])
    with tables.open_file("a.h5") as file:
        table = file.root.t.table
        assert table.indexed and table.autoindex and not table.cols.index.index.dirty

    start()
    check_only_rows_are_flushed(append(**lines, mode="a", crash=55))
    assert pandas.read_hdf("a.h5", "t", where="index >= 0").equals(before[old_rows:][:56 * 50])


def pandas_index():
    check_pandas_index(old_rows=0)
    check_pandas_index(old_rows=50)


def pandas_flushes():
    import pandas

    slow = append("store.append('t', frame, index=False)")
    before = pandas.read_hdf("a.h5", "t")

    with slow.fix("flush-per-write") as fix:
        line = fix.take("pandas")
        second = fix.take("pandas").replace("(frames))", "(frames), index=False)")

    cured = append(line, second)
    assert cured["write_calls"] * fix.number("one flush in N") <= 1.5 * slow["write_calls"]
    assert pandas.read_hdf("a.h5", "t").equals(before)

    append(line, second, crash=55)
    assert pandas.read_hdf("a.h5", "t").equals(before[:50 * 50])


def pytables_index():
    import tables

    program = """import tables
f = tables.open_file('a.h5', 'w')
table = f.create_table('/', 't', numpy.dtype([('id', 'i8')]))
table.cols.id.create_index()
@first@
for i in range(100):
    table.append([(i * 50 + j,) for j in range(50)]); table.flush()
    if i == @crash@: os._exit(0)
@last@
print(table.read_where('id % 1000 == 7'), table.read_where('id > 4990'), table.cols.id.index.dirty)
f.close()"""
    slow = in_python(program, first="", last="", crash=NEVER)

    with slow.fix("flush-per-write") as fix:
        lines = {"first": fix.take("pytables"), "last": fix.take("pytables")}
    cured = in_python(program, **lines, crash=NEVER)
    assert cured.printed == slow.printed and cured["write_calls"] * 3 < slow["write_calls"]
    check_only_rows_are_flushed(cured)

    check_only_rows_are_flushed(in_python(program, **lines, crash=55))
    with tables.open_file("a.h5") as file:
        assert file.root.t.read_where("id >= 0")["id"].tolist() == list(range(56 * 50))


def reopened_reads():
    python("""h5py.File('a.h5', 'w').create_dataset(
    'x', data=numpy.arange(16 * 100000.).reshape(16, -1) % 9, dtype='f4', chunks=(16, 10000))""")
    in_h5py = "@cache@\n@open@\nprint(sum(float(@dataset@[i, ::100].sum()) for i in range(16)))"
    slow = in_python(in_h5py, cache="f = h5py.File('a.h5')", open="", dataset="f['x']")

    with slow.fix("reopened") as fix:
        by_h5py = in_python(in_h5py, cache=fix.take("h5py"), open=fix.take("h5py"), dataset="d")

    program_in_c = """hid_t file = H5Fopen("a.h5", H5F_ACC_RDONLY, DEFAULT);
@cache@
@open@
static float row[100000];
double sum = 0;
for (int i = 0; i < 16; i++) {
    @read@
    for (int j = 0; j < 100000; j += 100) sum += row[j];
}
printf("%.1f\\n", sum);"""
    reopening = 'hid_t d = H5Dopen2(file, "x", dapl); move_row(0, d, i, 100000, row); H5Dclose(d);'
    with in_c(program_in_c, cache="", open="", read=reopening).fix("reopened") as fix:
        by_c = in_c(program_in_c, cache=fix.take("c"), open=fix.take("c"),
                    read="move_row(0, dataset, i, 100000, row);")

    for cured in by_h5py, by_c:
        assert cured["read_calls"] == fix.number("they take N calls") < slow["read_calls"] / 10
        assert cured.printed == slow.printed


CREATE = f"""h5py.File('a.h5', 'w', libver='latest').create_dataset(
    'x', data=numpy.zeros(({STEPS}, {COLUMNS}), 'f4'), chunks=(100, {COLUMNS}), compression=1)\n"""


def reopened_writes():
    """In this format, a crash while the file is open leaves it marked so, and it is refused."""
    in_h5py = f"""def write_steps(steps):
    with h5py.File('a.h5', 'a') as f:
        d = f['x']
        for step in steps: d[int(step[0])] = step
steps, step = [], numpy.empty({COLUMNS}, 'f4')
for i in range({STEPS}):
    step[:], is_last = i, i == {STEPS} - 1
    @keep@
    @line@
    if i == @crash@: os._exit(0)"""
    program_in_c = f"""void write_steps(const int *steps, int count) {{
    hid_t file = H5Fopen("a.h5", H5F_ACC_RDWR, DEFAULT), d = H5Dopen2(file, "x", dapl);
    for (int k = 0; k < count; k++) {{
        float row[{COLUMNS}];
        for (int j = 0; j < {COLUMNS}; j++) row[j] = steps[k];
        move_row(1, d, steps[k], {COLUMNS}, row);
    }}
    H5Dclose(d), H5Fclose(file);
}}
int steps[{STEPS}];
for (int i = 0; i < {STEPS}; i++) {{
    int step = i, is_last = i == {STEPS} - 1;
    @keep@
    @line@
    if (i == @crash@) _exit(0);
}}"""

    for language, run, text, each_step in (("c", in_c, program_in_c, "write_steps(&step, 1);"),
                                           ("h5py", in_python, in_h5py, "write_steps([step])")):
        python(CREATE)
        slow = run(text, keep=each_step, line="", crash=NEVER)
        with slow.fix("reopened") as fix:
            lines = {"keep": fix.take(language), "line": fix.take(language)}

        python(CREATE)
        assert run(text, **lines, crash=NEVER)["write_calls"] * 9 < slow["write_calls"]
        assert_same(stored("a.h5", "x"), rows(STEPS))

        python(CREATE)
        run(text, **lines, crash=CRASH_STEP)
        assert_same(stored("a.h5", "x")[:kept_steps(fix)], rows(kept_steps(fix)))


NETCDF_START = f"""import netCDF4
with netCDF4.Dataset('a.h5', 'w') as f:
    f.createDimension('row', None), f.createDimension('column', {COLUMNS})
    f.createVariable('x', 'f4', ('row', 'column'), chunksizes=(100, {COLUMNS}), zlib=True)
"""


def reopened_netcdf_writes():
    """netCDF flushes at each close."""
    program = NETCDF_START + """def write_steps(steps):
    with netCDF4.Dataset('a.h5', 'a') as f:
        for step in steps: f['x'][step] = step
steps = []
for i in range(100):
    step, is_last = i, i == 99
    @keep@
    @line@"""
    slow = in_python(program, keep="write_steps([step])", line="")
    fix = slow.fix("reopened")

    cured = in_python(program, keep=fix.take("h5py"), line=fix.take("h5py"))
    assert cured["read_calls"] + cured["write_calls"] == fix.number("they take N calls")
    assert_same(stored("a.h5", "x"), rows(100))


def alternative():
    """A writer can keep its file open, in place of gathering its steps."""
    weigh(3)
    program = NETCDF_START.replace(", zlib=True", "") + """path, mode = 'a.h5', 'a'
@before@
for i in range(30):
    @open@
    f['x'][i] = i
    @close@
@after@"""
    slow = in_python(program, before="", open="f = netCDF4.Dataset(path, mode)", close="f.close()",
                     after="")
    (other,) = slow.fix("reopened").alternatives
    assert other["code"] == "file-reopened" and "crash" in other["message"]

    with Fix(other) as fix:
        cured = keeps_results(slow, in_python, program, before=fix.take("netcdf"), open="",
                              close="", after="f.close()")
    assert cured.calls("H5Fopen") * 30 == slow.calls("H5Fopen")

    saved_s = slow.report["summary"]["elapsed_s"] - cured.report["summary"]["elapsed_s"]
    assert saved_s / 2 < other["saving_s"] < 2 * saved_s


def reopened_dataset_writes():
    """The file stays open already, so nothing is added that stores the data."""
    in_h5py = CREATE + f"""f = h5py.File('a.h5', 'a')
@open@
for i in range({STEPS}): @dataset@[i] = i"""
    slow = in_python(in_h5py, open="", dataset="f['x']")
    program_in_c = 'hid_t file = H5Fopen("a.h5", H5F_ACC_RDWR, DEFAULT);\n@open@\n' \
                   + C_LOOP % f"move_row(1, dataset, i, {COLUMNS}, row)"

    python(CREATE)
    opening = 'hid_t dataset = H5Dopen2(file, "x", dapl); move_row'
    slow_in_c = in_c(program_in_c.replace("move_row", opening), open="",
                     line="H5Dclose(dataset);", crash=NEVER)

    for language, run, text, profile in (("c", in_c, program_in_c, slow_in_c),
                                         ("h5py", in_python, in_h5py, slow)):
        fix = profile.fix("reopened")
        assert "crash" in fix.message

        python(CREATE)
        cured = run(text, open=fix.only_line(language), dataset="d", line="", crash=NEVER)
        assert cured["write_calls"] <= 6
        assert_same(stored("a.h5", "x"), rows(STEPS))


run_case(globals())
