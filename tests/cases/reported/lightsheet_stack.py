"""Save the planes of a light-sheet scan into one volume as the camera delivers them.
Report: https://github.com/TheDeanLab/navigate/issues/596"""
import sys

import h5py
import numpy as np

PLANES, HEIGHT, WIDTH = 128, 1024, 1024


def acquire(block: tuple[int, int, int]) -> None:
    scene = np.load("scene.npy")
    with h5py.File("scan.h5", "w") as scan:
        volume = scan.create_dataset("t0/cells", (PLANES, HEIGHT, WIDTH), "u2", chunks=block)
        for z in range(PLANES):
            frame = np.roll(scene, 3 * z, axis=1)
            volume[z] = frame  # the slow line
    with h5py.File("scan.h5") as scan:
        print(int(scan["t0/cells"][PLANES // 2, :64].sum()))


if sys.argv[1] == "make":
    np.save("scene.npy", np.random.default_rng(2).poisson(400, (HEIGHT, WIDTH)).astype("u2"))
else:
    acquire((32, 32, 32) if sys.argv[1] == "slow" else (1, HEIGHT, WIDTH))
