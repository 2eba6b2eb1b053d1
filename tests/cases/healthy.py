"""Sensibly written programs, in which a profiler should find no HDF5 problem.

Usage, in an empty folder: healthy.py NAME make|run
"""

import multiprocessing
import sys

import numpy as np


def spectrum_fits(step):
    """h5py: read one small spectrum at a time and run an iterative deconvolution on each."""
    import h5py

    if step == "make":
        with h5py.File("spectra.h5", "w") as file:
            file["spectra"] = 1 + np.random.default_rng(1).random((240, 1024))
        return
    kernel = np.hanning(41) / np.hanning(41).sum()
    peaks = []
    with h5py.File("spectra.h5") as file:
        for observed in file["spectra"]:
            estimate = np.ones_like(observed)
            for _ in range(60):
                ratio = observed / np.convolve(estimate, kernel, "same")
                estimate *= np.convolve(ratio, kernel, "same")
            peaks.append(estimate.max())
    print(np.mean(peaks))


def _analyse_run(path):
    import h5py

    with h5py.File(path) as file:
        signal = file["signal"][:]
        gain = file["signal"].attrs["gain"]
    rng = np.random.default_rng(0)
    medians = [np.median(rng.choice(signal, len(signal))) for _ in range(100)]
    return gain * np.std(medians)


def bootstrap_pool(step):
    """h5py: two worker processes read 40 files, each once, and bootstrap a statistic."""
    import h5py

    paths = [f"run{number:02}.h5" for number in range(40)]
    if step == "make":
        rng = np.random.default_rng(2)
        for path in paths:
            with h5py.File(path, "w") as file:
                file["signal"] = rng.normal(size=16_000)
                file["signal"].attrs["gain"] = 1.5
        return
    with multiprocessing.Pool(2) as pool:
        errors = pool.map(_analyse_run, paths)
        pool.close()
        pool.join()
    print(np.mean(errors))


def rain_maps(step):
    """netCDF4: append a lightly compressed map, one whole chunk, after each spell of modelling."""
    if step == "make":
        return
    import netCDF4

    size = 128
    rng = np.random.default_rng(3)
    cloud = np.zeros((size, size))
    with netCDF4.Dataset("rain.nc", "w") as file:
        file.createDimension("time", None)
        file.createDimension("y", size)
        file.createDimension("x", size)
        hours = file.createVariable("time", "f8", ("time",))
        rain = file.createVariable(
            "rain", "u1", ("time", "y", "x"), zlib=True, complevel=1, chunksizes=(1, size, size)
        )
        for hour in range(24):
            for _ in range(100):
                drift = np.roll(cloud, 1, axis=0) + np.roll(cloud, 1, axis=1)
                cloud = 0.495 * drift + rng.normal(size=cloud.shape)
            rain[hour] = np.clip(cloud - 4, 0, 200).astype("u1")
            hours[hour] = hour
    print(cloud.std())


def trade_windows(step):
    """PyTables: stream a Blosc-compressed table in blocks and take rolling medians."""
    import tables

    count, block = 300_000, 20_000
    if step == "make":
        rows = np.zeros(count, [("time", "i8"), ("cents", "i4")])
        rows["time"] = np.arange(count)
        rows["cents"] = 10_000 + np.random.default_rng(4).integers(-2, 3, count).cumsum()
        with tables.open_file("trades.h5", "w") as file:
            filters = tables.Filters(5, "blosc:lz4")
            file.create_table("/", "trades", rows, filters=filters, expectedrows=count)
        return
    ranges = []
    with tables.open_file("trades.h5") as file:
        trades = file.root.trades
        for start in range(0, count, block):
            rows = trades.read(start, start + block)
            windows = np.lib.stride_tricks.sliding_window_view(rows["cents"], 201)
            ranges.append(np.ptp(np.median(windows, axis=1)) / np.ptp(rows["time"]))
    print(np.mean(ranges))


def station_ranks(step):
    """pandas: load a few frames from one open store and find their rank correlations."""
    import pandas as pd

    keys = [f"region{number}" for number in range(4)]
    if step == "make":
        rng = np.random.default_rng(5)
        with pd.HDFStore("stations.h5", "w") as store:
            for key in keys:
                store.put(key, pd.DataFrame(rng.normal(size=(2000, 40))))
        return
    with pd.HDFStore("stations.h5", "r") as store:
        for key in keys:
            readings = store[key]
            spans = (3, 7, 30, 90)
            ranks = [readings.rolling(days).median().dropna().corr("spearman") for days in spans]
            print(key, np.mean(ranks))


PROGRAMS = {
    program.__name__: program
    for program in (spectrum_fits, bootstrap_pool, rain_maps, trade_windows, station_ranks)
}

if __name__ == "__main__":
    if len(sys.argv) != 3 or sys.argv[1] not in PROGRAMS or sys.argv[2] not in ("make", "run"):
        sys.exit(__doc__)
    PROGRAMS[sys.argv[1]](sys.argv[2])
