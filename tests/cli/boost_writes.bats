#!/usr/bin/env bats
# What h5boost does for writes. Each file is checked by a reader that has no h5boost. H5GAUGE_SEEDS
# says how many made-up programs are tried.
# bats file_tags=core
load common
load boosting

# writer CODE: writes script.py, in which `maps` are 24 of 128 KiB that gzip halves.
writer() {
    script "import sys
random = np.random.default_rng(1)
maps = (np.add.outer(np.arange(24), np.mgrid[:128, :256].sum(0) / 9)
        + random.random((24, 128, 256)) / 99).astype('f4')
MAP = dict(chunks=(1, 128, 256), shuffle=True, compression=4)
$1"
}

# is_like_plain [PERCENT]: out.h5 has the datasets, filters and values of plain.h5, and no dataset
# is larger by more than that: by default 1%, or 3% at gzip:1.
is_like_plain() {
    "$READER" -c "import h5py, numpy as np
def form(d):
    creation = d.id.get_create_plist()
    filters = [creation.get_filter(i) for i in range(creation.get_nfilters())]
    return d.dtype, d.shape, d.chunks, filters
ours, plain = h5py.File('out.h5'), h5py.File('plain.h5')
assert list(ours) == list(plain) != []
for name, a in ours.items():
    b = plain[name]
    assert form(a) == form(b), name
    assert np.array_equal(a[...], b[...]), name
    most = 1 + max(${1:-1}, 3 * (a.compression_opts == 1)) / 100
    assert a.id.get_storage_size() <= most * b.id.get_storage_size(), name"
}

# written CODE [OPTION...]: the script writes out.h5 alike with h5boost, whose words go to `told`.
written() {
    writer "$1"
    "$READER" script.py >plain.out
    mv out.h5 plain.h5
    again "${@:2}" -- "$READER" script.py
    is_like_plain
}

never_told() { ! grep -E "$1" told; }

# ---- Made-up programs

# outcome SEED THREADS [LAUNCHER...]: what the program has read, how it ended, and what it left.
outcome() {
    local status=0
    { "${@:3}" random_writes "$1" "$2" 2>told; } 2>/dev/null || status=$?
    echo "status $status"
    random_writes "$1" check
}

ends_alike() {
    echo "seed $1"
    outcome "$1" "$2" >plain.out
    grep -qE '^status (0|137)$' plain.out
    outcome "$1" "$2" h5boost -v "${@:3}" -- | diff plain.out -
}

@test "any program that writes, resizes, reads, flushes, forks or is killed leaves the same values" {
    ends_alike 104 1 --verify --threads 3
    told 'compressed for HDF5: .* chunks, [1-9].* begun before'
    told 'filled in parts'
    told 'quicker selection'
}

# bats test_tags=long
@test "so do more programs, and with little memory" {
    for seed in $(seq "${H5GAUGE_SEEDS:-5}"); do
        ends_alike "$seed" 1 --threads 3
        outcome "$seed" 1 h5boost --memory 1M -- | diff plain.out -
    done
}

# bats test_tags=threads
@test "and programs that write on several threads" {
    need_thread_safety
    for seed in $(seq "${H5GAUGE_SEEDS:-2}"); do
        ends_alike "$seed" 3 --threads 3
    done
}

# bats test_tags=long,any-hdf5
@test "and where any of h5boost's allocations fails" {
    outcome 104 1 >plain.out
    for ((n = 1; n < 4000; n += n * ${H5GAUGE_FAULT_STRIDE:-17} / 17 + 1)); do
        rm -f log
        SCARCE_LOG=log shimmed scarce outcome 104 1 h5boost -- env SCARCE=preload:$n |
            diff plain.out -
        [ $n -gt 500 ] || [ -e log ]
    done
}

# ---- Compression

KINDS_OF_WRITE="with h5py.File('out.h5', 'w', rdcc_nbytes=2**16) as f:
    f.create_dataset('whole', data=maps, **MAP)
    f.create_dataset('edges', data=maps, **{**MAP, 'chunks': (5, 100, 100)}, fillvalue=7)
    f.create_dataset('converted', maps.shape, '>f8', **MAP, fletcher32=True)[:] = maps
    slices = f.create_dataset('slices', maps.shape, 'f4', **MAP)
    parts = f.create_dataset('parts', maps.shape, 'f4', **{**MAP, 'chunks': (3, 128, 256)})
    records = f.create_dataset('records', (0, 128, 256), 'f4', maxshape=(None, 128, 256), **MAP)
    for i, values in enumerate(maps):
        records.resize(i + 1, 0)
        slices[i] = parts[i] = records[i] = values"

@test "arrays, slices, records, edges, conversions and parts are compressed ahead" {
    written "$KINDS_OF_WRITE" --verify --threads 2

    # Of 4 * 24 + 30 + 8 chunks, those of each dataset's first writes cannot be.
    [ "$(figure 'chunks N of them begun before')" -ge 120 ]
    told '^h5boost: verified [0-9]+ written chunks'
    told '^h5boost: HDF5 did 75 writes'
}

# bats test_tags=long,any-build
@test "the file's bytes do not depend on the threads, and --reads-only keeps HDF5's" {
    written "$KINDS_OF_WRITE
    f.create_dataset('lzf', data=(maps * 9).astype('u2'), chunks=(1, 128, 256), compression='lzf')
    f.create_dataset('small', data=maps, chunks=(1, 8, 256), shuffle=True, compression='lzf')
    f.create_dataset('quick', data=maps, **{**MAP, 'compression': 1})
    show(slices[::2])" --threads 1
    mv out.h5 first.h5
    run ! cmp first.h5 plain.h5

    for threads in 2 8; do
        again --threads $threads -- "$READER" script.py
        cmp out.h5 first.h5
    done

    again --reads-only -- "$READER" script.py
    cmp out.h5 plain.h5
    passed 1 'reads-only leaves it alone'
}

# bats test_tags=long,any-build
@test "where libdeflate or ISA-L would do worse than zlib, the file is no larger all the same" {
    written "kinds = {'counts': random.poisson(0.1, 2**18).astype('u2'),
    'steps': np.arange(2**17) // 50,
    'ramp': np.arange(2**17, dtype='i4'), 'cycle': np.arange(2**16) % 1000.0,
    'genes': random.geometric(1 / 22, (160, 800)).cumsum(1).astype('i4').ravel()}
with h5py.File('out.h5', 'w') as f:
    for name, values in kinds.items():
        for level, shuffle in (1, False), (4, True), (6, False), (6, True):
            f.create_dataset(f'{name}{level}{shuffle}', data=values, chunks=(2**13,),
                             compression=level, shuffle=shuffle)
    f.create_dataset('large', data=np.arange(2**20, dtype='i4'), chunks=(2**20,), compression=1)"
    [ "$(figure 'compressed for HDF5: N')" -gt 250 ]
}

@test "--fast-gzip keeps the level in the file, and changes only the size" {
    writer "h5py.File('out.h5', 'w').create_dataset('x', data=maps, **{**MAP, 'compression': 9})"
    "$READER" script.py >plain.out
    mv out.h5 plain.h5

    again --fast-gzip --verify -- "$READER" script.py
    is_like_plain 15
    told 'verified 24 written chunks'
    never_told 'compare sizes'
    refused 2 'which --reads-only forbids' h5boost --fast-gzip --reads-only -- true
}

# bats test_tags=long
@test "the field's codecs are compressed ahead too, and their own plugins read the result" {
    need_plugins
    if [ -n "${H5GAUGE_CONDA:-}" ]; then
        HDF5_PLUGIN_PATH=$("$READER" -c 'import hdf5plugin; print(hdf5plugin.PLUGIN_PATH)')
        export HDF5_PLUGIN_PATH
    fi

    written "counts = random.poisson(1, (8, 256, 256)).astype('u2')
counts[5] = random.integers(0, 2**16, (256, 256))
codecs = {'lzf': None, 'szip': None, 32001: (0, 0, 0, 0, 5, 1, 1), 32004: (), 32008: (0, 2)}
with h5py.File('out.h5', 'w') as f:
    for codec, options in codecs.items():
        f.create_dataset(str(codec), data=counts, chunks=(1, 256, 256), compression=codec,
                         compression_opts=options)" --verify --threads 2
    [ "$(figure 'chunks N of them begun before')" -ge 32 ]
}

@test "a filter of the program's own, under a number that we know, does its own work" {
    alike -- boosted_calls foreign
    told 'left to the stock filter, which does better: 8 chunks'
}

@test "--verify does not count a chunk that skips its filter, and so was never decoded" {
    written "counts = random.integers(0, 256, (4, 2**15), 'u1')
counts[0] = 7
with h5py.File('out.h5', 'w') as f:
    f.create_dataset('x', data=counts, chunks=(1, 2**15), compression='lzf')" --verify
    told 'verified 1 written chunk:'
}

@test "--verify stops at a chunk that the stock filter does not decode as it was" {
    run --separate-stderr -3 h5boost --verify -- boosted_calls fickle
    # shellcheck disable=SC2154 # run sets it
    [[ $stderr == *'the stock zstd:3 does not decode a chunk as h5boost encoded it'* ]]
}

@test "several datasets in one call, and an asynchronous one, are written like any other" {
    boosted_calls multi-write >plain.out
    [ -e out.h5 ] || skip 'this HDF5 has no such calls'
    mv out.h5 plain.h5

    again --verify --threads 2 -- boosted_calls multi-write
    is_like_plain
    told 'did 3 writes'
    told 'HDF5: 16 chunks, 16 of them'
    told 'quicker selection: 1 write'
}

# ---- Caches

# stored_bytes COMMAND...: how many it writes to out.h5.
stored_bytes() {
    traced pwrite64 "$@" >/dev/null 2>told
    strace_bytes out.h5
}

# bats test_tags=long,any-build
@test "chunks that are filled in parts are stored about once, whatever thrashed them" {
    local boosted_calls
    local -A ways=(
        ['chunks=(24, 32, 32), compression=1']='for i in range(24): d[i] = maps[i]'
        ['chunks=(24, 4, 8)']='for i in range(12): d[i] = maps[i]'
        ['chunks=(24, 128, 128)']='for i in range(0, 256, 16): d[:4, :, i:i + 16] = i'
    )
    for chunks in "${!ways[@]}"; do
        echo "$chunks"
        written "with h5py.File('out.h5', 'w', rdcc_nbytes=2**20, rdcc_nslots=521) as f:
    d = f.create_dataset('x', maps.shape, 'f4', $chunks)
    ${ways[$chunks]}; print(d.id.get_access_plist().get_chunk_cache())"
        told 'filled in parts: 1 dataset'

        [ "$(stored_bytes h5boost -- "$READER" script.py)" -lt $((4 * $(stat -c %s plain.h5))) ]
        boosted_calls=$(strace_calls out.h5)
        stored_bytes "$READER" script.py
        [ "$(strace_calls out.h5)" -gt $((2 * boosted_calls)) ]
    done
}

@test "writes that do not thrash get no cache, nor do SWMR and a cache that is switched off" {
    written "with h5py.File('out.h5', 'w', rdcc_nbytes=2**23) as f:
    for name, chunks in ('held', (24, 32, 32)), ('in order', (5, 128, 256)):
        d = f.create_dataset(name, maps.shape, 'f4', chunks=chunks)
        for i in range(24): d[i] = maps[i]
for options in {'rdcc_nbytes': 0}, {'rdcc_nbytes': 2**16, 'libver': 'latest'}:
    with h5py.File('other.h5', 'w', **options) as f:
        d = f.create_dataset('x', (4, 128, 256), 'f4', chunks=(4, 64, 64), compression=1)
        if 'libver' in options: f.swmr_mode = True
        for i in range(4): d[i] = maps[i]
        if 'libver' in options: d[::2] = maps[:2]
        show(d[:])"
    never_told 'given cache|quicker selection'
}

@test "nor does a filter that rounds, whose values depend on how often a chunk is stored" {
    written "with h5py.File('out.h5', 'w', rdcc_nbytes=2**16) as f:
    d = f.create_dataset('x', (6, 128, 256), 'f4', chunks=(6, 32, 64), scaleoffset=1, compression=1)
    for i in range(6): d[i] = maps[i] - 3 * i"
    never_told 'given cache'
}

# bats test_tags=long,any-build
@test "a cache for scattered writes to unfiltered chunks ends when they are no longer scattered" {
    written "with h5py.File('out.h5', 'w', rdcc_nbytes=2**16) as f:
    d = f.create_dataset('x', (512, 1024), 'f4', chunks=(512, 512))
    for x in range(24): d[:, x] = x
    for y in range(40): d[y] = y; f.flush()"
    told 'filled in parts: 1 dataset'

    local alone
    alone=$(stored_bytes "$READER" script.py)
    [ "$(stored_bytes h5boost -- "$READER" script.py)" -lt $((alone + (2 << 20))) ]
}

@test "a dataset that is no longer written to makes way for one that is" {
    written "with h5py.File('out.h5', 'w', rdcc_nbytes=2**18) as f:
    all = [f.create_dataset(n, maps.shape, 'f4', chunks=(24, 32, 64)) for n in 'abc']
    for d in all:
        for i in range(9): d[i] = maps[i]" --memory 5M
    told 'filled in parts: 3 datasets'
}

@test "the caches of all datasets stay within --memory, and are given back for SWMR" {
    written "with h5py.File('out.h5', 'w', rdcc_nbytes=2**18, libver='latest') as f:
    all = [f.create_dataset(n, maps.shape, 'f4', chunks=(24, 32, 64)) for n in 'abc']
    for i in range(24):
        if i == 20: f.swmr_mode = True
        for d in all: d[i] = maps[i]
    print([d.id.get_access_plist().get_chunk_cache() for d in all])" --memory 9M
    told 'filled in parts: 2 datasets'
    told 'lack of memory: 1 dataset'
    told 'memory for writes: at most [56]\.[0-9]+ MiB'
}

# ---- Selections

@test "steps, lists and flat buffers are written as by HDF5, with quicker selections" {
    written "with h5py.File('out.h5', 'w') as f:
    for name in 'abcdef':
        f.create_dataset(name, maps.shape, 'f8', chunks=(2, 50, 99), fillvalue=-1)
    f['a'][1::5] = maps[:5]
    f['b'][2:, ::3, 1::2] = maps[2:, ::3, 1::2]
    f['c'][[0, 1, 7, 20], 9:] = maps[:4, 9:]
    f['d'][:, [3, 60, 61]] = maps[:, :3]
    f['e'][h5py.MultiBlockSlice(1, 5, 4, 3)] = maps[:12]
    f['f'].id.write(h5py.h5s.create_simple((maps.size,)), h5py.h5s.ALL, maps.ravel())"
    told 'quicker selection: 6 writes'
}

# ---- Flushes, forks and full disks

HELD="f = h5py.File('out.h5', 'w', rdcc_nbytes=2**16)
d = f.create_dataset('x', maps.shape, 'f4', **MAP)
def write(first, end):
    for i in range(first, end): d[i] = maps[i]"

@test "what a flush has stored survives a kill, and a child that exits spoils nothing" {
    for ending in 'write(0, 16); d.flush(); f.flush(); os.kill(os.getpid(), 9)' \
        'write(0, 16)
if os.fork() == 0: sys.exit()
os.wait(); d[3] = 0; write(20, 24); f.close()'; do
        writer "$HELD"$'\n'"$ending"
        run "$READER" script.py
        mv out.h5 plain.h5
        run "-$status" h5boost -v -- "$READER" script.py
        [[ $output == *'compress between writes: 1 dataset'* ]]
        is_like_plain
    done
}

# catches CODE: a script that prints whether the code raised the error of a full disk.
catches() {
    writer "$HELD
try:
    $1
except OSError as error:
    print('caught', 'errno = 28' in str(error) or 'errno = 27' in str(error), flush=True)
os._exit(0)"
}

# on_quota BYTES COMMAND...: the disk seems to have room, but takes no more than so many.
on_quota() { shimmed scarce h5boost -v -- env "SCARCE=quota:$1" "${@:2}" 2>told; }

# Room for all but the last two of so many maps.
room_for() {
    writer "$HELD
write(0, $1 - 2); f.close(); print(os.path.getsize('out.h5') + 9999)"
    "$READER" script.py
}

# bats test_tags=long,any-build
@test "a full disk is an error of the write that meets it, which h5py can catch" {
    local room
    room=$(room_for 24)

    for code in 'd[:] = maps' 'write(0, 24)' \
        "del d; [f['x'].__setitem__(i, maps[i]) for i in range(24)]"; do
        catches "$code"
        [ "$(on_quota "$room" "$READER" script.py)" = 'caught True' ]
    done

    # Where the limit shows, no chunk is held back at all.
    catches "import resource, signal; signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    write(0, 12); resource.setrlimit(resource.RLIMIT_FSIZE, (99999, -1))
    print('so far'); write(12, 13)"
    alike -- "$READER" script.py
    grep -x 'caught True' plain.out
    told 'disk could run out: 1 dataset'
}

# bats test_tags=long,any-build
@test "blocks are reserved for what is held back, and freed; under a quota nothing is held" {
    writer "$HELD
def spare(): return os.stat('out.h5').st_blocks * 512 - os.path.getsize('out.h5')
write(0, 20); print(spare() > 2**22); f.close(); print(spare() > 2**16)"
    if is_on_local_disk; then
        [ "$(h5boost -- "$READER" script.py | xargs)" = 'True False' ]
    fi

    traced fallocate -e inject=fallocate:error=EDQUOT h5boost -v -- "$READER" script.py 2>told
    told 'disk could run out: 1 dataset'
    never_told 'given cache'
    traced fallocate -e inject=fallocate:error=EOPNOTSUPP h5boost -v -- "$READER" script.py 2>told
    told 'given cache'
}

# bats test_tags=long,any-build
@test "chunks that are lost as h5py drops their dataset fail the next call, or else the process" {
    local room
    room=$(room_for 20)

    for call in 'f.close()' 'f.flush()' "f.create_dataset('y', data=[1])"; do
        catches "write(0, 20); del d; print('dropped'); $call"
        [ "$(on_quota "$room" "$READER" script.py | xargs)" = 'dropped caught True' ]
    done

    writer "$HELD
write(0, 20)"
    run ! on_quota "$room" "$READER" script.py
    told 'h5boost: out.h5 is incomplete'

    # PyTables ignores any close that fails.
    writer "import tables
with tables.open_file('out.h5', 'w', chunk_cache_size=2**16) as f:
    x = f.create_carray('/', 'x', tables.Float32Atom(), maps.shape, chunkshape=MAP['chunks'],
                        filters=tables.Filters(4))
    for i in range(20): x[i] = maps[i]"
    run ! on_quota "$room" "$PYTHON" script.py
    told 'h5boost: out.h5 is incomplete'
}
