# What every test file shares. Each test runs in an empty directory with the tools on its PATH, and
# beside other tests, so it must write nowhere else. tests/run describes the tags.
bats_require_minimum_version 1.8.0
set -o pipefail
shopt -s inherit_errexit

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
BUILD=${BUILD:-$ROOT/build}
SAMPLES=${H5GAUGE_SAMPLES:-$ROOT/../shared/samples}
PYTHON=${H5GAUGE_PYTHON:-/usr/bin/python3}
export BUILD PATH=$BUILD/bin:$BUILD/tests/programs:$PATH

# MPI builds stay on this machine's loopback and shared memory, with or without mpirun.
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_oob_tcp_if_include=lo
# No plugin is found unless a test asks for them, whichever the machine has.
export HDF5_PLUGIN_PATH=/nonexistent
unset DISPLAY WAYLAND_DISPLAY HDF5_NOCLEANUP

status=0 output='' stderr='' # set by bats' run

# ---- Before and after each test

# A report goes to a file, so that it fails the test whatever becomes of the status and of stderr.
log_sanitizers() {
    local common="exitcode=99:allocator_may_return_null=1:log_path='$1'"

    # Shims are loaded ahead of the sanitizer's runtime.
    export ASAN_OPTIONS=$common:verify_asan_link_order=0
    export TSAN_OPTIONS=$common
    # Of gcc's UBSan, only the summary reaches the file.
    export UBSAN_OPTIONS=$common:print_summary=1:print_stacktrace=1
}

# The shell drops the status of <(...), and of $(...) in an argument, but runs its ERR trap there.
log_subshell_failures() {
    # shellcheck disable=SC2016 # expanded when the trap runs
    local note='[ $BASHPID = $$ ] || echo "failed: $BASH_COMMAND" >>"$BATS_TEST_TMPDIR/fault.shell"'

    # shellcheck disable=SC2064
    trap "bats_error_trap; $note" ERR
}

setup() {
    log_sanitizers "$BATS_TEST_TMPDIR/fault.sanitizer"
    log_subshell_failures

    mkdir "$BATS_TEST_TMPDIR"/{work,temporary}
    export TMPDIR=$BATS_TEST_TMPDIR/temporary
    cd "$BATS_TEST_TMPDIR/work" || return
}

# Open MPI's daemon may still be removing its folder.
teardown() {
    local faults
    faults=$(find "$BATS_TEST_TMPDIR" -ignore_readdir_race -name 'ompi.*' -prune \
        -o -name '.h5gauge-*' -printf 'left behind: %p\n' \
        -o -name 'fault.*' -print -exec head -n 60 {} ';') || return

    printf '%s' "$faults"
    [ -z "$faults" ]
}

# ---- What the build and the machine offer

setting() { sed -n "s/^$1 = *//p" "$BUILD/config.mk"; }
hdf5_major() { chunk --version | sed -n 's/^HDF5 \([0-9]*\).*/\1/p'; }
has_sanitizer() { [ -n "$(setting SANITIZE)" ]; }

need_samples() { [ -d "$SAMPLES" ] || skip 'the public sample files are absent'; }
need_no_mpi() { [ "$(setting MPI)" = no ] || skip "MPI's own start-up is not under test"; }
need_no_sanitizer() { ! has_sanitizer || skip 'not possible under a sanitizer'; }
need_sanitizer() { [[ $(setting SANITIZE) == *"$1"* ]] || skip "this build has no $1 sanitizer"; }

need_thread_safety() {
    local is_safe
    is_safe=$(thread_safety)
    [ "$is_safe" = yes ] || skip 'this HDF5 is not thread-safe'
}

# Debian's are built for its own HDF5, and not for the parallel one or conda-forge's.
# scripts/conda-env brings others, in H5GAUGE_PLUGINS.
need_plugins() {
    if [ -n "${H5GAUGE_PLUGINS:-}" ]; then
        export HDF5_PLUGIN_PATH=$H5GAUGE_PLUGINS
        return
    fi

    [[ -z ${H5GAUGE_CONDA:-} && $(setting MPI) = no ]] || skip 'the plugins are for another HDF5'
    unset HDF5_PLUGIN_PATH

    # blosc never frees its global state, which passes for a leak once HDF5 has unloaded it.
    [ -z "$(setting SANITIZE)" ] || export LD_PRELOAD=libblosc.so.1
}

need_lzf_plugin() {
    need_plugins
    [ -z "${H5GAUGE_PLUGINS:-}" ] || skip 'conda-forge has no lzf plugin'
}

need_device() {
    dd if=/dev/zero of=probe bs=4k count=1 oflag=direct status=none || skip 'no O_DIRECT here'
    [ "$(stat -f -c %T .)" != tmpfs ] || skip 'the temporary directory is on tmpfs'
    rm probe
}

# ---- Assertions

# holds FILTER [FILE]: the jq filter is true of the JSON in the file, or on stdin. See strict.jq.
holds() {
    local json verdict
    json=$(cat "${2:--}") || return

    if verdict=$(jq "$(<"$ROOT/tests/cli/strict.jq") $1" <<<"$json") && [ "$verdict" = true ]; then
        return 0
    fi
    printf 'not true: %s\n%.3000s\n' "$1" "$(jq -c . <<<"$json")"
    return 1
}

# refused STATUS TEXT COMMAND...: one line on stderr with that text, and nothing on stdout.
refused() {
    local expected=$1 text=$2
    shift 2

    run --separate-stderr "$@"
    if [[ $status == "$expected" && -z $output ]] &&
        [[ $stderr == *"$text"* && $stderr != *$'\n'* ]]; then
        return 0
    fi
    printf '%s\nstatus %s\nstdout: %s\nstderr: %s\n' "$*" "$status" "$output" "$stderr"
    return 1
}

# ends_with STATUS PID: waits for a background job, which must end with that status.
ends_with() {
    local actual=0
    wait "$2" || actual=$?

    echo "the job ended with $actual"
    [ "$actual" = "$1" ]
}

# eventually COMMAND...: tries until it succeeds, for a minute at most.
eventually() {
    local deadline=$((SECONDS + 60))
    until "$@"; do
        [ $SECONDS -lt $deadline ] || return
        sleep 0.02
    done
}

# ---- Ways to run things

# warm_python -c CODE|SCRIPT [ARGUMENT...]: as $PYTHON, but quick to start. See warm_python.py.
warm_python() { "$PYTHON" -S "$ROOT/tests/warm_python.py" "$BATS_SUITE_TMPDIR/python" "$@"; }

# py CODE: runs it with h5py and NumPy imported.
py() { warm_python -c "import h5py, numpy as np"$'\n'"$1"; }

# paste_fix FILTER FILE: runs the shell commands that the jq filter picks from a result.
paste_fix() {
    local commands
    commands=$(jq -er "$1 | select(length > 0)" "$2")
    bash -e -o pipefail -c "$commands"
}

# pasted MODULE CASE: runs that case of tests/fixes.
pasted() { "$PYTHON" -B "$ROOT/tests/fixes/$1.py" "$2"; }

# shimmed NAME COMMAND...: runs it with tests/shims/NAME.c preloaded.
shimmed() { LD_PRELOAD=$BUILD/tests/shims/$1.so "${@:2}"; }

# traced CALLS COMMAND...: logs those system calls in strace.log. Leaks cannot be sought meanwhile.
traced() {
    ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0 \
        strace -f -qq -y -s 0 -o strace.log -e trace="$1" "${@:2}"
}

# strace_calls PATTERN, strace_bytes PATTERN: totals of the logged calls that match. Some must.
strace_calls() { grep -Ec "$1" strace.log; }
strace_bytes() { grep -E "$1" strace.log | awk '{ bytes += $NF } END { printf "%d\n", bytes }'; }

# h5stat_index_bytes FILE: the size of its chunk indexes, by HDF5's own tool.
h5stat_index_bytes() { h5stat -F "$1" | awk '/Chunked datasets/ { getline; print $2 }'; }
