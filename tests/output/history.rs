//! `log`, `show`, `diff`, `restore`, `report`, `gc` and `purge`.

use crate::laptop_with_task;
use crate::support::World;
use crate::support::transcript::Transcript;

#[test]
fn reading_and_going_back() {
    let world = World::new();
    let laptop = laptop_with_task(&world);
    let mut story = Transcript::default();
    for command in [
        "capture --next 'Handle a plus sign' --decision 'Use floats' --rationale 'They suffice'",
        "handoff --reason lunch",
        "log",
        "show",
        "diff ~2",
        "restore ~2",
        "show ~9",
        "restore fedcba",
        "report --output ../report.html",
    ] {
        story.run(&laptop, command);
    }
    story.snapshot("reading_and_going_back");
}

#[test]
fn autosaves() {
    let world = World::new();
    let laptop = laptop_with_task(&world);
    let mut story = Transcript::default();
    story.sh(&laptop, "echo idea >idea.txt; echo more >>README.md");
    story.sh(&laptop, "echo {} | git continuity hook claude-code Stop");
    story.sh(&laptop, "echo spoiled >idea.txt");
    story.run(&laptop, "restore");
    story.run(&laptop, "restore autosave");
    story.snapshot("autosaves");
}

#[test]
fn cleaning_up() {
    let world = World::new();
    let laptop = laptop_with_task(&world);
    let mut story = Transcript::default();
    story.note("Two handoffs were made, and the second superseded the first.");
    laptop.write("new.txt", "first\n").ok(&["handoff"]);
    laptop.write("new.txt", "second\n").ok(&["handoff"]);
    for command in [
        "gc",
        "gc --older-than 0 --dry-run",
        "gc --older-than 0",
        "purge tides",
        "purge tides --yes",
        "show --task tides",
        "purge lighthouse --yes",
        "init --private 'Quiet matter'",
        "purge quiet-matter --yes",
    ] {
        story.run(&laptop, command);
    }
    story.snapshot("cleaning_up");
}
