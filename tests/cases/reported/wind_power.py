"""Turn a season of compressed hourly wind maps into a map of turbine yield, a day at a time.
Healthy program; no report."""
import sys

import netCDF4
import numpy as np

DAYS, ROWS, COLUMNS = 90, 120, 160


def make() -> None:
    rng = np.random.default_rng(25)
    with netCDF4.Dataset("wind.nc", "w") as season:
        for name, size in (("time", None), ("y", ROWS), ("x", COLUMNS)):
            season.createDimension(name, size)
        speed = season.createVariable("speed", "f4", ("time", "y", "x"), compression="zlib",
                                      complevel=1, chunksizes=(24, ROWS, COLUMNS),
                                      least_significant_digit=1)
        for hour in range(0, 24 * DAYS, 24):
            speed[hour:hour + 24] = 8 * rng.weibull(2, (24, ROWS, COLUMNS))


def estimate() -> None:
    energy = np.zeros((ROWS, COLUMNS))
    with netCDF4.Dataset("wind.nc") as season:
        season.set_auto_mask(False)
        speed = season["speed"]
        for hour in range(0, len(speed), 24):
            day = speed[hour:hour + 24]
            energy += np.interp(day, [3, 6, 9, 12, 25, 25.1], [0, 0.5, 1.9, 3, 3, 0]).sum(axis=0)
    with netCDF4.Dataset("yield.nc", "w") as result:
        result.createDimension("y", ROWS)
        result.createDimension("x", COLUMNS)
        result.createVariable("megawatt_hours", "f8", ("y", "x"))[:] = energy
    print(f"{energy.mean():.4f}")


if sys.argv[1] == "make":
    make()
else:
    estimate()
