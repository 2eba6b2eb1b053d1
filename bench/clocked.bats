#!/usr/bin/env bats
# The tests whose outcome goes by a real clock, and so needs an idle machine.
load ../tests/cli/common
load ../tests/cli/rewriting
load ../tests/cli/boosting

OFFERS='[.findings[] | select(.fix | test("h5boost"))]'

@test "h5prof offers h5boost once, as a command that runs and saves what it says" {
    py "h5py.File('a b.h5', 'w').create_dataset('x', chunks=(1, 1024, 512), compression=1,
    shuffle=True, data=np.random.default_rng(1).integers(0, 999, (100, 1024, 512), 'i4'))"

    while read -r code reads; do
        script "import sys; d = h5py.File(sys.argv[1])['x']"$'\n'"$reads"
        h5prof --save p.json -- "$READER" script.py 'a b.h5' 2>/dev/null >plain.out
        holds "$OFFERS | length == 1 and (.[0].code | test(\"$code\"))" p.json
        holds ".summary.time.filters_s as \$filters | ${OFFERS}[0].boost_saving_s
            | . > \$filters / 2 and . < \$filters * 1.5" p.json

        jq -r "${OFFERS}[0].fix" p.json | grep '^h5boost ' >offered
        bash offered | diff plain.out -
        bash <(sed 's/^h5boost/& -v/' offered) 2>told
        told 'served ([0-9]+) of \1 reads'
    done <<'END'
shape-mismatch|cache-too-small for y in range(4): show(d[:, y, 5])
filter-bound for i in range(100): show(d[i, :, :])
END
}

@test "h5prof does not offer h5boost for reads that it would pass on" {
    py "f = h5py.File('a.h5', 'w', libver='latest')
data = np.random.default_rng(1).integers(0, 9, (20, 512, 512), 'i4')
for name, codec in ('x', 1), ('lzf', 'lzf'):
    f.create_dataset(name, chunks=(1, 512, 512), compression=codec, data=data)"

    while read -r offers dataset; do
        script "step = 1; d = $dataset"$'\n'"for y in range(8): d[:, y, 4:9:step]"
        h5prof --save p.json -- "$READER" script.py 2>/dev/null
        holds "($OFFERS | length) == $offers and (.findings | length) > 0" p.json
    done <<'END'
1 h5py.File('a.h5')['x']
0 h5py.File('a.h5')['x']; step = 2
0 h5py.File('a.h5')['lzf']
0 h5py.File('a.h5')['x'].astype('f8')
0 h5py.File('a.h5', 'r+')['x']
0 h5py.File('a.h5', swmr=True)['x']
0 h5py.File('a.h5', driver='core')['x']
0 h5py.File(open('a.h5', 'rb'))['x']
END
}

@test "h5prof offers h5boost for tiny chunks only where a read is of several" {
    py "h5py.File('a.h5', 'w').create_dataset('x', chunks=(1, 96), compression=1, shuffle=True,
    data=np.random.default_rng(1).integers(0, 9, (20000, 96)).astype('f4'))"

    while read -r offers reads; do
        script "d = h5py.File('a.h5')['x']"$'\n'"$reads"
        h5prof --save p.json -- "$READER" script.py 2>/dev/null
        holds "($OFFERS | length) == $offers and .summary.time.filters_s > 0" p.json
    done <<'END'
0 for i in range(100000): d[i % 20000]
1 for x in range(12): d[:, x]
END
}

@test "h5prof does not offer h5boost where its cache would be smaller than the program's own" {
    py "h5py.File('a.h5', 'w').create_dataset('x', chunks=(1, 512, 512), compression=1,
    data=np.random.default_rng(1).integers(0, 9, (120, 512, 512), 'i4'))"
    script "d = h5py.File('a.h5', rdcc_nbytes=2**28)['x']
for y in range(8): d[:, y, 4]"
    OPENBLAS_NUM_THREADS=1 prlimit --as=800000000 h5prof --save p.json -- "$READER" script.py
    holds "$OFFERS == [] and .summary.time.filters_s > 0" p.json
}

@test "the recommended codec's command gives a smaller file with the same values" {
    smooth a.h5 'chunks=(4, 64, 256), compression=9'
    codecs --codecs=shuffle+gzip:1,none
    holds '.advice.codec.name == "shuffle+gzip:1" and .plan[0].filter == "shuffle+gzip:1"' \
        codecs.json

    paste_fix .advice.codec.fix codecs.json
    same a.h5 a.packed.h5
    [ "$(stat -c %s a.packed.h5)" -lt "$(stat -c %s a.h5)" ]
}

@test "the best plugin has a command that works" {
    need_plugins
    smooth a.h5 'chunks=(4, 64, 256), compression=1'
    codecs --codecs

    paste_fix .advice.plugin_codec.fix codecs.json
    h5diff a.h5 a.packed.h5
}

@test "iopipe finds that compressed data takes longer in its filters than in the rest of HDF5" {
    need_device
    py "values = np.round(np.cumsum(np.random.default_rng(1).normal(size=(20, 300, 250)), -1))
h5py.File('a.h5', 'w').create_dataset('x', data=values, chunks=(2, 128, 128), compression=4)"

    iopipe -q --file a.h5 --dataset x --cold --format json |
        holds '.results[1] | .filters_s > .library_s'
}
