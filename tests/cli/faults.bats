#!/usr/bin/env bats
load common
stderr=''
SLOW=(iopipe --size 64M --op read --engine 'posix,hdf5' --time 60)

survives() {
    need_no_sanitizer
    need_no_mpi
    "$PYTHON" "$ROOT/tests/faults.py" "$@"
}
need_no_mpi() { [ "$(setting MPI)" = no ] || skip "MPI's own start-up is not under test"; }
small_file() { py "h5py.File('a.h5', 'w').create_dataset('x', data=np.ones((4, 9)), chunks=(4, 4), compression='gzip')"; }
await_scratch() { until [ -n "$(find . -name '.h5gauge-*')" ]; do sleep 0.02; done; }

@test "faults: iopipe's classic test" { survives iopipe --shape 30x30 --runs 1 --time 0.001 --plot plots; }
@test "faults: iopipe on the device" { survives iopipe --size 16k --request 8k --op write --cold --sync --verify --runs 1; }
@test "faults: overhead's experiment" { survives overhead forward --chunks 2; }

@test "faults: chunk on a user's file" {
    small_file
    survives chunk --file "$PWD/a.h5" --dataset x --window 2,: --op write --cache 1chunks
}

@test "faults: overhead's audit, compared with a saved one" {
    small_file
    overhead --file "$PWD/a.h5" --save old.json >/dev/null
    survives overhead --file "$PWD/a.h5" --compare "$PWD/old.json" --plot plots
}

@test "faults: h5prof" { survives h5prof --trace trace --timeline timeline -- subject; }

@test "a full disk gets one line, even where HDF5 then fails to close" {
    need_no_mpi
    for tool in iopipe chunk overhead; do refused 1 'File too large' prlimit --fsize=20000 $tool; done
    refused 1 'No space' sh -c 'overhead >/dev/full'
}

@test "SIGINT and SIGTERM leave nothing behind, not even part of a result" {
    for signal in INT TERM; do
        env --default-signal=INT "${SLOW[@]}" --save a.json &
        await_scratch
        kill -$signal $!
        wait $! || [ "$(kill -l $?)" = $signal ]
        [ -z "$(ls -A)" ]
    done
}

@test "a closed pipe ends a run quietly, with its result saved" {
    mkfifo pipe
    (exec <pipe) &
    run -141 env --default-signal=PIPE sh -c 'exec >pipe; sleep 0.2; exec overhead --save a.json'
    [ -z "$output" ]
    holds '.results | length == 5' a.json
}

@test "two runs share a directory" {
    chunk >one &
    chunk >two
    wait $!
    cmp one two
    cmp x-diag-rd.dat "$ROOT/tests/fixtures/classic/x-diag-rd.dat"
}

@test "another user, and a read-only directory" {
    need_no_mpi
    small_file
    local user=() home
    home=$(mktemp -d)
    cp -r a.h5 "$BUILD/bin" "$home"
    mkdir "$home/open"
    chmod -R a+rX,a-w "$home"
    chmod a+w "$home/open"
    [ "$(id -u)" != 0 ] || user=(setpriv --reuid=65534 --regid=65534 --clear-groups)
    cd "$home"
    "${user[@]}" bin/chunk --version >/dev/null || skip 'the other user cannot load this HDF5'
    for tool in iopipe chunk overhead; do refused 1 'Permission denied' "${user[@]}" bin/$tool; done
    refused 1 'Permission denied' "${user[@]}" bin/h5gauge-report
    "${user[@]}" bin/overhead --file a.h5
    "${user[@]}" bin/chunk --file a.h5 --dataset x
    "${user[@]}" bin/iopipe --dir open --size 1M --cold --runs 1 --engine posix --format json | holds '.results[1].resident_bytes != null'
    [ -z "$(ls -A open)" ]
    chmod -R u+w "$home"
    rm -r "$home"
}

@test "a locale with decimal commas changes nothing" {
    localedef -i de_DE -f UTF-8 ./de_DE.UTF-8 || skip 'no locale sources'
    export LOCPATH=$PWD
    [ "$(LC_ALL=de_DE.UTF-8 /usr/bin/printf %.1f 1)" = 1,0 ]
    LC_ALL=de_DE.UTF-8 chunk | diff - "$ROOT/tests/fixtures/classic/chunk.txt"
    LC_ALL=de_DE.UTF-8 gnuplot x-gnuplot
    grep -q '>0.2<' <(tr -d ' ' <x-diag-rd.svg)
    LC_ALL=de_DE.UTF-8 chunk --scale 1.5 --w0 0.25 --format json | holds '.results[0].w0 == 0.25'
}

# shellcheck disable=SC2016,SC2089,SC2090,SC2129 # the names are meant as they stand
@test "a hostile name stays text in every output" {
    mkdir 'a dir'
    cd 'a dir'
    local name=$'`touch owned`$(touch owned)\'"\\\n\e[31m<script>%s@x{_}' file=$'=1+\'`touch owned`.h5'
    export name file
    py "import os
h5py.File(os.environ['file'], 'w').create_dataset(os.environ['name'], data=np.ones((200, 200), 'u1'), chunks=(2, 2))"
    chunk --file "$file" --dataset "$name" --window 1,: --advise --cache 40 --save chunk.json --plot . -v >out 2>&1
    overhead --file "$file" --save overhead.json --plot . >>out 2>&1
    h5prof -v --save h5prof.json --plot . --trace t -- h5dump -o /dev/null "$file" 2>>out >/dev/null
    chunk --trace t --model >>out 2>&1
    run -2 --separate-stderr chunk --file "$file"
    [[ $stderr != *[$'\e\n']* ]]
    run -1 grep $'\e' out
    overhead --file "$file" --format csv >a.csv
    py "import csv, json, os
assert [row['file'][:3] for row in csv.DictReader(open('a.csv'))] == [chr(39) + '=1']
assert json.load(open('overhead.json'))['results'][0]['name'] == '/' + os.environ['name']
exec(json.load(open('chunk.json'))['advice']['cache']['fix'].split(chr(10))[1]); assert f.filename == os.environ['file']"
    for script in x-*gnuplot; do gnuplot "./$script"; done
    bash -c "$(jq -r '.findings[0].fix' overhead.json)"
    overhead --file ./*.rechunked.h5 --strict
    h5gauge-report .
    run -1 grep -E $'<script|\e' report.html ./*.svg
    [ ! -e owned ]
}
