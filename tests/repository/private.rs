//! What stays in the clone is on no ref, and yet outlives git's harshest cleaning.

use crate::support::{Repo, World};
use crate::{end_turn, sender};

/// Gives the current task an item, a claim, a local handoff and an autosave.
fn work_in_private(repo: &Repo) {
    repo.ok(&["capture", "--item", "Ring the kestrel"]);
    repo.write("nest.txt", "kestrel, handed off\n")
        .ok(&["handoff", "--local"]);
    repo.ok(&["claim", "i1"]);
    end_turn(repo.write("nest.txt", "kestrel, autosaved\n"));
}

fn private_task(world: &World) -> Repo {
    let ana = world.clone("ana");
    ana.ok(&["init", "--private", "--task", "kestrel", "Fix the kestrel"]);
    work_in_private(&ana);
    ana
}

#[track_caller]
fn assert_no_mirror_learns(world: &World, repo: &Repo, words: &[&str]) {
    world.at("").git(&["init", "-q", "--bare", "mirror.git"]);
    repo.git(&["push", "-q", "--mirror", "../mirror.git"]);
    let mirror = world.at("mirror.git");
    let objects = mirror.all_objects();
    for word in words {
        assert!(!repo.refs().contains(word), "{}", repo.refs());
        assert!(!objects.contains(word), "{word} reached the mirror");
    }
}

fn clean_harshly(repo: &Repo) {
    repo.git(&["reflog", "expire", "--expire=now", "--all"]);
    repo.git(&["gc", "-q", "--prune=now"]);
    repo.fsck();
}

#[test]
fn a_private_task_is_on_no_ref_and_reaches_no_mirror() {
    let world = World::new();
    let ana = private_task(&world);
    assert_eq!(ana.git(&["for-each-ref", "refs/continuity/"]), "");
    assert_no_mirror_learns(&world, &ana, &["kestrel"]);
    ana.git(&["push", "-q", "--mirror", "origin"]);
    assert!(!world.remote().all_objects().contains("kestrel"));
    ana.ok(&["status"]).says("Fix the kestrel");
}

#[test]
fn a_task_that_a_local_handoff_makes_private_leaves_its_refs() {
    let world = World::new();
    let ana = world.clone("ana");
    ana.ok(&["init", "--task", "kestrel", "Fix the kestrel"]);
    ana.write("nest.txt", "kestrel, unsent\n")
        .ok(&["handoff", "--no-push"]);
    work_in_private(&ana);
    assert_no_mirror_learns(&world, &ana, &["kestrel"]);
    assert_eq!(ana.json(&["status"])["sharing"], "private");
}

#[test]
fn a_task_that_a_hook_started_reaches_no_mirror() {
    let world = World::new();
    let ana = world.clone("ana");
    ana.ok(&["install", "claude-code"]);
    ana.commit("Set up agents");
    let hook = |event: &str| {
        ana.run_with_input(&["hook", "claude-code"], event).exits(0);
    };
    hook(r#"{"hook_event_name":"SessionStart","session_id":"q1"}"#);
    hook(r#"{"hook_event_name":"UserPromptSubmit","session_id":"q1","prompt":"Fix the kestrel"}"#);
    ana.write("nest.txt", "kestrel\n");
    hook(r#"{"hook_event_name":"Stop","session_id":"q1"}"#);
    assert_eq!(ana.json(&["status"])["sharing"], "private");
    assert_no_mirror_learns(&world, &ana, &["kestrel"]);
}

#[test]
fn a_private_task_with_all_its_saves_outlives_expired_reflogs_and_a_prune() {
    let world = World::new();
    let ana = private_task(&world);
    let log = ana.json(&["log"]);
    ana.sh("rm nest.txt");
    clean_harshly(&ana);
    assert_eq!(ana.json(&["log"]), log);
    assert_eq!(ana.json(&["status"])["item"]["claimed"], true);
    ana.ok(&["pickup"]);
    assert_eq!(ana.read("nest.txt"), "kestrel, handed off\n");
    ana.ok(&["restore", "autosave"]);
    assert_eq!(ana.read("nest.txt"), "kestrel, autosaved\n");
}

#[test]
fn saves_outlive_the_commit_and_the_staged_content_that_they_were_made_on() {
    let world = World::new();
    let ana = sender(&world);
    ana.write("draft.txt", "committed\n").commit("Draft");
    ana.write("staged.txt", "staged\n").git(&["add", "."]);
    end_turn(ana.write("new.txt", "untracked\n"));
    ana.ok(&["handoff", "--local"]);
    let work = ana.work();
    ana.sh("git reset -q --hard origin/main; git clean -fq; rm .git/ORIG_HEAD");
    clean_harshly(&ana);
    ana.ok(&["pickup"]);
    assert_eq!(ana.work(), work);
    ana.sh("git reset -q --hard; git clean -fq");
    clean_harshly(&ana);
    ana.ok(&["restore", "autosave"]);
    assert_eq!(ana.work(), work);
    ana.fsck();
}

#[test]
fn sharing_a_private_task_sends_its_history_and_its_claims() {
    let world = World::new();
    let ana = private_task(&world);
    clean_harshly(&ana);
    ana.ok(&["handoff", "--keep-claims"]);
    ana.fsck();
    let ben = world.clone("ben");
    ben.ok(&["pickup"]);
    assert_eq!(ben.work(), ana.work());
    let checkpoints = |repo: &Repo| repo.json(&["log"]).as_array().unwrap().len();
    assert!(checkpoints(&ana) >= 4 && checkpoints(&ben) >= checkpoints(&ana));
    ben.run(&["claim", "i1"]).exits(1);
}

#[test]
fn the_first_command_migrates_a_private_task_of_version_1() {
    let archive = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/format/version-1/repository.tar.gz"
    );
    for first in [&["capture", "--note", "Later"][..], &["status"]] {
        let world = World::empty();
        world
            .at("")
            .sh(&format!("tar --no-same-owner -xzf '{archive}'"));
        let clone = world.at("sender");
        let tip = clone.git(&["rev-parse", "refs/continuity/tasks/quiet"]);
        clone.ok(first);
        assert_no_mirror_learns(&world, &clone, &["quiet", "A private matter"]);

        clone.sh("rm local-only");
        clean_harshly(&clone);
        assert_eq!(clone.json(&["status"])["sharing"], "private");
        assert!(clone.json(&["log"]).to_string().contains(&tip));
        clone.ok(&["pickup"]);
        assert_eq!(clone.read("local-only"), "local\n");
        clone.ok(&["restore", "autosave"]);
        assert_eq!(clone.read("local-only"), "autosaved\n");
    }
}

#[test]
fn a_local_handoff_outlives_its_branch_with_a_remote_or_without() {
    for (before, after) in [
        ("git push -qu origin work", "git push -q origin :work"),
        ("git remote remove origin", "true"),
    ] {
        let world = World::new();
        let ana = world.clone("ana");
        ana.git(&["switch", "-qc", "work"]);
        ana.write("draft.txt", "committed\n").commit("Draft");
        ana.sh(before);
        ana.write("new.txt", "untracked\n")
            .ok(&["handoff", "--local", "--task", "tides"]);
        let work = ana.work();
        ana.sh(&format!(
            "git clean -fq; git switch -q main; git branch -qD work; {after}"
        ));
        clean_harshly(&ana);
        ana.ok(&["pickup", "tides"]);
        assert_eq!(ana.work(), work);
        ana.fsck();
    }
}

#[test]
fn an_autosave_pins_its_commit_again_after_the_reflogs_were_expired() {
    let world = World::new();
    let ana = sender(&world);
    ana.write("draft.txt", "committed\n").commit("Draft");
    let base = ana.git(&["rev-parse", "HEAD"]);
    end_turn(ana.write("new.txt", "first\n"));
    clean_harshly(&ana);
    end_turn(ana.write("new.txt", "second\n"));
    ana.sh(
        "git commit -q --amend -m Other; git -c gc.reflogExpireUnreachable=now gc -q \
         --prune=now",
    );
    ana.git(&["cat-file", "-e", &base]);
}
