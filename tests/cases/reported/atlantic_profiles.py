"""Cut the North Atlantic casts out of a month of ocean profiles and save them.
Report: https://github.com/pydata/xarray/issues/10061"""
import sys

import numpy as np
import xarray as xr

CASTS, LEVELS = 300000, 20


def make() -> None:
    rng = np.random.default_rng(3)
    month = xr.Dataset({"lat": ("cast", rng.uniform(-70, 70, CASTS)),
                        "lon": ("cast", rng.uniform(-180, 180, CASTS))})
    fields = {"temp": 12, "salt": 35, "depth": 900, "oxygen": 200}
    for name, typical in fields.items():
        values = rng.normal(typical, 1, (CASTS, LEVELS)).round(2).astype("f4")
        month[name] = ("cast", "level"), values
    month.to_netcdf("month.nc", encoding={name: {"zlib": True} for name in fields})


def extract(step: str) -> None:
    with xr.open_dataset("month.nc") as month:
        wanted = month[["lat", "lon", "temp", "salt", "depth"]]
        if step == "fixed":
            wanted = wanted.load()
        inside = (wanted.lat > 10) & (wanted.lat < 65) & (wanted.lon > -85) & (wanted.lon < 0)
        basin = wanted.isel(cast=np.flatnonzero(inside))
        basin.to_netcdf("atlantic.nc")  # the slow line
    saved = xr.load_dataset("atlantic.nc")
    print(saved.sizes["cast"], f"{float(saved.temp.mean()):.5f}")


if sys.argv[1] == "make":
    make()
else:
    extract(sys.argv[1])
