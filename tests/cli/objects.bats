#!/usr/bin/env bats
load common

# row NAME FORMAT NESTING OBJECTS: a jq filter for that row.
row() {
    echo "(.results[] | select([.name, .file_format, .nesting, .objects]
        == [\"$1\", \"$2\", \"$3\", $4]))"
}

# bats test_tags=long
@test "--objects measures every case at each tenth, draws it, and ends with a setting" {
    overhead --objects 200 --save a.json --plot p >table
    holds '.parameters.objects == [20, 200] and (.results | length) == 40
        and all(.results[]; .create_s > 0 and .open_bytes > 0 and .list_requests > 0
            and .create_bytes >= 0.5 * .file_bytes
            and (.bytes_per_object * .objects - .file_bytes | fabs) < 1e-6)' a.json

    # A contiguous dataset's values are a request of their own.
    holds "$(row 'contiguous dataset' new flat 200).open_requests
        - $(row 'compact dataset' new flat 200).open_requests == 200" a.json
    holds "$(row group old flat 200).file_bytes > 3 * $(row group new flat 200).file_bytes" a.json

    grep 'The setting to use for 200 objects' table
    overhead --load a.json | diff - table
    overhead --objects 200 --compare a.json | grep 'No regression'

    gnuplot p/x-overhead.gnuplot
    for plot in p/x-overhead-{groups,datasets}-{create,open,list,size}.svg; do [ -s "$plot" ]; done
}

# bats test_tags=long
@test "its bytes and requests are those that reach the kernel" {
    traced pread64,pwrite64 overhead --objects 3,4 --format json >a.json

    # Each step is run five times at most, and no less than once.
    bytes=$(jq '[.results[] | .create_bytes + .open_bytes + .list_bytes] | add' a.json)
    calls=$(jq '[.results[] | .create_requests + .open_requests + .list_requests] | add' a.json)
    (($(strace_calls '\.h5gauge-') >= calls && $(strace_calls '\.h5gauge-') <= 5 * calls))
    (($(strace_bytes '\.h5gauge-') <= 5 * bytes))
}

# bats test_tags=any-build,long
@test "its sizes are those of the same files from h5py" {
    overhead --objects 50,150 --format json >a.json
    py "for libver in 'earliest', 'v110':
    with h5py.File(libver, 'w', libver=(libver, 'v110')) as f:
        for i in range(150):
            f.create_dataset(f'g{i // 100:02}/item{i:06}', data=np.ones(16), track_times=True)"

    holds "$(row 'contiguous dataset' old nested 150).file_bytes / $(stat -c %s earliest) - 1
        | fabs < 0.02" a.json
    holds "$(row 'contiguous dataset' new nested 150).file_bytes / $(stat -c %s v110) - 1
        | fabs < 0.02" a.json
}

@test "the step from compact to dense storage is a cliff" {
    overhead --objects 8,9 --format json |
        holds "($(row attribute new flat 9).cliff | test(\"size\"))
            and ($(row attribute old flat 9).cliff // \"\" | test(\"size\") | not)"
}

# bats test_tags=any-build,long
@test "fix: the setting for many objects" {
    pasted storage objects
}

# bats test_tags=any-hdf5
@test "--objects goes with no other experiment, and has a limit" {
    refused 2 'run of its own' overhead --objects 10 --chunks 5
    refused 2 'leave out' overhead --objects 10 --file a.h5
    refused 2 'at most 1,000,000' overhead --objects 1e7
    refused 2 --objects overhead --objects 0
}
