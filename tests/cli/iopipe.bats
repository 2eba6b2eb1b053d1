#!/usr/bin/env bats
load common

# bats test_tags=mpi
@test "iopipe prints the seven classic rows, with ratios" {
    iopipe --runs 2 --time 0.02 --save a.json --plot p >table
    [ "$(grep -Ec '^.{16}[0-9.]+user [0-9.]+system [0-9.]+elapsed +[0-9.]+ .B/s' table)" = 7 ]
    [ "$(grep -c 'hdf5.*x raw' table)" = 4 ]

    holds '[.results[].name] == ["fill raw", "fill hdf5", "out raw", "out hdf5", "in raw",
        "in hdf5", "in hdf5 partial"] and .results[6].request_bytes == 980 * 980' a.json
    holds 'all(.results[]; .bytes == .calls * .request_bytes
        and (.bytes / .elapsed_s / .bytes_per_s - 1 | fabs) < 1e-9
        and .min_s <= .median_s and .median_s <= .p99_s and .p99_s <= .max_s)' a.json

    gnuplot p/x-iopipe.gnuplot
    [ -s p/x-iopipe-bandwidth.svg ]
}

@test "the classic test takes other datasets and drivers" {
    for options in '--shape 30x40x50 --type f32 --chunk 10x10x10 --filter shuffle+gzip' \
        '--driver core' '--driver stdio'; do
        # shellcheck disable=SC2086 # several words
        iopipe $options --runs 1 --time 0.002 --format json |
            holds '.results | length == 7 and all(.[]; .bytes_per_s > 0)'
    done
}

# bats test_tags=any-hdf5,mpi
@test "requests reach the kernel as reported, each once, in a shuffled order" {
    traced pread64 iopipe --size 1000k --request 12k --order random --op read --engine posix \
        --runs 1 --format json >a.json
    holds '.results[0] | .calls == 84 and .bytes == 1024000 and .path != "device"' a.json
    [ "$(strace_calls '\.h5gauge-')" = 84 ]
    [ "$(strace_bytes '\.h5gauge-')" = 1024000 ]

    sed -n '/\.h5gauge-/s/.*, \([0-9]*\)) *=.*/\1/p' strace.log >offsets
    run -1 sort -c -n offsets
    diff <(sort -n offsets) <(seq 0 12288 1023999)
}

# bats test_tags=mpi,long
@test "every engine moves the right bytes to and from the device" {
    need_device
    iopipe --size 4M --request 8k,1M --depth 1,8 --order random --engine posix,hdf5,aio,uring \
        --cold --sync --verify --runs 2 --format json --plot p >a.json

    # A build or a kernel may lack io_uring.
    holds '.results | length == 24 and all(.[]; .skipped == null or (.name | test("uring")))' a.json
    holds 'all(.results[] | select(.skipped == null); .verified_bytes == .bytes
        and .path == "device" and .resident_bytes == 0 and .achieved_depth <= .depth
        and (.open_s + .transfer_s + .sync_s + .close_s - .elapsed_s | fabs) < 1e-9)' a.json

    # The answer is the best median of all engines, and each share is its engine's best over that.
    for rows in read:in write:out; do
        holds "def best(engine): [.results[] | select(.name | test(\"^${rows#*:} \" + engine))
                | .median_bytes_per_s] | max;
            def near(a; b): a / b - 1 | fabs < 1e-9;
            near(.answer.${rows%:*}.device_bytes_per_s; best(\"\"))
            and near(.answer.${rows%:*}.posix_share; best(\"raw\") / best(\"\"))
            and near(.answer.${rows%:*}.hdf5_share; best(\"hdf5\") / best(\"\"))
            and .answer.${rows%:*}.hdf5_lags == (best(\"hdf5\") < 0.75 * best(\"raw\"))
            and .answer.${rows%:*}.device_idle == (best(\"raw\") < 0.75 * best(\"\"))" a.json
    done

    gnuplot p/x-iopipe.gnuplot
    for plot in p/x-iopipe-{request,depth,latency}-{read,write}.svg; do [ -s "$plot" ]; done
}

# bats test_tags=mpi,long
@test "HDF5 takes shapes, chunks, filters and drivers" {
    for driver in sec2 core stdio; do
        iopipe --shape 9x8x500 --type f64 --chunk 2x3x99 --filter gzip --request 16000 \
            --driver $driver --engine hdf5 --verify --sync --runs 2 --format json |
            holds 'all(.results[]; .verified_bytes == 576000 and .calls == 36)'
    done
    refused 2 '16000 would' iopipe --shape 9x8x500 --type f64 --request 20000
}

# bats test_tags=mpi
@test "--sync is inside the timer for every engine" {
    need_device
    iopipe --size 1M --op write --sync --runs 1 --format json |
        holds 'all(.results[]; .sync_s > 0 and .elapsed_s > .sync_s + .transfer_s)'
    iopipe --size 1M --op write --engine posix --runs 1 --format json |
        holds '.results[0].sync_s == 0 and .answer.write.device_bytes_per_s == null'
}

# bats test_tags=any-hdf5
@test "--verify names the first bad offset" {
    MEDDLE=corrupt:300017 refused 1 'offset 300017' \
        shimmed meddle iopipe --size 1M --request 64k --engine posix --verify
}

# bats test_tags=any-hdf5
@test "aio completes partial submits and short transfers" {
    need_device
    MEDDLE=partial traced io_submit env LD_PRELOAD="$BUILD/tests/shims/meddle.so" \
        iopipe --size 2M --request 64k --engine aio --verify --runs 1 --format json |
        holds 'all(.results[]; .calls == 32 and .verified_bytes == 2097152)'

    # Each of the 64 requests went in five pieces: 32, 16, 8, 4 and 4 KiB.
    [ "$(strace_calls 'io_submit.*= 1$')" -ge 320 ]
}

@test "figures that are not what they seem get a warning, and impossible rows a reason" {
    iopipe --size 1M --engine posix --op read 2>log >/dev/null
    grep -q 'too short' log
    grep -Eq 'page cache.*--cold|tmpfs' log

    iopipe --size 1000000 --request 1000 --engine aio --format json |
        holds 'all(.results[]; .skipped != null and .bytes_per_s == null)'
    iopipe --size 1M --direct --driver core --engine hdf5 | grep 'skipped: .*core driver'

    [ "$(stat -f -c %T /dev/shm)" = tmpfs ] || skip 'no tmpfs'
    iopipe --size 1M --dir /dev/shm --format json |
        holds '(.warnings[0] | test("tmpfs")) and (.results[2].skipped | test("tmpfs"))
            and .answer.read.device_bytes_per_s == null'
}

# bats test_tags=mpi
@test "the direct driver is used where HDF5 has it, and skipped where not" {
    need_device
    iopipe --size 2M --direct --engine hdf5 --verify --runs 1 --format json >a.json

    read -ra flags < <(setting HDF5_CFLAGS | tr -d "'")
    echo '#include <hdf5.h>' | cc "${flags[@]}" -E -dM - >macros
    if grep -q 'define H5_HAVE_DIRECT' macros; then
        holds 'all(.results[]; .direct and .path == "device" and .verified_bytes == 2097152)' a.json
    else
        holds 'all(.results[]; .skipped | test("without the direct driver"))' a.json
    fi
}

# bats test_tags=any-hdf5
@test "--time cuts a pass short, and the null engine needs no file" {
    iopipe --size 1P --request 4k --engine null --time 0.05 --format json |
        holds 'all(.results[]; .bytes < 1e15 and .calls > 5 and .runs == 5)'
}

# bats test_tags=any-hdf5
@test "runs that cannot fit are refused with both figures" {
    refused 1 'needs 2 PiB of disk space' iopipe --size 1P
    refused 1 'is available' iopipe --size 1P --request 1T --engine null
    refused 2 --request iopipe --size 1M --request 2M
    refused 2 --depth iopipe --depth 0
    refused 2 --engine iopipe --engine spdk
}

# bats test_tags=mpi
@test "--fresh makes a new file in each write run of every engine, and says so" {
    traced openat,unlink,unlinkat iopipe --size 1M --request 64k --op write --fresh --runs 3 \
        --engine posix,hdf5 --save a.json >table
    [ "$(strace_calls 'unlink.*/data".* = 0')" -ge 6 ]
    [ "$(strace_calls 'openat.*/data".*O_CREAT')" = 8 ] # and once for each file at the start

    holds '.parameters.fresh and (.answer.write.text | test("of a new file"))' a.json
    grep 'writing a new file' table
    iopipe --size 1M --runs 1 --engine posix >table
    grep overwriting table
    grep 'write over an existing file' table

    refused 2 'fresh was' iopipe -q --size 1M --request 64k --op write --runs 1 \
        --engine posix,hdf5 --compare a.json
    refused 2 --fresh iopipe --fresh --op read
}

# bats test_tags=long
@test "fresh files hold what was written, in any order and when --time cuts a run short" {
    for options in '--order random' '--time 0.002' '--chunk 65536 --filter gzip'; do
        # shellcheck disable=SC2086 # several words
        iopipe -q --size 4M --request 64k --fresh --verify --runs 2 --engine posix,hdf5,aio,uring \
            $options --format json |
            holds 'all(.results[] | select(.skipped == null); .verified_bytes == .bytes)'
    done
}

# bats test_tags=any-hdf5
@test "a noisy row is run again, and those that stay noisy get one warning" {
    set -- iopipe -q --size 1M --op read --engine posix --format json
    local noise='[.warnings[] | select(contains("noisy"))]'

    MEDDLE=stall:1000 shimmed meddle "$@" | holds ".results[0].runs > 5"
    MEDDLE=stall:1000 shimmed meddle "$@" --runs 5 |
        holds ".results[0].runs == 5 and ($noise | length) == 1"

    MEDDLE=stall:3 shimmed meddle "$@" --request 512k,1M >a.json
    holds "[.results[].runs] == [20, 20] and ($noise | length) == 1" a.json
    holds "$noise | .[0] | startswith(\"2 rows\")" a.json
    holds ".noise_warnings == $noise" a.json
}
