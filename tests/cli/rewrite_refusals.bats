#!/usr/bin/env bats
# What h5rewrite refuses, and what it leaves when something goes wrong.
# bats file_tags=core
load common
load rewriting

is_stopped() { [[ $(<"/proc/$1/status") == *'T (stopped)'* ]]; }

# stop_midway OPTION...: starts a rewrite of a.h5, which stops once it writes. $! is its id.
stop_midway() {
    maps a.h5
    env --default-signal=INT LD_PRELOAD="$BUILD/tests/shims/meddle.so" MEDDLE=stop \
        h5rewrite a.h5 b.h5 --chunk :,9,9 --threads 1 "$@" 2>log &
    eventually is_stopped $!

    # Its output has no name yet.
    [[ $(ls -l /proc/$!/fd) == *"$PWD/#"* ]]
}

# bats test_tags=long
@test "an input is never the output, under any name, even with --force" {
    maps a.h5
    ln a.h5 hard.h5
    ln -s a.h5 soft.h5

    for output in a.h5 ./a.h5 hard.h5 soft.h5; do
        refused_early 2 "'$output' is an input" a.h5 $output --force
    done
    refused_early 2 'is an input' --into . a.h5 --force
    refused_early 2 'a.h5' a.h5 b.h5 --save a.h5
    refused_early 2 'is an output too' a.h5 b.h5 --save b.h5
}

@test "an output that exists is replaced only with --force" {
    maps a.h5
    echo precious >b.h5
    refused_early 1 '--force replaces it' a.h5 b.h5

    rewrite a.h5 b.h5 --force
    h5diff a.h5 b.h5
}

@test "with several inputs, a fault of the last stops the first" {
    mkdir one two
    maps one/a.h5
    maps two/a.h5
    echo text >two/b.h5

    refused_early 2 'would both be written' --into new one/a.h5 two/a.h5
    refused_early 1 "two/b.h5" --into new one/a.h5 two/b.h5
    [ ! -e new ]
}

# bats test_tags=long
@test "values are not encoded again under a lossy filter" {
    py "h5py.File('a.h5', 'w').create_dataset('x', data=np.arange(99) / 7, scaleoffset=2)"
    refused_early 1 "'/x' in 'a.h5': the filter scaleoffset is lossy" a.h5 b.h5 --chunk 9

    rewrite a.h5 b.h5 --chunk 9 --filter gzip
    same a.h5 b.h5

    py "h5py.File('a.h5', 'w').create_dataset('x', data=np.ones(9999), chunks=(2,), scaleoffset=2)"
    chunk --file a.h5 --dataset x --window : --advise --format json |
        holds '.plan == [] and (.advice.rechunk.fix | test("only with a lossless --filter"))'
}

@test "FFMPEG's filter is known to be lossy" {
    py "h5py.File('a.h5', 'w').create_dataset('x', (99,), 'u1', compression=32030,
    allow_unknown_filter=True)"

    refused_early 1 'the filter 32030 is lossy' a.h5 b.h5 --chunk 9
}

# bats test_tags=long
@test "links and virtual sources must resolve from the output" {
    mkdir other
    maps source.h5
    py "h5py.File('link.h5', 'w')['x'] = h5py.ExternalLink('source.h5', '/x')
layout = h5py.VirtualLayout((40, 90, 100), 'f4')
layout[:] = h5py.VirtualSource('source.h5', 'x', layout.shape)
h5py.File('virtual.h5', 'w').create_virtual_dataset('x', layout)"

    for file in link.h5 virtual.h5; do
        refused_early 1 "'source.h5' would no longer resolve" $file other/$file
        refused_early 2 "'source.h5' is an input" $file source.h5 --force
    done
    refused_early 1 "is a link into 'source.h5'" link.h5 b.h5 --dataset x --chunk 1,1,:

    rewrite --into other link.h5 virtual.h5 source.h5
    mv source.h5 moved.h5
    py "for name in ('link', 'virtual'):
    assert (h5py.File(f'other/{name}.h5')['x'][:] == h5py.File('moved.h5')['x'][:]).all()"
}

@test "every file of a virtual series must resolve, and none is overwritten" {
    py "from h5py import h5s
for n in range(3): h5py.File(f'part{n}.h5', 'w')['x'] = np.full(4, n)
space, p = h5s.create_simple((0,), (h5s.UNLIMITED,)), h5py.h5p.create(h5py.h5p.DATASET_CREATE)
space.select_hyperslab((0,), (h5s.UNLIMITED,), (4,), (4,))
p.set_virtual(space, b'part%b.h5', b'x', h5s.create_simple((4,)))
h5py.h5d.create(h5py.File('a.h5', 'w').id, b'x', h5py.h5t.NATIVE_INT64, space, p)"

    refused_early 1 "'part2.h5' would no longer resolve" --into new a.h5 part[01].h5
    refused_early 2 "'part2.h5' is an input" a.h5 part2.h5 --force
    rewrite --into new a.h5 part?.h5
}

@test "a file behind several links is an input too, and a namesake that leads elsewhere is refused" {
    mkdir other
    maps leaf.h5
    py "for name, next in [('top', 'middle'), ('middle', 'leaf'), ('other/middle', 'none')]:
    h5py.File(name + '.h5', 'w')['x'] = h5py.ExternalLink(next + '.h5', '/x')
h5py.File('leaf.h5', 'a')['back'] = h5py.ExternalLink('middle.h5', '/')"

    refused_early 2 "'leaf.h5' is an input" top.h5 leaf.h5 --force
    refused_early 1 "'leaf.h5' would no longer resolve" top.h5 other/top.h5
}

# bats test_tags=long
@test "a change that cannot be made is refused with its cause" {
    everything a.h5
    set -- a.h5 b.h5

    refused_early 1 "no dataset of 'a.h5' matches 'mpas'" "$@" --dataset mpas --chunk 1
    refused_early 2 "give 'ordered/*'" "$@" --dataset ordered --chunk 1
    refused_early 1 'have 2 axes, and it has 3' "$@" --dataset maps --chunk 2x2
    refused_early 1 'it can grow' "$@" --dataset grows --chunk contiguous
    refused_early 1 'it is virtual' "$@" --dataset virtual --filter gzip
    refused_early 1 'under 4 GiB' "$@" --dataset sparse --chunk :,:
    refused_early 1 'too large for --memory' "$@" --dataset sparse --chunk 9000x9000 --memory 1M
    refused_early 1 'needs the plugin for bzip2' "$@" --dataset maps --filter bzip2
    refused_early 2 'needs the format of HDF5 1.10' "$@" --page-size 512 --file-format keep
    refused_early 1 'user block' "$@" --page-size 4KiB
}

# bats test_tags=long
@test "a command line that makes no sense is refused" {
    maps a.h5

    refused_early 2 'name the file and its copy' a.h5
    refused_early 2 'use --into' a.h5 b.h5 c.h5
    refused_early 2 'is a directory' a.h5 .
    refused_early 2 'no --chunk or --filter after it' a.h5 b.h5 --chunk 1,:,: --dataset x
    refused_early 2 'given twice' a.h5 b.h5 --chunk 1,:,: --chunk 2,:,:
    refused_early 2 'only chunks are filtered' a.h5 b.h5 --chunk contiguous --filter gzip
    refused_early 2 '--filter' a.h5 b.h5 --filter zstd:99
    refused_early 2 '--page-size' a.h5 b.h5 --page-size 100
    refused_early 1 'No such file' a.h5 absent/b.h5
    refused_early 1 '--dir' a.h5 b.h5 --dir absent
}

@test "a damaged chunk is named, whether its dataset changes or not" {
    maps a.h5
    py "chunk = h5py.File('a.h5')['x'].id.get_chunk_info(17)
with open('a.h5', 'r+b') as raw: raw.seek(chunk.byte_offset + 999), raw.write(bytes(50))"

    refused_early 1 'chunk at (17, 0, 0)' a.h5 b.h5 --chunk :,9,9
    refused_early 1 'chunk at (17, 0, 0)' a.h5 b.h5
}

@test "a chunk with no filter that is stored too short or too long is refused, even unchecked" {
    for bytes in 1000 90000; do
        py "with h5py.File('a.h5', 'w') as f:
    d = f.create_dataset('x', (2048,), 'i4', chunks=(1024,))
    d[1024:] = 1
    d.id.write_direct_chunk((0,), bytes($bytes))"

        refused_early 1 "holds $bytes bytes, not 4096" a.h5 b.h5 --no-verify
        refused_early 1 "holds $bytes bytes, not 4096" a.h5 b.h5 --no-verify --chunk 99
    done
}

@test "the check finds a byte that was stored wrongly, and no output appears" {
    py "f = h5py.File('a.h5', 'w')
f.create_dataset('x', data=np.arange(10**6), chunks=(1000,))
f['words'] = np.array(['SPOILME' + 'a' * 9], h5py.string_dtype())
f.attrs['a'] = np.bytes_('ATTRIBUTE')
f.create_dataset('y', data=np.bytes_(['a'] * 99999 + ['ELEMENT'] + ['a'] * 99999), chunks=(99,))"

    for text in SPOILME ATTRIBUTE ELEMENT; do
        for change in '--file-format=keep' '--chunk=777'; do
            MEDDLE=spoil:$text refused 1 'differ' shimmed meddle h5rewrite a.h5 b.h5 $change
            [ ! -e b.h5 ]
        done
    done

    MEDDLE=spoil:ELEMENT shimmed meddle h5rewrite a.h5 b.h5 --chunk 777 --no-verify
    run -1 h5diff a.h5 b.h5
}

# bats test_tags=long
@test "a source that changes during the run is an error" {
    stop_midway
    HDF5_USE_FILE_LOCKING=FALSE py "h5py.File('a.h5', 'a').attrs['late'] = 1"
    kill -CONT $!

    ends_with 1 $!
    grep "'a.h5' changed" log
    [ ! -e b.h5 ]
}

@test "a signal leaves the old output, and nothing else" {
    echo old >b.h5
    for signal in INT KILL; do
        stop_midway --force --memory 1MiB
        kill -$signal $!
        [ $signal = KILL ] || kill -CONT $!

        ends_with $((128 + $(kill -l $signal))) $!
        [ "$(ls -A)" = $'a.h5\nb.h5\nlog' ]
        [ "$(<b.h5)" = old ]
    done
}

@test "a full disk leaves the old output" {
    need_no_mpi
    maps a.h5
    echo old >b.h5

    for memory in 1GiB 100KiB; do
        refused 1 'File too large' prlimit --fsize=200000 \
            h5rewrite a.h5 b.h5 --force --chunk :,9,9 --memory $memory
        [ "$(<b.h5)" = old ]
    done
}
