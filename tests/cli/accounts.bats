#!/usr/bin/env bats
# What h5prof books to whom, whichever way a program reaches HDF5 and HDF5 its file.
load common
load profiling

THRASH='for i in range(128): d[i]'

# thrashes FILE: that file's /x has the figures and the finding of THRASH on `bands`, by path.
thrashes() {
    holds "[.datasets[] | select(.file | test(\"$1\")) | [.read_calls, .chunk, .filter]][0]
            == [1280, [64, 1000], \"gzip:4\"] and .warnings == []" p.json
    has_codes '"cache-too-small"'
}

@test "datasets that are linked after their writing have their names, and nothing is searched for" {
    profile "with h5py.File('a.h5', 'w') as f:
    for i in range(300): f[f'g/d{i}'] = [i, i]
    f.create_dataset(None, data=[1])
    references = [f[f'g/d{i}'].ref for i in range(300)]
with h5py.File('a.h5') as f: f[references[-1]][:]"

    holds '[.datasets[].name] | sort == ([range(300) | "/g/d\(.)"] + ["(anonymous)"] | sort)' p.json
    holds '.datasets[] | select(.name == "/g/d299") | .calls == 2 and .read_bytes == 16' p.json

    # A search for that name would have read each dataset's header.
    holds '.summary.metadata_read_bytes < 5000' p.json
}

@test "a dataset that was opened by reference is named from its file, or by its address" {
    py "f = h5py.File('a.h5', 'w')
f['deep/er/x'] = [1]; f['group'] = f['deep'].ref; f['dataset'] = f['deep/er/x'].ref"

    profile "f = h5py.File('a.h5'); f[f['group'][()]]['er/x'][:]; f[f['dataset'][()]][:]"
    holds '[.datasets[] | select(.name == "/deep/er/x").calls] == [2]' p.json

    profile "import os; f = h5py.File('a.h5'); f[f['dataset'][()]][:]; os.remove('a.h5')"
    holds 'any(.datasets[].name; test("^.unnamed, at address [0-9]+"))' p.json
}

@test "a dataset that is deleted does not get the name of the next at its address" {
    profile "with h5py.File('a.h5', 'w') as f:
    d = f.create_dataset(None, (1000,), 'f8')
    for i in range(3): d[:] = i; d.flush()
    del d
    f.create_dataset('result', data=np.zeros(1000))
    f['x'] = np.zeros((100, 10)); del f['x']; f['x'] = np.zeros((10, 100))"

    holds '[.datasets[] | [.name, .shape, .calls]] | sort == [["(anonymous)", [1000], 3],
        ["/result", [1000], 1], ["/x", [10, 100], 1], ["/x", [100, 10], 1]]' p.json
}

@test "a file is the one that was opened, wherever the program goes afterwards" {
    count_time
    mkdir one two
    profile "import os
files = []
for folder in 'one', 'two':
    os.chdir(folder); files.append(h5py.File('a.h5', 'w')); os.chdir('..')
both = [f.create_dataset('x', (200, 100), 'f8', chunks=(100, 100)) for f in files]
os.rename('one/a.h5', 'one/b.h5')
for i in range(1200): both[0][i % 200] = both[1][i % 200] = 1; files[0].flush()"

    holds '[.datasets[] | [(.file | split("/")[-2]), .calls]]
        == [["one", 1200], ["two", 1200]]' p.json
    found '"flush-per-write"'
}

@test "large attributes are not their dataset's data" {
    py "f = h5py.File('a.h5', 'w', libver='latest')
f.create_dataset('x', data=np.ones(512)).attrs['large'] = np.ones(100000)"
    profile "d = h5py.File('a.h5')['x']; d[:]; list(d.attrs); 'large' in d.attrs"

    holds '.datasets[0].read_bytes == 4096 and .summary.heap_bytes >= 800000' p.json
}

@test "chunks are known to be there even if their index was in HDF5's cache" {
    bands
    profile "d = h5py.File('a.h5', 'a')['x']
d.id.get_storage_size()
d[:64, :1000] = 2
d[64] = 2"

    holds '.datasets[0].read_calls == 10' p.json
    replayed 'read_calls, write_calls' --model
}

# bats test_tags=long
@test "a page buffer does not hide that chunks are unpacked again and again" {
    count_time
    py "f = h5py.File('a.h5', 'w', fs_strategy='page', fs_page_size=2**20)
f.create_dataset('x', data=np.ones((128, 10000), 'f4'), chunks=(64, 1000), compression='gzip')"
    profile "d = h5py.File('a.h5', page_buf_size=2**23)['x']
$THRASH"

    holds '.datasets[0].read_calls == 1' p.json
    found '"cache-too-small"'
}

@test "metadata and strings that a call evicts are not its dataset's data" {
    count_time
    profile "f = h5py.File('a.h5', 'w')
config = f.id.get_mdc_config()
config.set_initial_size, config.initial_size, config.min_size, config.max_size = 1, 9999, 9999, 9999
f.id.set_mdc_config(config)
for i in range(400):
    d = f.create_dataset(f'g{i // 20}/d{i}', data=np.ones(512))
    for key in 'abcd': d.attrs[key] = 'x' * i"

    has_codes '"many-objects"'
    holds 'all(.datasets[]; .written_bytes == 4096)' p.json
    holds '.summary | .written_bytes + .read_bytes - .heap_bytes == 400 * 4096
        and .heap_bytes > 300000 and .unassigned_bytes == 0' p.json
}

@test "data that looks like metadata is data" {
    profile "with h5py.File('a.h5', 'w') as f: f['x'] = np.full(65536, b'TREE', 'S8')
h5py.File('a.h5')['x'][:]"

    holds '[.summary, .datasets[0]]
        | all(.read_bytes == 524288 and .written_bytes == 524288)' p.json
}

# bats test_tags=long
@test "a file object and the other drivers have the figures of a path" {
    count_time
    bands
    profile "d = h5py.File('a.h5')['x']
$THRASH"
    bytes=$(jq -e .summary.read_bytes p.json)

    for source in "open('a.h5', 'rb')" "io.BytesIO(open('a.h5', 'rb').read())" \
        "'a.h5', driver='stdio'" "'a.h5', driver='core'"; do
        profile "import io; d = h5py.File($source)['x']
$THRASH"
        thrashes .
        holds ".summary | .read_bytes == $bytes and .metadata_read_bytes > 0" p.json
    done
}

@test "a family of files is counted once" {
    profile "with h5py.File('a%d.h5', 'w', driver='family', memb_size=100000) as f:
    f['x'] = np.ones(100000)
    d = f.create_dataset('cached', data=np.ones(100), chunks=(100,)); f.flush()
with h5py.File('plain.h5', 'w') as f: f['y'] = np.ones(10)
with h5py.File('a%d.h5', driver='family', memb_size=100000) as f: f['x'][:]"

    holds '.datasets[] | select(.name == "/x")
        | .read_bytes == 800000 and .written_bytes == 800000' p.json
    holds '.datasets[] | select(.name == "/cached").written_bytes == 800' p.json
    holds '.summary.read_bytes == 800000' p.json
}

# read_through_ros3 PYTHON: profiles THRASH on a server of our own, which logs to `served`.
read_through_ros3() {
    count_time
    bands
    "$PYTHON" "$ROOT/tests/range_server.py" >served &
    local server=$! failed=0
    eventually test -s served

    no_proxy=127.0.0.1 PYTHON=$1 profile "url = 'http://127.0.0.1:$(head -n 1 served)/a.h5'
d = h5py.File(url, driver='ros3')['x']
$THRASH" || failed=1
    kill $server
    [ $failed = 0 ]

    thrashes http
    holds '.findings[0].fix | contains("h5py.File(url, ")' p.json
}

@test "ros3 has the figures of a path, and of the server" {
    read_through_ros3 "$PYTHON"

    sent=$(awk 'NR > 1 { bytes += $1 } END { print bytes }' served)
    if [[ $(jq -er .environment.hdf5 p.json) == 1.14.* ]]; then
        # Its driver fetches so small a file whole, and answers most requests from that copy.
        grep -x "$(stat -c %s a.h5)" served
        holds ".summary | .read_bytes + .metadata_read_bytes > $sent" p.json
    else
        holds ".summary | .read_bytes + .metadata_read_bytes == $sent" p.json
    fi
}

@test "so has the ros3 of HDF5 1.14, which has a cache of its own" {
    [[ -n ${H5GAUGE_CONDA:-} && $(chunk --version) == *'HDF5 1.14'* ]] ||
        skip "this build is not on conda-forge's HDF5 1.14"
    read_through_ros3 "$H5GAUGE_CONDA/bin/python"
}

@test "what cannot be seen is null, with a warning, and the model gives the finding" {
    count_time
    # Only a driver that a file is opened with is watched, and not one that a link brings.
    bands
    profile "f = h5py.File('links.h5', 'w')
f['seen'] = [1]
f['x'] = h5py.ExternalLink('a.h5', 'x')
files, links = h5py.h5p.create(h5py.h5p.FILE_ACCESS), h5py.h5p.create(h5py.h5p.LINK_ACCESS)
files.set_fapl_stdio(); links.set_elink_fapl(files)
d = h5py.Dataset(h5py.h5o.open(f.id, b'x', lapl=links))
$THRASH"

    holds '[.summary, .processes[0], .datasets[0]]
        | all(has("read_bytes") and .read_bytes == null)' p.json
    holds '.datasets[1].written_bytes == 8 and [.findings[].code] == ["cache-too-small"]
        and any(.warnings[]; test("a.h5. could not be watched"))' p.json
    run -1 grep '0 B read' report
}

@test "a file that is replaced has new datasets, even at the same address" {
    count_time
    bands
    mv a.h5 b.h5
    profile "import os
with h5py.File('a.h5', 'w') as f: f.create_dataset('x', data=np.ones((128, 10000), 'f4'))
os.replace('b.h5', 'a.h5')
d = h5py.File('a.h5')['x']
$THRASH"

    thrashes a.h5
    holds '[.datasets[].layout] == ["chunked", "contiguous"]' p.json
}

@test "a virtual dataset that grows costs no other its findings" {
    count_time
    bands
    profile "with h5py.File('b.h5', 'w') as f:
    d = f.create_dataset('source', data=np.arange(10), maxshape=(None,), chunks=(5,))
    layout = h5py.VirtualLayout((10,), 'i8', maxshape=(None,))
    layout[:h5py.h5s.UNLIMITED] = h5py.VirtualSource(d)[:h5py.h5s.UNLIMITED]
    v = f.create_virtual_dataset('v', layout)
    v[:]; d.resize((20,)); v[:]
d = h5py.File('a.h5')['x']
$THRASH"

    thrashes a.h5
    holds 'INDEX(.datasets[]; .name) | .["/v"].shape == [20] and .["/v"].requested_bytes == 240
        and .["/v"].written_bytes == 0 and .["/source"].written_bytes == 80' p.json
    chunk --trace t --model --format json | holds '.warnings == [] and (.results | length) == 2'
}

@test "a stale dataspace, or one of another rank, leaves the trace whole" {
    h5prof --trace t -- odd_calls stale 2>report

    chunk --trace t --model --format json |
        holds '([.results[].dataset] | sort) == ["/shrunk", "/sound"]
            and all(.warnings + ["lacks some"] | .[]; test("lacks some"))'
}

# bats test_tags=any-hdf5
@test "a record that makes no sense costs only its dataset" {
    chunk --trace "$ROOT/tests/fixtures/format2/odd.trace" --model --format json |
        holds '[.results[].dataset] == ["/x"] and (.warnings[0] | test("/v.*left out"))'
}

@test "asynchronous calls count as their plain twins" {
    run h5prof --cache 3M --trace t --save p.json -- odd_calls async
    [ "$status" != 77 ] || skip 'this HDF5 has no asynchronous calls'
    [ "$status" = 0 ]

    holds '[.datasets[] | [.name, .shape[0], .read_bytes, .written_bytes, .cache_bytes, .estimated]]
        | sort == [["/x", 4096, 16384, 16384, 3145728, null],
                   ["/y", 2048, 8192, 8192, 3145728, null]]' p.json
    holds '[.results[].name | select(test("_async$"))] | length == 12' p.json
    replayed "$ALL" --model
}

@test "what one call writes for several datasets is not booked to the first" {
    run h5prof --cache 0 --save p.json -- odd_calls async
    [ "$status" != 77 ] || skip 'this HDF5 has no calls on several datasets'
    [ "$status" = 0 ]

    holds 'all(.datasets[]; .written_bytes == 0 and (.estimated | index("written_bytes")))
        and .summary.unassigned_bytes >= 16384 + 8192' p.json
}

@test "a reader under SWMR is replayed with the reads that it made" {
    profile "import subprocess, sys
writer = '''import h5py, sys
f = h5py.File('a.h5', 'w', libver='latest')
d = f.create_dataset('x', data=[[1.0] * 100] * 4, maxshape=(None, 100), chunks=(4, 100))
f.swmr_mode = True
print(flush=True)
for line in sys.stdin: d.resize(len(d) + 4, 0); d[-4:] = 1; d.flush(); print(flush=True)'''
command = [sys.executable, '-c', writer]
with subprocess.Popen(command, stdin=-1, stdout=-1, bufsize=0, env={}) as child:
    child.stdout.readline()
    d = h5py.File('a.h5', swmr=True)['x']
    for _ in range(20):
        child.stdin.write(b'\n'); child.stdout.readline(); d.refresh(); d[-1]"

    holds '.datasets[0].read_calls == 20' p.json
    replayed "$ALL" --model
    replayed "$ALL"
    chunk --trace t --format json | holds '.notes == []'

    rm a.h5
    replayed "$ALL"
}

@test "each process has its own cache, which a mended program keeps too" {
    count_time
    bands
    profile "import multiprocessing
def read(_):
    f = h5py.File('a.h5')
    for i in range(0, 128, 8): f['x'][i]
with multiprocessing.get_context('fork').Pool(2, maxtasksperchild=1) as pool:
    pool.map(read, [0, 1], 1)"

    found '"reopened"'
    holds '.findings[0].message | test("they take 40 calls")' p.json
    holds '.findings[0].fix | test("h5prof") | not' p.json
    chunk --trace t --advise --format json |
        holds '.advice.cache | .patterns[0].read_calls == 40 and (.fix | test("h5prof") | not)'
}

@test "a forked process starts with its parent's cache" {
    py "h5py.File('a.h5', 'w').create_dataset('x', data=np.ones((5, 1000)), chunks=(1, 1000))"
    profile "import os
def in_child(work):
    if os.fork() == 0: work(); os._exit(0)
    os.wait()
d = h5py.File('a.h5')['x']
d[:3]
for _ in range(3): in_child(lambda: d[:3])
in_child(lambda: (d[3], in_child(lambda: d[3])))
d[4]
in_child(lambda: d[2:])"

    holds '.datasets[0].read_calls == 3 + 1 + 1 + 1' p.json
    replayed "$ALL" --model
    replayed "$ALL"
}

@test "many processes that inherit from a long run each get its end" {
    py "h5py.File('a.h5', 'w').create_dataset('x', data=np.ones((5, 1000)), chunks=(1, 1000))"
    profile "import os
d = h5py.File('a.h5')['x']
for i in range(3000): d[i % 4, 0]
for _ in range(20):
    if os.fork() == 0: d[3:]; os._exit(0)
    os.wait()"

    holds '.datasets[0].read_calls == 4 + 20' p.json
    replayed "$ALL" --model
    replayed "$ALL"
    chunk --trace t --model --format json | holds '.warnings[0] | test("last accesses")'
}

@test "a flush's time and bytes go to the datasets that it was for" {
    profile "f = h5py.File('a.h5', 'w')
both = [f.create_dataset(name, (9999,), 'f4', chunks=(9999,), compression=1) for name in 'xy']
for i in range(15):
    both[0][i] = 1; both[1][:] = np.random.random(9999); f.flush()
print([d.id.get_storage_size() for d in both], file=open('stored', 'w'))"

    holds "INDEX(.datasets[]; .name) | [.[\"/x\", \"/y\"]] as [\$x, \$y] | $(cat stored) as \$stored
        | \$x.write_calls == 15 and \$y.write_calls == 15
        and \$x.written_bytes <= 15 * \$stored[0] and \$y.written_bytes > 14 * \$stored[1]" p.json
    holds '([.datasets[].elapsed_s] | add)
        >= ([.results[] | select(.name | test("H5Fflush|H5Dwrite")).total_s] | add) - 1e-6' p.json
}

@test "a dataset keeps each line's time, however often it is closed" {
    py "h5py.File('a.h5', 'w').create_dataset('x', data=np.ones((8, 9)), chunks=(1, 9))"
    profile "f = h5py.File('a.h5', rdcc_nbytes=0)
f['x'][0]; f['x'][1:8]
for i in range(6): f['x'][i]
d = h5py.File('b.h5', 'w').create_dataset('grown', (1,), maxshape=(9,))
d.resize((9,))" --latency 50s

    # The requests' latency is nearly all the time: one for each row, and one for the index.
    holds '[.sites[] | select(.site | test(":[34]$")) | [.site[-1:], (.elapsed_s / 50 | round)]]
        | sort | .[1] == ["4", 6] and .[0][1] >= 8' p.json
    holds '.datasets[] | select(.name == "/x") | (.site | endswith("script.py:3"))
        and .clock_s >= 15 * 50' p.json
    holds '.datasets[] | select(.name == "/grown").site | endswith("script.py:6")' p.json
}

@test "the model is headed with the HDF5 that it follows" {
    chunk --trace "$ROOT/tests/fixtures/format2/forked.trace" --model >table
    grep -q 'a model of HDF5 2.2.0$' table
    grep -q ' a.h5 ' table

    chunk --trace "$ROOT/tests/fixtures/schema1/mixed.trace" --model | grep 'a model of HDF5 1.x$'
}

# bats test_tags=any-hdf5
@test "the first write needs no look-up, which a signal handler could not make" {
    need_no_sanitizer # whose runtime is the next to define write
    h5prof -q -- env LD_DEBUG=symbols odd_calls handler >printed 2>log

    [ "$(cat printed)" = hello ]
    sed '/^the program begins$/q' log >before
    sed '1,/^the program begins$/d' log >after
    grep -q 'symbol=write;.*libc[.]so' before
    run -1 grep 'symbol=write;.*libc[.]so' after
}

# bats test_tags=threads
@test "threads that open, resize, write and close at once are all counted" {
    need_thread_safety
    run -0 h5prof -v --trace t --timeline line.json --save p.json -- odd_calls threads

    holds 'INDEX(.datasets[]; .file + .name) | length == 5 and .["a.h5/shared"].calls == 200
        and .["0.h5/own"].calls == 50' p.json
    chunk --trace t --model --format json | holds '([.results[].calls] | add) == 400'
}

@test "a command that empties its directory still has its profile" {
    count_time
    h5prof --save "$TMPDIR/p.json" -- sh -c 'subject rows && find . -mindepth 1 -delete' 2>/dev/null

    has_codes '"cache-too-small"' "$TMPDIR/p.json"
    holds '.datasets[0].read_calls == 1024' "$TMPDIR/p.json"
}

@test "outputs are written even if the command removes their folder" {
    mkdir out
    TMPDIR=$PWD/none h5prof --save out/p.json --trace out/t --timeline out/line.json \
        --plot out/plots -- sh -c 'subject rows && rm -r out' 2>/dev/null

    holds '.datasets[0].read_calls == 1024' out/p.json
    ls out/t out/line.json out/plots/x-h5prof.gnuplot
}

@test "a command that removes the working files is told of --dir" {
    mkdir work
    refused 1 'give --dir' h5prof --dir work -- rm -r work
}

@test "each of many datasets has its row, in the saved result and in a comparison" {
    profile "f = h5py.File('a.h5', 'w')
for i in range(40): f[f'd{i}'] = [i]"

    grep -Eq '^/d\* +a.h5 +40 ' report
    [ "$(h5prof --load p.json --full | grep -c '^/d39 ')" = 3 ]
    holds '.datasets | length == 40' p.json

    # No stall of the machine can make the run slower than this one.
    jq '(.summary.hdf5_s, .results[].total_s) += 1000' p.json >slow.json
    h5prof --compare slow.json -- "$PYTHON" script.py 2>&1 |
        grep '240 byte and call counts are unchanged'

    # It is written just as one that was loaded would be.
    h5prof --load p.json --format json | cmp - p.json
}
