#!/usr/bin/env bats
# The two promises: what a release offered keeps working, and what it saved still opens.
# Each folder of tests/fixtures/releases lists one release's, in the forms that
# tests/fixtures/README.md gives.
load common
load ../fixtures/releases/lists

FIXTURES=$ROOT/tests/fixtures
export ROOT PYTHON RELEASE

setup_file() {
    for RELEASE in "$FIXTURES"/releases/*/; do
        inputs=$BATS_FILE_TMPDIR/$(basename "$RELEASE")
        mkdir "$inputs"
        (cd "$inputs" && "$PYTHON" "$RELEASE/inputs.py")
    done
}

# for_each LIST CHECK: gives CHECK each entry of that list on stdin, in every release.
for_each() {
    local entry lines
    for RELEASE in "$FIXTURES"/releases/*/; do
        ln -sf "$BATS_FILE_TMPDIR/$(basename "$RELEASE")"/* .
        lines=$(entries "$RELEASE/$1") # which fails if there are none

        while read -r entry; do
            echo "$1: $entry"
            "${@:2}" <<<"$entry"
        done <<<"$lines"
    done
}

# fresh_result COMMAND: it succeeds, and leaves an r.json of its own.
fresh_result() {
    rm -f r.json
    run_listed "$1" || { cat log && false; }
    [ -s r.json ]
}

# ---- What was offered keeps working

# Options are parsed in order, so a --version at the end is reached only if those before are good.
option_is_accepted() {
    local tool short long value form
    read -r tool short long value

    # --help tells a name from the abbreviation of another, which is accepted too.
    [ -e "$tool.help" ] || "$tool" --help >"$tool.help"
    grep -Eq -- "^  (-., | {4})$long(\[?=|  |\$)" "$tool.help"
    [ "$short" = - ] || grep -Fq -- "  $short, $long" "$tool.help"

    for form in "$long" "$short"; do
        [ "$form" != - ] || continue
        "$tool" "$form" ${value:+"$value"} --version >answer
        grep -Eq "^(Usage: $tool|$tool \\(h5gauge\\)) " answer
    done
}

# bats test_tags=any-build,long
@test "every released option is listed and accepted" {
    for_each options.txt option_is_accepted
}

status_is_kept() {
    local expected command actual=0
    read -r expected command

    run_listed "$command" || actual=$?
    [ "$actual" = "$expected" ] || { cat log && false; }
}

# bats test_tags=any-build,long
@test "every released exit status is kept" {
    for_each statuses.txt status_is_kept
}

# run_if_it_needs WHAT: adds the stored result and a new one to `pairs`.
run_if_it_needs() {
    local name needs command
    read -r name needs command
    [[ $needs =~ ^(nothing|device|mpi)$ ]]
    [ "$needs" = "$1" ] || return 0

    fresh_result "$command"
    mv r.json "new-${#pairs[@]}.json"
    pairs+=("$RELEASE/results/$name.json" "new-${#pairs[@]}.json")
}

keys_are_kept() {
    local pairs=()
    for_each results.txt run_if_it_needs "$1"
    "$PYTHON" "$ROOT/tests/lost_keys.py" "${pairs[@]}"
}

# bats test_tags=any-build,long
@test "every released JSON key is kept, with its type" {
    keys_are_kept nothing
}

# bats test_tags=any-hdf5
@test "every released JSON key of a run on a device is kept" {
    need_device
    keys_are_kept device
}

# bats test_tags=any-hdf5,mpi
@test "every released JSON key of an MPI run is kept" {
    [ "$(setting MPI)" = yes ] || skip 'this build has no MPI'
    keys_are_kept mpi
}

# bats test_tags=any-build
@test "a key that is lost, emptied or retyped is noticed, and a new one is not" {
    echo '{"rows": [{"code": "a", "calls": 1}]}' >old.json

    for row in '"code": "a"' '"code": "a", "calls": null' '"code": "a", "calls": 1.0' \
        '"code": "b", "calls": 1'; do
        echo "{\"rows\": [{$row}]}" >new.json
        run -1 "$PYTHON" "$ROOT/tests/lost_keys.py" old.json new.json
        [[ $output == *'no longer true: .rows[].c'* ]]
    done

    echo '{"rows": [{"code": "a", "calls": 2, "more": 1}]}' >new.json
    "$PYTHON" "$ROOT/tests/lost_keys.py" old.json new.json
}

findings_are_raised() {
    local codes command
    read -r codes command

    fresh_result "$command"
    holds "(\"$codes\" | split(\",\")) - [.findings[].code] == []" r.json
}

# bats test_tags=any-build,long
@test "every released finding keeps its code" {
    for_each findings.txt findings_are_raised
}

fields_are_accepted() {
    local tool fields
    read -r tool fields

    # shellcheck disable=SC2086 # a --sort for each
    "$tool" --fields "$fields" --sort ${fields//,/ --sort } --version >answer
    grep -q "^$tool (h5gauge) " answer
}

# New columns may come between the released ones, which keep their order.
headings_are_kept() {
    local name headings
    read -r name headings

    "${name%%-*}" --load "$RELEASE/results/$name.json" -q --format csv >rows.csv 2>&1
    [[ ,$(head -n 1 rows.csv), =~ ,${headings//,/,(.*,)?}, ]]
}

# bats test_tags=any-build,long
@test "every released field and CSV heading is kept" {
    for_each fields.txt fields_are_accepted
    for_each headings.txt headings_are_kept
}

# bats test_tags=any-hdf5
@test "a program written for each released gauge.h compiles, links and is right" {
    read -ra compiler <<<"$(setting CC) $(setting SANITIZE)"
    for release in "$FIXTURES"/releases/*/; do
        "${compiler[@]}" -std=c11 -Wall -Werror -I "$ROOT/lib/gauge" "$release/program.c" \
            "$BUILD/libgauge.a" -lm -o program
        ./program >printed
        grep -q 'outer$' printed
        grep -qx 'every value is right' printed
    done
}

# ---- What was saved still opens

# bats test_tags=any-build
@test "no stored fixture has changed, gone or come in unpinned" {
    for folder in "$FIXTURES"/{classic,schema1,format2}/ "$FIXTURES"/releases/*/; do
        cd "$folder"
        find . -type f ! -name SHA256SUMS ! -name '*.c' -printf '%P\n' | LC_ALL=C sort |
            xargs sha256sum | diff SHA256SUMS -
    done
}

# bats test_tags=long
@test "every stored result opens whole, and can be shown, plotted and compared" {
    for saved in "$FIXTURES"/{schema1,releases/*/results}/*.json; do
        [[ $saved != *-timeline.json ]] || continue # which is for Perfetto
        echo "$saved"
        tool=$(basename "$saved" .json)
        tool=${tool%%-*}

        "$tool" --load "$saved" --save again.json --plot plots >table 2>&1
        [ -s table ]
        "$tool" --compare "$saved" "$saved" -q >comparison 2>&1
        grep -q 'No regression' comparison

        cat "$saved" again.json >>pairs.json
    done

    # A comparison belongs to the run that made it, and is dropped.
    jq -s '. as $all | [range(0; length; 2) | ($all[.] | del(.comparison)) == $all[. + 1]]' \
        pairs.json | holds 'length >= 29 and all'
}

# bats test_tags=any-hdf5
@test "every stored trace opens whole" {
    chunk --trace "$FIXTURES/schema1/mixed.trace" --model --format json |
        holds '[.results[] | [.dataset, .read_calls, .write_calls]] | sort
            == [["/grown", 237, 397], ["/holes", 741, 0]]'

    for trace in "$FIXTURES"/{releases/*/*,format2/forked}.trace; do
        trace_counts "$trace" 2>warnings | diff "${trace%.trace}.csv" -
        [ ! -s warnings ]
    done
}
