//! Bare clones with worktrees, and forks.

use crate::support::{Repo, World, made_up_token};
use crate::{publish, withheld};
use serde_json::json;

/// A worktree of a bare clone, whose remote has no fetch refspec.
fn worktree_of_bare_clone(world: &World) -> Repo {
    world
        .clone_with("project.git", &["--bare"])
        .git(&["worktree", "add", "-q", "../work", "main"]);
    world.at("work")
}

/// Publishes a token, and then its removal.
fn leak_long_ago(repo: &Repo) {
    publish(repo.write("key.txt", &made_up_token(1)));
    repo.git(&["rm", "-q", "key.txt"]);
    publish(repo);
}

#[test]
fn a_remote_without_a_fetch_refspec_gets_none_and_pull_still_works() {
    let world = World::new();
    let work = worktree_of_bare_clone(&world);
    work.ok(&["init", "Accept comma decimals"]);
    work.write("new.txt", "first\n").ok(&["handoff"]);
    let ben = world.clone("ben");
    ben.ok(&["pickup"]);
    ben.write("new.txt", "second\n").ok(&["handoff"]);
    work.ok(&["sync"]);
    work.ok(&["pickup"]);
    assert_eq!(work.read("new.txt"), "second\n");
    work.try_git(&["config", "--get-all", "remote.origin.fetch"])
        .exits(1);

    publish(world.clone("cat").write("later.txt", "later\n"));
    work.git(&["pull", "-q"]);
    assert_eq!(work.read("later.txt"), "later\n");
}

#[test]
fn in_a_bare_clone_pushed_history_is_not_unpushed() {
    let world = World::new();
    leak_long_ago(&world.clone("founder"));
    let work = worktree_of_bare_clone(&world);
    let handoff = work.write("new.txt", "work\n").json(&["handoff"]);
    assert_eq!(handoff["commits"], json!([]));
    assert_eq!(handoff["files"], json!(["new.txt"]));

    work.write("own.txt", &made_up_token(2)).commit("Oops");
    work.run(&["handoff"]).exits(3);
    assert!(!world.remote().all_objects().contains(&made_up_token(2)));
}

/// A clone of a fork, on a branch from an `upstream` that has leaked a token since it was forked.
fn fork(world: &World) -> Repo {
    let top = world.at("");
    top.git(&["clone", "-q", "--bare", "remote.git", "upstream.git"]);
    top.git(&["clone", "-q", "upstream.git", "maintainer"]);
    leak_long_ago(&world.at("maintainer"));
    let ana = world.clone("ana");
    ana.git(&["remote", "add", "-f", "upstream", "../upstream.git"]);
    ana.git(&["switch", "-q", "--no-track", "-c", "fix", "upstream/main"]);
    ana
}

#[test]
fn in_a_fork_upstreams_commits_are_not_the_users() {
    for head in ["--auto", "--delete"] {
        let world = World::new();
        let ana = fork(&world);
        ana.git(&["remote", "set-head", "upstream", head]);
        ana.write("own.txt", "own\n").commit("My own");
        let handoff = ana.write("new.txt", "work\n").json(&["handoff"]);
        let commits = handoff["commits"].as_array().unwrap();
        assert_eq!(commits.len(), 1, "{commits:?}");
        assert!(commits[0].as_str().unwrap().ends_with("My own"));
        let ben = world.clone("ben");
        ben.ok(&["pickup"]);
        assert_eq!(ben.work(), ana.work());
        assert!(!world.at("upstream.git").refs().contains("continuity"));
    }
}

#[test]
fn commits_of_any_other_remote_or_branch_are_still_screened() {
    for script in [
        "git remote rename upstream employer",
        "git -C ../upstream.git branch side main; git -C ../upstream.git branch -f main main~2
         git fetch -q upstream",
    ] {
        let world = World::new();
        let ana = fork(&world);
        ana.sh(script);
        let handoff = ana.run(&["--json", "handoff"]).exits(3).json();
        assert!(withheld(&handoff)[0].starts_with("commit "), "{script}");
        assert!(!world.remote().all_objects().contains(&made_up_token(1)));
    }
}
