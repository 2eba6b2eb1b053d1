#!/usr/bin/env bats
# bats file_tags=core
load common

datasets() {
    py "f = h5py.File('a.h5', 'w', userblock_size=512)
values = np.round(np.cumsum(np.random.default_rng(1).normal(size=(20, 300, 250)), -1))
f.create_dataset('gzip', data=values, chunks=(2, 128, 128), compression='gzip')
f.create_dataset('holes', (100, 1000), 'f4', chunks=(10, 100))[20:40, :300] = 1
f['words'] = np.array([f'word {i}' for i in range(5000)], h5py.string_dtype())
f['scalar'] = 1
f['plain'] = values[:2, :, :249]"
}

stored_bytes() { py "print(h5py.File('a.h5')['$1'].id.get_storage_size())"; }

# bats test_tags=long
@test "--file reads each dataset's stored bytes in every engine, and changes nothing" {
    datasets
    chmod a-w a.h5
    stat -c '%y %s' a.h5 >before

    # The last ends with the file, within a page.
    for name in gzip holes plain; do
        iopipe -q --file a.h5 --dataset $name --engine posix,hdf5,aio,uring --cold --runs 2 \
            --format json >a.json
        holds "all(.results[] | select(.skipped == null); .bytes == 2 * $(stored_bytes $name))
            and [.results[].name] == [\"in raw\", \"in hdf5\", \"in aio\", \"in uring\"]" a.json
        holds '.results[1] | (.io_s + .filters_s + .library_s - .elapsed_s | fabs) < 1e-9
            and .io_s > 0 and .library_s > 0' a.json
    done

    # The strings themselves count too.
    iopipe -q --file a.h5 --dataset words --runs 1 --format json |
        holds ".results[0].bytes > $(stored_bytes words) + 5000 * 8"
    stat -c '%y %s' a.h5 | diff - before
}

# bats test_tags=any-hdf5
@test "POSIX reads exactly the bytes that h5py says the chunks have" {
    py "f = h5py.File('a.h5', 'w')
x, y = (f.create_dataset(name, (30, 5000), 'f4', chunks=(1, 5000)) for name in 'xy')
for i in range(30): x[i] = y[i] = 1; f.flush()
for i in range(30): print(x.id.get_chunk_info(i).size, x.id.get_chunk_info(i).byte_offset)" |
        sort -n -k 2 >chunks

    traced pread64,openat iopipe -q --file a.h5 --dataset x --engine posix --runs 1 >/dev/null
    sed -n '/pread.*a\.h5/s/.*, \([0-9]*\), \([0-9]*\)) *=.*/\1 \2/p' strace.log | tail -n 30 |
        diff - chunks
    run -1 grep -E 'a\.h5.*O_(RDWR|WRONLY)' strace.log
}

# bats test_tags=long
@test "compressed data has the time of its filters, and the command that follows runs" {
    need_device
    datasets
    iopipe -q --file a.h5 --dataset gzip --cold --save a.json --plot p >table
    holds '.results[1] | .filters_s > 0 and .estimated == "filters_s,library_s"' a.json
    grep '^/gzip in a.h5 (20x300x250 f64 in 2x128x128 chunks, gzip:4), 11.4 MiB stored in' table

    # A busy disk may be the limit after all.
    holds '.answer.read.limit | IN("filters", "disk", "requests")' a.json
    if jq -e '.answer.read.limit == "filters"' a.json; then
        paste_fix '.answer.read.command + "=none"' a.json
    fi

    gnuplot p/x-iopipe.gnuplot
    [ -s p/x-iopipe-time.svg ]
}

# bats test_tags=any-hdf5
@test "--size takes whole chunks from the start, and a link is followed" {
    datasets
    py "h5py.File('b.h5', 'w')['link'] = h5py.ExternalLink('a.h5', 'gzip')"

    iopipe -q --file b.h5 --dataset link --size 3M --request 64k,1M --engine posix,hdf5 --runs 1 \
        --format json | holds '.parameters.window == [4, 300, 250]
            and (.parameters.file | endswith("a.h5"))
            and ([.results[].bytes] | unique | length) == 1'
}

# bats test_tags=any-hdf5
@test "--file only reads, and says what it cannot time" {
    datasets
    set -- iopipe --file a.h5 --dataset

    refused 2 'only read' "$@" gzip --op write
    refused 2 'only read' "$@" gzip --fresh
    refused 2 'own layout' "$@" gzip --type f32
    refused 2 'it has: /gzip (20x300x250)' "$@" other
    refused 2 'needs --file' iopipe --dataset gzip
    refused 1 scalar "$@" scalar
    refused 1 'raise --size' "$@" holes --size 40k
    run "$@" gzip --save a.h5
    [ "$status" != 0 ]
    h5ls a.h5 >/dev/null
}
