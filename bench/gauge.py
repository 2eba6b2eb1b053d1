"""The cost of one sample."""
from functools import partial

from harness import finish, ratios, run, show


def cost_ns(what: str) -> float:
    return float(run(f"sample {what}"))


show("tic, toc and record, in clock_gettime calls",
     ratios(4, partial(cost_ns, "gauge"), partial(cost_ns, "clock")), most=3)
finish()
