# Usage: zsh -f type.zsh SHELL LINE...
# Types each line and a Tab into SHELL at a terminal, and has it write the line that results to the file `completed`.
zmodload zsh/zpty zsh/zselect
zpty -b terminal "$1 -i"
shift

# Enters keys that end in a command which adds a line to the file $2, and waits for that line.
enter() {
  touch $2
  local before=$(wc -l <$2) screen
  zpty -wn terminal "$1 >>$2"$'\r'
  repeat 600; do
    while zpty -r terminal screen; do print -rn -- $screen; done
    (( $(wc -l <$2) > before )) && return
    zselect -t 10
  done
  exit 1
}

enter 'echo ready' started
for line; do
  # Keys typed before the prompt is back would meet a terminal that takes them literally.
  zselect -t 30
  # Control-A and Control-E go to the start and the end of the line.
  enter "$line"$'\t\C-aecho \C-e' completed
done
zpty -d terminal
