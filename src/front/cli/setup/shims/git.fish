
# Completes `git continuity` as `git-continuity`, which not every version of fish does by itself.
complete -c git -f -n '__fish_git_using_command continuity' -a '(__fish_git_complete_custom_command continuity)'
