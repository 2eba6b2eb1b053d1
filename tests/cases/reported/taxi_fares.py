"""Work out the median fare per kilometre for each zone and hour from a year of taxi trips.
Healthy program; no report."""
import sys

import numpy as np
import pandas as pd

TRIPS = 5_000_000


def make() -> None:
    rng = np.random.default_rng(22)
    seconds = np.sort(rng.integers(0, 365 * 86400, TRIPS))
    trips = pd.DataFrame({"start": pd.Timestamp("2019") + pd.to_timedelta(seconds, "s"),
                          "zone": rng.integers(0, 260, TRIPS, dtype="i2"),
                          "km": rng.lognormal(1, 0.6, TRIPS)})
    trips["fare"] = 3 + trips.km * rng.normal(1.8, 0.1, TRIPS)
    trips.to_hdf("trips.h5", key="trips", mode="w")


def summarise() -> None:
    trips = pd.read_hdf("trips.h5", "trips")
    rates = (trips.fare / trips.km).groupby([trips.zone, trips.start.dt.hour]).median().unstack()
    rates.to_hdf("rates.h5", key="median_rate", mode="w")
    print(rates.shape, f"{rates.to_numpy().mean():.6f}")


if sys.argv[1] == "make":
    make()
else:
    summarise()
