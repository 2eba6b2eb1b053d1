#!/usr/bin/env bats
# What an output may replace, who may read it, and what a crash or a second job leaves.
# bats file_tags=core
load common
load rewriting

need_root() { [ "$(id -u)" = 0 ] || skip 'only root can be other users'; }

need_lists() {
    need_root
    command -v setfacl >/dev/null || skip 'there is no setfacl'
    touch probe
    setfacl -m u:1:r probe 2>/dev/null || skip 'this file system has no ACLs'
}

# readers FILE: which of the users 1001 to 1004 the kernel lets read it. Each has a group of that
# number, and the last has root's as well.
readers() {
    for user in 1001 1002 1003 1004; do
        setpriv --reuid $user --regid $user --groups "$((user == 1004 ? 0 : user))" \
            head -c 0 "$1" 2>/dev/null && printf '%s ' $user
    done
    echo
}

has_hidden_file() { compgen -G '.h5gauge-for-*' >/dev/null; }

is_stopped() { grep -q '^State:.T' "/proc/$1/status"; }

# start_on_nfs OPTION...: starts a rewrite of a.h5 to b.h5, which stops before it names its copy.
start_on_nfs() {
    LIKE_NFS="${LIKE_NFS:-} stop" LD_PRELOAD=$BUILD/tests/shims/like_nfs.so \
        h5rewrite a.h5 b.h5 --chunk :,9,9 "$@" 2>log &
    eventually is_stopped $!
}

@test "a copy has its original's group, or gives its own nothing more" {
    need_root
    maps a.h5 2
    chgrp 1001 a.h5 && chmod 640 a.h5
    rewrite a.h5 b.h5
    [ "$(readers b.h5)" = '1001 ' ]

    # Without the right to give files away, root is in the place of any user outside the group.
    setpriv --bounding-set -chown h5rewrite a.h5 c.h5
    [ "$(readers c.h5)" = '' ]
    chmod 604 a.h5
    setpriv --bounding-set -chown h5rewrite a.h5 d.h5
    [[ $(readers d.h5) != *1001* ]]
}

# bats test_tags=long
@test "a private path stays private, and so does the data of a private folder" {
    need_root
    maps a.h5 2
    install -m 600 /dev/null b.h5
    install -m 640 -g 1002 /dev/null result
    rewrite a.h5 b.h5 --force --save result
    [ "$(readers b.h5)" = '' ]
    [ "$(readers result)" = '1002 ' ]

    mkdir -m 700 private && cp a.h5 private
    rewrite private/a.h5 c.h5
    [ "$(readers c.h5)" = '' ]
    rewrite a.h5 d.h5
    [ "$(readers d.h5)" = '1001 1002 1003 1004 ' ]
}

# bats test_tags=long
@test "access control lists count: the original's, the folder's and the replaced file's" {
    need_lists
    maps a.h5 2
    mkdir shared && setfacl -dm u:1003:r shared

    setfacl --set u::rw,u:1001:r,g::-,o::- a.h5
    rewrite a.h5 shared/b.h5
    [ "$(readers shared/b.h5)" = '1001 ' ]

    setfacl -b a.h5 && chmod 640 a.h5
    rewrite a.h5 shared/c.h5
    [ "$(readers shared/c.h5)" = '1004 ' ]

    chmod 644 a.h5
    touch d.h5 result && setfacl -m u:1002:- d.h5 result
    rewrite a.h5 d.h5 --force --save result
    [[ $(readers d.h5) != *1002* ]]
    [ "$(readers result)" = '1001 1003 1004 ' ]
}

@test "a file that is being written is not replaced, even if its writer comes late" {
    maps a.h5 2
    for swmr in False True; do
        py "import subprocess
with h5py.File('b.h5', 'w', libver=('v110', 'v110')) as f:
    if $swmr: f.swmr_mode = True
    done = subprocess.run(['h5rewrite', '--force', 'a.h5', 'b.h5'], capture_output=True, text=True)
assert done.returncode == 1 and \"'b.h5' is locked\" in done.stderr, done"
    done

    start_on_nfs --force
    exec {writer}<b.h5
    flock -x $writer
    kill -CONT $!
    ends_with 1 $!
    grep "'b.h5' is locked" log
    py "assert not h5py.File('b.h5', locking=False)['/'].keys()"
}

# bats test_tags=any-build,long
@test "no option of any tool replaces a data file" {
    py "h5py.File('data.h5', 'w').close(); h5py.File('data.mat', 'w', userblock_size=512).close()"
    printf 'CDF\1' >data.nc
    mkdir plots results
    cp data.h5 plots/x-overhead.gnuplot
    cp data.h5 results/h5prof.json
    maps a.h5 2
    overhead --save result.json
    before=$(cksum data.* plots/* results/*)

    for data in data.*; do
        for tool in overhead chunk iopipe 'h5rewrite a.h5 b.h5'; do
            # shellcheck disable=SC2086 # several words
            refused 2 'is a data file' $tool --save "$data"
        done
        for option in --save --trace --timeline; do
            refused 2 'is a data file' h5prof $option "$data" -- true
        done
        refused 2 'is not a page' h5gauge-report --output "$data" -- true
        refused 2 'is a data file' h5gauge-report --output "$data" result.json
    done
    refused 2 'is a data file' overhead --plot plots
    refused 2 'is a data file' h5gauge-report --results results -- true
    [ "$(cksum data.* plots/* results/*)" = "$before" ]

    refused 2 'is a data file' h5prof --save late.h5 -- cp data.h5 late.h5
    cmp data.h5 late.h5
}

@test "on NFS, the next run for an output removes what a killed one left, but not a live one's" {
    maps a.h5 2
    start_on_nfs
    refused 1 'another run is writing it' shimmed like_nfs h5rewrite a.h5 b.h5
    kill -KILL $!
    ends_with 137 $!
    has_hidden_file

    shimmed like_nfs rewrite a.h5 b.h5
    run -1 has_hidden_file
    h5diff a.h5 b.h5
}

@test "with no locks, of two jobs for one output the later wins whole" {
    maps a.h5 2
    export LIKE_NFS=nolock
    start_on_nfs --force
    shimmed like_nfs rewrite a.h5 b.h5 --chunk 1,1,:
    kill -CONT $!

    ends_with 1 $!
    grep 'another run is writing it' log
    chunks_are b.h5 x '(1, 1, 100)'
}

@test "on NFS, an output that appears at the last moment is kept" {
    maps a.h5 2

    LIKE_NFS=race refused 1 'File exists' shimmed like_nfs h5rewrite a.h5 b.h5
    [ "$(<b.h5)" = "the other job's" ]
}

@test "on NFS, an input that changes is seen to" {
    maps a.h5 2
    start_on_nfs
    HDF5_USE_FILE_LOCKING=FALSE py "h5py.File('a.h5', 'a').attrs['late'] = 1"
    kill -CONT $!

    ends_with 1 $!
    grep "'a.h5' changed" log
    [ ! -e b.h5 ]
}

# bats test_tags=any-hdf5
@test "an output is stored, then named, and then its folder is stored" {
    maps a.h5 2
    traced fsync,rename,renameat2 h5rewrite --into new a.h5 --save result

    steps=$(sed -E 's/^[0-9]+ +//; s/^rename.*/name/; s/^fsync.*work>.*/top/
        s/^fsync.*new>.*/new/; s/^fsync.*/file/' strace.log | xargs)
    [ "$steps" = 'top file name new file name top' ]
}

# bats test_tags=any-hdf5
@test "the scratch files of a killed run go when the next one works there, and a live run's stay" {
    need_no_mpi
    mkfifo gate
    h5prof --dir . -- sh -c 'touch started; read -r _ <gate' 2>/dev/null 3>&- &
    eventually test -e started

    overhead --dir . forward --chunks 2
    compgen -G '.h5gauge-*'
    kill -KILL $!
    echo >gate
    ends_with 137 $!

    overhead --dir . forward --chunks 2
    run -1 compgen -G '.h5gauge-*'
}
