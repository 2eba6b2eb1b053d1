"""The model's exactness and speed, and the time that advice takes."""
import re

from harness import BUILD, finish, on_all_cores, peak_mib, ratios, result, run, seconds, show

CONFIGURATIONS, BATCH = 20000, 1000
THRASHING = ("--shape 8x30x9x717 --type f32 --chunk 4x30x9x717 --filter gzip --window 1x1x1x717"
             " --count 108 --cache 1M")
YEAR = ("chunk --shape 8760x721x1440 --type f32 --chunk 137x23x45 --filter gzip"
        " --window :,1,1 --window 1,:,: --advise")


def speed_up(options: str) -> list[float]:
    def total(how: str, field: str) -> float:
        return float(sum(row[field] for row in result(f"chunk {options} {how}")["results"]))

    return ratios(5, lambda: total("", "elapsed_s"), lambda: total("--model", "model_s"))


def count_exact(first: int) -> int:
    """The program fails if a configuration does not agree."""
    output = run(f"{BUILD}/tests/unit/model {BATCH} {first}")
    return int(re.findall(rf"{BATCH} configurations agree; (\d+)", output)[0])


exact = sum(on_all_cores(count_exact, range(0, CONFIGURATIONS, BATCH)))
show(f"of {CONFIGURATIONS:,} configurations that agree, those with no estimate", exact)

show("model over library, classic sweep", speed_up(""), least=100)
show("model over library, thrashing gzip read", speed_up(THRASHING), least=10000)

show("advice for 36 GB (s)", max(seconds(YEAR) for _ in range(3)), most=5)
show("advice for 36 GB (MiB)", peak_mib(YEAR), most=200)
finish()
