#!/usr/bin/env bats
# Runs each program of tests/unit. One needs a test of its own here only to be given tags.
# bats file_tags=core
load common

# unit NAME: the program succeeds, and has run something.
unit() {
    "$BUILD/tests/unit/$1" 2>&1 | tee "$BATS_TEST_TMPDIR/log"
    grep -q 'PASSED .* [1-9][0-9]* test' "$BATS_TEST_TMPDIR/log"
}

# bats test_tags=any-hdf5
@test "unit: the timing library" {
    [[ $(setting SANITIZE) != *thread* ]] || skip 'TSan adds user time to system calls'
    unit gauge
}

# bats test_tags=any-hdf5
@test "unit: values and text" { unit values; }

# bats test_tags=any-hdf5
@test "unit: merging 100,000 ranks" { unit ranks; }

# bats test_tags=any-hdf5
@test "unit: the keys of the JSON" { unit keys; }

@test "unit: the model equals the library on 500 configurations" { unit model; }

# bats test_tags=threads
@test "unit: the core on several threads" { unit threads; }

# bats test_tags=threads
@test "unit: the chunk engine" { unit chunkio; }

@test "unit: every other program" {
    for source in "$ROOT"/tests/unit/*.c; do
        name=$(basename "$source" .c)
        if ! grep -Eq "^(@.*\{)? +unit $name(;|$)" "$BATS_TEST_FILENAME"; then
            echo "== $name"
            unit "$name"
        fi
    done
}
