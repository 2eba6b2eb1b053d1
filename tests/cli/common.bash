# What every test file shares. Each test runs in an empty directory with the tools on its PATH.
bats_require_minimum_version 1.5.0
ROOT=$(cd "$BATS_TEST_DIRNAME/../.." && pwd)
BUILD=${BUILD:-$ROOT/build}
SAMPLES=${H5GAUGE_SAMPLES:-$ROOT/../shared/samples}
PYTHON=${H5GAUGE_PYTHON:-/usr/bin/python3}
export PATH=$BUILD/bin:$BUILD/tests/programs:$PATH
# Shims are loaded ahead of the sanitizer's runtime.
export ASAN_OPTIONS=verify_asan_link_order=0:allocator_may_return_null=1:exitcode=99
# MPI builds stay on this machine's loopback and shared memory, with or without mpirun.
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_oob_tcp_if_include=lo
unset DISPLAY WAYLAND_DISPLAY HDF5_NOCLEANUP
status=0 output='' stderr=''

setup() {
    mkdir "$BATS_TEST_TMPDIR/work"
    cd "$BATS_TEST_TMPDIR/work" || return
}

teardown() {
    [ -z "$(find "$BATS_TEST_TMPDIR" -name '.h5gauge-*')" ]
}

setting() { sed -n "s/^$1 = *//p" "$BUILD/config.mk"; }
hdf5_major() { chunk --version | sed -n 's/^HDF5 \([0-9]*\).*/\1/p'; }
need_samples() { [ -d "$SAMPLES" ] || skip 'the public sample files are absent'; }
need_no_sanitizer() { [ -z "$(setting SANITIZE)" ] || skip 'not possible under a sanitizer'; }
need_device() {
    dd if=/dev/zero of=probe bs=4k count=1 oflag=direct status=none || skip 'no O_DIRECT here'
    [ "$(stat -f -c %T .)" != tmpfs ] || skip 'the temporary directory is on tmpfs'
    rm probe
}

# holds FILTER [FILE]: the jq filter is true of the JSON in the file, or on stdin.
holds() {
    local json
    json=$(cat "${2:--}")
    [ "$(jq "$1" <<<"$json")" = true ] || {
        printf 'not true: %s\n%.3000s\n' "$1" "$(jq -c . <<<"$json")"
        return 1
    }
}

# refused STATUS TEXT COMMAND...: one line on stderr with that text, and nothing on stdout.
refused() {
    local expected=$1 text=$2
    shift 2
    run --separate-stderr "$@"
    [[ $status == "$expected" && -z $output && $stderr == *"$text"* && $stderr != *$'\n'* ]] || {
        printf '%s\nstatus %s\nstdout: %s\nstderr: %s\n' "$*" "$status" "$output" "$stderr"
        return 1
    }
}

# py CODE: runs it with h5py and NumPy imported.
py() { "$PYTHON" -c "import h5py, numpy as np
$1"; }

# traced CALLS COMMAND...: logs those system calls in strace.log. Leak checking cannot run under ptrace.
traced() {
    local calls=$1
    shift
    ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0 strace -f -qq -y -s 0 -o strace.log -e trace="$calls" "$@"
}

# strace_sum PATTERN: "calls bytes" of the logged calls that match.
strace_sum() { awk -v pattern="$1" '$0 ~ pattern { calls++; bytes += $NF } END { printf "%d %d\n", calls, bytes }' strace.log; }

# shimmed NAME COMMAND...: runs it with tests/shims/NAME.c preloaded.
shimmed() { LD_PRELOAD=$BUILD/tests/shims/$1.so "${@:2}"; }
