"""Prints the warmest map of climate.h5, reading one map at a time."""
import h5py

with h5py.File("climate.h5") as file:
    temp = file["temp"]
    print(max(temp[hour].mean() for hour in range(len(temp))))
