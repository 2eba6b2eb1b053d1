"""h5prof on the programs of tests/cases: its cost, and whether what it says is true."""
import json
import linecache
import os
import sys
from functools import partial

from harness import Json, finish, in_turns, run, seconds, show

FOLDER = os.path.join(os.path.dirname(__file__), "../tests/cases")
sys.path.append(FOLDER)
from expected import CASES, USUAL_CASES, Case, codes, first_saving_s  # noqa: E402

RUN = f"{FOLDER}/run"

SECONDS_FOR_EACH_CASE = 3  # but for those in which the least number of rounds takes longer
MOST_REPORT_LINES = 45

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


def profiled(case: Case) -> Json:
    wall_s = seconds(f"{RUN} {case.name} {case.step} h5prof {case.options} --save p.json --")
    return {**saved(), "wall_s": wall_s}


def alone(name: str, step: str) -> float:
    """As h5prof times it: without the script that starts it."""
    run(f"{RUN} {name} {step} /usr/bin/time -o elapsed -f %e")
    with open("elapsed", encoding="ascii") as elapsed:
        return float(elapsed.read())


def is_right(case: Case, report: Json) -> bool:
    """It has the table's first finding at its line; or none, if the program is healthy."""
    expected = case.findings[case.step][:1]
    if codes(report)[:1] != expected:
        print(f"  {case.name} has {codes(report)}")
        return False
    if not expected:
        return bool(report["summary"]["verdict"].startswith("HDF5 is not the problem"))

    path, _, line = report["findings"][0]["site"].rpartition(":")
    return line.isdigit() and case.is_at(linecache.getline(path, int(line)).strip())


def show_findings(case: Case, reports: list[Json]) -> None:
    show(f"{case.name}: runs with another first finding or line",
         sum(not is_right(case, report) for report in reports), most=0)
    show(f"{case.name}: lines of its report", run("h5prof --load p.json").count("\n"),
         most=MOST_REPORT_LINES)


def measure(case: Case) -> None:
    name = case.name
    run(f"{RUN} {name} make")
    if "fixed" not in case.findings:
        show_findings(case, [profiled(case)])
        return

    rounds = in_turns(SECONDS_FOR_EACH_CASE, partial(profiled, case), partial(alone, name, "slow"),
                      partial(alone, name, "fixed"))
    show_findings(case, [report for report, _, _ in rounds])
    show(f"{name}: time with h5prof over that without",
         [report["summary"]["elapsed_s"] / slow_s for report, slow_s, _ in rounds], most=1.25)
    show(f"{name}: its report adds (s)",
         [report["wall_s"] - report["summary"]["elapsed_s"] for report, _, _ in rounds],
         most=1)

    if case.saves_time:
        said = [first_saving_s(report) / (slow_s - fixed_s) for report, slow_s, fixed_s in rounds]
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
        ratio = [a["filters_s"] / (without_io(a) - without_io(b)) for a, b in pairs]
        show(f"{filters}: filters_s over what it takes beyond plain data", ratio, least=0.9,
             most=1.1)


if __name__ == "__main__":
    by_name = {case.name: case for case in CASES}
    for each in [by_name[os.environ["CASE"]]] if "CASE" in os.environ else USUAL_CASES:
        measure(each)
    if "CASE" not in os.environ:
        filters_against_plain()
    finish()
