"""h5prof on the programs of tests/cases/reports.py: its cost, and whether its figures are true."""
import json
import os
import sys
from functools import partial
from statistics import median

from harness import Json, finish, in_turns, run, seconds, show

CASES = ("element_loop", "append_rows", "small_objects", "attributes", "file_per_key",
         "gzip_write", "index_list", "stations", "loader", "virtual", "remote")
RUN = os.path.join(os.path.dirname(__file__), "../tests/cases/run")

SECONDS_FOR_EACH_CASE = 12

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


def measure(name: str) -> None:
    run(f"{RUN} {name} make")
    rounds = in_turns(SECONDS_FOR_EACH_CASE, partial(profiled, name), partial(alone, name, "slow"),
                      partial(alone, name, "fixed"))

    show(f"{name}: time with h5prof over that without",
         median(report["summary"]["elapsed_s"] / slow_s for report, slow_s, _ in rounds), most=1.25)
    show(f"{name}: its report adds (s)",
         median(report["wall_s"] - report["summary"]["elapsed_s"] for report, _, _ in rounds),
         most=1)

    said = median(report["findings"][0]["saving_s"] / (slow_s - fixed_s)
                  for report, slow_s, fixed_s in rounds)
    show(f"{name}: saving_s over the real saving", said, least=0.5, most=2)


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


if __name__ == "__main__":
    for case in [os.environ["CASE"]] if "CASE" in os.environ else CASES:
        measure(case)
    if "CASE" not in os.environ:
        filters_against_plain()
    finish()
