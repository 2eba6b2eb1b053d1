"""h5rewrite --auto beside h5repack, nccopy and ptrepack, and the audit's forecast of it."""
import os
import subprocess
from collections.abc import Callable
from functools import partial

import h5py
import numpy
import pandas
from fields import frames
from harness import finish, in_turns, peak_mib, result, seconds, show

RIVALS = {
    "h5repack": "h5repack -f SHUF -f GZIP=4 {} out.h5",
    "nccopy": "nccopy -d4 -s {} out.h5",
    "ptrepack": "ptrepack --propindexes --complib zlib --complevel 4 {}:/ out.h5:/",
}
random = numpy.random.default_rng(1)


def write_tables(path: str) -> None:
    hours = pandas.date_range("1984-01-01", periods=192_000, freq="h")
    with pandas.HDFStore(path, "w") as store:
        for number in range(24):
            values = random.gamma(2, 1, len(hours) // 24).round(2).repeat(24).astype("f4")
            store.put(f"series/s{number:03}", pandas.Series(values, hours), format="table")


def write_frames(path: str) -> None:
    with h5py.File(path, "w") as file:
        file.create_dataset("entry/data/data", data=frames()[:64], chunks=(1, 1024, 1024))


def write_sparse(path: str) -> None:
    """Counts of 20,000 genes in 10,000 cells, in compressed rows."""
    chances = numpy.arange(1, 20001) ** -0.6
    chances = random.permutation(chances * 1500 / chances.sum())
    rows = [numpy.flatnonzero(random.random(chances.size) < chances) for _ in range(10000)]

    with h5py.File(path, "w") as file:
        file["X/indptr"] = numpy.cumsum([0, *map(len, rows)])
        file["X/indices"] = numpy.concatenate(rows).astype("i4")
        file["X/data"] = random.geometric(0.5, file["X/indices"].size).astype("f4")


def write_traces(path: str) -> None:
    with h5py.File(path, "w") as file:
        for number in range(10000):
            trace = random.integers(-3, 4, 2000).cumsum().astype("i4")
            file.create_dataset(f"run{number // 100}/trace{number % 100}", data=trace)


def dataset_names(path: str) -> set[str]:
    names: set[str] = set()
    with h5py.File(path) as file:
        file.visititems(lambda name, item: names.add(name) if hasattr(item, "shape") else None)
    return names


def timed_anew(command: str) -> float:
    if os.path.exists("out.h5"):
        os.remove("out.h5")
    os.sync()  # the rivals leave their writing to the next command
    return seconds(command)


def try_rivals(title: str, path: str) -> dict[str, tuple[float, int]]:
    """The seconds and bytes of each that keeps every dataset, and compresses."""
    tried = {}
    for name, command in RIVALS.items():
        took_s = timed_anew(command.format(path))
        if dataset_names(path) - dataset_names("out.h5"):
            print(f"{title}: {name} leaves datasets out")
        elif os.path.getsize("out.h5") > 0.9 * os.path.getsize(path):
            print(f"{title}: {name} does not compress it")
        else:
            tried[name] = took_s, os.path.getsize("out.h5")
    return tried


def race(title: str, write: Callable[[str], None], least: float) -> None:
    write("in.h5")
    tried = try_rivals(title, "in.h5")
    fastest = min(tried, key=lambda name: tried[name])
    ours = partial(timed_anew, "h5rewrite --auto in.h5 out.h5")

    rounds = in_turns(6, ours, partial(timed_anew, RIVALS[fastest].format("in.h5")))
    ours_s = show(f"{title}: --auto (s)", [ours_s for ours_s, _ in rounds])
    show(f"{title}: speed over {fastest}'s", [theirs / own for own, theirs in rounds], least=least)

    ours()
    size = os.path.getsize("out.h5")
    forecast = result("overhead --file in.h5")["files"][0]["shrunk"]
    show(f"{title}: size over the original's", size / os.path.getsize("in.h5"))
    show(f"{title}: size over the smallest rival's",
         size / min(size for _, size in tried.values()), most=1.02)
    show(f"{title}: forecast size over the real", forecast["file_bytes"] / size, 0.9, 1.1)
    show(f"{title}: forecast time over the real", forecast["rewrite_s"] / ours_s, 0.5, 2)
    show(f"{title}: audit (s)", seconds("overhead --file in.h5"))


def huge_audit() -> None:
    """The file is sparse, but for a tenth of the frames in its first gigabytes."""
    creation = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    creation.set_chunk((1, 512, 512))
    creation.set_alloc_time(h5py.h5d.ALLOC_TIME_EARLY)
    creation.set_fill_time(h5py.h5d.FILL_TIME_NEVER)

    with h5py.File("huge.h5", "w") as file:
        space = h5py.h5s.create_simple((100000, 512, 512))
        h5py.h5d.create(file.id, b"x", h5py.h5t.IEEE_F32LE, space, creation)
        for frame in range(0, 2000, 10):
            file["x"][frame] = random.random((512, 512))

    subprocess.run(["dd", "if=huge.h5", "iflag=nocache", "count=0", "status=none"], check=True)
    show("audit of 105 GB (s)", seconds("overhead --file huge.h5"), most=10)
    show("audit of 105 GB (MiB)", peak_mib("overhead --file huge.h5"))


race("pandas tables", write_tables, least=3)
race("detector images", write_frames, least=3)
race("sparse matrix", write_sparse, least=3)
race("10,000 small datasets", write_traces, least=1)
huge_audit()
finish()
