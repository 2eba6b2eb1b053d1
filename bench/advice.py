"""Measured time with chunk's advice, beside a grid of shapes at the same memory and h5py's."""
import itertools
import math
import os
from functools import partial
from statistics import geometric_mean, median
from typing import Optional, Sequence

import h5py

from harness import finish, in_turns, on_all_cores, ratios, result, show

MEMORY = "4MiB"
RIVALS = 3
HOPELESS_FACTOR = 8  # a shape that decodes so many times the bytes of another is not the best
CUBE, SHEET = (512, 128, 128), (2048, 4096)
SERIES, MAPS = ("--window :,1,1", 128 * 128), ("--window 1,:,:", 512)
PART = 8  # h5py's chunks can be so slow that they race ours over only the first eighth of each pass

Pass = tuple[str, int]  # its options, and its number of windows
WORKLOADS: list[tuple[str, Sequence[int], list[Pass]]] = [
    ("time series", CUBE, [SERIES]),
    ("maps", CUBE, [MAPS]),
    ("both", CUBE, [SERIES, MAPS]),
    ("scattered time series", CUBE, [("--window :,1,1 --pattern random --count 2000", 2000)]),
    ("scattered tiles", SHEET, [("--window 50x50 --pattern random", 41 * 82)]),
    ("rows", SHEET, [("--window 1,:", 2048)]),
    ("columns", SHEET, [("--window :,1", 4096)]),
    ("appends", CUBE, [("--window 1,:,: --fresh", 512)]),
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
    """Every axis at 1, 4, 16, ... and whole, where that makes a chunk of 8 KiB to 1 MiB."""
    lengths = [sorted({min(4**n, extent) for n in range(8)}) for extent in shape]
    return [f"--chunk {spelt(chunk)} --cache {MEMORY} --slots 65521"
            for chunk in itertools.product(*lengths) if 8192 <= 4 * math.prod(chunk) <= 2**20]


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


def gain_over_h5py(name: str, shape: Sequence[int], passes: list[Pass]) -> float:
    dataset = f"chunk --shape {spelt(shape)} --type f32 --filter gzip:1 --memory {MEMORY}"
    command = " ".join([dataset, *(options for options, _ in passes)])
    automatic = h5py_setting(shape)

    def first_part(setting: str) -> float:
        return sum(measured(f"{dataset} {options} --count {count // PART}", setting)
                   for options, count in passes)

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
    gain = 1 if unchanged else ratios(2, partial(first_part, automatic),
                                      partial(first_part, advised))

    show(f"{name}: {spelt(best['chunk'])} over the grid's best, {rival.split()[1]}", worst,
         most=1.25)
    return show(f"{name}: h5py's {automatic.split()[1]} over ours", gain, least=1)


# WORKLOAD=name runs just one.
gains = [gain_over_h5py(name, shape, passes) for name, shape, passes in WORKLOADS
         if name == os.environ.get("WORKLOAD", name)]
show("h5py's over ours, geometric mean", geometric_mean(gains), least=10)
finish()
