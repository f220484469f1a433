use crate::support::{Repo, World};
use crate::{each, edit_line, receiver, sender};

/// A sender that has handed off an edit of line 1 and a new file.
fn handed_off(world: &World) -> Repo {
    let clone = sender(world);
    edit_line(&clone, 1, "sender's edit");
    clone.write("new.txt", "first\n").ok(&["handoff"]);
    clone
}

#[track_caller]
fn assert_refused(clone: &Repo, cause: &str) {
    let work = clone.work();
    let branches = clone.git(&["branch", "-v"]);
    clone
        .run(&["pickup"])
        .exits(1)
        .says(cause)
        .says("--worktree");
    assert_eq!(
        (clone.work(), clone.git(&["branch", "-v"])),
        (work, branches)
    );
}

#[test]
fn no_apply_only_shows() {
    let world = World::new();
    handed_off(&world);
    let clone = world.clone("other");
    let before = (
        clone.work(),
        clone.read(".git/config"),
        world.remote().refs(),
    );
    clone.ok(&["pickup", "--no-apply"]).snapshot("no_apply");
    assert_eq!(
        (
            clone.work(),
            clone.read(".git/config"),
            world.remote().refs()
        ),
        before
    );
    assert!(!clone.has(".git/hooks/pre-push"));
}

#[test]
fn running_it_again_touches_nothing_and_undoes_no_progress() {
    let world = World::new();
    let origin = handed_off(&world);
    let clone = receiver(&world, "other");
    for clone in [&clone, &origin] {
        let stamps = || clone.sh("stat -c '%i %y' new.txt src/tide.rs .git/index");
        let before = stamps();
        clone.ok(&["pickup"]).says("Already here");
        assert_eq!(stamps(), before);
    }
    clone.sh("rm new.txt");
    edit_line(&clone, 1, "taken further");
    let work = clone.work();
    clone.ok(&["pickup"]);
    assert_eq!(clone.work(), work);
    clone.commit("Finish");
    clone.ok(&["pickup"]);
    assert_eq!(clone.git(&["status", "--short"]), "");
    world
        .clone("third")
        .ok(&["pickup"])
        .says("already picked up by");
    assert_eq!(world.at("third").read("new.txt"), "first\n");
}

#[test]
fn on_another_branch_it_stays_and_still_brings_the_senders() {
    let world = World::new();
    let origin = sender(&world);
    origin.write("one.txt", "x").commit("Add one");
    origin.write("new.txt", "y").ok(&["handoff"]);
    let clone = world.clone("other");
    clone.git(&["switch", "-qc", "mine"]);
    clone
        .write("own.txt", "unrelated")
        .ok(&["pickup"])
        .snapshot("on_another_branch");
    assert_eq!(
        clone.git(&["status", "-sb"]),
        "## mine\n?? new.txt\n?? own.txt"
    );
    assert_eq!(
        clone.git(&["rev-parse", "HEAD", "feature"]),
        origin.git(&["rev-parse", "HEAD", "HEAD"])
    );
}

#[test]
fn ahead_or_diverged_it_merges_if_that_is_clean() {
    for has_commit in [false, true] {
        let world = World::new();
        let origin = sender(&world);
        if has_commit {
            origin.write("one.txt", "x").commit("Add one");
        }
        edit_line(&origin, 1, "sender's edit");
        origin.ok(&["handoff"]);
        let clone = world.clone("other");
        clone.git(&["switch", "-qc", "feature"]);
        edit_line(&clone, 1, "clashing commit");
        clone.commit("Clash");
        assert_refused(
            &clone,
            "conflicts with this branch's commits in src/tide.rs",
        );
        clone.git(&["reset", "-q", "--hard", "HEAD^"]);
        edit_line(&clone, 20, "receiver's commit");
        clone.commit("Elsewhere");
        let head = clone.git(&["rev-parse", "HEAD"]);
        clone.ok(&["pickup"]).says("merged");
        let merged = clone.read("src/tide.rs");
        assert!(merged.starts_with("sender's edit\n") && merged.ends_with("receiver's commit\n"));
        assert_eq!(
            clone.git(&["status", "--short"]),
            if has_commit {
                "A  one.txt\n M src/tide.rs"
            } else {
                " M src/tide.rs"
            }
        );
        assert_eq!(clone.git(&["rev-parse", "HEAD"]), head);
        clone.fsck();
    }
}

#[test]
fn content_that_exists_nowhere_else_is_never_overwritten() {
    let world = World::new();
    let origin = sender(&world);
    origin.sh(
        "echo theirs > README.md; echo theirs > new.txt; echo theirs > kept.log; git add \
         -f kept.log; mkdir docs; echo theirs > docs/a; echo theirs > plain",
    );
    origin.ok(&["handoff"]);
    for (number, (script, cause)) in [
        ("echo mine > README.md", "README.md"),
        (
            "echo mine > README.md; git add README.md; git checkout HEAD -- src; git show \
             HEAD:README.md > README.md",
            "",
        ),
        ("echo mine > new.txt", "new.txt"),
        ("echo mine > kept.log", "kept.log"),
        ("echo mine > docs", "docs"),
        (
            "mkdir plain; echo mine > plain/build.log",
            "plain/build.log",
        ),
        ("echo docs >> .git/info/exclude; ln -s ../home docs", "docs"),
    ]
    .into_iter()
    .enumerate()
    {
        let clone = world.clone(&format!("clone{number}"));
        clone.sh(script);
        if cause.is_empty() {
            clone.ok(&["pickup"]);
            assert_eq!(clone.git(&["show", ":README.md"]), "mine");
        } else {
            assert_refused(&clone, cause);
        }
    }
    let clone = world.at("clone0");
    clone.ok(&["pickup", "--worktree", "../beside"]);
    assert_eq!(
        (world.at("beside").work(), clone.read("README.md")),
        (origin.work(), "mine\n".into())
    );
    assert_eq!(world.at("beside").json(&["status"])["task"], "tides");
}

#[test]
fn work_comes_back_over_its_own_earlier_edits() {
    for script in [
        "echo second >> new.txt; git checkout -q src/tide.rs",
        "git add -A; git commit -qm Done; git push -q origin feature; echo third > new.txt",
    ] {
        let world = World::new();
        let origin = handed_off(&world);
        let clone = receiver(&world, "other");
        clone.sh(script);
        clone.ok(&["handoff"]);
        origin.ok(&["pickup"]).says("from claude-code");
        assert_eq!(origin.work(), clone.work(), "{script}");
    }
}

#[test]
fn work_comes_back_onto_edits_that_were_committed_or_taken_further_here() {
    let world = World::new();
    let origin = handed_off(&world);
    let clone = receiver(&world, "other");
    edit_line(&clone, 1, "receiver's rewording");
    clone.ok(&["handoff"]);
    origin.write("new.txt", "first, and more from the sender\n");
    edit_line(&origin, 1, "sender's second thought");
    assert_refused(&origin, "your own changes to src/tide.rs");
    edit_line(&origin, 1, "sender's edit");
    origin.git(&["commit", "-qam", "Commit the handed-off edit"]);
    origin.ok(&["pickup"]);
    assert_eq!(origin.read("src/tide.rs"), clone.read("src/tide.rs"));
    assert_eq!(
        origin.git(&["status", "--short"]),
        " M src/tide.rs\n?? new.txt"
    );
    assert_eq!(origin.read("new.txt"), "first, and more from the sender\n");
}

#[test]
fn a_handoff_that_its_branch_contains_no_longer_waits() {
    let world = World::new();
    let origin = handed_off(&world);
    origin.commit("Finish");
    origin.write("new.txt", "later\n").commit("Go on");
    assert_eq!(
        each(&origin.json(&["status"])["handoffs"], "state"),
        ["contained"]
    );
    origin.git(&["push", "-q", "origin", "feature"]);
    let clone = world.clone("other");
    clone.ok(&["pickup"]).says("Already committed on feature");
    assert_eq!(clone.work(), origin.work());
    assert_eq!(
        clone.git(&["rev-parse", "--abbrev-ref", "@{upstream}"]),
        "origin/feature"
    );
}

#[test]
fn it_chooses_by_branch_then_by_owner_and_otherwise_asks() {
    let world = World::new();
    world
        .clone("early")
        .run(&["pickup"])
        .exits(1)
        .says("no open task");
    for name in ["ann", "bob"] {
        let clone = world.clone(name);
        clone.git(&["switch", "-qc", name]);
        clone.ok(&["init", &format!("Work of {name}")]);
        clone.write(name, name).ok(&["handoff"]);
    }
    let stranger = world.clone("stranger");
    stranger.run(&["pickup"]).exits(1).snapshot("several_wait");
    assert_eq!(
        stranger.acting_as("bob").json(&["pickup", "--no-apply"])["task"],
        "work-bob"
    );
    stranger.git(&["switch", "-qc", "ann"]);
    assert_eq!(
        stranger.acting_as("bob").json(&["pickup"])["task"],
        "work-ann"
    );
    assert_eq!(
        stranger.json(&["pickup"])["task"],
        "work-ann",
        "the current task comes first"
    );
    assert_eq!(
        world.clone("last").json(&["pickup"])["task"],
        "work-bob",
        "the only one that still waits"
    );
}

#[test]
fn with_nothing_waiting_it_brings_the_task() {
    let world = World::new();
    sender(&world).ok(&["sync"]);
    let clone = world.clone("other");
    clone.ok(&["pickup"]).snapshot("nothing_waits");
    assert_eq!(clone.json(&["status"])["task"], "tides");
}

#[test]
fn two_handoffs_of_one_task_are_both_offered() {
    let world = World::new();
    let origin = handed_off(&world);
    let clone = receiver(&world, "other");
    origin
        .write("new.txt", "left")
        .ok(&["handoff", "--reason", "went left"]);
    clone
        .write("new.txt", "right")
        .ok(&["handoff", "--reason", "went right"]);
    let third = world.clone("third");
    let offer = third.run(&["pickup"]).exits(1);
    for (side, extra) in [("left", ""), ("right", "--worktree ../beside")] {
        let line = offer
            .stderr
            .lines()
            .find(|line| line.contains(side))
            .unwrap();
        third.sh(&format!("{} {extra}", line.split('#').next().unwrap()));
    }
    assert_eq!(
        (third.read("new.txt"), world.at("beside").read("new.txt")),
        ("left".into(), "right".into())
    );
}

#[test]
fn a_file_that_was_withheld_on_the_way_is_not_taken_for_deleted() {
    let world = World::new();
    let origin = handed_off(&world);
    receiver(&world, "second")
        .write("new.txt", &crate::support::made_up_token(1))
        .run(&["handoff"])
        .exits(3);
    receiver(&world, "third")
        .write("more.txt", "x")
        .ok(&["handoff"]);
    origin
        .ok(&["gc", "--older-than", "0"])
        .says("Dropped 0 snapshots");
    origin
        .ok(&["pickup"])
        .says("new.txt was withheld by an earlier handoff");
    assert_eq!(
        (origin.read("new.txt"), origin.read("more.txt")),
        ("first\n".into(), "x".into())
    );
}

#[test]
fn an_edit_that_goes_back_to_an_older_handoff_is_still_the_receivers_own() {
    let world = World::new();
    let origin = handed_off(&world);
    let clone = receiver(&world, "other");
    clone.write("new.txt", "second\n").ok(&["handoff"]);
    origin.ok(&["pickup"]);
    origin.write("new.txt", "first\n");
    clone.write("more.txt", "x").ok(&["handoff"]);
    origin.ok(&["pickup"]);
    assert_eq!(
        (origin.read("new.txt"), origin.read("more.txt")),
        ("first\n".into(), "x".into())
    );
}

#[test]
fn work_that_was_stashed_away_is_restored_again() {
    let world = World::new();
    handed_off(&world);
    let clone = receiver(&world, "other");
    clone.sh("git stash -qu; echo other > README.md; git commit -qam Other");
    clone.ok(&["pickup"]).says("Restored");
    assert_eq!(clone.read("new.txt"), "first\n");
    clone
        .write("new.txt", "further")
        .ok(&["pickup"])
        .says("left as they are");
}

#[test]
fn work_comes_back_after_its_commits_were_amended() {
    let world = World::new();
    let origin = sender(&world);
    origin.write("one.txt", "draft").commit("Draft");
    origin.write("new.txt", "x").ok(&["handoff"]);
    let clone = receiver(&world, "other");
    clone
        .write("one.txt", "final")
        .git(&["commit", "-qa", "--amend", "-m", "Final"]);
    clone.ok(&["handoff"]);
    let advice = origin.ok(&["pickup"]).stdout;
    origin.sh(advice
        .lines()
        .find_map(|line| line.split_once("instead: "))
        .unwrap()
        .1);
    assert_eq!(origin.work(), clone.work());
}

#[test]
fn changes_that_git_is_told_to_ignore_are_named_and_never_overwritten() {
    for flag in ["--assume-unchanged", "--skip-worktree"] {
        let world = World::new();
        handed_off(&world);
        let clone = world.clone("other");
        clone.git(&["update-index", flag, "src/tide.rs"]);
        clone
            .write("src/tide.rs", "only here")
            .run(&["pickup"])
            .exits(1)
            .says("src/tide.rs");
        assert_eq!(clone.read("src/tide.rs"), "only here");
        clone
            .run(&["handoff", "--task", "mine"])
            .exits(3)
            .says("src/tide.rs has changes that git is told to ignore");
    }
}
