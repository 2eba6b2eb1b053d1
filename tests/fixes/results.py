"""results.py CASE: programs whose results a plausible fix would change."""
import os
import sys

import h5py
import numpy
import readers
from harness import Fix, in_c, in_python, keeps_results, python, run, run_case, tool, weigh


def masks_without_filling():
    """netCDF's no-fill mode drops _FillValue, and unmasks bytes that have the default one."""
    in_netcdf = """import netCDF4
chunksizes = None
@line@
frame = numpy.ma.array(numpy.full((200, 400), 15), mask=numpy.tri(200, 400, dtype=bool))
with netCDF4.Dataset('a.h5', 'w') as f:
    for name, size in zip('tyx', (8, 200, 400)): f.createDimension(name, size)
    variable = f.createVariable('v', @type@, tuple('tyx'), chunksizes=chunksizes, fill_value=@fill@)
    for i in range(8): variable[i] = frame"""
    in_xarray = """import xarray
values = numpy.where(numpy.tri(200, 400), numpy.nan, 1.5) * numpy.ones((8, 1, 1))
variable = xarray.DataArray(values, dims=tuple('tyx'), name='v').chunk(t=1)
variable.encoding.update(dtype='i2', scale_factor=0.5, _FillValue=-99)
@line@
variable.to_netcdf('a.h5')"""

    for language, text, lines in (("netcdf", in_netcdf, {"type": "'f4'", "fill": -9999}),
                                  ("netcdf", in_netcdf, {"type": "'i1'", "fill": None}),
                                  ("xarray", in_xarray, {})):
        slow = in_python(text, line="", **lines)
        line = slow.fix("fill-overwritten").only_line(language)
        cured = keeps_results(slow, in_python, text, line=line, **lines)
        assert 2 * cured["written_bytes"] == slow["written_bytes"], language


def recoded_variables():
    """Values outside the valid range come masked, and would go back as the fill value."""
    weigh(30)
    program = """import netCDF4
with netCDF4.Dataset('a.h5', 'w') as f:
    f.createDimension('x', 100)
    data = variable = f.createVariable('x', 'i2', 'x', fill_value=-1)
    variable[:] = numpy.ma.masked_equal(numpy.arange(100) % 100, 4)
    variable.setncatts(@attributes@)
    @before@
    for i in range(100):
        if i % 4: data[i] = numpy.ma.masked if i % 7 == 0 else i % 50
    @after@"""
    for attributes in {"valid_max": 50}, {"scale_factor": 0.1}, {"missing_value": 8}:
        assert in_python(program, attributes=attributes, before="", after="").fix(
            "small-calls").left == []

    slow = in_python(program, attributes={"units": "m"}, before="", after="")
    with slow.fix("small-calls") as fix:
        lines = {"before": fix.take("netcdf"), "after": fix.take("netcdf")}
    keeps_results(slow, in_python, program, attributes={"units": "m"}, **lines)


def clipped_writes():
    """HDF5 clips what does not fit, where an array of the stored type would wrap it."""
    weigh(30)
    program = """f = h5py.File('a.h5', 'w')
data = d = f.create_dataset('x', (400, 2), 'u1', fillvalue=9)
@before@
for i in range(380): data[i] = @row@
@after@"""
    row = "numpy.array([i, -i], 'f4')"
    slow = in_python(program, row=row, before="", after="")
    with slow.fix("small-calls") as fix:
        lines = {"before": fix.take("h5py"), "after": fix.take("h5py")}
    keeps_results(slow, in_python, program, row=row, **lines)

    reading = in_python(program, row=f"data[i - 1] + {row}", before="", after="")
    assert [fix.left for fix in reading.finds("small-calls", "small-calls")] == [[], []]


def casts():
    """Every bit pattern of the stored type, or as good as."""
    program = """import hashlib, warnings
warnings.simplefilter('ignore')
d, dtype = h5py.File('a.h5')['x'], '@memory@'
@line@
print(data.dtype, hashlib.sha1(data).hexdigest())"""

    for stored, memory, is_safe in ((">i4", "u1", True), (">u8", "i2", True), (">i2", "u4", True),
                                    (">i8", "f4", True), (">f4", "u2", True), (">f8", "i8", False),
                                    (">i2", "u2", False), (">i4", "f2", False)):
        with h5py.File("a.h5", "w") as file:
            file["x"] = numpy.frombuffer(numpy.random.default_rng(1).bytes(400000), stored)
        slow = in_python(program, memory=memory, line="data = d.astype(dtype)[...]")
        if is_safe:
            line = slow.fix("type-conversion").only_line("h5py")
            assert in_python(program, memory=memory, line=line).printed == slow.printed, line


def changed_pieces():
    """A piece of an array is a view of it, so the second pass would see the first one's change."""
    weigh(30)
    python("h5py.File('a.h5', 'w')['x'] = numpy.ones((100, 4))")
    program = """d, total = h5py.File('a.h5')['x'], 0
@line@
for i in list(range(100)) * 3:
    row = d[i]@copy@
    try: row /= 2
    except ValueError: total = None; break
    total += row.sum()
print(total)"""
    slow = in_python(program, line="", copy="")
    line, copying = slow.fix("small-calls").text.splitlines()

    assert copying.startswith("row = d[i].copy()  #")
    assert "copy a piece" in line and in_python(program, line=line, copy="").printed == "None\n"
    assert in_python(program, line=line, copy=".copy()").printed == slow.printed


def lists_in_netcdf():
    """netCDF4 reads each pair of indices by a call of its own."""
    weigh(10)
    program = """import netCDF4
with netCDF4.Dataset('a.h5', 'w') as f:
    f.createDimension('y', 400), f.createDimension('x', 400)
    f.createVariable('x', 'f4', ('y', 'x'))[:] = numpy.arange(160000).reshape(400, 400)
variable = netCDF4.Dataset('a.h5')['x']
ys, xs = numpy.sort(numpy.random.default_rng(1).permutation(400)[:40].reshape(2, -1))
@line@
print(@pick@.sum(dtype='f8'))"""
    slow = in_python(program, line="", pick="variable[ys, xs]")
    fix = slow.fix("small-calls")

    line, note, edited = fix.text.splitlines()

    for pick in note.split("of its own: ")[1].split(" for ")[0], edited[6:].split(".sum")[0]:
        assert in_python(program, line=line, pick=pick).printed == slow.printed


SMOOTH = """steps = numpy.random.default_rng(1).integers(-8, 9, (2, 20000))
values = numpy.cumsum(steps, axis=1).astype('f4')
"""


def filters_that_do_more():
    """The checksum, the rounding and the packing stay when the compression changes."""
    weigh(30)
    writers = {
        "h5py": """filters = dict(compression=9, shuffle=True, fletcher32=True)
@line@
h5py.File('a.h5', 'w').create_dataset('x', data=values, chunks=(1, 20000), **filters)""",
        "pytables": """import tables
filters = tables.Filters(9, fletcher32=True, least_significant_digit=0)
@line@
with tables.open_file('a.h5', 'w') as f:
    d = f.create_carray('/', 'x', tables.Float32Atom(), values.shape, filters=filters,
                        chunkshape=(1, 20000))
    d[:] = values + 0.3""",
        "xarray": """import xarray
packing = dict(dtype='i4', scale_factor=0.5, _FillValue=-1, chunksizes=(1, 20000))
@line@
xarray.DataArray(numpy.where(values == 8, numpy.nan, values / 2 + 0.1), name='x').to_netcdf(
    'a.h5', encoding={'x': dict(packing, zlib=True, complevel=9)})"""}

    for language, text in writers.items():
        slow = in_python(SMOOTH + text, line="")
        line = slow.fix("filter-bound").code(language)
        cured = keeps_results(slow, in_python, SMOOTH + text, line=line)
        assert "gzip:1" in cured.report["datasets"][0]["filter"], language


def stored_chunks():
    """Under other filters, the chunk that it compresses itself would be noise."""
    weigh(30)
    program = SMOOTH + """import zlib
d = h5py.File('a.h5', 'w').create_dataset('x', data=values, chunks=(1, 20000), compression=9,
                                          shuffle=True)
@line@"""
    direct = "d.id.write_direct_chunk((0, 0), zlib.compress(values[0]))"

    in_python(program, line="").finds("filter-bound")
    in_python(program, line=direct).finds()


def strings():
    """netCDF's must stay as they are."""
    weigh(30)
    words = "strings = [f'\\u00e9{i:07}' for i in range(30000)]\n"
    in_xarray = words + """import xarray
xarray.DataArray(numpy.array(strings, object), name='x').to_netcdf('a.h5')"""
    in_python(in_xarray).finds()
    audit = tool("overhead", "--file", "a.h5")
    assert "variable-length" not in [finding["code"] for finding in audit["findings"]]

    # A longer string may be appended to this one, so it gets no fixed length.
    python(words + "h5py.File('a.h5', 'w').create_dataset('x', data=strings, maxshape=(None,))")
    line = Fix(tool("overhead", "--file", "a.h5")["findings"][0]).only_line("h5py")
    python(f"""{words}{line}
assert [bytes(item).decode() for item in numpy.split(values, ends[:-1])] == strings""")


def pandas_arguments():
    """The table stays one that can be searched and appended to."""
    weigh(10)
    program = """import pandas
path = 'a.h5'
@open@
for i in range(12):
    frame, key = pandas.DataFrame({'a': [i, 1], 'b': [0.5, None]}), f'k{i // 2}'
    @write@
@close@"""
    arguments = "format='table', data_columns=['a'], index=False"
    slow = in_python(program, open="", close="",
                     write=f"frame.to_hdf(path, key=key, append=True, {arguments})")
    expected = readers.results("a.h5")
    os.remove("a.h5")

    with slow.fix("file-reopened") as fix:
        in_python(program, open=fix.take("pandas"), write=fix.take("pandas"),
                  close=fix.take("pandas"))
    readers.assert_results("a.h5", expected)


def files_that_others_change():
    """A reader that stayed open, or kept what it read, would never see the new value."""
    weigh(10)
    poller = """import subprocess, sys
change = "import h5py; f = h5py.File('a.h5', 'r+'); f['x'][0] = f.attrs['x'] = 2"
for i in range(100):
    if i == @step@: subprocess.check_call([sys.executable, '-c', change], env=os.environ | @more@)
    with h5py.File('a.h5') as f: @read@"""
    python("f = h5py.File('a.h5', 'w'); f['x'] = [1]; f.attrs['x'] = 1")

    for read in "f['x'][0]", "f.attrs['x']":
        in_python(poller, step=-1, more={}, read=read).finds("file-reopened")

        # The writer is profiled too, or not.
        for more in {}, {"LD_PRELOAD": ""}:
            in_python(poller, step=50, more=more, read=read).finds()


def opens_that_do_a_job():
    """One empties the file, and the others let a second process write."""
    weigh(10)
    in_python("""for i in range(50):
    with h5py.File('a.h5', 'w') as f: f['x'] = [i]
    with h5py.File('a.h5', 'a') as f: f['y'] = f['x'][:]""").finds()

    in_python("""import multiprocessing
lock = multiprocessing.Lock()
def work(name):
    for i in range(50):
        with lock, h5py.File('a.h5', 'a') as f: f[f'{name}{i}'] = i
workers = [multiprocessing.get_context('fork').Process(target=work, args=name) for name in 'ab']
[worker.start() for worker in workers], [worker.join() for worker in workers]""").finds()


def live_readers():
    """A SWMR writer's flushes are how it hands each row to its readers."""
    program = """f = h5py.File('a.h5', 'w', libver='latest')
d = f.create_dataset('x', (0, 100), 'f4', maxshape=(None, 100), chunks=(100, 100))
@line@
for i in range(300):
    d.resize(i + 1, axis=0); d[i] = i; d.flush()"""
    in_python(program, line="").finds("flush-per-write")
    in_python(program, line="f.swmr_mode = True").finds()

    by_flag = """hid_t access = H5Pcreate(H5P_FILE_ACCESS);
hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
H5Pset_libver_bounds(access, H5F_LIBVER_LATEST, H5F_LIBVER_LATEST);
hid_t log = H5Fcreate("c.h5", H5F_ACC_TRUNC | @flag@, H5P_DEFAULT, access);
hsize_t length = 10000, one = 1;
H5Pset_chunk(creation, 1, &length), H5Pset_deflate(creation, 4);
hid_t all = H5Screate_simple(1, &length, NULL), single = H5Screate_simple(1, &one, NULL);
hid_t steps = H5Dcreate2(log, "x", H5T_NATIVE_HSIZE, all, H5P_DEFAULT, creation, H5P_DEFAULT);
for (hsize_t at = 0; at < 100; at++) {
    H5Sselect_hyperslab(all, H5S_SELECT_SET, &at, NULL, &one, NULL);
    H5Dwrite(steps, H5T_NATIVE_HSIZE, single, all, H5P_DEFAULT, &at), H5Dflush(steps);
}"""
    in_c(by_flag, flag="0").finds("flush-per-write")
    in_c(by_flag, flag="H5F_ACC_SWMR_WRITE").finds()

    reader = """d = h5py.File('a.h5', swmr=True)['x']
for i in range(300): d.refresh(), d[-1]"""
    weigh(30)
    in_python(reader).finds("unexplained")


def unexplained():
    """No cure is safe for a SWMR writer's flushes, so the command shows what each call does."""
    weigh(1, latency_s=0.002)
    slow = in_python("""f = h5py.File('a.h5', 'w', libver='latest')
d = f.create_dataset('x', (200,), 'f4')
f.swmr_mode = True
for i in range(200): d[i] = i; d.flush()""")
    expected = readers.results("a.h5")

    with slow.fix("unexplained") as fix:
        line = fix.take("h5prof").replace("COMMAND", f"{sys.executable} program.py")
    shown = run("sh", "-c", "exec 2>&1; " + line)
    assert shown.count("H5Dwrite a.h5:/x [") == 200
    readers.assert_results("a.h5", expected)


def last_flush():
    """A worker ends with no close, so only a flush stores its last steps."""
    program = """@first@
f = h5py.File('a.h5', 'w')
d = f.create_dataset('x', (0, 10), 'f4', maxshape=(None, 10), chunks=(100, 10))
for i in range(305):
    d.resize(i + 1, axis=0); d[i] = i
    @line@
@last@
os._exit(0)"""
    slow = in_python(program, first="", line="f.flush()", last="")
    fix = slow.fix("flush-per-write")
    first, line = (each.split("  # ")[0] for each in fix.text.splitlines())

    assert "Close or flush the file at the end" in fix.message
    keeps_results(slow, in_python, program, first=first, line=line, last="f.flush()")


def replaced_datasets():
    """A dataset that stayed open would be the deleted one."""
    program = """f = h5py.File('a.h5', 'w')
f['best'] = [0]
for i in range(100):
    @replace@
    f['best'][0] = i; f['best'][0]; f['best'][0]"""
    weigh(50)
    in_python(program, replace="").finds("reopened")
    in_python(program, replace="del f['best']; f['best'] = [0]").finds("unexplained")


def several_names():
    """The fix must not put one of them in the place of all."""
    python("f = h5py.File('a.h5', 'w')\nfor n in range(5): f[f'image{n}'] = numpy.full(40, n)")
    program = """f, total = h5py.File('a.h5'), 0
@top@
for row in range(40):
    for name in map('image{}'.format, range(5)):
        @find@
        total += d[row]
print(total)"""
    weigh(50)
    slow = in_python(program, top="", find="d = f[name]")

    with slow.fix("reopened") as fix:
        cured = in_python(program, top=fix.take("h5py"), find=fix.take("h5py"))
    cured.finds("small-calls")
    assert cured.printed == slow.printed and cured["opens"] == 5


def unlike_datasets_at_one_line():
    """Only the small one may be read whole, and only the one that keeps its type written once."""
    python("""f = h5py.File('a.h5', 'w')
f['index'] = numpy.arange(200); f.create_dataset('events', (2 * 10**9,), 'f8', chunks=(1000,))""")
    weigh(50)
    fixes = in_python("""f = h5py.File('a.h5'); index, events = f['index'], f['events']
for i in range(200): index[i], index[i], events[i]""").finds("small-calls", "small-calls")
    assert ["[...]" in fix.text for fix in fixes] == [True, False]

    fixes = in_python("""f = h5py.File('a.h5', 'w')
energy, counts = f.create_dataset('e', (100,), 'f8'), f.create_dataset('c', (100,), 'u1')
for i in range(100): energy[i] = energy[i] = 1.5; counts[i] = counts[i - 1] + numpy.ones(1) * 9
""").finds("small-calls", "small-calls", "small-calls")
    assert ["[...]" in fix.text for fix in fixes] == [True, False, False]


def checkpoints():
    """What a step has flushed is stored, and must not wait for the end of the loop."""
    weigh(50)
    fix = in_python("""f = h5py.File('a.h5', 'w'); d = f.create_dataset('u', (200,), 'f8')
for i in range(200):
    d[i] = i
    if i % 20 == 19: f.flush()""").fix("small-calls")
    assert fix.left == [] and "before the step's flush" in fix.text


def shapes_in_a_loop():
    """Its elements are never used."""
    python("h5py.File('a.h5', 'w')['x'] = [1, 2]")
    weigh(30)
    fix = in_python("f = h5py.File('a.h5')\nfor i in range(600): len(f['x'])").fix("read-again")
    assert "shapes" in fix.text


def lossy_chunks():
    """Scale-offset rounds from each chunk's least value."""
    program = """values = numpy.random.default_rng(1).random((100, 100))
h5py.File('a.h5', 'w').create_dataset('x', data=values, chunks=(1, 2), @filter@)"""
    in_python(program, filter="").finds("tiny-chunks")
    in_python(program, filter="scaleoffset=2").finds()


run_case(globals())
