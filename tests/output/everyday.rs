//! `init`, `capture`, `check`, `status`, `handoff`, `pickup`, `sync`, `list`, `switch` and `close`.

use crate::support::transcript::Transcript;
use crate::support::{World, made_up_token};
use crate::{desktop, laptop, laptop_with_task};

#[test]
fn there_and_back() {
    let world = World::new();
    let laptop = laptop(&world);
    let desktop = desktop(&world);
    let mut story = Transcript::default();
    story.run(&laptop, "init 'Accept comma decimals in tide heights'");
    story.run(
        &laptop,
        "capture --criterion '1,5 parses as 1.5' --decision 'Keep the signature' --next 'Do signs'",
    );
    story.sh(
        &laptop,
        "echo parse >parse.rs; git add .; git commit -qm 'Add the parser'",
    );
    story.sh(
        &laptop,
        "echo commas >README.md; git add .; echo new >new.txt",
    );
    story.run(&laptop, "check --for c1 -- grep commas README.md");
    story.run(&laptop, "handoff --dry-run");
    story.run(&laptop, "handoff --reason 'usage limit'");
    story.run(&desktop, "pickup --no-apply");
    story.run(&desktop, "pickup");
    story.run(&desktop, "pickup");
    story.sh(&desktop, "echo signs >>parse.rs");
    story.run(&desktop, "handoff --summary 'Signs parse' --to codex");
    story.run(&laptop, "pickup");
    story.run(&laptop, "close");
    story.run(&laptop, "close --run");
    story.snapshot("there_and_back");
}

#[test]
fn without_a_task_or_a_repository() {
    let world = World::new();
    let laptop = laptop(&world);
    let mut story = Transcript::default();
    for command in [
        "",
        "list",
        "capture --note x",
        "check -- true",
        "pickup",
        "sync",
        "switch tides",
        "close",
        "log",
        "show",
        "diff",
        "restore",
        "restore autosave",
        "audit",
        "claim",
        "export",
    ] {
        story.run(&laptop, command);
    }
    story.run(&laptop, "--json show");
    story.run(&world.at("home"), "status");
    story.snapshot("without_a_task_or_a_repository");
}

#[test]
fn mistakes_in_what_is_typed() {
    let world = World::new();
    let laptop = laptop_with_task(&world);
    let mut story = Transcript::default();
    for command in [
        "handof",
        "handoff --push",
        "init --task Not/Valid x",
        "init --task tides 'Something else'",
        "init --remote nowhere Another",
        "capture",
        "capture --note ' '",
        "capture --remove n9",
        "capture --done c1",
        "capture --artifact ../outside",
        "capture --input missing.json",
        "check --for c9 -- true",
        "check --path scr -- true",
        "check -- no-such-program",
        "status --task tidse",
    ] {
        story.run(&laptop, command);
    }
    story.snapshot("mistakes_in_what_is_typed");
}

#[test]
fn evidence() {
    let world = World::new();
    let laptop = laptop_with_task(&world);
    let mut story = Transcript::default();
    story.run(&laptop, "status");
    story.run(
        &laptop,
        "check --for c1 -- 'echo no commas >&2; test -f commas'",
    );
    story.run(&laptop, "status");
    story.sh(&laptop, "touch commas");
    story.run(
        &laptop,
        "check --for c1 -- 'echo no commas >&2; test -f commas'",
    );
    story.sh(&laptop, "echo more >>src/tide.rs");
    story.run(&laptop, "status");
    story.run(&laptop, "check -- touch made.txt");
    story.run(&laptop, "capture --evidence 'It looked right'");
    story.run(&laptop, "capture --evidence 'It looked right'");
    story.snapshot("evidence");
}

#[test]
fn several_tasks() {
    let world = World::new();
    let laptop = laptop_with_task(&world);
    let mut story = Transcript::default();
    for command in [
        "init --task tides 'Accept comma decimals'",
        "init --task timetable 'Print the ferry times'",
        "init --private --task diary 'An unannounced idea'",
        "sync",
        "sync",
        "switch ti",
        "switch ferry",
        "close",
        "capture --note Late",
        "capture --reopen",
        "close --abandon",
        "close --task diary",
        "list",
        "sync --task diary",
    ] {
        story.run(&laptop, command);
    }
    story.snapshot("several_tasks");
}

#[test]
fn what_stays_behind() {
    let world = World::new();
    let laptop = laptop_with_task(&world);
    let token = made_up_token(1);
    let mut story = Transcript::default();
    story.note(".env has a token, big.bin is over the limit, and vendor is a repository.");
    laptop.git(&["config", "continuity.maxFileSize", "1k"]);
    laptop.git(&["clone", "-q", "../remote.git", "vendor"]);
    laptop
        .write(".env", &token)
        .write("big.bin", &[7; 2000])
        .write("new.txt", "work\n");
    story.run(&laptop, "handoff");
    story.run(&desktop(&world), "pickup");
    story.sh(&laptop, "rm -rf vendor .env");
    story.run(&laptop, "handoff --allow big.bin");
    story.note("key.txt has a token.");
    laptop.write("key.txt", &token);
    story.sh(&laptop, "git add key.txt; git commit -qm Oops");
    story.run(&laptop, "handoff");
    story.sh(
        &laptop,
        "git continuity capture --note \"Log in with $(cat key.txt)\"",
    );
    story.snapshot("what_stays_behind");
}

#[test]
fn other_routes() {
    let world = World::new();
    let laptop = laptop(&world);
    let mut story = Transcript::default();
    story.sh(&laptop, "echo first >new.txt");
    story.run(&laptop, "handoff --local --task tides");
    story.run(&laptop.as_tool("gemini"), "pickup");
    story.sh(&laptop, "echo second >new.txt");
    story.run(&laptop, "handoff --no-push");
    story.sh(&laptop, "git push -q origin feature");
    story.run(&laptop, "status");
    story.snapshot("other_routes");
}

#[test]
fn a_remote_that_is_away_or_refuses() {
    let world = World::new();
    let laptop = laptop_with_task(&world);
    let offline = laptop.with_env("GIT_ALLOW_PROTOCOL", "none");
    let mut story = Transcript::default();
    story.note("The remote is out of reach.");
    laptop.write("new.txt", "work\n");
    story.run(&offline, "handoff");
    story.run(&offline, "status");
    story.run(&offline, "sync");
    story.note("It answers, and refuses.");
    let hook = "#!/bin/sh\ncat >/dev/null\necho 'only branches here' >&2\nexit 1\n";
    world.remote().write_script("hooks/pre-receive", hook);
    story.run(&laptop, "handoff");
    story.note("It accepts.");
    world.remote().sh("rm hooks/pre-receive");
    story.run(&laptop, "sync");
    story.note("This repository has no remote.");
    story.run(&world.at("seed"), "init 'Draw charts'");
    story.run(&world.at("seed"), "handoff");
    story.snapshot("a_remote_that_is_away_or_refuses");
}

#[test]
fn a_pickup_meets_other_work() {
    let world = World::new();
    let laptop = laptop_with_task(&world);
    let desktop = desktop(&world);
    let mut story = Transcript::default();
    story.sh(&laptop, "echo theirs >README.md");
    story.run(&laptop, "handoff");
    story.sh(&desktop, "echo mine >README.md");
    story.run(&desktop, "pickup");
    story.run(&desktop, "pickup --worktree ../beside");
    story.run(&desktop, "pickup lighthouse");
    story.run(&world.clone("third"), "pickup");
    story.snapshot("a_pickup_meets_other_work");
}

#[test]
fn two_clones_disagree() {
    let world = World::new();
    let laptop = laptop_with_task(&world);
    let desktop = desktop(&world);
    laptop.ok(&["sync"]);
    let mut story = Transcript::default();
    story.run(&desktop, "pickup");
    story.run(&desktop, "capture --next 'Go left'");
    story.run(&desktop, "sync");
    story.run(&laptop, "capture --next 'Go right'");
    story.run(&laptop, "sync");
    story.run(&laptop, "status");
    story.run(&laptop, "capture --next 'Go straight on'");
    story.snapshot("two_clones_disagree");
}
