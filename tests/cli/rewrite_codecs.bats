#!/usr/bin/env bats
# The built-in codecs, beside the real plugins and HDF5's own.
# bats file_tags=core,any-hdf5
load common
load rewriting

random_codecs() { warm_python "$ROOT/tests/rewrite/random_codecs.py" "$@"; }

built_in() { [[ $(setting FOUND_CFLAGS) == *-D$1_LIBRARY* ]] || skip "built without $1"; }

# gzip_1 VALUES SHUFFLES FILTER: prints the size of our file in thousandths of zlib's.
gzip_1() {
    py "r = np.random.default_rng(1)
h5py.File('a.h5', 'w').create_dataset('x', data=$1, chunks=(8, 4096), compression=1, shuffle=$2)"
    rewrite a.h5 none.h5 --filter none --force
    rewrite none.h5 b.h5 --filter "$3" --force
    same a.h5 b.h5
    echo $((1000 * $(stat -c %s b.h5) / $(stat -c %s a.h5)))
}

@test "what h5py and the installed plugins write we read, and the reverse" {
    for library in LZF SZ LZ4 BLOSC; do built_in $library; done
    need_plugins
    random_codecs "${H5GAUGE_SEED:-1}" 12 lzf szip lz4 bitshuffle blosc
}

# bats test_tags=long,any-build
@test "and so with hdf5plugin's" {
    local python=${H5GAUGE_CONDA:-/nonexistent}/bin/python
    local names=(lzf szip lz4 bitshuffle blosc zstd)
    "$python" -c 'import hdf5plugin' || skip 'no Python with hdf5plugin'
    [[ $(setting FOUND_CFLAGS) != *-DBLOSC2_LIBRARY* ]] || names+=(blosc2)

    "$python" "$ROOT/tests/rewrite/random_codecs.py" "${H5GAUGE_SEED:-2}" 25 "${names[@]}"
}

@test "a codec with no plugin is written all the same, with a warning, for the plugin to read" {
    for library in LZ4 BLOSC; do built_in $library; done
    smooth a.h5 'chunks=(4, 64, 256)'

    for filter in lz4 blosc:zstd:3 bitshuffle:lz4; do
        rewrite a.h5 "$filter.h5" --filter $filter
        holds "any(.warnings[]; startswith(\"no ${filter%%:*} plugin is installed\"))" result.json
        [ "$(stat -c %s "$filter.h5")" -lt $((3 * $(stat -c %s a.h5) / 4)) ]
    done

    need_plugins
    for filter in lz4 blosc:zstd:3 bitshuffle:lz4; do same a.h5 "$filter.h5"; done
}

@test "a parameter that we do not know is left to the plugin" {
    built_in LZ4
    need_plugins
    smooth a.h5 'chunks=(4, 64, 256), compression=32004, compression_opts=(0, 1, 77)'

    rewrite a.h5 b.h5 --filter gzip
    same a.h5 b.h5
    HDF5_PLUGIN_PATH=/nonexistent refused_early 1 'needs the plugin for lz4' a.h5 c.h5 --filter gzip
}

@test "a chunk of any codec that is cut short is named, and nothing is written" {
    for library in LZF SZ LZ4 BLOSC; do built_in $library; done
    smooth a.h5 'chunks=(16, 64, 256)'

    for filter in lzf szip lz4 blosc bitshuffle:lz4 bitshuffle:zstd bitshuffle:none; do
        rewrite a.h5 b.h5 --filter $filter --force
        py "d = h5py.File('b.h5', 'r+')['x'].id
stored = d.read_direct_chunk((16, 0, 0))[1]
d.write_direct_chunk((16, 0, 0), stored[:len(stored) // 2])"
        refused_early 1 'the chunk at (16, 0, 0) is damaged' b.h5 c.h5 --filter none
    done
}

# bats test_tags=long,any-build
@test "gzip:1 is at most 3% larger than zlib's, whether or not ISA-L's is" {
    built_in ISAL
    [ "$(gzip_1 "r.poisson(1.5, (640, 4096)).astype('u2')" True shuffle+gzip:1)" -le 1030 ]

    # Here the quickest of both ISA-L and libdeflate are 40% larger.
    [ "$(gzip_1 "np.sort(r.integers(0, 60000, (320, 4096))).astype('i4')" False gzip:1)" -le 1030 ]
}

# bats test_tags=threads
@test "many small datasets are copied whole, unchanged or not, and checked in several processes" {
    py "with h5py.File('a.h5', 'w') as f:
    for i in range(130):
        options = [{}, {'compression': 4}, {'chunks': (7,), 'fillvalue': 3}, {'track_order': True},
                   {'compression': 'lzf'}][i % 5]
        d = f.create_dataset(f'g{i % 3}/d{i}', data=np.arange(20 + i) * i, **options)
        for k in range(i % 12): d.attrs[f'a{k}'] = [k, f'text {i}'][k % 2]
    f['twice'], f['labels'], f['scalar'] = d, ['one', 'two'], 7.5
    f.create_dataset('refers', data=[1]).attrs['to'] = d.ref"

    rewrite a.h5 b.h5 --threads 2
    rewrite a.h5 c.h5 --threads 2 --dataset 'g*/*' --filter shuffle+gzip:1
    rewrite a.h5 d.h5 --threads 1 --file-format latest
    for copy in b c d; do same a.h5 $copy.h5; done

    py "h5py.File('a.h5', 'r+')['g0/d66'].id.write_direct_chunk((0,), b'not gzip')"
    refused_early 1 "'/g0/d66' in 'a.h5': the chunk at (0) is damaged" a.h5 e.h5 --threads 2
}
