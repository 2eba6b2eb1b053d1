"""What the benchmarks share. Importing it moves into a scratch directory under the build's."""
import atexit
import json
import math
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Callable, Iterable, Optional, Union

Json = dict[str, Any]

STATUS_TIMED_OUT = 124
LEAST_ROUNDS = 6  # the fewest that give a 95% interval
TAIL = 0.025  # the chance that the true median lies beyond either end of one
PATIENCE = float(os.environ.get("PATIENCE", 1))  # multiplies the time that each figure gets
BUILD = os.environ["BUILD"]
os.environ["PATH"] = f"{BUILD}/bin:{BUILD}/bench/programs:{os.environ['PATH']}"

_scratch = tempfile.TemporaryDirectory(dir=BUILD)
atexit.register(_scratch.cleanup)
os.chdir(_scratch.name)

_missed: list[str] = []


def run(command: str, timeout_s: Optional[float] = None) -> str:
    """The command's output. One that overruns is asked to stop, so that it can clean up."""
    limit = ["timeout", f"{timeout_s:.2f}"] if timeout_s else []
    done = subprocess.run(limit + shlex.split(command), capture_output=True, text=True, check=False)

    if done.returncode == STATUS_TIMED_OUT:
        raise TimeoutError(command)
    if done.returncode:
        sys.exit(f"{command}: exit {done.returncode}\n{done.stdout}{done.stderr}")
    return done.stdout


def conda_environment() -> str:
    """The folder of today's Python stack, with the peers. It is fetched the first time."""
    folder = f"{BUILD}/stack"
    if not os.path.exists(f"{folder}/bin/cdo"):
        run(f"micromamba create -q -y -p {folder} --override-channels -c conda-forge python=3.12"
            " hdf5=1.14 h5py hdf5plugin netcdf4 tensorstore zlib-ng xarray anndata cdo")
    return folder


def result(command: str, timeout_s: Optional[float] = None) -> Json:
    report: Json = json.loads(run(f"{command} -q --format json", timeout_s))
    return report


def seconds(command: str, timeout_s: Optional[float] = None) -> float:
    begun = time.perf_counter()
    run(command, timeout_s)
    return time.perf_counter() - begun


def peak_mib(command: str) -> float:
    run(f"/usr/bin/time -o peak -f %M {command}")
    with open("peak", encoding="ascii") as peak:
        return int(peak.read()) / 1024


def in_turns(within_s: float, *sides: Callable[[], Any]) -> list[list[Any]]:
    """Rounds of the sides' results, in the order given. Each round starts with the next side.

    A first round only warms things up. Beyond the least number there are as many as fit in the
    time, so that a run takes about as long on any machine.
    """
    rounds: list[list[Any]] = []
    begun = time.perf_counter()

    def next_round_fits() -> bool:
        return (time.perf_counter() - begun) * (1 + 1 / len(rounds)) <= within_s * PATIENCE

    while len(rounds) <= LEAST_ROUNDS or next_round_fits():
        results: list[Any] = [None] * len(sides)
        for step in range(len(sides)):
            side = (len(rounds) + step) % len(sides)
            results[side] = sides[side]()
        rounds.append(results)
    return rounds[1:]


def ratios(within_s: float, first: Callable[[], float], second: Callable[[], float]) -> list[float]:
    return [a / b for a, b in in_turns(within_s, first, second)]


def on_all_cores(work: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
    """For commands whose times are not among the figures."""
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return list(pool.map(work, items))


def interval(values: list[float]) -> tuple[float, float]:
    """For the median, by the sign test."""
    count, left_out = len(values), 0
    while sum(math.comb(count, i) for i in range(left_out + 2)) / 2**count <= TAIL:
        left_out += 1
    return sorted(values)[left_out], sorted(values)[-1 - left_out]


def show(name: str, figure: Union[float, list[float]], least: Optional[float] = None,
         most: Optional[float] = None, aim: bool = False) -> float:
    """Prints a figure beside its target, and gives it. Of a list, one for each round, that is the
    median, with its interval. Only a sure miss of a target fails the run, and not one of an aim."""
    value = statistics.median(figure) if isinstance(figure, list) else figure
    low, high = interval(figure) if isinstance(figure, list) else (value, value)
    floor, ceiling = -math.inf if least is None else least, math.inf if most is None else most

    outcome = "met" if floor <= low and high <= ceiling else "undecided"
    if not (high >= floor and low <= ceiling):
        outcome = "MISSED"
        _missed.extend([] if aim else [name])

    bound = " and ".join(f"at {word} {limit:g}"
                         for word, limit in (("least", least), ("most", most)) if limit is not None)
    verdict = f"{'aim' if aim else 'target'} {bound}: {outcome}" if bound else ""
    digits = 0 if value >= 100 else 3
    spread = (f"({low:,.{digits}f} to {high:,.{digits}f}, {len(figure)} rounds)  "
              if isinstance(figure, list) else "")
    print(f"{name:<66} {value:>10,.{digits}f}  {spread}{verdict}".rstrip(), flush=True)
    return value


def finish() -> None:
    sys.exit(1 if _missed else 0)
