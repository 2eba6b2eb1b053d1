"""Long checks of the tools' figures, which scripts/release runs and a plain make bench does not."""
import subprocess
from statistics import median

from cases import CASES, RUN, Case, profiled
from fields import write_maps
from harness import finish, on_all_cores, result, run, show
from promises import advice, rewritten, write_files

SAMPLES_PER_S = 499
RUNS = 3
WAITING = ("remote", "filled_first")


def codec_sizes(path: str) -> None:
    rows = result(f"chunk --file {path} --dataset temp --codecs")["results"]
    reals = on_all_cores(lambda row: rewritten(path, f"--no-verify --filter {row['name']}"), rows)

    errors = [row["stored_bytes"] / real["stored_bytes"] - 1 for row, real in zip(rows, reals)]
    worst = max(range(len(rows)), key=lambda i: abs(errors[i]))
    show(f"{path}: worst size of {len(rows)} codecs, {rows[worst]['name']} (% off)",
         100 * abs(errors[worst]), most=10)


def share_by_perf(case: Case) -> float:
    """Of the elapsed time, in stacks that have HDF5. A program that waits does so there."""
    # perf must start the program itself: after a second exec, it fails to unwind libc's frames.
    run(f"{RUN} {case.name} {case.step} perf record -q -e cpu-clock -F {SAMPLES_PER_S}"
        " --call-graph dwarf,32768 -m 64M -o perf.data")
    stacks = subprocess.run("perf script -i perf.data --no-inline -F time,ip,dso".split(),
                            text=True, capture_output=True, check=True).stdout.strip().split("\n\n")

    times = [float(stack.split(":")[0]) for stack in stacks]
    elapsed_s = max(times) - min(times)
    inside_s = sum("libhdf5" in stack for stack in stacks) / SAMPLES_PER_S
    if case.name in WAITING:
        inside_s += elapsed_s - len(stacks) / SAMPLES_PER_S
    return inside_s / elapsed_s


def share_in_hdf5(case: Case) -> None:
    run(f"{RUN} {case.name} make")
    summaries = [profiled(case)["summary"] for _ in range(RUNS)]

    # Processes side by side have more time than the run.
    ours = median(summary["hdf5_share"] for summary in summaries)
    wholes = median(summary["whole_s"] / summary["elapsed_s"] for summary in summaries)
    perfs = median(share_by_perf(case) for _ in range(RUNS)) / wholes
    show(f"{case.name}: {ours:.0%} in HDF5, and {perfs:.0%} by perf; points apart",
         100 * abs(ours - perfs), most=10)


for written in write_files():
    codec_sizes(written)
advice(write_maps("long.nc", steps=2000), "--window :,1,1")

for each in CASES:
    if "fixed" in each.findings:
        share_in_hdf5(each)
finish()
