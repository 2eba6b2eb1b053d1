"""What h5prof adds to a call, beside uftrace, and to a program with many datasets."""
import sys
from functools import partial
from statistics import median

from harness import finish, in_turns, peak_mib, run, seconds, show

TINY, LARGE = "reads 100000 4", "reads 4000 1048576"
WATCHERS = ["", "uftrace record --force -d uftrace.data", "h5prof --", "h5prof --trace t --"]

DATASET_COUNTS = (10000, 100000)
FULL_WATCHER = "h5prof --trace t --save p.json --"
ASSIGN = """import sys, h5py
with h5py.File("assigned.h5", "w") as f:
    for i in range(int(sys.argv[1])):
        f[f"g{i // 100}/d{i}"] = [i, i]
"""


def call_ns(command: str) -> float:
    return float(run(command))


def tiny_reads() -> None:
    rounds = in_turns(200, *(partial(call_ns, f"{watcher} {TINY}") for watcher in WATCHERS))
    show("a tiny cached H5Dread (ns)", median(times[0] for times in rounds))

    # One round's difference can be near zero or below it, so medians are taken before the ratio.
    uftrace, plain, tracing = (median(times[i] - times[0] for times in rounds) for i in (1, 2, 3))
    for name, added in (("uftrace", uftrace), ("h5prof", plain), ("h5prof --trace", tracing)):
        show(f"added by {name} (ns)", added)

    show("h5prof's cost over uftrace's", plain / uftrace, most=1)
    show("h5prof --trace's cost over uftrace's", tracing / uftrace, most=2.5)


def large_reads() -> None:
    # Single runs differ by a tenth, so it takes many short pairs to see a fiftieth.
    pairs = in_turns(401, partial(call_ns, f"h5prof -- {LARGE}"), partial(call_ns, LARGE))
    ratios = sorted(watched / alone for watched, alone in pairs)
    show("1 MiB reads: time with h5prof over that without", median(ratios), most=1.03)

    # The ranks are the sign test's.
    show("1 MiB reads: 95% interval, from", ratios[180])
    show("1 MiB reads: 95% interval, to", ratios[220])


def memory(options: str) -> None:
    for calls in (100000, 10000000):
        run(f"h5prof {options}-- /usr/bin/time -o inside -f %M reads {calls} 4")
        with open("inside", encoding="ascii") as inside:
            show(f"h5prof {options}: the program's memory over {calls:,} calls (MiB)",
                 int(inside.read()) / 1024, most=32)

    show(f"h5prof {options}: its own over 10,000,000 calls (MiB)",
         peak_mib(f"h5prof {options}-- reads 10000000 4"), most=64)


def peak_bytes(command: str, watcher: str) -> tuple[int, int]:
    """The program's peak memory, and the greater of that and h5prof's."""
    outer = peak_mib(f"{watcher} /usr/bin/time -o inside -f %M {command}")
    with open("inside", encoding="ascii") as inside:
        return int(inside.read()) * 1024, int(outer * 2**20)


def dataset_memory(count: int) -> None:
    """Growth over a run with one dataset, which leaves out what does not depend on their number."""
    least_program, least_h5prof = peak_bytes("datasets 1", FULL_WATCHER)
    least_added = least_program - peak_bytes("datasets 1", "")[0]

    for how in ("", " open"):
        added = peak_bytes(f"datasets {count}{how}", FULL_WATCHER)[0]
        added -= peak_bytes(f"datasets {count}{how}", "")[0]
        show(f"{count:,} datasets{how and ', all open'}: bytes for each in the program",
             (added - least_added) / count, most=600, aim=bool(how))

    show(f"{count:,} datasets: bytes for each in h5prof, at most",
         (peak_bytes(f"datasets {count}", FULL_WATCHER)[1] - least_h5prof) / count, most=2000)


def added_seconds(count: int, command: str, name: str) -> float:
    pairs = in_turns(11, partial(seconds, f"{FULL_WATCHER} {command} {count}"),
                     partial(seconds, f"{command} {count}"))
    show(f"{count:,} {name}: time with h5prof over that without", median(a / b for a, b in pairs))

    added_us = median(a - b for a, b in pairs) / count * 1e6
    show(f"{count:,} {name}: added for each, with the report (us)", added_us)
    return float(added_us)


def many_datasets() -> None:
    with open("assign.py", "w", encoding="ascii") as script:
        script.write(ASSIGN)

    programs = {"datasets": "datasets", "f[name] = array": f"{sys.executable} assign.py"}
    for name, command in programs.items():
        few, many = (added_seconds(count, command, name) for count in DATASET_COUNTS)
        show(f"{name}: growth of the time added for each", many / few, most=1.5)

    for count in DATASET_COUNTS:
        dataset_memory(count)


tiny_reads()
large_reads()
memory("")
memory("--trace t ")
many_datasets()
finish()
