"""findings.txt, for the tests and for the benchmark."""
import os
import re
from typing import Any, NamedTuple


class Case(NamedTuple):
    name: str
    options: str  # for h5prof
    findings: dict[str, list[str]]  # for each step, the slow one first
    line: str

    @property
    def step(self) -> str:
        return next(iter(self.findings))

    @property
    def saves_time(self) -> bool:
        """Whether it has a fix, which is not for memory."""
        return "fixed" in self.findings and self.findings["slow"][0] != "cache-unbounded"

    def is_at(self, text: str) -> bool:
        return re.search(self.line or f"# slow: {self.name}$|the slow line", text) is not None


def case_of(row: str) -> Case:
    first, *columns = (column.strip() for column in row.split("|", 3))
    name, _, options = first.partition(" ")
    steps = ("run",) if len(columns) == 1 else ("slow", "fixed")
    findings = {step: column.split() for step, column in zip(steps, columns)}
    return Case(name, options, findings, "".join(columns[2:]))


def codes(result: dict[str, Any]) -> list[str]:
    """A result's findings as the table has them."""
    return [f"({each['code']})" if each["minor"] else each["code"] for each in result["findings"]]


def first_saving_s(result: dict[str, Any]) -> float:
    """With the same finding's for the line's other datasets, which the fixed step mends too."""
    findings = result["findings"]
    return sum(each["saving_s"] or 0 for each in findings
               if all(each[key] == findings[0][key] for key in ("code", "site")))


with open(os.path.join(os.path.dirname(__file__), "findings.txt"), encoding="utf-8") as table:
    USUAL_CASES, NAMED_CASES = (
        [case_of(row) for row in part.splitlines() if row.strip() and not row.startswith("#")]
        for part in table.read().split("---"))
CASES = USUAL_CASES + NAMED_CASES
