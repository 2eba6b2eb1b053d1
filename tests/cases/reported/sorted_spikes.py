"""Export the spike times of sorted units to an NWB file.
Report: https://github.com/NeurodataWithoutBorders/pynwb/issues/728"""
import sys
from datetime import datetime, timezone

import h5py
import numpy as np
from hdmf.common import VectorData, VectorIndex
from pynwb import NWBHDF5IO, NWBFile
from pynwb.misc import Units

UNITS = 60


def export(step: str) -> None:
    trains = list(np.load("sorter_output.npz").values())
    session = NWBFile("probe recording", "mouse17", datetime(2020, 3, 2, tzinfo=timezone.utc))
    if step == "slow":
        for train in trains:
            session.add_unit(spike_times=train)
    else:
        times = VectorData(name="spike_times", description="seconds", data=np.concatenate(trains))
        ends = np.cumsum([len(train) for train in trains]).astype("u4")
        index = VectorIndex(name="spike_times_index", data=ends, target=times)
        session.units = Units(name="units", id=list(range(UNITS)), columns=[times, index])
    with NWBHDF5IO("session.nwb", "w") as io:
        io.write(session)  # the slow line
    with h5py.File("session.nwb") as saved:
        print(saved["units/spike_times_index"][-1], f"{saved['units/spike_times'][:].mean():.5f}")


if sys.argv[1] == "make":
    rng = np.random.default_rng(10)
    sizes = rng.integers(5000, 40000, UNITS)
    np.savez("sorter_output.npz", *(rng.exponential(0.1, size).cumsum() for size in sizes))
else:
    export(sys.argv[1])
