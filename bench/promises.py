"""The time of chunk --codecs, and the sizes and times that --advise promises for a rewrite."""
import os
import threading
from typing import Any

import h5py
import numpy

from fields import write_maps
from harness import finish, result, seconds, show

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


def advice(path: str, windows: str) -> None:
    command = f"chunk --file {path} --dataset temp {windows} --memory 8MiB --advise"
    promised = result(command)["advice"]["rechunk"]
    chunk = "x".join(map(str, promised["chunk"]))
    real = rewritten(path, f"--chunk {chunk}")

    show(f"{path} in {chunk}: promised size over the real one",
         promised["stored_bytes"] / real["stored_bytes"], least=0.9, most=1.1)
    show(f"{path} in {chunk}: promised time over the real one",
         promised["rewrite_s"] / real["elapsed_s"])


def write_files() -> list[str]:
    return [write_maps("maps.nc"),
            write("detector.h5", (600, 512, 512), (1, 512, 512), detector_frame),
            write("masked.h5", (110, 600, 600), (1, 300, 300), masked_frame)]


if __name__ == "__main__":
    for name in write_files():
        show(f"{name}: --codecs (s)", seconds(f"chunk --file {name} --dataset temp --codecs"),
             most=12)
        advice(name, "--window :,1,1")
        advice(name, "--window :,16,16 --pattern random --count 100")
    finish()
