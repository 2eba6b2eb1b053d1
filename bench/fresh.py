"""iopipe --fresh beside fio on a new file, with no space set aside for it beforehand.

Each side makes and writes one file of 512 MiB, and the last one has been removed and synced. fio
gets buffers like ours, as in fio.py.
"""
import json
import os
from functools import partial
from statistics import median

from harness import BUILD, finish, in_turns, result, run, show

FIO = (f"env LD_PRELOAD={BUILD}/tests/shims/huge_buffers.so fio --name=job --filename=fio.data"
       " --size=512M --output-format=json --rw=write --bs=1M --fallocate=none --create_on_open=1")

SECONDS_FOR_EACH_CASE = 6

# The options of each side.
CASES = {
    "posix, into the page cache": ("--engine posix", "--ioengine=psync"),
    "posix, synced": ("--engine posix --sync", "--ioengine=psync --end_fsync=1"),
    "posix, direct": ("--engine posix --direct", "--ioengine=psync --direct=1"),
    "aio, depth 32": ("--engine aio", "--ioengine=libaio --iodepth=32 --direct=1"),
}


def ours(options: str) -> float:
    os.sync()
    return float(result(f"iopipe --size 512M --op write --runs 1 {options}")
                 ["results"][0]["bytes_per_s"])


def theirs(options: str) -> float:
    os.sync()
    rate = float(json.loads(run(f"{FIO} {options}"))["jobs"][0]["write"]["bw_bytes"])

    os.sync()
    os.remove("fio.data")
    return rate


for name, (our_options, their_options) in CASES.items():
    runs = in_turns(SECONDS_FOR_EACH_CASE, partial(ours, f"{our_options} --fresh"),
                    partial(theirs, their_options), partial(ours, our_options))

    show(f"{name} ({median(run[0] for run in runs) / 1e9:.2f} GB/s): bandwidth over fio's",
         [fresh / fios for fresh, fios, _ in runs], least=0.9, most=1.1)
    show(f"{name}: overwriting over fresh", [over / fresh for fresh, _, over in runs])
finish()
