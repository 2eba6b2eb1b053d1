"""Fit a warming trend to each cell of a monthly sea temperature record and save the map.
Healthy program; no report."""
import sys

import numpy as np
import pandas as pd
import xarray as xr


def make() -> None:
    months = pd.date_range("1981-01-01", periods=480, freq="MS")
    sst = np.random.default_rng(21).standard_normal((480, 180, 360), "f4")
    sst += np.linspace(15, 16, 480, dtype="f4")[:, None, None]
    grid = {"time": months, "lat": np.arange(-89.5, 90), "lon": np.arange(0.5, 360)}
    xr.Dataset({"sst": (("time", "lat", "lon"), sst)}, grid).to_netcdf("sst.nc")


def fit() -> None:
    sst = xr.load_dataset("sst.nc").sst
    anomaly = sst.groupby("time.month") - sst.groupby("time.month").mean()
    years = xr.DataArray(np.arange(sst.sizes["time"]) / 12, dims="time")
    years -= years.mean()
    trend = xr.dot(anomaly, years) / (years**2).sum()
    trend.rename("trend").assign_attrs(units="K/year").to_netcdf("trend.nc")
    print(f"{float(trend.mean()):.6f}")


if sys.argv[1] == "make":
    make()
else:
    fit()
