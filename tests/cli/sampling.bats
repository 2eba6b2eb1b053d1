#!/usr/bin/env bats
# Who has a run's elapsed time, and that sampling it does not change the program. The programs work
# for so much CPU time, so they get as many samples on any machine.
# shellcheck disable=SC2016 # the variables are for jq
# bats file_tags=core
load common
load profiling

# Lines 2 to 7 of each script.
BURN="import os, time
def until(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end: yield from range(20)
f = h5py.File('a.h5')
d = f['x']"

# sampled CODE [OPTION...]: profiles it from line 8 on, where the machine allows sampling.
sampled() {
    py "h5py.File('a.h5', 'w')['x'] = np.ones((20, 100))"
    profile "$BURN
$1" "${@:2}"
    if jq -e 'any(.notes[]; test("could not be sampled"))' p.json >/dev/null; then
        printf '%s\n' 5.17 "$(uname -r)" | sort -CV || skip 'this kernel is too old for sampling'
        return 1
    fi
}

# at LINE: a filter for the rows of that line.
at() {
    echo "select(.site // \"\" | endswith(\"script.py:$1\"))"
}

adds_up() {
    holds '.summary as $all | ($all.elapsed_parts | del(.estimated)) as $parts
        | (($parts | add) - $all.elapsed_s | fabs) < 1e-4 * $all.elapsed_s
        and (([.outside[].elapsed_s] | add) - $parts.program_s | fabs) < 1e-4 * $all.elapsed_s
        and all($parts[]; . >= 0) and ([.sites[].elapsed_s] | add) <= $all.elapsed_s' p.json
}

@test "the parts add up to the elapsed time with threads, workers, children and slow storage" {
    local code="import concurrent.futures as futures, subprocess, sys
def read(_):
    for i in until(0.03): d[i]
with futures.ProcessPoolExecutor(2, __import__('multiprocessing').get_context('fork')) as pool:
    list(pool.map(read, range(2)))
with futures.ThreadPoolExecutor(2) as pool: list(pool.map(read, range(2)))
subprocess.run([sys.executable, '-c', 'import h5py; h5py.File(\"a.h5\")[\"x\"][:]'], check=True)"

    sampled "$code"
    adds_up
    holds "(.processes | length) >= 3 and any(.sites[] | $(at 10); .wrapper_s > 0)" p.json

    sampled "$code" --latency 1s
    adds_up
    holds '.summary.elapsed_parts.io_s > 1' p.json
}

# bats test_tags=any-build
@test "a parent that only waits for its worker takes none of that time" {
    sampled "if os.fork() == 0:
    for i in until(0.3): d[i]
    os._exit(0)
os.wait(); d[0]"

    # With an equal share, the worker's 0.3 s of CPU time would be half of what it took.
    adds_up
    holds "(.sites[] | $(at 9)) as \$line
        | \$line.elapsed_s - \$line.wrapper_s > 0.75 * \$line.total_s" p.json
}

# bats test_tags=any-build
@test "a wrapper has the time of a bare loop, even one that has no frames" {
    sampled "import netCDF4
v = netCDF4.Dataset('a.h5')['x']
for i in until(0.3): d[i]
for i in until(0.3): v[i]"

    # More than the rest of its CPU time. The row of `outside` would add waits for a core.
    for line in 10 11; do
        holds ".sites[] | $(at $line) | .wrapper_s > ([0, 0.3 - .elapsed_s] | max)" p.json
    done
    holds '(.groups[0].wrapper_s - .datasets[0].wrapper_s | fabs) < 1e-6' p.json
}

# bats test_tags=any-build
@test "arithmetic, a package, an import and a sleep beside a read are not the wrapper's" {
    mkdir -p 'né名/site-packages'
    cd 'né名'
    cat >site-packages/slow.py <<'END'
import time
def burn():
    end = time.thread_time() + 0.1
    while time.thread_time() < end: pass
burn(); burn(); burn()
END
    PYTHONPATH=$PWD/site-packages sampled "import slow
for i in until(0.2): d[i][0] + sum(range(100000))
d[0], slow.burn()
for i in range(20): d[i], time.sleep(0.01)"

    holds "(.outside[] | $(at 9) | select(.owner == \"program\")) as \$own
        | (\$own.site | test(\"né名\")) and \$own.elapsed_s > 0.1" p.json
    holds "any(.outside[] | $(at 10); .package == \"slow\" and .elapsed_s > 0.05)" p.json
    holds 'any(.outside[]; .owner == "start" and .elapsed_s > 0.25)' p.json
    holds 'any(.outside[]; .owner == "program" and .site == null and .elapsed_s > 0.15)' p.json
    holds '.summary.elapsed_parts | .wrapper_s < .program_s / 5' p.json
}

@test "sampling interrupts no system call, and shows in no thread, signal or timer" {
    sampled "import ctypes, signal
libc = ctypes.CDLL(None)
threads = len(os.listdir('/proc/self/task'))
ticks = []
signal.signal(signal.SIGPROF, lambda *_: ticks.append(1))
assert signal.getsignal(signal.SIGURG) == signal.SIG_DFL
for i in until(0.3):
    d[i]
    assert libc.usleep(1) == 0 and libc.poll(None, 0, i == 0) == 0
assert not ticks and len(os.listdir('/proc/self/task')) == threads

signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
for i in until(0.05): d[i]
assert not signal.sigpending()
signal.pthread_sigmask(signal.SIG_SETMASK, [])
for i in until(0.1): d[i]
os.execv('/bin/sh', ['sh', '-c', 'i=0; while [ \$i -lt 20000 ]; do i=\$((i + 1)); done'])"

    holds "any(.sites[] | $(at 23); .wrapper_s > 0)" p.json
}

# bats test_tags=any-build
@test "a program that takes the signal gets only its own, and the wrapper's time is then null" {
    py "h5py.File('a.h5', 'w')['x'] = np.ones((20, 100))"
    profile "$BURN
import signal
got = []
assert signal.signal(signal.SIGURG, lambda *_: got.append(1)) == signal.SIG_DFL
for i in until(0.1): d[i]
signal.raise_signal(signal.SIGURG)
assert got == [1]"

    holds "any(.notes[]; test(\"could not be sampled\"))
        and [.sites[] | $(at 11).wrapper_s] == [null]
        and any(.outside[]; .owner == \"unknown\")" p.json
}

@test "the chunks that a file's flush writes count for their own dataset" {
    profile "f = h5py.File('a.h5', 'w')
packed = f.create_dataset('packed', (100, 100), 'f8', chunks=(100, 100), compression='gzip')
plain = f.create_dataset('plain', (100, 100), 'f8', chunks=(100, 100))
for i in range(5): packed[i] = plain[i] = i; f.flush()"

    holds '(.groups | map({(.name): .elapsed_parts}) | add) as $of
        | $of["/packed"].filters_s > 0 and $of["/plain"].filters_s == 0 and $of["/plain"].io_s > 0
        and (.summary.elapsed_parts.filters_s - $of["/packed"].filters_s | fabs) < 1e-6' p.json
}
