"""One writer and one reader of /x in a.h5, in each interface that a fix is worded for.

A writer stores the floats of values.bin row by row. A reader prints the sum of the rows that it
reads. Each has slots for the lines of a fix, and uses the names that those lines do. In netCDF
the fill value is 8, as some of the floats are, so that its readers mask them.
"""
import numpy

import readers
from harness import python, runner

C_VALUES = """const char *path = "a.h5";
static float all[@rows@][@columns@], row[@columns@];
"""
C_LOAD = C_VALUES + 'if (!fread(all, sizeof all, 1, fopen("values.bin", "rb"))) abort();\n'
C_WRITES = "@before_loop@\nfor (int i = 0; i < @rows@; i++) {\n@write@\n@each@\n}\n" \
           "@after_loop@\n"
C_READS = """@before_loop@
double sum = 0;
for (int i = 0; i < @rows@; i++) {
    @reopen@
    @read@
    for (int j = 0; j < @columns@; j++) sum += row[j];
    @reclose@
}
@after_loop@
printf("%.0f\\n", sum);"""
C_LISTS = "hid_t fapl = H5Pcreate(H5P_FILE_ACCESS), type = H5T_NATIVE_FLOAT;\n"
C_ROW = "(size_t[]){i, 0}, (size_t[]){1, @columns@}"

FORTRAN_START = """use hdf5
use netcdf
implicit none
character(*), parameter :: path = 'a.h5'
integer(hid_t) :: file, dataset, fapl, dapl, dcpl, type, space, memory, attribute
integer(hsize_t) :: count(2) = [@columns@, 1]
integer :: error, status, i, flags, mode, ncid, varid, axes(2), former, rank = 2
real, save :: all(@columns@, @rows@), row(@columns@)
real(8) :: total = 0
character(16) :: name
"""
FORTRAN_LOAD = "open(9, file='values.bin', access='stream'); read(9) all\n"
FORTRAN_LISTS = """call h5open_f(error)
call h5pcreate_f(H5P_FILE_ACCESS_F, fapl, error)
call h5pcreate_f(H5P_DATASET_ACCESS_F, dapl, error)
call h5pcreate_f(H5P_DATASET_CREATE_F, dcpl, error)
call h5screate_simple_f(2, shape(all, hsize_t), space, error)
call h5screate_simple_f(2, count, memory, error)
type = H5T_NATIVE_REAL; flags = H5F_ACC_RDONLY_F
"""
FORTRAN_SELECT = """call h5sselect_hyperslab_f(space, H5S_SELECT_SET_F, &
    [0_hsize_t, i - 1_hsize_t], count, error)
"""
FORTRAN_WRITES = "@before_loop@\ndo i = 1, @rows@\n@write@\n@each@\nend do\n@after_loop@\n"
FORTRAN_READS = """@before_loop@
do i = 1, @rows@
@reopen@
@read@
total = total + sum(dble(row))
@reclose@
end do
@after_loop@
print '(i0)', nint(total, 8)"""

PYTHON_LOAD = """values = numpy.fromfile('values.bin', 'f4').reshape(@rows@, @columns@)
path, mode, filters = 'a.h5', 'w', {}
chunks = chunksizes = chunkshape = (@chunk_rows@, @chunk_columns@) if @chunk_rows@ else None
"""
PYTHON_WRITES = """@before_loop@
for i in range(@rows@):
    @write@
    @each@
@after_loop@
f.close()"""
PYTHON_READS = """path, mode, key, total = 'a.h5', 'r', 'x', 0
@before_open@
@open@
@find@
@before_loop@
for i in range(@rows@):
    @reopen@
    @read@
    total += row.sum(dtype='f8')
    @reclose@
print(int(total))"""

# The text of each writer, and what its slots have unless a test says otherwise.
WRITERS = {
    "c": (C_LOAD + C_LISTS + """@before_open@
hid_t file = H5Fcreate(path, H5F_ACC_TRUNC, DEFAULT, fapl);
if (@chunk_rows@) OK(H5Pset_chunk(dcpl, 2, (hsize_t[]){@chunk_rows@, @chunk_columns@}));
@settings@
hid_t space = H5Screate_simple(2, (hsize_t[]){@rows@, @columns@}, NULL);
hid_t dataset = H5Dcreate2(file, "x", type, space, DEFAULT, dcpl, dapl);
""" + C_WRITES + "OK(H5Dclose(dataset)); OK(H5Fclose(file));", {
        "write": "move_row(1, dataset, i, @columns@, all[i]);",
        "gzip": "H5Pset_shuffle(dcpl); H5Pset_deflate(dcpl, 9);"}),
    "netcdf-c": (C_LOAD + """int ncid, varid, axes[2];
OK(nc_create(path, NC_NETCDF4, &ncid));
OK(nc_def_dim(ncid, "row", @rows@, &axes[0]));
OK(nc_def_dim(ncid, "column", @columns@, &axes[1]));
OK(nc_def_var(ncid, "x", NC_FLOAT, 2, axes, &varid));
if (@chunk_rows@)
    OK(nc_def_var_chunking(ncid, varid, NC_CHUNKED, (size_t[]){@chunk_rows@, @chunk_columns@}));
OK(nc_put_att_float(ncid, varid, "_FillValue", NC_FLOAT, 1, &(float){8}));
@settings@
""" + C_WRITES + "OK(nc_close(ncid));", {
        "write": f"OK(nc_put_vara(ncid, varid, {C_ROW}, all[i]));",
        "gzip": "nc_def_var_deflate(ncid, varid, 1, 1, 9);"}),
    "fortran": (FORTRAN_START + FORTRAN_LOAD + FORTRAN_LISTS + """@before_open@
call h5fcreate_f(path, H5F_ACC_TRUNC_F, file, error, access_prp=fapl)
if (@chunk_rows@ > 0) &
    call h5pset_chunk_f(dcpl, 2, [integer(hsize_t) :: @chunk_columns@, @chunk_rows@], error)
@settings@
call h5dcreate_f(file, 'x', type, space, dataset, error, dcpl, dapl_id=dapl)
""" + FORTRAN_WRITES + "call h5dclose_f(dataset, error); call h5fclose_f(file, error)", {
        "write": FORTRAN_SELECT
        + "call h5dwrite_f(dataset, type, all(:, i), count, error, memory, space)",
        "gzip": "call h5pset_shuffle_f(dcpl, error); call h5pset_deflate_f(dcpl, 9, error)"}),
    "netcdf-fortran": (FORTRAN_START + FORTRAN_LOAD + """mode = nf90_netcdf4
@open@
@before_open@
status = nf90_def_dim(ncid, 'row', @rows@, axes(2))
status = nf90_def_dim(ncid, 'column', @columns@, axes(1))
status = nf90_def_var(ncid, 'x', nf90_float, axes, varid)
if (@chunk_rows@ > 0) &
    status = nf90_def_var_chunking(ncid, varid, nf90_chunked, [@chunk_columns@, @chunk_rows@])
status = nf90_put_att(ncid, varid, '_FillValue', 8.0)
@settings@
""" + FORTRAN_WRITES + "status = nf90_close(ncid)", {
        "open": "status = nf90_create(path, mode, ncid)",
        "write": "status = nf90_put_var(ncid, varid, all(:, i), [1, i], [@columns@, 1])",
        "gzip": "status = nf90_def_var_deflate(ncid, varid, 1, 1, 9)"}),
    "h5py": (PYTHON_LOAD + """@open@
@settings@
d = f.create_dataset('x', values.shape, 'f4', chunks=chunks, **filters)
""" + PYTHON_WRITES, {
        "open": "f = h5py.File(path, mode)",
        "write": "d[i] = values[i]",
        "gzip": "filters = dict(compression=9, shuffle=True)"}),
    "netcdf": ("import netCDF4\n" + PYTHON_LOAD + """f = netCDF4.Dataset(path, mode)
f.createDimension('row', @rows@), f.createDimension('column', @columns@)
fill_value = 8
@settings@
variable = f.createVariable('x', 'f4', ('row', 'column'), chunksizes=chunksizes,
                            fill_value=fill_value, **filters)
""" + PYTHON_WRITES, {
        "write": "variable[i] = values[i]",
        "gzip": "filters = dict(zlib=True, complevel=9)"}),
    "pytables": ("import tables\n" + PYTHON_LOAD + """@open@
filters = None
@settings@
d = f.create_carray('/', 'x', tables.Float32Atom(), values.shape, filters=filters,
                    chunkshape=chunkshape)
""" + PYTHON_WRITES, {
        "open": "f = tables.open_file(path, mode)",
        "write": "d[i] = values[i]",
        "gzip": "filters = tables.Filters(9)"}),
    "pandas": ("import pandas\n" + PYTHON_LOAD + """@settings@
pandas.DataFrame(values).to_hdf(path, key='x', mode=mode, **filters)""", {
        "gzip": "filters = dict(complevel=9)"}),
    "xarray": ("import xarray\n" + PYTHON_LOAD + """variable = xarray.DataArray(values, name='x')
variable.encoding.update(chunksizes=chunks, _FillValue=8)
@settings@
variable.to_netcdf(path)""", {
        "gzip": "variable.encoding.update(zlib=True, complevel=9)"}),
}

READERS = {
    "c": (C_VALUES + C_LISTS + "unsigned flags = H5F_ACC_RDONLY;\n"
          "@before_open@\n@open@\n@find@\n" + C_READS, {
        "open": "hid_t file = H5Fopen(path, flags, fapl);",
        "find": 'hid_t dataset = H5Dopen2(file, "x", dapl);',
        "read": "move_row(0, dataset, i, @columns@, row);",
        "close": "H5Dclose(dataset), H5Fclose(file);"}),
    "netcdf-c": (C_VALUES + "int ncid, varid, mode = NC_NOWRITE;\n@open@\n@find@\n" + C_READS, {
        "open": "nc_open(path, mode, &ncid);",
        "find": 'OK(nc_inq_varid(ncid, "x", &varid));',
        "read": f"OK(nc_get_vara(ncid, varid, {C_ROW}, row));",
        "close": "nc_close(ncid);"}),
    "fortran": (FORTRAN_START + FORTRAN_LISTS + "@before_open@\n@open@\n@find@\n" + FORTRAN_READS, {
        "open": "call h5fopen_f(path, flags, file, error)",
        "find": "call h5dopen_f(file, 'x', dataset, error, dapl)",
        "read": FORTRAN_SELECT + "call h5dread_f(dataset, type, row, count, error, memory, space)",
        "close": "call h5dclose_f(dataset, error); call h5fclose_f(file, error)"}),
    "netcdf-fortran": (FORTRAN_START + "mode = nf90_nowrite\n@open@\n@find@\n" + FORTRAN_READS, {
        "open": "status = nf90_open(path, mode, ncid)",
        "find": "status = nf90_inq_varid(ncid, 'x', varid)",
        "read": "status = nf90_get_var(ncid, varid, row, [1, i], [@columns@, 1])",
        "close": "status = nf90_close(ncid)"}),
    "h5py": (PYTHON_READS, {
        "open": "f = h5py.File(path, mode)", "find": "d = f['x']", "read": "row = d[i]",
        "close": "f.close()"}),
    "netcdf": ("import netCDF4\n" + PYTHON_READS, {
        "open": "f = netCDF4.Dataset(path, mode)", "find": "variable = f['x']",
        "read": "row = variable[i]", "close": "f.close()"}),
    "pytables": ("import tables\n" + PYTHON_READS, {
        "open": "f = tables.open_file(path, mode)", "find": "d = f.root.x", "read": "row = d[i]",
        "close": "f.close()"}),
    "pandas": ("import pandas\n" + PYTHON_READS, {
        "open": "store = pandas.HDFStore(path, mode)",
        "read": "row = store.select(key, start=i, stop=i + 1).values", "close": "store.close()"}),
    "xarray": ("import xarray\n" + PYTHON_READS, {
        "open": "data = xarray.open_dataset(path)", "read": "row = data.x[i].values",
        "close": "data.close()"}),
}

SLOTS = ("before_open", "find", "settings", "before_loop", "each", "after_loop", "reopen",
         "reclose")


class Data:
    """The values, in values.bin. They compress, but only slowly at gzip's highest level."""

    def __init__(self, rows, columns, chunk=(0, 0), noise=False):
        random = numpy.random.default_rng(1)
        self.values = numpy.cumsum(random.integers(-8, 9, (rows, columns)), axis=1).astype("f4")
        if noise:
            self.values = random.integers(0, 2**30, (rows, columns), "u4").view("f4")

        self.values.tofile("values.bin")
        self.results = {}
        self.sizes = {"rows": rows, "columns": columns, "chunk_rows": chunk[0],
                      "chunk_columns": chunk[1]}

    def run(self, programs, language, lines):
        text, usual = programs[language]
        return runner(language)(text, **dict.fromkeys(SLOTS, "") | self.sizes | usual | lines)

    def write(self, language, **lines):
        """Whatever the lines, the file's readers must get what they did from the first run."""
        profile = self.run(WRITERS, language, lines)
        if language in self.results:
            readers.assert_results("a.h5", self.results[language])
        else:
            self.results[language] = readers.results("a.h5")
        return profile

    def store_for(self, language, options=""):
        """Makes the file for that reader."""
        start = f"values = numpy.fromfile('values.bin', 'f4').reshape({self.values.shape})\n"
        if language == "pandas":
            python(start + "import pandas\n"
                   "pandas.DataFrame(values).to_hdf('a.h5', key='x', mode='w')")
        else:
            python(start + "h5py.File('a.h5', 'w').create_dataset('x', data=values, %s)" % options)

    def read(self, language, **lines):
        """The reader must get the right sum."""
        profile = self.run(READERS, language, lines)
        assert int(profile.printed) == self.values.sum(dtype="f8"), lines
        return profile
