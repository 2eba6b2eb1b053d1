"""Programs that reproduce public reports of slow HDF5 I/O, each with the report's cure.

Usage, in an empty folder: other_reports.py NAME make|slow|fixed
The slow and fixed steps print the same result.
"""

import sys

import numpy as np


def sonde_archive(step):
    """netCDF4: read a variable that got one tiny chunk per record from an unlimited dimension.
    https://github.com/Unidata/netcdf4-python/issues/48"""
    import netCDF4

    records, levels = 45_000, 6
    names = ("pressure", "temperature", "humidity")
    if step == "make":
        values = np.random.default_rng(1).random((records, levels), dtype="f4")
        for path, length in (("slow.nc", None), ("fixed.nc", records)):
            with netCDF4.Dataset(path, "w") as file:
                file.createDimension("record", length)
                file.createDimension("level", levels)
                for name in names:
                    file.createVariable(name, "f4", ("record", "level"))[:records] = values
        return
    with netCDF4.Dataset(f"{step}.nc") as file:
        for name in names:
            values = file[name][:]
            print(name, values.mean())


def ocean_months(step):
    """xarray: open_mfdataset reads the static grid from every file to check that they agree.
    https://github.com/pydata/xarray/issues/4198"""
    import xarray as xr

    paths = [f"month{month:02}.nc" for month in range(8)]
    if step == "make":
        rng = np.random.default_rng(2)
        grid = {
            name: (("eta", "xi"), rng.random((450, 500)).round(3))
            for name in ("lon", "lat", "depth", "angle", "area")
        }
        encoding = {name: {"zlib": True, "complevel": 1} for name in grid}
        for month, path in enumerate(paths):
            flow = {"transport": (("time", "section"), rng.random((30, 40)))}
            days = np.arange(30) + 30 * month
            xr.Dataset(flow, coords={"time": days, **grid}).to_netcdf(path, encoding=encoding)
        return
    compat = "no_conflicts" if step == "slow" else "override"
    options = {"data_vars": "minimal", "coords": "minimal", "compat": compat}
    with xr.open_mfdataset(paths, combine="nested", concat_dim="time", **options) as months:
        print(float(months["transport"].mean()))


def telescope_events(step):
    """PyTables: look up events in a large table by a column that has no index.
    https://github.com/cta-observatory/ctapipe/pull/1896"""
    import tables

    events = 250_000
    if step == "make":
        rows = np.zeros(4 * events, [("event", "i8"), ("telescope", "i4"), ("charge", "f8")])
        rows["event"] = np.repeat(np.arange(events), 4)
        rows["telescope"] = np.tile(np.arange(4), events)
        rows["charge"] = np.random.default_rng(3).random(len(rows))
        for path in ("slow.h5", "fixed.h5"):
            with tables.open_file(path, "w") as file:
                table = file.create_table("/", "triggers", rows, expectedrows=len(rows))
                if path == "fixed.h5":
                    table.cols.event.create_index()
        return
    total = 0.0
    with tables.open_file(f"{step}.h5") as file:
        table = file.root.triggers
        for wanted in range(1000, 1150):
            found = table.read_where("event == wanted", {"wanted": wanted})
            total += found["charge"].sum()
    print(total)


def trace_export(step):
    """pandas: writing in table format builds an index, never used, for every data column.
    https://stackoverflow.com/questions/20083098"""
    if step == "make":
        return
    import pandas as pd

    rng = np.random.default_rng(4)
    columns = ["begin", "end", "thread", "task"]
    trace = pd.DataFrame({name: rng.integers(0, 10**9, 300_000) for name in columns})
    indexed = step == "slow"
    with pd.HDFStore("trace.h5", "w") as store:
        store.append("events", trace, data_columns=columns, index=indexed)
        print(store.get_storer("events").nrows)


def detector_sum(step):
    """h5py: read_direct has HDF5 turn big-endian integers into floats, which NumPy does faster.
    https://github.com/h5py/h5py/issues/1851"""
    import h5py

    tiles, shape = 8, (16, 256, 256)
    if step == "make":
        counts = np.random.default_rng(5).integers(0, 4096, (tiles, *shape), dtype="u2")
        with h5py.File("scan.h5", "w") as file:
            file.create_dataset("counts", data=counts.astype(">u2"))
        return
    total = np.zeros(shape[1:])
    with h5py.File("scan.h5") as file:
        counts = file["counts"]
        tile = np.empty(shape, "f4" if step == "slow" else counts.dtype)
        for index in range(tiles):
            counts.read_direct(tile, np.s_[index])
            total += tile.astype("f4", copy=False).sum(axis=0)
    print(total.mean())


PROGRAMS = {
    program.__name__: program
    for program in (sonde_archive, ocean_months, telescope_events, trace_export, detector_sum)
}

if __name__ == "__main__":
    if len(sys.argv) != 3 or sys.argv[1] not in PROGRAMS:
        sys.exit(__doc__)
    if sys.argv[2] not in ("make", "slow", "fixed"):
        sys.exit(__doc__)
    PROGRAMS[sys.argv[1]](sys.argv[2])
