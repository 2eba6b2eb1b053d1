#!/usr/bin/env bats
# What has to follow the tables of engines and of codecs.
load common

# offered OPTION: the values that bash completes for it, with a space on each side of each.
offered() {
    # shellcheck source=../../scripts/completion.bash
    source "$ROOT/scripts/completion.bash"
    COMP_WORDS=(iopipe "$1" '')
    COMP_CWORD=2
    _h5gauge iopipe
    echo " ${COMPREPLY[*]} " | tr + ' '
}

# all_offered OPTION LEAST NAME...
all_offered() {
    local words name
    words=$(offered "$1")

    [ $(($# - 2)) -ge "$2" ]
    for name in "${@:3}"; do
        [[ $words == *" $name "* ]] || { echo "scripts/completion.bash lacks $name" && return 1; }
    done
}

# bats test_tags=any-build
@test "completion offers every engine and every codec" {
    sed -n 's/^ENGINE(\([a-z0-9_]*\),.*/\1/p' "$ROOT/tools/iopipe/engines/engines.def" >engines
    mapfile -t names <engines
    all_offered --engine 6 "${names[@]}"

    sed -En 's/^(CODEC|PLUGIN)\(([a-z0-9]*),.*/\2/p' "$ROOT/lib/codec/codecs.def" >codecs
    mapfile -t names <codecs
    all_offered --filter 10 "${names[@]}"
}

# bats test_tags=any-build
@test "every engine has a row of its own" {
    engines=$(grep -c '^ENGINE(' "$ROOT/tools/iopipe/engines/engines.def")

    iopipe --size 64k --request 64k --op read --engine all --depth 1 --runs 1 -q --format json |
        holds "[.results[].name] | length == $engines and (unique | length) == $engines"
}
