//! husky, lefthook and a global `core.hooksPath`, set up before or after us. Their hooks still run
//! and still reject. Ours run exactly once, or else the user is given a line that makes them.

use crate::support::{Repo, World};
use crate::tools::Git;
use crate::trip::*;

const HOOKS: [&str; 3] = ["pre-push", "post-checkout", "post-merge"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Manager {
    Husky,
    Lefthook,
    GlobalFolder,
}

impl Manager {
    /// Gives each hook a script that logs its run and fails while `~/reject` exists, and then the
    /// `added` lines.
    fn install(self, repo: &Repo, added: impl Fn(&str) -> String) {
        let folder = match self {
            Self::Husky => ".husky",
            Self::Lefthook => "../home/scripts",
            Self::GlobalFolder => "../home/hooks",
        };
        for hook in HOOKS {
            let script = format!(
                "#!/bin/sh\necho {hook} >> ~/ran\n[ ! -e ~/reject ] || exit 1\n{}\n",
                added(hook)
            );
            repo.write_script(&format!("{folder}/{hook}"), &script);
        }
        let job = |hook| {
            format!("{hook}:\n  commands:\n    theirs:\n      run: ~/scripts/{hook} {{0}}\n")
        };
        match self {
            Self::Husky => repo.sh("husky"),
            Self::Lefthook => repo
                .write("lefthook.yml", &HOOKS.map(job).concat())
                .sh("lefthook install"),
            Self::GlobalFolder => repo.sh("git config --global core.hooksPath ~/hooks"),
        };
    }
}

/// Fires each hook through git, and returns how often ours spoke in each.
fn runs_of_our_hooks(world: &World, ana: &Repo) -> [usize; 3] {
    // A send that fails leaves something for a second run to try, and so to show itself.
    world
        .remote()
        .write_script("hooks/update", "#!/bin/sh\n[ \"$1\" = refs/heads/main ]\n");
    ana.sh(
        "git switch -q main; date +%N >> news; git add news; git commit -q -m News; git \
         branch -f behind HEAD~; : > ~/ran",
    );
    let spoken =
        |arguments: &[&str], text| ana.try_git(arguments).exits(0).both().matches(text).count();
    let runs = [
        spoken(&["push", "origin", "main"], "continuity: not sent"),
        spoken(&["switch", "behind"], "git continuity pickup waiting"),
        spoken(&["merge", "main"], "git continuity pickup waiting"),
    ];
    assert_eq!(
        ana.sh("cat ~/ran"),
        HOOKS.join("\n"),
        "each of their hooks must run once"
    );
    ana.sh("git switch -q main; rm ../remote.git/hooks/update");
    runs
}

/// The line that `doctor` says to add to a hook.
fn advised_line(ana: &Repo, hook: &str) -> String {
    let report = ana.run(&["doctor"]).both();
    let start = format!("git continuity hook git {hook}");
    let line = report
        .lines()
        .find_map(|line| Some(&line[line.find(&start)?..line.find("|| true")? + 7]));
    line.unwrap_or_else(|| panic!("no fix for {hook}:\n{report}"))
        .to_owned()
}

fn coexists(manager: Manager, is_first: bool, git: Git) {
    eprintln!("{manager:?}, set up first: {is_first}, {git:?}");
    let world = World::new();
    // The server shares the home folder, and must not take its hooks from there.
    world.remote().git(&["config", "core.hooksPath", "hooks"]);
    world
        .clone("ben")
        .write("README.md", "edited\n")
        .ok(&["handoff", "--task", "waiting"]);
    let ana = git.in_repo(&world.clone("ana"));
    let theirs = || {
        ana.sh(
            "git config core.hooksPath || true; find ~/hooks .husky -type f -exec cksum {} \
             + || true",
        )
    };
    if is_first {
        manager.install(&ana, |_| String::new());
    }
    let before = theirs();
    start_task(&ana);
    assert_eq!(theirs(), before);
    if !is_first {
        manager.install(&ana, |_| String::new());
    }
    ana.git(&["fetch", "-q"]);

    // lefthook's files are in the git directory, where ours can run them in turn.
    let is_automatic = git == Git::Newest || (manager == Manager::Lefthook && is_first);
    assert_eq!(
        runs_of_our_hooks(&world, &ana),
        [usize::from(is_automatic); 3]
    );
    if !is_automatic && manager == Manager::Lefthook {
        ana.run(&["doctor"]).says("git continuity doctor --fix");
        ana.ok(&["doctor", "--fix"]);
    } else if !is_automatic {
        manager.install(&ana, |hook| advised_line(&ana, hook));
    }
    // The same clone may be used with both, as by an editor that brings its own git.
    for git in Git::BOTH
        .into_iter()
        .filter(|other| !is_automatic || *other == git)
    {
        assert_eq!(
            runs_of_our_hooks(&world, &git.in_repo(&ana)),
            [1; 3],
            "{git:?}"
        );
    }

    ana.write("news", "more\n").commit("More news");
    ana.write("../home/reject", "")
        .try_git(&["push", "origin", "main"])
        .exits(1);
    assert_ne!(
        world.remote().git(&["rev-parse", "main"]),
        ana.git(&["rev-parse", "main"])
    );
    ana.sh("rm ~/reject; git push -q origin main");
    assert_eq!(stored_checkpoint(&world.remote()), stored_checkpoint(&ana));
}

fn in_either_order_on_both_gits(manager: Manager) {
    for git in Git::BOTH {
        coexists(manager, true, git);
        coexists(manager, false, git);
    }
}

#[test]
#[ignore = "needs .ci/install-tools"]
fn husky() {
    in_either_order_on_both_gits(Manager::Husky);
}

#[test]
#[ignore = "needs .ci/install-tools"]
fn lefthook() {
    in_either_order_on_both_gits(Manager::Lefthook);
}

#[test]
#[ignore = "needs .ci/install-tools"]
fn a_global_hooks_folder() {
    in_either_order_on_both_gits(Manager::GlobalFolder);
}
