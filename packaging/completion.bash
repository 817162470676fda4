# shellcheck shell=bash
# Completion for jitscope and jitscope-profdata. The program says what fits, from the tables that it parses by.

_jitscope() {
    local answer
    mapfile -t answer < <("${COMP_WORDS[0]/#\~\//$HOME/}" --complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
    COMPREPLY=("${answer[@]:1}")
    case ${answer[0]-files} in
    files) compopt -o default 2>/dev/null ;;
    folders) compopt -o dirnames 2>/dev/null ;;
    commands)
        if [[ ${COMP_WORDS[COMP_CWORD]} == */* ]]; then
            compopt -o default 2>/dev/null
        else
            mapfile -t COMPREPLY < <(compgen -c -- "${COMP_WORDS[COMP_CWORD]}")
        fi
        ;;
    esac
    return 0
}

complete -F _jitscope jitscope jitscope-profdata
