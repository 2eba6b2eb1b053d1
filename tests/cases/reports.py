"""reports.py NAME make|slow|fixed: the commonest kinds of slow Python program, and their cures."""
import io
import multiprocessing
import os
import sys
import time

import h5py
import numpy

random = numpy.random.default_rng(7)


def smooth(*shape):
    """Compresses as a model's output does."""
    return (random.normal(size=shape).cumsum(axis=-1) * 16).round().astype("f4") / 64


def element_loop(step):
    if step == "make":
        h5py.File("samples.h5", "w")["voltage"] = random.random(200000)
        return

    voltage = h5py.File("samples.h5")["voltage"]
    if step == "fixed":
        voltage = voltage[...]
    print(max(voltage))  # slow: element_loop


def append_rows(step):
    rows_at_once = {"make": 20000, "slow": 1, "fixed": 1000}[step]
    with h5py.File("track.h5", "w") as file:
        track = file.create_dataset("track", (0, 3), "f8", maxshape=(None, 3), chunks=(1024, 3))
        for start in range(0, 20000, rows_at_once):
            track.resize((start + rows_at_once, 3))
            track[start:] = start  # slow: append_rows


def small_objects(step):
    with h5py.File("cells.h5", "w") as file:
        for frame, cells in enumerate(random.random((60, 100, 10))):
            if step != "slow":
                file[f"frame{frame}"] = cells
                continue

            for i, cell in enumerate(cells):
                name = f"frame{frame}/cell{i}"
                made = file.create_dataset(name, data=cell)  # slow: small_objects
                made.attrs["unit"] = "um"


def attributes(step):
    with h5py.File("options.h5", "w", libver="earliest" if step == "slow" else "latest") as file:
        options = file.create_group("options").attrs
        for i in range(2 * 260):
            options[f"option{i % 260}"] = i  # slow: attributes


def file_per_key(step):
    import pandas

    if os.path.exists("trials.h5"):
        os.remove("trials.h5")
    frame = pandas.DataFrame(random.random((200, 10)))

    if step == "slow":
        for i in range(160):
            frame.to_hdf("trials.h5", key=f"trial{i}")  # slow: file_per_key
    if step == "fixed":
        with pandas.HDFStore("trials.h5") as store:
            for i in range(160):
                frame.to_hdf(store, key=f"trial{i}")


def gzip_write(step):
    options = {"compression": 9 if step == "slow" else "lzf", "shuffle": True}
    with h5py.File("maps.h5", "w") as file:
        maps = smooth(4, 360, 720)
        file.create_dataset("sst", data=maps, chunks=(1, 360, 720), **options)  # slow: gzip_write


def index_list(step):
    if step == "make":
        pulses = random.integers(0, 4000, (100000, 100), "u2")
        h5py.File("pulses.h5", "w").create_dataset("pulses", data=pulses, maxshape=(None, 100))
        return

    pulses = h5py.File("pulses.h5")["pulses"]
    chosen = numpy.flatnonzero(random.random(len(pulses)) < 0.1)
    if step == "fixed":
        pulses = pulses[...]
    print(pulses[chosen].sum())  # slow: index_list


def stations(step):
    import xarray

    if step == "make":
        for i in range(3):
            season = xarray.Dataset({"rain": (("day", "y", "x"), smooth(40, 180, 360))},
                                    {"day": numpy.arange(40 * i, 40 * i + 40)})
            season.rain.encoding.update(zlib=True, chunksizes=(1, 180, 360))
            season.to_netcdf(f"season{i}.nc")
        return

    rain = xarray.open_mfdataset("season?.nc", chunks={"day": 1}).rain.astype("f8")
    places = random.integers(0, 180, (20, 2))
    if step == "fixed":
        places = [[xarray.DataArray(axis) for axis in places.T]]
    for y, x in places:
        rain.isel(y=y, x=x).load()  # slow: stations


def brightness(path, clip, frame):
    with h5py.File(path) as file:
        return file[f"clip{clip}/video"][frame].mean()  # slow: loader


def loader(step):
    if step == "make":
        for path, frames_in_chunk in ("slow.h5", 24), ("fixed.h5", 1):
            with h5py.File(path, "w") as file:
                for clip in range(20):
                    file.create_dataset(f"clip{clip}/video", chunks=(frames_in_chunk, 128, 128, 3),
                                        data=random.integers(0, 6, (48, 128, 128, 3), "u1"),
                                        compression=1)
        return

    batch = [(f"{step}.h5", *divmod(int(i), 48)) for i in random.permutation(20 * 48)[:400]]
    with multiprocessing.get_context("fork").Pool(2) as workers:
        workers.starmap(brightness, batch, 16)


def virtual(step):
    if step == "make":
        scan = h5py.VirtualLayout((64, 512, 512), "u2")
        for i in range(4):
            with h5py.File(f"module{i}.h5", "w") as file:
                counts = random.poisson(2, (16, 512, 512)).astype("u2")
                scan[i::4] = h5py.VirtualSource(
                    file.create_dataset("counts", data=counts, chunks=(1, 512, 512), compression=1))
        h5py.File("scan.h5", "w").create_virtual_dataset("counts", scan)
        return

    counts = h5py.File("scan.h5", rdcc_nbytes=2**24 if step == "fixed" else 2**20)["counts"]
    for top in range(0, 512, 64):
        counts[:, top:top + 16, :16].sum()  # slow: virtual


class DistantFile(io.FileIO):
    def readinto(self, buffer):
        time.sleep(0.005)
        return super().readinto(buffer)


def remote(step):
    if step == "make":
        with h5py.File("model.h5", "w") as file:
            for i in range(20):
                file[f"layer{i}/weights"], file[f"layer{i}/bias"] = random.random(200), [0.5] * 8
        return

    source = DistantFile("model.h5")
    with h5py.File(source if step == "slow" else io.BytesIO(source.read())) as file:
        print(sum(part[...].sum() for at in file.values() for part in at.values()))  # slow: remote


def busy_loop(step):
    """Healthy: it computes between its small reads."""
    if step == "make":
        h5py.File("seeds.h5", "w")["seeds"] = random.random((1500, 4))
        return

    for seeds in h5py.File("seeds.h5")["seeds"]:
        sum(i * seeds[0] for i in range(8000))


if __name__ == "__main__":
    globals()[sys.argv[1]](sys.argv[2])
