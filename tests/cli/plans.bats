#!/usr/bin/env bats
# Advice about layout becomes h5rewrite's commands and plans, and they cure what was found.
# bats file_tags=core
load common
load profiling
load rewriting

# tiny FILE COUNT: so many datasets whose chunks are single numbers.
tiny() {
    py "with h5py.File('$1', 'w') as f:
    for n in range($2): f.create_dataset(f'd{n}', data=np.arange(9000 + n), chunks=(1,))"
}

series_plan() {
    maps a.h5
    chunk --file a.h5 --dataset x --window :,1,1 --cache 64k --memory 64k --advise \
        --save plan.json >/dev/null
}

@test "chunk's plan gives the advised chunks, and the size that was stated" {
    series_plan
    holds '[.plan[].chunk] == [.advice.rechunk.chunk] and (.plan[0] | .dataset == "/x"
        and .shape == [40, 90, 100] and .type == "f32")' plan.json

    rewrite --plan plan.json a.h5 b.h5
    same a.h5 b.h5
    jq -s '[.[0].advice.rechunk, .[1].results[0]]' plan.json result.json |
        holds '.[0].chunk == .[1].chunk and .[0].rewrite_s > 0
            and (.[0].stored_bytes / .[1].stored_bytes - 1 | fabs) < 0.1'
}

# bats test_tags=long
@test "a plan that no longer fits is refused" {
    series_plan

    maps a.h5 41
    refused_early 1 'the plan no longer fits' --plan plan.json a.h5 b.h5
    py "h5py.File('a.h5', 'w')['x'] = np.ones((40, 90, 100), 'f8')"
    refused_early 1 'the plan no longer fits' --plan plan.json a.h5 b.h5
    py "h5py.File('a.h5', 'w')['y'] = 1"
    refused_early 1 "it has no dataset '/x'" --plan plan.json a.h5 b.h5

    overhead --save none.json >/dev/null
    refused_early 1 'has no plan' --plan none.json a.h5 b.h5
    refused_early 2 'is an input' --plan plan.json a.h5 plan.json --force
}

# bats test_tags=any-build,long
@test "a plan may be edited, and saved as editors do" {
    series_plan
    {
        printf '\xef\xbb\xbf'
        jq '.plan[0] += {chunk: ":, 9, 5", filter: "GZIP:2"}' plan.json | sed 's/$/\r/'
    } >edited.json

    rewrite --plan edited.json a.h5 b.h5
    holds '.results[0] | .chunk == [40, 9, 5] and .filter == "gzip:2"' result.json

    jq '.plan[0].chunk = [4, 0.5, 1]' plan.json >edited.json
    refused_early 1 'not a list of sizes' --plan edited.json a.h5 c.h5
}

# bats test_tags=long
@test "a plan that is typed by hand needs only its changes" {
    maps a.h5

    for plan in '{"plan": [{"file": "a.h5", "dataset": "/x", "chunk": ":,9,10"}]}' \
        '{"plan": [{"dataset": "x", "type": "f32", "chunk": [40, 9, 10]}]}' \
        '[{"dataset": "x", "shape": "40x90x100", "chunk": "40x9x10", "filter": "gzip:2"}]'; do
        echo "$plan" >plan.json
        rewrite --plan plan.json a.h5 b.h5 --force
        chunks_are b.h5 x '(40, 9, 10)'
    done
    refused_early 2 'names no file' --plan plan.json --into new

    set -- --plan plan.json a.h5 c.h5
    echo '{"plan": [{"dataset": "x", "chunks": "1x9x9"}]}' >plan.json
    refused_early 1 "unknown key, 'chunks'" "$@"
    echo '{"plan": [{"file": "a.h5", "chunk": "1x9x9"}]}' >plan.json
    refused_early 1 'to no dataset' "$@"
    echo '{"plan": [{"dataset": "x", "shape": [1, 2, 3], "chunk": "1x9x9"}]}' >plan.json
    refused_early 1 'no longer fits' "$@"
}

# bats test_tags=any-build,long
@test "one command cures all of a file's findings, however many" {
    for count in 3 9; do
        tiny $count.h5 $count
        overhead --file $count.h5 --format json >audit.json

        paste_fix '.findings[0].fix' audit.json
        overhead --file $count.rechunked.h5 --strict
        h5diff $count.h5 $count.rechunked.h5
    done
    holds '.findings[0].fix | test("h5rewrite --plan")' audit.json
}

# bats test_tags=long
@test "small datasets that cannot grow are made contiguous" {
    py "f = h5py.File('a.h5', 'w')
for n in range(300): f.create_dataset(f'p{n}', data=np.arange(30.), chunks=(30,))"
    overhead --file a.h5 --format json >audit.json

    paste_fix '.findings[0].fix | split("\n")[0]' audit.json
    chunks_are a.rechunked.h5 p299 None
    overhead --file a.rechunked.h5 --strict
}

@test "overhead's plan for several files is carried out at once" {
    tiny a.h5 1
    tiny b.h5 2
    overhead --file a.h5 b.h5 --save plan.json >out
    grep 'For all 2 files: h5rewrite --plan plan.json --into DIR' out

    rewrite --plan plan.json --into new
    overhead --file new/{a,b}.h5 --strict
    same b.h5 new/b.h5
}

# bats test_tags=long
@test "h5prof's plan cures the program" {
    py "h5py.File('a.h5', 'w').create_dataset('x', data=np.ones(60000), chunks=(1,))"
    program="import h5py, sys; h5py.File(sys.argv[1])['x'][:]"
    counted 10 h5prof --save plan.json -- "$PYTHON" -c "$program" a.h5 2>/dev/null

    mkdir elsewhere && cd elsewhere
    rewrite --plan ../plan.json ../a.h5 b.h5
    counted 10 h5prof --save after.json -- "$PYTHON" -c "$program" b.h5 2>/dev/null
    holds '.findings == [] and .datasets[0].read_calls < 100' after.json
}

# bats test_tags=any-build,long
@test "the copies of a series stay out of the pattern that finds it" {
    mkdir data rechunked
    py "for n in range(3):
    h5py.File(f'data/m{n}.h5', 'w').create_dataset('x', data=np.full(15000, n), chunks=(1,))"
    program="import glob, h5py, sys
print(sum(h5py.File(path)['x'][:].sum() for path in glob.glob(sys.argv[1] + '/m*.h5')))"

    counted 10 h5prof --save plan.json -- "$PYTHON" -c "$program" data 2>report >before
    grep 'In this one, the' report
    paste_fix '.findings[0].fix | split("\n")[0]' plan.json
    "$PYTHON" -c "$program" data | diff before -
    counted 10 h5prof --save after.json -- "$PYTHON" -c "$program" rechunked2 2>/dev/null |
        diff before -
    holds '.findings == []' after.json

    # With no plan saved, the command is for one of them.
    counted 10 h5prof -- "$PYTHON" -c "$program" data 2>report
    grep 'For all 3 files: add --save' report
    grep '^ *h5rewrite ' report | sh
    "$PYTHON" -c "$program" data | diff before -
    overhead --file rechunked3/m?.h5 --strict
}

# bats test_tags=any-build
@test "the job array of the manual rewrites each file once" {
    mkdir archive
    py "for n in (1, 2): h5py.File(f'archive/{n} b.nc', 'w')['temp'] = np.ones((n, 20, 20))"
    ls archive/*.nc >files.txt
    sed -n '/^\x60\{3\}sh/,/^\x60/p' "$ROOT/doc/h5rewrite.md" | sed '1d;$d' >rewrite.sh

    for task in 1 2 2; do SLURM_ARRAY_TASK_ID=$task bash -e rewrite.sh; done
    chunks_are 'new/1 b.nc' temp '(1, 16, 16)'
    chunks_are 'new/2 b.nc' temp '(2, 16, 16)'
}
