"""The files that the benchmarks of rewriting start from."""
from typing import Iterator

import netCDF4
import numpy

SHAPE = (240, 360, 720)
NOISE_SEED = 1


def maps_values(steps: int = SHAPE[0]) -> Iterator[numpy.ndarray]:
    """Smooth fields with a little noise, kept to 1/64."""
    latitude, longitude = numpy.meshgrid(numpy.linspace(-1.5, 1.5, SHAPE[1]),
                                         numpy.linspace(0, 6.3, SHAPE[2]), indexing="ij")
    random = numpy.random.default_rng(NOISE_SEED)

    for step in range(steps):
        waves = 8 * numpy.sin(5 * longitude + step / 9) * numpy.cos(7 * latitude - step / 17)
        noise = random.normal(0, 0.08, latitude.shape)
        yield numpy.round((250 + 45 * numpy.cos(latitude) + waves + noise) * 64) / 64


def write_maps(path: str, chunk: tuple[int, ...] = (1, 360, 720), steps: int = SHAPE[0]) -> str:
    """Those, under shuffle and gzip:4 in netCDF-4."""
    with netCDF4.Dataset(path, "w") as file:
        for name, size in zip(("time", "lat", "lon"), (steps, *SHAPE[1:])):
            file.createDimension(name, size)
        variable = file.createVariable("temp", "f4", ("time", "lat", "lon"), zlib=True,
                                       complevel=4, shuffle=True, chunksizes=chunk)
        variable.set_var_chunk_cache(2**30, 100003, 0.75)

        for step, values in enumerate(maps_values(steps)):
            variable[step] = values
    return path


def frames() -> numpy.ndarray:
    """A detector's counts, which are highest in the middle."""
    distance = numpy.hypot(*numpy.ogrid[-512:512, -512:512])
    rates = 0.3 + 3 * numpy.exp(-(distance / 300) ** 2)
    return numpy.random.default_rng(NOISE_SEED).poisson(rates, (100, *rates.shape)).astype("u2")
