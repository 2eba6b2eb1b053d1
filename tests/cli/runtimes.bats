#!/usr/bin/env bats
# h5prof in interpreters and HDF5 libraries that differ from the usual ones.
load common
load profiling

need_subinterpreters() {
    "$PYTHON" -c 'import _xxsubinterpreters' || skip 'this Python has another module for them'
}

# bats test_tags=any-build
@test "a program in a sub-interpreter of Python runs to its end" {
    need_subinterpreters
    bands
    cat >script.py <<'END'
import _xxsubinterpreters as interpreters
interpreters.run_string(interpreters.create(isolated=False), """import h5py
with h5py.File('a.h5') as f: f['x'][:]""")
END

    h5prof --save p.json -- timeout -s KILL 30 "$PYTHON" script.py 2>report
    holds '.datasets[0].requested_bytes == 128 * 10000 * 4' p.json
}

# bats test_tags=any-build
@test "Python's lock is not taken for code that let go of it, even beside a sub-interpreter" {
    need_subinterpreters
    profile "import ctypes, _xxsubinterpreters
other = _xxsubinterpreters.create()
ctypes.CDLL(None).H5garbage_collect()
h5py.File('a.h5', 'w').close()"

    holds '[.sites[].site | select(test("script.py:[45]$")) | .[-1:]] == ["5"]' p.json
}

# bats test_tags=any-build
@test "the main thread's frames are read only if the interpreter's lock holds it still" {
    for has_lock in True False; do
        profile "import concurrent.futures, sys
sys._is_gil_enabled = lambda: $has_lock
sys.addaudithook(lambda event, _: event == 'sys._current_frames' and open('read.$has_lock', 'w'))
with concurrent.futures.ThreadPoolExecutor() as pool: pool.submit(h5py.File, 'a.h5', 'w')"
    done

    [ -e read.True ]
    [ ! -e read.False ]
}

# bats test_tags=any-build
@test "filters get all their arguments in an HDF5 that has added some" {
    h5prof -- "$PYTHON" -c 'import ctypes, sys; print(ctypes.CDLL(sys.argv[1]).run_pipeline())' \
        "$BUILD/tests/shims/longer_pipeline.so" >arrived 2>report

    [ "$(<arrived)" = 1 ]
}
