#!/usr/bin/env bats
# chunk on the user's own data: which codec suits it, and what a rechunk costs.
load common
load rewriting

# bats test_tags=long
@test "each codec's size is within 10% of a rewrite's, and of h5py's own" {
    smooth a.h5 'chunks=(4, 64, 256), compression=1'
    codecs --codecs=none,gzip:4,shuffle+gzip:1
    holds '([.results[].name] | sort) == ["gzip:1", "gzip:4", "none", "shuffle+gzip:1"]
        and all(.results[]; .read_bytes_per_s > 0 and .write_bytes_per_s > 0
            and (.compression_ratio * .stored_bytes / 2097152 - 1 | fabs) < 0.01)' codecs.json

    for filter in none gzip:4 shuffle+gzip:1; do
        rewrite a.h5 b.h5 --force --filter $filter
        holds ".results[] | select(.name == \"$filter\")
            | (.stored_bytes / $(jq -e '.results[0].stored_bytes' result.json) - 1 | fabs) < 0.1" \
            codecs.json
    done
    holds ".results[] | select(.setting == \"present\") | .stored_bytes
        == $(py "print(h5py.File('a.h5')['x'].id.get_storage_size())")" codecs.json
}

# bats test_tags=any-build,long
@test "a size holds where the sample has too many of the rare bright frames" {
    # The sample is 2,048 of the 4,181 frames, and has every bright one.
    py "random = np.random.default_rng(1)
frames = random.poisson(0.02, (4181, 64, 64)).astype('u2')
sampled = (4181 // 2 + 2584 * np.arange(0, 2048, 12)) % 4181
frames[sampled] = random.poisson(200, (len(sampled), 64, 64))
h5py.File('a.h5', 'w').create_dataset('x', data=frames, chunks=(1, 64, 64), compression=1)"
    codecs --codecs=gzip:6

    rewrite a.h5 b.h5 --filter gzip:6
    holds ".results[] | select(.name == \"gzip:6\")
        | (.stored_bytes / $(jq -e '.results[0].stored_bytes' result.json) - 1 | fabs) < 0.02" \
        codecs.json
}

# bats test_tags=long
@test "installed plugins are tried" {
    need_plugins
    maps a.h5 2
    codecs --codecs

    holds '(["shuffle+lz4", "blosc:zstd:3", "bitshuffle:lz4"] - [.results[].name] == [])
        and all(.results[]; (.name | test("lz|blosc|bzip") | not) or .readable_by != "any HDF5")' \
        codecs.json

    # conda-forge has no lzf plugin.
    [ -n "${H5GAUGE_PLUGINS:-}" ] || holds 'any(.results[]; .name == "lzf")' codecs.json
}

@test "missing plugins are named, with how to get them" {
    py "h5py.File('a.h5', 'w')['x'] = np.arange(999)"
    codecs --codecs
    holds 'any(.notes[]; test("To try lz4 too.*hdf5-filter-plugin"))
        and .advice.plugin_codec == null and .advice.chunk == [999]' codecs.json

    codecs --codecs=lz4
    holds '.results[] | select(.name == "lz4") | .stored_bytes == null and .skipped != null' \
        codecs.json
}

@test "what has nothing to try codecs on is refused" {
    py "f = h5py.File('a.h5', 'w')
f.create_dataset('empty', (9, 9), chunks=(3, 3))
f['words'] = ['a', 'b']"

    refused 1 'has no data yet' chunk --file a.h5 --dataset empty --codecs
    refused 1 'words' chunk --file a.h5 --dataset words --codecs
    refused 2 '--file' chunk --shape 9x9 --codecs
    refused 2 'gzap' chunk --file a.h5 --dataset empty --codecs=gzap
}

# bats test_tags=any-hdf5
@test "a study of codecs loads and plots" {
    smooth a.h5 'chunks=(4, 64, 256)'
    codecs --codecs=shuffle+gzip:1

    chunk --load codecs.json --plot p | grep '^shuffle+gzip:1 '
    gnuplot p/x-gnuplot
    grep -q 'shuffle+gzip:1' p/x-codecs*.svg
}

# bats test_tags=any-build,long
@test "a rechunk names the accesses that it slows, and a write window spares them" {
    need_no_sanitizer
    set -- --shape 2000x256x256 --type f32 --chunk 1x256x256 --filter gzip --cache 1M --memory 1M
    chunk "$@" --window :,16,16 --advise --format json >regions.json
    holds '.advice.rechunk.harms | any(.op == "write" and .window == [1, 256, 256]
        and .slowdown > 4 and .after_s > .before_s)' regions.json

    chunk "$@" --window read::,16,16 --window write:1,:,: --advise --format json >both.json
    holds '[.results[].name] | sort == ["Rowmaj-rd", "Rowmaj-wr"]' both.json
    jq -s 'map(.advice.rechunk.chunk[0])' regions.json both.json | holds '.[1] < .[0]'
}

# bats test_tags=any-build,long
@test "a stated harm is what HDF5 really does" {
    need_no_sanitizer
    maps a.h5
    set -- --dataset x --cache 64k --format json
    chunk --file a.h5 "$@" --window :,1,1 --memory 64k --advise >advice.json
    holds 'any(.advice.rechunk.harms[]; .name == "reading one frame" and .slowdown > 5)' advice.json

    paste_fix '.advice.rechunk.fix | split("\n")[0]' advice.json
    for file in a.h5 a.rechunked.h5; do chunk --file $file "$@" --window 1,:,: --count 1; done |
        jq -s 'map(.results[0].read_bytes)' | holds '.[1] > 5 * .[0]'
}
