//! Files that Git LFS keeps: their content travels, and is screened like any other.

use crate::gitea::Gitea;
use crate::support::{Repo, World, made_up_token};
use crate::tools::Git;
use crate::trip::*;

/// Sets LFS up for the user, without its hooks, and pushes a first file that it keeps.
fn track_charts(repo: &Repo) {
    repo.git(&["lfs", "install", "--skip-repo"]);
    repo.write(
        ".gitattributes",
        "*.chart filter=lfs diff=lfs merge=lfs -text\n",
    );
    repo.write("bay.chart", "first survey\n")
        .commit("Add a chart");
    repo.sh("git lfs push origin main; git push -q origin main");
}

/// Two clones of a remote on disk, which keeps LFS content in its `lfs` folder.
fn clones(world: &World, git: Git) -> [Repo; 2] {
    track_charts(&world.clone("founder"));
    ["ana", "ben"].map(|name| git.in_repo(&world.clone(name)))
}

fn lfs_content_on(world: &World) -> String {
    world.remote().sh("find lfs/objects -type f -exec cat {} +")
}

fn edited_content_arrives(ana: &Repo, ben: &Repo) {
    start_task(ana);
    ana.write("cape.chart", "committed\n")
        .commit("Add the cape");
    ana.write("bay.chart", "staged\n")
        .git(&["add", "bay.chart"]);
    ana.write("bay.chart", "unstaged\n")
        .write("reef.chart", "untracked\n")
        .ok(&["check", "--", "true"]);
    ana.ok(&["handoff"]);
    pick_up_exactly(ben, ana);
    assert_eq!(
        ben.sh("cat cape.chart bay.chart reef.chart"),
        "committed\nunstaged\nuntracked"
    );
    assert_eq!(ben.git(&["cat-file", "--filters", ":bay.chart"]), "staged");
    assert!(ben.git(&["show", ":bay.chart"]).contains("oid sha256:"));
    assert_eq!(ben.json(&["status"])["checks"][0]["state"], "verified");
    hand_back(ben, ana);
}

#[test]
#[ignore = "needs .ci/install-tools"]
fn edited_content_arrives_through_gitea() {
    let gitea = Gitea::start();
    track_charts(&gitea.clone("founder"));
    edited_content_arrives(&gitea.clone("ana"), &gitea.clone("ben"));
}

#[test]
#[ignore = "needs .ci/install-tools"]
fn edited_content_arrives_through_a_remote_on_disk() {
    for git in Git::BOTH {
        let world = World::new();
        let [ana, ben] = clones(&world, git);
        edited_content_arrives(&ana, &ben);
    }
}

#[test]
#[ignore = "needs .ci/install-tools"]
fn a_secret_in_lfs_content_is_withheld() {
    let secret = made_up_token(5);
    let ways = [
        ("cp ../secret new.chart", "new.chart"),
        ("cp ../secret bay.chart", "bay.chart"),
        (
            "cp ../secret bay.chart; git add bay.chart; echo harmless > bay.chart",
            "bay.chart",
        ),
        (
            "cp ../secret new.chart; git add .; git commit -qm Add; git rm -q new.chart; git \
             commit -qm Drop",
            "commit",
        ),
    ];
    for (way, named) in ways {
        let world = World::new();
        let [ana, ben] = clones(&world, Git::Debian);
        start_task(&ana);
        ana.write("../secret", &format!("depth {secret}\n")).sh(way);
        let before = ana.work();
        ana.run(&["handoff"])
            .exits(3)
            .says(&format!("Withheld: {named}"))
            .says("secret")
            .never_says(&secret);
        assert_eq!(ana.work(), before);
        ben.ok(&["pickup"]).says(&format!("Withheld: {named}"));
        assert_eq!(lfs_content_on(&world), "first survey", "{way}");
        assert!(!world.remote().all_objects().contains(&secret), "{way}");
    }
}

#[test]
#[ignore = "needs .ci/install-tools"]
fn the_size_limit_counts_the_content_and_not_its_pointer() {
    for way in ["true", "git add .", "git add .; echo small > large.chart"] {
        let world = World::new();
        let [ana, _] = clones(&world, Git::Debian);
        start_task(&ana);
        ana.git(&["config", "continuity.maxFileSize", "4k"]);
        ana.write("large.chart", &"depth\n".repeat(1000)).sh(way);
        ana.run(&["handoff"])
            .exits(3)
            .says("Withheld: large.chart")
            .says("larger");
        assert_eq!(lfs_content_on(&world), "first survey", "{way}");
    }
}

#[test]
#[ignore = "needs .ci/install-tools"]
fn a_pickup_changes_nothing_if_the_content_is_not_to_be_had() {
    let world = World::new();
    let [ana, ben] = clones(&world, Git::Debian);
    ana.write("bay.chart", "edited\n")
        .write("README.md", "edited\n")
        .ok(&["handoff"]);
    world.remote().sh("rm -r lfs/objects");
    let before = ben.work();
    ben.run(&["pickup"]).exits(1).says("bay.chart");
    assert_eq!(ben.work(), before);
}

#[test]
#[ignore = "needs .ci/install-tools"]
fn content_goes_to_our_remote_and_comes_from_it_when_that_is_not_origin() {
    let world = World::new();
    let [ana, ben] = clones(&world, Git::Debian);
    world.at("").sh("cp -R remote.git private.git");
    for clone in [&ana, &ben] {
        clone.git(&[
            "remote",
            "add",
            "-f",
            "private",
            &format!("file://{}/private.git", world.root.display()),
        ]);
        clone.ok(&["init", "--remote", "private"]);
    }
    ana.write("bay.chart", "only staged\n")
        .git(&["add", "bay.chart"]);
    ana.write("bay.chart", "not for the public\n")
        .ok(&["handoff", "--task", TASK]);
    assert_eq!(lfs_content_on(&world), "first survey");
    pick_up_exactly(&ben, &ana);
    assert_eq!(
        ben.git(&["cat-file", "--filters", ":bay.chart"]),
        "only staged"
    );
}

#[test]
#[ignore = "needs .ci/install-tools"]
fn a_push_delivers_lfs_content_and_checkpoints_whichever_hook_came_first() {
    for (git, is_lfs_first) in Git::BOTH
        .into_iter()
        .flat_map(|git| [(git, true), (git, false)])
    {
        let world = World::new();
        let ana = git.in_repo(&world.clone("ana"));
        if is_lfs_first {
            ana.git(&["lfs", "install"]);
        }
        start_task(&ana);
        track_charts(&ana);
        ana.ok(&["capture", "--note", "with the push"]);
        ana.write("cape.chart", "pushed by the user\n")
            .commit("Add the cape");
        ana.git(&["push", "-q"]);
        assert!(
            lfs_content_on(&world).contains("pushed by the user"),
            "{git:?} {is_lfs_first}"
        );
        assert!(
            stored_checkpoint(&world.remote()).contains("with the push"),
            "{git:?} {is_lfs_first}"
        );
    }
}
