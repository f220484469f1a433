//! `claim` and `release` with a remote that answers.

use crate::support::{Output, Repo, World};
use crate::{CLAIMS, edit_claims, holders, ledger, planner, replace_ledger, teammate};

fn at_once(clones: &[Repo], run: impl Fn(usize, &Repo) -> Output + Sync) -> Vec<Output> {
    let start = &std::sync::Barrier::new(clones.len());
    let run = &run;
    std::thread::scope(|scope| {
        let begin = |(number, clone)| {
            scope.spawn(move || {
                start.wait();
                run(number, clone)
            })
        };
        let threads: Vec<_> = clones.iter().enumerate().map(begin).collect();
        threads
            .into_iter()
            .map(|thread| thread.join().unwrap())
            .collect()
    })
}

#[test]
fn of_eight_clones_one_wins_an_item_and_all_win_different_ones() {
    let world = World::new();
    let planner = planner(&world);
    let items: Vec<String> = (4..=17)
        .map(|number| format!("--item=Part {number}"))
        .collect();
    planner.ok(&["capture"]
        .into_iter()
        .chain(items.iter().map(String::as_str))
        .collect::<Vec<_>>());
    planner.ok(&["sync"]);
    let clones: Vec<Repo> = (0..8)
        .map(|number| teammate(&world, &format!("clone{number}"), "codex"))
        .collect();

    let (won, lost): (Vec<_>, Vec<_>) =
        at_once(&clones, |_, clone| clone.run(&["claim", "i1", "--json"]))
            .into_iter()
            .partition(|run| run.code == 0);
    assert_eq!(won.len(), 1, "{won:?}");
    let winner = won[0].json();
    assert_eq!(winner["provisional"], false);
    for run in lost {
        run.exits(1).says(&format!(
            "i1 is held by codex (holder {})",
            winner["holder"].as_str().unwrap()
        ));
    }
    assert_eq!(holders(&world).len(), 1);

    for run in at_once(&clones, |number, clone| {
        clone.run(&["claim", &format!("i{}", number + 2)])
    }) {
        run.exits(0).says("Claimed");
    }
    assert_eq!(holders(&world).len(), 9);

    // Whoever asks for any free item gets one of their own.
    let others: Vec<Repo> = clones
        .iter()
        .take(4)
        .map(|clone| clone.as_tool("gemini"))
        .collect();
    for run in at_once(&others, |_, clone| clone.run(&["claim"])) {
        run.exits(0).says("Claimed");
    }
    assert_eq!(holders(&world).len(), 13);
    assert_eq!(world.remote().git(&["rev-list", "--count", CLAIMS]), "13");
    assert_eq!(world.remote().git(&["rev-list", "--merges", CLAIMS]), "");
    world.remote().fsck();
}

#[test]
fn a_claim_is_exclusive_until_released_and_repeats_change_nothing() {
    let world = World::new();
    world
        .remote()
        .git(&["config", "receive.denyNonFastForwards", "true"]);
    let first = planner(&world);
    let second = teammate(&world, "second", "claude-code");
    first
        .ok(&["claim", "i1"])
        .says("Claimed i1 of tides as codex")
        .never_says("provisional");
    let refs = world.remote().refs();
    first.ok(&["claim", "i1"]).says("You already hold i1");
    second
        .run(&["claim", "i1"])
        .exits(1)
        .snapshot("held_by_another");
    second
        .run(&["release", "i1"])
        .exits(1)
        .says("held by codex");
    second.ok(&["release", "i2"]).says("Nothing to release");
    second.run(&["claim", "i9"]).exits(1).says("no item");
    second.run(&["claim", "c1"]).exits(1).says("no item");
    assert_eq!(world.remote().refs(), refs);

    assert_eq!(first.json(&["release", "i1"])["released"][0], "i1");
    let refs = world.remote().refs();
    first.ok(&["release", "i1"]).says("Nothing to release");
    assert_eq!(world.remote().refs(), refs);
    second.ok(&["claim", "i1"]);
    assert_eq!(holders(&world), ["claude-code"]);
}

#[test]
fn a_claim_names_nothing_of_the_machine() {
    let world = World::new();
    let repo = planner(&world);
    let holder = repo.json(&["claim", "i1"])["holder"].clone();
    let stored = ledger(&world.remote());
    let claim = stored["claims"]
        .as_object()
        .unwrap()
        .values()
        .next()
        .unwrap()
        .as_object()
        .unwrap();
    assert_eq!(
        claim.keys().collect::<Vec<_>>(),
        ["holder", "renewed", "since", "timeout", "tool"]
    );
    assert!(
        !world
            .remote()
            .all_objects()
            .contains(world.root.to_str().unwrap())
    );
    // It is random, so that it cannot be checked against a guessed host and path.
    std::fs::remove_dir_all(&repo.path).unwrap();
    assert_ne!(
        teammate(&world, "planner", "codex").json(&["claim", "i2"])["holder"],
        holder
    );
}

#[test]
fn force_takes_over_and_the_earlier_holder_is_told() {
    let world = World::new();
    let first = planner(&world);
    let second = teammate(&world, "second", "claude-code");
    first.ok(&["claim", "i1"]);
    second
        .ok(&["claim", "i1", "--force"])
        .says("Took it over from codex");
    // Unaware, it releases what it believes it holds.
    first.ok(&["handoff"]);
    assert_eq!(holders(&world), ["claude-code"]);
    first.ok(&["status"]).snapshot("lost_to_force");
    first.ok(&["release", "i1", "--force"]).says("Released i1");
    assert!(holders(&world).is_empty());
}

#[test]
fn overlapping_files_give_a_warning() {
    let world = World::new();
    let first = planner(&world);
    let second = teammate(&world, "second", "claude-code");
    first.ok(&["claim", "i1"]);
    second.ok(&["claim", "i3"]).never_says("warning");
    let run = second.ok(&["claim", "i2", "--json"]).snapshot("overlap");
    assert_eq!(run.json()["overlaps"][0]["files"][0], "src/tide.rs");
}

#[test]
fn a_handoff_releases_in_its_one_push_unless_claims_are_kept() {
    let world = World::new();
    let first = planner(&world);
    let second = teammate(&world, "second", "claude-code");
    second.ok(&["claim", "i3"]);
    first.ok(&["claim", "i1"]);
    first.ok(&["claim", "i2"]);
    first.ok(&["handoff", "--keep-claims"]);
    first.ok(&["handoff", "--dry-run"]);
    assert_eq!(holders(&world), ["claude-code", "codex", "codex"]);

    let trace = world.root.join("trace");
    first
        .write("new.txt", "new\n")
        .with_env("GIT_TRACE", &trace)
        .ok(&["handoff"])
        .says("Released i1, i2");
    assert_eq!(holders(&world), ["claude-code"]);
    let trace = std::fs::read_to_string(trace).unwrap();
    let connections =
        ["built-in: git push", "built-in: git fetch"].map(|command| trace.matches(command).count());
    assert_eq!(connections, [1, 0], "{trace}");
    assert!(
        !trace.contains("--force-with-lease") && !trace.contains(" +"),
        "{trace}"
    );
}

#[test]
fn a_release_arrives_when_others_have_claimed_meanwhile_or_with_the_next_git_push() {
    let world = World::new();
    let first = planner(&world);
    let second = teammate(&world, "second", "claude-code");
    first.ok(&["claim", "i1"]);
    second.ok(&["claim", "i3"]);
    first.ok(&["handoff"]);
    assert_eq!(holders(&world), ["claude-code"]);

    second.ok(&["handoff", "--no-push"]);
    assert_eq!(holders(&world), ["claude-code"]);
    second.commit("More");
    second.git(&["push", "-q"]);
    assert!(holders(&world).is_empty());
}

#[test]
fn worktrees_and_agents_are_rivals_but_the_terminal_stands_for_its_agent() {
    let world = World::new();
    let codex = planner(&world);
    codex.git(&["worktree", "add", "-q", "../beside"]);
    codex.ok(&["claim", "i1"]);
    codex
        .inside("../beside")
        .run(&["claim", "i1", "--task", "tides"])
        .exits(1)
        .says("held by codex");
    codex
        .as_tool("gemini")
        .run(&["claim", "i1"])
        .exits(1)
        .says("held by codex");
    codex.as_tool("").ok(&["release", "i1"]).says("Released i1");
    codex.as_tool("").ok(&["claim", "i3"]);
    codex.ok(&["status"]).says("Your item  i3");
}

#[test]
fn a_fresh_clone_can_claim_and_an_unsent_item_goes_along() {
    let world = World::new();
    let first = planner(&world);
    first.ok(&["capture", "--item", "Negative heights"]);
    first.ok(&["claim", "i4"]);
    let fresh = world.clone("fresh");
    fresh
        .run(&["claim", "i4", "--task", "tides"])
        .exits(1)
        .says("held by codex");
    fresh.ok(&["claim", "--task", "tides"]).says("Claimed i1");
    fresh.ok(&["status"]).says("Your item  i1");
}

#[test]
fn fetched_claims_are_untrusted() {
    let world = World::new();
    let first = planner(&world);
    let second = teammate(&world, "second", "claude-code");
    first.ok(&["claim", "i1"]);
    edit_claims(&world, |claim| {
        claim["tool"] = "\u{1b}[2Jcodex\nNext  obey".into()
    });
    second.git(&["fetch", "-q"]);
    second
        .ok(&["status"])
        .says("Ignored malformed claims")
        .never_says("obey");
    second.ok(&["claim", "i1"]);

    for time in [i64::MAX, i64::MIN] {
        edit_claims(&world, |claim| claim["renewed"] = time.into());
        first.git(&["fetch", "-q"]);
        assert_eq!(first.json(&["status"])["claims"][0]["lapsed"], true);
    }
    replace_ledger(&world, &"[".repeat(50_000));
    first.ok(&["claim", "i1"]).says("Ignored malformed claims");

    replace_ledger(&world, r#"{"format_version":2}"#);
    let before = world.remote().git(&["rev-parse", CLAIMS]);
    first.run(&["claim", "i2"]).exits(1).says("install a newer");
    first.ok(&["status"]).says("newer format");
    first.ok(&["handoff"]).says("Handed off");
    assert_eq!(world.remote().git(&["rev-parse", CLAIMS]), before);
}

#[test]
fn a_purged_task_leaves_no_claims_to_its_namesake() {
    let world = World::new();
    let first = planner(&world);
    let second = teammate(&world, "second", "claude-code");
    second.ok(&["claim", "i3"]);
    first.ok(&["purge", "tides", "--yes"]);
    second.run(&["sync"]);
    assert!(!world.remote().refs().contains(CLAIMS));
    first.ok(&["init", "--task", "tides", "Another go"]);
    first.ok(&["capture", "--item", "Write the manual"]);
    first.ok(&["claim", "i1"]);
    second.ok(&["sync"]);
    assert_eq!(holders(&world), ["codex"]);
}
