#!/usr/bin/env bats
# bats file_tags=mpi,any-hdf5
load common
stderr=''

# Ranks talk through this machine's loopback and shared memory alone. A failed job ends at once.
MPIRUN=(timeout 60 mpirun --allow-run-as-root --oversubscribe --mca odls_base_sigkill_timeout 0
    --mca pml ob1 --mca btl 'self,vader' --mca oob_tcp_if_include lo)

ranks() { "${MPIRUN[@]}" -n "$@"; }
need_mpi() { [ "$(setting MPI)" = yes ] || skip 'this build has no MPI'; }

# ends_well STATUS TEXT RANKS...: the job fails in time, with just one message of ours.
ends_well() {
    run "-$1" --separate-stderr ranks "${@:3}"
    echo "$stderr"

    [ -z "$output" ]
    [ "$(grep -c '^iopipe:\|^chunk:' <<<"$stderr")" = 1 ]
    [[ $stderr == *"$2"* ]]
}

@test "1, 2 and 4 ranks share a file whose size does not divide, and check each other's data" {
    need_mpi
    for count in 1 2 4; do
        ranks $count iopipe --size 1300k --request 128k --engine posix,aio,mpiio,hdf5 --verify \
            --shift 1 --sync --runs 2 --format json >a.json

        # aio needs a file system with O_DIRECT.
        holds '.results | length == 8 and all(.[]; .skipped == null or (.name | test("aio")))
            and all(.[] | select(.skipped == null);
                .bytes == 2662400 and .verified_bytes == .bytes and .calls == 22)' a.json
    done

    holds ".ranks | length == 4 and all(.[]; .host == \"$(hostname)\")" a.json
    holds '([.ranks[].results[0].bytes] | add) == 2662400
        and .results[0].slowest_rank == (.ranks | max_by(.results[0].elapsed_s).rank)
        and .results[0].max_s == ([.ranks[].results[0].max_s] | max)' a.json
    holds '([.ranks[].results[0].elapsed_s] | max / (add / 4) - 1) - .results[0].imbalance
        | fabs < 1e-9' a.json
}

@test "ranks make a fresh file in each run, shared or each its own" {
    need_mpi
    set -- iopipe --fresh --verify --shift 1 --sync --runs 3 --format json

    for options in '--size 2M' '--size 2M --collective' '--size-per-rank 1M --file-per-rank'; do
        # shellcheck disable=SC2086 # several words
        ranks 2 "$@" --request 128k --engine posix,aio,mpiio,hdf5 $options |
            holds '.parameters.fresh and all(.results[]; .verified_bytes == 3 * 2097152
                or (.skipped != null and (.name | test("aio"))))'
    done
}

@test "collective transfers, with hints, alignment, filters and an idle rank" {
    need_mpi
    set -- iopipe --engine mpiio,hdf5 --collective --verify --runs 1 --format json

    ranks 4 "$@" --size 700k --request 64k --decomposition interleaved --collective-metadata \
        --hint cb_buffer_size=1048576 --alignment 1M |
        holds 'all(.results[]; .verified_bytes == 716800)
            and .results[0].collective and .results[2].collective'
    ranks 4 "$@" --size 3M --chunk 262144 --filter gzip |
        holds 'all(.results[]; .verified_bytes == 3145728)'

    HDF5_MPI_OPT_TYPES=0 ranks 2 "$@" --size 2M |
        holds '.results[0] | .collective == false and (.not_collective | test("OPT_TYPES"))'
    ranks 2 iopipe --size 2M --chunk 65536 --filter gzip --engine hdf5 --runs 1 --format json |
        holds '(.results[0].skipped | test("--collective"))
            and (.results[1].not_collective | test("independent"))'
}

@test "a file for each rank, weak scaling, and a row for each rank" {
    need_mpi
    ranks 2 iopipe --size-per-rank 1M --request 64k,256k --file-per-rank --shift 1 --verify \
        --runs 1 -v --save a.json >table 2>/dev/null

    holds 'all(.results[]; .verified_bytes == 2097152
        or (.skipped != null and (.name | test("aio|uring"))))' a.json
    [ "$(grep -c "^in mpiio .* $(hostname) " table)" = 4 ]
    [ "$(grep -c '^All data' table)" = 1 ]
}

@test "chunk's ranks have their own caches, and say which chunks they share" {
    need_mpi
    py "f = h5py.File('a.h5', 'w')
f.create_dataset('x', data=np.ones((120, 100)), chunks=(40, 50), compression='gzip')"

    for how in -q --model; do
        ranks 4 chunk $how --file a.h5 --dataset x --window 1,: --cache 1chunks,2chunks \
            --format json >a.json
        holds '.results[1] | .read_calls == 12 and .shared_chunks == 6
            and .efficiency == 0.5' a.json
        holds '.ranks[0].results | .[0].spilled == "->file"
            and .[1].spilled == null and .[1].entries == 2' a.json
    done

    ranks 2 chunk --scale 1 | grep -E "^Diag-rd .* 1 +$(hostname)"
}

@test "h5prof merges the ranks' profiles, inside mpirun or around it" {
    need_mpi
    set -- iopipe --size 4M --engine hdf5 --op write --collective --runs 1 -q

    ranks 4 h5prof --save a.json -- "$@" >/dev/null 2>report
    [ "$(grep -c 'in all' report)" = 1 ]
    h5prof --save b.json -- "${MPIRUN[@]}" -n 4 "$@" >/dev/null 2>&1

    for saved in a.json b.json; do
        holds '.results[] | select(.name == "H5Dwrite")
            | .calls == 8 and .rank_min_s <= .rank_max_s' $saved
        holds '(.ranks | length) == 4 and .datasets[0].requested_bytes == 8388608
            and .summary.written_bytes == 8388608' $saved
    done
}

@test "h5prof and h5boost make no collective call, under ranks that do different things" {
    need_mpi
    py "with h5py.File('b.h5', 'w') as f:
    data = np.arange(65536, dtype='i4').reshape(64, 1024)
    f.create_dataset('gzip', data=data, chunks=(8, 1024), compression=1)
    f.create_dataset('chunked', data=data, chunks=(8, 1024))
    f['contiguous'], f['type'], f['link'] = data, data.dtype, h5py.ExternalLink('b.h5', 'gzip')
    f.create_dataset('group/typed', data=data, dtype=f['type'], chunks=(8, 1024))"
    afresh() { rm -f many.h5 && cp b.h5 a.h5 && "$@" | sort; }
    same() { afresh "$@" 2>told | diff plain.out - || { cat told && false; }; }

    for count in 2 4; do
        afresh ranks $count uneven_ranks >plain.out
        [ "$(grep -c 'collective calls' plain.out)" = $((8 * count)) ]
        grep -E '^one-reads: rank 1 made [1-9]' plain.out
        grep "^teams: rank $((count - 1)) made 0" plain.out

        same ranks $count h5boost -v -- uneven_ranks
        [ "$(grep -c '^h5boost: served 1 of' told)" = $((count / 2)) ]
        [ "$(grep -c 'compressed for HDF5: 2 chunks, 0 of them' told)" = $count ]

        same ranks $count h5prof -v --cache 2M --save a.json -- uneven_ranks
        same ranks $count h5prof --save b.json -- h5boost -- uneven_ranks

        # Those of the case `collective`; 12 apart, 2 by links and 1 before the write; the rest.
        local reads=$((2 * count + count * (count - 1) / 2 + 15 + count / 2 + count / 2))
        for saved in a.json b.json; do
            holds "[.results[] | select(.name == \"H5Dread\" or .name == \"H5Dwrite\").calls]
                | sort == [1 + 2 * $count, $reads]" $saved
        done
    done

    # Each tool on only some of the ranks.
    same h5prof -- "${MPIRUN[@]}" -n 1 uneven_ranks : -n 1 h5boost -- uneven_ranks : \
        -n 1 env -u LD_PRELOAD uneven_ranks : -n 1 env -u LD_PRELOAD h5boost -- uneven_ranks
    py "for name in 'xy':
    values = np.arange(65536) % 1000 * np.arange(1, 5)[:, None]
    assert (h5py.File('a.h5')[name][:].ravel() == values.ravel()).all()"
}

@test "two jobs of MPICH's in one directory have a report each" {
    command -v mpiexec.hydra >/dev/null || skip 'MPICH is not installed'

    # Each rank waits until all four have started, so the two jobs overlap.
    # shellcheck disable=SC2016 # for the ranks' shells
    local rank='mkdir $0$PMI_RANK; until [ $(ls -d ?[01] | wc -l) = 4 ]; do sleep 0.02; done
        cd $0$PMI_RANK && subject $1'
    set -- timeout 60 mpiexec.hydra -launcher fork -localhost 127.0.0.1 -iface lo -n 2 h5prof

    "$@" --save a.json -- sh -c "$rank" a rows 2>a.log &
    "$@" --save b.json -- sh -c "$rank" b fill 2>b.log
    ends_with 0 $!

    holds '(.ranks | length) == 2 and .summary.read_calls == 2048' a.json
    holds '(.ranks | length) == 2 and .summary.read_calls == 0' b.json
}

@test "a failure on one rank ends the job with one message that names it" {
    need_mpi
    set -- iopipe --size 64M --runs 2

    ends_well 1 "rank 1: cannot use the directory 'absent'" 1 "$@" : -n 1 "$@" --dir absent
    ends_well 1 'rank 0: cannot use' 4 "$@" --dir absent
    ends_well 1 'rank 1: verify failed: first bad offset 40000000' \
        2 env LD_PRELOAD="$BUILD/tests/shims/meddle.so" MEDDLE=corrupt:40000000 \
        "$@" --engine posix --verify

    # The last rank's share is past its file size limit, and the others go on to a collective call.
    ends_well 1 'rank 3: cannot write' \
        3 "$@" --engine hdf5 : -n 1 prlimit --fsize=40000000 "$@" --engine hdf5

    ends_well 1 'rank 1: cannot open' 1 chunk --scale 1 : -n 1 chunk --file absent
    ends_well 2 --size 4 iopipe --size nonsense
}

@test "the scaling script plots a sweep of rank counts" {
    need_mpi
    LAUNCHER="${MPIRUN[*]} -n" IOPIPE=$BUILD/bin/iopipe \
        "$ROOT/scripts/scaling" 'the sweep' 1,2 --size-per-rank 2M --engine mpiio,hdf5 --runs 2

    grep -q 'Weak scaling' 'the sweep/x-scaling.svg'
    [ "$(grep -c '^[12] ' 'the sweep/x-scaling.dat')" = 8 ]
}

@test "a serial build says what needs MPI" {
    [ "$(setting MPI)" != yes ] || skip 'this build has MPI'
    refused 2 --with-mpi iopipe --collective
    iopipe --size 1M --engine mpiio | grep 'skipped: this build has no MPI'
}
