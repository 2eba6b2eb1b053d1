#!/usr/bin/env bats
# What only references lead to: unlinked objects, the remains of deleted ones, and fill values.
# bats file_tags=core
load common
load rewriting

# nested FILE [USER-BLOCK]: a group with no link, whose attribute leads to a dataset with none.
nested() {
    py_more "with h5py.File('$1', 'w', userblock_size=${2:-0}) as f:
    for n in range(20): f.create_dataset(f'live{n}', data=np.full(40, n), chunks=(10,))
    outer = unlinked(f.create_group(None))
    outer['member'] = np.arange(5)
    outer.attrs['inner'] = unlinked(f.create_dataset(None, data=np.arange(10**5), chunks=(40,))).ref
    f['member'] = np.arange(40)
    f.attrs['outer'] = outer.ref"
}

# bats test_tags=long
@test "objects that only references lead to are copied, with all that they lead to" {
    for user_block in 0 512; do
        nested a.h5 $user_block
        rewrite a.h5 b.h5 --force --filter gzip

        holds 'any(.notes[]; test("only references lead to.*deleted object can look the same"))
            and .warnings == []' result.json
        py "f = h5py.File('b.h5')
outer = f[f.attrs['outer']]
inner = f[outer.attrs['inner']]
assert len(f) == 21 and outer['member'][4] == 4
assert inner.compression == 'gzip' and (inner[:] == np.arange(10**5)).all()"
    done
}

@test "a deleted dataset that its dimension scale refers to is kept, unless it is to be dropped" {
    py "with h5py.File('a.h5', 'w') as f:
    f['x'] = np.arange(1e4)
    f['x'].make_scale('x')
    f.create_dataset('gone', data=np.arange(1e4) ** 3, scaleoffset=2).dims[0].attach_scale(f['x'])
    f['after'] = np.ones(9999)
with h5py.File('a.h5', 'a') as f: del f['gone']"
    rewrite a.h5 kept.h5 --chunk 100
    holds 'any(.notes[]; test("deleted object can look the same; --drop-unlinked"))' result.json

    doubted 'is lost unless it was deleted' a.h5 b.h5 --drop-unlinked
    holds '[.results[].name] == ["/after", "/x"]' result.json
    py "assert not h5py.File('b.h5')['x'].attrs['REFERENCE_LIST'][0][0]"
}

@test "the audit counts them as data" {
    nested a.h5
    overhead --file a.h5 --format json >audit.json

    holds '([.findings[] | select(.code == "free-space")] == [])
        and .files[0].data_bytes == 8 * (100000 + 21 * 40 + 5)' audit.json
}

@test "a reference to what was deleted unwritten becomes null, with a warning" {
    py "f = h5py.File('a.h5', 'w')
f.create_dataset('r', (1,), h5py.ref_dtype)[0] = f.create_group('gone').ref
f['after'] = np.ones(9)
del f['gone']"
    rewrite a.h5 b.h5

    holds '.warnings[0] | test("deleted objects")' result.json
    py "assert not h5py.File('b.h5')['r'][0]"
}

# bats test_tags=long
@test "so does one that HDF5 still opens, if a live dataset has its space" {
    for settings in 'None, 0' '(5000,), 0' '(5000,), 4096'; do
        py "chunks, user_block = $settings
with h5py.File('a.h5', 'w', userblock_size=user_block) as f:
    late = f.create_dataset('late', (5000,), 'i8')
    f.attrs['r'] = f.create_dataset('gone', data=np.arange(5000), chunks=chunks).ref
    f['after'] = np.ones(9000)
    f.flush()
    del f['gone']
    late[:] = 7
f = h5py.File('a.h5')
assert f[f.attrs['r']][9] == 7"
        rewrite a.h5 b.h5 --force

        holds '.warnings[0] | test("deleted objects")' result.json
        py "f = h5py.File('b.h5'); assert not f.attrs['r'] and f['late'][9] == 7"
    done
}

# bats test_tags=long
@test "seeded files that are written and deleted at random are copied, and audited" {
    warm_python "$ROOT/tests/rewrite/random_deletions.py" 20 10
}

@test "an unlinked dataset that cannot be read is named, and the copy is not called verified" {
    py_more "with h5py.File('a.h5', 'w') as f:
    d = unlinked(f.create_dataset(None, data=np.arange(9000), chunks=(3000,), compression=1))
    d.id.write_direct_chunk((3000,), b'noise')
    f.attrs['r'] = d.ref"

    doubted 'cannot be read, so it was deleted or is damaged' a.h5 b.h5

    py_more "import pathlib
with h5py.File('a.h5', 'w') as f:
    d = unlinked(f.create_dataset(None, data=np.arange(9000)))
    d.attrs['text'], f.attrs['r'] = 'in the heap', d.ref
path = pathlib.Path('a.h5')
path.write_bytes(path.read_bytes().replace(b'GCOL', b'????'))"
    doubted 'cannot be read, so it was deleted or is damaged' a.h5 b.h5
}

@test "a fill value's reference leads into the copy, wherever its object comes" {
    py_more "f = h5py.File('a.h5', 'w')
f['z/empty'] = np.arange(2)
first = references_filled_with(f, 'y', f['z/empty'], chunks=(2,))
references_filled_with(f, 'a', first)
references_filled_with(f, 'b', unlinked(f.create_dataset(None, data=[5])))[0] = f.ref"

    for change in --file-format=keep --chunk=1; do
        rewrite a.h5 b.h5 --force $change
        py "f = h5py.File('b.h5')
assert f[f['a'][2]] == f['y'] and f[f['y'][2]] == f['z/empty']
assert f[f['b'][0]] == f['/'] and f[f['b'][2]][0] == 5
assert h5py.h5o.get_info(f['y'].id).rc == h5py.h5o.get_info(f['z/empty'].id).rc == 1"
    done
}

@test "MATLAB's cell arrays are copied" {
    [ -f "$SAMPLES/../cases/matlab_cell.mat" ] || skip 'the public sample files are absent'
    rewrite "$SAMPLES/../cases/matlab_cell.mat" b.mat

    same "$SAMPLES/../cases/matlab_cell.mat" b.mat
}

@test "the check finds a fill value that was stored wrongly, even in the heap" {
    py "h5py.File('a.h5', 'w').create_dataset('x', (3,), h5py.string_dtype(), fillvalue='UNSET')"

    MEDDLE=spoil:UNSET refused 1 'differs in its fill value' shimmed meddle h5rewrite a.h5 b.h5
}

@test "many attributes in an old header are copied, and can be changed in the copy" {
    py "with h5py.File('a.h5', 'w', userblock_size=512) as f:
    f['type'] = np.dtype('i2')
    for owner in f, f.create_group('g'), f.create_dataset('d', data=[1, 2]):
        for i in range(300):
            value = [i, f'text {i}', np.arange(i, dtype='f4'), f.ref][i % 4]
            owner.attrs[f'a{i}'] = value
        owner.attrs.create('typed', 5, dtype=f['type'])"

    rewrite a.h5 b.h5
    rewrite a.h5 c.h5 --file-format latest
    for copy in b c; do same a.h5 $copy.h5; done
    [ "$(superblock b.h5)" = 0 ]

    for file in a b; do
        py "with h5py.File('$file.h5', 'r+') as f:
    for owner in f, f['g'], f['d']:
        for i in range(0, 300, 2): del owner.attrs[f'a{i}']
        for i in range(50): owner.attrs[f'b{i}'] = np.arange(i)
    del f['g']"
    done
    same a.h5 b.h5
}

@test "a file whose datasets share their types, fill values and filters gets a sound copy" {
    for count in 4 40; do
        py_more "with file_that_shares_messages('a.h5') as f:
    f['type'] = np.dtype('i2')
    for i in reversed(range($count)):
        f.create_dataset(f'n{i}', (20,), 'i2', fillvalue=i % 3, compression=1 + i % 2)[:3] = i
        f.create_dataset(f'n{i}c', (20,), f['type'], fillvalue=7).attrs['unit'] = 'm'
        f.create_dataset(f'p{i}', data=np.ones(3, 'f4, u1')).attrs['range'] = [0, i % 2]
        f.create_dataset(f's{i}', (3,), h5py.string_dtype(), fillvalue=b'none')[0] = 'some'
        f.create_dataset(f'r{i}', (2,), h5py.ref_dtype)[0] = f[f'n{i}'].ref
    add_virtual(f, 'virtual', '.', 'n1', 20)"

        rewrite --force a.h5 b.h5
        rewrite --force a.h5 c.h5 --dataset 'n*' --filter shuffle+gzip:7
        for copy in b c; do same a.h5 $copy.h5; done
    done
}
