#!/usr/bin/env bats
load common

# bats test_tags=any-build,long,release
@test "the commands that the docs show all run" {
    need_no_sanitizer
    cp "$ROOT"/doc/examples/*.py .
    ln -s "$ROOT/results" results

    mkdir bin
    printf '#!/bin/sh\nexec "%s" "$@"\n' "$PYTHON" >bin/python3
    chmod +x bin/python3

    sed -n 's/^\$ //p' "$ROOT/README.md" "$ROOT"/doc/*.md >commands
    [ "$(wc -l <commands)" -ge 20 ]

    # Only the amounts of work change.
    if [ -z "${H5GAUGE_FULL_SIZE:-}" ]; then
        sed -i 's/(96, 360, 360)/(48, 100, 100)/' make_data.py
        sed -Ei 's/--size [0-9]+M/--size 2M/; s/--(count|objects) [0-9]{4,}/--\1 40/
            s/--chunks 1000,100000/--chunks 100,1000/; s/--time 0.2/--time 0.02/
            s/--shape 16x512x512/--shape 2x512x512/' commands
    fi
    PATH=$PWD/bin:$PATH bash -ex -o pipefail commands >/dev/null
}

# bats test_tags=any-build
@test "the timing library's page shows its example as it is" {
    sed -n '/^\x60\{3\}c/,/^\x60/p' "$ROOT/doc/gauge.md" | sed '1d;$d' |
        diff - "$ROOT/doc/examples/regions.c"
}

# bats test_tags=any-build
@test "the findings page has a heading for each code, and for no other" {
    grep -rhE '(->|\.)code = |finding_about\("|\{"[a-z-]+", check_' "$ROOT/lib/advice" |
        grep -oE '"[a-z-]+"' | tr -d '"' | sort -u >codes
    [ -s codes ]
    sed -n 's/^### \x60\(.*\)\x60$/\1/p' "$ROOT/doc/findings.md" | sort | diff codes -
}

# bats test_tags=any-build
@test "every relative link in the docs leads to a file, and to a heading if it names one" {
    "$PYTHON" - "$ROOT"/{README,CHANGELOG}.md "$ROOT"/doc/*.md <<'END'
import pathlib, re, sys

def prose(page):
    return re.sub(r"(?ms)^ *```.*?^ *```", "", page.read_text(encoding="utf-8"))

def anchors(page):
    """As GitHub makes them: a repeated heading gets -1, -2 and so on."""
    names = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
             for heading in re.findall(r"(?m)^#+ (.*)", prose(page))]
    return {f"{name}-{names[:i].count(name)}" if name in names[:i] else name
            for i, name in enumerate(names)}

def resolves(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))

links = [(page, link) for page in map(pathlib.Path, sys.argv[1:])
         for link in re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`]*`", "", prose(page)))
         if not re.match(r"\w+:", link)]
assert len(links) >= 50

broken = [f"{page.name}: {link}" for page, link in links if not resolves(page, link)]
sys.exit("\n".join(broken) or None)
END
}
