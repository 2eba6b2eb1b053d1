#!/usr/bin/env bats
load common

@test "the commands that the docs show all run" {
    need_no_sanitizer
    cp "$ROOT"/doc/examples/*.py .
    ln -s "$ROOT/results" results

    mkdir bin
    printf '#!/bin/sh\nexec "%s" "$@"\n' "$PYTHON" >bin/python3
    chmod +x bin/python3

    sed -n 's/^\$ //p' "$ROOT/README.md" "$ROOT"/doc/*.md >commands
    [ "$(wc -l <commands)" -ge 20 ]
    PATH=$PWD/bin:$PATH bash -ex -o pipefail commands >/dev/null
}

# bats test_tags=any-build
@test "the timing library's page shows its example as it is" {
    sed -n '/^\x60\{3\}c/,/^\x60/p' "$ROOT/doc/gauge.md" | sed '1d;$d' |
        diff - "$ROOT/doc/examples/regions.c"
}
