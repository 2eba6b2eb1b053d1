# shellcheck shell=bash
# The stages that .ci/run and scripts/release share, and their timing. Run from the top folder.
set -euo pipefail

mkdir -p build
STAGE_LOG=build/stages.log
: >$STAGE_LOG
stage_times=()

# stage NAME BUDGET-S COMMAND...: runs it. Going over a budget other than 0 gets a warning.
stage() {
    local name=$1 budget_s=$2 begun=$SECONDS
    shift 2
    [[ $name =~ ${H5GAUGE_STAGES:-.} ]] || return 0

    echo "== $name"
    "$@" | tee -a $STAGE_LOG
    stage_times+=("$(timed "$name" $((SECONDS - begun)) "$budget_s")")
}

# timed NAME SECONDS BUDGET-S: a line of the summary.
timed() {
    printf '%6d s  %s' "$2" "$1"
    if [ "$3" != 0 ] && [ "$2" -gt "$3" ]; then
        printf '  (warning: over its budget of %d s)' "$3"
    fi
    echo
}

# summarize BUDGET-S: the time of each stage, and the totals of all their tests.
summarize() {
    echo '== Summary'
    printf '%s\n' "${stage_times[@]}"
    timed 'in all' $SECONDS "$1"

    awk '/^[0-9]+ passed, [0-9]+ failed, [0-9]+ skipped$/ { for (i = 1; i <= 5; i++) sum[i] += $i }
        END { printf "%d passed, %d failed, %d skipped\n", sum[1], sum[3], sum[5] }' $STAGE_LOG
}

# check_build NAME CONFIGURE-OPTION...: builds in build/NAME, and tests that.
check_build() {
    ./configure --build-dir="build/$1" "${@:2}" >/dev/null
    make -s -j "$(nproc)" BUILD="build/$1" test-programs bench-programs >/dev/null
    make -s BUILD="build/$1" check
}

# The tests tagged `threads`, under ThreadSanitizer, with only what they need built.
check_threads() {
    ./configure --build-dir=build/threads --enable-thread-sanitize >/dev/null
    make -s -j "$(nproc)" BUILD=build/threads >/dev/null \
        build/threads/{bin/{h5prof,chunk,h5rewrite,h5boost},lib/h5gauge/libh5{prof,boost}.so} \
        build/threads/tests/{unit/{threads,chunkio},programs/{subject,odd_calls,random_reads}} \
        build/threads/tests/programs/{boosted_calls,thread_safety,random_writes}
    H5GAUGE_TAGS=threads tests/run build/threads
}

# check_sieving HDF5-1 HDF5-2: the comparison shows that HDF5 2 makes fewer, larger reads.
check_sieving() {
    scripts/matrix compare "$1" "$2"
    jq -se 'map(.results[0]) | all(.[].read_calls; . > 0)
        and .[1].read_calls * 10 < .[0].read_calls and .[1].read_bytes > .[0].read_bytes' \
        build/matrix/{old,new}.json
}

# The quickstart of a user with no root, in a clone. Its tools must then work from a plain shell.
check_conda_quickstart() {
    local clone=$PWD/build/conda-quickstart
    rm -rf "$clone"
    git clone -q . "$clone"

    H5GAUGE_PACKAGES=conda "$clone/scripts/quickstart" run
    env -i "$clone/build/bin/chunk" --version | grep '^HDF5 1\.14'
    H5GAUGE_SAMPLES=${H5GAUGE_SAMPLES:-$PWD/../shared/samples} "$clone/scripts/quickstart" check
    rm -rf "$clone"
}
