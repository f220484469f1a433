//! `install-help`, and the commands that print what it installs.

use crate::support::{BINARY, Output, Repo, World};

/// A home in which the program is in `~/.cargo/bin` and has installed its help, as after
/// `./install.sh`.
pub fn installed(world: &World) -> Repo {
    let home = world.at("home");
    home.with_env("PROGRAM", BINARY)
        .sh("mkdir -p .cargo/bin; cp \"$PROGRAM\" .cargo/bin/");
    let home = home.with_env("PATH", home.sh("echo \"$PWD/.cargo/bin:${PATH#*:}\""));
    home.git(&["continuity", "install-help"]);
    home
}

#[test]
fn by_default_the_manual_goes_beside_the_program_and_completions_into_the_home() {
    let world = World::empty();
    let home = installed(&world);
    for (path, arguments) in [
        (".cargo/share/man/man1/git-continuity.1", &["manual"][..]),
        (
            ".cargo/share/zsh/site-functions/_git-continuity",
            &["completions", "zsh"],
        ),
        (
            ".local/share/bash-completion/completions/git-continuity",
            &["completions", "bash"],
        ),
        (
            ".local/share/fish/vendor_completions.d/git-continuity.fish",
            &["completions", "fish"],
        ),
    ] {
        assert_eq!(home.read(path), home.ok(arguments).stdout);
        assert_eq!(home.read(path), home.json(arguments)["text"]);
    }
}

#[test]
fn a_prefix_takes_everything() {
    let world = World::empty();
    let top = world.at("");
    let listed = top.json(&["install-help", "--prefix", "usr"]);
    let mut files: Vec<&str> = listed["files"]
        .as_array()
        .unwrap()
        .iter()
        .map(|path| path.as_str().unwrap())
        .collect();
    files.sort_unstable();
    assert_eq!(
        files.join("\n"),
        top.sh("find usr home -type f ! -name .gitconfig | LC_ALL=C sort")
    );
    assert!(
        files.len() == 5 && files.iter().all(|path| path.starts_with("usr/share/")),
        "{files:?}"
    );
    top.write("file", "")
        .run(&["install-help", "--prefix", "file"])
        .exits(1)
        .says("file/share");
}

#[test]
fn a_program_outside_any_bin_asks_for_a_prefix() {
    let world = World::empty();
    let top = world.at("");
    top.with_env("PROGRAM", BINARY).sh("cp \"$PROGRAM\" home/");
    Output::of(
        top.command(top.path.join("home/git-continuity"))
            .arg("install-help"),
        None,
    )
    .exits(1)
    .says("--prefix");
    assert!(!top.has("share") && !top.has("home/.local"));
}
