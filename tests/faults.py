"""faults.py COMMAND...: fails a tool's system calls, transfers and allocations, one at a time.

Each run must give the right result, or exit 1 with one line. It must leave only whole files that
were asked for. H5GAUGE_FAULT_STRIDE=N tries every N-th fault of each kind.
"""
import collections
import concurrent.futures
import dataclasses
import itertools
import json
import os
import re
import subprocess
import sys
import tempfile

TOOL = sys.argv[1]
COMMAND = [TOOL, "-q", "--save", "saved.json", *sys.argv[2:]]
STRIDE = int(os.environ.get("H5GAUGE_FAULT_STRIDE", "17"))
SHIM = os.environ["BUILD"] + "/tests/shims/scarce.so"

# The system calls that are failed, each with its errors.
ERRORS = {
    call: errors.split()
    for errors, calls in {
        "EIO ENOSPC EINTR": "openat write pwrite64 ftruncate fsync fdatasync",
        "EIO EINTR": "read pread64 io_submit io_getevents flock",
        "EIO ENOSPC": "close rename renameat2 linkat mkdir",
        "EIO": "rmdir unlink unlinkat chmod newfstatat statx statfs access getdents64 fadvise64 "
               "mincore",
    }.items()
    for call in calls.split()
}

# The fields of a result that no fault may change.
FIGURES = """name request_bytes requested_bytes read_bytes written_bytes read_calls write_calls
    metadata_bytes efficiency index_bytes file_bytes stored_bytes padding_bytes chunks
    verified verified_bytes opens error skipped""".split()

# The calls that one run may make more often than another: a wait may collect several events, and a
# timed loop goes on while it has time. Only the first of them are failed.
VARYING = ["io_getevents", *(["pread64", "pwrite64"] if "--time" in COMMAND else [])]
MOST_VARYING = 60

MOST_STARTS = 100  # for one fault, until a run loads as the good one did
FEWEST_FAULTS = 200  # in all, at a stride of 1
WORKERS = 4 * len(os.sched_getaffinity(0))  # runs wait for the device and for strace
TIMEOUT_S = 120


@dataclasses.dataclass
class Outcome:
    status: int
    stderr: str
    figures: list  # of the saved result, or None if there is none
    files: set
    log: str  # strace's, or the shim's


def saved_figures(path):
    if not os.path.exists(path):
        return None

    with open(path, encoding="utf-8") as saved:
        report = json.load(saved)
    rows = report["results"] + report.get("datasets", [])
    return sorted(str([row.get(key) for key in FIGURES]) for row in rows)


def attempt(prefix=(), **variables):
    """Runs the command in a new folder. What watches it may write to ../log."""
    with tempfile.TemporaryDirectory(dir=".") as outer:
        folder = os.path.abspath(f"{outer}/run")
        os.mkdir(folder)

        with open(f"{outer}/log", "w+", encoding="utf-8", errors="replace") as log:
            done = subprocess.run([*prefix, *COMMAND], cwd=folder,
                                  env={**os.environ, "TMPDIR": folder, **variables},
                                  capture_output=True, text=True, errors="replace",
                                  timeout=TIMEOUT_S, check=False)
            files = {os.path.relpath(f"{top}/{name}", folder)
                     for top, folders, names in os.walk(folder) for name in folders + names}
            figures = saved_figures(f"{folder}/saved.json")
            return Outcome(done.returncode, done.stderr, figures, files, log.read())


def under_strace(calls, *options):
    # With seccomp, only those calls stop the tool. It needs -f, and h5prof's command is not ours.
    quickly = [] if TOOL == "h5prof" else ["-f", "--seccomp-bpf"]
    no_leak_check = os.environ.get("ASAN_OPTIONS", "") + ":detect_leaks=0"  # it needs ptrace too

    return attempt(["strace", "-qq", *quickly, "-o", "../log", "-e", f"trace={calls}", *options],
                   ASAN_OPTIONS=no_leak_check)


def is_handled(fault, outcome, right):
    one_line = re.fullmatch(f"{TOOL}: [^\n]+\n", outcome.stderr)
    refused = outcome.status == 1 and one_line and "the run failed" not in outcome.stderr
    no_wrong_figure = outcome.figures == right.figures or (refused and outcome.figures is None)

    if (outcome.status == 0 or refused) and outcome.files <= right.files and no_wrong_figure:
        return True

    print(f"{fault}: exit {outcome.status}, stray {outcome.files - right.files}, "
          f"right figures {outcome.figures == right.figures}: {outcome.stderr[:300]!r}")
    return False


def count_calls(log):
    return collections.Counter(re.findall(r"^(?:\d+ +)?(\w+)\(", log, re.M))


def loading_calls(log):
    """Calls before the tool takes SIGINT or the like are the loader's and the sanitizer's."""
    start = re.search(r"rt_sigaction\(SIG(HUP|INT|QUIT|TERM|PIPE|XFSZ)", log)
    return count_calls(log[:start.start()] if start else "")


def call_faults(log):
    """strace's words for each failure of each call in the log of a good run."""
    loading, made = loading_calls(log), count_calls(log)
    for call in VARYING:
        made[call] = min(made[call], loading[call] + MOST_VARYING)

    return [f"{call}:error={error}:when={number + 1}"
            for call, errors in ERRORS.items()
            for number in range(loading[call], made[call])
            for error in errors]


def verdicts_of(runs):
    """A run that its fault did not reach counts only if it went wrong."""
    return [handled for handled, injected in runs if injected or not handled]


def fail_calls(pool, right):
    """A verdict for each system call that was failed."""
    def inject(fault):
        call = fault.split(":")[0]

        # ASan's reads of its memory map vary in number, which would move the fault to another call.
        for _ in range(MOST_STARTS):
            outcome = under_strace(f"{call},rt_sigaction", "-e", f"inject={fault}")
            if loading_calls(outcome.log)[call] == loading_calls(right.log)[call]:
                break

        injected = "(INJECTED)" in outcome.log
        assert injected or call in VARYING, f"{fault} was not injected"
        return is_handled(fault, outcome, right), injected

    return verdicts_of(pool.map(inject, call_faults(right.log)[::STRIDE]))


def make_scarce(pool, right, kind, most):
    """A verdict for each of the shim's faults of a kind, until the run has no more such calls."""
    def starve(number):
        outcome = attempt(SCARCE=f"{kind}:{number}", SCARCE_LOG="../log", LD_PRELOAD=SHIM)
        return is_handled(f"{kind}:{number}", outcome, right), bool(outcome.log)

    numbers = iter(range(1, most + 1, STRIDE))
    verdicts = []
    while batch := list(pool.map(starve, itertools.islice(numbers, WORKERS))):
        verdicts += verdicts_of(batch)
        if not all(injected for _, injected in batch):
            break
    return verdicts


def main():
    right = under_strace(",".join([*ERRORS, "rt_sigaction"]))
    assert right.status == 0 and right.figures and loading_calls(right.log), right

    with concurrent.futures.ThreadPoolExecutor(WORKERS) as pool:
        calls = fail_calls(pool, right)
        transfers = make_scarce(pool, right, "bytes", 2 * MOST_VARYING)
        allocations = make_scarce(pool, right, "memory", sys.maxsize - 1)

    verdicts = calls + transfers + allocations
    print(f"{len(calls)} failed calls, {len(transfers)} short transfers, "
          f"{len(allocations)} failed allocations: {verdicts.count(False)} mishandled")

    assert all(verdicts)
    assert calls and allocations and len(verdicts) * STRIDE >= FEWEST_FAULTS, "too few faults"
    assert transfers or not re.search(r"pwrite64\(", right.log), "no transfer was cut"


main()
