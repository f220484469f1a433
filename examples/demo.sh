#!/bin/sh
# Hands off unfinished work in one clone and picks it up in another, all in a temporary folder.
set -eu

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
# Nothing of yours is read or changed: the demonstration has a home of its own.
export HOME="$scratch" XDG_CONFIG_HOME="$scratch/.config" GIT_CONFIG_NOSYSTEM=1
git config --global user.name demo
git config --global user.email demo@example.com
git config --global init.defaultBranch main

# Shows a command, then runs it.
step() {
	printf '\n$ %s\n' "$1"
	eval "$1"
}

cd "$scratch"
git init -q --bare origin.git
git clone -q origin.git laptop 2>/dev/null
cd laptop
echo 'parse_height() { echo "$1"; }' >tide.sh
git add tide.sh
git commit -qm "Parse tide heights"
git push -q origin main

echo "== On the laptop, in Codex"
export CONTINUITY_TOOL=codex
git switch -qc feature/commas
step 'git continuity init "Accept comma decimals in tide heights"'
step 'git continuity capture --criterion "1,5 parses as 1.5" --decision "Keep the signature of parse_height" \
    --summary "Commas parse; signs do not yet" --next "Handle a leading minus sign in parse_height"'
echo '. ./tide.sh; test "$(parse_height 1,5)" = 1.5' >test.sh
git add test.sh
git commit -qm "Test comma decimals"
echo 'parse_height() { echo "$1" | tr , .; }' >tide.sh
git add tide.sh
echo '-0,3' >samples.txt
step 'git continuity check --for c1 -- sh test.sh'
step 'git continuity handoff --reason "usage limit"'

printf '\n== In a fresh clone on another machine, in Claude Code\n'
export CONTINUITY_TOOL=claude-code
cd ..
git clone -q origin.git desktop
cd desktop
step 'git continuity pickup'
step 'git status --short'
step "echo '# signs next' >>tide.sh; git continuity status"
