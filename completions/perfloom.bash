# shellcheck shell=bash
# The command itself says what may come next: see cli/complete.h.
_perfloom() {
    local typed=${COMP_WORDS[COMP_CWORD]} words=() word kind found
    # Bash breaks --format=csv into three words.
    [[ $typed == = ]] && typed=
    for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        [[ $word == = ]] || words+=("$word")
    done
    COMPREPLY=()
    {
        read -r kind || return
        while IFS=$'\t' read -r word _; do
            COMPREPLY+=("$word")
        done
    } < <("${1/#\~\//$HOME/}" --complete "${words[@]}" "$typed" 2>/dev/null)
    # Readline's own completion of paths knows about quotes. It steps in when there is no other candidate.
    case $kind in
    files) compopt -o default ;;
    folders) compopt -o dirnames ;;
    programs)
        compopt -o default
        if [[ $typed != */* ]]; then
            mapfile -t found < <(compgen -c -- "$typed")
            COMPREPLY+=("${found[@]}")
        fi
        ;;
    esac
}
complete -F _perfloom perfloom
