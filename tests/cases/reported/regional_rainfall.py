"""Join the daily files of a regional climate run and find its mean rainfall.
Report: https://github.com/pydata/xarray/issues/1385"""
import glob
import sys

import netCDF4
import numpy as np
import pandas as pd
import xarray as xr


def make() -> None:
    rng = np.random.default_rng(4)
    lon, lat = np.meshgrid(np.linspace(-90, -60, 50), np.linspace(40, 60, 40))
    for day in pd.date_range("2001-01-01", periods=100):
        hours = pd.date_range(day, periods=4, freq="6h")
        fields = {name: (("time", "y", "x"), rng.gamma(2, 1, (4, 40, 50)).astype("f4"))
                  for name in ("rain", "snow", "wind", "cloud")}
        grid = {"time": hours, "lat": (("y", "x"), lat), "lon": (("y", "x"), lon)}
        xr.Dataset(fields, grid).to_netcdf(f"day_{day:%Y%m%d}.nc", unlimited_dims=["time"],
                                           format="NETCDF4_CLASSIC")


def mean_rain(step: str) -> float:
    paths = sorted(glob.glob("day_*.nc"))
    if step == "slow":
        with xr.open_mfdataset(paths) as run:  # the slow line
            return float(run.rain.values.mean(dtype="f8"))
    with netCDF4.MFDataset(paths) as run:
        return float(run["rain"][:].mean(dtype="f8"))


if sys.argv[1] == "make":
    make()
else:
    print(f"{mean_rain(sys.argv[1]):.6f}")
