"""Reduce each frame of a powder diffraction scan to a radial profile and store the profiles.
Healthy program; no report."""
import sys

import h5py
import hdf5plugin
import numpy as np

FRAMES, SIDE = 240, 1024
RING = np.hypot(*(np.indices((SIDE, SIDE)) - SIDE // 2)).astype(int).ravel()


def make() -> None:
    pattern = np.random.default_rng(20).poisson(3 + 2 * np.sin(RING / 9)).astype("u2")
    with h5py.File("scan.h5", "w") as scan:
        frames = scan.create_dataset("entry/data/frames", (FRAMES, SIDE, SIDE), "u2",
                                     chunks=(1, SIDE, SIDE), **hdf5plugin.Bitshuffle())
        for n in range(FRAMES):
            frames[n] = np.roll(pattern, n).reshape(SIDE, SIDE)


def integrate() -> None:
    area = np.bincount(RING)
    with h5py.File("scan.h5") as scan:
        profiles = np.array([np.bincount(RING, frame.ravel()) / area
                             for frame in scan["entry/data/frames"]])
    with h5py.File("profiles.h5", "w") as result:
        result["intensity"] = profiles
        result["intensity"].attrs["units"] = "counts per pixel"
    print(f"{profiles.mean():.6f}")


if sys.argv[1] == "make":
    make()
else:
    integrate()
