#!/usr/bin/env bats
load common
load profiling

SLOW=(--latency 30ms --bandwidth 100MB)

many_small() {
    py "f = h5py.File('${1:-a.h5}', 'w')
for i in range(100): f[f'terms/{i}/w'] = np.ones(200)"
}

READ_ALL="[term['w'][:] for term in f['terms'].values()]"

# predict CODE: profiles it for the slow storage, into p.json.
predict() { h5prof -q "${SLOW[@]}" --save p.json -- "$PYTHON" -c "import h5py, io, os; $1"; }

# saved_reads SIZE:SECONDS...: a result of iopipe in which direct random reads took so long.
saved_reads() {
    local sizes=("${@%:*}")
    iopipe -q --size 4M --op read --engine posix --order random --runs 1 --format json \
        --request "$(IFS=, && echo "${sizes[*]}")" |
        jq --argjson times "[$(IFS=, && echo "${*#*:}")]" '.results |= [to_entries[]
            | .value + {path: "device", direct: true, mean_s: $times[.key]}]'
}

@test "the requests to list a file, and with the advised pages" {
    pasted storage listing
}

# bats test_tags=any-build,long
@test "the same in the new format, and where the file has pages already" {
    pasted storage listing-new-format
    pasted storage listing-paged
}

# bats test_tags=long
@test "the requests of a program on many small datasets, and with the advice" {
    pasted storage program
}

# bats test_tags=any-build,long
@test "the same for a program on small chunks, and on tiny datasets among large ones" {
    pasted storage program-on-chunks
    pasted storage program-on-labels
}

@test "the requests of windows over chunks, and with the advice" {
    pasted storage frames
}

# bats test_tags=any-build,long
@test "the same for compressed chunks, time series and a growing dataset" {
    for case in frames-gzip series series-growing; do
        mkdir $case
        (cd $case && pasted storage $case)
    done
}

# bats test_tags=any-hdf5,long
@test "the same where there are holes, and for a file that has pages" {
    pasted storage holes
    pasted storage own-pages
}

# bats test_tags=any-hdf5,long
@test "the same for a trace" {
    pasted storage trace
}

# bats test_tags=any-build
@test "fix: a page buffer in C, and pages for a file that is yet to be written" {
    pasted storage pages-in-c
    pasted storage pages-for-a-new-file
}

@test "an audit's requests are those that h5ls makes, and have a time only on given storage" {
    many_small
    traced pread64 h5ls -r a.h5 >/dev/null
    overhead --file a.h5 --format json >a.json

    holds ".files[0] | .requests == .open_requests + .list_requests and .predicted_s == null
        and (.requests / $(strace_calls 'a\.h5') - 1 | fabs) < 0.1" a.json
    holds '.findings == []' a.json

    overhead --file a.h5 "${SLOW[@]}" --format json |
        holds '(.files[0] | .predicted_s / (.requests * 0.03) | . > 1 and . < 1.01)
            and .findings[0].code == "small-requests" and .plan[0].page_bytes >= 65536'
}

@test "a saved plan has the pages, for each of a program's alike files" {
    count_time
    many_small a1.h5
    many_small a2.h5
    predict "[$READ_ALL for f in map(h5py.File, ('a1.h5', 'a2.h5'))]"

    mkdir new
    h5rewrite -q --plan p.json --into new
    py "for name in 'a1', 'a2': h5py.File(f'new/{name}.h5', page_buf_size=2**24)['terms/9/w'][:]"
}

@test "a profile's times are those of the storage, and its parts still add up" {
    many_small
    predict "f = h5py.File('a.h5'); $READ_ALL"

    holds '.summary | .storage.requests == .read_calls + .metadata_calls
        and .elapsed_s == .storage.predicted_s and (.estimated | test("elapsed_s"))
        and (.time.io_s / (.storage.requests * 0.03 + .storage.bytes / 1e8) - 1 | fabs) < 0.02
        and ([.time[] | numbers] | add) / .elapsed_s > 0.99
        and .storage.predicted_s - .storage.measured_s <= .time.io_s' p.json

    h5prof --load p.json 2>&1 | grep 'On storage with 30.0 ms a request and 100 MB/s, this run'
    refused 2 'latency_s was' h5prof -q --compare p.json -- true
}

# bats test_tags=any-hdf5,long
@test "processes that follow each other add up, and those side by side do not" {
    many_small
    echo "import h5py; f = h5py.File('a.h5'); $READ_ALL" >read.py
    h5prof -q "${SLOW[@]}" --save p.json -- sh -c "$PYTHON read.py; $PYTHON read.py"
    holds '.summary.storage | (.predicted_s - .measured_s) / (.requests * 0.03) > 0.95' p.json

    # Each waits with its file open until all have one.
    predict "import multiprocessing as m
all_open = m.Barrier(3)
def work(): f = h5py.File('a.h5'); all_open.wait(); $READ_ALL
workers = [m.Process(target=work) for _ in range(3)]
[w.start() for w in workers], [w.join() for w in workers]"
    holds '.summary.storage | (.predicted_s - .measured_s) / (.requests * 0.01) - 1 | fabs < 0.05' \
        p.json
}

# bats test_tags=any-hdf5,long
@test "a file in memory is one request, and a file object has no sieve buffer" {
    many_small
    for source in "'a.h5', driver='core'" "io.BytesIO(open('a.h5', 'rb').read())"; do
        predict "f = h5py.File($source); $READ_ALL"
        holds ".summary.storage | .requests == 1 and .bytes == $(stat -c %s a.h5)" p.json
    done

    py "h5py.File('b.h5', 'w')['x'] = np.ones((200, 20))"
    predict "h5py.File('b.h5')['x'][:, 0]"
    holds '.summary.storage.requests < 20 and any(.notes[]; test("file object"))' p.json
    predict "h5py.File(open('b.h5', 'rb'))['x'][:, 0]"
    holds '.summary.storage.requests > 200' p.json
}

# bats test_tags=any-hdf5
@test "pages are not advised for a writer, for few large reads, or where they cannot be had" {
    count_time
    py "f = h5py.File('a.h5', 'w'); f.create_dataset('x', data=np.ones((40, 9000)), chunks=(1, 900))
f = h5py.File('block.h5', 'w', userblock_size=512)
for i in range(100): f[str(i)] = [i]"

    chunk --file a.h5 --dataset x --window write:1,: "${SLOW[@]}" --format json |
        holds '.advice.rechunk | has("page_bytes") | not'
    overhead --file a.h5 block.h5 --sample 0 "${SLOW[@]}" --format json | holds '.findings == []'

    py "h5py.File('b.h5', 'w')['x'] = np.ones((4, 500000))"
    predict "d = h5py.File('b.h5')['x']; [d[i] for i in range(4)]"
    holds '.findings == []' p.json
}

# bats test_tags=any-hdf5,long
@test "no page buffer is advised for a file that reaches others, whose data it would lose" {
    count_time
    many_small source.h5
    for name in virtual link; do many_small $name.h5; done
    py "layout = h5py.VirtualLayout((200,), 'f8')
layout[:] = h5py.VirtualSource('source.h5', 'terms/0/w', (200,))
h5py.File('virtual.h5', 'r+').create_virtual_dataset('v', layout)
h5py.File('link.h5', 'r+')['terms/7/other'] = h5py.ExternalLink('source.h5', 'terms')"

    for name in virtual link; do
        py "h5py.File('$name.h5', 'r+').create_dataset('x', data=np.ones((99, 99)), chunks=(1, 99))"
        overhead --file $name.h5 "${SLOW[@]}" >printed
        chunk --file $name.h5 --dataset x --window 1,: "${SLOW[@]}" >>printed
        predict "f = h5py.File('$name.h5'); $READ_ALL"
        run -1 grep -E 'page_buf|page-size' printed p.json
    done
}

# bats test_tags=any-hdf5
@test "alike files get no page buffer if any of them reaches others" {
    count_time
    for name in part1 part2 part3; do many_small $name.h5; done
    local program="f = h5py.File('part1.h5'); $READ_ALL
for name in 'part2.h5', 'part3.h5':
    h5py.File(name)['terms/0/w'][:]"
    predict "$program"
    grep -q page_buf p.json

    py "h5py.File('part3.h5', 'r+')['other'] = h5py.ExternalLink('source.h5', 'terms')"
    predict "$program"
    run -1 grep -E 'page_buf|page-size' p.json
}

# bats test_tags=any-hdf5
@test "following an audit's advice settles it, and variable-length values are not passed over" {
    many_small
    overhead --file a.h5 "${SLOW[@]}" --save a.json >/dev/null
    h5rewrite -q --plan a.json a.h5 b.h5
    overhead --file b.h5 "${SLOW[@]}" --format json | holds '.plan == []'

    py "h5py.File('c.h5', 'w').create_dataset('x', data=['word'] * 9000, chunks=(100,))"
    chunk -q --file c.h5 --dataset x --window : "${SLOW[@]}" --format json |
        holds '.advice.rechunk == null and (.warnings[0] | test("not counted"))
            and (.advice.present.patterns[0].estimated | test("requests"))'
}

# bats test_tags=any-hdf5
@test "slower storage asks for larger chunks" {
    set -- chunk --shape 4000x4000 --type f32 --chunk 10x10 --window 100,100 --pattern random \
        --count 20 --cache 1M --format json
    "$@" --advise >local.json
    "$@" "${SLOW[@]}" >slow.json

    jq -s . local.json slow.json | holds 'map(.advice.rechunk.chunk | .[0] * .[1]) | .[1] > .[0]'
    holds '.advice.present.patterns[0] | .requests == .read_calls + .metadata_requests
        and .predicted_s > 0.03 * .requests' slow.json
}

# bats test_tags=any-hdf5
@test "--storage fits the latency and the bandwidth to a saved result" {
    many_small
    saved_reads 4096:0.002041 1048576:0.012486 >two.json
    overhead --file a.h5 --storage two.json --format json |
        holds '(.parameters | (.latency_s / 0.002 - 1 | fabs) < 0.001
            and (.bytes_per_s / 1e8 - 1 | fabs) < 0.001) and .warnings == []'

    saved_reads 4096:0.002 >one.json
    overhead -q --file a.h5 --storage one.json --format json |
        holds '.parameters.latency_s == 0.002 and (.warnings[0] | test("rough"))'

    iopipe -q --size 1M --engine posix --runs 1 --save cached.json >/dev/null
    refused 2 'no plain read' h5prof --storage cached.json -- true
    refused 2 'leave it out' chunk --storage two.json --latency 1ms
    refused 2 'needs a unit' chunk --latency 30
    refused 2 'go with --file' overhead --latency 1ms
}

# bats test_tags=any-hdf5
@test "the command that --storage names gives a result that it takes" {
    need_device
    many_small
    iopipe -q --size 16M --op read --engine posix --direct --order random --request 4k,4M \
        --runs 2 --save here.json >/dev/null

    overhead -q --file a.h5 --storage here.json --format json |
        holds '.parameters | .latency_s >= 0 and .latency_s < 1 and .bytes_per_s > 1e6'
}

# bats test_tags=any-hdf5
@test "a saving of time comes before a saving of space, whatever their numbers" {
    many_small
    py "h5py.File('b.h5', 'w').create_dataset('x', data=np.ones((1, 4000)), chunks=(64, 4000),
    maxshape=(None, None))"

    overhead --file b.h5 a.h5 "${SLOW[@]}" --save a.json >table
    holds '.findings | .[0].code == "small-requests"
        and .[0].saving_s < (.[1:] | map(.saving_bytes // 0) | max)' a.json
    grep -m 1 '^Finding' table | grep small-requests

    h5gauge-report a.json
    grep -F '<h3>1. small-requests' report.html
}
