"""interfaces.py CASE: the fixes that each interface gets in its own words, and no other's."""
import os
import re

from dialects import C_ROW, FORTRAN_SELECT, READERS, WRITERS, Data
from harness import Profile, assert_same, in_python, run, run_case, stored, tool, weigh

# Enough rows for their calls to outweigh the opening of the file.
MANY_ROWS = {"c": 3000, "fortran": 3000, "netcdf-c": 3000, "netcdf-fortran": 3000,
             "h5py": 200, "pytables": 40, "netcdf": 40, "xarray": 40, "pandas": 40}
SCALES = {"pytables": 10, "netcdf": 10, "xarray": 10, "pandas": 2}


def line_at(site):
    path, number = site.rsplit(":", 1)
    assert os.path.basename(path).startswith("program."), site
    with open(path, encoding="utf-8") as source:
        return source.read().split("\n")[int(number) - 1]


def check_written(data, language):
    if language == "pandas":
        import pandas

        assert_same(pandas.read_hdf("a.h5").values, data.values)
    else:
        assert_same(stored("a.h5", "x"), data.values)


def small_reads():
    in_c = "for (int j = 0; j < @columns@; j++) row[j] = all[i][j];"
    from_memory = {"c": in_c, "netcdf-c": in_c, "fortran": "row = all(:, i)",
                   "netcdf-fortran": "row = all(:, i)", "pandas": "row = frame.values[i]"}

    for language in READERS:
        weigh(SCALES.get(language, 50))
        data = Data(MANY_ROWS[language], 4)
        data.store_for(language)
        slow = data.read(language)
        fix = slow.fix("small-calls")
        assert fix.languages() == {language}
        assert re.search(r"row\b|H5Dwrite", line_at(fix.site)), fix.site

        cured = data.read(language, before_loop=fix.left[-1],
                          read=from_memory.get(language, READERS[language][1]["read"]))
        assert cured["calls"] < 10, language


def small_writes():
    weigh(50)
    keep, in_memory = {}, {name: WRITERS[name][1]["write"] for name in ("h5py", "netcdf", "pytables")}
    for language in "c", "netcdf-c":
        keep[language] = "void *values = memcpy(malloc(sizeof all), all, sizeof all);\n"
        in_memory[language] = "memcpy(all[i], (char *)values + i * sizeof row, sizeof row);"
    for language in "fortran", "netcdf-fortran":
        keep[language], in_memory[language] = "rewind(9)\n", "read(9) all(:, i)"

    for language in in_memory:
        data = Data(MANY_ROWS[language], 4)
        with data.write(language).fix("small-calls") as fix:
            assert "crash" in fix.message
            cured = data.write(language, before_loop=keep.get(language, "") + fix.take(language),
                               write=in_memory[language], after_loop=fix.take(language))

        assert cured["calls"] < 10, language
        check_written(data, language)


def updates():
    """A loop that changes some rows of a stored dataset must leave the others as they are."""
    weigh(50)
    in_c = {"c": ("flags = H5F_ACC_RDWR;", "move_row(1, dataset, i, @columns@, row);"),
            "netcdf-c": ("mode = NC_WRITE;", f"OK(nc_put_vara(ncid, varid, {C_ROW}, row));")}
    in_fortran = {
        "fortran": ("flags = H5F_ACC_RDWR_F", FORTRAN_SELECT
                    + "call h5dwrite_f(dataset, type, row, count, error, memory, space)"),
        "netcdf-fortran": ("mode = nf90_write",
                           "status = nf90_put_var(ncid, varid, row, [1, i], [@columns@, 1])")}

    for language, (writable, write) in (in_c | in_fortran).items():
        data = Data(MANY_ROWS[language], 4)
        usual = READERS[language][1]
        guard, in_memory = "if (i % 4) { @write@ }", "for (int j = 0; j < 4; j++) all[i][j] = 0;"
        if language in in_fortran:
            guard, in_memory = "if (mod(i - 1, 4) /= 0) then\n@write@\nend if", "all(:, i) = 0"
        lines = {"read": guard, "open": writable + "\n" + usual["open"]}

        def update(**more):
            data.store_for(language)
            if "netcdf" in language:
                data.write(language).finds("small-calls")
            return data.run(READERS, language, lines | more), stored("a.h5", "x")

        slow, expected = update(write=write, after_loop=usual["close"])
        assert expected[4].any() and not expected[5].any()

        with slow.fix("small-calls") as fix:
            cured, values = update(before_loop=fix.take(language), write=in_memory,
                                   after_loop=fix.take(language) + "\n" + usual["close"])
        assert cured["calls"] == 2, language
        assert_same(values, expected)


def file_reopened():
    for language in READERS:
        weigh(SCALES.get(language, 50))
        data = Data(20, 4)
        data.store_for(language)
        usual = READERS[language][1]
        reopen = "; ".join(usual[slot].rstrip(";") for slot in ("open", "find") if slot in usual)
        slow = data.read(language, open="", find="", reopen=reopen + ";", reclose=usual["close"])

        with slow.fix("file-reopened") as fix:
            # gfortran 12's debug information puts such a call at the last line of its block.
            line = line_at(fix.site)
            assert reopen in line or (language == "fortran" and line == usual["close"]), line
            lines = {"open": fix.take(language)}
            if language == "pandas":
                lines.update(reopen=fix.take(language), read="row = frame.values[i]")

        cured = data.read(language, **lines)
        assert cured.calls("H5Fopen") == 1, language


def filter_bound():
    weigh(30)
    for language in WRITERS:
        data = Data(2, 20000, chunk=(1, 20000))
        slow = data.write(language, settings="@gzip@")
        slow_bytes = os.path.getsize("a.h5")
        fix = slow.fix("filter-bound")

        data.write(language, settings=fix.only_line(language)).finds_only_boost()
        promised = fix.number("stored N% of") / 100
        assert abs(os.path.getsize("a.h5") / slow_bytes - promised) < 0.1, language
        check_written(data, language)


def filters_after_chunks():
    """Once the chunks fit the reads, the filters take next to nothing."""
    Data(600, 1000, noise=True).store_for("h5py", "chunks=(600, 50), compression=1")
    reader = """d = h5py.File('@path@')['x']
print(sum(d[i].view('u4').sum() for i in numpy.random.default_rng(1).permutation(600)[:12]))"""
    slow = in_python(reader, path="a.h5")

    cured = in_python(reader, path=slow.fix("shape-mismatch").rewrite())
    assert cured.printed == slow.printed


def boosted():
    """No other filters are much quicker to read."""
    weigh(10)
    data = Data(24, 50000)
    data.store_for("h5py", "chunks=(1, 50000), compression=1, shuffle=True")
    reader = "print(h5py.File('a.h5')['x'][...].sum(dtype='f8'))"
    slow = in_python(reader, is_forked=False)

    with slow.fix("filter-bound") as fix:
        cured = Profile(["sh", "-c", fix.take("h5boost")])
    assert cured.printed == slow.printed
    assert "h5boost served 1 of 1 reads" in str(cured.report["notes"])


def incompressible():
    weigh(30)
    data = Data(4, 20000, chunk=(1, 20000), noise=True)

    for language, line in ("c", "@gzip@\n%s"), ("h5py", "%s"):
        fix = data.write(language, settings="@gzip@").fix("filter-bound")
        cured = data.write(language, settings=line % fix.only_line(language))
        assert cured.report["datasets"][0]["filter"] == "none"
        check_written(data, language)

    # A program that only reads needs a new file.
    weigh(100)
    data.write("h5py", settings="@gzip@").finds("filter-bound")
    reader = "for _ in range(2): [d[:] for d in h5py.File('a.h5').values()]"
    fix = in_python(reader).fix("filter-bound")
    assert "shuffle+gzip:1" in run("sh", "-c", fix.take("chunk"))
    os.replace(fix.rewrite(), "a.h5")
    assert tool("overhead", "--file", "a.h5")["results"][0]["filter"] == "none"
    check_written(data, "h5py")

    # A checksum stays, in the copy and in the program that writes.
    data = Data(4, 20000, chunk=(1, 20000), noise=True)
    data.write("h5py", settings="filters = dict(compression='gzip', fletcher32=True)").finds(
        "filter-bound")
    fix = in_python(reader).fix("filter-bound")
    assert tool("overhead", "--file", fix.rewrite())["results"][0]["filter"] == "fletcher32"
    cured = data.write("h5py", settings=fix.take("h5py"))
    assert cured.report["datasets"][0]["filter"] == "fletcher32"

    settings = "@gzip@ H5Pset_fletcher32(dcpl);\n"
    line = data.write("c", settings=settings).fix("filter-bound").only_line("c")
    assert data.write("c", settings=settings + line).report["datasets"][0]["filter"] == "fletcher32"


def caches():
    """A row's chunks pass netCDF's cache too. caches.py has the other interfaces."""
    data = Data(4, 1200000)
    data.store_for("h5py", "chunks=(4, 50000)")

    for language, slot in (("fortran", "before_open"), ("netcdf-fortran", "open"),
                           ("xarray", "before_open")):
        line = data.read(language).fix("cache-too-small").only_line(language)
        assert data.read(language, **{slot: line})["read_calls"] == 24, language


def chunks():
    for language in WRITERS.keys() - {"pandas"}:
        data = Data(30, 100, chunk=(1, 2))
        slow = data.write(language)
        fix = slow.fix("tiny-chunks")
        assert fix.languages() == {language}

        cured = data.write(language, settings=fix.take(language))
        assert cured["write_calls"] == fix.number("they take N calls?"), language
        check_written(data, language)


def columns():
    """Each write of a column of contiguous data stores all of it again."""
    data = Data(20000, 40)
    lines = {"write": "pass", "after_loop": "for j in range(40): d[:, j] = values[:, j]"}
    slow = data.write("h5py", **lines)

    fix = slow.fix("shape-mismatch")
    cured = data.write("h5py", **lines, settings=fix.only_line("h5py"))
    assert cured["written_bytes"] * 20 < slow["written_bytes"]
    check_written(data, "h5py")


def flushes():
    """interruptions.py has the other interfaces."""
    for language, flush in (("fortran", "call h5fflush_f(file, H5F_SCOPE_LOCAL_F, error)"),
                            ("netcdf-fortran", "status = nf90_sync(ncid)")):
        data = Data(300, 10, chunk=(100, 10))
        slow = data.write(language, each=flush)
        fix = slow.fix("flush-per-write")
        assert line_at(fix.site) == flush

        cured = data.write(language, each=fix.only_line(language))
        assert cured["written_bytes"] * fix.number("one flush in N") <= 1.2 * slow["written_bytes"]
        check_written(data, language)


def filling():
    """calls.py has the other interfaces."""
    early = """call h5pset_alloc_time_f(dcpl, H5D_ALLOC_TIME_EARLY_F, error)
call h5pset_fill_value_f(dcpl, type, 7.0, error)\n"""

    for language, chunk, before, slot in (
            ("fortran", (0, 0), early, "settings"), ("fortran", (2, 120000), early, "settings"),
            ("netcdf-fortran", (0, 0), "", "settings"), ("netcdf", (0, 0), "", "settings")):
        data = Data(20, 120000, chunk)
        slow = data.write(language, **{slot: before})
        line = slow.fix("fill-overwritten").only_line(language)

        assert data.write(language, **{slot: before + line})["written_bytes"] <= data.values.nbytes
        check_written(data, language)


def flat_buffer():
    """calls.py has the other interfaces."""
    weigh(300)
    data = Data(4, 10000)
    data.store_for("fortran", "chunks=(1, 10000)")
    flat = "call h5screate_simple_f(2, [100_hsize_t, 100_hsize_t], memory, error)"

    fix = data.read("fortran", before_loop=flat).fix("costly-selection")
    data.read("fortran", before_loop=fix.only_line("fortran")).finds()


def old_format():
    """Each step adds an attribute, and replaces the first."""
    weigh(10)
    in_c = """for (int k = 0; k < 2; k++) {
    char name[16];
    sprintf(name, "key%d", k * i);
    if (H5Aexists(dataset, name)) OK(H5Adelete(dataset, name));
    H5Aclose(H5Acreate2(dataset, name, type, H5Screate(H5S_SCALAR), DEFAULT, DEFAULT));
}"""
    in_fortran = """do flags = 0, 1
    write(name, '(a, i0)') 'key', flags * i
    if (flags == 0 .and. i > 1) call h5adelete_f(dataset, trim(name), error)
    call h5acreate_f(dataset, trim(name), type, memory, attribute, error)
    call h5aclose_f(attribute, error)
end do"""
    steps = {"c": in_c, "fortran": in_fortran, "h5py": "d.attrs[f'key{i}'] = d.attrs['key0'] = i"}

    for language, each in steps.items():
        data = Data(200, 4)
        line = data.write(language, each=each).fix("old-format").only_line(language)

        slot = "open" if language == "h5py" else "before_open"
        data.write(language, each=each, **{slot: line}).finds()
        check_written(data, language)


run_case(globals())
