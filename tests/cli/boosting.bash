# What the tests of h5boost share.

# On another HDF5 version, the Python that has it.
READER=${H5GAUGE_CONDA:+$H5GAUGE_CONDA/bin/python}
READER=${READER:-$PYTHON}

# maps [FILE]: 24 maps of 128 KiB in /x, each in a chunk of its own.
maps() {
    py "h5py.File('${1:-a.h5}', 'w').create_dataset('x', chunks=(1, 128, 256), shuffle=True,
    compression=1, data=np.random.default_rng(1).integers(0, 99, (24, 128, 256), 'i4'))"
}

# script CODE: writes script.py, in which show(values) prints their checksum.
script() {
    printf '%s\n' 'import h5py, numpy as np, os, zlib' \
        'def show(values): print(zlib.crc32(np.ascontiguousarray(values).tobytes()), flush=True)' \
        "$1" >script.py
}

# Elsewhere h5boost fetches each chunk for each read, and does not read ahead.
is_on_local_disk() { [[ $(stat -f -c %T .) =~ ^(ext2/ext3|xfs|btrfs)$ ]]; }
need_local_disk() { is_on_local_disk || skip 'not on ext4, XFS or Btrfs'; }

# alike [OPTION...] -- COMMAND...: it prints the same under h5boost, whose own words go to `told`.
alike() {
    local command=("$@")
    while [ "${command[0]}" != -- ]; do command=("${command[@]:1}"); done

    "${command[@]:1}" >plain.out
    again "$@"
}

# again [OPTION...] -- COMMAND...: the same, for the command of the latest `alike`.
again() { h5boost -v "$@" 2>told | diff plain.out - || { cat told && false; }; }

# boosted CODE [OPTION...]: the same for a script.
boosted() {
    script "$1"
    alike "${@:2}" -- "$READER" script.py
}

# figure PATTERN: the number that h5boost told where the pattern has N.
figure() {
    sed -En "s/.*${1/N/\\b([0-9,]+)}.*/\\1/p" <(tr -d , <told) | grep .
}

told() { grep -qE "$1" told || { cat told && false; }; }

# served COUNT ALL
served() { told "^h5boost: served $1 of $2 reads?$"; }

# passed COUNT REASON
passed() { told "passed to HDF5: $1 reads? in .*, as .*$2"; }
