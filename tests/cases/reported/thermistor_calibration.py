"""Turn a thermistor's raw counts into kelvin and store them beside the counts.
Report: https://github.com/h5py/h5py/issues/994"""
import sys

import h5py
import numpy as np


def to_kelvin(counts: np.ndarray) -> np.ndarray:
    ohms = 1e4 * counts / (65535.0 - counts)
    return 1.0 / (1.0 / 298.15 + np.log(ohms / 1e4) / 3950.0)


def calibrate(step: str) -> None:
    with h5py.File("logger.h5", "r+") as log:
        temperatures = to_kelvin(log["counts"][:])
        stored = log["kelvin"]
        if step == "slow":
            for sample, value in enumerate(temperatures):
                stored[sample] = value  # the slow line
        else:
            stored[:] = temperatures
        print(f"{stored[:].mean():.6f}")


if sys.argv[1] == "make":
    with h5py.File("logger.h5", "w") as new:
        new["counts"] = np.random.default_rng(1).integers(20000, 40000, 100000, dtype="u2")
        new["kelvin"] = np.zeros(100000)
else:
    calibrate(sys.argv[1])
