#!/usr/bin/env bats
# bats file_tags=core
load common
load profiling

SUMS='all(.files[]; .data_bytes + .index_bytes + .metadata_bytes + .user_block_bytes
    + .remainder_bytes == .file_bytes)'

# mended CODE: a.h5 has just that finding, and its fix saves what it says.
mended() {
    run -3 overhead --file a.h5 --sample 0 --strict --save audit.json
    holds "[.findings[].code] == [\"$1\"] and $SUMS" audit.json

    paste_fix '.findings[0].fix' audit.json
    local saved=$(($(stat -c %s a.h5) - $(stat -c %s a.*ed.h5)))
    holds ".findings[0].saving_bytes / $saved | . > 0.95 and . < 1.05" audit.json
    overhead --file a.*ed.h5 --strict
}

@test "index totals equal h5stat's on the public files" {
    need_samples
    for file in "$SAMPLES"/*.{h5,h5ad,hdf5,mat,nc}; do
        overhead --file "$file" --format json |
            holds "([.results[].index_bytes] | add) == $(h5stat_index_bytes "$file")
                and .files[0].file_bytes == $(stat -c %s "$file") and $SUMS"
    done
}

@test "tiny chunks" {
    py "f = h5py.File('a.h5', 'w')
f.create_dataset('x', data=np.zeros(100000), maxshape=(None,), chunks=(1,))"
    mended tiny-chunks
}

@test "edge padding" {
    py "h5py.File('a.h5', 'w').create_dataset(
    'x', data=np.ones((1, 10, 125, 125)), maxshape=(None, 10, 125, 125), chunks=(64, 1, 16, 16))"

    overhead --file a.h5 --format json | holds '.results[0].padding_bytes == 83886080 - 1250000'
    mended edge-padding
}

@test "space lost to flushes under SWMR" {
    py "f = h5py.File('a.h5', 'w', libver='latest')
d = f.create_dataset('x', (1000,), 'f4', chunks=(1000,), compression='gzip')
f.swmr_mode = True
for i, value in enumerate(np.random.default_rng(1).random(1000)): d[i] = value; d.flush()"
    mended free-space
}

@test "a chunk larger than the default cache has the code that chunk gives it" {
    py "f = h5py.File('a.h5', 'w')
f.create_dataset('x', data=np.zeros((1500, 1000)), chunks=(1500, 1000), compression='gzip')
f.create_dataset('y', data=np.zeros((1500, 1000)), chunks=(1500, 1000))"

    overhead --file a.h5 --sample 0 --format json |
        holds '[.findings[] | [.dataset, .code]] | sort
            == [["/x", "chunk-exceeds-cache"], ["/y", "cache-bypassed"]]'
    overhead --file a.h5 --sample 0 --format json |
        holds '[.findings[].fix | test("rdcc_nbytes=12582912")] == [true, true]'

    chunk --file a.h5 --dataset x --window :,1 --model --format json |
        holds '[.findings[].code] == ["chunk-exceeds-cache"]'
    chunk --file a.h5 --dataset y --window :,1 --model --format json |
        holds '[.findings[].code] == ["cache-bypassed"]'
}

@test "variable-length data is not called waste, in datasets or attributes" {
    py "h5py.File('a.h5', 'w')['s'] = ['x' * 9000] * 100
h5py.File('b.h5', 'w').attrs['s'] = 'x' * 900000"

    overhead --file a.h5 b.h5 --strict --format json | holds '.files | length == 2
        and all(.[]; .remainder_bytes > 900000 and (.remainder | test("variable-length")))'
}

# bats test_tags=mpi
@test "links, odd datasets, user blocks and holes" {
    py "f = h5py.File('a.h5', 'w', userblock_size=1024)
g = f.create_group('温度'); g['x'] = np.zeros(100); g['again'] = g['x']; g['cycle'] = g
f['soft'] = h5py.SoftLink('/no'); f['outside'] = h5py.ExternalLink('no.h5', '/')
f['scalar'] = 1.0; f['null'] = h5py.Empty('f4'); f[b'\\xff'] = 1
f.create_dataset('unwritten', (9,), chunks=(3,))
f.create_dataset('external', data=np.zeros(999), external=[('raw', 0, 7992)])
f.create_dataset('holes', (10, 10), 'u1', chunks=(4, 4))[9, :5] = 1
f.create_dataset('vast', (10**9 + 1,) * 2, 'u1', chunks=(2, 2))[-1, -1] = 1
f.create_dataset('most', (10, 10), 'u1', chunks=(4, 4))[4:] = 1
layout = h5py.VirtualLayout((100,), 'f8'); layout[:] = h5py.VirtualSource(g['x'])
f.create_virtual_dataset('virtual', layout)"
    overhead --file a.h5 --format json --plot p >a.json

    holds "$SUMS and (.results | length) == 10" a.json
    holds '.files[0] | .user_block_bytes == 1024 and .unfollowed_links == 2' a.json
    holds 'INDEX(.results[]; .name) | .["/holes"].padding_bytes == 16
        and .["/vast"].padding_bytes == 3 and .["/most"].padding_bytes == 36
        and .["/unwritten"].layout == "chunked" and .["/null"].logical_bytes == 0
        and .["/virtual"].layout == "virtual" and .["/external"].layout == "external"' a.json

    gnuplot p/x-overhead.gnuplot
    [ -s p/x-overhead-bytes.svg ]
}

# bats test_tags=long
@test "with no sample no raw data is read, and thousands of datasets stay readable" {
    py "f = h5py.File('a.h5', 'w')
for i in range(2000): f[str(i)] = i
f.create_dataset('worst', data=np.random.random(10**6), chunks=(10**5,), compression='lzf')"

    traced pread64 overhead --file a.h5 --sample 0 >table
    [ "$(wc -l <table)" -lt 45 ]
    sed -n 3p table | grep ^/worst
    [ "$(strace_bytes 'a.h5>')" -lt 2000000 ]

    overhead --file a.h5 --format json | holds '.results | length == 2001'
}

@test "an unreadable object is reported and the rest audited" {
    py "with h5py.File('a.h5', 'w') as f:
    f['bad'] = [1]; f['good'] = [2]
    at = h5py.h5o.get_info(f['bad'].id).addr
with open('a.h5', 'r+b') as raw: raw.seek(at); raw.write(b'broken')"

    overhead --file a.h5 --format json |
        holds 'INDEX(.results[]; .name) | .["/bad"].error != null and .["/good"].stored_bytes == 8'
    run -3 overhead --file a.h5 --strict
}

@test "page padding is not lost space, but what is lost beside it is" {
    py "def paged(name, count):
    f = h5py.File(name, 'w', fs_strategy='page', fs_page_size=2**20)
    for i in range(count): f[f'x{i}'] = np.ones(140000)
    return f
paged('b.h5', 4)
f = paged('a.h5', 16)
for i in range(12): del f[f'x{i}']"

    overhead --file b.h5 --strict --format json | holds ".files[0].remainder_bytes > 4000000
        and (.files[0].remainder | test(\"page padding\")) and $SUMS"
    mended free-space
}

# bats test_tags=long
@test "a netCDF file is judged by netCDF's cache" {
    py "import netCDF4
with netCDF4.Dataset('a.nc', 'w') as f:
    for name, length in zip('tyx', (16, 360, 360)): f.createDimension(name, length)
    f.createVariable('v', 'f4', tuple('tyx'), chunksizes=(8, 180, 360), zlib=True)[:] = 1"

    overhead --file a.nc --strict --format json | holds '.findings == []'
    chunk --file a.nc --dataset v --advise --format json |
        holds '.findings == [] and .advice.already_good and .advice.cache.bytes >= 67108864
            and .results[0].read_calls == 4 and (.notes | any(test("netCDF.s own cache")))'
}

@test "a PyTables index is left alone" {
    py "f = h5py.File('a.h5', 'w')
for name in 't/_i_table/id/sorted', 't/table/id/sorted':
    f.create_dataset(name, data=np.ones(30000), chunks=(1,))"

    overhead --file a.h5 --format json | holds '[.findings[].dataset] == ["/t/table/id/sorted"]'
    chunk --file a.h5 --dataset /t/_i_table/id/sorted --window : --advise --format json |
        holds '.findings == [] and .advice.rechunk == null
            and (.advice.why_not_rechunked | test("PyTables index"))'
}

# bats test_tags=long
@test "so is a table that has an index" {
    py "import tables
with tables.open_file('a.h5', 'w') as f:
    for name in 'indexed', 'plain':
        f.create_table('/', name, np.zeros(30000, [('id', 'i8')]), chunkshape=(1,))
    f.root.indexed.cols.id.create_index()"
    kept='.advice.rechunk == null and (.advice.why_not_rechunked | test("has an index"))'

    overhead --file a.h5 --format json | holds '[.findings[].dataset] == ["/plain"]'
    chunk --file a.h5 --dataset /indexed --window : --advise --format json | holds "$kept"

    counted 1 h5prof --trace t --save p.json -- "$PYTHON" -c "import h5py
for table in 'indexed', 'plain': h5py.File('a.h5')[table][:]" 2>/dev/null
    holds '[.findings[] | [.code, .dataset]] == [["tiny-chunks", "/plain"]]' p.json
    rm a.h5
    chunk --trace t --dataset /indexed --advise --format json | holds "$kept"
}

@test "a part of a family is named, and a file that SWMR writes is read" {
    py "family = {'driver': 'family', 'memb_size': 50000}
for name, driver in ('a%02d.h5', family), ('b', {'driver': 'split'}):
    with h5py.File(name, 'w', **driver) as f: f['x'] = np.ones(20000)"

    refused 1 'member of a family' overhead --file a00.h5
    refused 1 'member of a family' overhead --file a02.h5
    refused 1 'split or multi driver' chunk --file b-m.h5

    py "import subprocess
f = h5py.File('live.h5', 'w', libver=('v110', 'v110'))
d = f.create_dataset('x', (0,), 'f4', maxshape=(None,), chunks=(10,))
f.swmr_mode = True
d.resize((100,)); d[:] = 1; d.flush()
for command in 'overhead --save audit.json', 'chunk --dataset x --save chunk.json':
    subprocess.run(command.split() + ['--file', 'live.h5'], check=True)"

    holds '.results[0].chunks == 10 and (.notes[0] | test("SWMR"))' audit.json
    holds '.results[0].read_calls == 10 and (.notes[0] | test("SWMR"))' chunk.json
}

@test "files that cannot be audited are told apart" {
    py "h5py.File('a.h5', 'w')['x'] = np.zeros(9999)"
    head -c 5000 a.h5 >cut.h5
    printf 'CDF\001and the rest' >three.nc
    : >blank

    refused 2 'use overhead --file a.h5' overhead a.h5
    refused 2 'use overhead --file 2020.nc' overhead 2020.nc
    refused 1 truncated overhead --file cut.h5
    refused 1 netCDF-3 overhead --file three.nc
    refused 1 empty overhead --file blank
    refused 1 directory overhead --file .
    refused 1 locked flock -x a.h5 overhead --file a.h5

    run -1 --separate-stderr overhead --file cut.h5 --file a.h5 --format json
    holds '(.results | length) == 1 and (.files[0].error | test("truncated"))' <<<"$output"
}
