"""causes.py NAME make|slow|fixed|run: a program for each cause that the other files here lack."""
import io
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import h5py
import numpy

random = numpy.random.default_rng(11)


def noise(*shape):
    return random.integers(0, 40, shape, "u2")


def long_rows(step):
    import netCDF4

    pings, samples = 12000, 4096
    if step == "make":
        with netCDF4.Dataset("sonar.nc", "w") as file:
            file.createDimension("ping", pings)
            file.createDimension("sample", samples)
            file.createVariable("echo", "f4", ("ping", "sample"))[:] = 0.5
        return

    echo = netCDF4.Dataset("sonar.nc")["echo"]
    at_once = 1 if step == "slow" else 256
    for ping in range(0, pings, at_once):
        echo[ping:ping + at_once]  # slow: long_rows


def sample_lists(step):
    if step == "make":
        h5py.File("tiles.h5", "w").create_dataset("tiles", data=noise(4000, 80, 80) // 20,
                                                  chunks=(1, 80, 80), compression="lzf")
        return

    tiles = h5py.File("tiles.h5")["tiles"]
    for batch in random.permutation(len(tiles)).reshape(-1, 40):
        if step == "slow":
            tiles[sorted(batch)]  # slow: sample_lists
        else:
            numpy.array([tiles[tile] for tile in batch])


def wide_group(step):
    """The names of one group outgrow HDF5's metadata cache."""
    if step == "make":
        return

    with h5py.File("counts.h5", "w", libver="earliest" if step == "slow" else "latest") as file:
        for bases in random.choice(list(b"ACGT"), (4230, 4000)).astype("u1"):
            file[bases.tobytes()] = [1, 2, 3]  # slow: wide_group


def threaded_rows(step):
    if step == "make":
        h5py.File("orbits.h5", "w")["state"] = random.random((120000, 6))
        return

    state = h5py.File("orbits.h5")["state"]
    if step == "fixed":
        state = state[...]

    def follow(first):
        for row in range(first, first + 30000):
            state[row]  # slow: threaded_rows

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(follow, range(0, 120000, 30000)))


def loop_and_scan(step):
    """Its fix leaves the large read as it is."""
    if step == "make":
        h5py.File("field.h5", "w").create_dataset("u", data=noise(200000, 400), chunks=(500, 400),
                                                  compression=1)
        return

    u = h5py.File("field.h5")["u"]
    u[2000:]  # the large read
    edge = u if step == "slow" else u[:2000]
    for i in range(160000):
        edge[i // 80, i % 80]  # slow: loop_and_scan


def reopened_bands(step):
    if step == "make":
        h5py.File("image.h5", "w").create_dataset("red", data=noise(1000, 800), chunks=(500, 800),
                                                  compression=1)
        return

    file = h5py.File("image.h5")
    kept = file["red"] if step == "fixed" else None
    for top in range(0, 1000, 5):
        (kept or file["red"])[top:top + 5]  # slow: reopened_bands


def flushed_frames(step):
    with h5py.File("movie.h5", "w") as file:
        movie = file.create_dataset("movie", (100, 100, 100), "u2", chunks=(50, 100, 100),
                                    compression=1)
        for i, frame in enumerate(noise(100, 100, 100)):
            movie[i] = frame
            if step == "slow":
                file.flush()  # slow: flushed_frames


def flushed_progress(step):
    with h5py.File("fit.h5", "w") as file:
        file.attrs["done"] = 0
        for i in range(150000):
            if i % 10000 == 0:
                file.attrs.modify("done", i)
            if step == "slow" or i % 10000 == 0:
                file.flush()  # slow: flushed_progress


def indexed_appends(step):
    import pandas

    with pandas.HDFStore("ticks.h5", "w") as store:
        for i in range(60):
            ticks = pandas.DataFrame(random.random((300, 3)), range(300 * i, 300 * i + 300),
                                     ["bid", "ask", "size"])
            options = {"data_columns": True, "index": step == "slow"}
            store.append("ticks", ticks, **options)  # slow: indexed_appends
        store.create_table_index("ticks", columns=True)


def growing_cache(step):
    """It wastes memory, whatever the time."""
    if step == "make":
        h5py.File("strips.h5", "w").create_dataset("strips", data=noise(300, 10**5),
                                                   chunks=(1, 10**5))
        return

    strips = h5py.File("strips.h5", rdcc_nbytes=2**20, rdcc_w0=1 if step == "slow" else 0.75)
    strips = strips["strips"]
    for i in range(300):
        strips[i, :90000]  # slow: growing_cache


class SharedFile(io.FileIO):
    def write(self, data):
        time.sleep(len(data) / 50e6)
        return super().write(data)


def filled_first(step):
    if step == "make":
        return

    with h5py.File(SharedFile("stack.h5", "w+"), "w") as file:
        options = {"fillvalue": -1} if step == "slow" else {}
        stack = file.create_dataset("stack", (4, 1000, 1000), "f4", **options)
        for i in range(4):
            stack[i] = numpy.full((1000, 1000), i, "f4")  # slow: filled_first


def repeated_attributes(step):
    if step == "make":
        h5py.File("gains.h5", "w").attrs.update(gain=1.5, offset=3)
        return

    settings = h5py.File("gains.h5").attrs
    if step == "fixed":
        settings = dict(settings)
    for count in range(15000):
        count * settings["gain"] + settings["offset"]  # slow: repeated_attributes


def gzip_scan(step):
    """Only h5boost helps it."""
    if step == "make":
        h5py.File("sky.h5", "w").create_dataset("sky", data=noise(160, 1000, 500) // 8,
                                                chunks=(1, 1000, 500), compression=1, shuffle=True)
        return

    sky = h5py.File("sky.h5")["sky"]
    for i in range(160):
        sky[i]  # slow: gzip_scan


def short_labels(step):
    if step == "make":
        labels = random.integers(10**6, 10**7, 2 * 10**6).astype("S7")
        h5py.File("fixed.h5", "w")["labels"] = labels
        h5py.File("slow.h5", "w")["labels"] = labels.astype(h5py.string_dtype())
        return

    h5py.File(f"{step}.h5")["labels"][...]  # slow: short_labels


def group_per_record(step):
    masses = random.random(12000)
    with h5py.File("stars.h5", "w") as file:
        if step != "slow":
            file["mass"] = masses
            return

        for i, mass in enumerate(masses):
            file.create_group(f"star{i}").attrs["mass"] = mass  # slow: group_per_record


def far_terms(step):
    """It is slow on storage that is far away."""
    if step == "make":
        with h5py.File("terms.h5", "w") as file:
            for i in range(100):
                file[f"term{i}/weights"] = random.random(200)
        return

    [term["weights"][...] for term in h5py.File("terms.h5").values()]  # slow: far_terms


def live_log(step):
    """Readers wait for each row, so the cures for small writes and for flushes are not safe."""
    with h5py.File("log.h5", "w", libver="latest") as file:
        log = file.create_dataset("log", (0, 4), "f8", maxshape=(None, 4), chunks=(256, 4))
        file.swmr_mode = True
        for i in range(8000 if step == "run" else 0):
            log.resize(i + 1, 0)
            log[i] = i  # slow: live_log
            log.flush()


def wide_records(step):
    """No cure is known: the time goes to the types of tables that have very many columns."""
    if step == "make":
        with h5py.File("survey.h5", "w") as file:
            for i in range(16):
                file[f"wave{i}"] = numpy.zeros(4, [(f"q{i}_{n}", "u1") for n in range(1200)])
        return

    for wave in h5py.File("survey.h5").values():
        wave[...]  # slow: wide_records


def unclosed_files(step):
    kept = []
    for shot in range(0 if step == "make" else 2500):
        kept.append(h5py.File(f"{shot}.h5", "w", driver="core", backing_store=False))
        with h5py.File("summary.h5", "w") as summary:
            summary["shot"] = shot
        if step == "fixed":
            kept.pop().close()


def whole_tree(step):
    if step == "make":
        with h5py.File("scans.h5", "w") as file:
            for scan in range(12000):
                file[f"scan{scan}/counts"] = noise(9)
        return

    file, found = h5py.File("scans.h5"), {}
    if step == "slow":
        file.visititems(lambda name, item: found.update({name: item.name}))  # slow: whole_tree
    file["scan7/counts"][...]


def small_metadata_cache(step):
    if step == "make":
        with h5py.File("tree.h5", "w") as file:
            for group in range(600):
                file.create_group(f"g{group}/" * 3)
        return

    file = h5py.File("tree.h5")
    config = file.id.get_mdc_config()
    config.set_initial_size = True
    config.initial_size = config.min_size = config.max_size = 2**14 if step == "slow" else 2**25
    file.id.set_mdc_config(config)
    for group in random.integers(0, 600, 40000).tolist():
        file.id.links.exists(b"g%d/g%d/x" % (group, group))  # slow: small_metadata_cache


def saved_blocks(step):
    import dask.array
    import xarray

    maps = dask.array.ones((48, 500, 1000), dtype="f4", chunks=(1, -1, -1)) * noise(1000)
    maps = xarray.Dataset({"t2m": (("t", "y", "x"), maps)})
    chunk = (24, 250, 500) if step == "slow" else (1, 500, 1000)
    encoding = {"t2m": {"zlib": True, "complevel": 1, "chunksizes": chunk}}
    if step != "make":
        maps.to_netcdf("maps.nc", encoding=encoding)  # slow: saved_blocks


def zlib_frames(step):
    import tables

    if step == "make":
        numpy.save("frames",
                   random.integers(0, 2**32, (40, 500, 1000), "u4") * (numpy.arange(1000) < 500))
        return

    filters = tables.Filters(1, "zlib" if step == "slow" else "blosc:lz4")
    frames = numpy.load("frames.npy")
    with tables.open_file("frames.h5", "w", filters=filters) as file:
        file.create_carray("/", "frames", obj=frames)  # slow: zlib_frames


if __name__ == "__main__":
    globals()[sys.argv[1]](sys.argv[2])
