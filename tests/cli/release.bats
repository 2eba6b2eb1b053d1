#!/usr/bin/env bats
load common
SAVED=$ROOT/tests/fixtures/schema1

# staged TARGET: makes it for the prefix /opt/g, under ./stage, and rebuilds nothing that the
# other tests are using.
staged() {
    make -s -C "$ROOT" -o all BUILD="${BUILD#"$ROOT"/}" "$1" DESTDIR="$PWD/stage" prefix=/opt/g
}

# completions WORD...: what bash offers for the last word.
completions() {
    COMP_WORDS=("$@")
    COMP_CWORD=$(($# - 1))
    _h5gauge "$1"
    echo "${COMPREPLY[*]}"
}

# bats test_tags=long
@test "results and traces of schema 1 open whole" {
    for saved in "$SAVED"/*.json; do
        tool=$(jq -er .tool "$saved")
        "$tool" --load "$saved" -q --format json | jq -S . | diff - <(jq -S . "$saved")
        "$tool" --compare "$saved" "$saved" -q --plot p | grep 'No regression'
    done

    chunk --trace "$SAVED/mixed.trace" --model --format json |
        holds '[.results[] | [.dataset, .read_calls, .write_calls]] | sort
            == [["/grown", 237, 397], ["/holes", 741, 0]]'
}

# bats test_tags=mpi,long
@test "install and uninstall honour DESTDIR and prefix" {
    staged install
    grep -q '^prefix=/opt/g$' stage/opt/g/lib/pkgconfig/gauge.pc
    grep -q 'advise' stage/opt/g/share/man/man1/chunk.1
    stage/opt/g/bin/h5prof -- subject 2>&1 | grep H5Dwrite
    stage/opt/g/bin/h5boost -v -- boosted_calls restart 2>&1 | grep 'served 2'
    grep -q 'verify' stage/opt/g/share/man/man1/h5boost.1

    flags=$(pkg-config --define-prefix --cflags --libs stage/opt/g/lib/pkgconfig/gauge.pc)
    eval "$(setting CC) \"\$ROOT/doc/examples/regions.c\" $flags -o regions"
    ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0 ./regions | grep -E '^ +1000 .* inner$'

    staged uninstall
    [ -z "$(find stage ! -type d)" ]
}

# bats test_tags=any-build,long,release
@test "every installed tool runs, and has its man page and completion" {
    need_no_sanitizer
    staged install
    "$ROOT/scripts/install-check" stage/opt/g "$PYTHON"

    # Headings are sections, and each example has a line of its own.
    grep -x '.SS "Recording:"' stage/opt/g/share/man/man1/h5prof.1
    grep -A 1 -x .IP stage/opt/g/share/man/man1/h5boost.1 >examples
    [ "$(grep -c '^h5boost ' examples)" = 2 ]
}

# bats test_tags=any-build
@test "bash completes options and their values" {
    # shellcheck source=../../scripts/completion.bash
    source "$ROOT/scripts/completion.bash"

    [ "$(completions chunk --adv)" = --advise ]
    [ "$(completions overhead --index b)" = 'btree1 btree2' ]
    [ "$(completions overhead rev)" = reverse ]
    [ "$(completions iopipe --engine = posix,h)" = posix,hdf5 ]
    [ "$(completions chunk --codecs = shuffle+z)" = shuffle+zstd ]
    [ "$(completions h5rewrite --filter blosc : z)" = 'zlib zstd' ]
    [ "$(completions h5rewrite --chunk c)" = contiguous ]
    [ "$(completions h5prof --sort self)" = self_s ]
    [[ " $(completions h5boost -- h5rewr) " == *' h5rewrite '* ]]
}

# bats test_tags=any-build,long
@test "bash completes every value that a tool lists when it refuses one" {
    # shellcheck source=../../scripts/completion.bash
    source "$ROOT/scripts/completion.bash"
    local lists=0

    for tool in iopipe chunk overhead h5prof h5rewrite h5boost h5gauge-report; do
        # The other options take numbers or paths, for which any word might start a run.
        "$tool" --help | sed -En 's/^ {2,6}(-., )?(--[a-z-]+)\[?=([A-Z]+).*/\2 \3/p' |
            sed -E '/ (FILE|DIR|PATH|GLOB|RESULTS)$/d; s/ .*//' >options

        while read -r option; do
            run -2 "$tool" "$option=?"
            case $output in
            *' one of '* | *' choose from '*) values=$(sed -E 's/.* (of|from) //' <<<"$output") ;;
            *'gzip[:LEVEL]'*) values=$(sed -E 's/.* is not | or a .*|\[[^ ]*//g' <<<"$output") ;;
            *) continue ;;
            esac

            offered=" $(completions "$tool" "$option" = '') "
            for value in ${values//,/ }; do
                [[ $offered == *" $value "* ]] || { echo "$tool $option lacks $value" && false; }
            done
            lists=$((lists + 1))
        done <options
    done
    [ $lists -ge 29 ]
}

# bats test_tags=any-build,long
@test "the tarball has the conda files and every script" {
    make -s -C "$ROOT" dist RELEASE=h5gauge TARBALL="$PWD/a.tar.gz"
    tar -tf a.tar.gz >listed

    for file in "$ROOT"/{conda,scripts}/* "$ROOT/doc/install.md"; do
        grep -Fx "h5gauge/${file#"$ROOT"/}" listed
    done
}

# bats test_tags=any-build,long
@test "configure names the package that is missing" {
    cp "$ROOT/configure" .
    mkdir hidden
    echo '#error' >hidden/jansson.h

    run -1 ./configure CPPFLAGS="-I$PWD/hidden"
    [[ $output == *libjansson-dev* ]]
    grep -q '#error' config.log

    refused 1 'include/hdf5.h' ./configure --with-hdf5=/nowhere
    refused 2 'unknown option' ./configure --with-nothing
    refused 2 'cannot go with' ./configure --enable-sanitize --enable-thread-sanitize
}
