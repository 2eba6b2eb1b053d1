#!/usr/bin/env bats
load common
CLASSIC=$ROOT/tests/fixtures/classic

# same_but_random FIXTURE ARGUMENT...
same_but_random() { overhead "${@:2}" | grep -v random | diff - <(grep -v random "$CLASSIC/$1"); }

# bats test_tags=mpi
@test "overhead gives the classic tables and listing" {
    if [ "$(hdf5_major)" = 2 ]; then
        same_but_random overhead-hdf5-2.2.txt
        return
    fi

    same_but_random overhead.txt
    same_but_random overhead-cache.txt cache
    same_but_random overhead-0_0.5_1.txt 0 0.5 1
    same_but_random overhead-0.5_0.5_0.5.txt 0.5 0.5 0.5
    overhead Forward | diff - "$CLASSIC/overhead-forward.txt"
}

# bats test_tags=any-hdf5
@test "overhead usage explains, and bad arguments are refused" {
    overhead usage | grep 'split ratios'

    refused 2 'left split ratio' overhead 7
    refused 2 'middle split ratio' overhead 0.5 0.5abc
    refused 2 fourth overhead 0 0 0 0
    refused 2 'not a style' overhead sideways
    refused 2 'cannot go with a style' overhead cache forward
    refused 2 limit overhead --chunks 1e12
    refused 2 --file overhead --strict
}

@test "each index is really used, and sized as h5stat sizes it" {
    for index in btree1 btree2 earray farray; do
        HDF5_NOCLEANUP=1 overhead inward --index $index --shape 50x41x3 --chunk 2x2x2 \
            --filter gzip --format json >row.json

        holds ".results[0] | .index == \"$index\" and .chunks == 1050 and .lookup_reads >= 1
            and .index_bytes == $(h5stat_index_bytes overhead-*.h5)
            and .file_bytes == $(stat -c %s overhead-*.h5)
            and .stored_bytes + .index_bytes + .other_bytes == .file_bytes" row.json
        rm overhead-*.h5
    done

    overhead forward --index farray --chunks 1 --format json |
        holds '.results[0] | (.skipped | test("single")) and (has("index_bytes") | not)'
}

# bats test_tags=long
@test "node fill follows the ratios, which the newer indexes ignore" {
    overhead forward 0.5 0.5 1 --index all --chunks 100:10000:x10 --format json |
        holds '(.results | length) == 12 and .results[2].node_fill > 0.95
            and .results[5].node_fill == null and (.notes[0] | test("no effect"))'
    overhead forward 0.5 0.5 0.5 --chunks 10000 --format json |
        holds '.results[0].node_fill | . > 0.48 and . < 0.52'
}

# bats test_tags=long
@test "advice is proved by a run, and its ratios give that size again" {
    overhead reverse --advise --format json >a.json
    holds '.advice[0] | .saving_bytes > 30000 and .readable_by == "HDF5 1.10 and later"
        and .trials[1].saving_bytes > 0' a.json

    read -ra ratios < <(jq -r '.advice[0].split_ratios | join(" ")' a.json)
    overhead reverse "${ratios[@]}" --chunks 1000 --format json |
        holds ".results[0].file_bytes == $(jq -e '.advice[0].trials[1].file_bytes' a.json)"
}

# bats test_tags=long
@test "overhead has its plots" {
    overhead --index all --plot p >/dev/null
    gnuplot p/x-overhead.gnuplot
    for plot in p/x-overhead-{growth,ratio,index}.svg; do [ -s "$plot" ]; done
}
