#!/usr/bin/env bats
# The kinds of read that h5boost speeds up, beyond boxes of a plain file.
# bats file_tags=core
load common
load boosting

# ---- Selections and types

@test "h5py's steps, lists, masks and fields are served" {
    maps
    py "h5py.File('a.h5', 'r+').create_dataset('table', compression=1, chunks=(4000,),
    data=np.rec.fromarrays(np.arange(60000).reshape(3, -1), dtype='>i2,f8,u1'))"

    boosted "f = h5py.File('a.h5')
d, table = f['x'], f['table']
show(d[:, ::2, 1::3]), show(d[[1, 2, 9]]), show(d[3:, :, [0, 7, 8]]), show(d[5, [2, 99], ::2])
show(d[np.random.default_rng(1).random(d.shape) < 0.3])
show(table['f1']), show(table.fields(['f2', 'f0'])[::3])
into = np.zeros((48, 128, 300), 'i4')
d.read_direct(into, dest_sel=np.s_[::2, :, 9:265]), show(into)"
    served 8 8
}

# CONVERT: reads each type of number as each other. The values are random bits, and both ends of
# every range.
CONVERT="kinds = [end + kind for kind in 'i1 u1 i2 u2 i4 u4 i8 u8 f4 f8'.split() for end in '<>']
with h5py.File('a.h5', 'w') as f, np.errstate(all='ignore'):
    ends = np.array([sign * (2.0**bits + step) for bits in (*range(66), 127, 128, -149, -150)
                     for step in (-1, -0.5, 0, 1) for sign in (1, -1)] + [np.nan, np.inf, -np.inf])
    for kind in kinds:
        values = np.frombuffer(np.random.default_rng(1).bytes(2**14), kind).copy()
        values[:len(ends)] = ends
        f.create_dataset(kind, data=values, chunks=(500,), compression=1)
f = h5py.File('a.h5')
for stored in kinds:
    for wanted in kinds:
        into = np.zeros(f[stored].shape, wanted)
        f[stored].read_direct(into), show(into)"

# bats test_tags=long
@test "each type of number becomes each other just as in HDF5, under any rounding" {
    boosted "$CONVERT" --threads 2
    served 400 400

    [ "$(uname -m)" = x86_64 ] || return 0
    mv plain.out nearest.out
    boosted "import ctypes; ctypes.CDLL('libm.so.6').fesetround(0x400)"$'\n'"$CONVERT" --threads 2
    run -1 cmp -s plain.out nearest.out
}

@test "several datasets in one call are served or passed on, each for itself" {
    alike -- boosted_calls multi
    [ -s plain.out ] || skip 'this HDF5 has no H5Dread_multi'
    served 1 2
    passed 1 contiguous
}

# ---- Virtual datasets

# master: v.h5 has in /x two sources of 12 maps, with a gap between them.
master() {
    mkdir data
    maps data/a.h5
    maps data/b.h5
    py "layout = h5py.VirtualLayout((26, 128, 256), 'i4')
layout[:12] = h5py.VirtualSource('a.h5', 'x', (24, 128, 256))[::2]
layout[14:] = h5py.VirtualSource('b.h5', 'x', (24, 128, 256))[12:]
h5py.File('data/v.h5', 'w').create_virtual_dataset('x', layout, fillvalue=-7)"
}

@test "a virtual dataset is served from its sources, which are free once it is closed" {
    master
    boosted "f = h5py.File('data/v.h5')
d = f['x']
show(d[:]), show(d[9:20, 5]), show(d.astype('f4')[::3, :, 7])
print(h5py.h5f.get_obj_count(types=h5py.h5f.OBJ_ALL & ~h5py.h5f.OBJ_DATATYPE))
f.close()
h5py.File('data/a.h5', 'r+').close()
print(h5py.h5f.get_obj_count(types=h5py.h5f.OBJ_FILE | h5py.h5f.OBJ_DATASET))"
    served 3 3
    told 'decoded: 1. chunks'
}

@test "sources that are interleaved, or have an axis fewer, are served with steps and lists" {
    maps
    py "layout, source = h5py.VirtualLayout((2, 70, 128, 256), 'f8'), h5py.File('a.h5')['x']
for i in range(3): layout[i % 2, i:i + 67:6] = h5py.VirtualSource(source)[i // 2::2]
h5py.File('v.h5', 'w').create_virtual_dataset('x', layout, fillvalue=0.5)"

    boosted "d = h5py.File('v.h5')['x']
random = np.random.default_rng(1)
for step in range(1, 13):
    show(d[:, :70 - step:step, 5::step, :9])
    show(d[:, sorted({0, *random.integers(0, 70, step)}), 7])" --verify
    served 24 24
}

# bats test_tags=long
@test "a source that is missing, replaced or found by a prefix reads as in HDF5" {
    master
    mkdir other
    py "h5py.File('other/a.h5', 'w').create_dataset('x', data=np.ones((24, 128, 256), 'i4'),
    chunks=(1, 128, 256), compression=1)"
    script "import shutil, sys
shutil.copy('data/b.h5', 'data/a.h5')
d = h5py.File('data/v.h5')['x']
replace = lambda: (os.remove('data/a.h5'), shutil.copy('other/a.h5', 'data/a.h5'))
extended = lambda: print(d.astype('g')[:].sum())
exec(sys.argv[1])"

    while read -r count steps; do
        alike -- "$READER" script.py "$steps"
        served "$count" .
    done <<'END'
0 os.remove('data/a.h5'); show(d[:])
2 show(d[:]); replace(); show(d[:]); extended()
0 d[0]; replace(); show(d[:])
END
    HDF5_VDS_PREFIX=other alike -- "$READER" script.py 'show(d[:])'
    served 0 1
}

# ---- Files that are open for writing, and other drivers

@test "in a writable file, a dataset is served unless it has writes that are not flushed" {
    maps
    script "import shutil
shutil.copy('a.h5', 'b.h5')
with h5py.File('b.h5', 'r+') as f, h5py.File('b.h5', 'r') as same:
    d, reader = f['x'], same['x']
    f.create_dataset('other', data=d[:], track_times=False)
    for value in 1, 2:
        f['x'][3, :9] = value
        show(d[:]), show(reader[:])
        f.flush()
        show(d[:]), show(reader[:])"

    for option in --verify --threads=2; do
        alike $option -- "$READER" script.py
        passed 4 'has written to the dataset'
    done
    alike --verify -- "$READER" script.py
    served 5 9
}

# bats test_tags=any-build
@test "a write through a virtual dataset is seen, and so is a full disk that loses it" {
    script "import resource, signal, sys
with h5py.File('a.h5', 'w') as f:
    f.create_dataset('x', data=np.zeros((24, 2**15), 'i4'), chunks=(1, 2**15), compression=1)
    layout = h5py.VirtualLayout((24, 2**15), 'i4')
    layout[:] = h5py.VirtualSource('.', 'x', (24, 2**15))
    f.create_virtual_dataset('v', layout)
f = h5py.File('a.h5', 'r+', rdcc_nbytes=2**18)
d, v = f['x'], f['v']
v[3] = np.random.default_rng(1).integers(0, 2**31, 2**15)
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv[1]), -1))
try:
    show(d[:])
except (OSError, RuntimeError):
    print('it failed', flush=True)
os._exit(0)"

    alike -- "$READER" script.py -1
    served 1 1
    alike -- "$READER" script.py 50000
    [ "$(cat plain.out)" = 'it failed' ]
}

@test "damage that only reading ahead meets fails no read, and any other gives HDF5's own error" {
    maps
    py "import struct
with h5py.File('a.h5') as f: place = struct.pack('<Q', f['x'].id.get_chunk_info(15).byte_offset)
data = open('a.h5', 'rb').read()
assert data.count(place) == 1
open('a.h5', 'wb').write(data.replace(place, struct.pack('<Q', 2**40)))"

    boosted "d = h5py.File('a.h5', 'r+')['x']
for i in range(24):
    try:
        show(d[i])
    except OSError as error:
        print(error)" --threads 2
    served 23 24
}

@test "a Python file object is served, and what it raises reaches the program once" {
    maps
    boosted "import io
class File(io.FileIO):
    reads_left = None
    def readinto(self, into):
        if self.reads_left is not None: self.reads_left -= 1
        if self.reads_left == 0: raise TimeoutError('the server is gone')
        return super().readinto(into)
file = File('a.h5')
d = h5py.File(file, rdcc_nbytes=0)['x']
show(d[:])
file.reads_left = 5
try:
    show(d[:])
except TimeoutError as error:
    print(error, file.reads_left)
show(d[:])
d.file.close()"
    grep -x 'the server is gone 0' plain.out
    served 2 3
    passed 1 'driver failed'
}

# ---- What HDF5 does itself

@test "the reads that HDF5 does are inflated by our library, whatever the chunks' sizes" {
    py "f = h5py.File('a.h5', 'w', libver='latest')
for name, chunk in ('small', 1000), ('large', 500000):
    f.create_dataset(name, data=np.arange(500000) // 9999, chunks=(chunk,), compression=1,
                     shuffle=True)"

    for option in --verify --threads=1; do
        boosted "f = h5py.File('a.h5', swmr=True)
show(f['small'][:3000]), show(f['large'][:]), show(f['small'][-2000:])" $option
        served 0 3
        told 'inflated for HDF5 .*: 6 chunks'
    done
}

@test "a chunk that was stored without its padding has as much room as from HDF5's own gzip" {
    "$READER" -c 'import h5py; exit(h5py.version.hdf5_version >= "2")' || skip 'HDF5 2 refuses it'
    MALLOC_PERTURB_=165 boosted "values = np.random.default_rng(1).integers(0, 256, 150000, 'u1')
with h5py.File('a.h5', 'w') as f:
    d = f.create_dataset('x', (150000,), 'u1', chunks=(2**18,), maxshape=(None,), compression=1)
    d.id.write_direct_chunk((0,), zlib.compress(values[:140000].tobytes() + bytes(10000)))
with h5py.File('a.h5', 'r+') as f:
    d = f['x']
    show(d[:])
    d.resize((2**18,))
    d[150000:] = 9
show(h5py.File('a.h5')['x'][:])"
    told 'inflated for HDF5'
}

# bats test_tags=long,any-build
@test "metadata that is read again and again gets a larger cache, unless the program chose one" {
    py "h5py.File('a.h5', 'w').create_dataset('x', data=np.zeros((300, 300), 'u1'), chunks=(1, 1))"
    script "import sys
f = h5py.File('a.h5')
exec(sys.argv[1])
d = f['x']
for y, x in np.random.default_rng(1).integers(0, 300, (15000, 2)): d[y, x]
print(f.id.get_mdc_size()[0] >> 20, f.id.get_mdc_config().min_size >> 20)"
    nodes_read() {
        traced pread64 "$@" >sizes 2>told
        strace_calls 'a.h5>.* = [0-9]{4}$'
    }

    [ "$(nodes_read h5boost -v -- "$READER" script.py pass)" -lt \
        $(($(nodes_read "$READER" script.py pass) * 2 / 3)) ]
    h5boost -v -- "$READER" script.py pass 2>told | grep -xE '(4|8|16) 1'
    told 'larger metadata cache: 1 file'

    alike --memory 8M -- "$READER" script.py pass
    alike -- "$READER" script.py 'c = f.id.get_mdc_config(); c.max_size = 2**21
f.id.set_mdc_config(c)'
}

# ---- Slow storage

# bats test_tags=long,any-build
@test "slow storage gets many requests at once, on HDF5's own descriptor, for no more bytes" {
    py "h5py.File('a.h5', 'w', userblock_size=512).create_dataset('x', chunks=(1, 64, 64),
    compression=1, data=np.random.default_rng(1).integers(0, 9, (60, 64, 128), 'i4'))"
    script "show(h5py.File('a.h5')['x'][eval(os.sys.argv[1])])"
    slowly() {
        traced openat,pread64 env SLOW_DISK_US=5000 \
            LD_PRELOAD="$BUILD/tests/shims/slow_disk.so" "$@" >>sums 2>told
    }
    bytes() { grep -E 'pread64' strace.log | awk '/ = [0-9]+$/ { n += $NF } END { print n }'; }

    for part in 'np.s_[:, 9, 7]' 'np.s_[:]'; do
        slowly "$READER" script.py "$part"
        local alone_bytes
        alone_bytes=$(bytes)

        slowly h5boost -v --threads 2 -- "$READER" script.py "$part"
        [ "$(bytes)" -le $((alone_bytes + 4096)) ]
        [ "$(strace_calls 'openat.*"a.h5"')" = 1 ]
        if [ "$part" = 'np.s_[:]' ]; then
            [ "$(figure 'in N requests')" -le 6 ]
        else
            [ "$(grep 'pread64(.*a.h5>' strace.log | cut -d ' ' -f 1 | sort -u | wc -l)" -gt 3 ]
        fi
    done
    [ "$(sort -u sums | wc -l)" = 2 ]
}
