#!/usr/bin/env bats
# What the audit makes of variable-length data, padding and many objects.
load common

audited() { overhead --file a.h5 --format json >a.json; }

# Its five parts add up to the file, and the remainder's three to that.
adds_up() {
    holds '.files[0] | .data_bytes + .index_bytes + .metadata_bytes + .user_block_bytes
        + .remainder_bytes == .file_bytes and (.remainder_parts
        | .padding_bytes + .variable_length_bytes + .free_bytes) == .remainder_bytes' a.json
}

@test "strings that a filter never sees are live data" {
    py "names = np.array([f'name{i:09}' for i in range(200000)], object)
h5py.File('a.h5', 'w').create_dataset('x', data=names, dtype=h5py.string_dtype(), compression=1)"
    audited
    adds_up

    holds '[.findings[].code] == ["variable-length"] and .results[0].estimated == null
        and .files[0].remainder_parts.variable_length_bytes == 200000 * 32' a.json
}

# bats test_tags=long
@test "a few very long values do not pass for free space, in a table or in attributes" {
    py "table = np.zeros(200000, [('n', 'u1'), ('text', h5py.string_dtype())])
table['text'] = 'a'
table['text'][[77777, 150001]] = 'x' * 10**7
h5py.File('table.h5', 'w')['t'] = table
f = h5py.File('attributes.h5', 'w')
for n in range(6000): f.create_group(f'{n:04}').attrs['note'] = 'x' * (10**7 if n == 4321 else 1)"

    for file in table.h5 attributes.h5; do
        overhead --file $file --format json |
            holds '[.findings[] | select(.code == "free-space")] == []
                and (.files[0].remainder_parts | .variable_length_bytes > 1e7
                    and .free_bytes < 1e6)'
    done
}

@test "strings in a table are sampled and marked" {
    py "rows = np.array([(i, f'name{i:09}') for i in range(200000)],
                [('n', 'i4'), ('name', h5py.string_dtype())])
h5py.File('a.h5', 'w')['x'] = rows"
    audited
    adds_up

    holds '.results[0].estimated == "heap_bytes"' a.json
    overhead --file a.h5 | grep -E '~6,400,000 .* variable-length data'
}

# bats test_tags=any-hdf5
@test "two long strings among many short ones are no free space, and rule out a fixed length" {
    py "names = np.array([f'n{i:06}' for i in range(400000)], object)
names[[1234, 333333]] = 'x' * 10**7
with h5py.File('a.h5', 'w') as f:
    f.create_dataset('x', data=names.reshape(4000, 100), dtype=h5py.string_dtype(), compression=1)
    f.create_dataset('unwritten', (100,), h5py.string_dtype(), chunks=(10,))"
    audited
    adds_up

    holds '.files[0].remainder_parts.variable_length_bytes == 399998 * 24 + 2 * (1e7 + 16)
        and [.findings[].code] == ["variable-length"]
        and (.findings[0].message | test("end to end"))' a.json
}

@test "one string attribute does not hide what was deleted" {
    py "with h5py.File('a.h5', 'w') as f:
    f['gone'], f['kept'], f.attrs['by'] = np.ones(2000000), np.ones(100000), 'me'
del h5py.File('a.h5', 'r+')['gone']"
    audited
    adds_up

    holds '[.findings[] | [.code, (.saving_bytes / 1e6 | round)]] == [["free-space", 16]]' a.json
    paste_fix '.findings[0].fix' a.json
    [ "$(stat -c %s a.packed.h5)" -lt 820000 ]
}

@test "variable-length values of every kind are not taken for lost space" {
    py "random, text = np.random.default_rng(1), h5py.string_dtype()
def ragged(count, most):
    return np.array([np.ones(n, 'u1') for n in random.integers(1, most, count)], object)
f = h5py.File('a.h5', 'w')
f.create_dataset('images', data=ragged(400, 200000), dtype=h5py.vlen_dtype('u1'))
f.create_dataset('events', data=ragged(3000, 4000).reshape(30, 100), dtype=h5py.vlen_dtype('u1'))
f['table'] = np.array([(1, 'x' * 900, ['y' * 50] * 2)] * 2000,
                      [('n', 'u1'), ('s', text), ('pair', text, (2,))])
for i in range(2500): f.create_group(f'g{i // 50}/h{i}').attrs['note'] = 'z' * 1000"
    audited
    adds_up

    holds '.findings == []
        and (.files[0] | .remainder_parts.free_bytes < .file_bytes / 10)' a.json
    holds '.results[] | select(.name == "/table") | .heap_bytes == 2000 * (920 + 2 * 72)' a.json
}

@test "values that cannot be sized leave the free space unknown" {
    py "f = h5py.File('a.h5', 'w')
f['gone'] = np.ones(10**6)
x = f.create_dataset('x', data=np.ones(100))
f.create_dataset('regions', (1,), h5py.regionref_dtype)[0] = x.regionref[3:9]
del f['gone']"
    audited

    holds '.findings == [] and (.files[0].remainder_parts | .free_bytes == null)' a.json
}

# bats test_tags=any-build,long
@test "padding is not data, and many small wastes are one finding" {
    py "f = h5py.File('a.h5', 'w')
for i in range(1200):
    f.create_dataset(f's{i // 20}/p{i}', data=[1., 2, 3], maxshape=(None,), chunks=(1024,))"
    audited
    adds_up

    holds '.files[0] | .data_bytes == 1200 * 24 and .remainder_parts.padding_bytes == 1200 * 8168
        and (.remainder | startswith("chunk padding"))' a.json
    holds '[.findings[] | [.code, .group, .members]]
        == [["edge-padding", "/s*/p*", 1200], ["many-objects", "/s*/p*", 1200]]' a.json

    [ "$(overhead --file a.h5 | grep -c '^/s')" = 1 ]
    [ "$(overhead --file a.h5 --full | grep -c '^/s')" = 1200 ]
    run -3 overhead --file a.h5 --strict
}

# bats test_tags=any-build,long
@test "what will be slow is flagged, and does not trip --strict" {
    make_file() {
        py "f = h5py.File('a.h5', 'w', libver=('$1', 'latest'))
for i in range(2500): f[f'wide/item{i}'] = [i]
for i in range(120): f['wide/item0'].attrs[f'a{i}'] = i"
        overhead --file a.h5 --strict --format json >a.json
    }

    make_file earliest
    holds '[.findings[].code] == ["old-format", "many-objects"]
        and (.findings[0].message | test("120 attributes.*2,500 members"))' a.json

    make_file v108
    holds '[.findings[].code] == ["many-objects"]' a.json
}
