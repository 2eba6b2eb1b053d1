#!/usr/bin/env bats
# A file that is too large: what the audit says of its values and groups, and h5rewrite --auto.
load common
load rewriting
load pages

VALUES="random = np.random.default_rng(1)
def noise(*shape): return random.integers(0, 2**32, shape, 'u4')
def walk(*shape): return random.integers(-3, 4, shape).cumsum(-1).astype('i4') << 8
f = h5py.File('a.h5', 'w')
"

made() { py "$VALUES$1"; }

audited() { overhead --file "${@:-a.h5}" --format json >audit.json; }

finds() { holds "[.findings[].code] == $1" audit.json; }

# forecast_holds OPTION...: the fix of compressible, as printed, gives the size that it promised.
forecast_holds() {
    audited a.h5 "$@"
    local finding='(.findings[] | select(.code == "compressible"))'
    holds "[$finding] | length == 1" audit.json
    paste_fix "$finding.fix" audit.json | grep Verified

    holds "(.files[0].file_bytes - $finding.saving_bytes) == .files[0].shrunk.file_bytes
        and (.files[0].shrunk.file_bytes / $(stat -c %s a.packed.h5) | . > 0.9 and . < 1.1)" \
        audit.json
    rm a.packed.h5
}

# layout_is NAME CHUNKS FILTERS: in b.h5, by h5py.
layout_is() {
    py "d = h5py.File('b.h5')['$1']
found = d.chunks, '+'.join(d._filters)
assert found == ($2, '$3'), found"
}

reason_has() { holds "INDEX(.results[]; .name)[\"/$1\"].reason | test(\"$2\")" result.json; }

# bats test_tags=core
@test "compressible gives the size after, the time and the readers' price, and its copy is tight" {
    made "f['g/x'] = walk(40, 200, 200)"
    forecast_holds
    holds '.findings[0].code == "compressible"' audit.json
    holds '.files[0].shrunk | .rewrite_s > 0 and .decode_s > 0 and .decode_s_before == 0' audit.json
    holds '.findings[0] | .dataset == "/g/x" and (.message | test("sample.*takes about.*decode"))' \
        audit.json
    overhead --file a.h5 --strict --save saved.json

    shrink a.h5 b.h5
    audited b.h5
    finds '[]'
    rewrite --plan saved.json a.h5 c.h5
    [ "$(stat -c %s c.h5)" = "$(stat -c %s b.h5)" ]
}

# bats test_tags=long
@test "the size holds where few frames have all the noise, in small datasets, and in pages" {
    made "x = noise(400, 128, 128); x[random.random(400) > 0.1] = 0; f['x'] = x"
    forecast_holds --sample 16MiB

    made "for i in range(300): f[f'd{i}'] = noise(4000) if i % 3 == 0 else walk(4000)"
    forecast_holds

    for bits in 13 16 20; do
        made "f.close()
h5py.File('a.h5', 'w', fs_strategy='page', fs_page_size=2**$bits)['x'] = walk(1000, 2000)"
        forecast_holds
    done
}

# bats test_tags=core,long
@test "a table with a column of text is compressed, as the audit and a dry run foresee" {
    local table="t = np.zeros(80000, [('name', h5py.string_dtype()), ('x', 'i4', 20)])
t['name'], t['x'] = [str(n) for n in noise(80000) >> 20], walk(80000, 20) >> 8"

    for line in "f.create_dataset('t', data=t, chunks=(999,))" \
        "f.close(); h5py.File('a.h5', 'w', userblock_size=512)['t'] = t.reshape(8, 10000)"; do
        made "$table; $line"
        forecast_holds
        h5rewrite --auto --dry-run --force a.h5 b.h5 --format json >dry.json
        shrink a.h5 b.h5 --force
        holds ".files[0] | .file_bytes < 0.5 * .file_bytes_before
            and (.file_bytes / $(stat -c %s b.h5) | . > 0.9 and . < 1.1)" dry.json
    done
}

@test "noise, a tight file and a small one draw nothing" {
    made "f['whole'], f['single'] = noise(10**6), random.random(10**6, 'f4')
f['double'] = random.normal(size=10**6)
whole = walk(10**6).astype('f8')
h5py.File('b.h5', 'w').create_dataset('x', data=whole, compression=4, shuffle=True)
h5py.File('c.h5', 'w')['x'] = np.zeros(10**5)"
    audited a.h5 b.h5 c.h5
    finds '[]'
}

@test "the sample keeps to its budget, however large the file is" {
    made "creation = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
creation.set_alloc_time(h5py.h5d.ALLOC_TIME_EARLY)
creation.set_fill_time(h5py.h5d.FILL_TIME_NEVER)
space = h5py.h5s.create_simple((25000, 1000, 1000))
h5py.h5d.create(f.id, b'x', h5py.h5t.IEEE_F32LE, space, creation)"

    traced pread64 overhead --file a.h5 --sample 8MiB --format json >audit.json
    finds '["compressible"]'
    [ "$(strace_bytes 'a.h5>')" -lt $((4 * 8 << 20)) ]

    audited a.h5 --sample 0
    holds '.findings == [] and (.files[0].shrunk | type) == "null"' audit.json
    refused 2 'from 1MiB to 4GiB' overhead --file a.h5 --sample 10
    refused 2 'goes with --file' overhead --sample 1M
}

# bats test_tags=core
@test "wide-type names the narrowest type, and says that it saw a sample" {
    made "f['counts'] = random.integers(-5, 200, 400000).astype('>f8')
f['single'] = random.random(400000, 'f4').astype('f8')
f.create_dataset('masked', (600000,), 'f4', fillvalue=9e36)[::2] = random.integers(0, 99, 300000)
f['real'] = random.random(100000)
h5py.File('b.h5', 'w').create_dataset('sevens', data=np.full((740, 740), 7.0), chunks=(128, 128))"
    overhead --file a.h5 b.h5 --strict --format json >audit.json

    holds '[.findings[] | select(.code == "wide-type" and (.message | test("Only that sample")))
        | [.dataset, (.fix | capture("astype\\(\"(?<type>\\w+)").type)]] | sort
        == [["/counts", "int16"], ["/masked", "uint8"], ["/single", "float32"]]' audit.json
}

# bats test_tags=core
@test "values that cannot be read are not judged, and --auto refuses them" {
    made "d = f.create_dataset('x', (4, 10**5), 'i4', chunks=(1, 10**5), compression=1)
for i in range(4): d.id.write_direct_chunk((i, 0), b'not gzip' * 9999)"

    overhead --file a.h5 --strict | tr -s ' \n' ' ' | grep 'No other filters were tried'
    refused_early 1 'gzip stream is not valid' --auto a.h5 b.h5
}

# bats test_tags=core
@test "each group has the bytes under it, and the largest are shown as a tree" {
    made "for i in range(30): f[f'run/step{i}/rho'], f[f'run/step{i}/<t>'] = noise(5000), noise(10)
f['mesh/x'], f['mesh/again'] = noise(50000), f['run']
f.create_group('empty')"
    audited

    holds 'INDEX(.groups[]; .name) | .["/run"].stored_bytes == 30 * 20040
        and .["/run"].datasets == 60 and .["/mesh"].stored_bytes == 200000
        and .["/run/step7"].stored_bytes == 20040 and .["/empty"].stored_bytes == 0' audit.json
    holds '.groups[0].name == "/"
        and (.groups[0].bytes / .files[0].file_bytes | . > 0.98 and . <= 1)' audit.json

    overhead --load audit.json --plot plots | sed -n '/largest groups/,/It takes/s/.*%  //p' >tree
    diff - tree <<'END'
/run/
  /run/step*/ (30 alike)
    /run/step*/rho (30 alike)
/mesh/
  /mesh/x
END
    gnuplot plots/x-overhead.gnuplot
    grep -q '/run/step\*/rho' plots/x-overhead-groups.svg

    h5gauge-report audit.json -o page.html
    shown page.html | grep -Fx '/run/step*/rho (30 alike)'
}

@test "no place is larger than its file, where a sample of the heap overshoots" {
    made "t = np.zeros(10**5, [('name', h5py.string_dtype()), ('x', 'i1')])
t['name'] = 'a'
f.create_dataset('g/t', (10**7,), t.dtype, chunks=(5000,))[70000:170000] = t"
    audited

    holds '.results[0].heap_bytes > .files[0].remainder_parts.variable_length_bytes
        and .groups[0].bytes <= .files[0].file_bytes' audit.json
    overhead --load audit.json | grep -E ' (99\.[0-9]|100\.0)% +/g/t$'
}

# bats test_tags=core
@test "--auto compresses what gains, leaves the rest, and says why" {
    made "f['smooth'], f['noise'], f['small'], f['scalar'] = walk(10**5), noise(10**5), walk(99), 1
f['rounded'] = random.normal(size=10**5).round(1)
f['text'] = ['a' * 50] * 999
f.create_dataset('checked', data=walk(10**5), chunks=(10**4,), fletcher32=True)
f.create_dataset('packed', data=walk(10**5), scaleoffset=0)
f.create_dataset('tight', data=walk(10**5), compression=4, shuffle=True)"
    shrink a.h5 b.h5

    layout_is smooth '(14286,)' shuffle+gzip
    layout_is checked '(10000,)' shuffle+gzip+fletcher32
    holds '[.results[] | select(.action == "rewritten") | .name] | sort
        == ["/checked", "/rounded", "/smooth"]' result.json
    reason_has noise 'hardly shrank'
    reason_has small 'Too small'
    reason_has text variable-length
    reason_has packed rounds
    reason_has tight 'filters stay'

    h5rewrite --auto --force a.h5 b.h5 | grep -A1 '^/noise (' | grep 'Not compressed'
}

@test "new chunks serve the reads that the old layout served" {
    made "f['frames'] = walk(20, 100, 100)
f['rows'] = walk(4000, 50)
f.create_dataset('series', data=walk(1000, 8, 8), chunks=(1000, 1, 1))
f.create_dataset('tiny_series', data=walk(2000, 8, 8), chunks=(10, 1, 1))
f.create_dataset('long_series', data=walk(400, 30, 60), chunks=(400, 30, 30))
f['longitudes'] = np.tile(random.random(2400), (200, 1))
f.create_dataset('one_chunk', data=walk(4, 300, 300), chunks=(4, 300, 300))"
    shrink a.h5 b.h5

    holds 'all(.results[]; .filter | test("gzip"))' result.json
    chunks_are b.h5 frames '(1, 100, 100)'
    chunks_are b.h5 rows '(308, 50)'
    chunks_are b.h5 series '(1000, 1, 1)'
    chunks_are b.h5 tiny_series '(2000, 1, 1)'
    chunks_are b.h5 long_series '(400, 30, 1)'
    chunks_are b.h5 longitudes '(50, 2400)'
    chunks_are b.h5 one_chunk '(1, 50, 300)'
}

# bats test_tags=core
@test "tiny and padded chunks and lost space are mended where nothing compresses" {
    made "f['gone'] = noise(10**5)
f.create_dataset('tiny', data=noise(20000), chunks=(2,))
f.create_dataset('padded', data=noise(301, 301), chunks=(300, 300))
f.create_dataset('little', data=noise(30), chunks=(10,))
f.create_dataset('words', data=['a', 'b'], chunks=(65536,), maxshape=(None,))
del f['gone']"
    shrink a.h5 b.h5

    layout_is tiny '(10000,)' ''
    layout_is padded '(151, 151)' ''
    layout_is little None ''
    layout_is words '(512,)' ''
    overhead --file b.h5 --strict
    [ "$(stat -c %s b.h5)" -lt 480000 ]
}

@test "alike datasets that differ are each given their own" {
    made "for i in range(40): f[f'c{i}'] = noise(9000) if i % 2 else walk(9000)"
    shrink a.h5 b.h5

    holds 'all(.results[]; (.action == "copied") == (.name | test("[13579]$")))' result.json
}

@test "--filter names what --auto tries, and none keeps a dataset plain" {
    made "f['x'], f['y'], f['noise'] = walk(10**5), walk(10**5), noise(10**5)"
    rewrite --auto a.h5 b.h5 --filter shuffle+zstd --dataset y --filter none

    holds '[.results[] | select(.action == "rewritten") | [.name, .filter[:12]]]
        == [["/x", "shuffle+zstd"]]' result.json
    refused_early 2 'chooses the chunks' --auto --chunk 9 a.h5 c.h5
    refused_early 2 'that compresses' --auto --filter fletcher32 a.h5 c.h5
    refused_early 1 65000 --auto --filter 65000 a.h5 c.h5
    refused_early 2 'its own plan' --auto --plan result.json a.h5 c.h5
}

# bats test_tags=core
@test "a copy that would be larger gets the original's bytes" {
    made "f['x'] = noise(99)
with h5py.File('b.h5', 'w') as tight:  # HDF5's own copies have no room to spare in their headers
    for i in range(50): f.copy('x', tight, f'x{i}')"
    shrink b.h5 c.h5

    cmp b.h5 c.h5
    holds 'any(.notes[]; test("came out larger"))' result.json
    h5rewrite --auto --dry-run --force b.h5 c.h5 --format json |
        holds '.files[0] | .file_bytes <= .file_bytes_before'
}

@test "--auto leaves chunks that pass --memory, and a plan's own entries still apply" {
    made "f.create_dataset('huge', data=np.zeros(2**20), chunks=(2**20,))
f['x'], f['y'] = walk(400, 250), walk(400, 250)"
    shrink a.h5 b.h5 --memory 1M
    reason_has huge 'too large for --memory'

    echo '{"plan": [{"auto": true}, {"dataset": "/x", "chunk": ":,10"}]}' >plan.json
    rewrite --plan plan.json a.h5 c.h5
    holds 'all(.results[]; .filter | test("gzip"))' result.json
    chunks_are c.h5 x '(400, 10)'
}

@test "--auto goes with --into and --dry-run" {
    made "f['x'] = walk(10**5)
g = h5py.File('b.h5', 'w')
g['y'], g['x'] = walk(10**5), h5py.ExternalLink('a.h5', '/x')"
    h5rewrite --auto --dry-run --into new a.h5 b.h5 --format json >dry.json
    [ ! -e new ]

    rewrite --auto --into new a.h5 b.h5
    same b.h5 new/b.h5
    holds "(.files[0].file_bytes / $(stat -c %s new/a.h5) | . > 0.9 and . < 1.1)
        and [.results[].reason] == $(jq -c '[.results[].reason]' result.json)" dry.json
}

# bats test_tags=long
@test "pandas, netCDF, anndata and MATLAB's reader work on the copy as before" {
    local start='np.unicode_, np.string_, np.chararray = np.str_, np.bytes_, np.char.chararray
import anndata, hdf5storage, netCDF4, pandas, scipy.sparse
values = np.random.default_rng(1).integers(0, 99, (300, 200)).astype("f8")
frame = pandas.DataFrame({"id": np.random.default_rng(1).permutation(60000), "v": values.ravel()})
'
    py "$start
frame.to_hdf('a.h5', key='t', format='table', data_columns=['id'])
frame.assign(word='w').to_hdf('a.h5', key='fixed')
with netCDF4.Dataset('a.nc', 'w') as f:
    f.createDimension('t', None), f.createDimension('x', 200), f.createDimension('y', 300)
    f.createVariable('v', 'f8', ('t', 'x'), fill_value=7)[:] = values
    f.createVariable('w', 'f8', ('y', 'x'), fletcher32=True)[:] = values
    f.createVariable('u', 'f8', ('y', 'x'))[:] = values
anndata.AnnData(scipy.sparse.csr_matrix(values.astype('f4'))).write_h5ad('a.h5ad')
cell = np.array([values, 'text'], object)
hdf5storage.writes({'m': values, 'c': cell}, 'a.mat', matlab_compatible=True, compress=False)"

    for ending in h5 nc h5ad mat; do
        shrink a.$ending b.$ending
        holds '.files[0] | .file_bytes < 0.7 * .file_bytes_before' result.json
    done

    cmp -n 512 a.mat b.mat
    [ "$(superblock a.mat)" = "$(superblock b.mat)" ]
    cmp <(ncdump a.nc | sed 1d) <(ncdump b.nc | sed 1d)
    py "$start
with pandas.HDFStore('b.h5') as store:
    assert store.get_storer('t').table.will_query_use_indexing('id > 5')
    assert store.select('t', 'id > 1000 & id < 1900').equals(frame.query('1000 < id < 1900'))
    assert store['fixed'].equals(frame.assign(word='w'))
    store.append('t', frame[:9])
netCDF4.Dataset('b.nc', 'a')['v'][300] = 1
assert (anndata.read_h5ad('b.h5ad', backed='r').X[5].toarray() == values[5]).all()
assert (hdf5storage.loadmat('b.mat')['c'][0] == values).all()"
}
