"""The sizes and times that chunk --codecs and --advise promise, beside real rewrites."""
import os
import threading
from typing import Any

import h5py
import numpy

from fields import write_maps
from harness import finish, on_all_cores, result, seconds, show

RANDOM = numpy.random.default_rng(1)


def write(path: str, shape: tuple[int, ...], chunk: tuple[int, ...], frame: Any) -> str:
    with h5py.File(path, "w") as file:
        dataset = file.create_dataset("temp", shape, frame(0).dtype, chunks=chunk,
                                      compression="gzip", compression_opts=1)
        for step in range(shape[0]):
            dataset[step] = frame(step)
    return path


def detector_frame(step: int) -> Any:
    """Mostly dark, with a bright frame now and then."""
    return RANDOM.poisson(200 if step % 23 == 7 else 0.02, (512, 512)).astype("u2")


def masked_frame(step: int) -> Any:
    """Noise over a region that grows, and one value elsewhere."""
    frame = numpy.full((600, 600), -999.0)
    frame[:2 + 5 * step] = numpy.round(RANDOM.normal(20, 3, (2 + 5 * step, 600)), 2)
    return frame


def rewritten(path: str, change: str) -> dict[str, Any]:
    copy = f"copy{threading.get_ident()}"
    report = result(f"h5rewrite --dataset temp {change} {path} {copy}")
    os.remove(copy)

    row: dict[str, Any] = next(row for row in report["results"] if row["name"] == "/temp")
    return row


def codecs(path: str) -> None:
    command = f"chunk --file {path} --dataset temp --codecs"
    show(f"{path}: --codecs (s)", seconds(f"{command} --save codecs.json"), most=12)

    rows = result("chunk --load codecs.json")["results"]
    reals = on_all_cores(lambda row: rewritten(path, f"--no-verify --filter {row['name']}"), rows)
    errors = [row["stored_bytes"] / real["stored_bytes"] - 1 for row, real in zip(rows, reals)]
    worst = max(range(len(rows)), key=lambda i: abs(errors[i]))
    show(f"{path}: worst size of {len(rows)} codecs, {rows[worst]['name']} (% off)",
         100 * abs(errors[worst]), most=10)


def advice(path: str, windows: str) -> None:
    command = f"chunk --file {path} --dataset temp {windows} --memory 8MiB --advise"
    promised = result(command)["advice"]["rechunk"]
    chunk = "x".join(map(str, promised["chunk"]))
    real = rewritten(path, f"--chunk {chunk}")

    show(f"{path} in {chunk}: promised size over the real one",
         promised["stored_bytes"] / real["stored_bytes"], least=0.9, most=1.1)
    show(f"{path} in {chunk}: promised time over the real one",
         promised["rewrite_s"] / real["elapsed_s"])


for name in [write_maps("maps.nc"),
             write("detector.h5", (600, 512, 512), (1, 512, 512), detector_frame),
             write("masked.h5", (110, 600, 600), (1, 300, 300), masked_frame)]:
    codecs(name)
    advice(name, "--window :,1,1")
    advice(name, "--window :,16,16 --pattern random --count 100")

advice(write_maps("long.nc", steps=2000), "--window :,1,1")
finish()
