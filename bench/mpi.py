"""The MPI engines beside plain loops, at two ranks, and the cost of merging many ranks."""
import itertools
import os
from functools import partial

from harness import BUILD, finish, ratios, result, run, show

MPIRUN = ("mpirun --allow-run-as-root --oversubscribe -n 2"
          " --mca pml ob1 --mca btl self,vader --mca oob_tcp_if_include lo")
PARALLEL = BUILD if os.path.exists(f"{BUILD}/bench/programs/loop_mpi") else f"{BUILD}/mpi"


def ours(engine: str, mode: str) -> float:
    collective = "--collective" if mode == "collective" else ""
    report = result(f"{MPIRUN} {PARALLEL}/bin/iopipe --size 512M --op write --runs 6"
                    f" --engine {engine} {collective}")
    return float(report["results"][0]["median_bytes_per_s"])


def plain(engine: str, mode: str) -> float:
    return float(run(f"{MPIRUN} {PARALLEL}/bench/programs/loop_mpi {engine} {mode}"))


def merging(ranks: int) -> float:
    return float(run(f"{BUILD}/tests/unit/ranks {ranks}"))


show("merging 100,000 ranks (s)", merging(100000))
show("merging 100,000 ranks: time over that for a tenth",
     ratios(4, partial(merging, 100000), partial(merging, 10000)), most=12)

for case in itertools.product(("mpiio", "hdf5"), ("independent", "collective")):
    show(f"{', '.join(case)}: bandwidth over a plain loop's",
         ratios(5, partial(ours, *case), partial(plain, *case)), least=0.95)
finish()
