"""overhead's own cost in experiments, and the audit beside h5stat."""
from functools import partial
from typing import Callable

import h5py
import numpy

from harness import finish, in_turns, peak_mib, ratios, seconds, show


def write_datasets(count: int) -> str:
    with h5py.File(f"{count}-datasets.h5", "w") as file:
        for i in range(count):
            chunks = (30,) if i % 2 else None
            file.create_dataset(f"g{i % 100}/d{i}", data=numpy.zeros(100), chunks=chunks)
        return str(file.filename)


def write_chunks(count: int, compression: int = 0) -> str:
    with h5py.File(f"{count}-chunks{'-gzip' * compression}.h5", "w") as file:
        dataset = file.create_dataset("x", (count,), "i4", chunks=(1,),
                                      compression=compression or None)
        for start in range(0, count, 10000):
            dataset[start:start + 10000] = 1
        return str(file.filename)


def experiment(chunks: int, within_s: float) -> None:
    """A single pair can be off by half, so it takes many to resolve a margin of a tenth."""
    command = f"overhead forward --chunks {chunks}"
    ours, bare = partial(seconds, command), partial(seconds, f"fill {chunks}")

    pairs = in_turns(within_s, ours, bare)
    show(f"{chunks:,} chunks (s)", [ours_s for ours_s, _ in pairs])
    show(f"{chunks:,} chunks (MiB)", peak_mib(command))
    show(f"{chunks:,} chunks: time over that of a bare loop of the same calls",
         [ours_s / bare_s for ours_s, bare_s in pairs], most=1.1)


def audit(write: Callable[[int], str], count: int) -> None:
    tenth, whole = write(count // 10), write(count)
    ours = partial(seconds, f"overhead --sample 0 --file {whole}")

    show(f"audit of {whole} (s)", ours())
    show(f"audit of {whole}: time over h5stat's",
         ratios(5, ours, partial(seconds, f"h5stat {whole}")), most=1)
    show(f"audit of {whole}: time over that for a tenth",
         ratios(2, ours, partial(seconds, f"overhead --sample 0 --file {tenth}")), most=12)


experiment(25000, within_s=4)
experiment(250000, within_s=12)

audit(write_datasets, 10000)
audit(write_chunks, 1000000)
audit(partial(write_chunks, compression=1), 1000000)
finish()
