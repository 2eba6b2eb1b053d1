# What the tests of h5prof share.
# shellcheck disable=SC2034 # for the tests
ALL='read_calls, read_bytes, write_calls, written_bytes, requested_bytes'

# counted SCALE COMMAND...: in it, h5prof has the clock of tests/counted/clock.c, at that scale.
counted() { COUNTED_SCALE=$1 PATH=$BUILD/tests/counted:$PATH "${@:2}"; }

# profile CODE [OPTION...]: profiles a Python script into p.json, with its trace in t.
profile() {
    printf 'import h5py, numpy as np\n%s\n' "$1" >script.py
    if ! h5prof --save p.json --trace t "${@:2}" -- "$PYTHON" script.py 2>report; then
        cat report
        return 1
    fi
}

# count_time: h5prof has that clock for the rest of the test, so its findings are always the same.
count_time() { PATH=$BUILD/tests/counted:$PATH; }

# has_codes CODES [FILE]: just these findings, in this order. It needs the counted clock.
has_codes() {
    [ "$(command -v h5prof)" = "$BUILD/tests/counted/h5prof" ]
    jq '[.findings[].code]' "${2:-p.json}" | holds ". == [$1]"
}

# found CODES: the script is seen, and has just these, with or without a trace.
found() {
    h5prof --save q.json -- "$PYTHON" script.py 2>/dev/null
    for saved in p.json q.json; do
        has_codes "$1" $saved
        holds '.datasets[0].calls > 0' $saved
    done
}

# replayed FIELDS OPTION...: chunk gives each dataset the figures that the program had.
replayed() {
    jq "[.datasets[] | {dataset: .name, $1}] | sort" p.json >profiled.json
    holds 'all(.[][]; . != null)' profiled.json

    chunk --trace t "${@:2}" --format json | jq "[.results[] | {dataset, $1}] | sort" |
        diff profiled.json -
}

bands() {
    py "f = h5py.File('a.h5', 'w')
f.create_dataset('x', data=np.ones((128, 10000), 'f4'), chunks=(64, 1000), compression='gzip')"
}
