#!/usr/bin/env bats
# The tests whose outcome goes by a real clock, and so needs an idle machine.
load ../tests/cli/common
load ../tests/cli/rewriting
load ../tests/cli/boosting
load ../tests/cli/pages
load ../tests/cli/profiling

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

# Its reads decode each chunk 24 times, unless it is given a cache size.
write_thrashing_program() {
    py "h5py.File('maps.h5', 'w').create_dataset('temp', chunks=(24, 128, 128), compression=1,
    data=np.random.default_rng(1).normal(size=(24, 512, 384)).round(1).astype('f4'))"

    cat >maps.py <<'EOF'
import h5py, sys
temp = h5py.File("maps.h5", rdcc_nbytes=int(sys.argv[1]))["temp"]
print(sum(temp[hour].sum() for hour in range(24)))
EOF
}

@test "the page about a command gives the verdict, the line and the fix, and then proves that" {
    write_thrashing_program
    local stamp
    stamp=$(sha256sum maps.h5)

    h5gauge-report --size 4M --results before -- "$PYTHON" maps.py 2097152 >printed 2>log
    [ "$(<printed)" = "$("$PYTHON" maps.py 67108864)" ]
    [ "$stamp" = "$(sha256sum maps.h5)" ]
    grep -q 'wrote report.html' log

    shown report.html >text
    sed -n 3p text | grep -x 'The codec is the limit'
    grep -Fx "$(jq -r .summary.verdict before/h5prof.json)" text
    grep -E '^1. cache-too-small in /temp' text
    grep -E '^At .*maps.py:3\. The fix saves' text
    grep -F "$(jq -r '.findings[0].fix | split("\n")[0]' before/h5prof.json)" text
    grep 'reads and writes were of 18 MiB' text
    grep -F "$(pwd -P) (" text
    run -1 grep -E 'H5Dread|chunk indexes' text
    grep -q 'maps.h5 (.*) is 100% data' report.html
    run -1 grep -E '(src|href)="[^d#]|<script' report.html

    h5gauge-report --size 4M --compare before -o proof.html -- "$PYTHON" maps.py 67108864
    shown proof.html >text
    sed -n 3p text | grep 'times as fast: from'
    grep 'No longer found: cache-too-small' text
    run -1 grep -E '^1. cache-too-small' text
}

@test "a fix for many files names a plan only if that is kept" {
    py "for month in range(3):
    h5py.File(f'month{month}.h5', 'w').create_dataset('t', chunks=(1, 500, 500), compression=1,
        data=np.random.default_rng(1).normal(size=(40, 500, 500)).round(1).astype('f4'))"
    set -- "$PYTHON" -c "import h5py
for month in range(3): h5py.File(f'month{month}.h5')['t'][:, 7, 9]"

    h5gauge-report --size 4M -- "$@"
    shown report.html | grep 'give h5gauge-report --results DIR instead'
    run -1 grep -F .h5gauge- report.html

    h5gauge-report --size 4M --results kept -- "$@"
    shown report.html | grep '^h5rewrite --plan kept/' | bash -e
    [ -s rechunked/month2.h5 ]
    run -1 grep 'DIR instead' report.html
}

@test "the limit is the disk, the codec, the metadata or the code, as the program has it" {
    py "with h5py.File('a.h5', 'w') as f:
    f.create_dataset('plain', data=np.ones((1000, 500)), chunks=(1, 500))
    f.create_dataset('packed', data=np.random.default_rng(1).random((4, 10**5)), compression=1)"

    # limit_of CODE [WRAPPER...]
    limit_of() {
        "${@:2}" h5prof --save p.json -- "$PYTHON" -c "import h5py, time
f = h5py.File('a.h5', 'r+', rdcc_nbytes=0)
$1" 2>/dev/null
        jq -r .summary.limit p.json
    }

    [ "$(limit_of "f['plain'][:]" shimmed slow_disk)" = disk ]
    [ "$(limit_of "for _ in range(100): f['packed'][:]")" = codec ]
    [ "$(limit_of "for i in range(10000): f.attrs[f'a{i}'] = i")" = metadata ]
    [ "$(limit_of "f['plain'][0]; time.sleep(1)")" = code ]
}

@test "H5open, which each name of a type calls, is quick although the first call is not" {
    need_no_sanitizer
    profile "import ctypes
start_library = ctypes.CDLL(None).H5open
for i in range(30000): start_library()"

    holds '.results[] | select(.name == "H5open") | .calls >= 30000 and has("estimated")' p.json
}

@test "a selection that grows is timed, even after many that were too quick" {
    profile "space = h5py.h5s.create_simple((10**6,))
for i in range(12000): space.select_hyperslab((i,), (1,))
import time; begun = time.perf_counter()
for i in range(8000): space.select_hyperslab((i * 9 + i % 7,), (1,), op=h5py.h5s.SELECT_OR)
open('took', 'w').write(str(time.perf_counter() - begun))"

    holds ".results[] | select(.name == \"H5Sselect_hyperslab\")
        | .calls == 20000 and .total_s > $(cat took) / 4" p.json
}

@test "gzip has most of a dataset's time, whether it is seen or not" {
    echo "import h5py, numpy as np
with h5py.File('a.h5', 'w') as f:
    values = np.random.default_rng(1).integers(0, 50, (8, 10**5))
    f.create_dataset('packed', data=values, compression=6)
    f.create_dataset('plain', data=values, chunks=True)" >script.py

    for shim in '' "$BUILD/tests/shims/unseen_filters.so"; do
        # shellcheck disable=SC2016 # for the inner shell
        h5prof --save p.json -- sh -c 'LD_PRELOAD="$0 $LD_PRELOAD" exec "$1" script.py' \
            "$shim" "$PYTHON" 2>report
        holds '[.datasets[] | .time.filters_s > .elapsed_s / 2] == [true, false]' p.json
    done
}

@test "a program whose callbacks take the time is told that HDF5 is not the problem" {
    h5prof --save p.json -- places callbacks a.h5 2>/dev/null

    holds '.summary | .hdf5_s < 0.3 and (.verdict | startswith("HDF5 is not the problem"))' p.json
}
