# shellcheck shell=bash
# Completion for jitscope and jitscope-profdata. Commands, options and their choices are read from --help.

_jitscope_offer() {
    mapfile -t COMPREPLY < <(compgen -W "$1" -- "${COMP_WORDS[COMP_CWORD]}")
}

_jitscope() {
    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} command=("${COMP_WORDS[0]}") help i
    [[ ${COMP_WORDS[0]} == *-profdata ]] || ((COMP_CWORD == 1)) || command+=("${COMP_WORDS[1]}")
    if [[ ${command[*]} == *profdata ]] && ((COMP_CWORD > ${#command[@]})); then
        command+=("${COMP_WORDS[${#command[@]}]}")
    fi

    for ((i = 1; i < COMP_CWORD; i++)); do
        if [[ ${COMP_WORDS[i]} == -- ]]; then
            ((i + 1 < COMP_CWORD)) || mapfile -t COMPREPLY < <(compgen -c -- "$current")
            return
        fi
    done

    help=$("${command[@]}" --help 2>/dev/null) || return
    if [[ $current == -* ]]; then
        _jitscope_offer "--help $(grep -oE -- '(^| )--[a-z][a-z-]+' <<<"$help")"
    elif [[ ${#command[@]} == 1 || ${command[-1]} == profdata ]]; then
        _jitscope_offer "$(sed -n 's/^  \([a-z]\+\)  .*/\1/p' <<<"$help")"
    elif [[ $previous == --[a-z]* ]]; then
        # A line such as "--format FORMAT   text, json or html".
        _jitscope_offer "$(grep -oP -m1 -- "\Q$previous\E \S+ +(\D*? each )?\K\w+(, \w+)* or \w+$" <<<"$help" |
            sed 's/,//g; s/ or / /')"
    fi
}

complete -o default -F _jitscope jitscope jitscope-profdata
