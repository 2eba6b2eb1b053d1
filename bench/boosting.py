"""What the two benchmarks of h5boost share. CASE=PATTERN runs only the rows whose titles match."""
import json
import os
import re
import shlex
import subprocess
from functools import cache, partial

from harness import conda_environment, in_turns, run, show

SECONDS_FOR_A_GAIN = 1
SECONDS_FOR_A_COST = 2  # a ratio near 1 takes more rounds
MOST_SLOWDOWN = 1.05
MOST_MISJUDGED = 1.5

HERE = os.path.dirname(os.path.abspath(__file__))
STACK = conda_environment()
PYTHON = f"{STACK}/bin/python -B {HERE}/boost_python.py"

BOOSTED = "h5boost --"
ZLIB_NG = "env LD_PRELOAD=./zlib_ng.so"

# A command that prints the seconds of its work; or Python code to prepare, and the work.
Program = str | tuple[str, str]


def command_of(program: Program) -> str:
    return program if isinstance(program, str) else f"{PYTHON} {shlex.join(program)}"


@cache
def waiting_python(launcher: str) -> "subprocess.Popen[str]":
    """It has done its imports, which take longer than most of the work."""
    return subprocess.Popen(shlex.split(f"{launcher} {PYTHON}"), text=True,
                            stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def timed(program: Program, launcher: str) -> float:
    if isinstance(program, str):
        return float(run(f"{launcher} {program}"))

    python = waiting_python(launcher)
    assert python.stdin and python.stdout
    print(json.dumps(program), file=python.stdin, flush=True)
    return float(python.stdout.readline())


def is_chosen(title: str) -> bool:
    return bool(re.search(os.environ.get("CASE", ""), title))


def show_offer(program: Program, saved_s: float) -> None:
    run(f"h5prof --save profile.json -- {command_of(program)}")
    with open("profile.json", encoding="utf-8") as saved:
        findings = json.load(saved)["findings"]

    offered_s = sum(finding.get("boost_saving_s", 0) for finding in findings)
    if offered_s > 0:
        show("  h5prof's saving over the real one", offered_s / saved_s,
             least=1 / MOST_MISJUDGED, most=MOST_MISJUDGED, aim=True)


def cost(title: str, program: Program) -> None:
    if is_chosen(f"time over HDF5's: {title}"):
        rounds = in_turns(SECONDS_FOR_A_COST, partial(timed, program, ""),
                          partial(timed, program, f" {BOOSTED}"))
        show(f"time over HDF5's: {title}",
             [boosted / alone for alone, boosted in rounds], most=MOST_SLOWDOWN)


def make_zlib_ng() -> None:
    run(f"cc -O2 -shared -fPIC {HERE}/zlib_ng.c {STACK}/lib/libz-ng.so -Wl,-rpath,{STACK}/lib"
        " -o zlib_ng.so")
