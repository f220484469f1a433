
# git's own completion calls this for `git continuity`, having set words, cword, cur and prev.
_git_continuity() {
    local start=${__git_cmd_idx:-1}
    local COMP_WORDS=(git-continuity "${words[@]:start+1}") COMP_CWORD=$((cword - start))
    compopt +o nospace 2>/dev/null
    _gitcontinuity git-continuity "$cur" "$prev"
}
