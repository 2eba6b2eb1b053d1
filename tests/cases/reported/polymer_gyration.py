"""Find the mean radius of gyration of a polymer whose trajectory is split over 20 files.
Report: https://github.com/Unidata/netcdf4-python/issues/55"""
import sys

import netCDF4
import numpy as np

PARTS = [f"part{n:02}.nc" for n in range(20)]


def make() -> None:
    rng = np.random.default_rng(5)
    for path in PARTS:
        with netCDF4.Dataset(path, "w", format="NETCDF4_CLASSIC") as part:
            for name, size in (("frame", None), ("bead", 120), ("axis", 3)):
                part.createDimension(name, size)
            beads = part.createVariable("position", "f4", ("frame", "bead", "axis"))
            beads[:] = rng.normal(size=(400, 120, 3)).cumsum(axis=1)


def gyration(beads: np.ndarray) -> float:
    return float(np.sqrt(np.asarray(beads).var(axis=0).sum()))


def analyse(step: str) -> None:
    radii = []
    if step == "slow":
        with netCDF4.MFDataset(PARTS) as trajectory:
            position = trajectory["position"]
            for frame in range(position.shape[0]):
                radii.append(gyration(position[frame]))  # the slow line
    else:
        for path in PARTS:
            with netCDF4.Dataset(path) as part:
                radii.extend(gyration(beads) for beads in np.asarray(part["position"][:]))
    print(len(radii), f"{np.mean(radii):.5f}")


if sys.argv[1] == "make":
    make()
else:
    analyse(sys.argv[1])
