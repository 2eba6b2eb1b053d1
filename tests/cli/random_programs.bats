#!/usr/bin/env bats
# h5prof on programs that are made up from seeds. H5GAUGE_SEEDS says how many.
# bats file_tags=core
load common

# logged_totals: what HDF5's logging driver printed on stdin, under h5prof's names for it.
logged_totals() {
    sed -En 's/.*\( *([0-9]+) bytes\) \((H5FD_MEM_[A-Z]+)\) (Read|Written).*/\1 \2 \3/p' | awk '
        { kind = ($2 == "H5FD_MEM_DRAW" ? "raw" : "metadata") $3; bytes[kind] += $1; calls[kind]++ }
        END {
            printf "{read_bytes: %d, written_bytes: %d, read_calls: %d, write_calls: %d, ",
                bytes["rawRead"], bytes["rawWritten"], calls["rawRead"], calls["rawWritten"]
            printf "metadata_read_bytes: %d, metadata_written_bytes: %d, metadata_calls: %d}",
                bytes["metadataRead"], bytes["metadataWritten"],
                calls["metadataRead"] + calls["metadataWritten"]
        }'
}

# The logging driver places data otherwise than the default one, so each is compared with itself.
file_is_unchanged() {
    random_program "$1" >plain.out
    mv random.h5 plain.h5

    h5prof --trace t -- random_program "$1" 2>report | cmp plain.out -
    cmp plain.h5 random.h5
}

figures_are_right() {
    local totals asked
    random_program "$1" log >plain.out 2>requests.log
    mv random.h5 plain.h5
    totals=$(logged_totals <requests.log)
    asked=$(awk '{ bytes += $1 } END { printf "[%d, %d]", NR, bytes }' plain.out)

    h5prof --trace t --save p.json -- random_program "$1" log >profiled.out 2>report
    cmp plain.out profiled.out
    cmp plain.h5 random.h5

    holds "(.summary | . + $totals == . and .unassigned_bytes == 0 and .metadata_calls > 0)
        and (.datasets | [(map(.calls) | add), (map(.requested_bytes) | add)]) == $asked
        and .warnings == []" p.json

    chunk --trace t --model --format json | jq -s '.' - p.json | holds '
        def totals: [(map(.calls) | add), (map(.requested_bytes) | add)];
        .[0].warnings == []
        and (.[0].results | totals) == (.[1].datasets | map(select(.layout == "chunked")) | totals)'
}

# bats test_tags=long
@test "for any program the bytes are those of HDF5's own log, and the trace and the file are whole" {
    local seeds=${H5GAUGE_SEEDS:-10} tried=0

    for seed in $(seq "$seeds"); do
        # A few of these programs meet a bug of HDF5's own, with no profiler.
        { random_program "$seed" && random_program "$seed" log; } >/dev/null 2>&1 || continue

        echo "seed $seed"
        file_is_unchanged "$seed"
        figures_are_right "$seed"
        tried=$((tried + 1))
    done
    [ $((tried * 10)) -ge $((seeds * 9)) ]
}
