"""What h5prof adds to a call, beside uftrace, and to a program with many datasets."""
import re
import subprocess
import sys
from functools import partial
from statistics import median

from harness import finish, in_turns, peak_mib, ratios, run, seconds, show

TINY, LARGE = "reads 100000 4", "reads 4000 1048576"
WATCHERS = ["", "uftrace record --force -d uftrace.data", "h5prof --", "h5prof --trace t --"]

DATASET_COUNTS = (10000, 100000)
TIMED_COUNTS = (1000, 10000)
FULL_WATCHER = "h5prof --trace t --save p.json --"
ASSIGN = """import sys, h5py
with h5py.File("assigned.h5", "w") as f:
    for i in range(int(sys.argv[1])):
        f[f"g{i // 100}/d{i}"] = [i, i]
"""


def call_ns(command: str) -> float:
    return float(run(command))


def tiny_reads() -> None:
    rounds = in_turns(12, *(partial(call_ns, f"{watcher} {TINY}") for watcher in WATCHERS))
    show("a tiny cached H5Dread (ns)", [times[0] for times in rounds])

    uftrace, plain, tracing = ([times[i] - times[0] for times in rounds] for i in (1, 2, 3))
    for name, added in (("uftrace", uftrace), ("h5prof", plain), ("h5prof --trace", tracing)):
        show(f"added by {name} (ns)", added)

    # One round's difference can be near zero or below it, so the divisor is their median.
    show("h5prof's cost over uftrace's", [ns / median(uftrace) for ns in plain], most=1)
    show("h5prof --trace's cost over uftrace's", [ns / median(uftrace) for ns in tracing], most=2.5)


def large_reads() -> None:
    # Single runs differ by a tenth, so it takes many short pairs to see a fiftieth.
    show("1 MiB reads: time with h5prof over that without",
         ratios(20, partial(call_ns, f"h5prof -- {LARGE}"), partial(call_ns, LARGE)), most=1.03)


def program_bytes(command: str, watcher: str) -> int:
    run(f"{watcher} /usr/bin/time -o inside -f %M {command}")
    with open("inside", encoding="ascii") as inside:
        return int(inside.read()) * 1024


def h5prof_bytes(command: str) -> int:
    """Its own peak, which the kernel's account at its exit would mix with the program's."""
    peak_kib = 0
    with subprocess.Popen(f"{FULL_WATCHER} {command}".split(), stderr=subprocess.DEVNULL) as h5prof:
        while h5prof.poll() is None:
            with open(f"/proc/{h5prof.pid}/status", encoding="ascii") as status:
                found = re.search(r"VmHWM:\s*(\d+)", status.read())
            peak_kib = int(found[1]) if found else peak_kib

    if h5prof.returncode:
        sys.exit(f"{command}: exit {h5prof.returncode}")
    return peak_kib * 1024


def memory(options: str) -> None:
    for calls in (100000, 10000000):
        own_mib = peak_mib(f"h5prof {options}-- /usr/bin/time -o inside -f %M reads {calls} 4")
        with open("inside", encoding="ascii") as inside:
            show(f"h5prof {options}: the program's memory over {calls:,} calls (MiB)",
                 int(inside.read()) / 1024, most=32)

    show(f"h5prof {options}: its own over 10,000,000 calls (MiB)", own_mib, most=64)


def added_bytes(command: str) -> int:
    return program_bytes(command, FULL_WATCHER) - program_bytes(command, "")


def dataset_memory(count: int) -> None:
    """Growth over a run with one dataset, which leaves out what does not depend on their number."""
    least_added = added_bytes("datasets 1")
    show(f"{count:,} datasets: bytes for each in the program",
         (added_bytes(f"datasets {count}") - least_added) / count, most=600)
    show(f"{count:,} datasets: bytes for each in h5prof",
         (h5prof_bytes(f"datasets {count}") - h5prof_bytes("datasets 1")) / count, most=2000)

    all_open = f"datasets {count} open"
    show(f"{count:,} datasets, all open: bytes for each in the program",
         (added_bytes(all_open) - least_added) / count, most=600, aim=True)
    show(f"{count:,} datasets, all open: HDF5's own bytes for each",
         (program_bytes(all_open, "") - program_bytes("datasets 1", "")) / count)


def added_seconds(count: int, command: str, name: str) -> float:
    pairs = in_turns(3, partial(seconds, f"{FULL_WATCHER} {command} {count}"),
                     partial(seconds, f"{command} {count}"))
    show(f"{count:,} {name}: time with h5prof over that without", [a / b for a, b in pairs])

    return show(f"{count:,} {name}: added for each, with the report (us)",
                [(a - b) / count * 1e6 for a, b in pairs])


def many_datasets() -> None:
    with open("assign.py", "w", encoding="ascii") as script:
        script.write(ASSIGN)

    programs = {"datasets": "datasets", "f[name] = array": f"{sys.executable} assign.py"}
    for name, command in programs.items():
        few, many = (added_seconds(count, command, name) for count in TIMED_COUNTS)
        show(f"{name}: growth of the time added for each", many / few, most=1.5)

    for count in DATASET_COUNTS:
        dataset_memory(count)


tiny_reads()
large_reads()
memory("")
memory("--trace t ")
many_datasets()
finish()
