#!/bin/sh
# How a format's fixture is made, with the `git-continuity` on PATH: make-fixture.sh FOLDER
# A fixture is made once, by the version that froze its format, and never again.
set -eu
mkdir "$1"
out=$(cd "$1" && pwd)
examples=$(cd "$(dirname "$0")/../../examples/lifecycle" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export HOME="$scratch" XDG_CONFIG_HOME="$scratch/.config" GIT_CONFIG_NOSYSTEM=1
git config --global user.name fixture
git config --global user.email fixture@example.com
git config --global init.defaultBranch main
cd "$scratch"

# A completed task that has been through every phase.
sh "$examples/run.sh" >/dev/null 2>&1

# An open task with every kind of entry, a conflict, a claim, and a waiting handoff in the middle of a merge.
cd sender
export CONTINUITY_TOOL=codex
git switch -qc side
echo side >tide.sh && git commit -qam "One side"
git switch -qc chart main
echo chart >tide.sh && git commit -qam "The other side"
git continuity init --task chart "Draw the tide chart"
git continuity capture --criterion "It draws" --summary "Axes are in" --scope "The chart" --mode autonomous \
	--constraint "No scripts" --assumption "Metres" --question "Which colours?" --unavailable "A browser" --evidence "It looked right"
git continuity capture --decision "Use SVG" --rationale "It scales"
git continuity capture --item "Axes" --for c1 --file tide.sh --test true --item-next "Label them"
git continuity capture --blocker "No sample data" --blocks i1 --waiting-on "the harbour office"
git continuity capture --item "Legend"
git continuity sync
(cd ../receiver && git continuity sync && git continuity capture --task chart --next "Go left" --note left && git continuity sync)
git continuity capture --next "Go right" --note right
git continuity claim i2
git merge side || true
echo planned >planned && git add -N planned
echo staged >staged && git add staged
echo untracked >"$(printf 'caf\351')"
git continuity check --for c1 -- true
git continuity handoff --reason "context full" --keep-claims
git status --porcelain >"$out/chart.status"

git continuity init --task wiped "To be purged"
git continuity sync
git continuity purge wiped --yes

# A package, of a task that is nowhere else.
(cd ../receiver && git continuity init --task packed "Carried as files" && git continuity handoff --package && cp -r .continuity/packed ../package)

# What stays in the clone: a private task, its sync event, a local snapshot and an autosave.
git reset -q --hard
git continuity init --private --task quiet "A private matter"
echo local >local-only
git continuity handoff --local
echo autosaved >local-only
echo '{"hook_event_name": "Stop"}' | git continuity hook claude-code

git continuity list --all --json | grep -o '"task":"[^"]*","checkpoint_id":"[^"]*"' | cut -d'"' -f4,8 | tr '"' ' ' | sort >"$out/tasks"
git remote set-url origin ../origin.git
git gc -q
git -C ../origin.git gc -q
cd ..
# Hooks and reflogs of branches name the machine that made them.
tar --owner=0 --group=0 --numeric-owner --exclude=hooks --exclude=FETCH_HEAD --exclude=logs/HEAD --exclude=logs/refs/heads \
	--exclude=logs/refs/remotes -czf "$out/repository.tar.gz" origin.git sender package
