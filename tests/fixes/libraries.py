"""libraries.py CASE: fixes in the words of the libraries above h5py and PyTables, and of tools."""
import os
import shlex

import readers
from as_printed import calls, cure, part, pasted_into, profile_python, total
from harness import Profile, python, run, run_case, weigh
from pairs import note_use

START = """import numpy as np
steps = np.random.default_rng(1).integers(-8, 9, (2, 20000))
values = np.cumsum(steps, axis=1).astype('f4')
noise = np.random.default_rng(1).integers(0, 2**30, (4, 20000), 'u4').view('f4')
half = noise * (np.arange(20000) // 500 % 2).astype('f4')
"""
filters = part("filters_s")

# Each stores DATA with gzip at its highest level.
WRITERS = {
    "h5py": """import h5py
with h5py.File('a.h5', 'w') as out:
    out.create_dataset('x', data=DATA, chunks=(1, 20000), compression='gzip', shuffle=True,
                       compression_opts=9)""",
    "h5netcdf": """import h5netcdf
with h5netcdf.File('a.h5', 'w') as out:
    out.dimensions = dict(zip('yz', DATA.shape))
    x = out.create_variable('x', ('y', 'z'), 'f4', chunks=(1, 20000), compression=9, shuffle=True)
    x[...] = DATA""",
    "netcdf": """import netCDF4
with netCDF4.Dataset('a.h5', 'w') as out:
    out.createDimension('y', len(DATA)), out.createDimension('z', 20000)
    out.createVariable('other', 'f4')
    x = out.createVariable('x', 'f4', ('y', 'z'), zlib=True, complevel=9, chunksizes=(1, 20000))
    x[:] = DATA""",
    "pytables": """import tables as tb
slow = tb.Filters(complevel=9)
with tb.open_file('a.h5', 'w') as out:
    out.create_carray('/', 'x', obj=DATA, filters=slow, chunkshape=(1, 20000))""",
    "pandas": """import pandas as pd
pd.DataFrame(DATA.T).to_hdf('a.h5', key='x', mode='w', complevel=9)""",
    "xarray": """import xarray as xr
out = xr.Dataset({'x': (('y', 'z'), DATA)})
out.x.encoding.update(zlib=True, complevel=9)
out.to_netcdf('a.h5')""",
    "anndata": """import anndata
anndata.AnnData(DATA[:, :2000].repeat(40, 0)).write_h5ad('a.h5',
    compression='gzip', compression_opts=9)""",
    "pynwb": """import datetime, pynwb
time = datetime.datetime(2020, 1, 1, tzinfo=datetime.timezone.utc)
session = pynwb.NWBFile('rest', 'id', time, file_create_date=time)
trace = pynwb.H5DataIO(DATA.ravel(), chunks=(20000,), compression='gzip', compression_opts=9)
session.add_acquisition(pynwb.TimeSeries(name='x', data=trace, unit='V', rate=1.0))
with pynwb.NWBHDF5IO('a.h5', 'w') as io: io.write(session)
with pynwb.NWBHDF5IO('a.h5') as io: print(io.read().acquisition['x'].data[::99].tobytes().hex())""",
}


def change_filters(libraries, data, named, level=9, **more):
    for library in libraries:
        # NWB gives each object a random name.
        source = START + WRITERS[library].replace("DATA", data).replace("=9", f"={level}")
        finding, cured = cure(source, "filter-bound", filters,
                              writes=None if library == "pynwb" else "a.h5", gain=1.4, **more)
        assert "in place of line" in finding["fix_code"] or library == "xarray", finding["fix_code"]
        assert any(named in row["filter"] for row in cured.report["datasets"]), finding
    return finding


def quick_gzip():
    weigh(30)
    finding = change_filters(["h5py", "h5netcdf", "netcdf", "anndata"], "half", "gzip:1",
                             then="boost")
    assert finding["fix"].startswith("h5boost -- ") and "shuffle" not in finding["fix_code"]


def no_compression():
    weigh(30)
    change_filters([*WRITERS.keys() - {"pynwb", "anndata"}], "noise", "none")


def fast_codecs():
    weigh(10, fast_share=0.02)
    assert "MATLAB" in change_filters(["anndata"], "half", "lzf", 1)["message"]
    weigh(50)
    change_filters(["h5py"], "half", "lzf", 1)
    assert "plugin" in change_filters(["pytables", "pandas"], "half", "blosc", 1)["message"]


def queries():
    """A table that is only read gets a copy."""
    weigh(30, fast_share=0.02)
    python(START + """import pandas
pandas.DataFrame({'a': half.ravel()}).to_hdf('a.h5', key='x', format='table',
    complevel=9, index=False)""")
    query = "import pandas\nprint(pandas.read_hdf('a.h5', 'x', where='index > 5').sum())"
    slow = profile_python(query)

    os.replace(slow.fix("filter-bound").rewrite(), "a.h5")
    cured = profile_python(query)
    assert cured.printed == slow.printed and "blosc:lz4" in cured.report["datasets"][0]["filter"]


def repeated_queries():
    weigh(30)
    python(START + """import pandas
pandas.DataFrame({'a': half.ravel()}).to_hdf('a.h5', key='x', format='table', complevel=1,
                                             index=False)""")
    cure("""import pandas
# paste
for k in range(20):
    print(len(pandas.read_hdf('a.h5', 'x', start=k, stop=k + 9)))
# paste""", "file-reopened", total("read_calls"), gain=10, also=["reopened"],
         then=["read-again"])


def chunks():
    for library in "h5py", "h5netcdf", "netcdf":
        source = WRITERS[library].replace("(1, 20000)", "(1, 10)").replace("DATA", "values")
        for option in "compression='gzip', ", "compression_opts=9", "compression=9, ", \
                "shuffle=True,", \
                ", shuffle=True", "zlib=True, complevel=9, ":
            source = source.replace(option, "")
        cure(START + source, "tiny-chunks", total("write_calls"), gain=100, writes="a.h5")


def in_h5netcdf():
    weigh(30)
    python(START + WRITERS["h5netcdf"].replace("DATA", "values"))
    cure("""import h5netcdf
survey = h5netcdf.File('a.h5')
heights = survey['x']
# paste
print(sum(heights[0, i] for i in range(200)))""", "small-calls", total("calls"),
         gain=50, then="boost")

    python("import h5netcdf\nh5netcdf.File('a.h5', 'w').close()")
    cure("""import h5netcdf
# paste
for i in range(50):
    if 'survey' not in vars(): survey = h5netcdf.File('a.h5'); survey.close(); del survey
""", "file-reopened", calls("H5Fopen"), gain=20)


def appends():
    weigh(10)
    for start, step, end in (
            (("import h5py\nlog = h5py.File('a.h5', 'w')\n"
             "xy = log.create_dataset('xy', (0, 2), 'f8', maxshape=(None, 2), chunks=(500, 2))"),
             "xy.resize(t + 1, axis=0)\n    xy[-1] = t, np.sqrt(t)", "log.close()"),
            (("import tables\nlog = tables.open_file('a.h5', 'w')\n"
             "xy = log.create_earray('/', 'xy', tables.Float64Atom(), (0, 2))"),
             "xy.append([[t, 1]])", "log.close()"),
            (("import netCDF4\nlog = netCDF4.Dataset('a.h5', 'w')\nlog.createDimension('t')\n"
             "log.createDimension('two', 2)\nlog.createVariable('xy', 'f4', ('t', 'two'), "
             "chunksizes=(500, 2))"),
             "log['xy'][t, :] = [t, 1]", "log.close()")):
        cure(f"import numpy as np\n{start}\n# paste\nfor t in range(1234):\n    {step}\n"
             f"# paste\n{end}",
             "small-calls", total("calls"), gain=500, writes="a.h5")


def opens_in_a_helper():
    weigh(10)
    python(FIELD)
    for library, opener, size in (("h5py", "File", "len(f)"),
                                  ("netCDF4", "Dataset", "len(f.variables)"),
                                  ("xarray", "open_dataset", "f.x.size")):
        cure(f"""import {library}
def size(path):
    with {library}.{opener}(path, mode='r') as f:
        return {size}
print(sum(size('a.h5') for _ in range(100)))""".replace("open_dataset(path, mode='r')",
             "open_dataset(path)"),
             "file-reopened", calls("H5Fopen"), gain=50)

    cure("""import os, pandas as pd
if os.path.exists('b.h5'): os.remove('b.h5')
# paste
for day in range(12):
    pd.DataFrame({'a': [day, 1]}).to_hdf('b.h5', key=f'day{day}')
# paste""", "file-reopened", calls("H5Fopen", "H5Fcreate"), gain=10, writes="b.h5",
         then=["unexplained"])


def counted_steps():
    """The inner loop's counter would never reach the interval."""
    weigh(30)
    cure("""import h5py
log = h5py.File('a.h5', 'w')
level = log.create_dataset('level', (30, 10), 'f4', chunks=(30, 10))
for step in range(30):
    for probe in range(10):
        level[step, probe] = step
        if step >= 0: log.flush()
log.close()""", "flush-per-write", calls("H5Fflush"), gain=10, writes="a.h5", then=["small-calls"])

    # One count for two files would never flush the first.
    both = profile_python("""import h5py
files = [h5py.File(name, 'w') for name in ('left.h5', 'right.h5')]
levels = [f.create_dataset('level', (300, 10), 'f4', chunks=(100, 10)) for f in files]
for i in range(300):
    for f, level in zip(files, levels):
        level[i] = i
        f.flush()""")
    both.finds("flush-per-write", "flush-per-write")
    assert all(finding["fix"].startswith("if i % ") for finding in both.report["findings"])


def nodes():
    weigh(3)
    python("""import tables
with tables.open_file('a.h5', 'w') as f:
    for n in range(70): f.create_array('/', f'g{n}', numpy.full((10, 9), n))""")
    for start in (("import tables\noptions = {'mode': 'r'}\n"
                  "archive = tables.open_file('a.h5', **options)"),
                  "import pandas\narchive = pandas.HDFStore('a.h5', 'r')"):
        cure(start + """
for n in range(70): print(archive.get_node(f'/g{n}').read().sum())
print(sum(archive.get_node(f'/g{n % 70}').nrows for n in range(700)))""",
             "reopened", calls("H5Dopen2"), gain=5)


def datasets_in_turn():
    weigh(30)
    python("""import netCDF4
with netCDF4.Dataset('a.h5', 'w') as f:
    f.createDimension('day', 200)
    for n in range(5): f.createVariable(f'g{n}', 'i4', 'day')[:] = numpy.arange(200) * n""")
    for start, found in (("import h5py\nf = dict(h5py.File('a.h5'))", "f[name]"),
                         ("import tables\nf = tables.open_file('a.h5')", "f.get_node('/', name)"),
                         ("import netCDF4\nf = netCDF4.Dataset('a.h5')", "f.variables[name]")):
        cure(f"""{start}
total = 0
for day in range(200):
    for name in 'g0', 'g1', 'g2', 'g3', 'g4':
        total += day * int({found}[day])
print(total)""", "small-calls", calls("H5Dread"), gain=100)


def look_ups():
    """No one dataset can be opened before these loops."""
    weigh(30)
    python("""f = h5py.File('a.h5', 'w')
for n, name in enumerate(('cold', 'warm', 'hot')):
    f[name] = f[f'in/{name}/x'] = numpy.arange(200) * n""")
    for step in ("total += f[name][i]", "d=f[name]\n        total += d[i]",
                 "group = groups[name]\n        total += group['x'][i]"):
        cure(f"""import h5py
f, total = h5py.File('a.h5'), 0
groups = dict(f['in'])
for i in range(200):
    for name in groups:
        {step}
print(total)""", "reopened", calls("H5Oopen"), gain=20, then=["small-calls"])


def appends_that_count():
    """A length would lag behind rows that are held back. Steps that are left out stay so."""
    weigh(10)
    start = "import h5py\nlog = h5py.File('a.h5', 'w').create_dataset('x', (0,), 'i8', " \
            "maxshape=(None,), chunks=(500,))\n# paste\n"
    loop = "for t in range(1234):\n    n = len(log)\n    log.resize(n + 1, 0)\n    log[n] = %s\n" \
           "# paste\nprint(log[...].sum())"
    cure(start + loop % "t", "small-calls", calls("H5Dwrite"), gain=500)
    assert profile_python(start + loop % "n").fix("small-calls").text.startswith("# Gather")

    cure("""import netCDF4
log = netCDF4.Dataset('a.h5', 'w')
log.createDimension('t')
x = log.createVariable('x', 'i4', 't', chunksizes=(500,))
# paste
for t in range(2345):
    if t == 2300: continue
    x[t] = t
# paste
log.close()""", "small-calls", calls("H5Dwrite"), gain=5, writes="a.h5", then=["small-calls"])


def without_work_on_values(source, check=""):
    """No call of HDF5 shows that work, so the clock has it only until the fix is in."""
    weigh(1, wrapper_byte_s=3e-6)
    slow = profile_python(source)
    slow.finds("type-conversion")

    weigh(1, wrapper_byte_s=0)
    cured = profile_python(pasted_into(source, slow.report["findings"][0]["fix_code"]) + check)
    cured.finds()
    assert cured.printed == slow.printed


def one_column():
    python("""import pandas
rows = numpy.arange(30000)
quotes = pandas.DataFrame({'day': rows // 9, 'name': rows.astype(str)}, rows * 2)
quotes.to_hdf('a.h5', key='x', format='table', data_columns=['day'], index=False)""")
    without_work_on_values("""import pandas
with pandas.HDFStore('a.h5', 'r') as prices:
    print(prices['x']["day"].drop_duplicates())""")


def small_files():
    weigh(3)
    python("""import xarray
for day in range(20):
    xarray.Dataset({'rain': ('t', [day, 0.5])}, {'t': [2 * day, 2 * day + 1]},
                   {'day': day}).to_netcdf(f'day{day}.nc')""")
    cure("""import xarray as xr
with xr.open_mfdataset('day*.nc', parallel=False) as days:
    print(days.attrs, days.rain.values, days.t.values)""", "small-calls", part("wrapper_s"), gain=1)


def lazy_selection():
    weigh(30)
    python("import xarray\nxarray.Dataset({'x': (('cast', 'z'), numpy.ones((3000, 9)))})"
           ".to_netcdf('a.h5')")
    cure("""import xarray
month = xarray.open_dataset('a.h5')
basin = month.isel(cast=[n for n in range(3000) if n * n % 7 == 2])
print(float(basin.load().x.sum()))""", "small-calls", calls("H5Dread"), gain=100)


def dictionary_in_anndata():
    weigh(30)
    cure("""import anndata, numpy
cells = anndata.AnnData(numpy.ones((3, 3), 'f4'))
cells.uns['clones'] = {f'c{n}': numpy.arange(n % 5 + 1) for n in range(600)}
cells.write_h5ad('a.h5')""", "many-objects", calls("H5Dcreate2"), gain=10)
    python("""import anndata
keys, values, ends = map(anndata.read_h5ad('a.h5').uns['clones'].get, ('keys', 'values', 'ends'))
clones = dict(zip(keys, numpy.split(values, ends[:-1])))
assert all(list(clones[f'c{n}']) == list(range(n % 5 + 1)) for n in range(600))""")


def nwb_lists():
    without_work_on_values(START + WRITERS["pynwb"].split("trace =")[0] + """
for unit in values: session.add_unit(spike_times=unit.astype(float))
with pynwb.NWBHDF5IO('a.h5', 'w') as io:
    io.write(session)
import h5py
print(h5py.File('a.h5')['units/spike_times'][19995:20005])""",
                           "\nassert not isinstance(session.units.spike_times.data, list)")


def caches():
    python("""import pandas
pandas.DataFrame(numpy.ones((20000, 10))).to_hdf('a.h5', key='x', format='table', index=False)""")
    run("h5rewrite", "--dataset", "/x/table", "--chunk", "20000", "--filter", "gzip:1",
        "a.h5", "b.h5")
    cure("""import pandas
with pandas.HDFStore('b.h5', 'r', chunk_cache_size=2**20) as store:
    print([store.select('x', start=i, stop=i + 9).size for i in range(0, 900, 100)])""",
         "chunk-exceeds-cache", total("read_calls"), gain=9)


def steps():
    weigh(30, element_s=1e-6)
    python("""import netCDF4
with netCDF4.Dataset('a.h5', 'w') as f:
    f.createDimension('y', 400), f.createDimension('z', 400)
    f.createVariable('x', 'f4', ('y', 'z'), chunksizes=(400, 400))[:] = numpy.arange(400)""")
    for start in ("import netCDF4\nheights = netCDF4.Dataset('a.h5')['x']",
                  "import tables\nheights = tables.open_file('a.h5').root.x",
                  "import h5netcdf\nf = h5netcdf.File('a.h5')\nheights = f['x']",
                  "import xarray\nheights = xarray.open_dataset('a.h5').x\n# paste"):
        cure(start + "\nprint(float(heights[1::2, ::2].sum()))",
             "costly-selection", part("library_s"))


def backed_anndata():
    weigh(10)
    python("import anndata\nanndata.AnnData(numpy.arange(800, dtype='f4').reshape(100, 8))"
           ".write_h5ad('a.h5')")
    cure("""import anndata
cells = anndata.read_h5ad('a.h5', backed='r')
# paste
print(sum(cells[i].X.sum() for i in range(100)))""", "small-calls", total("calls"), gain=5)


def with_option(command, code, figure, gain, then=(), output="b.h5"):
    """OPTION in the command is first what follows it in braces, and then the fix's."""
    def profile(option):
        if os.path.exists(output):
            os.remove(output)
        return Profile(shlex.split(note_use(before + option + after)))

    before, option, after = command.replace("}", "{").split("{")
    slow = profile(option)
    fix = slow.fix(code)
    assert fix.site == command.split()[0] and not slow.report["findings"][0]["fix_code"]
    expected = readers.by_netcdf4(output)

    options = [line.split("  #")[0] for line in fix.left if line.startswith("-")]
    assert options, fix.text
    cured = profile(" ".join(options))
    cured.finds_only_boost() if then == "boost" else cured.finds()
    assert figure(cured) * gain <= figure(slow), (figure(cured), figure(slow))
    found = readers.by_netcdf4(output)
    assert found["x"][0] == expected["x"][0]


FIELD = START + """import netCDF4
with netCDF4.Dataset('a.h5', 'w') as f:
    f.createDimension('lat', 8), f.createDimension('lon', 5000)
    f.createVariable('x', 'f4', ('lat', 'lon'))[:] = values.reshape(8, -1)"""


def tools():
    python(FIELD)
    weigh(30)
    with_option("nccopy {-d 9 -s} a.h5 b.h5", "filter-bound", filters, 2, "boost")
    with_option("h5repack {-f SHUF -f GZIP=9} a.h5 b.h5", "filter-bound", filters, 2, "boost")
    weigh(1)
    with_option("nccopy {-M 1 -c x:1,8} a.h5 b.h5", "tiny-chunks", total("write_calls"), 100)
    with_option("h5repack {-l x:CHUNK=1x8} a.h5 b.h5", "tiny-chunks", total("write_calls"), 100)


# These need conda-forge's packages.

def climate_tools():
    python(FIELD)
    weigh(30)
    with_option("cdo -s -f nc4 {-z zip_9} copy a.h5 b.h5", "filter-bound", filters, 2, "boost")
    with_option("ncks -4 {-L 9} a.h5 b.h5", "filter-bound", filters, 2, "boost")
    weigh(1)
    with_option("ncks -4 {--cnk_plc xpl --cnk_dmn lat,1 --cnk_dmn lon,8} a.h5 b.h5", "tiny-chunks",
                total("write_calls"), 100)


def nexus():
    python("""f = h5py.File('a.h5', 'w')
for n in range(60):
    f.create_group(f'scan{n}').attrs['NX_class'] = 'NXentry'
    for k in range(5): f[f'scan{n}/c{k}'] = numpy.arange(20.0) * n""")
    weigh(10)
    cure("""from nexusformat.nexus import nxload
print(nxload('a.h5', recursive=True)['scan7/c3'].nxdata.sum())""",
         "file-walk", total("calls"), gain=10, then=["unexplained"])


def nwb():
    weigh(3, own_s=3)
    writer = START + WRITERS["pynwb"].rsplit("\n", 1)[0]
    WRITERS["pynwb"] = writer.removeprefix(START).replace("DATA.ravel()",
                                                          "np.tile(DATA.ravel(), 30)")
    change_filters(["pynwb"], "values", "gzip:1", then="boost")

    profile_python(writer.replace(
        "DATA.ravel(), chunks=(20000,), compression='gzip', compression_opts=9",
                                  "np.ones((32, 2**19), 'f4'), chunks=(32, 2**14)"))
    finding, _ = cure("""from pynwb import NWBHDF5IO
with NWBHDF5IO('a.h5', mode='r') as io:
    trace = io.read().acquisition['x'].data
    print(sum(row.sum() for row in trace))""", "cache-too-small", total("read_calls"), gain=10)
    assert "NWBHDF5IO(file=h5py.File(" in finding["fix_code"]

    weigh(1)
    small = writer.replace("chunks=(20000,), compression='gzip', compression_opts=9", "chunks=(4,)")
    cure(small.replace("DATA", "values"), "tiny-chunks", total("write_calls"), gain=100)


def nwb_sessions():
    weigh(10)
    profile_python(START + WRITERS["pynwb"].split("trace =")[0] + """
for n in range(80):
    session.add_acquisition(pynwb.TimeSeries(name=f'x{n}', data=values[0, :9], unit='V', rate=1.0))
with pynwb.NWBHDF5IO('a.h5', 'w') as io: io.write(session)""").finds("unexplained")
    cure("""import pynwb
path = 'a.h5'
# paste
if 'found' not in vars(): io = pynwb.NWBHDF5IO(path); found = io.read().acquisition['x7'].data
print(found[:])""", "file-walk", calls("H5Oopen"), gain=20)


def distributed():
    weigh(3)
    python("""import xarray
xarray.Dataset({'t2m': (('time', 'x'), numpy.arange(2e6).reshape(20, -1) % 9)}).to_netcdf(
    'a.h5', encoding={'t2m': dict(zlib=True, complevel=1, chunksizes=(10, 100000))})""")
    finding, _ = cure("""import distributed, xarray
if __name__ == '__main__':
    with distributed.Client(n_workers=2, threads_per_worker=1,
                            host='127.0.0.1', dashboard_address=None):
        maps = xarray.open_dataset('a.h5', chunks={'time': 1}, engine='h5netcdf')
        print(float(maps.t2m.max()))""", "split-chunks", total("read_calls"), gain=10, then="boost")
    assert finding["site"].endswith(("program.py:5", "program.py:6")), finding["site"]


run_case(globals())
