#!/usr/bin/env bats
# Holds the figures that the model marks as estimates to the bounds in estimates.txt.
load common

# bounded KIND CONFIGURATIONS: models and measures them, and checks each bound for this HDF5.
bounded() {
    local major bounds figure cases median p90 worst zeros
    major=$(hdf5_major)
    bounds=$(grep -E "^$1 +(any|$major) " "$ROOT/tests/cli/estimates.txt")

    "$BUILD/tests/unit/model" "$2" 0 "$1" >log
    grep -q "^$2 configurations agree" log
    grep '^{' log >estimates.json

    while read -r _ _ figure cases median p90 worst zeros; do
        jq -sc "$(<"$ROOT/tests/cli/estimates.jq") errors(\"$figure\")" estimates.json >errors.json
        echo "$1, $figure: $(<errors.json)"
        holds ".cases >= $cases and .zeros <= $zeros
            and .median <= $median and .p90 <= $p90 and .worst <= $worst" errors.json
    done <<<"$bounds"
}

@test "estimates: compressed reads, where only a typical chunk's size is known" {
    bounded gzip-trace 100
}

# bats test_tags=long
@test "estimates: compressed writes to a file that is full, has holes or is empty" {
    bounded gzip-rewrite 50
    bounded gzip-holes 100
    bounded gzip-empty 100
}

# bats test_tags=long
@test "estimates: compressed writes to a made-up dataset, full or fresh" {
    bounded gzip-made-up 100
    bounded gzip-fresh 100
}

@test "estimates: strides and points that bypass the cache" {
    bounded uncached-irregular-reads 100
    bounded uncached-irregular-writes 100
}

@test "estimates: boxes that are written through the sieve buffer" {
    [ "$(hdf5_major)" != 1 ] || skip 'HDF5 1 does not sieve chunks, so these figures are exact'
    bounded uncached-box-writes 100
}

@test "estimates: a dataset that shrinks" {
    bounded shrinking 100
}

# bats test_tags=long
@test "estimates: forecasts from a tenth of the accesses" {
    bounded sampled 50
    bounded sampled-holes 100
    bounded sampled-diagonal 100
}
