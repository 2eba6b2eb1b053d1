# shellcheck shell=bash
# Bash completion for h5gauge's tools. Options and fields come from the tool, so they cannot drift.
_h5gauge_options() {
    "$1" --help 2>/dev/null | sed -n 's/^ \{2,6\}\(-., \)\{0,1\}\(--[a-z0-9-]*\).*/\2/p'
}

# A tool lists its fields when it refuses one.
_h5gauge_fields() {
    { "$1" --fields='?' 2>&1 || true; } | sed -n 's/.*choose from //p' | tr , ' '
}

# _h5gauge_values TOOL OPTION: fails if the option has no list of values.
_h5gauge_values() {
    case $2 in
    --format) echo table json csv ;;
    --fields | -f) echo all "$(_h5gauge_fields "$1")" ;;
    --sort) _h5gauge_fields "$1" ;;
    --type) echo {u,i}{8,16,32,64} f32 f64 {uint,int}{8,16,32,64} float32 float64 ;;
    --filter | --codecs)
        echo none gzip shuffle shuffle+gzip szip fletcher32 zstd lz4 lzf bzip2
        echo blosc blosc2 bitshuffle
        ;;
    *blosc:) echo blosclz lz4 lz4hc snappy zlib zstd ;;
    *blosc2:) echo blosclz lz4 lz4hc zlib zstd ;;
    *bitshuffle:) echo none lz4 zstd ;;
    --chunk) [[ $1 == *h5rewrite ]] && echo contiguous ;;
    --file-format) echo keep latest ;;
    --driver) echo sec2 core stdio direct ;;
    --engine) echo posix hdf5 aio uring mpiio null all ;;
    --order) echo seq random ;;
    --op) echo read write read,write ;;
    --pattern) echo rowmaj colmaj diag random ;;
    --index) echo btree1 btree2 earray farray all ;;
    --decomposition) echo blocked interleaved ;;
    *) return 1 ;;
    esac
}

_h5gauge() {
    local word=${COMP_WORDS[COMP_CWORD]} option=${COMP_WORDS[COMP_CWORD - 1]} words='' earlier='' i

    # After --, the words are another command's.
    for ((i = 1; i < COMP_CWORD; i++)); do
        [[ ${COMP_WORDS[i]} == -- ]] || continue
        ((i + 1 < COMP_CWORD)) || mapfile -t COMPREPLY < <(compgen -c -- "$word")
        return
    done

    # Bash makes words of = and : too. --codecs takes a value only after =.
    [[ $option != --codecs || $word == = ]] || option=''
    case $option in
    =) option=${COMP_WORDS[COMP_CWORD - 2]} ;;
    :) option=${COMP_WORDS[COMP_CWORD - 2]}: ;;
    esac
    case $word in
    =) word='' ;;
    :) word='' option=$option: ;;
    esac

    if words=$(_h5gauge_values "$1" "$option"); then
        # In a list, the last item is the one to complete.
        earlier=${word%"${word##*[,+]}"}
    elif [[ $word == -* ]]; then
        words=$(_h5gauge_options "$1")
    elif [[ $1 == *overhead && $COMP_CWORD == 1 ]]; then
        words='forward reverse inward outward random cache usage'
    fi
    mapfile -t COMPREPLY < <(compgen -P "$earlier" -W "$words" -- "${word#"$earlier"}")
}

complete -o default -F _h5gauge iopipe chunk overhead h5prof h5rewrite h5boost h5gauge-report
