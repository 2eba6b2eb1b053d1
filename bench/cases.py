"""h5prof on the programs of tests/cases/reports.py: its cost, and whether its figures are true."""
import json
import os
import subprocess
import sys
from functools import partial
from statistics import median

from harness import Json, finish, in_turns, run, seconds, show

CASES = ("element_loop", "append_rows", "small_objects", "attributes", "file_per_key",
         "gzip_write", "index_list", "stations", "loader", "virtual", "remote")
RUN = os.path.join(os.path.dirname(__file__), "../tests/cases/run")

SECONDS_FOR_EACH_CASE = 12
SAMPLES_PER_S = 499

FILTERED = """import sys, h5py, numpy
values = (numpy.random.default_rng(1).normal(size=(40, 360, 720)).cumsum(-1) * 16).round()
options = {"plain": {}, "gzip": {"compression": 4, "shuffle": True}, "lzf": {"compression": "lzf"},
           "szip": {"compression": "szip"}}[sys.argv[1]]
with h5py.File("filtered.h5", "w") as f:
    f.create_dataset("x", data=values.astype("f4"), chunks=(1, 360, 720), **options)
h5py.File("filtered.h5")["x"][...]
"""


def saved() -> Json:
    with open("p.json", encoding="utf-8") as file:
        report: Json = json.load(file)
    return report


def profiled(name: str) -> Json:
    wall_s = seconds(f"{RUN} {name} slow h5prof --save p.json --")
    return {**saved(), "wall_s": wall_s}


def alone(name: str, step: str) -> float:
    """As h5prof times it: without the script that starts it."""
    run(f"{RUN} {name} {step} /usr/bin/time -o elapsed -f %e")
    with open("elapsed", encoding="ascii") as elapsed:
        return float(elapsed.read())


def share_by_perf(name: str) -> float:
    """Of the elapsed time, in stacks that have HDF5. Only `remote` waits, and it does so there."""
    # perf must start the program itself: after a second exec, it fails to unwind libc's frames.
    run(f"{RUN} {name} slow perf record -q -e cpu-clock -F {SAMPLES_PER_S} --call-graph dwarf,32768"
        " -m 64M -o perf.data")
    stacks = subprocess.run("perf script -i perf.data --no-inline -F time,ip,dso".split(),
                            text=True, capture_output=True, check=True).stdout.strip().split("\n\n")

    times = [float(stack.split(":")[0]) for stack in stacks]
    elapsed_s = max(times) - min(times)
    inside_s = sum("libhdf5" in stack for stack in stacks) / SAMPLES_PER_S
    if name == "remote":
        inside_s += elapsed_s - len(stacks) / SAMPLES_PER_S
    return inside_s / elapsed_s


def measure(name: str) -> None:
    run(f"{RUN} {name} make")
    rounds = in_turns(SECONDS_FOR_EACH_CASE, partial(profiled, name), partial(alone, name, "slow"),
                      partial(alone, name, "fixed"))
    summaries = [report["summary"] for report, _, _ in rounds]

    show(f"{name}: time with h5prof over that without",
         median(report["summary"]["elapsed_s"] / slow_s for report, slow_s, _ in rounds), most=1.25)
    show(f"{name}: its report adds (s)",
         median(report["wall_s"] - report["summary"]["elapsed_s"] for report, _, _ in rounds),
         most=1)

    said = median(report["findings"][0]["saving_s"] / (slow_s - fixed_s)
                  for report, slow_s, fixed_s in rounds)
    show(f"{name}: saving_s over the real saving", said, least=0.5, most=2)

    # Processes side by side have more time than the run.
    ours = median(summary["hdf5_share"] for summary in summaries)
    wholes = median(summary["whole_s"] / summary["elapsed_s"] for summary in summaries)
    perfs = share_by_perf(name) / wholes
    show(f"{name}: {ours:.0%} in HDF5, and {perfs:.0%} by perf; points apart",
         100 * abs(ours - perfs), most=10)


def time_of(filters: str) -> Json:
    run(f"h5prof --save p.json -- {sys.executable} filtered.py {filters}")
    time: Json = saved()["summary"]["time"]
    return time


def filters_against_plain() -> None:
    with open("filtered.py", "w", encoding="ascii") as script:
        script.write(FILTERED)

    def without_io(time: Json) -> float:
        return float(time["filters_s"] + time["library_s"] + time["metadata_s"])

    for filters in "gzip", "lzf", "szip":
        pairs = in_turns(4, partial(time_of, filters), partial(time_of, "plain"))
        ratio = median(a["filters_s"] / (without_io(a) - without_io(b)) for a, b in pairs)
        show(f"{filters}: filters_s over what it takes beyond plain data", ratio, least=0.9,
             most=1.1)


if "CASE" in os.environ:
    measure(os.environ["CASE"])
else:
    for case in CASES:
        measure(case)
    filters_against_plain()
finish()
