#!/usr/bin/env bats
# bats file_tags=core
load common
CLASSIC=$ROOT/tests/fixtures/classic

# moves FILE DATASET WINDOW CACHE BYTES CALLS: on a sample file, measured and modelled.
moves() {
    for how in --quiet --model; do
        chunk $how --file "$SAMPLES/$1" --dataset "$2" --window "$3" --cache "$4" --slots 521 \
            --format json |
            holds ".results[0] | .read_bytes == $5 and .read_calls == $6 and (.estimated | not)"
    done
}

# as_traced FILE CALLS BYTES PATTERN: the first row's two fields are strace's totals.
as_traced() {
    holds ".results[0] | .$2 == $(strace_calls "$4") and .$3 == $(strace_bytes "$4")" "$1"
}

# bats test_tags=mpi
@test "chunk gives the classic table and data files" {
    echo mine >chunk.h5
    chunk >table.txt

    diff table.txt "$CLASSIC/chunk.txt"
    for data in x-{rowmaj,diag}-{rd,wr}.dat; do cmp "$data" "$CLASSIC/$data"; done
    [ "$(cat chunk.h5)" = mine ]

    chunk --model | diff - table.txt
}

# bats test_tags=long
@test "x-gnuplot writes four plots without a display, in each format, from anywhere" {
    chunk --plot "a b" >/dev/null
    echo 'load "x-gnuplot"' | env -C "a b" gnuplot
    for format in png pdf ps; do gnuplot -e "format='$format'" "a b/x-gnuplot"; done

    for plot in "a b"/x-{rowmaj,diag}-{rd,wr}.{svg,png,pdf,ps}; do [ -s "$plot" ]; done
    grep -q 'cache 25 chunks, 521 slots, w0 = 0<' "a b/x-diag-rd.svg"
    run -2 gnuplot -e "format='gif'" "a b/x-gnuplot"
}

# bats test_tags=mpi
@test "the driver's counts equal strace's" {
    py "f = h5py.File('a.h5', 'w')
f.create_dataset('x', data=np.arange(6e4).reshape(200, 300), chunks=(50, 70))"
    traced pread64 chunk --file a.h5 --dataset x --window 7x300 --cache 60k --format json >a.json
    as_traced a.json read_calls read_bytes 'a.h5>.*= 28000$'

    traced pread64,pwrite64 \
        chunk --shape 200x300 --chunk 51x71 --window 7x300 --cache 8k --fresh --format json >b.json
    as_traced b.json write_calls written_bytes 'pwrite.*= 3621$'
    as_traced b.json read_calls read_bytes 'pread.*= 3621$'
}

@test "real files give the known bytes and calls, measured and modelled" {
    need_samples
    moves cmip6_ukesm.nc noy 12x1x144 64KiB 8008923 468
    moves cmip6_ukesm.nc noy 12x1x144 1MiB 205357 12
    moves cloud_top_height.nc HT 1x500 200000 58406700 600
    moves cloud_top_height.nc HT 1x500 1MiB 194689 2
    moves matlab_v73.mat var1 1x128 64KiB 15910528 256
}

# bats test_tags=mpi
@test "writes go to a scratch copy, and compression does not hide thrashing" {
    py "f = h5py.File('a.h5', 'w')
f.create_dataset('g/x', data=np.zeros((100, 100)), chunks=(50, 50), compression='gzip')"
    cp a.h5 before.h5

    chunk --file a.h5 --dataset g/x --window 1,: --op read,write --cache 1chunks --format json |
        holds '[.results[] | .efficiency] == [0.02, 0.01] and .results[1].write_calls == 200'
    cmp a.h5 before.h5
    [ ! -e x-gnuplot ]
}

@test "a wrong or missing dataset lists the candidates" {
    py "f = h5py.File('a.h5', 'w')
f.create_dataset('g/x', (9, 9), chunks=(3, 3)); f['plain'] = [1]; f['lost'] = h5py.SoftLink('/no')"

    refused 2 '/g/x (9x9)' chunk --file a.h5
    for name in y g g/y/z lost; do refused 2 '/g/x (9x9)' chunk --file a.h5 --dataset $name; done
}

@test "a huge made-up dataset is written only where the windows go" {
    chunk --shape 1000000x1000000 --chunk 100x100 --window 100x150 --count 4 --format json |
        holds '.results[0] | .read_calls == 6 and .efficiency == 1'
}

@test "variable-length data is read, with no efficiency" {
    py "h5py.File('a.h5', 'w').create_dataset('s', data=['a', 'bc'] * 50, chunks=(10,))"

    chunk --file a.h5 --dataset s --format json |
        holds '.results[0] | .read_calls >= 10 and .efficiency == null'
    chunk --file a.h5 --dataset s --model --format json |
        holds '.results[0].estimated | test("read_bytes") and test("read_calls")'
    refused 1 variable-length chunk --file a.h5 --dataset s --op write
}

@test "chunk refuses bad input" {
    refused 2 --w0 chunk --w0 0.5abc
    refused 2 --w0 chunk --w0 0,9
    refused 2 --shape chunk --shape 0x5
    refused 2 'too large' chunk --shape 99999999999x99999999999
    refused 2 '3 axes' chunk --window 1x1x1
    refused 2 '4 GiB' chunk --shape 99999x99999 --chunk 99999x99999
    refused 2 --type chunk --type f33
    refused 2 --filter chunk --filter gzip:11
    refused 2 nonsense chunk --nonsense

    echo 'text, and more of it' >text
    refused 1 'not an HDF5 file' chunk --file text --dataset x
    refused 1 'No such file' chunk --file absent
    refused 1 'filter 32123' chunk --filter 32123
}

@test "a missing filter plugin stops a measurement but not the model" {
    py "f = h5py.File('a.h5', 'w')
f.create_dataset('x', data=np.zeros(9000), chunks=(1000,), compression='lzf')"

    refused 1 'filter 32000 (lzf)' chunk --file a.h5 --dataset x
    chunk --file a.h5 --dataset x --advise --format json | holds '.results[0].read_calls == 9'
}

# bats test_tags=long
@test "a netCDF file gets the cache of the version that wrote it" {
    py "import netCDF4
with netCDF4.Dataset('a.nc', 'w') as f:
    f.createDimension('x', 2**25)
    for name, length in ('small', 2**10), ('large', 17 * 2**20):
        f.createVariable(name, 'u1', ('x',), chunksizes=(length,), zlib=True)[0] = 1"

    cache_of() {
        chunk --file a.nc --dataset "$1" --window 1 --count 1 --model --format json |
            jq -er '.results[0] | "\(.cache_bytes) \(.slots) \(.w0)"'
    }
    mark() { py "h5py.File('a.nc', 'r+').attrs['_NCProperties'] = $1"; }

    for name in small large; do
        py "import netCDF4; print(*netCDF4.Dataset('a.nc')['$name'].get_var_chunk_cache())" >real
        cache_of $name | diff real -
    done

    # The figures are what nc_get_var_chunk_cache gives in each version.
    for version in 4.9.3 4.10.1 5.0.0-rc1; do
        mark "np.bytes_('version=2,netcdf=$version,hdf5=1.14.6')"
        [ "$(cache_of small), $(cache_of large)" = '67108864 1000 0.75, 67108864 1000 0.75' ]
    done
    overhead --file a.nc --format json | holds '.notes | any(test("64 MiB and 1,000 slots for"))'

    for value in "np.bytes_('version=2,netcdf=4.9.2,hdf5=1.14.6')" '[4, 10]' \
        "np.bytes_('version=2,h5netcdf=5.0.0')"; do
        mark "$value"
        [ "$(cache_of small), $(cache_of large)" = '16777216 4133 0.75, 67108864 4133 0.75' ]
    done
}

# bats test_tags=any-build,long
@test "a cache that is advised from a sample also does for windows that straddle chunks" {
    # The first windows lie within one chunk along the slowest axis, and most others in two.
    set -- chunk --shape 1947x2290x2394 --chunk 69x51x48 --type f32 --filter gzip --window 36,1,44
    "$@" --advise --format json | jq .advice.cache >cache.json
    holds '.sampled' cache.json

    read -ra cache < <(jq -r '"--cache \(.bytes) --slots \(.slots) --w0 \(.w0)"' cache.json)
    "$@" "${cache[@]}" --model --exact --format json |
        holds ".results[0].read_calls == $(jq -e '.patterns[0].read_calls' cache.json)"
}
