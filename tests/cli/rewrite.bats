#!/usr/bin/env bats
# What h5rewrite changes, and what it keeps.
# bats file_tags=core
load common
load rewriting

# bats test_tags=long
@test "with no change, a file of everything is copied, in each format" {
    for format in earliest v108 v110; do
        everything $format.h5 $format
        rewrite $format.h5 copy.h5 --force

        same $format.h5 copy.h5
        [ "$(superblock copy.h5)" = "$(superblock $format.h5)" ]
        holds '.files[0] | .file_bytes < .file_bytes_before - 700000' result.json
    done
}

@test "with all of it changed, a file of everything keeps what it holds" {
    everything a.h5
    rewrite a.h5 b.h5 --filter shuffle+gzip:2 --dataset maps --chunk :,4,4 \
        --dataset sparse --chunk 7x300 --dataset words --chunk 2x1 --dataset ragged --chunk 7 \
        --dataset references --chunk 3 --dataset regions --chunk 1 --dataset summed \
        --chunk contiguous

    same a.h5 b.h5
    py "f = h5py.File('b.h5')
assert f['alias'] == f['maps'] and f['maps'].chunks == (20, 4, 4) and f['summed'].chunks is None
assert f['half'].compression_opts == 2 and f['unwritten'].id.get_storage_size() == 0
assert [axis[0].name for axis in f['maps'].dims] == ['/time', '/lat', '/lon']"
}

# bats test_tags=long
@test "seeded random files equal their copies, by h5py and h5diff" {
    warm_python "$ROOT/tests/rewrite/random_files.py" 1 20
}

# bats test_tags=long
@test "seeded random sets of files read as before, once the originals are gone" {
    HDF5_EXTFILE_PREFIX=\$\{ORIGIN\} warm_python "$ROOT/tests/rewrite/random_sets.py" 1 40
}

# bats test_tags=threads,long
@test "several threads give the bytes that one does, in memory and through scratch space" {
    maps a.h5 200
    for memory in 1GiB 200KiB; do
        for threads in 1 4; do
            rewrite a.h5 $threads.h5 --force --chunk :,3,7 --filter fletcher32+shuffle+gzip:1 \
                --memory $memory --threads $threads
        done
        h5diff a.h5 4.h5
        [ "$(stat -c %s 1.h5)" = "$(stat -c %s 4.h5)" ]
    done
    holds '.files[0].scratch_bytes > 0' result.json
}

@test "stored sizes are those that h5py finds, and an unchanged dataset keeps its bytes" {
    maps a.h5
    py "f = h5py.File('a.h5', 'a'); f.copy('x', 'y')"
    rewrite a.h5 b.h5 --dataset /x --chunk 40x10x10

    py "import json
a, b = h5py.File('a.h5'), h5py.File('b.h5')
for row in json.load(open('result.json'))['results']:
    assert row['stored_bytes_before'] == a[row['name']].id.get_storage_size()
    assert row['stored_bytes'] == b[row['name']].id.get_storage_size()
    assert row['file'] == 'a.h5' and row['elapsed_s'] > 0
assert a['y'].id.read_direct_chunk((7, 0, 0)) == b['y'].id.read_direct_chunk((7, 0, 0))"
    holds '[.results[].action] == ["rewritten", "copied"]' result.json
}

@test "a sparse dataset stays sparse, changed or not" {
    maps a.h5
    py "f = h5py.File('a.h5', 'a')
for name in 'st': f.create_dataset(name, (10**6, 10**6), 'f4', chunks=(10, 10))[5, -5:] = 1"
    rewrite a.h5 b.h5 --dataset x --chunk :,10,10 --dataset t --chunk 4x40

    same a.h5 b.h5
    holds '[.results[].stored_bytes][:2] == [400, 1920]' result.json
}

# bats test_tags=long
@test "a huge sparse dataset is spared the index that has an entry for each chunk" {
    py "for name, libver, chunks in [('old', 'earliest', (10, 10)), ('new', 'v110', (9000, 90))]:
    with h5py.File(name + '.h5', 'w', libver=(libver, 'v110')) as f:
        f.create_dataset('x', (10**5, 10**5), 'f4', chunks=chunks, compression=1)[5, -5:] = 1"

    for change in 'old.h5 b.h5 --page-size 4KiB' 'new.h5 b.h5 --chunk 90x9'; do
        # shellcheck disable=SC2086 # several words
        rewrite $change --force
        holds '.files[0].file_bytes < 1e6 and any(.notes[]; test("index of HDF5 1.8"))' result.json
        py "assert list(h5py.File('b.h5')['x'][5, -6:]) == [0, 1, 1, 1, 1, 1]"
    done
}

# bats test_tags=any-build,long
@test "no chunk is read more than a few times, whatever the shapes and the memory" {
    maps a.h5 100
    for chunk in :,1,: :,9,10 7x:x1 33x33x33; do
        for memory in 100KiB 1MiB 2MiB; do
            traced pread64 h5rewrite a.h5 b.h5 --force --no-verify --memory $memory \
                --chunk "${chunk//x/,}"
            [ "$(strace_bytes '/a\.h5>')" -le $((3 * $(stat -c %s a.h5))) ]
        done
    done
}

@test "a shape is fitted to each file, and --into keeps their names" {
    py "for month, days in [('jan', 31), ('feb', 28)]:
    h5py.File(month + '.h5', 'w').create_dataset('x', data=np.ones((days, 8)), chunks=(1, 8))"

    rewrite --dataset x --chunk 31x2 --into new/year jan.h5 feb.h5
    chunks_are new/year/jan.h5 x '(31, 2)'
    chunks_are new/year/feb.h5 x '(28, 2)'
    h5rewrite --chunk 31x2 --into more jan.h5 feb.h5 | grep '^All 2 files'
}

@test "a glob takes what fits it, a later one overrides it, and what is skipped is said" {
    py "f = h5py.File('a.h5', 'w')
for name in ('s1/rho', 's2/rho', 's2/v'): f[name] = np.ones((8, 8))
f['s3/rho'] = np.ones(8)"
    h5rewrite a.h5 b.h5 --dataset '/s*/rho' --chunk 2x2 --dataset s2/rho --chunk 4x4 >out

    chunks_are b.h5 s1/rho '(2, 2)'
    chunks_are b.h5 s2/rho '(4, 4)'
    chunks_are b.h5 s2/v None
    tr -s ' \n' ' ' <out | grep "Skipped '/s3/rho'.*2 axes, and it has 1"
}

@test "szip for all datasets skips those that are too small for it" {
    py "f = h5py.File('a.h5', 'w'); f['large'], f['small'] = np.arange(9999), np.arange(2)"
    rewrite a.h5 b.h5 --filter szip

    holds '[.results[].action] == ["rewritten", "copied"]
        and any(.notes[]; test("Skipped .*/small.*szip"))' result.json
}

@test "the latest format stays, so that SWMR still works" {
    py "h5py.File('a.h5', 'w', libver=('v110', 'v110')).create_dataset(
    'x', data=np.ones((9, 9)), chunks=(1, 9), maxshape=(None, 9))"
    rewrite a.h5 b.h5 --chunk 4x4

    py "f = h5py.File('b.h5', 'a', libver='latest'); f.swmr_mode = True; f['x'].resize(12, 0)"
}

# bats test_tags=long
@test "the format and pages change when asked, and only then" {
    everything a.h5
    rewrite a.h5 latest.h5 --file-format latest
    [ "$(superblock latest.h5)" = 3 ]
    same a.h5 latest.h5

    maps m.h5
    rewrite m.h5 paged.h5 --page-size 64KiB
    rewrite paged.h5 kept.h5 --chunk :,9,:
    rewrite kept.h5 unpaged.h5 --page-size 0
    h5dump -BH kept.h5 | grep 'PAGE_SIZE 65536'
    h5dump -BH kept.h5 | grep STRATEGY_PAGE
    h5dump -BH unpaged.h5 | grep STRATEGY_FSM_AGGR
    h5diff m.h5 unpaged.h5
}

@test "a dataset whose plugin is missing is copied as stored" {
    maps a.h5
    py "h5py.File('a.h5', 'a').create_dataset('z', data=np.arange(999), compression=307,
    allow_unknown_filter=True)"
    rewrite a.h5 b.h5 --dataset x --chunk :,9,9

    same a.h5 b.h5
    refused_early 1 "'/z' in 'a.h5': decoding it needs the plugin for bzip2" a.h5 c.h5 --chunk 9
}

# there_and_back FILTER...: h5diff reads a copy with each filter, and a plain copy of that.
there_and_back() {
    maps a.h5

    for filter; do
        rewrite a.h5 b.h5 --force --chunk :,9,50 --filter "$filter"
        holds '.results[0].stored_bytes < 1440000' result.json
        h5diff a.h5 b.h5

        rewrite b.h5 c.h5 --force --chunk 3,:,: --filter none
        h5diff a.h5 c.h5
    done
}

# bats test_tags=long
@test "each plugin's data is written so that stock HDF5 reads it" {
    need_plugins
    there_and_back lz4 bzip2 blosc blosc:zstd:3 bitshuffle
}

# bats test_tags=long
@test "so is that of lzf, by name and by number" {
    need_lzf_plugin
    there_and_back lzf shuffle+32000
}

# bats test_tags=long
@test "zstd needs no plugin, and a chunk is a frame that the zstd program reads" {
    maps a.h5
    rewrite a.h5 b.h5 --chunk 2,:,: --filter zstd:5
    holds '.warnings[0] | test("no zstd plugin")' result.json

    py "import subprocess
d = h5py.File('b.h5')['x']
assert d.id.get_create_plist().get_filter(0)[::2] == (32015, (5,))
plain = subprocess.check_output(['zstd', '-d'], input=d.id.read_direct_chunk((4, 0, 0))[1])
assert plain == h5py.File('a.h5')['x'][4:6].tobytes()"

    rewrite b.h5 c.h5 --filter gzip
    h5diff a.h5 c.h5
}

# bats test_tags=long
@test "external storage is never written, and comes into the copy with --chunk" {
    py "h5py.File('a.h5', 'w').create_dataset(
    'x', data=np.arange(99.), external=[('raw', 0, h5py.h5f.UNLIMITED)])"
    before=$(stat -c %y raw && cksum raw)

    rewrite a.h5 shared.h5
    holds 'any(.notes[]; test("external raw files"))' result.json
    rewrite a.h5 own.h5 --chunk 10
    refused_early 2 'is an input' a.h5 raw --force
    [ "$(stat -c %y raw && cksum raw)" = "$before" ]

    same a.h5 shared.h5
    rm raw
    py "assert h5py.File('own.h5')['x'][98] == 98"
}

@test "the references of HDF5 1.12 point into the copy" {
    run new_references write a.h5
    [ "$status" != 77 ] || skip 'this HDF5 has only the older references'
    [ "$status" = 0 ]

    rewrite a.h5 b.h5
    rewrite a.h5 c.h5 --dataset r --chunk 3
    rm a.h5
    new_references check b.h5
    new_references check c.h5
}

# bats test_tags=long
@test "a dry run writes nothing, and foretells size and scratch space" {
    maps a.h5 300
    set -- a.h5 b.h5 --chunk :,5,5 --filter gzip:2 --memory 300KiB
    h5rewrite "$@" --dry-run --format json >dry.json
    [ ! -e b.h5 ]
    holds '.files[0] | .predicted_s > 0 and .memory_bytes > 0 and .elapsed_s == null
        and .verified == false and (.estimated | test("file_bytes"))' dry.json

    rewrite "$@"
    jq -s 'map(.files[0])' dry.json result.json |
        holds '(.[0].file_bytes / .[1].file_bytes - 1 | fabs) < 0.1
            and .[0].scratch_bytes == .[1].scratch_bytes and .[0].scratch_bytes > 0'
}

# bats test_tags=any-hdf5
@test "without the check, nothing is called verified; and a result loads and plots" {
    maps a.h5
    h5rewrite a.h5 b.h5 --chunk :,9,9 --no-verify --save r.json --plot p | tee out
    tr -s ' \n' ' ' <out | grep 'It was not verified'
    holds 'all(.results[], .files[]; .verified == false)' r.json

    h5rewrite --load r.json | grep '^/x  *chunked  *40x9x9'
    gnuplot p/x-*gnuplot
    grep -q a.h5 p/x-*.svg
}
