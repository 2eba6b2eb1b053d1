"""Readers of files on a range server, and what the tools predict for them.

Each case makes a file, asks a tool, follows its advice, and gives the reads before and after.
tests/fixes/storage.py checks their requests, and bench/storage.py their times.
"""
import contextlib
import http.client
import io
import json
import os
import re
import shlex
import subprocess
import sys
import time
from typing import NamedTuple

import h5py
import numpy

os.environ["no_proxy"] = "127.0.0.1"
rng = numpy.random.default_rng(1)

LIST_ALL = """def list_all(group):
    return [list_all(item) if isinstance(item, h5py.Group) else item.shape
            for item in group.values()]
list_all(f)"""
READ_TERMS = "[(term['weights'][:], term['wires'][:]) for term in f['terms'].values()]"


class Prediction(NamedTuple):
    name: str
    path: str
    options: dict  # of h5py.File
    code: str  # that reads f
    requests: float
    seconds: float


class RangeFile(io.RawIOBase):
    """A file object that makes a request for each read, as fsspec's does with no cache."""

    def __init__(self, port, path):
        self.connection = http.client.HTTPConnection("127.0.0.1", port)
        self.path, self.size, self.at = path, os.path.getsize(path), 0

    def seek(self, offset, whence=0):
        self.at = offset + (0, self.at, self.size)[whence]
        return self.at

    def tell(self):
        return self.at

    def readinto(self, buffer):
        wanted = f"bytes={self.at}-{self.at + len(buffer) - 1}"
        self.connection.request("GET", "/" + self.path, headers={"Range": wanted})
        got = self.connection.getresponse().readinto(memoryview(buffer).cast("B"))
        self.at += got
        return got


class Server:
    def __init__(self, port):
        self.port = port

    @staticmethod
    def requests():
        """So far, without ros3's one HEAD for each open."""
        with open("served", encoding="ascii") as log:
            return sum(int(line) > 0 for line in log.readlines()[1:])

    def read(self, prediction, through):
        """The requests and the seconds that it really takes."""
        earlier, begun = self.requests(), time.perf_counter()
        if through == "ros3":
            file = h5py.File(f"http://127.0.0.1:{self.port}/{prediction.path}", driver="ros3",
                             **prediction.options)
        else:
            file = h5py.File(RangeFile(self.port, prediction.path), **prediction.options)

        with file:
            exec(prediction.code, {"f": file, "h5py": h5py, "numpy": numpy})
        seconds = time.perf_counter() - begun
        return self.requests() - earlier, seconds


@contextlib.contextmanager
def serving(latency_s, bytes_per_s):
    script = os.path.join(os.path.dirname(os.path.abspath(__file__)), "range_server.py")
    with open("served", "w", encoding="ascii") as log, subprocess.Popen(
            [sys.executable, script, str(latency_s), str(bytes_per_s)], stdout=log) as server:
        try:
            while not os.path.getsize("served") and server.poll() is None:
                time.sleep(0.01)
            with open("served", encoding="ascii") as printed:
                yield Server(int(printed.readline()))
        finally:
            server.kill()


def run(command):
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, f"{command}: exit {done.returncode}\n{done.stderr}"


def result(tool, *arguments):
    run([tool, "--save", "result.json", *arguments])
    with open("result.json", encoding="utf-8") as saved:
        return json.load(saved)


def follow(fix, path):
    """Runs the fix's command, if it has one. Gives the file to read, and h5py's options."""
    for line in fix.split("\n"):
        if line.startswith("h5rewrite "):
            run(["sh", "-c", line])
            path = shlex.split(line)[-1]

    (line,) = [line for line in fix.split("\n") if line.startswith("f = h5py.File(")]
    names = {"h5py": h5py, "path": path}
    exec(line, names)
    with names["f"] as opened:
        assert opened.filename == path, fix
    return path, {key: eval(value) for key, value in re.findall(r"(\w+)=([\d.]+)", line)}


def cure_of(report, path):
    """The path and options after its small-requests finding, and the requests and seconds."""
    (finding,) = [found for found in report["findings"] if found["code"] == "small-requests"]
    requests, time_taken, unit = re.search(r"they are about ([\d,]+), and take ([\d.]+) (\w+)",
                                           finding["message"]).groups()
    return (*follow(finding["fix"], path), int(requests.replace(",", "")),
            float(time_taken) * {"s": 1, "ms": 1e-3}[unit])


def small_datasets(path, terms, **options):
    with h5py.File(path, "w", **options) as file:
        for i in range(terms):
            term = file.create_group(f"terms/{i}")
            term["weights"], term["wires"] = rng.random(200), numpy.arange(8)
            term.attrs["order"] = i
    return path


def chunked(path, shape, libver=None, stored=None, **options):
    values = numpy.round(numpy.cumsum(rng.normal(size=shape), axis=-1) * 16).astype("f4")
    with h5py.File(path, "w", libver=libver) as file:
        file["model/time"] = numpy.arange(shape[0])
        dataset = file.create_dataset("model/x", shape, "f4", **options)
        dataset[:stored] = values[:stored]
    return path


def interleaved(path):
    """Sixteen datasets that grow together, in a file that has pages."""
    with h5py.File(path, "w", **PAGED) as file:
        datasets = [file.create_dataset("model/" + name, (300, 250), "f4", chunks=(1, 250))
                    for name in "ijklmnopqrstuvwx"]
        for step in range(300):
            for dataset in datasets:
                dataset[step] = step
            file.flush()
    return path


def labelled_images(path):
    with h5py.File(path, "w") as file:
        for i in range(150):
            file[f"s{i}/image"], file[f"s{i}/label"] = numpy.ones((370, 370), "u1"), i
    return path


def audited(storage, path):
    report = result("overhead", "--file", path, *storage)
    (totals,) = report["files"]
    copy, options, requests, seconds = cure_of(report, path)

    return [Prediction("as it is", path, {}, LIST_ALL, totals["requests"], totals["predicted_s"]),
            Prediction("advised", copy, options, LIST_ALL, requests, seconds)]


def write_program(path, options, code):
    with open("program.py", "w", encoding="utf-8") as program:
        program.write(f"import h5py, numpy\nf = h5py.File({path!r}, **{options})\n{code}\n")
    return [sys.executable, "program.py"]


def profile(storage, name, path, options, code):
    """Python's own start is left out of the time."""
    report = result("h5prof", *storage, "--", *write_program(path, options, code))
    predicted = report["summary"]["storage"]

    begun = time.perf_counter()
    run([sys.executable, "-c", "import h5py, numpy"])
    seconds = predicted["predicted_s"] - (time.perf_counter() - begun)
    return report, Prediction(name, path, options, code, predicted["requests"], seconds)


def profiled(storage, path, code):
    report, before = profile(storage, "as it is", path, {}, code)
    copy, options, requests, seconds = cure_of(report, path)

    # The finding's time is that of the requests alone.
    other_s = before.seconds - report["summary"]["time"]["io_s"]
    return [before, Prediction("advised", copy, options, code, requests, seconds + other_s)]


def from_advice(advice, path, code):
    def predicted(name, setting, path, options):
        (pattern,) = advice[setting]["patterns"]
        return Prediction(name, path, options, code, pattern["requests"], pattern["predicted_s"])

    # Where the file has pages already, it is the advice with no rewrite that is checked.
    best = "rechunk" if advice["rechunk"] and "page_bytes" not in advice["cache"] else "cache"

    # The tool's HDF5 may have another default cache than the reader's.
    present = {"rdcc_nbytes": advice["present"]["bytes"],
               "rdcc_nslots": advice["present"]["slots"]}
    return [predicted("as it is", "present", path, present),
            predicted("advised", best, *follow(advice[best]["fix"], path))]


def advised(storage, path, window, code, *options):
    report = result("chunk", "--file", path, "--dataset", "/model/x", "--window", window,
                    *options, *storage)
    return from_advice(report["advice"], path, f"d = f['model/x']\n{code}")


def traced(storage, path, code):
    code = f"d = f['model/x']\n{code}"
    run(["h5prof", "--trace", "reads.trace", "--", *write_program(path, {}, code)])
    return from_advice(result("chunk", "--trace", "reads.trace", *storage)["advice"], path, code)


FRAMES = "[d[i] for i in range(len(d))]"
SERIES = "[d[:, 0, x] for x in range(3)]"
SCATTERED = "[d[i] for i in numpy.random.default_rng(2).permutation(len(d))[:60]]"
PAGED = {"libver": "v110", "fs_strategy": "page", "fs_page_size": 1 << 18}

CASES = {
    "listing": lambda on: audited(on, small_datasets("a.h5", 60)),
    "listing-new-format": lambda on: audited(on, small_datasets("a.h5", 150, libver="latest")),
    "listing-paged": lambda on: audited(on, small_datasets("a.h5", 100, **PAGED)),
    "program": lambda on: profiled(on, small_datasets("a.h5", 60), READ_TERMS),
    "program-on-chunks": lambda on: profiled(
        on, chunked("a.h5", (50, 100, 400), chunks=(1, 10, 400)), f"d = f['model/x']\n{FRAMES}"),
    "program-on-labels": lambda on: profiled(
        on, labelled_images("a.h5"), "[sample['label'][()] for sample in f.values()]"),
    "own-pages": lambda on: advised(on, interleaved("a.h5"), "1,:", FRAMES),
    "frames": lambda on: advised(
        on, chunked("a.h5", (50, 100, 400), chunks=(1, 10, 400)), "1,:,:", FRAMES),
    "frames-gzip": lambda on: advised(
        on, chunked("a.h5", (60, 200, 400), chunks=(1, 50, 200), compression="gzip"), "1,:,:",
        FRAMES, "--memory", "4M"),
    "series": lambda on: advised(
        on, chunked("a.h5", (150, 64, 256), chunks=(1, 8, 256), compression="gzip"), ":,1,1",
        SERIES, "--count", "3"),
    "series-growing": lambda on: advised(
        on, chunked("a.h5", (300, 64, 64), "latest", chunks=(1, 16, 64), maxshape=(None, 64, 64)),
        ":,1,1", SERIES, "--count", "3"),
    "holes": lambda on: advised(
        on, chunked("a.h5", (200, 100, 100), stored=60, chunks=(1, 20, 100)), "1,:,:", FRAMES),
    "trace": lambda on: traced(
        on, chunked("a.h5", (400, 64, 64), chunks=(1, 16, 64), compression="gzip"), SCATTERED),
}
