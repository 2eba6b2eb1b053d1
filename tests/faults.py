"""faults.py COMMAND...: fails each file system call and each allocation of a tool's run, one at a time.

Each run must give the right result, or exit 1 with one line. It must leave only whole files that were asked for.
"""
import collections
import concurrent.futures
import itertools
import json
import os
import re
import subprocess
import sys
import tempfile

COMMAND = [sys.argv[1], "-q", "--save", "saved.json", *sys.argv[2:]]
STRIDE = int(os.environ.get("H5GAUGE_FAULT_STRIDE", "1"))
CALLS = ("openat,close,read,write,pread64,pwrite64,fsync,fdatasync,ftruncate,rename,mkdir,rmdir,unlink,unlinkat,chmod,"
         "flock,newfstatat,statx,statfs,access,getdents64,fadvise64,mincore,io_submit,io_getevents")
ERRORS = collections.defaultdict(lambda: ["EIO"], {
    **dict.fromkeys(["write", "pwrite64", "ftruncate", "fsync", "fdatasync", "openat"], ["EIO", "ENOSPC", "EINTR"]),
    **dict.fromkeys(["read", "pread64", "io_submit", "io_getevents", "flock"], ["EIO", "EINTR"]),
    **dict.fromkeys(["close", "rename", "mkdir"], ["EIO", "ENOSPC"])})
FIGURES = ("name request_bytes requested_bytes read_bytes written_bytes read_calls write_calls metadata_bytes efficiency "
           "index_bytes file_bytes stored_bytes padding_bytes chunks verified_bytes opens error skipped").split()
MOST_OF_A_CALL = 60  # a timed loop repeats the same call without end


def attempt(prefix, **environment):
    """Runs the command in a new folder. Gives its status, stderr, figures and the files that it left."""
    with tempfile.TemporaryDirectory(dir=".") as folder:
        mark = os.path.abspath(folder) + ".mark"
        done = subprocess.run(prefix + COMMAND, cwd=folder, capture_output=True, text=True, errors="replace", timeout=20,
                              env={**os.environ, "SCARCE_MARK": mark, **environment}, check=False)
        left = {os.path.relpath(os.path.join(top, name), folder) for top, folders, files in os.walk(folder) for name in folders + files}
        figures = None
        if "saved.json" in left:
            with open(f"{folder}/saved.json", encoding="utf-8") as saved:
                report = json.load(saved)
            figures = sorted(str([row.get(key) for key in FIGURES]) for row in report["results"] + report.get("datasets", []))
        return done.returncode, done.stderr, figures, left, os.path.exists(mark)


def judge(fault, outcome):
    status, errors, figures, left, _ = outcome
    refused = status == 1 and re.fullmatch(f"{COMMAND[0]}: [^\n]+\n", errors) and "the run failed" not in errors
    if (status == 0 or refused) and left <= FILES and (figures == RIGHT or (refused and figures is None)):
        return True
    print(f"{fault}: exit {status}, stray {left - FILES}, right figures {figures == RIGHT}: {errors[:300]!r}")
    return False


def inject(fault):
    return judge(fault, attempt(["strace", "-qq", "-o", "/dev/null", "-e", f"trace={fault.split(':')[0]}", "-e", f"inject={fault}"]))


def starve(setting):
    """None once the run makes fewer such calls than that."""
    outcome = attempt([], SCARCE=setting, LD_PRELOAD=os.environ["BUILD"] + "/tests/shims/scarce.so")
    return judge(setting, outcome) if outcome[4] else None


STATUS, _, RIGHT, FILES, _ = attempt(["strace", "-qq", "-o", os.path.abspath("calls"), "-e", f"trace={CALLS},rt_sigaction"])
assert STATUS == 0 and RIGHT
with open("calls", encoding="utf-8") as log:
    names = re.findall(r"^(\w+)\(", log.read(), re.M)
loading = collections.Counter(names[:names.index("rt_sigaction")])  # the loader's calls are not ours
faults = [f"{call}:error={error}:when={n + 1}" for call, count in collections.Counter(names).items() if call != "rt_sigaction"
          for n in range(loading[call], min(count, loading[call] + MOST_OF_A_CALL * (1 if "--time" in COMMAND else 100)))
          for error in ERRORS[call]][::STRIDE]
with concurrent.futures.ThreadPoolExecutor(os.cpu_count()) as pool:
    verdicts = list(pool.map(inject, faults))
    for kind, most in (("bytes", MOST_OF_A_CALL), ("memory", 10**6)):
        for first in itertools.count(1, 16 * STRIDE):
            batch = list(pool.map(starve, [f"{kind}:{first + i * STRIDE}" for i in range(16)]))
            verdicts += [verdict for verdict in batch if verdict is not None]
            if None in batch or first > most:
                break
print(f"{len(verdicts)} faults, {verdicts.count(False)} mishandled")
sys.exit(not all(verdicts) or len(verdicts) * STRIDE < 200)
