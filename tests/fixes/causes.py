"""causes.py CASE: identifiers that pile up, walks, evicted metadata, tasks and virtual datasets."""
import os

import h5py
import numpy
from as_printed import calls, cure, part, profile_c, profile_fortran, profile_python, total
from harness import python, run, run_case, tool, weigh


def open_ids(profile):
    return sum(ids["count"] for site in profile.report["sites"] for ids in site.get("open_ids", []))


def leaked_ids():
    weigh(1, id_s=1e-5)
    finding, _ = cure("""#include <hdf5.h>
static void note(hid_t owner, const char *name)
{
    hid_t text = H5Tcopy(H5T_C_S1), one = H5Screate(H5S_SCALAR);
    H5Aclose(H5Acreate2(owner, name, text, one, H5P_DEFAULT, H5P_DEFAULT));
    /* paste */
}
int main(void)
{
    for (int n = 0; n < 40; n++) {
        hid_t file = H5Fcreate("a.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
        for (char name[] = "A"; *name < 'Z'; ++*name) note(file, name);
        H5Fclose(file);
    }
}""", "leaked-ids", open_ids, profile=profile_c, gain=100, writes="a.h5")
    assert finding["site"].endswith("program.c:4") and "H5Tcopy" in finding["source"]
    assert [caller["site"][-3:] for caller in finding["callers"]] == [":12"]

    cure("""use hdf5
integer(hid_t) :: file, scalar
integer :: error, n, k
call h5open_f(error)
do n = 1, 40
    call h5fcreate_f('a.h5', H5F_ACC_TRUNC_F, file, error)
    do k = 1, 25
        call describe
    end do
    call h5fclose_f(file, error)
end do
contains
subroutine describe
    call h5screate_f(H5S_SCALAR_F, scalar, error)
    ! paste
end subroutine
end""", "leaked-ids", open_ids, profile=profile_fortran, gain=10)


def leaked_files():
    weigh(1, id_s=1e-6)
    cure("""import h5py, io
kept = []
for n in range(700):
    shot = h5py.File(io.BytesIO(), 'w')
    kept.append(shot)
    # paste""", "leaked-ids", open_ids, gain=10)
    cure("""import h5py, io
kept = []
for n in range(700):
    kept.append(h5py.File(io.BytesIO(), 'w'))
    # paste""", "leaked-ids", open_ids, gain=10)


def many_ids():
    """They cost no time here, but memory. Most are known only from a sample."""
    source = """#include <hdf5.h>
int main(void)
{
    hid_t file = H5Fcreate("a.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    for (int n = 0; n < 30000; n++) H5Tcopy(H5T_NATIVE_INT), H5Sclose(H5Screate(H5S_SCALAR));
    return H5Fclose(file);
}"""
    profile = profile_c(source)
    profile.finds("leaked-ids")
    (ids,) = [ids for site in profile.report["sites"] for ids in site.get("open_ids", [])
              if ids["count"] > 500]
    assert (ids["function"], ids["type"]) == ("H5Tcopy", "types") and \
        20000 < ids["count"] < 36000, ids


TREE = """f = h5py.File('a.h5', 'w')
for n in range(400): f[f'scan{n}/counts'] = numpy.arange(9) * n"""


def walks():
    weigh(30)
    python(TREE)
    finding, _ = cure("""import h5py
with h5py.File('a.h5') as scans:
    everything = {}
    scans.visititems(everything.__setitem__); found = everything['scan7/counts']
    print(found[...].sum())""".replace("    scans.visit",
        "    # paste\n    if 'found' not in vars(): scans.visit"),
         "file-walk", calls("H5Oopen"), gain=100)
    assert "/scan7/counts" in finding["message"]

    cure("""#include <hdf5.h>
#include <stdio.h>
static herr_t look(hid_t group, const char *name, const H5L_info_t *info, void *data)
{
    return H5Oclose(H5Oopen(group, name, H5P_DEFAULT));
}
int main(void)
{
    long counts[9];
    hid_t file = H5Fopen("a.h5", H5F_ACC_RDONLY, H5P_DEFAULT);
#if __LINE__ + 1 == 12
    H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, look, NULL);
    hid_t dataset = H5Dopen2(file, "scan7/counts", H5P_DEFAULT);
#endif
    H5Dread(dataset, H5T_NATIVE_LONG, H5S_ALL, H5S_ALL, H5P_DEFAULT, counts);
    printf("%ld", counts[8]);
}""".replace("#if __LINE__ + 1 == 12", "/* paste */\n#if __LINE__ == 12"),
         "file-walk", calls("H5Oopen"), profile=profile_c, gain=100)


def walks_of_tables():
    weigh(10)
    python("""import pandas
with pandas.HDFStore('a.h5', 'w') as store:
    for n in range(40): store[f'day{n}'] = pandas.Series([n, 1.5])""")
    cure("""import tables
with tables.open_file('a.h5') as days:
    # paste
    if 'found' not in vars(): found = [*days.walk_nodes()] and days.root.day7.values
    print(found.read())""", "file-walk", calls("H5Gopen1", "H5Gopen2"), gain=5)
    cure("""import pandas
with pandas.HDFStore('a.h5', 'r') as days:
    # paste
    if 'found' not in vars(): found = days[days.keys()[7]]
    print(found.sum())""", "file-walk", calls("H5Gopen1", "H5Gopen2"), gain=5)


def walks_in_netcdf():
    """Its library goes through the file at each open."""
    weigh(30)
    python("""import netCDF4
with netCDF4.Dataset('a.h5', 'w') as f:
    f.createDimension('x', 3)
    for n in range(150):
        f.createVariable(f'v{n}', 'i2', 'x').setncatts({'scale_factor': 0.5, 'units': 'm'})
        f[f'v{n}'][:] = n""")
    opens = calls("H5Dopen2", "H5Oopen")
    cure("import netCDF4\nall = netCDF4.Dataset('a.h5')\nprint(all['v7'][:])",
         "file-walk", opens, gain=20)
    cure("import xarray\nall = xarray.open_dataset('a.h5')\nprint(all.v7.values)",
         "file-walk", opens, gain=20)


def restacking():
    """Only for a writer, and only where no convention fixes the layout."""
    weigh(30)
    writer = "import h5py, numpy\n" + TREE
    profile_python(writer).finds("many-objects")
    profile_python("import h5py\nfor scan in h5py.File('a.h5').values(): scan['counts'][:]").finds(
        "unexplained")
    profile_python(writer + "\nfor scan in f.values(): scan.attrs['NX_class'] = 'NXentry'").finds(
        "unexplained")


def evicted_metadata():
    """The cache is made as small as it is beside millions of objects."""
    python("f = h5py.File('a.h5', 'w')\nfor n in range(60): f.create_group(f'g{n}/' * 3)\n"
           "f.create_dataset('bulk', (2**31,), 'u1')[-1] = 1")
    weigh(30)

    def metadata(profile):
        return profile.report["summary"]["metadata_read_bytes"]

    cure("""import h5py
tree = h5py.File('a.h5')
small = tree.id.get_mdc_config()
small.set_initial_size, small.initial_size, small.min_size, small.max_size = True, *[2**14] * 3
tree.id.set_mdc_config(small)
# paste
print(sum(tree.id.links.exists(b'g%d/x' % (n % 60)) for n in range(1800)))""", "metadata-cache",
         metadata, gain=10)
    cure("""#include <hdf5.h>
#include <stdio.h>
int main(void)
{
    char name[16];
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5AC_cache_config_t small = {.version = H5AC__CURR_CACHE_CONFIG_VERSION};
    H5Pget_mdc_config(access, &small);
    small.initial_size = small.min_size = small.max_size = 1 << 14;
    H5Pset_mdc_config(access, &small);
    /* paste */
    hid_t file = H5Fopen("a.h5", H5F_ACC_RDONLY, access);
    for (int n = 0; n < 1800; n++)
        sprintf(name, "g%d/x", n % 60), H5Lexists(file, name, H5P_DEFAULT);
}""", "metadata-cache", metadata, profile=profile_c, gain=10)


MAPS = """import xarray
values = numpy.random.default_rng(1).integers(0, 9, (24, 200, 400)).astype('f4')
xarray.Dataset({'t2m': (('time', 'lat', 'lon'), values)}).to_netcdf(
    'a.h5', encoding={'t2m': dict(zlib=True, complevel=1, chunksizes=(12, 200, 400))})"""


def blocks():
    """netCDF's cache is made as small as it is beside real data."""
    weigh(3)
    python(MAPS)
    start = "import netCDF4, xarray as xr\nnetCDF4.set_chunk_cache(2**20)\n"
    for program in ("maps = xr.open_dataset('a.h5', chunks={'time': 1},\n engine='h5netcdf')",
                    "maps = xr.open_dataset('a.h5')\nmaps = maps.chunk(time=1)"):
        finding, _ = cure(f"{start}{program}\nprint(float(maps.t2m.max()))", "split-chunks",
                          total("read_calls"), gain=12, then="boost")
        assert '{"time": 12, "lat": 200, "lon": 400}' in finding["fix"], finding["fix"]
        assert "cache" not in finding["fix"] and finding["source"].startswith("print(")

    cure("""import h5py, dask.array as da
maps = da.from_array(h5py.File('a.h5')['t2m'], (1, 200, 400))
print(maps.max().compute())""", "split-chunks", total("read_calls"), gain=12, then="boost")


def written_blocks():
    weigh(3)
    finding, _ = cure("""import dask.array, netCDF4, xarray
netCDF4.set_chunk_cache(2**20)
values = dask.array.arange(24 * 80000, dtype='f4').reshape(24, 200, 400).rechunk((1, 200, 400))
maps = xarray.Dataset({'t2m': (('time', 'lat', 'lon'), values % 7)})
(maps + 1).to_netcdf('a.h5',
    encoding={'t2m': dict(zlib=True, complevel=1, chunksizes=(12, 200, 200))})
""", "split-chunks", total("write_calls"), writes="a.h5", then="boost")
    assert "cache" not in finding["fix"]


def worker_processes():
    """They have no frame of the user's."""
    weigh(3)
    python(MAPS)
    os.environ.pop("PROGRAM_SERVER", None)
    profile = profile_python("""import dask, xarray
if __name__ == '__main__':
    maps = xarray.open_dataset('a.h5', chunks={'time': 1}, engine='h5netcdf')
    for _ in range(300): maps = maps + 1
    print(float(maps.t2m.max().compute(scheduler='processes', num_workers=1)))""")
    fix = profile.fix("split-chunks")
    assert fix.site.endswith("program.py:5") and "in place of line 3" in fix.text


def pool():
    python(MAPS)
    cure("""import h5py, multiprocessing
def most(day):
    with h5py.File('a.h5') as f: return f['t2m'][day].max()
with multiprocessing.get_context('fork').Pool(4, maxtasksperchild=1) as pool:
    print(pool.map(most, range(24), 1))""".replace("h5py.File('a.h5')", "h5py.File(PATH)").replace(
        "def most",
        "import os\nPATH = 'a.rechunked.h5' if os.path.exists('a.rechunked.h5') else 'a.h5'\n"
        "def most"),
         "split-chunks", total("read_bytes"), gain=5, then="boost")


def detector(name_of, master_options=""):
    os.mkdir("run")
    python(f"""frames = h5py.VirtualLayout((120, 256, 512), 'u2')
for k in range(6):
    with h5py.File(f'run/data_{{k}}.h5', 'w') as f:
        f.create_dataset('data', data=numpy.arange(20 * 2**17).reshape(20, 256, 512) % (7 + k),
                         dtype='u2', chunks=(1, 256, 512), compression=1)
    frames[20 * k:20 * k + 20] = h5py.VirtualSource({name_of}, 'data', (20, 256, 512))
h5py.File('run/notes.h5', 'w')['exposure'] = 0.5
with h5py.File('run/master.h5', 'w'{master_options}) as f:
    f.create_virtual_dataset('data', frames)
    f['exposure'] = h5py.ExternalLink({name_of.replace("data_{k}", "notes")}, 'exposure')""")


REGIONS = """import h5py
master = h5py.File('run/master.h5')
frames = master['data']
for i in 5, 1, 7, 3, 0, 6: print(frames[:, 30 * i:30 * i + 8, 60 * i:60 * i + 8].sum())
print(master['exposure'][()])"""


def virtual():
    detector("f'data_{k}.h5'")
    finding, _ = cure(REGIONS, "shape-mismatch", total("read_bytes"), gain=5)
    assert "--master run/master.h5 run/data_*.h5" in finding["fix_commands"]

    # The new master needs none of the old sources.
    for k in range(6):
        os.remove(f"run/data_{k}.h5")
    with h5py.File("rechunked/master.h5") as master:
        assert master["data"][-1].max() == 11 and master["exposure"][()] == 0.5


def virtual_by_paths():
    detector("os.path.abspath(f'run/data_{k}.h5')")
    finding, _ = cure(REGIONS, "shape-mismatch", total("read_bytes"), gain=5)
    assert "--master" not in finding["fix_commands"]


def virtual_in_chunk():
    detector("f'data_{k}.h5'")
    advice = tool("chunk", "--file", "run/master.h5", "--dataset", "data", "--window", ":,8,8",
                  "--pattern", "random", "--count", "6", "--memory", "1M", "--model")
    run("sh", "-c", advice["findings"][0]["fix_commands"])

    with h5py.File("rechunked/master.h5") as new, h5py.File("run/master.h5") as old:
        assert numpy.array_equal(new["data"], old["data"])
    assert h5py.File("rechunked/data_5.h5")["data"].chunks[0] > 1


def callers():
    """By counts: a line that is always looked at gives its callers their calls' time."""
    weigh(30)
    python("h5py.File('a.h5', 'w')['x'] = numpy.ones((600, 4))")
    profile = profile_python("""import h5py
def rows(table, count):
    return [table[i]
            for i in range(count)]
def both(table):
    rows(table, 500)
    rows(table, 100)
both(h5py.File('a.h5')['x'])""")
    profile.finds("small-calls")

    finding = profile.report["findings"][0]
    site = next(site for site in profile.report["sites"] if site["site"] == finding["site"])
    assert finding["source"] == site["source"] == "return [table[i]"
    assert finding["fix_code"].startswith("table = table[...]")

    nearest = [caller for caller in finding["callers"] if caller["depth"] == 1]
    assert {caller["source"] for caller in nearest} <= {"rows(table, 500)", "rows(table, 100)"}
    assert abs(sum(caller["elapsed_s"] for caller in nearest) / site["elapsed_s"] - 1) < 1e-6
    assert [caller["source"][:5] for caller in finding["callers"]
            if caller["depth"] == 2] == ["both("]


def secrets():
    """A line that may hold one is neither shown nor edited."""
    python("h5py.File('a.h5', 'w')"
           ".create_dataset('x', (64, 2**15), 'f8', chunks=(64, 2**11))[:] = 1")
    profile = profile_python("""import h5py
for row in h5py.File({'token=hunter2': 'a.h5'}.popitem()[1])['x']: pass""")
    profile.finds("cache-too-small")
    assert "hunter2" not in str(profile.report)


def statements_as_typed():
    """With CRLF, a byte order mark, comments and lines that go on."""
    python("h5py.File('a.h5', 'w')"
           ".create_dataset('x', (64, 2**15), 'f8', chunks=(64, 2**11))[:] = 1")
    os.environ.pop("PROGRAM_SERVER", None)
    source = """﻿import h5py as h5  # a (comment
NOTE = \'\'\'h5.File("no")
\'\'\'
with h5.File("a.h5",  # it's here)
             mode = 'r', rdcc_nbytes=2**20,
             ) \\
        as données:
    print(sum(row.sum() for row in données["x"]))""".replace("\n", "\r\n")
    finding, _ = cure(source, "cache-too-small", total("read_calls"), gain=10)
    assert finding["fix_code"].startswith("""with h5.File("a.h5", mode = 'r', rdcc_nbytes=""")
    assert "h5prof --cache" in finding["fix_commands"] and "h5prof" not in finding["fix_code"]


def strides_in_netcdf():
    weigh(10, element_s=1e-6)
    program = """#include <netcdf.h>
#include <stdio.h>
#include <stdlib.h>
static double field[6][40][50];
int main(void)
{
    int nc, axes[3], t, failed = nc_create("a.h5", NC_NETCDF4, &nc);
    nc_def_dim(nc, "z", 30, axes), nc_def_dim(nc, "y", 120, axes + 1),
        nc_def_dim(nc, "x", 100, axes + 2);
    nc_def_var(nc, "t", NC_FLOAT, 3, axes, &t);
    nc_def_var_chunking(nc, t, NC_CHUNKED, (size_t[]){1, 120, 100});
    for (int i = 0; i < 12000; i++) (**field)[i] = i;
    FIRST
    size_t from[] = {2, 1, 0}, many[] = {6, 40, 50};
    ptrdiff_t steps[] = STEPS;
    if ((failed = nc_MOVE_vars_double(nc, t, from, many,
                                      steps, &field[0][0][0]))) abort();
    printf("%g %g", field[5][39][49], field[3][2][1]);
    return nc_close(nc);
}"""
    fill = "static float all[360000]; for (int i = 0; i < 360000; i++) all[i] = i; " \
           "nc_put_var(nc, t, all);"
    for move, steps in ("put", "{5, 1, 1}"), ("put", "{2, 3, 2}"), ("get", "{2, 3, 2}"):
        source = program.replace("MOVE", move).replace("STEPS", steps).replace("FIRST", fill)
        cure(source, "costly-selection", part("library_s"), profile=profile_c, writes="a.h5")


def cache_in_netcdf_fortran():
    cure("""use netcdf
integer :: nc, node, level, temp, k, status
real(8) :: layer(300000) = 1
status = nf90_create('a.h5', nf90_netcdf4, nc)
status = nf90_def_dim(nc, 'node', 300000, node)
status = nf90_def_dim(nc, 'level', 10, level)
status = nf90_def_var(nc, 'temp', nf90_double, [level, node], temp, &
                      chunksizes=[10, 10000])
do k = 1, 10
    status = nf90_put_var(nc, temp, layer * k, [k, 1], [1, 300000])
end do
status = nf90_close(nc)
end""", "shape-mismatch", total("write_calls"), profile=profile_fortran, gain=5, writes="a.h5",
         choose=lambda finding: finding["alternatives"][0], also=["compressible"],
         then=["compressible"])


def unlimited_variables():
    weigh(1, other_s=1e-3)
    python("""import netCDF4
with netCDF4.Dataset('a.h5', 'w') as f:
    f.createDimension('t', None)
    for n in range(200): f.createVariable(f'v{n}', 'i4', 't')[0] = n""")
    extents = calls("H5Dget_space")
    cure("""#include <netcdf.h>
#include <stdio.h>
int main(void)
{
    int nc, value;
    nc_open("a.h5", NC_NOWRITE, &nc);
    for (int n = 0; n < 200; n++) nc_get_var_int(nc, n, &value), printf("%d", value);
}""", "many-objects", extents, profile=profile_c, gain=5)
    cure("""use netcdf
integer :: nc, status, n, values(1)
status = nf90_open('a.h5', NF90_NOWRITE, nc)
do n = 1, 200
    status = nf90_get_var(nc, n, values)
    print *, values
end do
end""", "many-objects", extents, profile=profile_fortran, gain=5)


run_case(globals())
