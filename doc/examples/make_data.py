"""Writes climate.h5: 96 maps of temperature, compressed."""
import h5py
import numpy

noise = numpy.random.default_rng(1).normal(15, 8, (96, 360, 360))
with h5py.File("climate.h5", "w") as file:
    file.create_dataset("temp", data=noise.round(1), dtype="f4", chunks=(24, 90, 90), compression="gzip")
