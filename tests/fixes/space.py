"""space.py CASE: the fixes that make a file smaller."""
import os

import numpy as np
import readers
from as_printed import cure, profile_c, profile_fortran, profile_python
from harness import Fix, python, run, run_case, tool
from pairs import note_use

START = """import numpy as np
values = (np.arange(17 * 2**18) // 7 % 1000).astype('f4').reshape(17, 512, 512)
"""

C_START = """#include <hdf5.h>
#include <netcdf.h>
static float frame[512 * 512];
static void make(int t) { for (int i = 0; i < 512 * 512; i++) frame[i] = t + i / 7 % 1000; }
int main(void)
{
"""
FORTRAN_START = """use hdf5
use netcdf
integer(hid_t) :: file, dataset, dcpl, space
integer :: error, status, ncid, varid, axes(3), i
real, save :: values(512, 512, 17)
do i = 1, 512
    values(i, :, :) = i / 7
end do
"""


def shrinks(source, **more):
    """The pasted setting saves what was promised, and changes nothing for the file's readers."""
    sizes = []
    write = more.pop("profile", profile_python)

    def profile(program):
        result = write(program)
        result.file_bytes = os.path.getsize("a.h5")
        sizes.append(result.file_bytes)
        return result

    finding, _ = cure(source, "compressible", lambda result: result.file_bytes, profile=profile,
                      **{"writes": "a.h5", "then": "boost", **more})
    assert 0.9 < finding["saving_bytes"] / (sizes[0] - sizes[1]) < 1.1, (finding, sizes)
    assert finding["saving_s"] is None and finding["added_s"] > 0 and not finding["minor"]
    assert finding["fix_commands"] is None, finding
    return finding


def in_h5py():
    start = START + "import h5py\nwith h5py.File('a.h5', 'w') as out:\n"
    finding = shrinks(start + "    out['frames'] = values")
    assert "out.create_dataset('frames', data=values, " in finding["fix_code"]

    shrinks(start + """    frames = out.create_dataset('frames', values.shape, 'f4')
    for t in range(17): frames[t] = values[t]""")
    shrinks(start + """    out.create_dataset('frames', values.shape, 'f4')
    out['frames'][:] = values""")
    shrinks(start + "    out.create_dataset('frames', values.shape, 'f4')[:] = values")


def unsafe():
    """A line that makes scalars too would fail with a filter, and writes across the chunks would
    compress each again and again."""
    start = START + "import h5py\nwith h5py.File('a.h5', 'w') as out:\n"
    for body in ("    for name, value in dict(x=values, rate=3).items(): out[name] = value",
                 """    x = out.create_dataset('x', values.shape, 'f4')
    for _ in range(2): x[...] = values"""):
        with profile_python(start + body).fix("compressible") as fix:
            copy = fix.rewrite()
        assert 4 * os.path.getsize(copy) < os.path.getsize("a.h5")
        readers.assert_results(copy, readers.results("a.h5"))

    profile_python(start + "    out['x'] = values\n    out['x'].id.get_offset()").finds()
    noise = "    out['x'] = np.random.default_rng(1).random(values.shape, 'f4')"
    profile_python(start + noise).finds()
    profile_python(start + "    out['x'] = values[:4]").finds()


def in_pandas():
    start = START + "import pandas as pd\ntable = pd.DataFrame(values.reshape(-1, 64))\n"
    shrinks(start + "table.to_hdf('a.h5', key='x', mode='w')")
    shrinks(start + """with pd.HDFStore('a.h5', 'w', complib='blosc', complevel=0) as store:
    store.put('x', table[:30000], format='table', index=False)
    store.put('y', table[30000:], format='table', index=False)""")


def libraries():
    for source in ("""import h5netcdf
with h5netcdf.File('a.h5', 'w') as out:
    out.dimensions = dict(zip('tyx', values.shape))
    out.create_variable('v', tuple('tyx'), 'f4')[...] = values""", """import netCDF4
with netCDF4.Dataset('a.h5', 'w') as out:
    for name, length in zip('tyx', values.shape): out.createDimension(name, length)
    v = out.createVariable('v', 'f4', tuple('tyx'), contiguous=True, fill_value=False)
    for t in range(17): v[t] = values[t]""", """import tables as tb
with tb.open_file('a.h5', 'w') as out:
    v = out.create_earray('/', 'v', tb.Float32Atom(), (0, 512, 512))
    for t in range(17): v.append(values[t:t + 1])""", """import xarray as xr
maps = xr.Dataset({f'band{t}': (tuple('yx'), values[t]) for t in range(17)})
maps.to_netcdf('a.h5', encoding={name: {'_FillValue': None} for name in maps})""",
                   """import xarray as xr
kinds = {'temp': 'f8', 'te': 'f4', 't': 'i4'}  # each name starts the one before it
maps = xr.Dataset({name: (tuple('zyx'), values.astype(kind)) for name, kind in kinds.items()})
maps.to_netcdf('a.h5', encoding={name: {'_FillValue': None} for name in maps})""",
                   """import anndata
anndata.AnnData(values.reshape(512, -1)).write_h5ad('a.h5')"""):
        shrinks(START + source)


def compiled():
    shrinks(C_START + """hid_t file = H5Fcreate("a.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
hid_t space = H5Screate_simple(3, (hsize_t[]){17, 512, 512}, NULL);
hid_t memory = H5Screate_simple(3, (hsize_t[]){1, 512, 512}, NULL);
hid_t dcpl = H5Pcreate(H5P_DATASET_CREATE);
/* paste */
hid_t d = H5Dcreate2(file, "v", H5T_NATIVE_FLOAT, space, H5P_DEFAULT, dcpl, H5P_DEFAULT);
for (hsize_t t = 0; t < 17; t++) {
    make(t);
    hsize_t start[] = {t, 0, 0}, count[] = {1, 512, 512};
    H5Sselect_hyperslab(space, H5S_SELECT_SET, start, NULL, count, NULL);
    H5Dwrite(d, H5T_NATIVE_FLOAT, memory, space, H5P_DEFAULT, frame);
}
H5Dclose(d), H5Fclose(file);
}""", profile=profile_c)

    shrinks(C_START + """int ncid, varid, axes[3];
nc_create("a.h5", NC_NETCDF4, &ncid);
nc_def_dim(ncid, "t", NC_UNLIMITED, axes);
nc_def_dim(ncid, "y", 512, axes + 1), nc_def_dim(ncid, "x", 512, axes + 2);
nc_def_var(ncid, "v", NC_FLOAT, 3, axes, &varid);
/* paste */
for (size_t t = 0; t < 17; t++)
    make(t), nc_put_vara(ncid, varid, (size_t[]){t, 0, 0}, (size_t[]){1, 512, 512}, frame);
nc_close(ncid);
}""", profile=profile_c)

    shrinks(FORTRAN_START + """call h5open_f(error)
call h5fcreate_f('a.h5', H5F_ACC_TRUNC_F, file, error)
call h5screate_simple_f(3, shape(values, hsize_t), space, error)
call h5pcreate_f(H5P_DATASET_CREATE_F, dcpl, error)
! paste
call h5dcreate_f(file, 'v', H5T_NATIVE_REAL, space, dataset, error, dcpl)
call h5dwrite_f(dataset, H5T_NATIVE_REAL, values, shape(values, hsize_t), error)
call h5dclose_f(dataset, error); call h5fclose_f(file, error)
end""", profile=profile_fortran)

    shrinks(FORTRAN_START + """status = nf90_create('a.h5', nf90_netcdf4, ncid)
status = nf90_set_fill(ncid, nf90_nofill, i)
status = nf90_def_dim(ncid, 'x', 512, axes(1))
status = nf90_def_dim(ncid, 'y', 512, axes(2))
status = nf90_def_dim(ncid, 't', 17, axes(3))
status = nf90_def_var(ncid, 'v', nf90_float, axes, varid)
! paste
status = nf90_put_var(ncid, varid, values)
status = nf90_close(ncid)
end""", profile=profile_fortran)


def nwb():
    read = """import pynwb, zlib
with pynwb.NWBHDF5IO('a.h5') as io: print(zlib.crc32(io.read().acquisition['x'].data[:]))
print(pynwb.validate(path='a.h5'))"""
    source = START + """import datetime, pynwb
time = datetime.datetime(2020, 1, 1, tzinfo=datetime.timezone.utc)
session = pynwb.NWBFile('rest', 'id', time, file_create_date=time)
data = values
# paste
session.add_acquisition(pynwb.TimeSeries(name='x', data=data, unit='V', rate=1.0))
with pynwb.NWBHDF5IO('a.h5', 'w') as io: io.write(session)
""" + read
    shrinks(source, writes=None)

    program_python = os.environ["PROGRAM_PYTHON"]
    printed = run(program_python, "-c", source)
    run("h5rewrite", "--auto", "a.h5", "b.h5")
    assert 4 * os.path.getsize("b.h5") < os.path.getsize("a.h5")
    assert run(program_python, "-c", read.replace("a.h5", "b.h5")) == printed


def narrow():
    random = np.random.default_rng(1)
    for values, misfit in ((random.integers(0, 999, 10**6).astype("f8"), 0.5),
                           (np.append(random.random(10**6, "f4"), np.nan).astype("f8"), 0.1)):
        np.save("values.npy", values)
        store = "values = numpy.load('values.npy')\n%s\nh5py.File('a.h5', 'w')['x'] = %s"
        python(store % ("", "values"))
        before_bytes = os.path.getsize("a.h5")
        finding = tool("overhead", "--file", "a.h5")["findings"][-1]
        assert finding["code"] == "wide-type"

        lines = note_use(Fix(finding).text)
        python(store % (lines, "narrow"))
        assert 0.99 < finding["saving_bytes"] / (before_bytes - os.path.getsize("a.h5")) < 1.01

        try:
            python(store % (f"values[7] = {misfit}\n{lines}", "narrow"))
        except AssertionError as error:
            assert "does not fit" in str(error)
        else:
            raise AssertionError("a value that does not fit was stored")


run_case(globals())
