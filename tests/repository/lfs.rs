//! Saved LFS content outlives `git lfs prune`, and the user's own uploads go on.

use crate::support::{Repo, World};
use crate::{end_turn, sender};

const ATTRIBUTES: &str = "*.chart filter=lfs diff=lfs merge=lfs -text\n";

/// A sender with one chart that was pushed long ago, and a newer version that is nowhere else.
fn with_edited_chart(world: &World) -> Repo {
    let ana = sender(world);
    ana.git(&["lfs", "install", "--skip-repo"]);
    ana.write(".gitattributes", ATTRIBUTES)
        .write("bay.chart", "first survey\n")
        .with_env("GIT_COMMITTER_DATE", "2020-01-01T00:00:00Z")
        .commit("Add a chart");
    ana.sh("git lfs push origin main; git push -q");
    ana.write("bay.chart", "only copy\n");
    ana
}

fn discard_and_prune(repo: &Repo) {
    repo.sh("git checkout -q bay.chart; git lfs prune");
    assert_eq!(repo.read("bay.chart"), "first survey\n");
}

#[test]
#[ignore = "needs git-lfs"]
fn an_unsent_handoff_outlives_a_prune() {
    let world = World::new();
    let ana = with_edited_chart(&world);
    ana.ok(&["handoff", "--no-push"]);
    discard_and_prune(&ana);
    ana.ok(&["sync"]);
    let ben = world.clone("ben");
    ben.ok(&["pickup"]);
    assert_eq!(ben.read("bay.chart"), "only copy\n");
}

#[test]
#[ignore = "needs git-lfs"]
fn a_local_handoff_outlives_a_prune() {
    let world = World::new();
    let ana = with_edited_chart(&world);
    ana.ok(&["handoff", "--local"]);
    discard_and_prune(&ana);
    ana.ok(&["pickup"]);
    assert_eq!(ana.read("bay.chart"), "only copy\n");
}

#[test]
#[ignore = "needs git-lfs"]
fn an_autosave_outlives_a_prune() {
    let world = World::new();
    let ana = with_edited_chart(&world);
    end_turn(&ana);
    discard_and_prune(&ana);
    ana.ok(&["restore", "autosave"]);
    assert_eq!(ana.read("bay.chart"), "only copy\n");
}

#[test]
#[ignore = "needs git-lfs"]
fn the_users_uploads_go_on_when_lfs_keeps_its_content_elsewhere() {
    let world = World::new();
    let ana = world.clone("ana");
    ana.git(&["lfs", "install", "--skip-repo"]);
    let storage = world.root.join("storage");
    ana.git(&["config", "lfs.storage", storage.to_str().unwrap()]);
    ana.ok(&["init", "Draw charts"]);
    // It finds a hook of ours in the place of its own, and may say so.
    ana.try_git(&["lfs", "install"]);
    ana.write(".gitattributes", ATTRIBUTES)
        .write("bay.chart", "first survey\n")
        .commit("Add a chart");
    ana.git(&["push", "-q"]);
    let uploaded = "find . -path './lfs/objects/*' -type f -exec cat {} +";
    assert_eq!(world.remote().sh(uploaded), "first survey");

    ana.write("bay.chart", "second survey\n").ok(&["handoff"]);
    let ben = world.clone("ben");
    ben.ok(&["pickup"]);
    assert_eq!(ben.read("bay.chart"), "second survey\n");
}
