#!/usr/bin/env bats
# What h5prof finds first in the programs of tests/cases, and at which line.
# bats file_tags=any-build,long
load common

# profiled NAME STEP: the result is in STEP.json, and the report in STEP.txt.
profiled() {
    "$ROOT/tests/cases/run" "$1" "$2" h5prof --save "$2.json" -- >/dev/null 2>"$2.txt"
}

# blames NAME CODE [LINE]: the first finding is at a line that matches, and the cure ends it.
blames() {
    "$ROOT/tests/cases/run" "$1" make
    profiled "$1" slow
    holds ".findings[0] | .code == \"$2\" and .saving_s > 0 and (.minor | not)" slow.json
    [ "$(wc -l <slow.txt)" -le 45 ]

    site=$(jq -er '.findings[0].site' slow.json)
    sed -n "${site##*:}p" "${site%:*}" | grep -E "${3:-# slow: $1$}"

    profiled "$1" fixed
    holds "[.findings[] | select(.code == \"$2\" and (.minor | not))] == []" fixed.json
}

@test "case: a loop over the elements of a dataset" {
    blames element_loop small-calls
    holds '.sites[0].site == .findings[0].site and .sites[0].calls > 200000' slow.json
}

@test "case: one row appended at a time" {
    blames append_rows small-calls
    holds '.findings[0].message | test("20,000 resizes")' slow.json
}

@test "case: thousands of small datasets are one finding and one row" {
    blames small_objects many-objects
    holds '(.findings | length) == 1 and (.datasets | length) == 6000
        and (.findings[0] | .group == "/frame*/cell*" and .members == 6000)' slow.json
    [ "$(grep -c '^/frame' slow.txt)" = 1 ]
}

@test "case: hundreds of attributes in the old format" {
    blames attributes old-format
    holds '.summary | .time.metadata_s > .elapsed_s / 2' slow.json
}

@test "case: pandas opens the file for each key" {
    blames file_per_key file-reopened
    holds '.findings[0].fix | test("HDFStore") and (test("h5py|H5F") | not)' slow.json
}

@test "case: gzip at its highest level" {
    blames gzip_write filter-bound
    holds '.summary.time.filters_s == .datasets[0].time.filters_s
        and (.summary.verdict | test("filters"))' slow.json
}

@test "case: a long list of rows" {
    blames index_list costly-selection
    holds '.findings[0].fix | test("list of rows") and (test("step") | not)' slow.json
}

@test "case: points of a lazy array, under dask's threads" {
    blames stations read-again
    holds '.findings[0] | (.group | endswith("season*.nc:/rain")) and (.fix | test("xarray"))
        and (.message | test("is 60.0 times"))' slow.json
}

@test "case: workers that each want one frame of a chunk" {
    blames loader shape-mismatch
    holds '[.findings[] | select(.code != "file-reopened") | [.group, .members]]
        == [["/clip*/video", 20]]' slow.json

    paste_fix '.findings[0].fix' slow.json
    [ "$(h5ls -rv slow.rechunked.h5 | grep -c 'Chunks: *{1, 128, 128, 3}')" = 20 ]
}

@test "case: a virtual dataset's sources lack a cache" {
    blames virtual cache-too-small
    holds '.findings[0] | .group == "module*.h5:/counts" and .members == 4' slow.json

    scan() {
        h5prof --save scan.json -- "$PYTHON" -c "import h5py; $1
for top in range(0, 512, 64): $2[:, top:top + 16, :16]" 2>/dev/null
    }
    open=$(jq -er '.findings[0].fix | split("\n")[0]' slow.json)
    scan "$open; d = f['counts']" d
    holds '.datasets[0].read_calls <= 65' scan.json

    # Closing it empties its sources' caches.
    scan "$open" "f['counts']"
    holds '.findings[0] | .code == "reopened" and .file == "scan.h5"' scan.json
    scan "$open; $(jq -er '.findings[0].fix' scan.json)" d
    holds '.datasets[0].read_calls <= 65' scan.json
}

@test "case: a file object that is slow to answer" {
    blames remote small-requests
    holds '.summary | .time.io_s > .elapsed_s / 2' slow.json
}

@test "case: a stride in netCDF-C" {
    blames volume_preview costly-selection nc_get_vars
}

@test "case: a group listed by number in C++" {
    blames neuron_catalog many-objects getObjnameByIdx
}

@test "case: levels written across contiguous rows in netCDF-Fortran" {
    blames mesh_restart shape-mismatch 'nf90_put_var|count'
}

@test "case: a chunk for each record in netCDF4-python" {
    blames sonde_archive tiny-chunks '\[:\]'
}

@test "case: xarray compares each file's grid" {
    blames ocean_months read-again open_mfdataset
}

@test "case: queries that scan a PyTables table" {
    blames telescope_events read-again where
}

@test "case: pandas indexes every column" {
    blames trace_export table-index 'to_hdf|append|put'
}

@test "case: big-endian counts read as floats" {
    blames detector_sum type-conversion 'astype|read_direct'
}

@test "healthy programs have no finding, and are told that HDF5 is not the problem" {
    for name in busy_loop heat_plate halo_energies pendulum_chain spectrum_fits bootstrap_pool \
        rain_maps trade_windows station_ranks; do
        "$ROOT/tests/cases/run" $name make
        profiled $name run
        holds '.findings == [] and (.summary.verdict | startswith("HDF5 is not the"))' run.json
    done
}

@test "a loop that computes for far longer than its small calls take has no finding" {
    work_s=0.001
    if has_sanitizer; then work_s=0.01; fi # TSan makes each call six times as long

    py "h5py.File('a.h5', 'w')['x'] = np.ones((2000, 50))"
    h5prof --save p.json -- "$PYTHON" -c "import h5py, time
for row in h5py.File('a.h5')['x']: time.sleep($work_s)" 2>/dev/null

    holds '.findings == [] and (.summary.verdict | startswith("HDF5 is not the problem"))' p.json
}
