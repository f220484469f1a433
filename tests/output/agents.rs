//! Setting agents up, their hooks, their limits, and the help files.

use crate::laptop_with_task;
use crate::support::World;
use crate::support::transcript::Transcript;

#[test]
fn installing() {
    let world = World::new();
    let laptop = laptop_with_task(&world);
    let mut story = Transcript::default();
    story.run(&laptop, "install no-such-agent");
    story.run(&laptop, "install claude-code --dry-run");
    story.run(&laptop, "install claude-code");
    story.run(&laptop, "install claude-code");
    story.sh(&laptop, "git add -A; git commit -qm 'Set up agents'");
    story.sh(
        &laptop,
        r#"echo '{"session_id": "one"}' | git continuity hook claude-code SessionStart"#,
    );
    story.run(&laptop, "doctor");
    story.run(&laptop, "uninstall");
    story.snapshot("installing");
}

#[test]
fn limits() {
    let world = World::new();
    let laptop = laptop_with_task(&world);
    let mut story = Transcript::default();
    for command in [
        "auto",
        "auto on",
        "auto off",
        "auto sometimes",
        "check-threshold",
        "assess",
    ] {
        story.run(&laptop, command);
    }
    story.note("HANDOFF_CONTEXT_USED_PCT is 97.");
    story.run(
        &laptop.with_env("HANDOFF_CONTEXT_USED_PCT", "97"),
        "check-threshold",
    );
    story.snapshot("limits");
}

#[test]
fn help() {
    let world = World::empty();
    let home = world.at("home");
    let mut story = Transcript::default();
    story.run(&home, "-h");
    story.run(&home, "install-help --prefix prefix");
    story.run(&home, "completions no-such-shell");
    story.run(&home, "schema no-such-schema");
    story.snapshot("help");
}
