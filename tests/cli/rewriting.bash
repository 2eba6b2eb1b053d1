# What the tests of h5rewrite share.

# rewrite OPTION...: leaves the result in result.json, and insists that every dataset was verified.
rewrite() {
    h5rewrite "$@" --format json >result.json
    holds 'all(.results[], .files[]; .verified)' result.json
}

# shrink IN OUT OPTION...: --auto makes a copy that is the same for h5py, and no larger.
shrink() {
    rewrite --auto "$@"
    same "$1" "$2"
    [ "$(stat -c %s "$2")" -le "$(stat -c %s "$1")" ]
}

# doubted TEXT OPTION...: it makes a copy, and says that text in place of "Verified".
doubted() {
    local said
    said=$(h5rewrite "${@:2}" --force --save result.json | tr -s ' \n' ' ')

    echo "$said"
    [[ $said == *"Keep the original"*"$1"* && $said != *Verified* ]]
    holds '.files[0] | .verified == false and .unchecked != []' result.json
}

# py_more CODE: as py, with the functions of beyond_h5py.py.
py_more() {
    py "import sys; sys.path.append('$ROOT/tests/rewrite'); from beyond_h5py import *"$'\n'"$1"
}

# same ORIGINAL COPY: h5py finds no difference but chunks and filters.
same() { warm_python "$ROOT/tests/rewrite/same.py" "$@"; }

everything() { warm_python "$ROOT/tests/rewrite/everything.py" "$@"; }

# maps FILE [STEPS]: /x, in which each step is a chunk of 36,000 bytes under gzip.
maps() {
    py "values = np.random.default_rng(1).integers(0, 99, (${2:-40}, 90, 100)).astype('f4')
with h5py.File('$1', 'w') as f:
    f.create_dataset('x', data=values, chunks=(1, 90, 100), compression=1, shuffle=True)"
}

# chunks_are FILE DATASET TUPLE
chunks_are() { py "chunks = h5py.File('$1')['$2'].chunks; assert chunks == $3, chunks"; }

superblock() { h5dump -BH "$1" | awk '$1 == "SUPERBLOCK_VERSION" { print $2 }'; }

# refused_early STATUS TEXT OPTION...: h5rewrite refuses, and the folder stays as it was.
refused_early() {
    local before
    before=$(find . -type f -exec cksum {} + | sort)

    refused "$1" "$2" h5rewrite "${@:3}"
    [ "$(find . -type f -exec cksum {} + | sort)" = "$before" ]
}

# smooth FILE OPTIONS: /x, which shuffling helps to compress.
smooth() {
    py "walk = np.random.default_rng(1).integers(-3, 4, (32, 64, 256)).cumsum(2).astype('i4')
h5py.File('$1', 'w').create_dataset('x', data=walk + 10**6, $2)"
}

codecs() { chunk --file a.h5 --dataset x --format json "$@" >codecs.json; }
