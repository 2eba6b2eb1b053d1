"""iopipe beside fio at the same settings. Each works for a quarter second on a new file of 256 MiB.

iopipe asks for huge pages for large buffers, which halves the cost of direct I/O on some machines,
so fio is given them too, and a buffer aligned to one. The device's own counters confirm that direct
requests reached it.
"""
import json
import os
from functools import partial
from statistics import median
from typing import NamedTuple

from harness import BUILD, finish, in_turns, result, run, show

FIO = (f"env LD_PRELOAD={BUILD}/tests/shims/huge_buffers.so"
       " fio --name=job --filename=fio.data --size=256M --output-format=json")
SECTOR_BYTES = 512
SECONDS_FOR_EACH_CASE = 8


class Case(NamedTuple):
    engine: str
    direct: bool
    order: str
    op: str
    request: str


class Figures(NamedTuple):
    bytes_per_s: float
    cpu_s_per_request: float


PATHS = [("aio", True), ("posix", True), ("posix", False)]
ACCESSES = [("random", "read", "4k"), ("seq", "read", "1M"), ("seq", "write", "1M")]
CASES = [Case(*path, *access) for path in PATHS for access in ACCESSES]


def device_bytes(op: str) -> int:
    device = os.stat(".").st_dev
    path = f"/sys/dev/block/{os.major(device)}:{os.minor(device)}/stat"
    with open(path, encoding="ascii") as counters:
        return SECTOR_BYTES * int(counters.read().split()[2 if op == "read" else 6])


def ours(case: Case) -> Figures:
    before = device_bytes(case.op)
    row = result(f"iopipe --size 256M --engine {case.engine} --depth 32 --order {case.order}"
                 f" --op {case.op} --request {case.request} --runs 1 --time 0.25"
                 f" {'--direct' * case.direct}")["results"][0]

    assert (row["path"] == "device") == case.direct, row
    assert not case.direct or device_bytes(case.op) - before >= row["bytes"], row
    return Figures(row["bytes_per_s"], (row["user_s"] + row["system_s"]) / row["calls"])


def theirs(case: Case) -> Figures:
    run(f"{FIO} --rw=write --bs=1M --end_fsync=1 --fallocate=none")

    engine = "libaio --iodepth=32" if case.engine == "aio" else "psync"
    direct = int(case.direct)
    job = json.loads(run(
        f"{FIO} --ioengine={engine} --direct={direct} --invalidate={direct} --bs={case.request}"
        f" --rw={'rand' * (case.order == 'random')}{case.op}"
        " --time_based --runtime=250ms --unlink=1"))["jobs"][0]

    cpu_s = (job["usr_cpu"] + job["sys_cpu"]) / 100 * job["job_runtime"] / 1e3
    return Figures(job[case.op]["bw_bytes"], cpu_s / job[case.op]["total_ios"])


def compare(case: Case) -> None:
    runs = in_turns(SECONDS_FOR_EACH_CASE, partial(ours, case), partial(theirs, case))

    path = "direct" if case.direct else "cached"
    name = f"{case.engine} {path}, {case.request} {case.order} {case.op}"
    rate = median(a.bytes_per_s for a, _ in runs)

    show(f"{name} ({rate / 1e9:.2f} GB/s): bandwidth over fio's",
         [a.bytes_per_s / b.bytes_per_s for a, b in runs], least=0.95)

    # A posix request is all the kernel's work, so it can only be level with fio's.
    cpu_aim = 1.05 if case.engine == "posix" else 0.8
    show(f"{name}: CPU per request over fio's",
         [a.cpu_s_per_request / b.cpu_s_per_request for a, b in runs], most=cpu_aim, aim=True)


for each in CASES:
    compare(each)
finish()
