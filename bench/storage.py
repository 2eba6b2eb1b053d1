"""Predictions for slow storage beside real reads from a range server that delays each request.

The server answers no sooner than the latency and the bandwidth allow; what HTTP itself takes on
the loopback comes on top, and counts as error.
"""
import multiprocessing
import os
import sys
import time

import h5py

sys.path.insert(0, os.path.join(os.path.dirname(os.path.abspath(__file__)), "../tests"))
import remote
from harness import finish, show

LATENCY_S = 0.02
BYTES_PER_S = 1e8
STORAGE = ["--latency", f"{LATENCY_S}s", "--bandwidth", f"{BYTES_PER_S:.0f}"]
SHORT_S = 1  # a read under this is the median of three
TOP = os.getcwd()


def listing_seconds(read: remote.Prediction) -> float:
    """An audit gives the time of the requests alone, and not what Python takes over each object."""
    begun = time.perf_counter()
    with h5py.File(read.path, **read.options) as file:
        exec(read.code, {"f": file, "h5py": h5py})
    return time.perf_counter() - begun


def real_reads(case: str, read: remote.Prediction) -> dict[str, tuple[int, float]]:
    """The requests and the seconds, for each way to the server."""
    os.chdir(f"{TOP}/{case}")
    count = 3 if read.seconds < SHORT_S else 1

    with remote.serving(LATENCY_S, BYTES_PER_S) as server:
        return {through: sorted(server.read(read, through) for _ in range(count))[count // 2]
                for through in ("ros3", "file object")}


def compare(case: str, read: remote.Prediction, real: dict[str, tuple[int, float]]) -> None:
    os.chdir(f"{TOP}/{case}")

    for through, (requests, seconds) in real.items():
        if read.code == remote.LIST_ALL:
            seconds -= listing_seconds(read)

        title = f"{case}, {read.name}, {through}"
        show(f"{title}: predicted over {requests} requests", read.requests / requests, 0.9, 1.1)
        show(f"{title}: predicted over {seconds:.2f} s", read.seconds / seconds, 0.75, 1.25)


def predict(case: str) -> tuple[remote.Prediction, remote.Prediction]:
    os.mkdir(f"{TOP}/{case}")
    os.chdir(f"{TOP}/{case}")
    before, after = remote.CASES[case](STORAGE)
    return before, after


befores, afters = zip(*map(predict, remote.CASES))

# The long reads only wait, each for a server of its own, so they can do that side by side.
with multiprocessing.get_context("fork").Pool(len(befores)) as pool:
    real_befores = pool.starmap(real_reads, zip(remote.CASES, befores), chunksize=1)

for name, slow, real_slow, advised in zip(remote.CASES, befores, real_befores, afters):
    real_advised = real_reads(name, advised)
    compare(name, slow, real_slow)
    compare(name, advised, real_advised)
    show(f"{name}: the advice cuts the requests by",
         real_slow["file object"][0] / real_advised["file object"][0], least=10)
finish()
