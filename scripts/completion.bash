# shellcheck shell=bash
# Bash completion for h5gauge's tools. Options come from --help, so the two cannot drift apart.
_h5gauge_options() {
    "$1" --help 2>/dev/null | sed -n 's/^ \{2,6\}\(-., \)\{0,1\}\(--[a-z0-9-]*\).*/\2/p'
}

_h5gauge() {
    local word=${COMP_WORDS[COMP_CWORD]} option=${COMP_WORDS[COMP_CWORD - 1]} words='' i

    # After --, the words are another command's.
    for ((i = 1; i < COMP_CWORD; i++)); do
        [[ ${COMP_WORDS[i]} == -- ]] || continue
        ((i + 1 < COMP_CWORD)) || mapfile -t COMPREPLY < <(compgen -c -- "$word")
        return
    done

    [[ $option != = ]] || option=${COMP_WORDS[COMP_CWORD - 2]}
    [[ $word != = ]] || word=''

    case $option in
    --format) words='table json csv' ;;
    --type) words='u8 u16 u32 u64 i8 i16 i32 i64 f32 f64' ;;
    --filter)
        words='none gzip shuffle shuffle+gzip szip fletcher32 zstd lz4 lzf bzip2 blosc bitshuffle'
        ;;
    --file-format) words='keep latest' ;;
    --driver) words='sec2 core stdio direct' ;;
    --engine) words='posix hdf5 aio uring mpiio null all' ;;
    --order) words='seq random' ;;
    --op) words='read write read,write' ;;
    --pattern) words='rowmaj colmaj diag random' ;;
    --index) words='btree1 btree2 earray farray all' ;;
    --decomposition) words='blocked interleaved' ;;
    *) [[ $word != -* ]] || words=$(_h5gauge_options "$1") ;;
    esac
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}

complete -o default -F _h5gauge iopipe chunk overhead h5prof h5rewrite h5boost h5gauge-report
