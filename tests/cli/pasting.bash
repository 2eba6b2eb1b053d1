# What the files that run tests/fixes share. To import pandas or xarray takes far longer than any of
# their programs does, so each file has two servers of warm_python.py with all the libraries: one
# forks the cases, and one, under h5prof, their programs.
export OPENBLAS_NUM_THREADS=1 NUMEXPR_MAX_THREADS=1

# serve NAME [COMMAND...]: until its standard input ends.
serve() {
    exec "${@:2}" "$PYTHON" -B -c "import dask.array, h5netcdf, netCDF4, pandas.io.pytables, tables
import runpy, xarray
xarray.backends.list_engines()
runpy.run_path('$ROOT/tests/warm_python.py')" --serve "$BATS_FILE_TMPDIR/$1" >/dev/null 3>&- 4>&-
}

# A program's fork records in ./ledgers, which the harness links to its own h5prof's folder.
# Other builds run too few of these tests to gain by it.
setup_file() {
    [ -z "$(setting SANITIZE)${H5GAUGE_CONDA:-}" ] || return 0
    cd "$BATS_FILE_TMPDIR" && mkdir ledgers || return
    export PROGRAM_SERVER=$BATS_FILE_TMPDIR/programs

    exec {CASES_PIPE}> >(serve cases)
    exec {PROGRAMS_PIPE}> >(
        serve programs "$BUILD/tests/counted/h5prof" -- env H5PROF_FOLDER=ledgers 2>programs.log
    )
    eventually test -S cases -a -S programs
}

teardown_file() { [ -z "${PROGRAM_SERVER:-}" ] || exec {CASES_PIPE}>&- {PROGRAMS_PIPE}>&-; }

pasted() (
    cd "$(mktemp -d "$PWD/$2.XXX")" &&
        "$PYTHON" -S "$ROOT/tests/warm_python.py" "$BATS_FILE_TMPDIR/cases" \
            "$ROOT/tests/fixes/$1.py" "$2"
)
