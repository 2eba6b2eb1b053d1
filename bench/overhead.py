"""overhead's own cost in experiments, and the audit beside h5stat."""
from functools import partial
import h5py
import numpy
from harness import finish, median_ratio, peak_mib, seconds, show


def experiment(chunks: int) -> str:
    return f"overhead forward --chunks {chunks}"


def write_datasets(count: int) -> str:
    with h5py.File(f"{count}-datasets.h5", "w") as file:
        for i in range(count):
            file.create_dataset(f"g{i % 100}/d{i}", data=numpy.zeros(100), chunks=(30,) if i % 2 else None)
        return str(file.filename)


def write_chunks(count: int, compression: int = 0) -> str:
    with h5py.File(f"{count}-chunks{'-gzip' * compression}.h5", "w") as file:
        dataset = file.create_dataset("x", (count,), "i4", chunks=(1,), compression=compression or None)
        for start in range(0, count, 10000):
            dataset[start:start + 10000] = 1
        return str(file.filename)


for size in (100000, 1000000):
    show(f"{size:,} chunks (s)", seconds(experiment(size)))
    show(f"{size:,} chunks (MiB)", peak_mib(experiment(size)))
    show(f"{size:,} chunks: time over that of a bare loop of the same calls",
         median_ratio(7, partial(seconds, experiment(size)), partial(seconds, f"fill {size}")), most=1.1)

for write, large in ((write_datasets, 10000), (write_chunks, 1000000), (partial(write_chunks, compression=1), 1000000)):
    tenth, whole = write(large // 10), write(large)
    audit = partial(seconds, f"overhead --file {whole}")
    show(f"audit of {whole} (s)", audit())
    show(f"audit of {whole}: time over h5stat's", median_ratio(9, audit, partial(seconds, f"h5stat {whole}")), most=1)
    show(f"audit of {whole}: time over that for a tenth", median_ratio(5, audit, partial(seconds, f"overhead --file {tenth}")), most=12)
finish()
