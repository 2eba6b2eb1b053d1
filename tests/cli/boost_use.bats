#!/usr/bin/env bats
# h5boost's cache and threads, its command line, and the programs that it goes into.
load common
load profiling
load boosting

IN_ORDER="d = h5py.File('a.h5')['x']
for i in range(24): show(d[i])"

# ---- The cache and reading ahead

@test "a thrashing read and a loader that reopens its file decode each chunk once" {
    maps
    boosted "d = h5py.File('a.h5')['x']
for y in range(10): show(d[:, y, 5])"
    served 10 10
    told 'decoded: 24 chunks'
    told 'cache: 216 times, 0 of them after'

    boosted "for k in np.random.default_rng(1).permutation(96):
    with h5py.File('a.h5') as f: show(f['x'][k // 4, k % 4])" --threads 1
    served 96 96
    told 'decoded: 24 chunks'
    told 'cache: 72 times'
}

# bats test_tags=long
@test "a chunk is fetched once, or once for each open on a network, as strace sees it" {
    need_local_disk
    maps
    script "import time; time.sleep(0.05)  # until the clock has ticked, the stamp proves nothing
for _ in range(2):
    with h5py.File('a.h5', rdcc_nbytes=2**16) as f:
        d = f['x']
        for y in range(int(os.sys.argv[1])): d[:, y, 5]"
    local stored
    stored=$(py "print(h5py.File('a.h5')['x'].id.get_storage_size())")

    traced pread64 h5boost --threads 1 -- "$READER" script.py 5
    [ "$(strace_bytes 'a.h5>.* = [0-9]{5,}$')" = "$stored" ]
    shimmed stamped traced pread64 h5boost --threads 1 -- "$READER" script.py 1
    [ $(($(strace_bytes 'a.h5>.* = [0-9]{5,}$') * 10 / stored)) -ge 15 ]
}

# bats test_tags=long
@test "chunks with no filter are served where HDF5 would read them again and again" {
    py "f = h5py.File('a.h5', 'w')
f.create_dataset('x', data=np.arange(5120000).reshape(128, -1), chunks=(64, 1000))
f.create_dataset('y', data=np.arange(6000000).reshape(-1, 40), chunks=(150000, 10))"

    boosted "f = h5py.File('a.h5', rdcc_nbytes=2**20)
d = f['x']
for row in range(128): show(d[row])
show(f['y'][:])"
    served 128 129
}

# bats test_tags=long
@test "small reads that HDF5's own cache serves are left to it, until it would thrash" {
    maps
    boosted "d = h5py.File('a.h5')['x']
print(sum(d[0, 0, i % 256] for i in range(3000)))
for y in range(20): show(d[:, y, 5])"
    [ "$(figure 'HDF5: N reads')" -gt 2000 ]
    told "such small reads"
    told 'decoded: 24 chunks'
}

# bats test_tags=long
@test "a dataset is left to the program's own cache where that holds more than ours" {
    maps
    boosted "d = h5py.File('a.h5', rdcc_nbytes=2**23)['x']
for y in range(10): show(d[:, y, 5])" --memory 2M
    passed 10 "program's own chunk cache"

    boosted "d = h5py.File('a.h5', rdcc_nbytes=2**23)['x']
for _ in range(10): show(d[:])" --memory 2M
    served 3 10

    # With no such cache, decoding again is still quicker here than in HDF5.
    script "d = h5py.File('a.h5', rdcc_nbytes=2**18)['x']
for y in range(10): show(d[:, y, 5])"
    counted 1 h5prof --save p.json -- h5boost -v --memory 2M -- "$READER" script.py 2>told
    served 10 10
    holds 'any(.notes[]; test("raise its --memory"))
        and [.findings[] | .code, .alternatives[].code]
            == ["shape-mismatch", "cache-too-small"]' p.json
}

# bats test_tags=threads,long
@test "it reads ahead of maps, tiles and strides, across reopens, and not at random" {
    maps
    py "h5py.File('a.h5', 'r+').create_dataset('tiles', chunks=(128, 128), compression=1,
    data=np.arange(512 * 640, dtype='i4').reshape(512, 640))"

    while read -r ahead reads; do
        boosted "f = h5py.File('a.h5')"$'\n'"$reads" --threads 2
        [ "$(figure ' N of them ahead')" = "$ahead" ]
    done <<'END'
22 for i in range(24): show(f['x'][i])
5 for i in range(0, 24, 3): show(f['x'][i])
18 for tile in f['tiles'].iter_chunks(): show(f['tiles'][tile])
0 for i in 7, 2, 19, 11, 23, 0: show(f['x'][i])
END
}

# requests COMMAND...: how many times it reads a.h5.
requests() {
    traced pread64 "$@" >/dev/null
    strace_calls 'a.h5>'
}

# bats test_tags=long
@test "reading ahead stops where it does not pay, and no storage gets many more requests" {
    py "h5py.File('a.h5', 'w').create_dataset('x', chunks=(8192,), compression=1,
    data=np.random.default_rng(1).integers(0, 9, 300 * 8192, 'i4'))"

    while read -r reads; do
        script "d = h5py.File('a.h5', rdcc_nbytes=2**20)['x']
starts = np.random.default_rng(1).permutation(50) * 6 * 8192
$reads"
        local most=$(($(requests "$READER" script.py) * 11 / 10))
        [ "$(requests h5boost --threads 2 -- "$READER" script.py)" -le $most ]
        [ "$(shimmed stamped requests h5boost --threads 2 -- "$READER" script.py)" -le $most ]
    done <<'END'
for at in starts: [d[at + i * 8192] for i in range(3)]
for at in range(0, 300 * 8192, 5000): d[at:at + 5000]
for at in range(0, 300 * 8192, 2048): d.file['x'][at]
for at in range(0, 300 * 8192, 8192): h5py.File('a.h5')['x'][at]
END
}

# bats test_tags=any-build,long
@test "the cache stays within --memory, and one pass through the data does not fill it" {
    need_no_sanitizer
    py "d = h5py.File('a.h5', 'w').create_dataset('x', (160, 2**18), 'i4', chunks=(1, 2**18),
    compression=1)
for i in range(160): d[i] = i"
    script "import resource, sys
d = h5py.File('a.h5')['x']
peak_mib = lambda: resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
before = peak_mib()
exec(sys.argv[1])
print(peak_mib() - before)"
    grown_mib() { h5boost -v --threads 2 "${@:2}" -- "$READER" script.py "$1" 2>told; }

    [ "$(grown_mib 'd[:, 0]; d[:, 1]' --memory 40M)" -le 46 ]
    told 'raise --memory'
    [ "$(grown_mib 'd[:, 0]; d[:, 1]')" -ge 150 ]

    # Whole or in part, and whatever else was read twice.
    for once in 'for i in range(160): d[i]' 'd[:, 0]' 'd[:20, 0]; d[0, 1]; d[20:, 0]'; do
        [ "$(grown_mib "$once")" -le 32 ]
    done

    # The 18 chunks that it looks back at may stay, but not all that follow them.
    [ "$(grown_mib 'for i in range(160): d[i], i % 8 == 0 and i > 10 and d[i - 10]')" -le 72 ]

    # The second pass shows that the chunks are wanted again.
    grown_mib 'for i in [*range(160)] * 4: d[i]'
    [ "$(figure 'decoded: N chunks')" -le 320 ]

    grown_mib 'd[:, 0]' --memory 3M
    passed 1 'a quarter of --memory'

    py "f = h5py.File('b.h5', 'w')
for i in range(40): f.create_dataset(str(i), (2**22,), 'i4', chunks=(2**20,), compression=1)"
    [ "$(grown_mib "held = list(h5py.File('b.h5', rdcc_nbytes=0).values())
for sparse in held: sparse[:9]" --memory 20M)" -le 26 ]
    served 40 40
}

# bats test_tags=any-build,long
@test "workers that read each chunk once take little memory" {
    need_no_sanitizer
    py "import zlib
d = h5py.File('a.h5', 'w').create_dataset('x', (40, 2**20), 'i4', chunks=(1, 2**20), compression=1)
for i in range(40): d.id.write_direct_chunk((i, 0), zlib.compress(np.full(2**20, i, 'i4'), 1))"

    boosted "import multiprocessing
def work(k):
    d = h5py.File('a.h5')['x']
    return [int(d[10 * k + i, 3]) for i in range(10)]
with multiprocessing.get_context('fork').Pool(4, maxtasksperchild=1) as pool:
    print(pool.map(work, range(4), 1))" --threads 8
    served 40 40
    told 'at most (1[0-6]|[0-9])(\.[0-9]+)? MiB'
}

# bats test_tags=any-build,long
@test "the kernel can take the cache's memory back, and the chunks are then decoded again" {
    need_no_sanitizer
    py "d = h5py.File('a.h5', 'w').create_dataset('x', (100, 2**18), 'i4', chunks=(1, 2**18),
    compression=1)
for i in range(100): d[i, 5000::3000] = i + 1"

    # MADV_PAGEOUT does at once what the kernel does when memory is short.
    boosted "import ctypes
def reclaim():
    for fields in map(str.split, open('/proc/self/maps').readlines()):
        if fields[1] == 'rw-p' and fields[4] == '0':
            start, end = (int(address, 16) for address in fields[0].split('-'))
            ctypes.CDLL(None).madvise(ctypes.c_void_p(start), ctypes.c_size_t(end - start), 21)
d = h5py.File('a.h5')['x']
for x in 5000, 8000, 11000: show(d[:, x])
reclaim()
show(d[:, 14000]), show(d[:])"
    served 5 5
    [ "$(figure 'decoded: N chunks')" -ge 250 ]
}

# bats test_tags=any-build,long
@test "tmpfs in a control group is not free memory, in either version" {
    need_no_sanitizer
    maps
    script "$IN_ORDER"
    mkdir -p proc/self sys/fs/cgroup/{job,memory/job}
    echo $((3 * 2 ** 30)) | tee sys/fs/cgroup/{job/memory.max,memory/job/memory.limit_in_bytes}

    while read -r group statistics; do
        echo "$group" >proc/self/cgroup
        # shellcheck disable=SC2086 # several words
        printf '%s %d\n' $statistics | tee sys/fs/cgroup/{job,memory/job}/memory.stat
        shimmed rooted h5boost -v -- "$READER" script.py 2>told
        told 'of 64(\.0)? MiB'
    done <<'END'
0::/job anon 0x20000000 file 0x90000000 shmem 0x80000000
4:memory:/job total_cache 0x90000000 total_rss 0x20000000 total_shmem 0x80000000
4:memory:/job total_rss 0x20000000 total_inactive_anon 0x60000000 total_active_anon 0x40000000
END
}

# bats test_tags=any-build,long
@test "by default it keeps to the cores that it may use, and leaves memory for other workers" {
    need_no_sanitizer
    maps
    script "$IN_ORDER"
    taskset -c "$(taskset -cp $$ | grep -oE '[0-9]+$')" h5boost -v -- "$READER" script.py 2>told
    told 'up to 1 thread$'

    OPENBLAS_NUM_THREADS=1 prlimit --as=900000000 h5boost -v -- "$READER" script.py 2>told
    told 'up to 1 thread$'

    mkdir -p proc/self sys/fs/cgroup/job
    echo '0::/job' >proc/self/cgroup
    echo '50000 100000' >sys/fs/cgroup/job/cpu.max
    echo $((3 * 2 ** 30)) >sys/fs/cgroup/job/memory.max
    echo "anon $((2 ** 30))" >sys/fs/cgroup/job/memory.stat
    shimmed rooted h5boost -v -- "$READER" script.py 2>told
    told 'up to 1 thread$'
    told 'of 256 MiB'

    # Other workers of the job take most of what was free.
    py "d = h5py.File('a.h5', 'w').create_dataset('x', (160, 2**18), 'i4', chunks=(1, 2**18),
    compression=1)
for i in range(160): d[i] = i"
    script "d = h5py.File('a.h5')['x']
d[0, 0]
open('sys/fs/cgroup/job/memory.stat', 'w').write(f'anon {5 * 2**29}')
d[:, 0], d[:, 1]"
    shimmed rooted h5boost -v -- "$READER" script.py 2>told
    told 'at most 6[45][.0-9]* MiB'
}

# bats test_tags=any-hdf5
@test "its threads take no signal, and are gone at a fork and soon after the reads" {
    need_no_sanitizer
    maps
    script "import signal, time
ours = lambda: set(os.listdir('/proc/self/task')) - programs
programs = set(os.listdir('/proc/self/task'))
d = h5py.File('a.h5')['x']
d[:12]
(thread,) = ours()
blocked = open(f'/proc/self/task/{thread}/status').read().split('SigBlk:')[1].split()[0]
assert int(blocked, 16) >> (signal.SIGINT - 1) & 1
if os.fork() == 0: os._exit(0)
os.wait()
time.sleep(0.2)
assert not ours()
d[12:]
assert ours()
while ours(): time.sleep(0.1)"
    timeout 60 h5boost --threads 2 -- "$READER" script.py
}

# ---- Programs

# bats test_tags=long
@test "workers that are forked or spawned are served and counted, however they end" {
    maps
    for method in fork spawn; do
        boosted "import multiprocessing
def total(i):
    with h5py.File('a.h5') as f: return int(f['x'][i:i + 4].sum())
if __name__ == '__main__':
    print([total(i) for i in (0, 4, 8)])
    with multiprocessing.get_context('$method').Pool(2) as pool: print(pool.map(total, range(20)))
    os.execlp('true', 'true')" --threads 2
        served 23 23
    done
}

# bats test_tags=long
@test "netCDF4, xarray under dask, PyTables and the command-line tools are served" {
    py "import netCDF4, tables
data = np.random.default_rng(1).integers(0, 99, (12, 64, 128)).astype('f4')
with netCDF4.Dataset('a.nc', 'w') as f:
    for name, size in zip('tyx', (None, 64, 128)): f.createDimension(name, size)
    f.createVariable('v', 'f4', ('t', 'y', 'x'), zlib=True, chunksizes=(1, 64, 128))[:] = data
with tables.open_file('a.h5', 'w', filters=tables.Filters(1)) as f:
    f.create_carray('/', 'v', obj=data)
    f.create_table('/', 't', np.rec.fromarrays([data.ravel(), np.arange(data.size)], names='a,b'))"

    # The environments of scripts/matrix have only h5py.
    READER=$PYTHON boosted "import netCDF4
v = netCDF4.Dataset('a.nc')['v']
for t in range(12): show(v[t].data)"
    served 12 12
    READER=$PYTHON boosted "import xarray
show(xarray.open_dataset('a.nc', chunks={'t': 2}).v.sum('x').values)"
    served 6 6
    READER=$PYTHON boosted "import tables
with tables.open_file('a.h5') as f: show(f.root.v[2:9]), show(f.root.t[5:9000])"
    served 2 2

    alike --verify -- ncdump a.nc
    [ "$(figure 'served N of')" -ge 12 ]
    # Without attributes, in which h5dump 1.14 prints addresses that change with each run.
    alike --verify -- h5dump -A 0 -d v a.nc
    [ "$(figure 'served N of')" -ge 1 ]
}

# bats test_tags=any-build
@test "it shows a program none of its codecs' symbols, and brings no library" {
    [[ $(setting HIDDEN_CODEC_LIBS) == *libzstd.a* ]] || skip 'no static codecs here'
    local library=$BUILD/lib/h5gauge/libh5boost.so

    nm -D --defined-only "$library" | awk '{ print $3 }' >exported
    run -1 grep -vE '^(H5|h5boost_|h5gauge_)' exported
    objdump -p "$library" | grep NEEDED >needed
    run -1 grep -E 'zstd|xxhash|hdf5' needed

    [[ $(setting HIDDEN_CODEC_LIBS) == *libdeflate.a* ]] || skip 'no static libdeflate here'
    run -1 grep deflate needed
}

@test "with two HDF5 libraries in a process, each read goes to its own, even by a tail call" {
    need_no_sanitizer
    [ "$READER" != "$PYTHON" ] || skip 'this needs a second HDF5'
    maps
    py "h5py.File('b.h5', 'w').create_dataset('x', data=np.full((24, 128, 256), 7, 'i4'),
    compression=1)"
    cat >other.c <<'END'
#include <hdf5.h>
hid_t opened(void) { return H5Dopen2(H5Fopen("b.h5", 0, 0), "x", 0); }
int checked(hid_t id, void *into) { return H5Dread(id, H5T_NATIVE_INT, 0, 0, 0, into) < 0; }
int tail(hid_t id, void *into) { return H5Dread(id, H5T_NATIVE_INT, 0, 0, 0, into); }
END
    eval "cc -O2 -shared -fPIC other.c $(pkg-config --cflags --libs hdf5-serial) -o other.so"
    script "import ctypes, sys
other = ctypes.CDLL('./other.so')
other.opened.restype = ctypes.c_int64
d = h5py.File('a.h5')['x']
ids = [other.opened() for _ in range(5)]
for read in other.checked, other.tail:
    show(d[:])
    into = np.zeros(d.shape, 'i4')
    read(ctypes.c_int64(ids[-1] if sys.argv[1] == 'apart' else d.id.id), into.ctypes)
    show(into)"

    alike -- "$READER" script.py apart
    served 4 4
    h5prof -- "$READER" script.py apart 2>/dev/null | diff plain.out -
    run -1 h5boost -- "$READER" script.py alike
    [[ $output == *'cannot tell which HDF5'* ]]
}

# ---- The command line

# bats test_tags=long
@test "h5boost ends as its command does, and says nothing unless asked" {
    maps
    script "$IN_ORDER"
    run -0 --separate-stderr h5boost "$READER" script.py
    [[ ${#lines[@]} == 24 && -z $stderr ]]

    for option in --threads=2 -v --verify; do
        run -7 h5boost $option -- sh -c 'exit 7'
        # shellcheck disable=SC2016 # for that shell
        run -143 h5boost $option -- sh -c 'kill $$'
        run -127 h5boost $option -- no-such-program
        refused 126 "cannot run './a.h5'" h5boost $option -- ./a.h5
    done

    # shellcheck disable=SC2016 # for that shell
    run -137 h5boost -v -- sh -c 'kill -KILL $PPID; sleep 1; echo it went on'
    [ -z "$output" ]

    h5boost -v -- true 2>told
    told 'no H5Dread or H5Dwrite was seen: no shared HDF5 was found'
    h5boost -v -- "$READER" -c "import h5py; h5py.File('b.h5', 'w')['x'] = [1]" 2>told
    told '^h5boost: HDF5 did 1 write'
    run -1 grep static told
    h5boost --verify -- "$READER" script.py 2>told
    told '^h5boost: verified 24 reads'
    alike --verify -- "$READER" script.py
    told "served: .* with HDF5's own reads for --verify"
}

# bats test_tags=any-build
@test "an HDF5 that h5boost does not know gets every read, and -v names it" {
    need_no_sanitizer
    cat >future.c <<'END'
int H5get_libversion(unsigned *major, unsigned *minor, unsigned *release)
{
    return (*major = 3), (*minor = 1), (*release = 0);
}
END
    local hdf5
    hdf5=$(ldd "$BUILD/tests/programs/boosted_calls" | awk '/libhdf5/ { print $3; exit }')
    cc -shared -fPIC future.c -Wl,--no-as-needed "$hdf5" -o future.so

    LD_PRELOAD=$PWD/future.so boosted_calls nothing-left >plain.out
    # shellcheck disable=SC2016 # for that shell
    h5boost -v -- sh -c 'LD_PRELOAD=$LD_PRELOAD:./future.so boosted_calls nothing-left' 2>told |
        diff plain.out -
    passed 2 "does not know the program's HDF5, 3.1.0"
}

# bats test_tags=any-hdf5
@test "h5boost refuses bad usage in one line" {
    refused 2 'give a command' h5boost -v
    refused 2 '--threads' h5boost --threads 0 -- true
    refused 2 '--memory' h5boost --memory 512 -- true
    refused 2 '--memory' h5boost --memory lots -- true
    refused 2 "'--cache'" h5boost --cache 1M -- true
    h5boost --memory '1.5 GiB' --threads 2 true
}

# ---- With h5prof

@test "h5prof profiles a boosted program, whichever comes first" {
    maps
    script "d = h5py.File('a.h5')['x']
for y in range(10): show(d[:, y, 5])"
    "$READER" script.py >plain.out
    local stored
    stored=$(py "print(h5py.File('a.h5')['x'].id.get_storage_size())")

    for tools in 'h5prof --save p.json -- h5boost -v' 'h5boost -v -- h5prof --save p.json'; do
        $tools -- "$READER" script.py 2>told | diff plain.out -
        served 10 10
        holds "(.datasets[0] | .calls == 10 and .read_bytes == $stored
                and .read_calls == $(figure 'in N requests'))
            and .summary.time.filters_s > 0 and any(.notes[]; test(\"h5boost served 10 of 10\"))" \
            p.json
    done

    counted 1 h5prof --save p.json -- h5boost -- "$READER" script.py
    holds '.findings == []' p.json
}

# offered CODES OFFERS: so many of script.py's findings, which are just those, offer h5boost.
offered() {
    COUNTED_OWN_S=0 h5prof --save p.json -- "$READER" script.py 2>/dev/null >plain.out
    has_codes "$1"
    holds "[.findings[] | select(.fix | test(\"h5boost\"))] | length == $2" p.json
}

# bats test_tags=long
@test "h5prof offers h5boost as a command that runs, and not for reads that it would pass on" {
    count_time
    py "f = h5py.File('a.h5', 'w', libver='latest')
data = np.random.default_rng(1).integers(0, 9, (24, 128, 256), 'i4')
for name, offset in ('x', None), ('scaled', 0):
    f.create_dataset(name, chunks=(1, 128, 256), compression=1, scaleoffset=offset, data=data)"
    columns() {
        script "step = 1; d = $1
for y in range(8): show(d[:, y, 4:9:step])
del d"
    }

    columns "h5py.File('a.h5', rdcc_nbytes=2**20)['x']"
    offered '"shape-mismatch"' 1
    jq -r '.findings[0].fix' p.json | sed -n 's/^h5boost /&-v /p' >boosting
    bash boosting 2>told | diff plain.out -
    served 8 8

    for dataset in "'a.h5', SMALL)['x']; step = 2" "'a.h5', SMALL)['x'].astype('f8')" \
        "'a.h5', 'r+', SMALL)['x']" "open('a.h5', 'rb'), SMALL)['x']"; do
        columns "h5py.File(${dataset/SMALL/rdcc_nbytes=2**20}"
        offered '"shape-mismatch"' 1
        h5boost -v -- "$READER" script.py 2>told | diff plain.out -
        served 8 8
    done

    for dataset in "'a.h5', SMALL)['scaled']" "'a.h5', swmr=True, SMALL)['x']"; do
        columns "h5py.File(${dataset/SMALL/rdcc_nbytes=2**20}"
        offered '"shape-mismatch"' 0
    done
}

# bats test_tags=long
@test "h5prof offers h5boost to writers, for what it would compress or stop thrashing" {
    count_time
    writes() {
        script "f = h5py.File('a.h5', 'w', rdcc_nbytes=2**20, libver='latest')
data = np.random.default_rng(1).integers(0, 9, (24, 128, 256), 'i4')
d = f.create_dataset('x', data.shape, 'i4', $1)
$2
for i in range(24): d[i] = data[i]
f.close()"
    }
    paste_it() {
        holds '.findings[0] | .boost_saving_s > 0' p.json
        jq -r '.findings[0].fix' p.json | sed -n 's/^h5boost /&-v /p' >boosting
        bash boosting 2>told
    }

    writes 'chunks=(1, 128, 256), compression=4'
    offered '"filter-bound"' 1
    paste_it
    told 'compressed for HDF5: 24 chunks'

    writes 'chunks=(24, 32, 32), compression=1'
    offered '"cache-too-small"' 1
    paste_it
    told 'filled in parts: 1 dataset'

    writes 'chunks=(24, 32, 32), compression=1' 'f.swmr_mode = True'
    offered '"cache-too-small"' 0
}

# bats test_tags=long
@test "h5prof offers h5boost for tiny chunks only where a read is of several" {
    count_time
    py "h5py.File('a.h5', 'w').create_dataset('x', chunks=(1, 96), compression=1, shuffle=True,
    data=np.random.default_rng(1).integers(0, 9, (4000, 96)).astype('f4'))"

    script "d = h5py.File('a.h5')['x']"$'\n'"for i in range(12000): d[i % 4000]"
    offered '"small-calls"' 0
    script "d = h5py.File('a.h5')['x']"$'\n'"for x in range(6): d[:, x]"
    offered '"shape-mismatch"' 1
}
