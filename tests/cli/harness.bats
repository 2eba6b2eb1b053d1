#!/usr/bin/env bats
# The tests' own guards: each way to pass by accident must fail.
# bats file_tags=core
load common

# verdicts BODY...: runs each as a test of its own, and prints "pass" or "fail" for each.
verdicts() {
    local body number=0
    printf 'load %q\n' "$ROOT/tests/cli/common" >inner.bats
    for body; do
        printf '@%s "%d" {\n%s\ntrue\n}\n' test $((++number)) "$body" >>inner.bats
    done

    # A bats within bats must not see the outer one's variables and helpers.
    env -i PATH="${PATH//$BATS_LIBEXEC:/}" BUILD="$BUILD" bats --tap inner.bats >inner.log || true
    cat inner.log >&2
    sed -n 's/^ok .*/pass/p; s/^not ok .*/fail/p' inner.log | paste -s -d ' '
}

# careless NAME FLAGS STATEMENTS: builds a program with a bug in it.
careless() {
    printf '#include <%s.h>\n' pthread stdlib string >"$1.c"
    printf 'static int shared;\nstatic void *bump(void *none) { shared++; return none; }\n' >>"$1.c"
    printf 'int main(int argc, char **argv) { %s; return 0; }\n' "$3" >>"$1.c"
    eval "$(setting CC) -w -fno-builtin -pthread $2 $1.c $(setting LDFLAGS) -o $1"
}

# bats test_tags=any-build
# shellcheck disable=SC2016 # the bodies are run by the inner bats
@test "harness: a status is not lost in a pipeline, a substitution or a job" {
    [ "$(verdicts \
        'true | true; [ "$(echo a)" = a ]; cat <(true); true & ends_with 0 $!' \
        'sh -c "echo true; exit 99" | holds .' \
        '[ "$(sh -c "echo a; exit 99")" = a ]' \
        'diff <(sh -c "exit 99") /dev/null' \
        'true & ends_with 5 $!' \
        'echo {} >a.json; paste_fix .fix a.json' \
        'touch .h5gauge-scratch')" = 'pass fail fail fail fail fail fail' ]
}

# bats test_tags=any-build
@test "harness: an empty list or a missing key makes nothing true" {
    echo '{"none": [], "null": null, "one": 1, "rows": [{"a": 1}]}' >a.json
    holds '.null == null and .one != null and .one + 1 == 2 and all(.rows[]; .a <= 1)' a.json
    holds '.one >= 1 and .one > 0 and .one < 2 and .one != 2 and .none == []' a.json

    for filter in 'all(.none[]; false)' '.none | all' '.typo < 1' '.typo <= 1' '1 > .null' \
        '1 >= .typo' '.typo == .other' '.typo == null' '.none[0].a == null' '.typo != ""' \
        '.typo + .one == 1' '.none[] | true' '.one == null' '.one < 1' '.one > 1' '.one != 1'; do
        run -1 holds "$filter" a.json
    done
    run -1 holds true /dev/null
}

# bats test_tags=any-build
@test "harness: no test has a line whose failure the shell ignores, or an unknown tag" {
    local files=("$ROOT"/tests/cli/*.{bats,bash})

    # Readers that leave early kill the writer at random.
    run -1 grep -nE '[^|][|] *(grep( -[A-Za-z]+)* -[A-Za-z]*[qm]|[h]ead\b)' "${files[@]}"
    # errexit overlooks a negated command, and all but the last of a list.
    run -1 grep -nE '^ *! |^ *\[.* \]\]? &[&] |wait [^ ]+ [|][|] \[' "${files[@]}"

    sed -n 's/^# bats [a-z]*_tags=//p' "${files[@]}" | tr -s ', ' '\n' | sort -u >tags
    [ -s tags ]
    while read -r tag; do grep "^#   $tag  " "$ROOT/tests/run"; done <tags
}

# bats test_tags=any-build
@test "harness: no long test is left to the sanitizers that they would skip" {
    awk 'FNR == 1 { of_file = "" }
        /^# bats file_tags/ { of_file = $0 }
        /^# bats test_tags/ { next_tags = $0 }
        /^@test/ { name = $0; tags = of_file next_tags; next_tags = "" }
        /^ +need_no_sanitizer/ && tags ~ /long/ && tags ~ /core/ && tags !~ /any-build/ {
            print name; found = 1 }
        END { exit found }' "$ROOT"/tests/cli/*.bats
}

@test "harness: a sanitizer's report fails a test that ignores the status" {
    need_sanitizer address
    careless sound "$(setting SANITIZE)" 'free(malloc(8))'
    careless overrun "$(setting SANITIZE)" '((char *)malloc(8))[7 + argc] = 0'
    careless overflow "$(setting SANITIZE)" 'shared = 0x7fffffff; shared += argc'
    careless leak "$(setting SANITIZE)" 'for (int i = 0; i < 9; i++) *argv = malloc(8)'

    [ "$(verdicts "run '$PWD/sound'" "run '$PWD/overrun'" "run '$PWD/overflow'" "run '$PWD/leak'" \
        "run shimmed scarce '$PWD/sound'" "run shimmed scarce '$PWD/overrun'")" = \
        'pass fail fail fail pass fail' ]
    [ "$(grep -Ec '^# SUMMARY.*(heap-buffer-overflow|undefined-behavior|leaked)' inner.log)" = 4 ]
}

@test "harness: the preloaded library is instrumented, and its program's heap is watched" {
    need_sanitizer address
    nm -D --undefined-only "$BUILD/lib/h5gauge/libh5prof.so" >needs
    grep __asan_report_store needs
    grep __ubsan_handle needs

    careless sound '' 'memset(malloc(8), 0, 8)'
    careless overrun '' 'memset(malloc(8), 0, 8 + argc)'
    [ "$(verdicts "h5prof -- '$PWD/sound'" "run h5prof -- '$PWD/overrun'")" = 'pass fail' ]
    grep heap-buffer-overflow inner.log
}

# bats test_tags=threads
@test "harness: a data race fails a test that ignores the status" {
    need_sanitizer thread
    careless racy "$(setting SANITIZE)" \
        'pthread_t other; pthread_create(&other, 0, bump, 0); bump(0); pthread_join(other, 0)'
    careless sound "$(setting SANITIZE)" 'bump(0)'

    [ "$(verdicts "run '$PWD/sound'" "run '$PWD/racy'")" = 'pass fail' ]
    grep 'data race' inner.log
}
