#!/usr/bin/env bats
# bats file_tags=core,any-hdf5
load common
SMALL=(--shape 60x60 --chunk 20x20 --scale '0.5,1.5' --cache 2chunks)

# with_ratio ROW RATIO: old.json, with that row's ratio known to within 0.01.
with_ratio() {
    jq ".results[$1] |= (.ratio = $2 | .ratio_low = $2 - 0.01 | .ratio_high = $2 + 0.01)" old.json
}

# bats test_tags=mpi
@test "table, JSON and CSV hold the same figures" {
    chunk "${SMALL[@]}" --save a.json -f Read_Calls,efficiency --sort read_calls --format csv >a.csv
    holds '.schema == 1 and .tool == "chunk" and .results[0].cache_bytes == 800
        and all(.environment | .hdf5, .kernel, .file_system; length > 0)' a.json

    [ "$(head -n 1 a.csv)" = name,read_calls,efficiency ]
    diff <(tail -n +2 a.csv | cut -d , -f 2) \
        <(jq -e '[.results[].read_calls] | sort | reverse[]' a.json)

    chunk --load a.json -f read_calls |
        grep -E "^Rowmaj-rd +$(jq -e .results[0].read_calls a.json)$"
    chunk --load a.json -f read_calls --sort +read_calls --format json |
        holds '.results | .[0].read_calls < .[1].read_calls and (.[0] | has("calls") | not)'

    refused 2 'choose from' chunk -f nothing
    refused 2 --sort overhead --sort ratio
}

# bats test_tags=mpi
@test "--verbose names and times each step, on stderr alone" {
    overhead -v >with 2>log
    overhead 2>quiet | diff - with

    [ -s with ]
    [ ! -s quiet ]
    grep -q '^overhead: filling btree1, inward \.\.\.$' log
    grep -Eq '^overhead: filling btree1, inward: done in [0-9.]+ .?s$' log
}

# bats test_tags=long
@test "long work shows progress on a terminal only" {
    work='iopipe --size 1P --engine null --op read --request 4k --time 0.8'

    script -qec "$work" /dev/null >screen
    grep -Eq 'iopipe: +[0-9]+% in null' screen

    $work >log 2>&1
    run -1 grep '% in null' log
}

@test "counts compare exactly, unless a threshold is given" {
    chunk "${SMALL[@]}" --save old.json >/dev/null
    chunk "${SMALL[@]}" --compare old.json | grep 'No regression'

    jq '.results[1].read_bytes += 1 | .environment.hdf5 = "9.9"' old.json >new.json
    run -3 chunk --compare old.json new.json
    [[ $output == *'hdf5 was'*'now 9.9'*read_bytes*regression* ]]
    chunk --compare old.json --compare new.json --threshold 5%
    chunk --compare new.json old.json

    overhead --save old.json >/dev/null
    jq '.results[0].index_bytes -= 1' old.json >new.json
    run -3 overhead --compare new.json
}

# bats test_tags=long
@test "HDF5 is judged by its ratio, so a slower machine is not blamed on it" {
    iopipe --runs 2 --time 0.002 --format json | jq '.results[] |=
        if .ratio then .ratio = 0.9 | .ratio_low = 0.89 | .ratio_high = 0.91 else . end' >old.json

    jq '.results[].bytes_per_s /= 2' old.json >busy.json
    iopipe --compare old.json busy.json

    with_ratio 5 0.81 >slow.json
    run -3 --separate-stderr iopipe --compare old.json slow.json --format json
    holds '[.comparison.changes[] | select(.verdict == "regression" and .uncertainty > 0) | .name]
        | length == 1 and (.[0] | test("in hdf5"))' <<<"$output"
    iopipe --compare old.json slow.json --threshold 15

    jq '.results[5].ratio_low = 0.3' slow.json >noisy.json
    iopipe --compare old.json noisy.json | grep 'within noise'

    # The fill rows share no work, so the same fall is noise there, but a far larger one is not.
    with_ratio 1 0.81 >drift.json
    iopipe --compare old.json drift.json >unsettled
    grep -q 'fill hdf5.*within noise' unsettled
    grep -q '^Inconclusive: one figure' unsettled
    run -1 grep 'No regression' unsettled
    iopipe --compare old.json drift.json --format json | holds '.comparison.inconclusive == 1'
    iopipe --compare drift.json old.json | grep 'No regression'

    with_ratio 1 0.6 >slow.json
    run -3 iopipe --compare old.json slow.json
}

@test "different workloads and bad saved files are refused by name" {
    chunk "${SMALL[@]}" --save a.json >/dev/null
    refused 2 'type was u8 and is now f32' chunk "${SMALL[@]}" --type f32 --compare a.json
    refused 1 'another tool: chunk' overhead --compare a.json

    head -c 700 a.json >bad.json
    refused 1 truncated chunk --compare bad.json
    jq '.schema = 2' a.json >bad.json
    refused 1 newer chunk --compare bad.json
    jq '.results[0].read_bytes = "9"' a.json >bad.json
    refused 1 'not a number' chunk --compare bad.json
    iconv -t UTF-16 a.json >bad.json
    refused 1 UTF-16 chunk --compare bad.json
    echo '[1]' >bad.json
    refused 1 'not an h5gauge result' chunk --compare bad.json
}

@test "a saved result survives an editor and Windows" {
    chunk "${SMALL[@]}" --save a.json >/dev/null
    printf '\xef\xbb\xbf' >edited.json
    jq -S . a.json | sed 's/$/\r/' >>edited.json

    chunk "${SMALL[@]}" --compare edited.json | grep 'No regression'
}

# bats test_tags=mpi
@test "outputs never replace inputs, devices or links" {
    py "h5py.File('a.h5', 'w').create_dataset('x', (9,), chunks=(3,))"
    ln -s a.h5 link
    refused 2 'is an input' chunk --file a.h5 --dataset x --save link
    refused 2 'is an input' overhead --save ./a.h5 --file a.h5

    refused 1 'No such file' overhead --save no/where.json
    overhead --save /dev/stdout --format csv | grep '"schema": 1'

    touch real.json
    ln -s real.json saved
    overhead --save saved >/dev/null
    [ -L saved ]
    holds '.tool == "overhead"' real.json
}

# bats test_tags=any-build,long
@test "a second name for an option that takes one is bad usage, in every tool" {
    local count=0
    for tool in iopipe chunk overhead h5prof h5rewrite h5boost h5gauge-report; do
        "$tool" --help | sed -En 's/^ +(-., )?(--[a-z-]+)=(FILE|DIR|PATH)( .*|$)/\2/p' >options
        while read -r option; do
            count=$((count + 1))
            [ "$option" = --compare ] || # whose second is the NEW of --compare OLD NEW
                refused 2 "$option is given twice" "$tool" "$option" a "$option" b
        done <options
    done
    [ $count -ge 40 ]

    refused 2 '--trace is given twice' chunk --trace=a --tra b
    refused 2 '--compare is given twice' h5gauge-report --compare a --compare b
    refused 2 "unexpected argument 'c'" chunk --compare a --compare b --compare c
    refused 2 'a third result' chunk --compare a --compare b --load c

    py "for name in 'ab': h5py.File(name, 'w')['x'] = [1]"
    overhead --file a --file b --format json | holds '[.files[].file] == ["a", "b"]'
    chunk --file a --file a --dataset x --format json | holds '.parameters.file == "a"'
}

@test "what is named for a run is not passed over for a saved result" {
    refused 2 '--trace goes with a run' chunk --load a.json --trace t
    refused 2 '--file goes with a run' iopipe --compare a.json b.json --file a.h5
    refused 2 '--plan goes with a run' h5rewrite --compare a.json b.json --plan p
    refused 2 "'out.h5' goes with a run" h5rewrite --load a.json in.h5 out.h5
    refused 2 "'true' goes with a run" h5prof --load a.json -- true
}

@test "an audit is compared across folders, and by the size of the whole file" {
    mkdir old new
    py "for folder, lost in ('old', 1), ('new', 10000):
    with h5py.File(folder + '/a.h5', 'w') as f:
        f['gone'], f['x'] = np.ones(lost), np.ones(1000)
        del f['gone']"
    overhead --file old/a.h5 --save old.json >/dev/null

    run -3 overhead --file new/a.h5 --compare old.json
    grep -E 'whole file +file_bytes .* regression' <<<"$output"

    cp old/a.h5 new
    overhead --file new/a.h5 --compare old.json | grep 'No regression'
    cp old/a.h5 b.h5
    refused 2 'file was old/a.h5' overhead --file b.h5 --compare old.json
}
