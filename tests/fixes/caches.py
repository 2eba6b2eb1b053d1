"""caches.py CASE: the fixes that set a cache, a chunk shape or an index."""
import os
import shlex

from harness import Fix, in_c, in_python, python, run_case, stored, tool

ROWS = 4
SUMS = f"print([float(d[i].sum(dtype='f8')) for i in range({ROWS})])"
C_SUMS = f"""static float row[@columns@];
for (int i = 0; i < {ROWS}; i++) {{
    double sum = 0;
    %s;
    for (int j = 0; j < @columns@; j++) sum += row[j];
    printf("%%s%%.1f", i ? ", " : "[", sum);
}}
puts("]");"""

# Each reads the first rows of /x in a.h5, and prints their sums. netCDF gets the default cache of
# its version 4.9.0, since that of 4.10 holds all these rows.
READERS = {
    "c": "@line@\nhid_t d = H5Dopen2(H5Fopen(\"a.h5\", H5F_ACC_RDONLY, DEFAULT), \"x\", dapl);\n"
         + C_SUMS % "move_row(0, d, i, @columns@, row)",
    "netcdf-c": """int ncid, varid;
        OK(nc_set_chunk_cache(16 << 20, 4133, 0.75f));
        OK(nc_open("a.h5", NC_NOWRITE, &ncid));
        OK(nc_inq_varid(ncid, "x", &varid));
        @line@\n"""
                + C_SUMS % """OK(nc_get_vara(ncid, varid, (size_t[]){i, 0},
                                             (size_t[]){1, @columns@}, row))""",
    "h5py": "@line@\nd = f['x']\n" + SUMS,
    "netcdf": "import netCDF4\nnetCDF4.set_chunk_cache(16 << 20, 4133, 0.75)\n"
              "f = netCDF4.Dataset('a.h5')\nd = variable = f['x']\n@line@\n" + SUMS,
    "pytables": "import tables\n@line@\nd = f.root.x\n" + SUMS,
    "pandas": "import pandas\n@line@\nd = store.get_node('x')\n" + SUMS,
}
PLAIN_OPENS = {"h5py": "f = h5py.File('a.h5')", "pytables": "f = tables.open_file('a.h5')"}


def read(language, line, columns, options=()):
    if language.endswith("c"):
        return in_c(READERS[language], line=line, columns=columns)
    return in_python(READERS[language], options, line=line)


def values(columns):
    return f"numpy.arange({ROWS} * {columns}, dtype='f4').reshape({ROWS}, -1) % 7"


def read_slowly(language, columns, code="cache-too-small"):
    slow = read(language, PLAIN_OPENS.get(language, ""), columns)
    return slow, slow.fix(code)


def check_cache(slow, fix, language, columns, calls):
    """Every line brings its reader's calls down to the promised number."""
    assert slow["read_calls"] >= 3 * calls

    with fix:
        for each in fix.languages():
            line = fix.take(each)
            if each == "h5prof":
                options = shlex.split(line.split(" -- ")[0])[1:]
                cured = read(language, PLAIN_OPENS.get(language, ""), columns, options)
            else:
                cured = read(each, line, columns)
            assert cured["read_calls"] == calls, line
            assert cured.printed == slow.printed, line


def check_profiled_cache(languages, columns):
    """Gives the last slow run."""
    for language in languages:
        slow, fix = read_slowly(language, columns)
        assert fix.languages() == {language, "h5prof"}

        if language.endswith("c"):
            fix.take("h5prof")
        check_cache(slow, fix, language, columns, fix.number("they take N calls"))
    return slow


def plain():
    python(f"h5py.File('a.h5', 'w').create_dataset('x', data={values(200000)}, chunks=(4, 20000))")
    check_profiled_cache(["h5py", "c"], 200000)


def netcdf():
    python(f"""import netCDF4
with netCDF4.Dataset('a.h5', 'w') as f:
    f.createDimension('row', {ROWS}), f.createDimension('column', 1200000)
    x = f.createVariable('x', 'f4', ('row', 'column'), chunksizes=(4, 50000))
    x[:] = {values(1200000)}
h5py.File('a.h5', 'r+').attrs['_NCProperties'] = numpy.bytes_('version=2,netcdf=4.9.0')""")
    slow = check_profiled_cache(["netcdf-c", "netcdf"], 1200000)

    # Advice from the file alone goes below no version's default.
    advice = tool("chunk", "--file", "a.h5", "--dataset", "x", "--advise")["advice"]
    assert advice["present"]["bytes"] == 16 << 20 and advice["cache"]["bytes"] == 64 << 20
    assert advice["cache"]["slots"] >= 4133
    check_cache(slow, Fix(advice["cache"]), "netcdf", 1200000, 24)


def pytables():
    python(f"""import tables
with tables.open_file('a.h5', 'w') as f:
    f.create_carray('/', 'x', obj={values(1200000)}, chunkshape=(4, 50000))""")
    slow = check_profiled_cache(["pytables"], 1200000)

    advice = tool("chunk", "--file", "a.h5", "--dataset", "x", "--advise")["advice"]
    assert Fix(advice["cache"]).languages() == {"c", "h5py", "pytables", "pandas"}
    check_cache(slow, Fix(advice["cache"]), "pytables", 1200000, 24)


def audited():
    python(f"""h5py.File('a.h5', 'w').create_dataset(
    'x', data={values(600000)}, chunks=(4, 600000), compression=1)""")

    (finding,) = tool("overhead", "--file", "a.h5")["findings"]
    slow, _ = read_slowly("h5py", 600000, "chunk-exceeds-cache")
    check_cache(slow, Fix(finding), "h5py", 600000, 1)


def outside():
    """h5prof's line reaches all datasets, and shrinks the cache of none."""
    python(f"""for name in 'ab': h5py.File(name + '.h5', 'w').create_dataset(
    'x', data={values(200000)}, chunks=(4, 20000))""")
    program = READERS["h5py"] + "\nh5py.File('b.h5', rdcc_nbytes=2**25, rdcc_nslots=9973)['x'][:]"

    fix = in_python(program, line=PLAIN_OPENS["h5py"]).fix("cache-too-small")
    assert fix.take("h5prof").startswith(f"h5prof --cache {2**25} --slots 9973 ")


def turned_off():
    """No cache is best for slivers, and the file's other datasets keep theirs."""
    python("""f = h5py.File('a.h5', 'w')
for name in 'xy':
    f.create_dataset(name, data=numpy.ones((40, 100000), 'f4'), chunks=(1, 100000))""")
    advice = tool("chunk", "--file", "a.h5", "--dataset", "x", "--window", "1,10", "--count", "40",
                  "--pattern", "colmaj", "--cache", "1M", "--advise")["advice"]["cache"]
    assert advice["bytes"] == 0

    with Fix(advice) as fix:
        in_h5py = in_python("""f = h5py.File('a.h5')
@line@
print(d[:, :10].sum(), f['y'].id.get_access_plist().get_chunk_cache()[1] > 0)""",
                            line=fix.take("h5py"))
        by_c = in_c("""@line@
hid_t d = H5Dopen2(H5Fopen("a.h5", H5F_ACC_RDONLY, DEFAULT), "x", dapl);
for (int i = 0; i < 40; i++) move_row(0, d, i, 10, (float[10]){0});""", line=fix.take("c"))

    assert in_h5py.printed == "400.0 True\n"
    assert in_h5py["read_bytes"] == by_c["read_bytes"] == 40 * 10 * 4


def whole_rows():
    python("h5py.File('a.h5', 'w')['x'] = numpy.arange(250000).reshape(500, 500).astype('S16')")
    program = "d = h5py.File('a.h5')['x']\nstart, stop = 0, 500\n@line@\n" \
              "print([@array@[:, i].tolist() for i in range(20)])"
    slow = in_python(program, line="", array="d")

    with slow.fix("shape-mismatch") as fix:
        pasted = in_python(program, line=fix.take("h5py"), array="rows")
        os.replace(fix.rewrite(), "a.h5")

    for cured in pasted, in_python(program, line="", array="d"):
        assert cured.printed == slow.printed and cured["read_bytes"] * 10 < slow["read_bytes"]


def chunk_index():
    """overhead's advice for 1000 chunks of one int, written last to first."""
    (advice,) = tool("overhead", "reverse", "--advise")["advice"]
    present, ratios = advice["trials"][:2]
    assert advice["index"] == "earray"

    program = """hid_t fapl = H5Pcreate(H5P_FILE_ACCESS), dxpl = H5Pcreate(H5P_DATASET_XFER);
OK(H5Pset_cache(fapl, 0, 0, 0, 0));
OK(H5Pset_libver_bounds(fapl, H5F_LIBVER_EARLIEST, H5F_LIBVER_V110));
@line@
OK(H5Pset_chunk(dcpl, 1, (hsize_t[]){1}));
hid_t space = H5Screate_simple(1, (hsize_t[]){1000}, (hsize_t[]){H5S_UNLIMITED});
hid_t one = H5Screate(H5S_SCALAR);
hid_t d = H5Dcreate2(H5Fcreate("a.h5", H5F_ACC_TRUNC, DEFAULT, fapl), "x", H5T_NATIVE_INT, space,
                     DEFAULT, dcpl, dapl);
for (int i = 999; i >= 0; i--) {
    OK(H5Sselect_elements(space, H5S_SELECT_SET, 1, (hsize_t[]){i}));
    OK(H5Dwrite(d, H5T_NATIVE_INT, one, space, dxpl, &i));
}"""

    def check_saving(trial):
        assert stored("a.h5", "x").tolist() == list(range(1000))
        assert abs(present["file_bytes"] - os.path.getsize("a.h5") - trial["saving_bytes"]) < 2500

    with Fix(ratios) as fix:
        in_c(program, line=fix.take("c"))
        check_saving(ratios)
    with Fix(advice) as fix:
        in_c(program, line=fix.take("c"))
        check_saving(advice)
        in_python("""path, mode = 'a.h5', 'w'
@line@
d = f.create_dataset('x', (1000,), 'i4', chunks=(1,), maxshape=(None,))
for i in reversed(range(1000)): d[i] = i""", line=fix.take("h5py"))
        check_saving(advice)


run_case(globals())
