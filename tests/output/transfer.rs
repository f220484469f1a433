//! The steps of the verified transfer, and lineage.

use crate::support::World;
use crate::support::transcript::Transcript;
use crate::{desktop, laptop, laptop_with_task};

#[test]
fn every_step() {
    let world = World::new();
    let laptop = laptop(&world);
    let desktop = desktop(&world);
    world
        .at("")
        .write(
            "recovery.json",
            include_str!("../../examples/lifecycle/recovery.json"),
        )
        .write(
            "recorded.json",
            include_str!("../../examples/lifecycle/sync-recorded.json"),
        );
    laptop.ok(&["init", "--task", "tides", "Accept comma decimals"]);
    let mut story = Transcript::default();
    story.sh(&laptop, "echo true >test.sh; touch tide.sh");
    for command in [
        "recover --input ../recovery.json",
        "validate",
        "check -- sh test.sh",
        "audit",
        "prepare-switch --target-tool claude-code",
        "render",
        "render --target-tool gemini",
        "record-sync --input ../recorded.json",
        "handoff",
    ] {
        story.run(&laptop, command);
    }
    desktop.ok(&["pickup"]);
    for command in ["review", "review --run", "resume", "close"] {
        story.run(&desktop, command);
    }
    story.snapshot("every_step");
}

#[test]
fn steps_out_of_turn() {
    let world = World::new();
    let laptop = laptop_with_task(&world);
    let mut story = Transcript::default();
    story.sh(&laptop, "echo {} >../empty.json");
    for command in [
        "recover --input ../empty.json",
        "validate --input ../empty.json",
        "record-sync --input ../empty.json",
        "prepare-switch --target-tool claude-code",
        "render",
        "review",
        "resume",
        "capture --artifact gone.txt",
        "audit",
    ] {
        story.run(&laptop, command);
    }
    story.snapshot("steps_out_of_turn");
}

#[test]
fn lineage() {
    let world = World::new();
    let laptop = laptop_with_task(&world);
    let mut story = Transcript::default();
    story.run(&laptop, "lineage status");
    story.run(&laptop, "lineage capture");
    for action in ["capture", "verify"] {
        let script = format!("echo session-1 | git continuity lineage {action} --session-id-stdin");
        story.sh(&laptop, &script);
    }
    story.run(&laptop, "lineage status");
    story.snapshot("lineage");
}
