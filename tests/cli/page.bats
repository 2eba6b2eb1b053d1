#!/usr/bin/env bats
# h5gauge-report's pages: about a command, about two runs of one, and about the machine.
# bats file_tags=long
load common
load pages
RELEASED=$ROOT/tests/fixtures/releases/1.0.0/results

# edited FOLDER FILTER: a copy of the results in `kept`, with the jq filter applied to the profile.
edited() {
    cp -r kept "$1"
    jq "$2" kept/h5prof.json >"$1/h5prof.json"
}

keep_small_run() { h5gauge-report -q --size 4M --results kept -- subject >/dev/null 2>&1; }

@test "the bar's parts are as wide as their shares of the run" {
    keep_small_run
    edited before '.summary += {elapsed_s: 10,
        elapsed_parts: {io_s: 1, filters_s: 2, metadata_s: 0, library_s: 3, program_s: 4}}'
    edited threads '.summary += {elapsed_s: 2,
        elapsed_parts: null,
        time: {io_s: 4, filters_s: 0, metadata_s: 0, library_s: 0, program_s: 4}}'
    h5gauge-report before threads

    sed '/id="After"/q' report.html |
        sed -En 's/^<rect class="(\w+)" x="([0-9.]+)%" width="([0-9.]+)%".*/\1 \2 \3/p' >bars
    diff bars - <<'EOF'
io_s 0.00 10.00
filters_s 10.00 20.00
library_s 30.00 30.00
program_s 60.00 40.00
io_s 0.00 10.00
program_s 10.00 10.00
EOF
    shown report.html >text
    grep -x '5.00 times as fast: from 10.0 s to 2.00 s' text
    grep 'summed over threads' text
}

@test "a profile lists the files, with the requests that strace sees" {
    py "for name in 'ab': h5py.File(f'{name}.h5', 'w')['x'] = np.ones(1000)"
    ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0 h5prof --save p.json -- \
        strace -qq -y -s 0 -o strace.log -e trace=pread64,pwrite64 "$PYTHON" -c "import h5py
h5py.File('a.h5')['x'][:]
with h5py.File('b.h5', 'r+') as f: f['x'][:] = 2"

    holds '.summary.file_count == 2' p.json
    for name in a b; do
        holds ".files[] | select(.file == \"$name.h5\") | .path == \"$(pwd -P)/$name.h5\"
            and .written == (\"$name\" == \"b\") and .requests == $(strace_calls "$name.h5>")
            and .bytes == $(strace_bytes "$name.h5>")" p.json
    done
}

@test "the disk is blamed only if the storage test saved that the I/O reached it" {
    need_device
    keep_small_run
    holds '.storage | (.bypassed | type) == "boolean" and .verdict != ""' kept/iopipe-storage.json
    edited run '.summary.limit = "disk"'

    # page_with FILTER: the page, with the jq filter applied to what the storage test saved.
    page_with() {
        jq ".parameters.op = \"read\" | .results[0].median_s = 0.001
            | .results[1].median_bytes_per_s = 1e8 | .storage |= ($1)" \
            kept/iopipe-storage.json >run/iopipe-storage.json
        h5gauge-report run
        shown report.html >text
    }

    page_with '. + {bypassed: false, verdict: "As saved."}'
    grep -x 'The disk is the limit' text
    grep 'reads 100 MB/s, and takes 1.00 ms for a small request. As saved.$' text

    page_with '.bypassed = true'
    grep 'memory served it and not the disk' text

    page_with 'del(.bypassed, .verdict)' # as 1.1.0 saved it
    grep -x 'File I/O is the limit' text
    grep 'reads 100 MB/s, .* request. *$' text
}

@test "the page shows the saved verdicts, whatever their words and the figures beside them" {
    keep_small_run
    edited odd '.summary += {elapsed_s: 10, verdict: "Any words."} | .findings = [{cost_s: 4,
        code: "unexplained", saving_s: null, site: "a.py:1", message: "Slow.", fix: "Look."}]'
    h5gauge-report odd
    shown report.html >text
    grep -x 'Any words.' text
    grep -x 'At a.py:1. It takes about 4.00 s, 40% of the run.' text
    grep '^What to try, in ' text

    # headline_with ANSWER: for shares at which HDF5 is level with POSIX.
    headline_with() {
        jq ".answer.write += {posix_share: 0.9, hdf5_share: 0.9} + $1" \
            "$RELEASED/../../1.1.0/results/iopipe-fresh.json" >fresh.json
        h5gauge-report fresh.json
        shown report.html >text
        grep -q '100% of the speed of POSIX' text && sed -n 's/^On this storage, //p' text
    }
    [ "$(headline_with '{hdf5_lags: true}')" = 'HDF5 slows plain writes' ]
    [ "$(headline_with '{hdf5_lags: false}')" = 'HDF5 adds little to plain transfers' ]
    headline_with '{}' >headline
    [ ! -s headline ]
}

@test "the kernel's count tells a cold run from a warm one, and a reader is measured as one" {
    need_device
    [ "$(stat -c %Hd .)" != 0 ] || skip 'this file system has no block device'
    py "h5py.File('a.h5', 'w')['x'] = np.ones(2**23)"
    sync a.h5
    dd if=a.h5 iflag=nocache count=0 status=none

    for run in cold warm; do
        h5gauge-report --size 4M --results $run -o $run.html -- "$PYTHON" -c "import h5py
with h5py.File('a.h5', 'r+') as f: f.attrs['sum'] = f['x'][:].sum()"
        holds '.parameters.op == "read"' $run/iopipe-storage.json
    done

    holds '.storage.device_bytes >= 64 * 1048576' cold/iopipe-storage.json
    holds '.storage.device_bytes < 32 * 1048576' warm/iopipe-storage.json
    run -1 grep 'came from a disk' cold.html
}

@test "a page says what it could not measure, and why the limit is not the largest share" {
    h5gauge-report -- "$PYTHON" -c "import h5py, io; h5py.File(io.BytesIO(), 'w')['x'] = 1"
    shown report.html >text
    grep 'No storage was measured' text
    grep 'No file was audited' text

    keep_small_run
    edited wrapped '.summary += {limit: "metadata", elapsed_s: 10,
        time: {io_s: 1, filters_s: 0, metadata_s: 3, library_s: 1, program_s: 5}}'
    h5gauge-report wrapped
    shown report.html | grep 'The limit need not have the largest share'

    edited partial 'del(.summary.time.io_s)'
    h5gauge-report partial
    run -1 grep -iw nan report.html
}

@test "a change is not claimed for noise, the page cache, a failure or other storage" {
    keep_small_run
    edited old '.summary += {elapsed_s: 10} | .summary.time.io_s = 9'
    edited close '.summary += {elapsed_s: 9} | .summary.time.io_s = 8'
    edited warm '.summary += {elapsed_s: 2} | .summary.time.io_s = 1'
    edited failed '.summary += {elapsed_s: 1, exit_status: 1}'
    edited unseen '.summary.elapsed_s = 1 | .results = []'
    edited faulty '.findings = [{code: "reopened"}]'
    edited remote '.parameters += {latency_s: 0.03, bytes_per_s: 1e8}'

    for case in 'close:No clear change' 'warm:one run found them in memory' \
        'failed:this proves nothing' 'remote:cannot be compared' \
        'unseen:was seen in one of the runs' 'faulty:Newly found: reopened'; do
        h5gauge-report old "${case%%:*}"
        shown report.html | grep "${case#*:}"
    done
}

@test "the command keeps its input, output and status, and a page says that it failed" {
    run -7 --separate-stderr h5gauge-report --size 4M -- sh -c 'subject >&2; cat; exit 7' <<<in
    [ "$output" = in ]
    shown report.html | grep 'The command failed, with status 7'

    # shellcheck disable=SC2016 # the inner shell's
    run -143 h5gauge-report -- sh -c 'kill $$'
    shown report.html >text
    grep 'killed by signal 15' text
    grep 'No HDF5 call was seen' text
    run -1 grep -Ei 'nan|Findings' text

    rm report.html
    run -127 h5gauge-report -- no-such-command
    [ "$output" = "h5prof: cannot run 'no-such-command': No such file or directory" ]
    [ ! -e report.html ]
}

@test "an earlier run's results are never taken for this one's" {
    keep_small_run
    [ -f kept/iopipe-storage.json ]

    rm report.html
    run -127 h5gauge-report --results kept -- no-such-command
    [ ! -e report.html ]
    [ -f kept/iopipe-storage.json ]

    h5gauge-report --results kept -- true
    [ "$(ls kept)" = h5prof.json ]
}

@test "a damaged or removed file costs only its part of the page, and names stay text" {
    h5gauge-report --size 4M -- "$PYTHON" -c "import h5py, os
for name in '-<script>&.h5', 'damaged.h5', 'removed.h5':
    with h5py.File(name, 'w') as f: f['<img src=x>'] = range(1000)
os.remove('removed.h5')
open('damaged.h5', 'w').write('junk')"

    shown report.html | grep "Warning: .*damaged.h5' is not an HDF5 file"
    grep -q -e '<li>-&#60;script&#62;&#38;.h5 (' report.html
    run -1 grep -E '<script|<img' report.html
}

@test "described storage is predicted for, and not measured" {
    h5gauge-report --latency 30ms --bandwidth 100MB --results kept -- subject >/dev/null
    [ ! -e kept/iopipe-storage.json ]

    shown report.html >text
    grep -x 'The disk is the limit' text
    grep 'predicted, for storage with 30.0 ms a request and 100 MB/s' text
}

# bats test_tags=any-build
@test "storage that cannot be written to is measured on the program's own data" {
    need_device
    [ "$(id -u)" != 0 ] || local user=(setpriv --bounding-set=-dac_override)
    local elsewhere
    elsewhere=$(mktemp -d -p /dev/shm) || skip 'there is no other file system'

    mkdir archive
    py "h5py.File('archive/a.h5', 'w')['x'] = np.ones(10**6)"
    chmod a-w archive
    (cd archive && TMPDIR=$elsewhere "${user[@]}" h5gauge-report -o ../a.html --results ../kept -- \
        "$PYTHON" -c "import h5py; h5py.File('a.h5')['x'][:]")
    chmod u+w archive
    rmdir "$elsewhere"

    holds '.parameters.dataset == "/x" and all(.results[]; .path == "device")' \
        kept/iopipe-storage.json
    shown a.html | grep 'The storage of .*/archive .* reads'
}

@test "bad usage is refused before the command runs, and no input is written over" {
    keep_small_run
    cp "$RELEASED/chunk-classic.json" chunk.json
    echo 'touch ran' >job.sh

    refused 2 'is an input' h5gauge-report -o job.sh -- sh job.sh
    refused 2 'is an input' h5gauge-report --compare kept --results kept -- sh job.sh
    refused 2 'not the profile of one program' h5gauge-report --compare chunk.json -- sh job.sh
    refused 2 'not with two' h5gauge-report kept kept -- sh job.sh
    refused 2 'go with a command' h5gauge-report --latency 1ms
    refused 2 -- h5gauge-report --latency soon -- sh job.sh
    refused 2 'or -- before a command' h5gauge-report sh job.sh now
    refused 1 'is a page' h5gauge-report --compare report.html -- sh job.sh
    refused 1 'cannot read' h5gauge-report --file absent.h5 -- sh job.sh
    [ ! -e ran ]

    py "h5py.File('a.h5', 'w')['x'] = 1"
    refused 2 'is not a page' h5gauge-report -o a.h5 -- sh job.sh
    refused 2 'has chunk.json in it' h5gauge-report --results . -- sh job.sh
    [ ! -e ran ]

    h5gauge-report --results new -o new/page.html -- sh job.sh
    [ -s new/page.html ]
}

@test "results of 1.0.0 give a page, and only a command follows --" {
    cp "$RELEASED/h5prof-program.json" ./-old
    h5gauge-report ./-old
    shown report.html >text
    grep 'It spent .* in HDF5' text
    run -1 grep -iw nan report.html

    mkdir saved
    cp "$RELEASED"/{h5prof-killed,iopipe-device,overhead-audit}.json saved
    h5gauge-report saved
    run -1 grep -iw nan <(shown report.html)

    # A folder of results does not hide the program that has its name.
    mv saved true
    h5gauge-report -- true
    shown report.html | grep 'No HDF5 call was seen'
}

@test "warnings of noise are one sentence among the details, and any other is said once" {
    mkdir set
    jq '.noise_warnings = [range(17) | "row \(.) wavers; raise --runs"]
        | .warnings = ["the disk is odd; add --odd"] + .noise_warnings' \
        "$RELEASED/iopipe-device.json" | tee set/a.json >set/b.json
    h5gauge-report set

    [ "$(shown report.html | grep -E 'Warning|steady')" = \
        'Warning from iopipe: the disk is odd; add --odd.' ]
    [ "$(grep -c 'not steady' report.html)" = 2 ]
    run -1 grep -e --runs report.html
}

# bats test_tags=any-build,release
@test "the report runs the suite, and has its answers before its plots" {
    mkdir 'the disk'
    h5gauge-report --dir 'the disk' --size 4M --results kept --output 'a page.html'
    [ -z "$(ls -A 'the disk')" ]

    grep -q 'id="Plots"' 'a page.html'
    sed '/id="Plots"/q' 'a page.html' >top
    grep -q 'class="verdict"' top || grep -q 'reached a device' top
    for answer in "of POSIX" 'device' 'The cliff is at 32 MiB' 'btree1 costs' cache-too-small; do
        grep -q "$answer" top
    done
    grep -q 'To find what slows a program of yours' top # the example's finding is not one
    run -1 grep -E 'too noisy|--runs' 'a page.html'
    [ "$(grep -c '<img' 'a page.html')" -ge 14 ]
    run -1 grep -E '(src|href)="[^d#]' 'a page.html'

    h5gauge-report kept "$ROOT/results/reference"
    grep -q 'size_bytes was 4194304' report.html
    grep -q 'byte and call counts' report.html

    refused 1 'no saved results' h5gauge-report 'the disk'
    refused 2 'is an input' h5gauge-report kept -o kept/chunk.json
}

@test "a page has no secret of the command line or of a URL, not even in a plot or a fix" {
    cat >job.py <<'EOF'
import h5py, io
class Remote(io.BytesIO):
    def __repr__(self): return "<remote https://me:hush@example.org/r.h5?signature=hush>"
for file in "a.h5", Remote():
    with h5py.File(file, "w") as f: f["x"] = range(1000)
EOF
    set -- job.py -n 4 --token hush --key=hush -phush hush 'hush = "a.py' --in=a.h5
    h5gauge-report --size 4M --results kept -- env PASSWORD=hush "$PYTHON" "$@"
    grep -q 'signature=hush' kept/h5prof.json

    shown report.html | grep -Fx "env ... $PYTHON job.py -n 4 --token ... --key=... ... --in=a.h5"
    grep -F 'https://...@example.org/r.h5?...' report.html
    run -1 grep hush report.html

    edited boosted '.parameters.command = ["job.py", "hush", "a b"]
        | .summary.verdict = "Boost job.py hush \u0027a b\u0027."
        | .findings = [{code: "boost", boost_saving_s: 2, message: .summary.verdict,
            fix: "first\nh5boost -- job.py hush \u0027a b\u0027  # to save 2 s"},
            {code: "boost", boost_saving_s: 1, fix: "h5boost -- job.py \"hush\" a\\ b"}]'
    h5gauge-report kept boosted
    shown report.html >text
    grep -x 'h5boost -- COMMAND  # to save 2 s' text
    grep -x 'h5boost -- COMMAND' text
    run -1 grep hush report.html

    cp "$RELEASED/chunk-classic.json" boosted
    h5gauge-report boosted
    grep -q '<img.*job.py' report.html
    run -1 grep hush report.html
}

# bats test_tags=any-build
@test "another program's report.html is replaced only if it is named" {
    echo '<!DOCTYPE html><title>Tests</title>' | tee theirs >report.html
    refused 2 'name another with --output' h5gauge-report -- touch ran
    refused 2 'name another with --output' h5gauge-report "$RELEASED/h5prof-program.json"
    [ ! -e ran ]
    cmp theirs report.html

    rm report.html
    run -2 h5gauge-report -- sh -c 'cp theirs report.html'
    cmp theirs report.html

    h5gauge-report -o report.html -- true
    h5gauge-report -- true
    grep -q '<title>h5gauge' report.html
}
