"""Profiles small programs in C, Fortran and Python, and pastes printed fixes into them.

A program is a text with @NAME@ where a line goes, first as it was and then as advised.

h5prof has the counted clock of tests/counted, so each run's findings are exact: they must be those
that the case names by Profile.fix or Profile.finds, and otherwise none.
"""
import functools
import json
import os
import re
import shlex
import subprocess
import sys
import traceback

import h5py
import numpy

import pairs
import readers

WARM_PYTHON = os.path.join(os.path.dirname(os.path.abspath(__file__)), "..", "warm_python.py")
PYTHON_START = "import os, h5py, numpy\n"
C_START = """#include <hdf5.h>
#include <netcdf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#define OK(call) do { if ((call) < 0) abort(); } while (0)
#define DEFAULT H5P_DEFAULT
static void select_box(hid_t space, hsize_t row, hsize_t rows, hsize_t columns)
{
    OK(H5Sselect_hyperslab(space, H5S_SELECT_SET, (hsize_t[]){row, 0}, NULL,
                           (hsize_t[]){rows, columns}, NULL));
}
static void move_row(int writes, hid_t dataset, hsize_t row, hsize_t columns, float *data)
{
    hid_t space = H5Dget_space(dataset);
    hid_t memory = H5Screate_simple(2, (hsize_t[]){1, columns}, NULL);
    select_box(space, row, 1, columns);
    OK(writes ? H5Dwrite(dataset, H5T_NATIVE_FLOAT, memory, space, DEFAULT, data)
              : H5Dread(dataset, H5T_NATIVE_FLOAT, memory, space, DEFAULT, data));
    H5Sclose(space), H5Sclose(memory);
}
int main(void)
{
    hid_t dapl = H5Pcreate(H5P_DATASET_ACCESS), dcpl = H5Pcreate(H5P_DATASET_CREATE);
"""

# How a line of a fix says whom it is for. The first that matches counts.
LANGUAGES = {
    "h5prof": r"^h5prof ",
    "h5boost": r"^h5boost ",
    "chunk": r"^chunk ",
    "h5rewrite": r"^(overhead .* && )?h5rewrite ",
    "netcdf-fortran": r"! netCDF-Fortran",
    "fortran": r"! Fortran",
    "xarray": r"# xarray",
    "import": r"^import .*# at the top of the program",
    "export": r"^export ",
    **{name: rf"# {name}:" for name in ("h5netcdf", "dask", "anndata", "pynwb", "nexusformat", "cdo",
                                        "NCO", "h5repack")},
    "nccopy": r"^nccopy |# nccopy:",
    "netcdf-c": r"/\* netCDF",
    "c": r"[;})] /\*",
    "netcdf": r"# netCDF4",
    "pandas": r"# pandas",
    "h5py": r"h5py|# Python",
    "pytables": r"# PyTables",
}

profiles = []
edits = {}  # the statement that each such line is for


def weigh(scale, **seconds):
    """From now on, all work takes so many times as long, beside 1 s of the program's own. The other
    arguments are the clock's, such as latency_s."""
    for name, value in {"scale": scale, **seconds}.items():
        os.environ["COUNTED_" + name.upper()] = str(value)


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, f"{command}: exit {done.returncode}\n{done.stderr}"
    return done.stdout


def tool(*command):
    return json.loads(run(*command, "--format", "json"))


def python(code):
    """Runs it here. What it leaves open is closed."""
    scope = {"os": os, "h5py": h5py, "numpy": numpy}
    exec(pairs.note_use(code), scope)  # noqa: S102
    scope.clear()


def filled_in(text, lines):
    return re.sub(r"@(\w+)@", lambda slot: filled_in(str(lines[slot[1]]), lines), text)


def split_lines(text):
    """A block in braces, or a statement that is continued, counts as one line."""
    return re.split(r"\n(?![ }])", text)


def replace_statement(program, old, new):
    (indent,) = re.findall(rf"^( *){re.escape(old)}", program, re.M)
    return program.replace(old, new.replace("\n", "\n" + indent))


def with_edits(text, lines):
    """A line that names the statement whose place it takes goes there, whichever slot it is in."""
    program = filled_in(text, lines)
    for line, old in edits.items():
        if line in program and re.search(rf"^ *{re.escape(old)}", program.replace(line, ""), re.M):
            program = replace_statement(program.replace(line, ""), old, line)
    return program


class Profile:
    """A run of a program under h5prof: what it printed, and the report."""

    def __init__(self, command, options=()):
        pairs.note_use(" ".join(command))
        self.printed = run(os.environ["BUILD"] + "/tests/counted/h5prof", "--save", "profile.json",
                           *options, "--", *command)
        with open("profile.json", encoding="utf-8") as saved:
            self.report = json.load(saved)
        pairs.note_offers()
        self.expected = []
        self.made_at = "".join(traceback.format_stack()[-6:-2])
        profiles.append(self)

    def __getitem__(self, figure):
        return sum(dataset[figure] for dataset in self.report["datasets"])

    def calls(self, function):
        return sum(row["calls"] for row in self.report["results"] if row["name"] == function)

    def check(self):
        findings = self.report["findings"]
        assert [finding["code"] for finding in findings] == self.expected, (
            f"not {self.expected}: {json.dumps(findings, indent=1)}\n{self.made_at}")

    def finds(self, *codes):
        """Its findings are these, in this order. Gives their fixes."""
        self.expected = list(codes)
        self.check()
        return [Fix(finding) for finding in self.report["findings"]]

    def finds_only_boost(self):
        """What is left of its filters' time may be worth h5boost, but nothing else."""
        findings = self.report["findings"]
        assert all(finding["fix"].startswith("h5boost -- ") for finding in findings), findings
        self.finds(*["filter-bound"][:len(findings)])

    def fix(self, code):
        """Of its only finding."""
        return self.finds(code)[0]


def warm_command(is_forked=True):
    """The server of pasting.bash forks a program, where there is one. That has no options."""
    command = [os.environ.get("PROGRAM_PYTHON") or sys.executable]
    if not is_forked or "PROGRAM_SERVER" not in os.environ:
        return command
    return ["sh", "-c", 'ln -sfn "$H5PROF_FOLDER" ledgers && exec "$@"', "sh", *command,
            "-S", WARM_PYTHON, os.environ["PROGRAM_SERVER"]]


def in_python(text, options=(), is_forked=True, **lines):
    with open("program.py", "w", encoding="utf-8") as program:
        program.write(pairs.note_use(PYTHON_START + with_edits(text, lines)))

    return Profile([*warm_command(is_forked and not options), "program.py"], options)


@functools.cache
def package_flags(*question):
    return shlex.split(run("pkg-config", *question))


@functools.cache
def compiled(name, source, *command):
    """Gives the program's path. The file `name` has the source."""
    path = f"./program{compiled.cache_info().currsize}"

    # To check the libraries' own symbols would take longer than all the rest.
    run(command[0], "-g", name, *command[1:], "-Wl,--allow-shlib-undefined", "-o", path)
    return path


def in_compiled(name, source, *command, launcher=(), options=()):
    with open(name, "w", encoding="utf-8") as program:
        program.write(pairs.note_use(source))
    os.utime(name, (0, 0))  # h5prof shows no source that is newer than its program
    return Profile([*launcher, compiled(name, source, *command)], options)


def in_c(text, **lines):
    text = with_edits(text, lines)
    flags = package_flags("--cflags", "--libs", "hdf5-serial", *["netcdf"] * ("nc_" in text))
    return in_compiled("program.c", C_START + text + "\n}\n", "cc",
                       "-Werror=implicit-function-declaration", *flags)


def in_fortran(text, **lines):
    text = with_edits(text, lines)
    (modules,) = package_flags("--variable=includedir", "netcdf")
    return in_compiled("program.f90", text + "\nend\n", "gfortran", f"-I{modules}",
                       "-lnetcdff" if "nf90_" in text else "-lhdf5_fortran",
                       *package_flags("--cflags", "--libs", "hdf5-serial"))


def runner(language):
    if language.endswith("fortran"):
        return in_fortran
    return in_c if language in ("c", "netcdf-c") else in_python


class Fix:
    """Hands out the lines of a printed fix. As a context, it insists that each is taken."""

    def __init__(self, advice):
        self.message = advice.get("message", "")
        self.site = advice.get("site")
        self.text = advice["fix"]
        self.alternatives = advice.get("alternatives", [])
        self.left = [line for line in split_lines(self.text) if not re.match(r"# |! |/\* ", line)]
        for line in self.left:
            if named := re.search(r"in place of lines? (\d+)(?: to (\d+))? of (\S+)", line):
                with open(named[3], encoding="utf-8") as source:
                    old = source.readlines()[int(named[1]) - 1:int(named[2] or named[1])]
                edits[line] = "".join(old).strip()

    def rewrite(self):
        """Runs its h5rewrite command, and gives the name of the copy."""
        line = self.take("h5rewrite")
        run("sh", "-c", line)
        return shlex.split(line)[-1]

    @staticmethod
    def language_of(line):
        return next(name for name, mark in LANGUAGES.items() if re.search(mark, line))

    def languages(self):
        return {self.language_of(line) for line in self.left}

    def take(self, language):
        """The next line in that language."""
        line = next(line for line in self.left if self.language_of(line) == language)
        self.left.remove(line)
        return line

    def only_line(self, language):
        """Apart from the commands, which are the same for all."""
        (line,) = [line for line in self.left
                   if self.language_of(line) not in ("h5prof", "h5boost", "chunk", "h5rewrite")]
        assert self.language_of(line) == language, line
        return line

    def code(self, language):
        """All its lines in that language."""
        return "\n".join(line for line in self.left if self.language_of(line) == language)

    def number(self, pattern):
        """What the message says where the pattern has N."""
        found = re.search(pattern.replace("N", "([0-9,]+)"), self.message)
        assert found, self.message
        return int(found[1].replace(",", ""))

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        assert failure or not self.left, f"never pasted: {self.left}"


def stored(path, name):
    """A dataset's values. The file must open, with no repair."""
    with h5py.File(path, "r") as file:
        return file[name][...]


def assert_same(first, second):
    assert first.shape == second.shape and numpy.array_equal(first, second)


def keeps_results(slow, execute, *arguments, **lines):
    """Runs the program that has just left a.h5 again, as advised, and gives that profile. It must
    print the same, and the file's usual readers must get the same."""
    expected = readers.results("a.h5")
    cured = execute(*arguments, **lines)
    assert cured.printed == slow.printed, (cured.printed, slow.printed)
    readers.assert_results("a.h5", expected)
    return cured


def run_case(cases):
    os.environ["COUNTED_WORDED"] = os.path.abspath(pairs.WORDED)
    cases[sys.argv[1].replace("-", "_")]()
    for profile in profiles:
        profile.check()
    pairs.check_case(os.path.basename(sys.argv[0]).removesuffix(".py"), sys.argv[1])
