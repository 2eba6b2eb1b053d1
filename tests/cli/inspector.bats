#!/usr/bin/env bats
# The preloaded profiler and the linked tools describe a dataset alike, and as h5py does.
load common

# Writes odd.h5, and in expected.json what h5py says of each dataset.
make_odd_file() {
    py "$(
        cat <<'PYTHON'
import json
from h5py import h5d, h5p, h5s, h5t, h5z

f = h5py.File('odd.h5', 'w')
text = h5py.string_dtype()
colours = h5py.enum_dtype({'red': 0, 'blue': 1}, 'i2')
for name, dtype in dict(
    big='>f8', half='f2', byte='i1', fixed='S7', text=text, ragged=h5py.vlen_dtype('i4'),
    colours=colours, opaque='V5', vectors=np.dtype(('f4', 3)), references=h5py.ref_dtype,
    records=[('id', 'i4'), ('name', text)],
).items():
    f.create_dataset(name, (6, 4), dtype, chunks=(4, 3))

f['scalar'] = 1.5
f['deep/' + 'n' * 3000] = np.arange(3, dtype='>u2')
f.create_dataset('filled', (5,), 'u4', fillvalue=7)
f.create_dataset('grown', (2, 0), 'i8', maxshape=(None, None), chunks=(8, 8)).resize((3, 9))
f.create_dataset('checked', (50,), 'f4', chunks=(20,), shuffle=True, compression=9, fletcher32=True)
f.create_dataset('scaled', (50,), 'i4', chunks=(50,), scaleoffset=0)
f.create_dataset('external', data=np.arange(10, dtype='u1'), external=[('odd.raw', 0, 10)])

mapping = h5py.VirtualLayout((5,), 'u4')
mapping[:] = h5py.VirtualSource('.', 'filled', (5,))
f.create_virtual_dataset('virtual', mapping)

compact, stacked = h5p.create(h5p.DATASET_CREATE), h5p.create(h5p.DATASET_CREATE)
compact.set_layout(h5d.COMPACT)
stacked.set_chunk((2,))
for level in range(1, 10):
    stacked.set_shuffle()
    stacked.set_deflate(level)
for name, creation in (b'compact', compact), (b'stacked', stacked):
    h5d.create(f.id, name, h5t.STD_I16LE, h5s.create_simple((4,)), creation)

CLASSES = {h5t.STRING: 'string', h5t.VLEN: 'vlen', h5t.ENUM: 'enum', h5t.OPAQUE: 'opaque',
           h5t.ARRAY: 'array', h5t.REFERENCE: 'reference', h5t.COMPOUND: 'compound'}
LAYOUTS = {h5d.COMPACT: 'compact', h5d.CONTIGUOUS: 'contiguous', h5d.CHUNKED: 'chunked',
           h5d.VIRTUAL: 'virtual'}

def type_of(d):
    number = '>' * (d.dtype.byteorder == '>') + f'{d.dtype.kind}{8 * d.dtype.itemsize}'
    return CLASSES.get(d.id.get_type().get_class(), number)

def filter_of(creation, place):
    number, _, parameters, name = creation.get_filter(place)
    return f'gzip:{parameters[0]}' if number == h5z.FILTER_DEFLATE else name.decode()

def describe(name, d):
    if not isinstance(d, h5py.Dataset):
        return
    creation = d.id.get_create_plist()
    filters = [filter_of(creation, place) for place in range(creation.get_nfilters())]
    rows.append(dict(
        name=d.name, type=type_of(d), shape=d.shape or None, chunk=d.chunks,
        layout='external' if d.external else LAYOUTS[creation.get_layout()],
        filter='+'.join(filters) or 'none'))

rows = []
f.visititems(describe)
f.close()
with open('expected.json', 'w') as out:
    json.dump(rows, out)
PYTHON
    )"
}

# descriptions ROWS FILE: those rows' fields that describe a dataset, in a fixed order.
descriptions() { jq "[$1 | {name, type, layout, filter, shape, chunk}] | sort_by(.name)" "$2"; }

# profile CODE: profiles a Python script into p.json, with its trace in t.
profile() {
    printf 'import h5py, numpy as np\n%s\n' "$1" >script.py
    h5prof --save p.json --trace t -- "$PYTHON" script.py >printed
}

# bats test_tags=long
@test "h5prof and overhead describe odd datasets as h5py does" {
    make_odd_file
    descriptions '.[]' expected.json >expected
    holds 'length == 21' expected

    overhead --file odd.h5 --format json >audit.json
    descriptions '.results[]' audit.json >audited
    diff expected audited

    profile "def read(name, d):
    if isinstance(d, h5py.Dataset): d[()]
h5py.File('odd.h5').visititems(read)"
    descriptions '.datasets[]' p.json >profiled
    diff expected profiled
}

# bats test_tags=long
@test "a compound with a variable-length member has its stored size, by trace and by file" {
    py "with h5py.File('a.h5', 'w') as f:
    records = np.array([(i, 'x') for i in range(1000)], [('id', 'i4'), ('s', h5py.string_dtype())])
    d = f.create_dataset('x', data=records, chunks=(100,))
    print(d.id.get_storage_size())" >stored
    stored=$(cat stored)
    [ "$stored" = 20000 ] # not the 12,000 that they take in memory

    profile "h5py.File('a.h5')['x'][:]"
    holds ".datasets[0].requested_bytes == $stored" p.json

    chunk --trace t --model --format json >traced.json
    chunk --file a.h5 --dataset x --window 1000 --model --format json >filed.json
    holds ".results[0] | .read_bytes == $stored and .read_calls == 10" traced.json
    holds ".results[0] | .read_bytes == $stored and .read_calls == 10" filed.json
}

# bats test_tags=long
@test "a dataset that cannot be inspected costs only its own description" {
    py "nested = np.dtype('i4')
for _ in range(70): nested = np.dtype([('inner', nested)])
with h5py.File('a.h5', 'w') as f:
    f.create_dataset('nested', data=np.arange(5, dtype='i4').view(nested), chunks=(5,))
    f.create_dataset('plain', data=np.arange(5, dtype='i4'), chunks=(5,))"

    profile "f = h5py.File('a.h5')
print(f['nested'][:].view('i4').sum(), f['plain'][:].sum())"
    [ "$(cat printed)" = '10 10' ]

    holds '.datasets[] | select(.name == "/nested")
        | .type == null and .requested_bytes == null and .calls == 1 and .read_bytes == 20' p.json
    holds '.datasets[] | select(.name == "/plain")
        | .type == "i32" and .requested_bytes == 20' p.json
    holds '.warnings | length == 1 and (.[0] | test("/nested.*could not be inspected"))' p.json

    chunk --trace t --model --format json >replayed.json
    holds '[.results[].dataset] == ["/plain"]' replayed.json
}

# bats test_tags=long
@test "a trace's wrong --file is refused, whatever its filter" {
    py "h5py.File('a.h5', 'w').create_dataset('x', data=np.arange(100), chunks=(10,), scaleoffset=0)
h5py.File('b.h5', 'w').create_dataset('x', data=np.arange(100), chunks=(20,))"
    h5prof -q --trace t -- "$PYTHON" -c "import h5py; h5py.File('a.h5')['x'][...]"

    chunk --trace t --file a.h5 --format json | holds '.results[0].read_calls == 10'
    refused 1 'does not have the layout' chunk --trace t --file b.h5
}
