#!/usr/bin/env bats
# h5boost gives the bytes that HDF5 gives. H5GAUGE_SEEDS says how many made-up programs are tried.
# bats file_tags=core
load common
load boosting

# each_seed FUNCTION [ARGUMENT...]: calls it with the command of each made-up program.
each_seed() {
    for seed in $(seq "${H5GAUGE_SEEDS:-4}"); do
        echo "seed $seed"
        "$1" random_reads "$seed" "${@:2}"
    done
}

serves_all_that_it_can() {
    alike --verify -- "$@"
    [ "$(figure 'served N of')" = "$(tail -n 1 plain.out | cut -d ' ' -f 1)" ]
}

is_alike_in_any_setting() {
    serves_all_that_it_can "$@"
    again --threads 3 -- "$@"
    if is_on_local_disk; then
        [ "$(figure 'served N of')" -ge $(($(tail -n 1 plain.out | cut -d ' ' -f 2) * 9 / 10)) ]
    fi
    shimmed stamped again -- "$@"
    again --memory 1M -- "$@"

    alike --threads 3 -- "$@" 1 doubts
    again --verify -- "$@" 1 doubts
}

serves_most() {
    alike --threads 4 --memory 2M -- "$@"
    [ "$(figure 'served N of')" -gt 20 ]
}

@test "any read of any dataset gives HDF5's bytes, and every one that can be served is" {
    serves_all_that_it_can random_reads 100
}

# bats test_tags=long
@test "so it is for more programs, with any settings, and where it may or may not serve" {
    each_seed is_alike_in_any_setting
}

# bats test_tags=threads
@test "so it is with several reading threads and a small cache" {
    need_thread_safety
    H5GAUGE_SEEDS=${H5GAUGE_SEEDS:-3} each_seed serves_most 3
}

# bats test_tags=any-build,long
@test "and in a child that is forked amid their reads" {
    need_thread_safety
    need_no_sanitizer # whose allocator may be locked by another thread at the fork
    H5GAUGE_SEEDS=${H5GAUGE_SEEDS:-3} each_seed serves_most 2 fork
}

# bats test_tags=threads
@test "a read in one of HDF5's callbacks does not block with one outside" {
    need_thread_safety
    alike --threads 3 -- boosted_calls callbacks
    served 80 80
}

# bats test_tags=long
@test "every dataset of the sample files reads the same, whole and in parts" {
    need_samples
    boosted "import glob
def read(name, d):
    if not isinstance(d, h5py.Dataset) or not d.chunks or d.dtype.hasobject or d.size > 1e8:
        return
    for part in ..., *[np.s_[i:i + 3] for i in range(0, 12, 3)], np.s_[..., d.shape[-1] // 2:]:
        try:
            show(d[part])
        except OSError as error:
            print(name, error)
for path in sorted(glob.glob('$SAMPLES/*')):
    if h5py.is_hdf5(path):
        h5py.File(path).visititems(read)" --verify
    [ "$(figure 'served N of')" -gt 200 ]
    run -1 grep 'an error' told

    alike -- "$READER" script.py
    [ "$(figure 'served N of')" -gt 30 ]
}

# ---- Stale data

# bats test_tags=long
@test "a file that changed behind the same size and time stamp gives its new values" {
    py "for name, value in ('old', 1), ('new', 2):
    data = np.zeros((8, 8192), 'i4') + np.arange(8, dtype='i4')[:, None]
    data[5, 77] = value
    h5py.File(name, 'w').create_dataset('x', data=data, chunks=(1, 8192), compression=0)"
    [ "$(stat -c %s old)" = "$(stat -c %s new)" ]

    boosted "def become(name):
    with open('a.h5', 'r+b' if os.path.exists('a.h5') else 'wb') as file:
        file.write(open(name, 'rb').read())
    os.utime('a.h5', (0, 0))
for name in 'old', 'new', 'old':
    become(name)
    with h5py.File('a.h5') as f:
        print(f['x'][:][5, 77])

f = h5py.File('a.h5')
d = f['x']
print(d[:][5, 77])
become('new')
d.refresh()
print(d[:][5, 77])
del d
become('old')
print(f['x'][:][5, 77])"
    [ "$(xargs <plain.out)" = '1 2 1 1 2 1' ]
    served 6 6
    told 'decoded: 9 chunks'
    told 'cache: 39 times'
}

# bats test_tags=long
@test "no read is older than HDF5's own, whenever and however the open file is changed" {
    local seeds=$((8 + ${H5GAUGE_SEEDS:-0})) program=("$READER" "$ROOT/tests/cli/changing_file.py")
    never_older() {
        [ -f "alone.$1" ] || "${program[@]}" "$1" "$seeds" >"alone.$1"
        "${@:2}" -v -- "${program[@]}" "$1" "$seeds" >ours 2>told
        "${program[@]}" compare "alone.$1" ours
        [ "$(figure 'served N of')" -gt 100 ]
    }

    never_older write h5boost
    never_older write shimmed stamped h5boost
    FROZEN=1 never_older plain shimmed stamped h5boost
    need_local_disk
    never_older mmap h5boost
}

# REWRITE: rewrite(code) has another process do that to the dataset d, which this one has open.
REWRITE="import subprocess, sys
def rewrite(code):
    start = 'import h5py, numpy as np; d = h5py.File(\"a.h5\", \"r+\")[\"x\"]; '
    subprocess.run([sys.executable, '-c', start + code], check=True,
                   env={**os.environ, 'HDF5_USE_FILE_LOCKING': 'FALSE'})"

# bats test_tags=long
@test "a chunk that HDF5 cannot cache shows another process's write, in forked workers too" {
    script "$REWRITE
h5py.File('a.h5', 'w').create_dataset('x', data=np.zeros((600, 600)), chunks=(600, 600),
                                      shuffle=sys.argv[1] == 'filtered').file.close()
d = h5py.File('a.h5', rdcc_nbytes=2**20)['x']
for _ in range(5): d[:, 3]
rewrite('d[:] = 1')
if os.fork(): os.wait()
print(d[:, 3].max(), flush=True)"

    for kind in filtered plain; do
        alike -- "$READER" script.py $kind
        [ "$(xargs <plain.out)" = '1.0 1.0' ]
    done

    # Over a network, the time stamps may be old ones.
    FROZEN=1 shimmed stamped alike -- "$READER" script.py filtered
    served 7 7
}

# bats test_tags=any-build,long
@test "what HDF5 would have in its cache is not fetched from where the file has other bytes now" {
    script "$REWRITE
h5py.File('a.h5', 'w').create_dataset('x', chunks=(1, 4096), compression=1,
    data=np.random.default_rng(1).integers(0, 99, (12, 4096), 'i4')).file.close()
d = h5py.File('a.h5', rdcc_nbytes=int(sys.argv[1]) * 16384)['x']
parts = eval(sys.argv[2])
for part in parts: d[part]
rewrite('d[:] = np.arange(12)[:, None]')
show(d[parts[-1]])"

    while read -r chunks parts; do
        alike -- "$READER" script.py "$chunks" "$parts"
        run -1 grep 'passed to' told
    done <<'END'
12 [np.s_[:]]
4 [7, np.s_[1:4]]
2 [np.s_[:], 5]
4 [np.s_[:], np.s_[9:]]
END
}

@test "a chunk that was fetched ahead shows a later write, though it has moved or is new" {
    need_local_disk

    # The index has nodes of 57 chunks. Chunk 57 is the first of one that HDF5 has not read yet.
    script "$REWRITE
import time, zlib
with h5py.File('a.h5', 'w') as f:
    d = f.create_dataset('x', (120, 16384), 'i4', chunks=(1, 16384), compression=1)
    for i in range(120):
        if i != 58: d.id.write_direct_chunk((i, 0), zlib.compress(np.full(16384, i, 'i4'), 0))
time.sleep(0.05)  # until the clock has ticked, the file's stamp proves nothing
d = h5py.File('a.h5')['x']
for i in range(57): d[i]
rewrite('d[59] = -59; d[57] = np.arange(16384) % 7 - 57; d[58] = -58')
print(*[d[i][0] for i in (57, 58, 59)])"

    alike --threads 2 -- "$READER" script.py
    [ "$(cat plain.out)" = '-57 -58 -59' ]
    served 60 60
    [ "$(figure ' N of them ahead')" -ge 50 ]
}

# bats test_tags=long
@test "reading ahead leaves HDF5's metadata as it would be, for this dataset and for others" {
    need_local_disk
    script "$REWRITE
import time
with h5py.File('a.h5', 'w') as f:
    f['room'] = np.zeros(16384)
    f.create_dataset('x', data=np.indices((150, 16384))[0], chunks=(1, 16384), compression=1)
    f['notes/first'] = 7
    for i in range(40): f.create_dataset(str(i), data=np.ones(4096), compression=1)
time.sleep(0.05)
f = h5py.File('a.h5', rdcc_nbytes=2**16)
d = f['x']
f['notes/first'][()]
for i in range(56): d[i]
exec(sys.argv[1])"

    alike --threads 2 -- "$READER" script.py "
rewrite('d.file[\"notes\"].update({str(i) * 9: i for i in range(30)})')
print(d[56][0], f['notes/first'][()])"
    [ "$(cat plain.out)" = '56 7' ]
    [ "$(figure ' N of them ahead')" -ge 50 ]

    alike --threads 2 -- "$READER" script.py "del d
for i in range(40): f[str(i)][:]
rewrite('del d.file[\"room\"]; d[100] = np.arange(16384) % 999')
print(f['x'][100][0])"
    [ "$(cat plain.out)" = 0 ]
}

# bats test_tags=long
@test "a chunk that a virtual or a direct read has evicted shows a later write" {
    script "import sys, time
with h5py.File('a.h5', 'w') as f:
    d = f.create_dataset('x', data=np.ones((9, 4096), 'i4'), chunks=(1, 4096), compression=0)
    layout = h5py.VirtualLayout(d.shape, 'i4')
    layout[:] = h5py.VirtualSource('.', 'x', d.shape)
    f.create_virtual_dataset('v', layout)
    place = d.id.get_chunk_info(0).byte_offset
time.sleep(0.05)
f = h5py.File('a.h5', rdcc_nbytes=int(sys.argv[1]) * 16384)
d = f['x']
d[0]
with open('a.h5', 'r+b') as file:
    file.seek(place), file.write(zlib.compress(np.full(4096, 2, 'i4'), 0))
eval(sys.argv[2])
print(d[0][0])"

    while read -r value chunks unseen; do
        alike -- "$READER" script.py "$chunks" "$unseen"
        [ "$(cat plain.out)" = "$value" ]
        served . .
    done <<'END'
2 2 f['v'][1:]
2 2 f['v'].astype('g')[1:]
2 2 d.id.read_direct_chunk((0, 0))
2 9 d.id.read_direct_chunk((0, 0))
END
}

# bats test_tags=long
@test "without a lock, a dataset that HDF5's cache holds is left to it, as its chunks may move" {
    script "$REWRITE
h5py.File('a.h5', 'w').create_dataset('x', data=np.arange(30000), chunks=(10000,),
                                      maxshape=(None,), compression=1).file.close()
d = h5py.File('a.h5')['x']
d[:]
rewrite('d[:10000] = np.arange(10000) ** 3; d.file.flush(); d.resize((40000,)); d[30000:] = -1')
print(*d[:6:2])"

    HDF5_USE_FILE_LOCKING=FALSE alike -- "$READER" script.py
    [ "$(cat plain.out)" = '0 2 4' ]
    passed 1 'not locked'
}

# bats test_tags=long
@test "no lease is taken on a file that changes under its reader, or where SIGURG is in use" {
    need_local_disk
    maps
    script "import signal, sys, time
time.sleep(0.05)
exec(sys.argv[1])
d = h5py.File('a.h5')['x']
for i in range(4):
    d[i], os.utime('a.h5'), time.sleep(0.02)"
    leases() {
        traced fcntl h5boost -- "$READER" script.py "$1" >/dev/null
        strace_calls 'F_SETLEASE, F_RDLCK' || true
    }

    [ "$(leases pass)" = 1 ]
    [ "$(leases 'signal.signal(signal.SIGURG, print)')" = 0 ]
    [ "$(leases 'signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGURG])')" = 0 ]
}

# bats test_tags=long
@test "a file that another process is writing, or that has a page buffer, is left to HDF5" {
    need_local_disk
    py "h5py.File('a.h5', 'w', fs_strategy='page').create_dataset('x', data=np.ones((99, 999)),
    compression=1)"

    boosted "with open('a.h5', 'r+b'), h5py.File('a.h5') as f: show(f['x'][:])
with h5py.File('a.h5', page_buf_size=2**20) as f: show(f['x'][:])
with h5py.File('a.h5') as f: show(f['x'][:])"
    served 1 3
    passed 1 'open for writing'
    passed 1 'page buffer'
}

# bats test_tags=long
@test "the same stored bytes are decoded anew under another mask or other filters" {
    py "import zlib
stored = zlib.compress(bytes(range(256)) * 256)
f = h5py.File('a.h5', 'w')
for name, dtype, shuffle, mask in [('a', 'i4', True, 0), ('b', 'i4', True, 1), ('c', 'i2', True, 0),
                                   ('d', 'i4', False, 0), ('e', 'f4', True, 0)]:
    length = 65536 // np.dtype(dtype).itemsize
    d = f.create_dataset(name, (length,), dtype, chunks=(length,), shuffle=shuffle, compression=1)
    d.id.write_direct_chunk((0,), stored, mask)"

    boosted "for name in 'abcde': show(h5py.File('a.h5')[name][:])"
    [ "$(sort -u plain.out | wc -l)" = 3 ]
    served 5 5
    told 'decoded: 4 chunks'
}

@test "after HDF5 has ended, by H5close or at exit, an id is another dataset's" {
    alike -- boosted_calls restart
    grep -q 'the same id' plain.out
    served 2 2

    alike -- boosted_calls exit
    served 2 2
}

# ---- What is left to HDF5

# bats test_tags=long
@test "SWMR is left to HDF5" {
    py "h5py.File('a.h5', 'w', libver='latest').create_dataset('x', data=np.ones((99, 999)),
    compression=1)"

    boosted "for is_swmr in True, False:
    with h5py.File('a.h5', swmr=is_swmr) as f: show(f['x'][:])"
    served 1 2
    passed 1 SWMR
}

# bats test_tags=mpi
@test "MPI-IO is left to HDF5, and MPI_Finalize is an end of HDF5" {
    [ "$(setting MPI)" = yes ] || skip 'this build has no MPI'

    alike -- boosted_calls mpi
    [ "$(figure 'served N of')" -ge 2 ]
    passed 1 MPI-IO
}

# bats test_tags=long
@test "other layouts, types and filters are left to HDF5, each for its reason" {
    maps
    py "f = h5py.File('a.h5', 'r+')
f['contiguous'] = np.ones(9999)
f.create_dataset('scaled', data=np.arange(9999), scaleoffset=0)
f.create_dataset('words', data=['word'] * 9999, compression=1)
f.create_dataset('small', data=np.ones(99), compression=1)
f.create_dataset('plain', data=np.ones((99, 999)), chunks=(9, 999))
f.create_dataset('unwritten', (9999,), 'i4')
h5py.File('b.h5', 'w')['link'] = h5py.ExternalLink('a.h5', 'x')"

    boosted "show(h5py.File('b.h5')['link'][:])
f = h5py.File('a.h5')
for name in 'contiguous', 'unwritten', 'scaled', 'small', 'plain':
    show(f[name][:])
print(f['words'][:][-1])
print(f['x'].astype('g')[:].sum())"
    served 1 8
    passed 1 'contiguous or compact'
    passed 1 'no storage'
    passed 1 'is not built in'
    passed 1 'too small'
    passed 1 'no filter'
    passed 1 'variable-length'
    passed 1 converted
}

@test "the field's codecs are served too, where there is enough to decode" {
    need_plugins
    py "${H5GAUGE_PLUGINS:+import hdf5plugin; hdf5plugin.register(force=True)}
f = h5py.File('a.h5', 'w')
random = np.random.default_rng(1)
walk = random.integers(-3, 4, (70, 64, 250)).cumsum(2).astype('i4')
codecs = {'lzf': None, 'szip': None, 32001: (0, 0, 0, 0, 5, 1, 1), 32004: (), 32008: (0, 2)}
for codec, options in codecs.items():
    for name, values in ('walk', walk), ('noise', random.integers(0, 2**32, (4, 64, 250), 'u4')):
        f.create_dataset(f'{name}/{codec}', data=values, chunks=(1, 64, 250), compression=codec,
                         compression_opts=options)"

    boosted "for d in h5py.File('a.h5')['walk'].values(): show(d[1:, 3:])"
    served 5 5
    boosted "for d in h5py.File('a.h5')['walk'].values(): show(d[2])"
    served 4 5
    passed 1 'little to decode'
    boosted "for d in h5py.File('a.h5')['noise'].values(): show(d[2])"
    passed 5 'little to decode'
}

@test "a type or a transfer list that changes under its id is seen to" {
    alike -- boosted_calls changes
    served 3 4
    passed 1 'transfer list'
}

@test "H5S_BLOCK is served where HDF5 has it" {
    alike -- boosted_calls block
    if grep -q '^0:' plain.out; then served 1 1; else served 0 1; fi
}

# ---- Errors

@test "a wrong call gets HDF5's own error, once, in a handler of either version" {
    alike -- boosted_calls errors
    [ "$(grep -B 1 -x -- -1 plain.out | grep -c handler)" = 14 ]
    served 4 18
}

@test "a served read leaves no id open, and errno as it was" {
    alike -- boosted_calls nothing-left
    served 2 2
}

# bats test_tags=long
@test "a damaged chunk gives HDF5's own error, and only to the reads that want it" {
    py "data = np.random.default_rng(1).integers(0, 99, (12, 16384), 'i4')
with h5py.File('a.h5', 'w') as f:
    places = [f.create_dataset(name, data=data, chunks=(1, 16384), **filters)
              .id.get_chunk_info(6).byte_offset
              for name, filters in [('x', dict(compression=1)), ('y', dict(fletcher32=True))]]
    f.create_dataset('z', (16384,), 'i4', compression=32015, allow_unknown_filter=True,
                     chunks=(16384,)).id.write_direct_chunk((0,), b'no plugin reads this')
with open('a.h5', 'r+b') as file:
    for place in places:
        file.seek(place + 999), file.write(b'damage')"

    boosted "f = h5py.File('a.h5')
for name, part in [(name, part) for name in 'xy' for part in (*range(12), ...)] + [('z', ...)]:
    try:
        show(f[name][part])
    except OSError as error:
        print(error)" --threads 2
    [ "$(grep -c 'read data' plain.out)" = 5 ]
    served 22 27
    passed 4 'an error'
    passed 1 'HDF5 lacks it'
}

# bats test_tags=long
@test "a damaged size in the index gives what HDF5 makes of it" {
    py "import struct
for name, size, filters in [('zero', 0, dict(compression=1)), ('short', 64, {}),
                            ('long', 2**16, {})]:
    with h5py.File(name, 'w') as f:
        d = f.create_dataset('x', (4, 999), 'i4', chunks=(1, 999), **filters)
        d[1:] = 7
        f['more'] = np.ones(2**16)
        key = struct.pack('<IIQQ', d.id.get_chunk_info(1).size, 0, 2, 0)
    data = open(name, 'rb').read()
    assert data.count(key) == 1
    open(name, 'wb').write(data.replace(key, struct.pack('<I', size) + key[4:]))"

    boosted "for name in 'zero', 'short', 'long':
    try:
        show(h5py.File(name, rdcc_nbytes=0)['x'][:])
    except OSError as error:
        print(error)" --verify
    head -n 1 plain.out | grep 'read data'
    told 'an error'
}

@test "a thread is not cancelled in the middle of a read" {
    need_thread_safety
    need_no_sanitizer
    alike -- timeout 60 boosted_calls cancel
    served 2 2
}

# ---- --verify

# HDF5 sees the change, since it has no cache here. h5boost is misled by the shim.
CHANGED_WHILE_OPEN="def differ(_):
    d = h5py.File('a.h5', rdcc_nbytes=0)['x']
    d[:]
    with open('a.h5', 'r+b') as file:
        file.seek(d.id.get_chunk_info(2).byte_offset + 9 + 7), file.write(b'!')
    d[1:]
    print('it went on')"

@test "--verify stops the whole command at the first difference, and says where" {
    for ending in 'differ(0)' \
        "import multiprocessing; multiprocessing.get_context('fork').Pool(1).map(differ, [0])"; do
        py "h5py.File('a.h5', 'w').create_dataset('x', data=np.ones((4, 9), 'i4'), chunks=(1, 9),
    shuffle=True)"
        script "$CHANGED_WHILE_OPEN"$'\n'"$ending"

        STAMPED=ext4 FROZEN=1 run -3 shimmed stamped timeout 60 \
            h5boost --verify -- "$READER" script.py
        [[ $output == *"'/x' in 'a.h5': from byte 1 of element [2, 7], h5boost read"* ]]
        [[ $output == *'read 00 00 00 and HDF5 21 00 00'* ]]
        [[ $output != *'went on'* && $output != *verified* ]]
    done

    py "h5py.File('a.h5', 'w').create_dataset('x', data=np.ones((4, 9), 'i4'), chunks=(1, 9),
    fletcher32=True)"
    STAMPED=ext4 FROZEN=1 run -3 shimmed stamped h5boost --verify -- "$READER" script.py
    [[ $output == *'served a read that HDF5 fails'* ]]
}
