//! Giving git and ssh every means to prompt, to see that they use none.

use crate::support::{Output, Repo, World};
use crate::trip::*;

/// Runs a script with a terminal as its own. What it shows there comes back as its output.
pub fn at_terminal(repo: &Repo, script: &str) -> Output {
    let bounded = format!("timeout --foreground {STALL} {script}");
    Output::of(
        repo.command("script").args(["-qec", &bounded, "/dev/null"]),
        None,
    )
}

/// The user pushes to a remote that needs no login, and the hook fails to reach the one that our
/// refs go to.
#[track_caller]
pub fn assert_hook_gives_up_quietly(world: &World, repo: &Repo) {
    let dialog = world.root.join("dialog");
    world
        .at("")
        .write_script("dialog", "#!/bin/sh\ntouch \"$0.shown\"\nexit 1\n");
    let desktop = repo
        .with_env("GIT_ASKPASS", &dialog)
        .with_env("SSH_ASKPASS", &dialog)
        .with_env("DISPLAY", ":0");
    world.at("").git(&["init", "-q", "--bare", "open.git"]);
    let pushed = promptly(|| at_terminal(&desktop, "git push ../open.git HEAD:refs/heads/pushed"));
    let pushed = pushed
        .exits(0)
        .says("kept for later")
        .never_says("Enter passphrase")
        .never_says("continue connecting");
    assert!(
        !pushed
            .stdout
            .lines()
            .any(|line| line.starts_with("Username") || line.starts_with("Password")),
        "{pushed:?}"
    );
    assert!(!world.at("").has("dialog.shown"));
    assert_eq!(
        world.at("open.git").refs(),
        format!("{} refs/heads/pushed", repo.git(&["rev-parse", "HEAD"]))
    );
    assert_kept_for_later(repo);
}
