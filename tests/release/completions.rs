//! Completion in the real shells, by pressing Tab at a terminal.

use crate::installing::installed;
use crate::support::{Output, World};

/// What is typed, and the command line that Tab makes of it.
const CASES: [(&str, &str); 7] = [
    // First, since the shell has loaded nothing of ours yet.
    ("git continuity prep", "git continuity prepare-switch"),
    (
        "git continuity handoff --rea",
        "git continuity handoff --reason",
    ),
    (
        "git -C . continuity capture --mode auto",
        "git -C . continuity capture --mode autonomous",
    ),
    (
        "git continuity auto on --mo",
        "git continuity auto on --mode",
    ),
    (
        "git continuity capture --input chan",
        "git continuity capture --input changes.json",
    ),
    (
        "git-continuity pickup --no-a",
        "git-continuity pickup --no-apply",
    ),
    ("git cherry-pi", "git cherry-pick"),
];

fn assert_completes(shell: &str, settings_file: &str, settings: &str) {
    let world = World::empty();
    let home = installed(&world).with_env("TERM", "dumb");
    home.write(settings_file, settings)
        .write("changes.json", "{}")
        .write("type.zsh", include_str!("type.zsh"));
    let mut typist = home.command("zsh");
    Output::of(
        typist
            .args(["-f", "type.zsh", shell])
            .args(CASES.map(|(typed, _)| typed)),
        None,
    )
    .exits(0);
    assert_eq!(
        Vec::from_iter(home.read("completed").lines()),
        CASES.map(|(_, completed)| completed)
    );
}

#[test]
#[ignore = "needs bash-completion and zsh"]
fn bash() {
    assert_completes(
        "bash",
        ".bashrc",
        ". /usr/share/bash-completion/bash_completion\n",
    );
}

#[test]
#[ignore = "needs zsh"]
fn zsh() {
    let settings =
        "bindkey -e\nfpath+=(~/.cargo/share/zsh/site-functions)\nautoload compinit\ncompinit -u\n";
    assert_completes("zsh", ".zshrc", settings);
}

#[test]
#[ignore = "needs fish and zsh"]
fn fish() {
    // Without this folder, fish starts a background job that reads every manual page.
    assert_completes("fish", ".local/share/fish/generated_completions/none", "");
}
