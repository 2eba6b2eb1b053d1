"""How steady iopipe's default run is, and how well --compare tells a change from none."""
import json
import statistics
import subprocess

from harness import BUILD, finish, seconds, show

SLOWED = f"env MEDDLE=slow:10 LD_PRELOAD={BUILD}/tests/shims/meddle.so"
STATUS_REGRESSION = 3


def read_ratio(path: str) -> float:
    with open(path, encoding="utf-8") as saved:
        return float(json.load(saved)["results"][5]["ratio"])


def alarms(old: str, new: str) -> bool:
    done = subprocess.run(["iopipe", "--compare", old, new], capture_output=True, check=False)
    return done.returncode == STATUS_REGRESSION


times = [seconds("iopipe --save plain0")]
for i in range(1, 21):
    seconds(f"{SLOWED} iopipe --save slow{i}")
    times.append(seconds(f"iopipe --save plain{i}"))
show("default run, longest of 21 (s)", max(times), most=3)

ratios = [read_ratio(f"plain{i}") for i in range(1, 21)]
middle = statistics.median(ratios)
show("read ratio, median", middle)
show("runs of 20 with the read ratio within 3% of it",
     sum(abs(ratio / middle - 1) <= 0.03 for ratio in ratios), least=18)

show("false alarms in 20 unchanged runs",
     sum(alarms(f"plain{i}", f"plain{i + 1}") for i in range(20)), most=1)
show("runs of 20 caught with H5Dread slowed by 10%",
     sum(alarms(f"plain{i}", f"slow{i + 1}") for i in range(20)), least=19)
finish()
