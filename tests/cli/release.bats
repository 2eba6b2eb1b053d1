#!/usr/bin/env bats
load common
SAVED=$ROOT/tests/fixtures/schema1

@test "results and traces of schema 1 open whole" {
    for saved in "$SAVED"/*.json; do
        tool=$(jq -r .tool "$saved")
        diff <("$tool" --load "$saved" -q --format json | jq -S .) <(jq -S . "$saved")
        "$tool" --compare "$saved" "$saved" -q --plot p | grep -q 'No regression'
    done
    chunk --trace "$SAVED/mixed.trace" --model --format json |
        holds '[.results[] | [.dataset, .read_calls, .write_calls]] | sort == [["/grown", 237, 397], ["/holes", 741, 0]]'
}

@test "the report runs the suite, and has its answers before its plots" {
    mkdir 'the disk'
    h5gauge-report --dir 'the disk' --size 4M --results kept --output 'a page.html'
    [ -z "$(ls -A 'the disk')" ]
    sed '/id="Plots"/q' 'a page.html' >top
    for answer in "of POSIX" 'device' 'The cliff is at 32 MiB' 'btree1 costs' cache-too-small; do grep -q "$answer" top; done
    [ "$(grep -c '<img' 'a page.html')" -ge 14 ]
    run -1 grep -E '(src|href)="[^d#]' 'a page.html'
    h5gauge-report kept "$ROOT/results/reference"
    grep -q 'size_bytes was 4194304' report.html
    grep -q 'byte and call counts' report.html
    refused 1 'no saved results' h5gauge-report 'the disk'
    refused 2 'is an input' h5gauge-report kept -o kept/chunk.json
}

@test "install and uninstall honour DESTDIR and prefix" {
    make -s -C "$ROOT" BUILD="${BUILD#"$ROOT"/}" install DESTDIR="$PWD/stage" prefix=/opt/g
    grep -q '^prefix=/opt/g$' stage/opt/g/lib/pkgconfig/gauge.pc
    grep -q 'advise' stage/opt/g/share/man/man1/chunk.1
    stage/opt/g/bin/h5prof -- subject 2>&1 | grep -q H5Dwrite
    eval "cc \"\$ROOT/doc/examples/regions.c\" $(pkg-config --define-prefix --cflags --libs stage/opt/g/lib/pkgconfig/gauge.pc) -o regions"
    ASAN_OPTIONS=detect_leaks=0 ./regions | grep -Eq '^ +1000 .* inner$'
    diff <(sed -n '/^\x60\{3\}c/,/^\x60/p' "$ROOT/doc/gauge.md" | sed '1d;$d') "$ROOT/doc/examples/regions.c"
    make -s -C "$ROOT" BUILD="${BUILD#"$ROOT"/}" uninstall DESTDIR="$PWD/stage" prefix=/opt/g
    [ -z "$(find stage ! -type d)" ]
}

@test "bash completes options and their values" {
    # shellcheck source=../../scripts/completion.bash
    source "$ROOT/scripts/completion.bash"
    COMP_WORDS=(chunk --adv)
    COMP_CWORD=1
    _h5gauge chunk
    [ "${COMPREPLY[*]}" = --advise ]
    COMP_WORDS=(overhead --index b)
    COMP_CWORD=2
    _h5gauge overhead
    [ "${COMPREPLY[*]}" = 'btree1 btree2' ]
}

@test "configure names the package that is missing" {
    cp "$ROOT/configure" .
    mkdir hidden
    echo '#error' >hidden/jansson.h
    run -1 ./configure CPPFLAGS="-I$PWD/hidden"
    [[ $output == *libjansson-dev* ]]
    grep -q '#error' config.log
    refused 1 'include/hdf5.h' ./configure --with-hdf5=/nowhere
    refused 2 'unknown option' ./configure --with-nothing
}

@test "the commands that the docs show all run" {
    need_no_sanitizer
    cp "$ROOT"/doc/examples/*.py .
    ln -s "$ROOT/results" results
    mkdir bin
    printf '#!/bin/sh\nexec "%s" "$@"\n' "$PYTHON" >bin/python3
    chmod +x bin/python3
    sed -n 's/^\$ //p' "$ROOT/README.md" "$ROOT"/doc/*.md >commands
    [ "$(wc -l <commands)" -ge 20 ]
    PATH=$PWD/bin:$PATH bash -ex commands >/dev/null
}
