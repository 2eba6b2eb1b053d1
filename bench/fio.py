"""iopipe beside fio at the same settings. Each makes a new file of 512 MiB and works on it for a second.

iopipe asks for huge pages for large buffers, which halves the cost of direct I/O on some machines, so fio is
given them too, and a buffer aligned to one. The device's own counters confirm that direct requests reached it.
"""
import json
import os
from functools import partial
from statistics import median
from harness import finish, in_turns, result, run, show

CASES = [(engine, direct, order, op, request)
         for engine, direct in (("aio", True), ("posix", True), ("posix", False))
         for order, op, request in (("random", "read", "4k"), ("seq", "read", "1M"), ("seq", "write", "1M"))]


def device_bytes(op: str) -> int:
    device = os.stat(".").st_dev
    with open(f"/sys/dev/block/{os.major(device)}:{os.minor(device)}/stat", encoding="ascii") as counters:
        return 512 * int(counters.read().split()[2 if op == "read" else 6])


def ours(engine: str, direct: bool, order: str, op: str, request: str) -> tuple[float, float]:
    """Bytes per second, and CPU seconds per request."""
    before = device_bytes(op)
    row = result(f"iopipe --size 512M --engine {engine} --depth 32 --order {order} --op {op} --request {request}"
                 f" --runs 1 --time 1 {'--direct' * direct}")["results"][0]
    assert (row["path"] == "device") == direct and (not direct or device_bytes(op) - before >= row["bytes"]), row
    return row["bytes_per_s"], (row["user_s"] + row["system_s"]) / row["calls"]


def theirs(engine: str, direct: bool, order: str, op: str, request: str) -> tuple[float, float]:
    common = "env GLIBC_TUNABLES=glibc.malloc.hugetlb=1 fio --name=job --filename=fio.data --size=512M --output-format=json"
    run(f"{common} --rw=write --bs=1M --end_fsync=1 --fallocate=none")
    how = "libaio --iodepth=32" if engine == "aio" else "psync"
    job = json.loads(run(f"{common} --ioengine={how} --direct={int(direct)} --invalidate={int(direct)} --bs={request}"
                         f" --rw={'rand' * (order == 'random')}{op} --iomem_align=2m --time_based --runtime=1 --unlink=1"))["jobs"][0]
    return job[op]["bw_bytes"], (job["usr_cpu"] + job["sys_cpu"]) / 100 * job["job_runtime"] / 1e3 / job[op]["total_ios"]


for case in CASES:
    runs = in_turns(9, partial(ours, *case), partial(theirs, *case))
    name = f"{case[0]} {'direct' if case[1] else 'cached'}, {case[4]} {case[2]} {case[3]}"
    show(f"{name} ({median(a[0] for a, _ in runs) / 1e9:.2f} GB/s): bandwidth over fio's", median(a[0] / b[0] for a, b in runs), least=0.95)
    show(f"{name}: CPU per request over fio's", median(a[1] / b[1] for a, b in runs), most=0.8, aim=True)
finish()
