#!/usr/bin/env bats
# The names of other files in an input, as they lead on from the copy's place.
# bats file_tags=core
load common
load rewriting

# runs: run1 and run2, each with its own data.h5, which its master.h5 has as a source and by a link.
runs() {
    mkdir run1 run2
    py_more "for n in 1, 2:
    with h5py.File(f'run{n}/data.h5', 'w') as f: f['x'] = np.full(6, n)
    with h5py.File(f'run{n}/source.h5', 'w') as f: add_virtual(f, 'x', 'data.h5', 'x', 6)
    with h5py.File(f'run{n}/link.h5', 'w') as f: f['x'] = h5py.ExternalLink('data.h5', 'x')"
}

# reads FILE DATASET LIST: h5py gets those values, from another working directory.
reads() {
    local path=$PWD/$1
    (cd / && py "values = h5py.File('$path')['$2'][:].tolist(); assert values == $3, values")
}

# bats test_tags=long
@test "a copy never reads another run's data" {
    runs

    for master in source.h5 link.h5; do
        refused_early 1 'which is not the same' --into new run1/$master run2/data.h5
        refused_early 1 'differs in its values' run1/$master run2/copy.h5
        refused_early 1 'differs in its values' run1/$master run2/copy.h5 --no-verify
    done

    rm run1/data.h5
    refused_early 1 'leads nowhere, but from' run1/source.h5 run2/copy.h5
}

# bats test_tags=long
@test "a namesake with the same data will do, however it is stored" {
    runs
    rewrite --into new run1/data.h5 --chunk 4 --filter gzip
    mkdir plain && cp run1/data.h5 plain

    for folder in new plain; do
        rewrite --into $folder run1/{source,link}.h5
        holds 'any(.notes[]; test("needs .*data.h5.*do not delete"))' result.json
    done
    rm -r run1
    reads new/source.h5 x '[1] * 6'
    reads new/link.h5 x '[1] * 6'
}

@test "behind a link, a namesake's attributes and members count too" {
    runs
    py "for n in 1, 2:
    with h5py.File(f'run{n}/data.h5', 'w') as f: f.create_group('x/deep').attrs['run'] = n"

    refused_early 1 "attribute 'run'" run1/link.h5 run2/copy.h5
}

# bats test_tags=long
@test "a file that names itself has a copy that does, under any later name" {
    py_more "with h5py.File('a.h5', 'w') as f:
    f['d'] = np.arange(6)
    add_virtual(f, 'whole', 'a.h5', '/d', 6)
    add_virtual(f, 'part', '$PWD/a.h5', 'd', 2, start=3)
    f['link'] = h5py.ExternalLink('./a.h5', 'd')
    f['d0'], f['d1'] = [1, 2], [3, 4]
    add_series(f, 'series', 'a.h5', 'd%b', 2)"
    rewrite a.h5 b.h5
    holds 'any(.notes[]; test("was changed to lead to its copy"))' result.json

    rm a.h5 && mv b.h5 c.h5
    reads c.h5 whole '[0, 1, 2, 3, 4, 5]'
    reads c.h5 part '[3, 4]'
    reads c.h5 link '[0, 1, 2, 3, 4, 5]'
    reads c.h5 series '[1, 2, 3, 4]'
}

# bats test_tags=long
@test "files that are rewritten together name each other's copies" {
    mkdir -p old/parts
    py_more "for name in '0', '1', '9%':
    with h5py.File(f'old/parts/{name}.h5', 'w') as f: f['x'] = np.full(2, int(name[0]))
with h5py.File('old/a.h5', 'w') as f:
    add_series(f, 'series', 'parts/%b.h5', 'x', 2)
    add_virtual(f, 'one', '../old/parts/9%%.h5', 'x', 2)
    f['absolute'] = h5py.ExternalLink('$PWD/old/parts/1.h5', 'x')"
    refused_early 1 "'parts/1.h5' would no longer" --into new old/a.h5 old/parts/{0,9%}.h5
    rewrite --into new old/a.h5 old/parts/*

    rm -r old
    mkdir -p old/parts && cp new/0.h5 old/parts/1.h5
    reads new/a.h5 series '[0, 0, 1, 1]'
    reads new/a.h5 one '[9, 9]'
    reads new/a.h5 absolute '[1, 1]'
}

@test "so do those whose names hold only from a folder above" {
    mkdir data
    py_more "with h5py.File('data/a.h5', 'w') as f:
    f['d'], f['link'] = [1, 2], h5py.ExternalLink('data/b.h5', 'd')
    add_virtual(f, 'own', './data/a.h5', 'd', 2)
with h5py.File('data/b.h5', 'w') as f: f['d'] = [3]"

    cd data
    rewrite --into new a.h5 b.h5
    rm a.h5 b.h5
    reads new/a.h5 own '[1, 2]'
    reads new/a.h5 link '[3]'
}

# bats test_tags=long
@test "a run that fails leaves no copy that lacks another" {
    runs
    py "with h5py.File('run1/data.h5', 'a') as f:
    f.create_dataset('bad', (9,), 'i4', compression=1).id.write_direct_chunk((0,), b'noise')"
    refused_early 1 damaged --into new run1/{source,data}.h5

    py "h5py.File('run1/data.h5', 'a')['back'] = h5py.ExternalLink('link.h5', '/')"
    refused_early 1 damaged --into new run1/{data,link}.h5

    rewrite --into new run2/{source,data}.h5
    holds '[.files[].file] == ["run2/source.h5", "run2/data.h5"]' result.json
}

@test "a copy that another file would lead back to its original is refused" {
    py "with h5py.File('a.h5', 'w') as f: f['x'], f['out'] = [1], h5py.ExternalLink('other.h5', 'g')
with h5py.File('other.h5', 'w') as f: f['g/back'] = h5py.ExternalLink('a.h5', 'x')"
    refused_early 1 'would depend on an original' a.h5 b.h5

    rewrite --into new a.h5 other.h5
    rm a.h5 other.h5
    reads new/a.h5 out/back '[1]'
}

# bats test_tags=long
@test "the prefixes that readers give HDF5 are followed" {
    runs
    mkdir empty
    mv run1/source.h5 run1/link.h5 empty

    HDF5_VDS_PREFIX=\$\{ORIGIN\}/../run1 rewrite empty/source.h5 run2/copy.h5
    HDF5_VDS_PREFIX=\$\{ORIGIN\}/../run1 reads run2/copy.h5 x '[1] * 6'
    HDF5_VDS_PREFIX=\$\{ORIGIN\}/../run1 refused_early 1 'no longer resolve' empty/source.h5 copy.h5
    HDF5_EXT_PREFIX=/absent:$PWD/run1 rewrite empty/link.h5 run2/copy.h5 --force
    HDF5_EXT_PREFIX=/absent:$PWD/run1 reads run2/copy.h5 x '[1] * 6'
}

# bats test_tags=long
@test "raw files must be found from the copy, and hold the same" {
    mkdir old new
    py "np.arange(9).tofile('old/raw')
h5py.File('old/a.h5', 'w').create_dataset('x', (9,), 'i8', external=[('raw', 0, 72)])"

    refused_early 1 "raw file 'raw' would no longer resolve" old/a.h5 new/a.h5
    head -c 72 /dev/zero >raw
    refused_early 1 'not the one beside it' old/a.h5 own.h5 --chunk 4

    export HDF5_EXTFILE_PREFIX=\$\{ORIGIN\}
    refused_early 1 "raw file 'raw' would no longer resolve" old/a.h5 new/a.h5
    head -c 72 /dev/zero >new/raw
    refused_early 1 'their bytes differ' old/a.h5 new/a.h5

    chmod 600 old/raw
    rewrite old/a.h5 own.h5 --chunk 4
    [ "$(stat -c %a own.h5)" = 600 ]

    cp old/raw new
    rewrite old/a.h5 new/a.h5
    rm -r old
    reads new/a.h5 x 'list(range(9))'
    reads own.h5 x 'list(range(9))'
}

# bats test_tags=long
@test "what cannot be checked is named in place of Verified" {
    runs
    mv run1/data.h5 run1/offline.h5
    rewrite run1/source.h5 run1/beside.h5
    holds 'any(.notes[]; test("data.h5.*missing for the original too"))' result.json
    doubted "'data.h5' is missing" run1/source.h5 copy.h5

    head -c 999 run1/offline.h5 >run1/data.h5
    doubted "data.h5', which could not be read" run1/link.h5 run1/copy.h5

    py "import os
f = h5py.File('swmr.h5', 'w', libver=('v110', 'v110'))
f.create_dataset('x', data=[1], maxshape=(None,))
f.swmr_mode = True
os._exit(0)"
    doubted 'open for SWMR writing' swmr.h5 copy.h5
}
