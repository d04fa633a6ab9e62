_rankloom() {
    local kind word meaning
    COMPREPLY=()
    {
        read -r kind
        while IFS=$'\t' read -r word meaning; do COMPREPLY+=("$word"); done
    } < <("${1/#\~/$HOME}" --complete "${COMP_LINE:0:COMP_POINT}" "$2" 2>/dev/null)
    [[ $kind == words ]] && compopt +o default 2>/dev/null
    [[ ${COMPREPLY[0]-} == *= ]] && compopt -o nospace 2>/dev/null
    return 0
}
complete -o default -F _rankloom rankloom
