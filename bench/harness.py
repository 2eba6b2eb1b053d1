"""What the benchmarks share. Importing it moves into a scratch directory under the build's."""
import atexit
import json
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Callable, Iterable, Optional

Json = dict[str, Any]

STATUS_TIMED_OUT = 124
LEAST_ROUNDS = 3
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


def in_turns(within_s: float, *sides: Callable[[], Any],
             least: int = LEAST_ROUNDS) -> list[list[Any]]:
    """Rounds of the sides' results, in the order given. Each round starts with the next side.

    There are as many as fit in the time, so that a run takes about as long on any machine.
    """
    rounds: list[list[Any]] = []
    begun = time.perf_counter()

    def next_round_fits() -> bool:
        return (time.perf_counter() - begun) * (1 + 1 / len(rounds)) <= within_s * PATIENCE

    while len(rounds) < least or next_round_fits():
        results: list[Any] = [None] * len(sides)
        for step in range(len(sides)):
            side = (len(rounds) + 1 + step) % len(sides)
            results[side] = sides[side]()
        rounds.append(results)

    print(f"  (rounds: {len(rounds)})", flush=True)
    return rounds


def median_ratio(within_s: float, first: Callable[[], float], second: Callable[[], float],
                 least: int = LEAST_ROUNDS) -> float:
    pairs = in_turns(within_s, first, second, least=least)
    return float(statistics.median(a / b for a, b in pairs))


def on_all_cores(work: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
    """For commands whose times are not among the figures."""
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return list(pool.map(work, items))


def show(name: str, value: float, least: Optional[float] = None, most: Optional[float] = None,
         aim: bool = False) -> None:
    """Prints a figure beside its target. Missing an aim does not fail the run."""
    met = (least is None or value >= least) and (most is None or value <= most)
    if not met and not aim:
        _missed.append(name)

    verdict = ""
    if least is not None or most is not None:
        bound = " and ".join(f"at {word} {limit:g}"
                             for word, limit in (("least", least), ("most", most))
                             if limit is not None)
        verdict = f"{'aim' if aim else 'target'} {bound}: {'met' if met else 'MISSED'}"

    decimals = 0 if value >= 100 else 3
    print(f"{name:<66} {value:>10,.{decimals}f}  {verdict}", flush=True)


def finish() -> None:
    sys.exit(1 if _missed else 0)
