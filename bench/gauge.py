"""The cost of one sample."""
from harness import finish, median_ratio, run, show

show("tic, toc and record, in clock_gettime calls",
     median_ratio(15, lambda: float(run("sample gauge")), lambda: float(run("sample clock"))), most=3)
finish()
