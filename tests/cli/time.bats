#!/usr/bin/env bats
# Where h5prof says that the time went, how it shows that, and how it compares two runs.
load common
load profiling

PARTS='.io_s + .filters_s + .metadata_s + .library_s'
WRITE="with h5py.File('a.h5', 'w') as f:
    values = np.random.default_rng(1).integers(0, 50, (8, 10**4))
    f.create_dataset('packed', data=values, compression=6)
    f.create_dataset('plain', data=values, chunks=True)"

@test "one thread's parts add up to the run, and each dataset's to its time" {
    profile "$WRITE"

    holds ".summary | (.time | $PARTS + .program_s) / .elapsed_s - 1 | fabs < 1e-6" p.json
    holds ".summary | (.time | $PARTS) / .hdf5_s - 1 | fabs < 0.01" p.json
    holds "all(.datasets[]; (.time | $PARTS) / .elapsed_s - 1 | fabs < 1e-6)" p.json
    holds '[.datasets[] | [.name, .time.filters_s > 0]] | sort
        == [["/packed", true], ["/plain", false]]' p.json
    holds '.summary.time.filters_s == ([.datasets[].time.filters_s] | add)' p.json
    holds '([.sites[].total_s] | add) / .summary.hdf5_s - 1 | fabs < 0.01' p.json
    holds '.summary.time | has("estimated") | not' p.json
}

# bats test_tags=any-build
@test "filters that run unseen are estimated, and marked" {
    printf 'import h5py, numpy as np\n%s\n' "$WRITE" >script.py

    # shellcheck disable=SC2016 # for the inner shell
    h5prof --save p.json -- sh -c 'LD_PRELOAD="$0 $LD_PRELOAD" exec "$1" script.py' \
        "$BUILD/tests/shims/unseen_filters.so" "$PYTHON" 2>report

    holds '.summary.time.estimated | test("filters_s")' p.json
    holds '[.datasets[] | select(.time.filters_s > 0).name] == ["/packed"]' p.json
    grep -q 'filters ~' report
}

# bats test_tags=long
@test "a callback's time is the program's, and its own calls count" {
    h5prof --save p.json -- places callbacks a.h5 2>/dev/null

    holds '.summary | .time.program_s > 0.6 and .hdf5_s < .elapsed_s - 0.6' p.json
    holds '[.results[] | select(.name | test("^H5L")) | [.name[:5], .calls]] | sort
        == [["H5Lex", 3], ["H5Lit", 1]]' p.json
}

@test "calls that are too quick to time are still counted, and marked" {
    h5prof --save p.json -- places loop a.h5 2>/dev/null

    holds '[.results[] | select(.name | test("H5Sc|H5Lex")) | .calls] == [30000, 30000, 30000]
        and all(.results[]; .name != "H5Lexists" or (has("estimated") | not))' p.json
    holds '([.sites[].calls] | add) == ([.results[].calls] | add)' p.json
}

# bats test_tags=any-hdf5
@test "a compiled program's site is a line, or else a function, or else an address" {
    cp "$BUILD/tests/programs/places" .
    line=$(grep -n 'the costly line' "$ROOT/tests/programs/places.c" | cut -d: -f1)

    site_is() {
        h5prof --save p.json -- ./places loop a.h5 2>/dev/null
        holds "any(.sites[]; .calls >= 30000 and (.site | test(\"$1\")))" p.json
    }
    site_is "^/.*tests/programs/places.c:$line$"

    strip --strip-debug places
    site_is '^loop.* .*/places.$'

    strip places
    site_is '^0x[0-9a-f]+ .*/places.$'
}

@test "a Python site is the user's own line, in a thread and in a worker too" {
    bands
    profile "import multiprocessing, threading
def in_thread(): h5py.File('a.h5')['x'][:]
def in_worker(_): h5py.File('a.h5')['x'][:64]
thread = threading.Thread(target=in_thread); thread.start(); thread.join()
with multiprocessing.get_context('fork').Pool(1) as pool: pool.map(in_worker, [0])"

    holds "[.sites[].site] | contains([\"$PWD/script.py:3\", \"$PWD/script.py:4\"])" p.json
    holds '.datasets[0].site | test("script.py:[34]")' p.json
}

# bats test_tags=any-hdf5
@test "a call from netCDF's callback has the user's line, and not the profiler's" {
    py "import netCDF4
with netCDF4.Dataset('a.nc', 'w') as f:
    for i in range(300): f.createVariable(f'v{i}', 'f4').units = 'K'"
    echo "import netCDF4; netCDF4.Dataset('a.nc').close()" >opens.py

    h5prof --save p.json -- "$PYTHON" opens.py
    holds '.sites[0].site | endswith("opens.py:1")' p.json
    holds 'all(.sites[]; .site | test("timed_wrappers|libh5prof") | not)' p.json
}

@test "the report opens with a verdict, folds what is alike and hides what is minor" {
    count_time
    py "f = h5py.File('a.h5', 'w')
for i in range(12): f.create_dataset(f's{i}/rho', data=np.ones((8, 40000)), chunks=(8, 4000))"
    COUNTED_OWN_S=10 profile "f = h5py.File('a.h5', rdcc_nbytes=2**20)
for i in range(12):
    d = f[f's{i}/rho']; [d[row] for row in range(8)]"

    [[ $(sed -n 2p report) == 'Verdict: HDF5 is not the problem'* ]]
    has_codes '"cache-too-small"'
    holds '(.findings[0] | .minor and .group == "/s*/rho" and .members == 12)
        and [.groups[] | [.name, .members]] == [["/s*/rho", 12]]' p.json
    run -1 grep '^Finding' report
    grep -q 'save little is left out' report

    [ "$(h5prof --load p.json --full | grep -c '^Finding')" = "$(jq '.findings | length' p.json)" ]
    h5prof --load p.json --sort calls | grep '^H5Dread '

    chunk --trace t --model >folded
    [ "$(grep -c '^Finding: cache-too-small in /s\*/rho' folded)" = 1 ]
    [ "$(grep -c ' /s.*/rho .* 12 ' folded)" = 1 ]
    [ "$(chunk --trace t --model --full | grep -c ' /s[0-9]*/rho  ')" = 12 ]
}

# bats test_tags=any-hdf5,long
@test "a changed command is judged by its elapsed time, and its counts are only shown" {
    count_time
    bands
    read_with() { echo "import h5py; h5py.File('a.h5')['x'][$1]; exit($2)"; }
    COUNTED_OWN_S=3 h5prof --save before.json -- "$PYTHON" -c "$(read_with :1 0)" 2>/dev/null

    h5prof --compare before.json --save after.json -- "$PYTHON" -c "$(read_with : 0)" 2>report
    grep -Eq 'saved +in the program' report
    h5prof --compare before.json after.json --format json | holds '.comparison
        | .command_changed and .saving_s > 1 and .regressions == 0
        and ([.changes[] | select(.field == "elapsed_s").verdict] == ["better"])
        and any(.changes[]; .field == "read_calls" and .verdict == "not judged")'
    run -3 h5prof --compare after.json before.json

    # One that fails proves nothing.
    run -1 h5prof --compare before.json -- "$PYTHON" -c "$(read_with : 1)"
    grep -Eq 'elapsed_s .* not judged' <<<"$output"
    [[ $output == *'this proves nothing'* && $output != *saved* ]]
}

# bats test_tags=any-hdf5
@test "a comparison tells moved lines and a slower program from what HDF5 saved" {
    profile "$WRITE"
    jq '.summary |= (.elapsed_s = 10 | .elapsed_parts += {filters_s: 6, program_s: 4})
        | .sites = [.sites[0] + {site: "a.py:5", elapsed_s: 6}]' p.json >before.json

    jq '.sites[0].site = "a.py:6"' before.json >after.json
    h5prof --compare before.json after.json >out
    grep 'lines that call HDF5 have moved' out
    run ! grep -E ' at a.py|busier' out

    jq '.sites += [.sites[0] + {site: "a.py:9", elapsed_s: 1}]' before.json >after.json
    h5prof --compare before.json after.json | grep 'lost  *at a.py:9'

    jq '.summary |= (.elapsed_s = 20 | .elapsed_parts += {filters_s: 1, program_s: 19})' \
        before.json >after.json
    h5prof --compare before.json after.json | grep 'HDF5 took 5.00 s less, and the loss is all'
}

@test "against a result from 1.0.0, only what both timed is compared" {
    profile "$WRITE"
    jq 'del(.summary.time, .summary.verdict, .sites, .groups, .datasets[].time)
        | .results |= map(select(.name | test("^H5[DF](open|create|write)")))' p.json >old.json

    for pair in 'old.json p.json' 'p.json old.json'; do
        # shellcheck disable=SC2086 # two names
        h5prof --compare $pair --format json | holds '.comparison | .regressions == 0
            and (has("parts") | not) and all(.changes[]; .verdict | startswith("only") | not)'
    done
    h5prof --load old.json | grep '^/packed '
}

# temporary_job CODE: saves before.json from a run of job.py, which ends with that code. It has
# `use(path, reads)`, and a number in `more`, which compare_with sets.
temporary_job() {
    cat >job.py <<EOF
import h5py, numpy as np, os, sys, tempfile, uuid
more = int(os.environ.get("MORE", 0))
def use(path, reads, name="x"):
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with h5py.File(path, "w") as f:
        f.create_dataset(name, data=np.ones((4, 10000)), chunks=(1, 10000))
    with h5py.File(path, rdcc_nbytes=0) as f: [f[name][i % 4] for i in range(reads)]
$1
EOF
    h5prof --save before.json --trace before.trace -- "$PYTHON" job.py "${@:2}" 2>/dev/null
}

# worse_counts MORE [ARGUMENT]: the rows and fields that have regressed, with the times left out.
worse_counts() {
    MORE=$1 h5prof --save after.json --trace after.trace -- "$PYTHON" job.py "${@:2}" 2>/dev/null
    { h5prof --compare before.json after.json --format json || [ $? = 3 ]; } | jq -r '
        [.comparison.changes[] | select(.verdict == "regression") | select(.field[-2:] != "_s")
        | "\(.name): \(.field)"] | join("; ")' >worse
    cat worse
}

# bats test_tags=any-hdf5,long
@test "files in temporary folders, or with random names, are matched and give no false alarm" {
    # Which of the alike files is the busy one changes from run to run.
    temporary_job 'root = tempfile.mkdtemp()
turn = 1 if "MORE" in os.environ else 0
use(f"{root}/test_a0/a.h5", 12 + more), use(f"{root}/test_b0/a.h5", 12 - more)
for i in range(2):
    reads = 4 + 8 * (i == turn)
    use(f"{root}/test_c{i}/a.h5", reads), use(tempfile.mkdtemp() + "/b.h5", reads)
    use(tempfile.mktemp(".h5"), reads)'

    [ -z "$(worse_counts 0)" ]
    h5prof --compare before.json after.json --format json --threshold 1e6 |
        holds '.comparison | .equal_counts == 30 and all(.changes[]; .name | startswith("/") | not)'

    [[ $(worse_counts 4) == '/x, file */test_a*/a.h5'*': read_bytes; '* ]]
    run -1 grep -E 'whole run|test_[bc]' worse
}

# bats test_tags=any-hdf5,long
@test "the run's totals are judged, whatever its datasets and its temporary arguments are called" {
    temporary_job 'use(sys.argv[1] + "/a.h5", 12 + more % 10, uuid.uuid4().hex)
with h5py.File("b.h5", "w") as f:
    f.attrs["made in"] = np.bytes_(sys.argv[1] * (more == 0) * 9)
    for i in range(more // 10): f.create_group(str(i))' pytest-9/test_a0

    [ -z "$(worse_counts 0 pytest-10/test_a0)" ]
    [[ $(worse_counts 1000 pytest-11/test_a0) == 'whole run: metadata_written_bytes'* ]]
    [[ $(worse_counts 4 pytest-12/test_a0) == 'whole run: read_bytes; whole run: read_calls'* ]]
    run -3 h5prof --compare before.json after.json
    grep -E 'whole run +read_bytes +960,000 -> 1,280,000 ' <<<"$output"

    h5gauge-report before.json after.json
    grep 'in HDF5 show .* regressions' report.html

    mkdir old new
    mv before.trace old/t
    mv after.trace new/t
    chunk --trace old/t --model --save old.json >/dev/null
    chunk --trace old/t --model --compare old.json | grep 'No regression'
    run -3 chunk --trace new/t --model --compare old.json
    grep -E 'whole run +read_bytes .* regression' <<<"$output"
}

# bats test_tags=any-hdf5
@test "time that moves between functions is no regression, and a loss in all is one" {
    profile "$WRITE"

    # spent WRITING CLOSING OTHER: a profile with so many seconds in each of three functions.
    spent() {
        jq ".summary.hdf5_s = $1 + $2 + $3 | .results = [{name: \"H5Dwrite\", total_s: $1},
            {name: \"H5Idec_ref\", total_s: $2}, {name: \"H5Dread\", total_s: $3}]" p.json
    }
    verdict() {
        # shellcheck disable=SC2086 # three numbers each
        { spent $1 >before.json && spent $2 >after.json; }
        { h5prof --compare before.json after.json --format json || [ $? = 3 ]; } |
            jq -r '.comparison | [.changes[] | select(.verdict == "regression").name]
                + [select(.inconclusive > 0) | "unsettled"] | join(", ")'
    }

    [ -z "$(verdict '0.04 0.03 0' '0.06 0.01 0')" ]
    [ -z "$(verdict '4 3 0' '6 1 0')" ]
    [ -z "$(verdict '4 3 0' '4.5 2.5 0')" ]
    [ -z "$(verdict '0.1 0.2 10' '0.3 0 10.3')" ]

    [ "$(verdict '4 3 0' '8 3 0')" = 'whole run, H5Dwrite' ]
    [ "$(verdict '1 3 1' '3 1 1.9')" = 'H5Dread, unsettled' ]
    [ "$(verdict '0.02 0.02 0.02' '0.045 0.045 0.045')" = 'whole run' ]
}

@test "a flush's filter time goes to the datasets by what they had waiting" {
    profile "f = h5py.File('a.h5', 'w', rdcc_nbytes=2**24)
large = f.create_dataset('large', (10**6,), 'f8', chunks=(10**5,), compression=1)
small = f.create_dataset('small', (90,), 'f8', compression=1)
large[:], small[:] = np.arange(10**6), 1
f.flush()"

    holds '.datasets | map({(.name): .time.filters_s}) | add
        | .["/large"] > 1000 * .["/small"]' p.json
}
