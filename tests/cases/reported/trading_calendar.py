"""List the distinct trading days in each market's table of daily share prices.
Report: https://github.com/HDFGroup/hdf5/issues/910"""
import sys

import numpy as np
import pandas as pd

MARKETS = ("north", "south", "east")


def make() -> None:
    rng = np.random.default_rng(8)
    with pd.HDFStore("prices.h5", "w") as store:
        for market in MARKETS:
            days = pd.bdate_range("2015-01-01", periods=int(rng.integers(1400, 1500)))
            tickers = [f"{market[0]}{n:04}" for n in range(1500)]
            quotes = pd.MultiIndex.from_product([days, tickers], names=["day", "ticker"])
            quotes = quotes.to_frame(index=False)
            quotes["close"] = rng.lognormal(3, 1, len(quotes))
            store.append(market, quotes, data_columns=["day", "ticker"], index=False)


def trading_days(store: pd.HDFStore, market: str, step: str) -> pd.Series:
    if step == "slow":
        return store[market]["day"].drop_duplicates()  # the slow line
    return store.select_column(market, "day").drop_duplicates()


if sys.argv[1] == "make":
    make()
else:
    with pd.HDFStore("prices.h5", "r") as prices:
        calendars = [trading_days(prices, market, sys.argv[1]) for market in MARKETS]
    print(*(f"{len(days)}:{days.max():%Y%m%d}" for days in calendars))
