#!/usr/bin/env bats
# Other software reads h5rewrite's copy as it did the original.
load common
load rewriting

# ncdump's first line names the file.
same_in_netcdf() { cmp <(ncdump "$1" | sed 1d) <(ncdump "$2" | sed 1d); }

# copy_and_compress SAMPLE...: both copies of each hold the same as it does.
copy_and_compress() {
    for sample; do
        echo "== $sample"
        rewrite "$sample" copy --force
        same "$sample" copy
        rewrite "$sample" copy --force --filter shuffle+gzip:1
        same "$sample" copy
        shrink "$sample" copy --force
    done
}

# bats test_tags=any-build,long
@test "every sample file is copied, and compressed anew" {
    need_samples
    need_plugins
    copy_and_compress "$SAMPLES"/*.{nc,h5,hdf5,mat}
}

# bats test_tags=long
@test "so is anndata's, which has lzf" {
    need_samples
    need_lzf_plugin
    copy_and_compress "$SAMPLES"/*.h5ad
}

# bats test_tags=long
@test "netCDF reads its samples after a rechunk" {
    need_samples
    rewrite "$SAMPLES/cmip6_ukesm.nc" a.nc --dataset noy --chunk :,4,4
    rewrite "$SAMPLES/cloud_top_height.nc" b.nc --dataset HT --chunk 9,: --page-size 8KiB

    same_in_netcdf "$SAMPLES/cmip6_ukesm.nc" a.nc
    same_in_netcdf "$SAMPLES/cloud_top_height.nc" b.nc
    ncdump -hs a.nc | grep 'noy:_ChunkSizes = 12, 4, 4'
}

# bats test_tags=long
@test "a netCDF file keeps its odd variables, and what h5py added to it" {
    py "import netCDF4
with netCDF4.Dataset('a.nc', 'w') as f:
    f.createDimension('x', 6), f.createDimension('t', None)
    f.createVariable('x', 'f4', ('t', 'x'))[:] = np.ones((5, 6))
    f.createVariable('name', str, ('x',))[2] = 'two'
    f.createGroup('g').createVariable('v', 'i2', ('t',))[:] = range(5)"
    rewrite a.nc b.nc --filter gzip --dataset x --chunk 5x2
    chunk --file b.nc --dataset x --model --format json | holds '.parameters.chunk == [5, 2]'
    same_in_netcdf a.nc b.nc
    py "import netCDF4; netCDF4.Dataset('b.nc', 'a')['x'][5] = 2"

    py "f = h5py.File('a.nc', 'a')
f['half'], f['soft'], f.attrs['r'] = np.ones(3, 'f2'), h5py.SoftLink('/g'), f['g/v'].ref"
    rewrite a.nc c.nc --dataset g/v --chunk 2
    same a.nc c.nc
}

# bats test_tags=long
@test "netCDF strings are rechunked around their holes" {
    py "import netCDF4
with netCDF4.Dataset('a.nc', 'w') as f:
    f.createDimension('x', 10)
    f.createVariable('s', str, ('x',), chunksizes=(4,), fill_value='none')[5] = 'five'"

    for chunk in 10 3 contiguous; do
        rewrite a.nc b.nc --force --dataset s --chunk $chunk
        py "import netCDF4
assert list(netCDF4.Dataset('b.nc', 'a')['s'][:]) == ['none'] * 5 + ['five'] + ['none'] * 4"
    done
}

@test "MATLAB's file keeps its header and its cells" {
    # hdf5storage 0.1 uses names that NumPy 2 has dropped.
    local start='np.unicode_, np.string_, np.chararray = np.str_, np.bytes_, np.char.chararray
import hdf5storage'
    py "$start
hdf5storage.savemat('a.mat', {'m': np.eye(99), 'c': np.array([np.ones(3), 'text'], object)})"
    rewrite a.mat b.mat --dataset m --chunk 9x9 --filter gzip

    cmp -n 512 a.mat b.mat
    py "$start
a, b = hdf5storage.loadmat('a.mat'), hdf5storage.loadmat('b.mat')
assert (a['m'] == b['m']).all() and repr(a['c']) == repr(b['c'])"
}

# bats test_tags=long
@test "anndata reads its sample" {
    need_samples
    need_lzf_plugin
    rewrite "$SAMPLES/anndata_0.7.8.h5ad" b.h5ad --filter shuffle+gzip:1

    py "import anndata
a, b = anndata.read_h5ad('$SAMPLES/anndata_0.7.8.h5ad'), anndata.read_h5ad('b.h5ad')
assert a.obs.equals(b.obs) and a.var.equals(b.var) and a.to_df().equals(b.to_df())"
}

# bats test_tags=long
@test "pandas' queries give the same rows, since a glob leaves indexes alone and says so" {
    py "import pandas
frame = pandas.DataFrame({'id': np.random.default_rng(1).permutation(300000), 'v': 0.5})
frame.to_hdf('a.h5', key='t', format='table', data_columns=['id'])
frame[:99].to_hdf('a.h5', key='fixed')"
    rewrite a.h5 b.h5 --chunk 1000 --filter shuffle+gzip:1
    holds 'any(.notes[]; test("Skipped.*PyTables index"))' result.json

    py "import pandas
for key, where in [('t', 'id > 1000 & id < 1900'), ('fixed', None)]:
    a, b = (pandas.read_hdf(path, key, where=where) for path in ('a.h5', 'b.h5'))
    assert len(a) and a.equals(b)"
    refused_early 1 'PyTables index' a.h5 c.h5 --dataset /t/_i_table/id/sorted --chunk 1x99
}
