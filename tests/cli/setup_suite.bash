# bats runs this once, before any test file.

# The server of `warm_python` ends with the pipe that it reads, however the run does.
setup_suite() {
    load common
    exec {WARM_PYTHON_PIPE}> >(
        exec "$PYTHON" -B "$ROOT/tests/warm_python.py" --serve "$BATS_SUITE_TMPDIR/python" \
            >/dev/null 3>&- 4>&-
    )
}

teardown_suite() { exec {WARM_PYTHON_PIPE}>&-; }
