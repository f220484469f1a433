//! `claim`, `release`, and the overviews of many tasks.

use crate::support::World;
use crate::support::transcript::Transcript;
use crate::{desktop, laptop_with_task};

#[test]
fn claims() {
    let world = World::new();
    let laptop = laptop_with_task(&world);
    let desktop = desktop(&world);
    let mut story = Transcript::default();
    story.run(&laptop, "claim");
    story.run(
        &laptop,
        "capture --item 'Parse commas' --for c1 --file src/tide.rs",
    );
    story.run(&laptop, "capture --item 'Tidy the sources' --file src");
    story.run(&laptop, "claim i1");
    story.run(&desktop, "pickup");
    story.run(&desktop, "claim i1");
    story.run(&desktop, "claim");
    story.run(&desktop, "release i1");
    story.run(&desktop, "claim i1 --force");
    story.run(&desktop, "release");
    story.run(&desktop, "release");
    story.note("The remote is out of reach.");
    story.run(&desktop.with_env("GIT_ALLOW_PROTOCOL", "none"), "claim i2");
    story.snapshot("claims");
}

#[test]
fn the_end_of_a_day() {
    let world = World::new();
    let laptop = laptop_with_task(&world);
    let mut story = Transcript::default();
    story.sh(&laptop, "echo work >new.txt");
    story.run(
        &laptop,
        "capture --blocker 'Which locales?' --waiting-on 'the owner'",
    );
    story.run(&laptop, "handoff --all --dry-run");
    story.run(&laptop, "handoff --all --reason 'end of day'");
    story.run(&laptop, "handoff --all --push");
    story.run(&laptop, "pickup --all");
    story.run(&world.at("home"), "list --everywhere");
    story.snapshot("the_end_of_a_day");
}
