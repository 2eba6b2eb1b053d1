#!/usr/bin/env bats
# Chunks that are not as HDF5 itself would have written them, and plugins that go wrong.
# bats file_tags=core
load common
load rewriting
stderr=''

# with_faulty_plugin: a.h5 has /x under the filter of tests/shims/faulty_plugin.c, which is found.
with_faulty_plugin() {
    py "with h5py.File('a.h5', 'w') as f:
    d = f.create_dataset('x', (30, 8), 'i8', chunks=(8, 8), compression=400,
                         allow_unknown_filter=True)
    rows = np.arange(256).reshape(32, 8)
    for at in range(0, 30, 8): d.id.write_direct_chunk((at, 0), rows[at:at + 8].tobytes())"

    mkdir plugins
    ln -s "$BUILD/tests/shims/faulty_plugin.so" plugins/libfaulty.so
    export HDF5_PLUGIN_PATH=$PWD/plugins
}

# direct FILE CODE OPTIONS...: /x has 0 to 19, in chunks of 8 that CODE has encoded from `plain`.
direct() {
    py "import zlib
with h5py.File('$1', 'w', libver='earliest') as f:
    d = f.create_dataset('x', (20,), '<i4', chunks=(8,), ${3:-})
    for at in 0, 8, 16:
        plain = np.arange(20, dtype='<i4')[at:at + 8].tobytes()
        d.id.write_direct_chunk((at,), $2)"
}

counts_up() { py "x = h5py.File('$1')['x'][:]; assert (x.ravel() == np.arange(x.size)).all(), x"; }

# bats test_tags=long
@test "a plugin that gives a chunk of the wrong size, fails or crashes gets one line" {
    with_faulty_plugin
    rewrite a.h5 b.h5 --filter gzip
    counts_up b.h5

    set -- a.h5 c.h5 --filter gzip --no-verify
    PLUGIN=short refused_early 1 'libfaulty.so) decodes it to 504 bytes, not 512' "$@"
    PLUGIN=long refused_early 1 'libfaulty.so) decodes it to 520 bytes, not 512' "$@"
    PLUGIN=fail refused_early 1 'libfaulty.so) fails on it' "$@"
    PLUGIN=crash refused_early 1 'libfaulty.so) crashed' "$@"
    PLUGIN=abort refused_early 1 'libfaulty.so) crashed' "$@"
    PLUGIN='exit' refused_early 1 'libfaulty.so) ended the program' "$@"
    PLUGIN=choke refused_early 1 'libfaulty.so) crashed' b.h5 c.h5 --filter 400
    PLUGIN=crash refused 1 'libfaulty.so) crashed' chunk --file a.h5 --dataset x --codecs
}

# bats test_tags=long
@test "unchanged chunks are copied, whatever their plugin would do" {
    with_faulty_plugin
    PLUGIN=crash rewrite a.h5 b.h5

    rewrite b.h5 c.h5 --filter none
    counts_up c.h5
}

# bats test_tags=long
@test "a chunk that skipped its plugin must be whole too" {
    with_faulty_plugin
    py "h5py.File('a.h5', 'a')['x'].id.write_direct_chunk((8, 0), bytes(504), 1)"

    refused_early 1 'cannot decode the chunk at (8, 0)' a.h5 b.h5 --filter gzip --no-verify
}

@test "a bitshuffle plugin without zstd is not taken at its word, and not needed to read" {
    need_plugins
    [ -z "${H5GAUGE_PLUGINS:-}" ] || skip 'this bitshuffle has zstd'
    direct a.h5 plain
    HDF5_PLUGIN_PATH=/nonexistent rewrite a.h5 b.h5 --filter bitshuffle:zstd

    refused_early 1 'is too old for bitshuffle:zstd' a.h5 c.h5 --filter bitshuffle:zstd
    rewrite b.h5 c.h5 --filter gzip
    counts_up c.h5
}

# bats test_tags=long
@test "blosc takes a chunk that gzip has made larger" {
    need_plugins
    py "h5py.File('a.h5', 'w')['x'] = np.random.default_rng(1).random((61, 53))"

    rewrite a.h5 b.h5 --chunk 7,3 --filter gzip+blosc
    h5diff a.h5 b.h5
}

# bats test_tags=long
@test "a plugin's result that cannot be checked is named" {
    need_lzf_plugin
    py "h5py.File('a.h5', 'w').create_dataset('x', data=np.arange(99), scaleoffset=0,
    compression='lzf')"

    doubted "could not be checked in '/x'" a.h5 b.h5 --filter gzip
}

# bats test_tags=long
@test "a last chunk may lack its padding, but not an element" {
    direct gzip.h5 'zlib.compress(plain)' 'compression=1'
    direct plain.h5 plain

    for file in gzip.h5 plain.h5; do
        rewrite $file same.h5 --force
        rewrite same.h5 new.h5 --force --chunk 16
        counts_up new.h5
    done

    direct gzip.h5 'zlib.compress(plain[:-1] if at == 16 else plain)' 'compression=1'
    direct plain.h5 'plain[:-1] if at == 16 else plain'
    for file in gzip.h5 plain.h5; do
        refused_early 1 'chunk at (16) is damaged: it holds 15 bytes' $file b.h5
        refused_early 1 'chunk at (16) is damaged: it holds 15 bytes' $file b.h5 --chunk 16
    done
}

# bats test_tags=long
@test "so may one under a plugin" {
    [ "$(hdf5_major)" = 1 ] || skip 'HDF5 2 does not read such chunks, and it runs the plugin'
    with_faulty_plugin
    py "last = np.arange(192, 240).tobytes()
h5py.File('a.h5', 'a')['x'].id.write_direct_chunk((24, 0), last)"

    rewrite a.h5 b.h5 --filter gzip
    counts_up b.h5
}

@test "a shuffle that is not by the size of an element is undone rightly" {
    py "import pathlib, struct
with h5py.File('a.h5', 'w', libver='earliest') as f:
    f.create_dataset('x', (500,), ('<f4', (3,)), chunks=(200,), shuffle=True, compression=1)
path = pathlib.Path('a.h5')
twelve, four = (b'shuffle\0' + struct.pack('<I', size) for size in (12, 4))
assert twelve in path.read_bytes()
path.write_bytes(path.read_bytes().replace(twelve, four))
h5py.File('a.h5', 'a')['x'][:] = np.arange(1500).reshape(500, 3)"

    rewrite a.h5 b.h5
    h5rewrite a.h5 c.h5 --no-verify
    counts_up b.h5
    counts_up c.h5
}

@test "a chunk keeps its filter mask where the copy's chunks are allocated ahead" {
    for time in EARLY LATE; do
        py "import zlib
p = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
p.set_chunk((256,)), p.set_shuffle(), p.set_deflate(0), p.set_alloc_time(h5py.h5d.ALLOC_TIME_$time)
with h5py.File('a.h5', 'w') as f:
    d = h5py.h5d.create(f.id, b'x', h5py.h5t.STD_U32LE, h5py.h5s.create_simple((1024,)), p)
    for at in range(0, 1024, 256):
        plain = np.arange(at, at + 256, dtype='<u4').tobytes()
        d.write_direct_chunk((at,), plain, 3)
        d.write_direct_chunk((at,), zlib.compress(plain, 0), 1)"

        h5rewrite a.h5 b.h5 --force --no-verify
        counts_up b.h5
        rewrite a.h5 b.h5 --force
    done
}

@test "scale-offset gets no chunk of the full width, which some releases of HDF5 cannot read" {
    py "f = h5py.File('a.h5', 'w')
for kind in 'u1', 'i1', '>i2', 'i8':
    limits = np.iinfo(kind)
    half = np.array([limits.min, limits.min + limits.max // 2 + 1, limits.max], kind)
    f.create_dataset(kind, data=np.repeat(np.r_[half, half[:1] + 5], 8).astype(kind), chunks=(8,),
                     scaleoffset=0, compression=1, fillvalue=1)"
    rewrite a.h5 b.h5 --chunk 12

    same a.h5 b.h5
    py "import zlib
for d in h5py.File('b.h5').values():
    chunks = [d.id.read_direct_chunk((at,)) for at in (0, 12, 24)]
    assert {mask for mask, _ in chunks} == {0, 1}, d.name
    assert all(mask or zlib.decompress(stored)[0] < 8 * d.dtype.itemsize
               for mask, stored in chunks)"
}

# bats test_tags=long
@test "cells that HDF5 was told not to fill get the fill value once they are stored" {
    for time in INCR LATE; do
        py "p = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
p.set_chunk((10,)), p.set_fill_value(np.array(-999.)), p.set_fill_time(h5py.h5d.FILL_TIME_NEVER)
p.set_alloc_time(h5py.h5d.ALLOC_TIME_$time)
with h5py.File('a.h5', 'w') as f:
    h5py.h5d.create(f.id, b'x', h5py.h5t.IEEE_F64LE, h5py.h5s.create_simple((10,), (40,)), p)
    f['x'][:] = 1
    f['x'].resize((40,))"
        rewrite a.h5 same.h5 --force

        for chunk in 25 contiguous; do
            rewrite a.h5 b.h5 --force --chunk $chunk
            holds 'any(.notes[]; test("unwritten cells of ./x.*fill value"))' result.json
            py "assert h5py.File('b.h5')['x'][:25].tolist() == [1] * 10 + [-999] * 15"
        done
    done
}

@test "a file of a newer format is named, with the way to a build that reads it" {
    py "import pathlib
with h5py.File('a.h5', 'w', libver='earliest') as f: f['x'] = np.arange(1234)
path, layout = pathlib.Path('a.h5'), b'\x08\0\x18\0\0\0\0\0'
stored = path.read_bytes()
at = stored.index(layout[:4]) + 8
path.write_bytes(stored[:at] + b'\x63' + stored[at + 1:])"

    refused_early 1 'needs a newer HDF5' a.h5 b.h5
    [[ $stderr == *"'a.h5'"*'bad version number for layout'*--with-hdf5* ]]
    refused 1 'needs a newer HDF5' chunk --file a.h5 --dataset x
    [[ $stderr == *"'a.h5'"* ]]
}

# bats test_tags=long
@test "h5prof says so too, where it would have looked into such a source" {
    [ "$(hdf5_major)" = 1 ] || skip 'this HDF5 has version 5 of the layout'
    version_at=$(py_more "with h5py.File('data.h5', 'w', libver='earliest') as f:
    f['y'] = np.arange(9)
    add_virtual(f, 'x', '.', 'y', 9)
with h5py.File('a.h5', 'w') as f: add_virtual(f, 'x', 'data.h5', 'x', 9)
stored = open('data.h5', 'rb').read()
print(stored.index(b'\4\3', stored.index(b'\x08\0\x10\0')))")

    # h5prof itself reads version 5 of the source's layout, where the program reads 4.
    MEDDLE=corrupt:$version_at shimmed meddle h5prof --save result.json -- \
        env -u MEDDLE "$PYTHON" -c "import h5py
for _ in range(20): h5py.File('a.h5')['x'][2:5]" 2>/dev/null
    holds 'any(.warnings[]; test("data.h5. needs a newer HDF5.*--with-hdf5"))' result.json
}

@test "a master is refused unless its copy would find the new sources" {
    mkdir run
    py_more "for name in 'data', 'other': h5py.File(f'run/{name}.h5', 'w')['x'] = np.arange(9)
import os
for master, source in dict(plain='data.h5', above='../run/data.h5',
                           whole=os.path.abspath('run/data.h5')).items():
    with h5py.File(f'run/{master}.h5', 'w') as f: add_virtual(f, 'x', source, 'x', 9)"
    follow() { h5rewrite --chunk 3 --into new --master "run/$1.h5" "run/$2.h5"; }

    refused 1 'does not name' follow plain other
    refused 1 'without --master' follow above data
    refused 1 'without --master' follow whole data
    [ ! -e new ]

    follow plain data
    rm -r run
    py "assert h5py.File('new/plain.h5')['x'][...].tolist() == list(range(9))
assert h5py.File('new/data.h5')['x'].chunks == (3,)"
}
