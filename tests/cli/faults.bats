#!/usr/bin/env bats
# bats file_tags=core
load common
stderr=''
CLASSIC=$ROOT/tests/fixtures/classic

has_scratch() { compgen -G '.h5gauge-*' >/dev/null; }

survives() {
    need_no_mpi
    "$PYTHON" -B "$ROOT/tests/faults.py" "$@"
}

small_file() {
    py "f = h5py.File('a.h5', 'w')
f.create_dataset('x', data=np.ones((4, 9)), chunks=(4, 4), compression='gzip')"
}

# bats test_tags=long
@test "faults: iopipe's classic test" {
    survives iopipe --shape 30x30 --runs 1 --time 0.001 --plot plots
}

# bats test_tags=long
@test "faults: iopipe on the device" {
    survives iopipe --size 16k --request 8k --op write --cold --sync --verify --runs 1
}

# bats test_tags=long
@test "faults: iopipe on a fresh file, and on a user's" {
    small_file
    survives iopipe --size 8k --op write --fresh --engine posix,hdf5 --runs 1
    survives iopipe --file "$PWD/a.h5" --dataset x --engine posix,hdf5 --cold --runs 1
}

# bats test_tags=long
@test "faults: an audit for slow storage" {
    py "f = h5py.File('a.h5', 'w')
for i in range(20): f[str(i)] = [i]"
    survives overhead --file "$PWD/a.h5" --latency 30ms
}

# bats test_tags=long
@test "faults: overhead's experiment" {
    survives overhead forward --chunks 2
}

# bats test_tags=long
@test "faults: chunk on a user's file" {
    small_file
    survives chunk --file "$PWD/a.h5" --dataset x --window 2,: --op write --cache 1chunks
}

# bats test_tags=long
@test "faults: overhead's audit, compared with a saved one" {
    small_file
    overhead --file "$PWD/a.h5" --save old.json >/dev/null
    survives overhead --file "$PWD/a.h5" --compare "$PWD/old.json" --plot plots
}

# bats test_tags=long
@test "faults: h5rewrite, through scratch space" {
    py "f = h5py.File('a.h5', 'w', userblock_size=512)
f.create_dataset('x', data=np.ones((12, 90)), chunks=(1, 90), compression='gzip')
f.create_dataset('y', data=np.ones(4), chunks=(2,)).attrs['to'] = f['x'].ref
f['words'] = ['a', 'b']"
    survives h5rewrite "$PWD/a.h5" b.h5 --dataset x --chunk 12x9 --memory 1k --threads 1
}

# bats test_tags=long
@test "faults: h5prof" {
    survives h5prof --trace trace --timeline timeline -- subject
}

@test "a full disk gets one line, even where HDF5 then fails to close" {
    need_no_mpi
    for tool in iopipe chunk overhead; do
        refused 1 'File too large' prlimit --fsize=20000 $tool
    done
    refused 1 'No space' sh -c 'overhead >/dev/full'
}

@test "a window that would pass a limit on memory is refused before it starts" {
    need_no_sanitizer
    need_no_mpi
    py "h5py.File('a.h5', 'w').create_dataset('x', (100000, 20000), 'f4', chunks=(100, 100))"

    # The buffer's 800 MB would fit, but not with what HDF5 needs for 20,000 chunks.
    set -- chunk --file a.h5 --dataset x --window 10000,: --count 1
    refused 1 'of memory for one window' prlimit --as=930000000 "$@"
    refused 1 'of memory for one window' prlimit --data=900000000 "$@"
}

# bats test_tags=any-hdf5
@test "the memory limit of a control group is seen, in both versions" {
    need_no_sanitizer
    mkdir -p proc/self sys/fs/cgroup/{job/step,memory/job/step}
    echo 100000000 | tee sys/fs/cgroup/{job/memory.max,memory/job/memory.limit_in_bytes}
    set -- shimmed rooted chunk --shape 20000x10000 --window :,:

    for groups in '0::/job/step' $'5:cpu:/\n4:memory:/job/step'; do
        echo "$groups" >proc/self/cgroup
        refused 1 'MiB is available' "$@"
    done
}

# bats test_tags=mpi
@test "SIGINT and SIGTERM leave nothing behind, not even part of a result" {
    for signal in INT TERM; do
        env --default-signal=INT \
            iopipe --size 64M --op read --engine posix,hdf5 --time 60 --save a.json &
        eventually has_scratch

        kill -$signal $!
        ends_with $((128 + $(kill -l $signal))) $!
        [ -z "$(ls -A)" ]
    done
}

# bats test_tags=mpi
@test "a closed pipe ends a run quietly, with its result saved" {
    # The pipe has a reader only while it is being opened.
    mkfifo pipe
    run -141 env --default-signal=PIPE sh -c 'exec 9<>pipe >pipe 9<&-; exec overhead --save a.json'

    [ -z "$output" ]
    holds '.results | length == 5' a.json
}

# bats test_tags=any-hdf5
@test "two runs share a directory" {
    chunk >one &
    chunk >two
    ends_with 0 $!

    cmp one "$CLASSIC/chunk.txt"
    cmp two "$CLASSIC/chunk.txt"
    cmp x-diag-rd.dat "$CLASSIC/x-diag-rd.dat"
}

# bats test_tags=long
@test "another user, and a read-only directory" {
    need_no_mpi
    small_file
    local user=() home
    [ "$(id -u)" != 0 ] || user=(setpriv --reuid=65534 --regid=65534 --clear-groups)

    home=$(mktemp -d -p /tmp)
    cp -r a.h5 "$BUILD/bin" "$home"
    mkdir "$home/lib"
    cp -r "$BUILD/lib/h5gauge" "$home/lib"
    mkdir "$home/open"
    chmod -R a+rX,a-w "$home"
    chmod a+w "$home/open"
    cd "$home"
    log_sanitizers "$home/open/report" # that user cannot reach the usual place

    if "${user[@]}" ldd bin/chunk | grep 'not found'; then
        skip 'the other user cannot load this HDF5'
    fi

    for tool in iopipe chunk overhead h5gauge-report; do
        refused 1 'Permission denied' "${user[@]}" bin/$tool
    done
    "${user[@]}" bin/overhead --file a.h5
    "${user[@]}" bin/chunk --file a.h5 --dataset x

    # What is not measured needs no room here.
    TMPDIR=$home/open "${user[@]}" bin/chunk --file a.h5 --dataset x --advise | grep '^Advice'
    if [ -z "$(setting SANITIZE)" ]; then
        TMPDIR=$home/open "${user[@]}" bin/h5prof -- h5dump a.h5 2>&1 | grep '^/x  *a.h5'
    fi

    "${user[@]}" bin/iopipe --dir open --size 1M --cold --runs 1 --engine posix --format json |
        holds '.results[1].resident_bytes != null'
    [ -z "$(ls -A open)" ]

    chmod -R u+w "$home"
    rm -r "$home"
}

# bats test_tags=long
@test "a locale with decimal commas changes nothing" {
    localedef -i de_DE -f UTF-8 ./de_DE.UTF-8 || skip 'no locale sources'

    # glibc's newlocale leaks its copy of LOCPATH.
    local german=(env LOCPATH="$PWD" LC_ALL=de_DE.UTF-8 ASAN_OPTIONS="$ASAN_OPTIONS:detect_leaks=0")
    [ "$("${german[@]}" printf %.1f 1)" = 1,0 ]

    "${german[@]}" chunk | diff - "$CLASSIC/chunk.txt"
    "${german[@]}" gnuplot x-gnuplot
    tr -d ' ' <x-diag-rd.svg | grep -F '>0.2<'
    "${german[@]}" chunk --scale 1.5 --w0 0.25 --format json | holds '.results[0].w0 == 0.25'
}

# bats test_tags=long
# shellcheck disable=SC2016,SC2089,SC2090,SC2129 # the names are meant as they stand
@test "a hostile name stays text in every output" {
    mkdir 'a dir'
    cd 'a dir'
    local name=$'`touch owned`$(touch owned)\'"\\\n\e[31m<script>%s@x{_}'
    local file=$'=1+\'`touch owned`.h5'
    export name file
    py "import os
f = h5py.File(os.environ['file'], 'w')
f.create_dataset(os.environ['name'], data=np.ones((200, 200), 'u1'), chunks=(2, 2))"

    # On a terminal
    chunk --file "$file" --dataset "$name" --window 1,: --advise --cache 40 --save chunk.json \
        --plot . -v >out 2>&1
    overhead --file "$file" --save overhead.json --plot . >>out 2>&1
    h5prof -v --save h5prof.json --plot . --trace t -- h5dump -o /dev/null "$file" 2>>out >/dev/null
    chunk --trace t --model >>out 2>&1
    grep -qF '[31m<script>' out
    run -1 grep $'\e' out
    refused 2 '[31m<script>' chunk --file "$file"
    [[ $stderr != *$'\e'* ]]

    # In CSV, JSON and pasted Python
    overhead --file "$file" --format csv >a.csv
    py "import csv, json, os
assert [row['file'][:3] for row in csv.DictReader(open('a.csv'))] == [chr(39) + '=1']
assert json.load(open('overhead.json'))['results'][0]['name'] == '/' + os.environ['name']
exec(json.load(open('chunk.json'))['advice']['cache']['fix'].split(chr(10))[1])
assert f.filename == os.environ['file']"

    # In gnuplot, the shell and HTML
    for script in x-*gnuplot; do gnuplot "./$script"; done
    paste_fix '.findings[0].fix' overhead.json
    overhead --file ./*.rechunked.h5 --strict
    h5gauge-report .
    run -1 grep -E $'<script|\e' report.html ./*.svg
    [ ! -e owned ]
}
