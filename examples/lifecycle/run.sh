#!/bin/sh
# The verified transfer, one phase at a time: audit, prepare, sync, switch, review, resume, and then close.
# Run it in an empty folder.
set -eux
here=$(cd "$(dirname "$0")" && pwd)

git init -q --bare --initial-branch=main origin.git
git clone -q origin.git sender
cd sender
echo 'parse_height() { echo "$1"; }' >tide.sh
echo '. ./tide.sh; test "$(parse_height 1,5)" = 1.5' >test.sh
git add .
git commit -qm "Parse tide heights"
git push -q origin HEAD:main

export CONTINUITY_TOOL=codex
git continuity init "Accept comma decimals in tide heights"
git continuity recover --input "$here/recovery.json"
git continuity capture --input "$here/evidence.json"
git continuity validate
# The work is unfinished, and a failure on record is honest evidence of that.
git continuity check -- sh test.sh || true
git continuity audit
git continuity prepare-switch --target-tool claude-code
git continuity render
git continuity record-sync --input "$here/sync-recorded.json"
git continuity handoff --to claude-code --reason "usage limit"

export CONTINUITY_TOOL=claude-code
cd ..
git clone -q origin.git receiver
cd receiver
git continuity pickup
git continuity review --run
git continuity resume
echo 'parse_height() { echo "$1" | tr , .; }' >tide.sh
git continuity record-sync --input "$here/sync-applied.json"
git continuity close --run --accept readable --reason "Read the diff: it is one line"
git continuity sync
git continuity log
