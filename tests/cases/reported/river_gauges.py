"""Answer flood queries from a file that has one table for each of 800 river gauges.
Report: https://github.com/PyTables/PyTables/issues/276"""
import sys

import numpy as np
import tables

GAUGES = 800


def make() -> None:
    rng = np.random.default_rng(6)
    with tables.open_file("gauges.h5", "w") as archive:
        for gauge in range(GAUGES):
            rows = np.rec.fromarrays([np.arange(365), rng.gamma(3, 20, 365)], names="day,flow")
            archive.create_table("/daily", f"g{gauge}", rows, createparents=True)


def peak_flow(archive: tables.File, gauge: int, first_day: int) -> float:
    table = archive.get_node("/daily", f"g{gauge}")  # the slow line
    return float(table.read(first_day, first_day + 30)["flow"].max())


def answer(step: str) -> None:
    queries = np.random.default_rng(7).integers(0, (GAUGES, 335), (8000, 2)).tolist()
    options = {} if step == "slow" else {"node_cache_slots": 1024}
    with tables.open_file("gauges.h5", **options) as archive:
        peaks = [peak_flow(archive, gauge, day) for gauge, day in queries]
    print(f"{np.mean(peaks):.5f}")


if sys.argv[1] == "make":
    make()
else:
    answer(sys.argv[1])
