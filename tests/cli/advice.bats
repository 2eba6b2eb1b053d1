#!/usr/bin/env bats
load common
load profiling

# cured CODE BEFORE CALLS OPTION...: the finding is the only one, the filter BEFORE is true of the
# row, and with the advised cache that many reads are measured.
cured() {
    local code=$1 before=$2 calls=$3 advised
    shift 3
    set -- --cache 1MiB --slots 521 "$@" --format json

    # With --advise, the search for chunks goes by this machine's speed.
    chunk "$@" --model | holds "[.findings[].code] == [\"$code\"] and (.results[0] | $before)"

    chunk "$@" --advise >advice.json
    read -ra advised < <(
        jq -r '.advice.cache | "--cache \(.bytes) --slots \(.slots) --w0 \(.w0)"' advice.json
    )
    chunk "$@" "${advised[@]}" | holds ".results[0].read_calls == $calls and .findings == []"
}

# Datasets in planes, which windows of 8x8x64 cut across.
PLANES="data=np.ones((64, 96, 64), 'f4'), chunks=(64, 96, 1)"
ACROSS=(--window 8x8x64 --memory 512k --cache 256k --format json)

planes_in_netcdf() {
    py "import netCDF4
with netCDF4.Dataset('n.nc', 'w') as f:
    for name, size in zip('tyx', (64, 96, 64)): f.createDimension(name, size)
    f.createVariable('v', 'f4', tuple('tyx'), zlib=True, chunksizes=(64, 96, 1))[:] = 1"
}

@test "a chunk larger than the cache" {
    cured chunk-exceeds-cache '.read_calls == 108' 1 --shape 8x30x9x717 --type f32 \
        --chunk 4x30x9x717 --filter gzip --window 1x1x1x717 --count 108
    holds '.advice.cache.bytes <= 4194304' advice.json
}

# bats test_tags=long
@test "a cache too small for a row of chunks, to the byte" {
    set -- --shape 128x10000 --type f32 --chunk 64x1000 --window 1x10000
    cured cache-too-small '.read_calls == 1280' 20 "$@"
    holds '.advice.cache | .edge_bytes == 2560000 and .bytes < 3200000' advice.json

    chunk "$@" --cache 2559999,2560000 --format json |
        holds '[.results[].read_calls] == [1280, 20]'
}

# bats test_tags=long
@test "slot collisions" {
    cured slot-collisions '.read_calls == 64402' 1024 \
        --shape 64x8192 --type f32 --chunk 64x8 --window 1x8192 --cache 64MiB
}

# bats test_tags=long
@test "a bypassed cache, whose bytes are ideal" {
    [ "$(hdf5_major)" != 2 ] || skip 'HDF5 2 sieves these reads, so there is nothing to cure'
    cured cache-bypassed '.read_calls == 400000' 4 \
        --shape 100000x40 --type f32 --chunk 100000x10 --window :,:
}

# bats test_tags=long
@test "a shape that no affordable cache makes up for" {
    set -- --shape 256x192x64 --type i16 --filter gzip --window 32x32x64 \
        --cache 1MiB --memory 1MiB --format json

    chunk "$@" --chunk 256x192x1 --advise >advice.json
    holds '.results[0].read_calls == 3072 and [.findings[].code] == ["shape-mismatch"]
        and .advice.rechunk.bytes <= 1048576' advice.json

    chunk "$@" --chunk "$(jq -ec .advice.rechunk.chunk advice.json)" |
        holds '.results[0].read_calls <= 48 and .findings == []'
}

# bats test_tags=long
@test "part-written chunks that are evicted and read back" {
    cured cache-too-small '.write_calls == 320 and (.estimated | test("written_bytes"))' 0 \
        --shape 20x400x400 --type f32 --chunk 10x100x100 --filter gzip:1 --window 1x400x400 --fresh
    holds '.advice.cache.bytes <= 8388608' advice.json
}

@test "w0 = 1 outgrows its limit, and is never advised" {
    chunk --shape 4000x4000 --chunk 200x200 --window 1x4000 --pattern random --count 100 \
        --cache 400k --slots 10007 --w0 1 --advise --format json |
        holds 'any(.findings[]; .code == "cache-unbounded")
            and .advice.cache.w0 < 1 and .advice.already_good == false'
}

# bats test_tags=any-build,long
@test "a healthy workload has no findings, and is told so" {
    need_no_sanitizer # which distorts the costs that advice weighs
    set -- --shape 1000x1000 --type f32 --chunk 250x250 --window 250x250 --filter gzip --advise

    chunk "$@" --format json |
        holds '.findings == [] and .advice.already_good and .advice.rechunk == null'
    chunk "$@" | grep 'already good'
}

# bats test_tags=any-build,long
@test "a year of hourly maps gets a shape that helps both patterns, from a sample" {
    need_no_sanitizer # which distorts the costs that advice weighs
    chunk --shape 8760x721x1440 --type f32 --chunk 137x23x45 --window :,1,1 --window 1,:,: \
        --cache 1M --advise --format json >advice.json

    holds 'all(.results[]; .sampled)' advice.json
    holds '.advice.rechunk | .sampled and .bytes <= 268435456
        and (.chunk | .[0] * .[1] * .[2] * 4 >= 8192)' advice.json
    for pattern in 0 1; do
        holds ".advice | .rechunk.patterns[$pattern].predicted_s * 3
            < .present.patterns[$pattern].predicted_s" advice.json
    done
}

# bats test_tags=any-build,long
@test "the model answers for a terabyte, with the causes of evictions" {
    chunk --shape 1048576x1048576 --chunk 1024x1024 --window 512x1048576 --cache 1G --slots 521 \
        --model -v --format json 2>log |
        holds '.results[0] | .sampled == false and .hits + .misses == 2097152
            and .collision_evictions > 0 and .capacity_evictions == 0'
    grep -q 'entry size 1 MiB, capacity 1024, entries used 521, slots used 521 of 521 ->file' log
}

# bats test_tags=long
@test "a pasted rewrite gives the advised chunks, in HDF5 and netCDF files" {
    py "h5py.File('a b.h5', 'w').create_dataset('x y', $PLANES, compression='gzip')"
    planes_in_netcdf

    for input in 'a b.h5:x y' n.nc:v; do
        chunk --file "${input%:*}" --dataset "${input#*:}" "${ACROSS[@]}" --advise >advice.json
        paste_fix '.advice.rechunk.fix | split("\n")[0]' advice.json

        chunk --file ./*.rechunked.* --dataset "${input#*:}" --model --format json |
            holds ".parameters.chunk == $(jq -ec .advice.rechunk.chunk advice.json)"
        rm ./*.rechunked.*
    done
}

# bats test_tags=long
@test "a pasted cache setting works in h5py, netCDF and C" {
    planes_in_netcdf
    chunk --file n.nc --dataset v --window 8x8x64 --cache 256k --advise --format json >advice.json
    jq -er .advice.cache.fix advice.json >fix
    bytes=$(jq -e .advice.cache.bytes advice.json)

    py "$(grep h5py fix); assert f['v'].id.get_access_plist().get_chunk_cache()[1] == $bytes"
    py "import netCDF4; variable = netCDF4.Dataset('n.nc')['v']
$(grep netCDF4 fix)
assert variable.get_var_chunk_cache()[0] == $bytes"

    cat >fix.c <<END
#include <hdf5.h>
#include <netcdf.h>
int main(void) {
    size_t h5_bytes, nc_bytes;
    int ncid, varid;
    hid_t dapl = H5Pcreate(H5P_DATASET_ACCESS);
    if (nc_open("n.nc", NC_NOWRITE, &ncid) || nc_inq_varid(ncid, "v", &varid)) return 1;
    $(grep ';' fix)
    H5Pget_chunk_cache(dapl, NULL, &h5_bytes, NULL);
    nc_get_var_chunk_cache(ncid, varid, &nc_bytes, NULL, NULL);
    return h5_bytes != $bytes || nc_bytes != $bytes;
}
END
    read -ra flags < <(pkg-config --cflags --libs hdf5-serial netcdf)
    cc fix.c "${flags[@]}" -o fixed
    ./fixed
}

# bats test_tags=long
@test "--verify measures the calls that were predicted" {
    py "h5py.File('a.h5', 'w').create_dataset('x', $PLANES, compression='gzip')"
    chunk --file a.h5 --dataset x "${ACROSS[@]}" --verify |
        holds '.advice.verified | map(.setting) == ["present", "cache", "rechunk"]
            and all(.[]; .predicted_calls == .measured_calls and .measured_s > 0)'
}

@test "datasets without chunks are told why the cache does not apply" {
    py "f = h5py.File('a.h5', 'w')
f['contiguous'] = np.zeros(9)
f['scalar'] = 1
f.create_dataset('empty', (0, 3), maxshape=(None, 3))
layout = h5py.VirtualLayout((9,), 'f8'); layout[:] = h5py.VirtualSource(f['contiguous'])
f.create_virtual_dataset('virtual', layout)
p = h5py.h5p.create(h5py.h5p.DATASET_CREATE); p.set_layout(h5py.h5d.COMPACT)
f.create_dataset('compact', (4,), dcpl=p)"

    for kind in contiguous scalar empty virtual compact; do
        chunk --file a.h5 --dataset $kind --advise |
            grep -E "does not apply, because '/$kind' is (a )?$kind"
    done
}

# bats test_tags=any-hdf5
@test "a study has its three plots" {
    chunk --shape 128x10000 --type f32 --chunk 64x1000 --window 1,: --cache 1M --plot p >/dev/null
    gnuplot p/x-gnuplot

    grep -q 'cliff 2.44 MiB' p/x-cache.svg
    [ -s p/x-heat.svg ]
    [ "$(awk 'NF { print $5 }' p/x-grid.dat | sort -u)" = 64 ]
}

# bats test_tags=any-build,long
@test "a sample of a dataset with holes still finds its thrashing" {
    py "f = h5py.File('a.h5', 'w')
d = f.create_dataset('x', (40000, 10000), 'f4', chunks=(100, 100), compression='gzip')
d[36000:37000] = np.ones((1000, 10000), 'f4')"

    chunk --file a.h5 --dataset x --window 1,: --cache 1M --advise --format json |
        holds '.results[0].read_calls == 100000 and [.findings[].code] == ["cache-too-small"]
            and .advice.cache.edge_bytes >= 4000000'
}

# bats test_tags=long
@test "a rewrite names the file behind a link, and may need a plugin" {
    py "f = h5py.File('a.h5', 'w')
for name in ('gzip', 'lzf'): f.create_dataset(name, $PLANES, compression=name)
h5py.File('l.h5', 'w')['e'] = h5py.ExternalLink('a.h5', '/gzip')"

    chunk --file l.h5 --dataset e "${ACROSS[@]}" |
        holds '.findings[0].fix | test("h5rewrite --dataset /gzip --chunk [^ ]* [^ ]*a.h5")'

    need_lzf_plugin
    chunk --file a.h5 --dataset lzf --model "${ACROSS[@]}" >advice.json
    paste_fix '.findings[0].fix | split("\n")[0]' advice.json
    h5diff a.h5 a.rechunked.h5
}

# bats test_tags=any-build,long
@test "advice says what it assumed, and never calls good what it then betters" {
    need_no_sanitizer # which distorts the costs that advice weighs
    py "f = h5py.File('a.h5', 'w')
f.create_dataset('x', data=np.ones(2**19), chunks=(2**16,), compression=1)"
    h5prof --trace t -- "$PYTHON" -c "import h5py
d = h5py.File('a.h5')['x']; [d[:] for _ in range(30)]" 2>log
    chunk --trace t --advise >whole
    tr -s ' \n' ' ' <whole | grep 'a cache that holds the whole dataset'

    chunk --shape 30000 --chunk 1 --window : --advise >bettered
    grep -q 'Better still' bettered
    run -1 grep 'already good' bettered
}

# bats test_tags=long
@test "an advised rewrite leaves holes empty, and --verify stays small there" {
    py "f = h5py.File('a.h5', 'w')
f.create_dataset('x', (60000, 60000), 'f4', chunks=(128, 128))[0, 0] = 1"

    chunk --file a.h5 --dataset x --count 8 --verify --format json >advice.json
    holds 'all(.advice.verified[]; .predicted_calls == .measured_calls)' advice.json

    paste_fix '.advice.rechunk.fix | split("\n")[0]' advice.json
    holds ".advice.rechunk.stored_bytes + 99999 > $(stat -c %s a.rechunked.h5)" advice.json
}

# bats test_tags=long
@test "a program that moves whole chunks itself keeps their shape" {
    py "h5py.File('a.h5', 'w').create_dataset('x', data=np.ones(30000), chunks=(1,))"
    counted 10 h5prof --trace t --save p.json -- "$PYTHON" -c "import h5py
d = h5py.File('a.h5')['x']; d.id.read_direct_chunk((0,)); d[:]" 2>/dev/null

    holds '.plan == [] and [.findings[].code] == ["small-requests", "unexplained"]
        and (.findings[1].message | test("as they are stored"))' p.json
    chunk --trace t --advise --format json |
        holds '.advice.rechunk == null and (.advice.why_not_rechunked | test("as they are stored"))'
}

# bats test_tags=long
@test "a dataset whose plugin is missing costs only its own row of a replay" {
    py "f = h5py.File('a.h5', 'w')
for name in ('gzip', 'lzf'):
    f.create_dataset(name, data=np.ones(100), chunks=(10,), compression=name)"
    h5prof --trace t -- "$PYTHON" -c "import h5py; [d[:] for d in h5py.File('a.h5').values()]" 2>log

    HDF5_PLUGIN_PATH=$PWD/none chunk --trace t --format json |
        holds 'INDEX(.results[]; .dataset) | .["/gzip"].read_calls == 10
            and .["/lzf"].read_calls == null and (.["/lzf"].skipped | test("needs filter 32000"))'
    HDF5_PLUGIN_PATH=$PWD/none chunk --trace t --verify | tee advice | grep 'Not verified.*32000'
    grep -q '^Advice for /gzip in .*a.h5' advice
}
