"""Predictions for slow storage beside real reads from a range server that delays each request.

The server answers no sooner than the latency and the bandwidth allow; what HTTP itself takes on
the loopback comes on top, and counts as error.
"""
import os
import sys
import tempfile
import time

import h5py

sys.path.insert(0, os.path.join(os.path.dirname(os.path.abspath(__file__)), "../tests"))
import remote
from harness import finish, show

LATENCY_S = 0.02
BYTES_PER_S = 1e8
STORAGE = ["--latency", f"{LATENCY_S}s", "--bandwidth", f"{BYTES_PER_S:.0f}"]
SHORT_S = 1  # a read under this is the median of three


def listing_seconds(read: remote.Prediction) -> float:
    """An audit gives the time of the requests alone, and not what Python takes over each object."""
    begun = time.perf_counter()
    with h5py.File(read.path, **read.options) as file:
        exec(read.code, {"f": file, "h5py": h5py})
    return time.perf_counter() - begun


def compare(name: str, server: remote.Server, read: remote.Prediction, through: str) -> int:
    runs = sorted(server.read(read, through) for _ in range(3 if read.seconds < SHORT_S else 1))
    requests, seconds = runs[len(runs) // 2]
    if read.code == remote.LIST_ALL:
        seconds -= listing_seconds(read)

    title = f"{name}, {read.name}, {through}"
    show(f"{title}: predicted over {requests} requests", read.requests / requests, 0.9, 1.1)
    show(f"{title}: predicted over {seconds:.2f} s", read.seconds / seconds, 0.75, 1.25)
    return requests


def check(name: str) -> None:
    before, after = remote.CASES[name](STORAGE)

    with remote.serving(LATENCY_S, BYTES_PER_S) as server:
        for through in "ros3", "file object":
            cut = compare(name, server, before, through) / compare(name, server, after, through)
        show(f"{name}: the advice cuts the requests by", cut, least=10)


for case in remote.CASES:
    with tempfile.TemporaryDirectory(dir=".") as folder:
        os.chdir(folder)
        check(case)
        os.chdir("..")
finish()
