"""What h5prof adds to a call, beside uftrace."""
from functools import partial
from statistics import median

from harness import finish, in_turns, peak_mib, run, show

TINY, LARGE = "reads 100000 4", "reads 4000 1048576"
WATCHERS = ["", "uftrace record --force -d uftrace.data", "h5prof --", "h5prof --trace t --"]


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
    show("1 MiB reads: time with h5prof over that without", median(ratios), most=1.02)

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


tiny_reads()
large_reads()
memory("")
memory("--trace t ")
finish()
