"""The model's exactness and speed, and the time that advice takes."""
from harness import BUILD, finish, median_ratio, peak_mib, result, run, seconds, show

THRASHING = ("--shape 8x30x9x717 --type f32 --chunk 4x30x9x717 --filter gzip --window 1x1x1x717"
             " --count 108 --cache 1M")
YEAR = ("chunk --shape 8760x721x1440 --type f32 --chunk 137x23x45 --filter gzip"
        " --window :,1,1 --window 1,:,: --advise")


def speed_up(options: str) -> float:
    def total(how: str, field: str) -> float:
        return float(sum(row[field] for row in result(f"chunk {options} {how}")["results"]))

    return median_ratio(9, lambda: total("", "elapsed_s"), lambda: total("--model", "model_s"))


lines = run(f"{BUILD}/tests/unit/model 20000").splitlines()
print(next(line for line in lines if "agree" in line))

show("model over library, classic sweep", speed_up(""), least=100)
show("model over library, thrashing gzip read", speed_up(THRASHING), least=10000)

show("advice for 36 GB (s)", max(seconds(YEAR) for _ in range(3)), most=5)
show("advice for 36 GB (MiB)", peak_mib(YEAR), most=200)
finish()
