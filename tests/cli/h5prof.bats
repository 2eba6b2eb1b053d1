#!/usr/bin/env bats
# bats file_tags=core
load common
load profiling
PRELOAD=$BUILD/lib/h5gauge/libh5prof.so

# bats test_tags=mpi
@test "a C program's calls and bytes are counted, and the totals equal strace's" {
    traced pread64,pwrite64 h5prof --save p.json --trace t -f all --plot p -- subject rows 2>report
    grep -q 'StdDev' report

    holds '.results[] | select(.name == "H5Dread")
        | .calls == 128 and .min_s <= .mean_s and .mean_s <= .max_s and .self_s == .total_s' p.json
    holds '.datasets[0] | .name == "/x" and .file == "subject.h5" and .opens == 1
        and .cache_bytes == 262144 and .requested_bytes == 2097152 and .read_calls == 1024
        and .written_bytes == 1048576 and .selections[0].shape == [1, 2048]' p.json

    # One thread's time in HDF5 is that of its calls, and their share is of the whole run.
    holds '([.results[].self_s] | add) / .summary.hdf5_s - 1 | fabs < 1e-9' p.json
    holds '.summary | .hdf5_s < .elapsed_s
        and (.hdf5_share * .elapsed_s / .hdf5_s - 1 | fabs) < 1e-9' p.json

    own="^$(jq -e .processes[0].pid p.json) "
    read=$(strace_bytes "$own.*pread.*subject.h5")
    written=$(strace_bytes "$own.*pwrite.*subject.h5")
    holds ".summary | .read_bytes + .metadata_read_bytes == $read
        and .written_bytes + .metadata_written_bytes == $written" p.json

    replayed "$ALL" --model
    replayed "$ALL"
    gnuplot p/x-h5prof.gnuplot
    [ -s p/x-h5prof-time.svg ]

    count_time
    h5prof --save p.json -- subject rows 2>report
    has_codes '"cache-too-small"'
}

# bats test_tags=mpi
@test "the preloaded library needs only libc and exports only what it replaces or shares with h5boost" {
    local allowed='lib(c|m|dl|pthread)\.so|ld-linux|ld64\.so'
    [ -z "$(setting SANITIZE)" ] || allowed+='|san[.-]|libgcc_s|libstart_first'

    readelf -d "$PRELOAD" | grep NEEDED >needed
    run -1 grep -Ev "$allowed" needed

    nm -D --defined-only "$PRELOAD" >exported
    grep -q ' H5Dread$' exported
    local signals='sigaction|(__sysv_)?signal|sigprocmask|pthread_sigmask'
    run -1 grep -Ev " (H5[A-Za-z_0-9]+|p?(read|write)v?(64)?v?2?|$signals|h5gauge_latest_hdf5)$" \
        exported
}

@test "the preloaded library leaks nothing in a C program" {
    need_sanitizer address
    for scenario in rows errors flush fill threads; do
        ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=1 \
            h5prof -v --trace t --timeline line.json --cache 1M --save p.json -- \
            subject $scenario >/dev/null 2>&1
        holds '.datasets[0].written_bytes > 0' p.json
    done
}

@test "output, errno, the error stack and files are as without us" {
    varying="/thread/d; s/time = .*//" # HDF5's messages name the thread and the time of day

    for scenario in errors time flush; do
        subject $scenario | sed "$varying" >plain-$scenario
        mv subject.h5 plain.h5
        h5prof -v --trace t --slots 521 --save p.json -- subject $scenario 2>/dev/null |
            sed "$varying" | diff plain-$scenario -
        cmp plain.h5 subject.h5
    done

    grep -q '^errno' plain-errors
    holds '.summary.unassigned_bytes == 0 and [.datasets[].write_calls] == [16, 16]' p.json
}

# bats test_tags=mpi
@test "exit statuses and signals pass through, and a killed program has a report" {
    run -7 h5prof --save p.json -- subject exit
    holds '.datasets[0].written_bytes == 1048576 and .summary.exit_status == 7' p.json
    run -137 h5prof --save p.json -- subject kill
    holds '.summary.signal == 9 and .datasets[0].read_calls == 1024' p.json

    run -127 h5prof -- no-such-program
    [[ $output == 'h5prof: cannot run'* ]]
    refused 2 'no command' h5prof

    h5prof -- sh -c 'trap "exit 5" TERM; touch ready; while :; do sleep 0.05; done' 2>report &
    eventually test -e ready
    kill -TERM $!
    ends_with 5 $!
    grep -q 'exited with 5' report
    grep -q 'statically' report

    [ "$(echo in | h5prof cat -u 2>/dev/null)" = in ]
}

# bats test_tags=threads
@test "threads all count, and time that they share counts once" {
    h5prof --save p.json -- subject threads 2>/dev/null

    holds '.results[] | select(.name == "H5Dread") | .calls == 512' p.json

    # The main thread's calls overlap no others, and the readers' may all overlap.
    holds '.summary.hdf5_s > ([.results[] | select(.name | test("H5F|H5Dwrite")).self_s] | add)
        and .summary.hdf5_s <= ([.results[].self_s] | add) + 1e-9' p.json
    holds '.summary.hdf5_s >= ([.results[].max_s] | max)' p.json

    # However the calls overlap, their shares are parts of one whole.
    holds '.summary | .hdf5_s < .elapsed_s and .whole_s == .elapsed_s
        and (.hdf5_share * .whole_s / .hdf5_s - 1 | fabs) < 1e-9' p.json
    holds '([.results[].share] | add) / .summary.hdf5_share - 1 | fabs < 1e-3' p.json
}

@test "forked workers and child processes all count" {
    bands
    profile "import multiprocessing, subprocess
def band(i): return h5py.File('a.h5')['x'][64 * i:64 * i + 64].sum()
band(0)
with multiprocessing.get_context('fork').Pool(2) as pool: pool.map(band, [0, 1, 0, 1])
subprocess.run(['h5dump', '-d', 'x', '-c', '1,1', 'a.h5'], check=True)"

    holds '(.processes | length) >= 3 and [.datasets[].read_calls] == [51]' p.json
    replayed read_calls --model
}

@test "h5repack and nccopy are seen" {
    py "import netCDF4
with netCDF4.Dataset('a.nc', 'w') as f:
    f.createDimension('x', 9000)
    for name in 'uv':
        f.createVariable(name, 'f4', ('x',), zlib=True, chunksizes=(1000,))[:] = np.arange(9000)"

    h5prof --save p.json -- nccopy a.nc b.nc 2>/dev/null
    holds '[.datasets[] | select(.file == "b.nc") | .written_bytes > 0] == [true, true]
        and .summary.unassigned_bytes == 0' p.json

    h5prof --save p.json -- h5repack a.nc c.nc 2>/dev/null
    holds '.summary.read_calls >= 18 and .summary.write_calls >= 18' p.json
}

@test "--verbose shows each call, and the timeline is Chrome's format" {
    h5prof -v --timeline line.json -- sh -c 'subject rows 2>own' 2>log

    grep -Eq '^h5prof\[[0-9]+\]: H5Dread subject.h5:/x \[3:4, 2048:4096\] [0-9.]+ .?s$' log
    cmp own /dev/null
    holds '[.traceEvents[] | select(.name == "H5Dread")] | length == 128
        and all(.[]; .ph == "X" and .dur > 0 and .ts >= 0 and .args.dataset == "/x")' line.json
}

# bats test_tags=long
@test "a loop that reads is not advised as one that writes, and one that does both is warned" {
    count_time
    bands
    reopen="with h5py.File('a.h5', 'a') as f:"
    profile "for i in range(4):
    $reopen f['x'][i, 0] = 2
for i in range(64):
    $reopen f['x'][i, :9]"
    has_codes '"reopened"'
    holds '.findings[0].fix | test("keep the file open") and (test("steps") | not)' p.json

    profile "for i in range(64):
    $reopen d = f['x']; d[i + 1, 0] = d[i, 0] + 1"
    has_codes '"reopened"'
    holds '.findings[0] | (.fix | test("steps")) and (.message | test("reads it too"))' p.json
}

# bats test_tags=long
@test "finding: reopened" {
    count_time
    bands
    profile "f = h5py.File('a.h5', rdcc_nbytes=2**20)
for i in range(0, 128, 4): f['x'][i:i + 4]"

    found '"reopened"'
    holds '.datasets[0].opens == 32 and (.findings[0].fix | test("rdcc_nbytes"))' p.json

    replayed read_calls --model --cache 8M
    chunk --trace t --advise --format json |
        holds '[.findings[].code] == ["reopened"] and .advice.cache.edge_bytes == 2560000'
    chunk --trace t --advise | grep 'once, before the loop'
}

# bats test_tags=long
@test "finding: flush-per-write" {
    count_time
    profile "f = h5py.File('a.h5', 'w')
d = f.create_dataset('x', (1000,), 'f4', chunks=(1000,), compression='gzip')
for i, value in enumerate(np.random.default_rng(1).random(1000, 'f4')): d[i] = value; f.flush()"

    found '"flush-per-write"'
    replayed 'read_calls, write_calls' --model
    chunk --trace t --model --format json | holds '[.findings[].code] == ["flush-per-write"]'
}

# bats test_tags=long
@test "finding: type-conversion" {
    count_time
    py "h5py.File('a.h5', 'w')['x'] = np.ones(200000, '>u2')"

    profile "h5py.File('a.h5')['x'].astype('f4')[:]"
    found '"type-conversion"'

    profile "h5py.File('a.h5')['x'][:].astype('f4')"
    found ''
}

# bats test_tags=long
@test "finding: costly-selection" {
    count_time
    py "f = h5py.File('a.h5', 'w')
f.create_dataset('x', data=np.ones((10, 200, 200), 'u2'), chunks=(1, 200, 200))"
    export COUNTED_SCALE=100

    profile "h5py.File('a.h5')['x'][:3:2]"
    found '"costly-selection"'

    profile "d = h5py.File('a.h5')['x']; np.stack([d[i] for i in range(0, 3, 2)])"
    found ''
}

@test "finding: fill-overwritten" {
    count_time
    h5prof --save p.json -- subject fill 2>/dev/null
    holds '[.findings[].code] == ["fill-overwritten"]
        and .datasets[0].written_bytes == 2 * .datasets[0].requested_bytes' p.json
}

# bats test_tags=long
@test "finding: cache-unbounded" {
    count_time
    py "f = h5py.File('a.h5', 'w')
f.create_dataset('x', data=np.ones((320, 16384), 'f4'), chunks=(1, 16384))"

    profile "d = h5py.File('a.h5', rdcc_w0=1, rdcc_nbytes=2**20)['x']
for i in range(320): d[i, :10000]"
    found '"cache-unbounded"'
}

# bats test_tags=long
@test "finding: columns of a contiguous dataset" {
    count_time
    py "h5py.File('a.h5', 'w')['x'] = np.ones((1000, 1000), 'f4')"
    profile "d = h5py.File('a.h5')['x']; [d[:, i] for i in range(20)]"

    found '"shape-mismatch"'
    paste_fix '.findings[0].fix | split("\n")[0]' p.json

    profile "d = h5py.File('a.rechunked.h5')['x']; [d[:, i] for i in range(20)]"
    holds '.findings == [] and .summary.read_bytes < 200000' p.json
}

# bats test_tags=long
@test "a healthy program has no findings" {
    count_time
    profile "with h5py.File('a.h5', 'w') as f:
    d = f.create_dataset('g/x', (40, 200, 200), 'f4', chunks=(1, 200, 200), compression=1,
                         shuffle=True)
    for i in range(40): d[i] = np.random.randint(0, 9, (200, 200)).astype('f4')
    f['names'] = ['a', 'b']; f.attrs['unit'] = 'm'; f['table'] = np.zeros(10**5, 'i4,f8')
with h5py.File('a.h5') as f:
    d = f['g/x']; [d[i] for i in range(40)]; f['names'][:]; f['table'][:]; f.attrs['unit']"
    found ''
}

# bats test_tags=long
@test "from symptom to cure: trace, advice, and the cache applied from outside" {
    count_time
    bands
    profile "d = h5py.File('a.h5', rdcc_nbytes=2**20)['x']
for i in range(128): d[i]"
    replayed "$ALL"

    # Advice needs only the trace.
    mv a.h5 away.h5
    chunk --trace t --advise --format json >advice.json
    mv away.h5 a.h5
    holds '.results[0] | .read_calls == 1280 and .estimated == "read_bytes"
        and .distinct_bytes == 5120000' advice.json
    holds '.advice | .cache == .datasets[0].cache and .cache.edge_bytes == 2560000' advice.json

    read -ra cure < <(jq -er .advice.cache.fix advice.json | sed -n 's/^h5prof \(.*\) -- .*/\1/p')
    h5prof "${cure[@]}" --save cured.json -- "$PYTHON" script.py 2>/dev/null
    holds '.datasets[0].read_calls == 20 and .findings == []' cured.json
    run -3 h5prof --compare cured.json p.json

    # The option outranks a program's own setting for a dataset.
    h5prof --cache 1M --save p.json -- subject rows 2>/dev/null
    holds '.datasets[0] | .cache_bytes == 1048576 and .read_calls == 0' p.json
}

@test "replay is exact for appends, strides, points, unions, holes and the newer indexes" {
    py "f = h5py.File('a.h5', 'w', libver='latest')
f.create_dataset('holes', (300, 300), 'i4', chunks=(5, 5))[50:200] = 1"
    profile "d = h5py.File('a.h5', rdcc_nbytes=3000)['holes']
d[::7, 3::11]; d[[1, 60, 61, 190, 250]]; d[np.eye(300, dtype=bool)]; d[40:70, 40:70]; d[60, 60]
f = h5py.File('b.h5', 'w', rdcc_nbytes=40000, rdcc_nslots=13)
d = f.create_dataset('grown', (0, 0), 'f4', maxshape=(None, None), chunks=(20, 20))
for i in range(1, 40):
    d.resize((7 * i, 5 * i))
    d[-7:] = np.ones((7, 5 * i), 'f4'); d[:, -5:] = np.ones((7 * i, 5))
    if i % 9 == 0: f.flush()"

    replayed "$ALL" --model
    if [ "$(hdf5_major)" != 2 ]; then replayed "$ALL"; fi

    chunk --trace t --model --dataset grown --format json | holds '.results | length == 1'
    refused 2 /holes chunk --trace t --dataset other
}

# bats test_tags=long
@test "a long trace spills to its file, and a full disk stops only the recording" {
    py "h5py.File('a.h5', 'w').create_dataset('x', data=np.ones(99999), chunks=(1000,))"
    profile "d = h5py.File('a.h5')['x']
for i in range(99999): d[i]"
    grep -Eq ' 100,00[0-9] +->file' report

    prlimit --fsize=409600 h5prof --trace t --save p.json -- "$PYTHON" script.py 2>report
    grep -q 'recording stopped early' report
    holds '.datasets[0].calls == 99999' p.json
    chunk --trace t --model --format json |
        holds '.results[0].calls > 1000 and any(.warnings[]; test("truncated"))'
}

@test "damaged traces are refused, and cut ones read up to the cut" {
    h5prof --trace t -- subject rows 2>/dev/null

    head -c 1000 t >short
    chunk --trace short --model --format json | holds '.results[0].calls | . > 1 and . < 129'

    cp t bad
    printf '\377' | dd of=bad bs=1 seek=900 conv=notrunc status=none
    refused 1 damaged chunk --trace bad --model

    # shellcheck disable=SC2002 # a pipe is meant
    cat t | chunk --trace /dev/stdin --model --format json |
        holds '.results[0].calls == 129 and .warnings == []'
    refused 1 'not a trace' chunk --trace <(echo 'some other text')

    printf 'H5GTRACE\003' >newer
    refused 1 'format 3' chunk --trace newer
    refused 1 'not a trace' chunk --trace subject.h5
    refused 2 'is an input' chunk --trace t --save t
    refused 2 'is an input' h5prof --trace subject.h5 -- h5dump subject.h5
}

@test "outputs that would lose each other, or that lack a name, are refused before the run" {
    refused 2 'both name' h5prof --trace x --save ./x -- touch ran
    touch y
    ln -s y link
    refused 2 'both name' h5prof --trace y --timeline link -- touch ran
    refused 2 "--trace needs a name before '--'" h5prof --trace -- touch ran

    [ "$(echo ./*)" = './link ./y' ]
}

@test "conda's h5py, on its own HDF5, is profiled and modelled alike" {
    count_time
    [ -n "${H5GAUGE_CONDA:-}" ] || skip 'only scripts/matrix has a conda environment'
    PYTHON=$H5GAUGE_CONDA/bin/python profile "with h5py.File('a.h5', 'w') as f:
    f.create_dataset('x', data=np.ones((128, 10000), 'f4'), chunks=(64, 1000))
for cache in (2**20, 2**16):
    with h5py.File('a.h5', rdcc_nbytes=cache) as f:
        d = f['x']; [d[i, 500:] for i in range(128)]"

    holds ".environment.hdf5 == \"$(chunk --version | sed -n 's/^HDF5 //p')\"
        and [.findings[].code] == [\"cache-too-small\", \"cache-bypassed\"]" p.json
    chunk --trace t --model --format json |
        holds "([.results[].read_bytes] | add) == $(jq -e .datasets[0].read_bytes p.json)"
}
