"""Pastes a fix just as its comments say, into a program as its user wrote it.

A line that names a statement goes before it or in its place. Each other line of code goes to the
next comment that says only "paste".
"""
import os
import re
import shlex

import readers
from harness import Profile, in_compiled, package_flags, run, split_lines, warm_command
from pairs import note_use

MPIRUN = ["timeout", "60", "mpirun", "--allow-run-as-root", "--oversubscribe",
          "--mca", "pml", "ob1",
          "--mca", "btl", "self,vader", "--mca", "oob_tcp_if_include", "lo", "-n"]
SLOT = re.compile(r"^( *)(# paste|/\* paste \*/|! paste)$")


def pasted_into(source, code):
    lines = source.split("\n")
    slots = [number for number, line in enumerate(lines) if SLOT.match(line)]
    before = [[] for _ in lines]
    indents = [re.match(" *", line)[0] for line in lines]

    for line in split_lines(code):
        named = re.search(r"(before|in place of) lines? (\d+)(?: to (\d+))? of ", line)
        if named:
            first = int(named[2]) - 1
            if named[1] != "before":
                last = int(named[3] or named[2])
                lines[first:last] = [""] * (last - first)
        elif " at the top of the program" in line:
            first = 0
        elif line.startswith("# "):
            continue
        else:
            first = slots.pop(0) if len(slots) > 1 else slots[0]
        before[first].append(indents[first] + line.replace("\n", "\n" + indents[first]))
    return "\n".join(line for added, own in zip(before, lines) for line in [*added, own])


def profile_python(source):
    with open("program.py", "w", encoding="utf-8") as program:
        program.write(note_use(source))
    return Profile([*warm_command(), "program.py"])


def compiler(name, *command, ranks=0, options=()):
    def profile(source):
        launcher = [*MPIRUN, str(ranks)] if ranks else []
        return in_compiled(name, source, *command, launcher=launcher, options=options)
    return profile


def profile_c(source):
    flags = package_flags("--cflags", "--libs", "hdf5-serial", "netcdf")
    return compiler("program.c", "cc", "-Werror=implicit-function-declaration", *flags)(source)


def profile_fortran(source):
    (modules,) = package_flags("--variable=includedir", "netcdf")
    return compiler("program.f90", "gfortran", f"-I{modules}", "-lnetcdff", "-lhdf5_fortran",
                    *package_flags("--cflags", "--libs", "hdf5-serial"))(source)


def carry_out(commands):
    """Those that a fix needs, and not those that it offers in its place."""
    for line in (commands or "").splitlines():
        if line.startswith("export "):
            name, value = shlex.split(line, comments=True)[1].split("=")
            os.environ[name] = value
        elif line.startswith(("h5rewrite ", "nccopy ")):
            run("sh", "-c", line)


def cure(source, code, figure, *, profile=profile_python, gain=2, then=(), also=(), writes=None,
         choose=lambda finding: finding):
    """The program's findings are `code` and `also`. Once that fix is pasted they are `then`,
    it prints
    the same, and the readers of what it `writes` get the same. `figure` of a profile falls."""
    slow = profile(source)
    slow.finds(code, *also)
    fix = choose(slow.report["findings"][0])
    expected = writes and readers.results(writes)

    carry_out(fix["fix_commands"])
    cured = profile(pasted_into(source, fix["fix_code"]) if fix["fix_code"] else source)
    if then == "boost":
        cured.finds_only_boost()
    else:
        cured.finds(*then)

    assert cured.printed == slow.printed, (cured.printed, slow.printed)
    assert figure(cured) * gain <= figure(slow) > 0, (figure(cured), figure(slow), fix["fix"])
    if writes:
        readers.assert_results(writes, expected)
    return slow.report["findings"][0], cured


def total(name):
    return lambda profile: profile[name]


def calls(*functions):
    return lambda profile: sum(map(profile.calls, functions))


def part(name):
    """Of the counted time."""
    return lambda profile: profile.report["summary"]["elapsed_parts"][name]
