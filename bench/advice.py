"""Measured time with chunk's advice, beside a grid of shapes at the same memory and h5py's."""
import itertools
import math
import os
from functools import partial
from statistics import geometric_mean, median
from typing import Optional, Sequence

import h5py

from harness import finish, in_turns, on_all_cores, ratios, result, show

MEMORY = "1MiB"
RIVALS = 3
HOPELESS_FACTOR = 8  # a shape that decodes so many times the bytes of another is not the best
CUBE, SHEET = (256, 96, 96), (1024, 2048)
WORKLOADS = [
    ("time series", CUBE, "--window :,1,1"),
    ("maps", CUBE, "--window 1,:,:"),
    ("both", CUBE, "--window :,1,1 --window 1,:,:"),
    ("scattered time series", CUBE, "--window :,1,1 --pattern random --count 500"),
    ("scattered tiles", SHEET, "--window 50x50 --pattern random"),
    ("rows", SHEET, "--window 1,:"),
    ("columns", SHEET, "--window :,1"),
    ("appends", CUBE, "--window 1,:,: --fresh"),
]


def spelt(shape: Sequence[int]) -> str:
    return "x".join(map(str, shape))


def measured(workload: str, setting: str, timeout_s: Optional[float] = None) -> float:
    try:
        rows = result(f"{workload} {setting}", timeout_s)["results"]
    except TimeoutError:
        return math.inf
    return float(sum(row["elapsed_s"] for row in rows))


def grid(shape: Sequence[int]) -> list[str]:
    """Every axis at 1, 4, 16, ... and whole, where that makes a chunk of 8 to 256 KiB."""
    lengths = [sorted({min(4**n, extent) for n in range(8)}) for extent in shape]
    return [f"--chunk {spelt(chunk)} --cache {MEMORY} --slots 65521"
            for chunk in itertools.product(*lengths) if 8192 <= 4 * math.prod(chunk) <= 2**18]


def quickest(command: str, settings: list[str], limit_s: float) -> list[str]:
    def moved_bytes(setting: str) -> float:
        rows = result(f"{command} {setting} --model")["results"]
        return float(sum(row["read_bytes"] + row["written_bytes"] for row in rows))

    moved = dict(zip(settings, on_all_cores(moved_bytes, settings)))
    hopeful = [each for each in settings if moved[each] < HOPELESS_FACTOR * min(moved.values())]

    # One that is stopped tells nothing of its place, so the limit grows until enough finish.
    times: dict[str, float] = {}
    while len(times) < min(RIVALS, len(hopeful)):
        waiting = [each for each in hopeful if each not in times]
        tried = on_all_cores(partial(measured, command, timeout_s=limit_s), waiting)
        times |= {each: took_s for each, took_s in zip(waiting, tried) if took_s < math.inf}
        limit_s *= 2
    return sorted(times, key=lambda each: times[each])[:RIVALS]


def h5py_setting(shape: Sequence[int]) -> str:
    with h5py.File("automatic.h5", "w") as file:
        return f"--chunk {spelt(file.create_dataset('x', shape, 'f4', chunks=True).chunks)}"


def gain_over_h5py(name: str, shape: Sequence[int], windows: str) -> float:
    command = f"chunk --shape {spelt(shape)} --type f32 --filter gzip:1 {windows} --memory {MEMORY}"
    automatic = h5py_setting(shape)

    advice = result(f"{command} {automatic} --advise")["advice"]
    best = advice["rechunk"] or advice["cache"]
    advised = (f"--chunk {spelt(best['chunk'])} --cache {best['bytes']} --slots {best['slots']}"
               f" --w0 {best['w0']}")
    unchanged = advice["already_good"] and not advice["rechunk"]
    ours = partial(measured, command, automatic if unchanged else advised)

    # A shape that takes this long is not the best. The quickest three then take turns with ours.
    rivals = quickest(command, grid(shape), limit_s=1.0 + 1.5 * ours())
    rounds = in_turns(3, ours, *(partial(measured, command, setting) for setting in rivals))
    worst, rival = max((([times[0] / times[side] for times in rounds], setting)
                        for side, setting in enumerate(rivals, 1)), key=lambda each: median(each[0]))
    gain = 1 if unchanged else ratios(2, partial(measured, command, automatic), ours)

    show(f"{name}: {spelt(best['chunk'])} over the grid's best, {rival.split()[1]}", worst,
         most=1.25)
    return show(f"{name}: h5py's {automatic.split()[1]} over ours", gain, least=1)


# WORKLOAD=name runs just one.
gains = [gain_over_h5py(name, shape, windows) for name, shape, windows in WORKLOADS
         if name == os.environ.get("WORKLOAD", name)]
show("h5py's over ours, geometric mean", geometric_mean(gains), least=10)
finish()
