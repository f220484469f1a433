//! Git's upkeep and fetches run beside our commands. Neither side fails, and nothing saved is lost.

use crate::support::{Output, Repo, World};
use crate::{autosaves, end_turn, noise, publish, sender};
use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

const ROUNDS: usize = 4;

/// Sets its flag when dropped, so that a failed assertion ends the other thread too.
struct Finish<'a>(&'a AtomicBool);

impl Drop for Finish<'_> {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

/// Runs a git command over and over for as long as `work` takes. It must succeed every time.
fn beside(repo: &Repo, git: &[&str], work: impl FnOnce()) {
    let is_finished = AtomicBool::new(false);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            while !is_finished.load(Ordering::Relaxed) {
                repo.git(git);
            }
        });
        let _finish = Finish(&is_finished);
        work();
    });
}

/// Stores a file's content as an object that nothing has needed for a month.
fn store_as_old_garbage(repo: &Repo, path: &str) -> String {
    let id = repo.git(&["hash-object", path]);
    let object = format!(".git/objects/{}/{}", &id[..2], &id[2..]);
    // A prune may remove the object's folder under this command, or the object after it.
    repo.try_git(&["hash-object", "-w", path]);
    repo.sh(&format!("touch -c -d '30 days ago' {object}"));
    object
}

fn write_drafts(repo: &Repo, round: usize) {
    for number in 0..10 {
        repo.write(&format!("drafts/{number}"), &format!("{round} {number}\n"));
    }
}

/// Autosaves, captures, hands off and syncs, and picks up what a teammate makes of it.
fn work_a_round(ana: &Repo, ben: &Repo, round: usize) {
    write_drafts(ana, round);
    store_as_old_garbage(ana, "drafts/0");
    end_turn(ana);
    ana.ok(&["capture", "--note", &format!("Round {round}")]);
    ana.write("ana.txt", &format!("{round}\n"));
    store_as_old_garbage(ana, "ana.txt");
    ana.ok(&["handoff"]);
    ben.ok(&["pickup"]);
    ben.write("ben.txt", &format!("reply {round}\n"))
        .ok(&["handoff"]);
    ana.ok(&["sync"]);
    ana.ok(&["pickup"]);
    assert_eq!(ana.work(), ben.work());
}

/// What `path` holds in each autosave.
fn restore_each(repo: &Repo, path: &str) -> BTreeSet<String> {
    let restore = |save: &serde_json::Value| {
        repo.sh("git reset -q --hard; git clean -fdq");
        repo.ok(&["restore", save["id"].as_str().unwrap()]);
        repo.read(path)
    };
    autosaves(repo).iter().map(restore).collect()
}

fn race(git: &[&str]) {
    let world = World::new();
    let ana = sender(&world);
    let ben = world.clone("ben");
    beside(&ana, git, || {
        for round in 0..ROUNDS {
            work_a_round(&ana, &ben, round);
        }
    });
    ana.fsck();
    ana.git(&["gc", "-q", "--prune=now"]);
    ana.fsck();
    world.remote().fsck();
    let notes = ana.json(&["show"])["notes"].clone();
    assert_eq!(notes.as_array().unwrap().len(), ROUNDS, "{notes}");
    let drafts = (0..ROUNDS).map(|round| format!("{round} 0\n")).collect();
    assert_eq!(restore_each(&ana, "drafts/0"), drafts);
}

#[test]
fn beside_gc() {
    race(&["gc", "-q"]);
}

#[test]
fn beside_prune() {
    race(&["prune", "--expire=2.weeks.ago"]);
}

#[test]
fn beside_repack() {
    race(&["repack", "-adq"]);
}

#[test]
fn beside_maintenance() {
    race(&["maintenance", "run", "--quiet"]);
}

#[test]
fn beside_incremental_maintenance() {
    race(&[
        "maintenance",
        "run",
        "--quiet",
        "--task=commit-graph",
        "--task=loose-objects",
    ]);
}

#[test]
fn beside_pack_refs() {
    race(&["pack-refs", "--all"]);
}

#[test]
fn beside_fetch() {
    race(&["fetch", "-q"]);
}

#[test]
fn beside_a_pruning_fetch() {
    race(&["fetch", "-q", "--prune"]);
}

#[test]
fn a_slow_gc_succeeds_while_many_turns_end() {
    let world = World::new();
    let ana = sender(&world);
    for number in 0..8 {
        ana.write(&format!("surveys/{number}"), &noise(number, 500_000));
    }
    publish(&ana);
    beside(&ana, &["gc", "-q", "--aggressive"], || {
        for round in 0..25 {
            write_drafts(&ana, round);
            end_turn(&ana);
        }
    });
    ana.fsck();
    ana.sh("rm -r drafts");
    ana.ok(&["restore", "autosave"]);
    assert_eq!(ana.read("drafts/9"), "24 9\n");
}

#[test]
fn a_prune_without_a_grace_period_between_any_two_commands_loses_nothing() {
    let world = World::new();
    let ana = sender(&world);
    let prune = || ana.sh("git repack -adq; git prune; git fsck --no-dangling");
    end_turn(ana.write("idea.txt", "autosaved\n"));
    prune();
    ana.write("idea.txt", "handed off\n")
        .ok(&["handoff", "--no-push"]);
    ana.sh("rm idea.txt");
    prune();
    ana.ok(&["sync"]);
    prune();
    let ben = world.clone("ben");
    ben.ok(&["pickup"]);
    assert_eq!(ben.read("idea.txt"), "handed off\n");
    assert!(restore_each(&ana, "idea.txt").contains("autosaved\n"));
}

#[test]
#[ignore = "needs strace"]
fn an_old_object_that_an_autosave_uses_again_survives_a_prune_that_is_under_way() {
    let world = World::new();
    let ana = sender(&world);
    let object = store_as_old_garbage(ana.write("idea.txt", "idea\n"), "idea.txt");
    // The prune looks at the object's age twice, and waits before the look that decides.
    let mut prune = ana.command("strace");
    prune.args(["-o", "../trace", "-P", &object, "-e", "trace=%%stat"]);
    prune.args(["-e", "inject=%%stat:delay_enter=3000000:when=2"]);
    prune.args(["git", "prune", "--expire=2.weeks.ago"]);
    ana.write("../trace", "");
    std::thread::scope(|scope| {
        scope.spawn(|| Output::of(&mut prune, None).exits(0));
        let start = Instant::now();
        while ana.read("../trace").is_empty() {
            assert!(start.elapsed().as_secs() < 30, "the prune never looked");
            std::thread::sleep(Duration::from_millis(20));
        }
        end_turn(&ana);
    });
    ana.fsck();
    ana.sh("rm idea.txt");
    ana.ok(&["restore", "autosave"]);
    assert_eq!(ana.read("idea.txt"), "idea\n");
}
