_rankloom() {
    local -a lines whole open
    local line word meaning result=1
    lines=("${(@f)$(${~${(Q)words[1]}} --complete "${words[1,CURRENT-1]} $QIPREFIX$PREFIX" 2>/dev/null)}")
    for line in "${(@)lines[2,-1]}"; do
        word=${line%%$'\t'*} meaning=${line#*$'\t'}
        line=${word//:/\\:}${meaning:+:$meaning}
        if [[ $word == *= ]]; then open+=("$line"); else whole+=("$line"); fi
    done
    _describe rankloom whole -- open -S '' && result=0
    if [[ $lines[1] == paths ]]; then
        compset -P 1 '--*='
        _files && result=0
    fi
    return result
}
(( $+functions[compdef] )) || { autoload -Uz compinit && compinit }
compdef _rankloom rankloom
