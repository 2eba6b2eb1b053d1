"""Prints the warmest map of climate.h5 or another file, reading one map at a time."""
import sys
import h5py

with h5py.File(sys.argv[1] if len(sys.argv) > 1 else "climate.h5") as file:
    temp = file["temp"]
    print(max(temp[hour].mean() for hour in range(len(temp))))
