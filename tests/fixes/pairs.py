"""Every pair of fix and interface that can be printed is pasted and run by some case.

lib/advice/wording/fixes.def lists the pairs, and pairs.txt gives each its case. The counted h5prof
logs which pair each line comes from, so a case fails unless it has run a program with a line of
each of its pairs. Where only chunk or overhead prints one, pairs.txt has a text by which to
know its line. The harness then requires that run's findings to be those that the case names.

Run alone, this checks the two lists against each other.
"""
import glob
import os
import re

HERE = os.path.dirname(os.path.abspath(__file__))
WORDED = "worded.log"
NAMES = {"NETCDF_C": "netCDF", "NETCDF_FORTRAN": "netCDF-Fortran",
         "NETCDF_PYTHON": "netCDF4-python"}

offered = {}  # the pair of each line of code
pasted = set()
programs = []


def note_offers():
    if not os.path.exists(WORDED):
        return
    with open(WORDED, encoding="utf-8") as log:
        for entry in log.read().split("\f")[:-1]:
            pair, *lines = entry.splitlines()
            for line in lines:
                if re.match(r"\S.*\S  ?(#|/\*|!) ", line) and not line.startswith("import "):
                    offered[re.split(r"  ?(?:#|/\*|!) ", line)[0]] = tuple(pair.lower().split())
                elif line.startswith("import ") and ";" in line or line.endswith(("{", "&")):
                    offered[line] = tuple(pair.lower().split())
    os.remove(WORDED)


def note_use(program):
    pasted.update(pair for code, pair in offered.items() if code in program)
    programs.append(program)
    return program


def assigned():
    """The case of each pair, and any text."""
    with open(f"{HERE}/pairs.txt", encoding="utf-8") as table:
        rows = [line.split() for line in table if not line.startswith("#")]
    return {(fix, interface.lower()): (f"{file} {case}", " ".join(text))
            for fix, interface, file, case, *text in rows}


def check_case(*case):
    if "PAIRS_FOUND" in os.environ:
        with open(os.environ["PAIRS_FOUND"], "a", encoding="utf-8") as found:
            found.writelines(" ".join([*pair, *case]) + "\n" for pair in pasted)

    missing = [pair for pair, (its, text) in assigned().items() if its == " ".join(case)
               and pair not in pasted and not (text and text in "".join(programs))]
    assert not missing, f"this case has not pasted {missing}"


def printable():
    with open(f"{HERE}/../../lib/advice/wording/fixes.def", encoding="utf-8") as table:
        rows = re.findall(r"^FIX\((\w+),(.*?)\)$", table.read(), re.MULTILINE | re.DOTALL)
    return {(fix, NAMES.get(name, name).lower())
            for fix, interfaces in rows for name in re.findall(r"FOR\((\w+)", interfaces)}


def check_lists():
    cases = assigned()
    assert printable() == cases.keys(), f"in only one list: {printable() ^ cases.keys()}"

    tests = ""
    for path in glob.glob(f"{HERE}/../cli/*.bats"):
        with open(path, encoding="utf-8") as file:
            tests += file.read()
    never_run = {case for case, _ in cases.values()
                 if f"pasted {case}\n" not in tests}
    assert not never_run, f"no test runs {never_run}"


if __name__ == "__main__":
    check_lists()
