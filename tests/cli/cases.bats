#!/usr/bin/env bats
# The diagnosis, on the recordings in tests/profiles. tests/cases/findings.txt is the table of what
# each must give, and tests/replay/checks.py has the checks.
# bats file_tags=any-hdf5
load common
load profiling

check() { "$PYTHON" -BS "$ROOT/tests/replay/checks.py" "$@"; }

# gives PROFILE FILTER: that holds of the recording's result.
gives() { "$BUILD/tests/h5prof-replay" <"$ROOT/tests/profiles/$1.json" | holds "$2"; }

@test "each recording has just the findings of the table, and the first at its line" {
    check table
}

@test "the first saving is within a factor of 2 of the real one, on a machine of any speed" {
    check savings
}

@test "the findings are the same with all times scaled by 0.25 and by 4" {
    check scaled
}

@test "each cure is the best one for some recording" {
    check cures
}

@test "savings and unexplained time fit in the run, and the verdict says no more than was seen" {
    check sums_and_verdicts
}

@test "the same holds with times, counts and facts changed at random" {
    check perturbations
}

@test "healthy programs are told that HDF5 is not the problem, unless their time was not sampled" {
    check healthy
}

@test "rows from 16 B to 4 MiB wide meet no cliff" {
    check row_widths
}

@test "nor does any number of calls, small datasets, opens or flushes" {
    check loop_lengths element_loop append_rows small_objects file_per_key reopened_bands \
        flushed_frames flushed_progress
}

@test "a finding does not claim a large call on the same dataset at another line" {
    check claims
}

@test "findings have the figures, groups and words of their programs" {
    gives append_rows.slow '.findings[0].message | test("20,000 resizes")'
    gives small_objects.slow '.findings[0] | .group == "/frame*/cell*" and .members == 6000'
    gives file_per_key.slow '.findings[0].fix | test("HDFStore") and (test("h5py|H5F") | not)'
    gives index_list.slow '.findings[0].fix | test("asarray\\(rows\\)") and (test("step") | not)'
    gives stations.slow '.findings[0] | (.group | endswith("season*.nc:/rain"))
        and (.fix | test("xarray")) and (.message | test("is 20.0 times"))'
    gives loader.slow '.findings[0] | .group == "/clip*/video" and .members == 20'
    gives virtual.slow '.findings[0] | .group == "module*.h5:/counts" and .members == 4'
    gives live_log.run '.findings[0].message | test("SWMR readers")'
}

@test "verdicts name what takes the time, and h5boost where that is the best cure" {
    gives attributes.slow '.summary.limit == "metadata"'
    gives remote.slow '.summary.limit == "disk"'
    gives gzip_write.slow '.summary | .limit == "codec" and (.verdict | test("gzip:9 takes"))'
    gives gzip_scan.run '.summary.verdict | test("under h5boost")'
    gives wide_records.run '.summary.verdict | test("No cure is known for")'
}

@test "h5boost is not offered where its cache would be smaller than the program's own" {
    jq '.boost_memory_bytes = 5e7 | .subjects[].program.cache.bytes = 2e8' \
        "$ROOT/tests/profiles/gzip_scan.run.json" | "$BUILD/tests/h5prof-replay" |
        holds '.findings == []'
}

@test "a recording gives the findings that its run did, and a damaged one is refused" {
    "$BUILD/tests/h5prof-record" --save p.json -- subject rows 2>report
    "$BUILD/tests/h5prof-replay" <evidence.json >replayed.json
    jq -s 'map([.findings[] | [.code, .dataset, .site]])' p.json replayed.json |
        holds '.[0] == .[1] and any(.[0][]; .[0] == "cache-too-small")'

    jq '.subjects[0].colour = 1' evidence.json >damaged.json
    refused 1 "'colour' is not in fields.def" "$BUILD/tests/h5prof-replay" <damaged.json
    jq '.buckets[0].site = 99' evidence.json >damaged.json
    refused 1 'bucket 0' "$BUILD/tests/h5prof-replay" <damaged.json
}

# ---- What a recording cannot show, on tiny runs.

# bats test_tags=long
@test "many small datasets are one finding and one row, and each case's report is short" {
    count_time
    COUNTED_SCALE=30 h5prof --save p.json -- "$PYTHON" -c "import h5py
with h5py.File('a.h5', 'w') as f:
    for i in range(200): f[f'frame{i // 20}/cell{i % 20}'] = [0.5] * 10" 2>report

    has_codes '"many-objects"'
    holds '(.datasets | length) == 200 and .sites[0].site == .findings[0].site' p.json
    [ "$(grep -c '^/frame' report)" = 1 ]
    check reports p.json
}

# bats test_tags=long
@test "the rewrite for a loader's clips changes them all" {
    count_time
    py "f = h5py.File('a.h5', 'w')
for clip in range(20):
    f.create_dataset(f'clip{clip}/video', data=np.ones((48, 128, 128, 3), 'u1'),
                     chunks=(24, 128, 128, 3), compression=1)"
    profile "import multiprocessing
def mean(i):
    with h5py.File('a.h5') as f: return f[f'clip{i // 48}/video'][i % 48].mean()
with multiprocessing.get_context('fork').Pool(2) as workers:
    workers.map(mean, np.random.default_rng(1).permutation(960)[:200])"

    has_codes '"shape-mismatch"'
    paste_fix '.findings[0].fix | split("\n") | map(select(startswith("h5rewrite")))[0]' p.json
    [ "$(h5ls -rv a.rechunked.h5 | grep -c 'Chunks: *{1, 128, 128, 3}')" = 20 ]
}

# bats test_tags=long
@test "the cache for a virtual dataset's sources works, if the dataset stays open" {
    count_time
    py "scan = h5py.VirtualLayout((64, 256, 256), 'u2')
for i in range(4):
    with h5py.File(f'module{i}.h5', 'w') as f:
        scan[i::4] = h5py.VirtualSource(f.create_dataset(
            'counts', data=np.ones((16, 256, 256), 'u2'), chunks=(1, 256, 256), compression=1))
h5py.File('scan.h5', 'w').create_virtual_dataset('counts', scan)"
    scan() { profile "$1"$'\n'"for top in range(0, 256, 32): $2[:, top:top + 16, :16]"; }

    scan "d = h5py.File('scan.h5', rdcc_nbytes=2**20)['counts']" d
    has_codes '"cache-too-small"'
    open=$(jq -er '.findings[0].fix | split("\n")[0]' p.json)
    scan "$open" d
    holds '.datasets[0].read_calls <= 65' p.json

    # Closing it empties its sources' caches.
    open="f = $(grep -o 'h5py.File([^)]*)' <<<"$open")"
    scan "$open" "f['counts']"
    has_codes '"reopened"'
    holds '.findings[0].file == "scan.h5"' p.json
    scan "$open"$'\n'"$(jq -er '.findings[0].fix' p.json)" d
    holds '.datasets[0].read_calls <= 65' p.json
}

@test "a loop that computes for far longer than its small calls take has no finding" {
    count_time
    py "h5py.File('a.h5', 'w')['x'] = np.ones((2000, 50))"
    COUNTED_OWN_S=2 profile "for row in h5py.File('a.h5')['x']: pass"

    holds '.findings == [] and (.summary.verdict | startswith("HDF5 is not the problem"))' p.json
}
