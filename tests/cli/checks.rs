use crate::support::World;
use crate::{each, edit_line, first_criterion, receiver, sender};

#[test]
fn evidence_follows_the_content_of_the_files() {
    let world = World::new();
    let clone = sender(&world);
    clone.ok(&["capture", "--criterion", "parses"]);
    assert_eq!(first_criterion(&clone), "unknown");
    edit_line(&clone, 1, "edited");
    clone
        .write("new.txt", "new\n")
        .ok(&["check", "--for", "c1", "--", "true"]);
    clone
        .write("build.log", "ignored")
        .write(".continuity/notes", "ours");
    assert_eq!(first_criterion(&clone), "verified");
    clone.commit("Commit the same content");
    assert_eq!(first_criterion(&clone), "verified");
    edit_line(&clone, 2, "edited again");
    clone.sh("rm new.txt");
    clone
        .ok(&["status"])
        .says("stale: new.txt, src/tide.rs changed since true ran");
    clone.git(&["checkout", "."]);
    assert_eq!(first_criterion(&clone), "verified");
    clone.ok(&["capture", "--edit", "c1", "parses quickly"]);
    clone.ok(&["status"]).says("stale: it was reworded");
    clone.ok(&["check", "--", "true"]).says("c1 verified");
}

#[test]
fn an_edit_of_the_same_size_in_the_same_instant_is_seen() {
    let world = World::new();
    let clone = sender(&world);
    clone.ok(&["capture", "--criterion", "parses"]);
    for round in 0..5 {
        clone
            .write("README.md", &format!("before {round}\n"))
            .git(&["add", "README.md"]);
        clone.ok(&["check", "--for", "c1", "--", "true"]);
        clone.sh(&format!(
            "touch -r README.md ../stamp; echo 'behind {round}' > README.md; touch -r ../stamp \
             README.md"
        ));
        assert_eq!(first_criterion(&clone), "stale");
    }
}

#[test]
fn a_failure_is_recorded_with_its_output() {
    let world = World::new();
    let clone = sender(&world);
    clone.ok(&["capture", "--criterion", "parses"]);
    let output = clone
        .run(&[
            "check",
            "--for",
            "c1",
            "--",
            "sh",
            "-c",
            "seq 5000; echo broken >&2; exit 7",
        ])
        .exits(1);
    assert!(output.stdout.starts_with("1\n2\n") && output.stderr.contains("broken"));
    let run = &clone.json(&["show"])["evidence"][0]["run"];
    let tail = run["tail"].as_str().unwrap();
    assert!(
        run["exit_code"] == 7 && tail.contains("4999\n5000") && tail.len() <= 1000,
        "{run}"
    );
    assert_eq!(
        each(&clone.json(&["status"])["checks"], "state"),
        ["failed"]
    );
    clone.ok(&["check", "--for", "c1", "--", "true"]);
    assert_eq!(
        first_criterion(&clone),
        "failed",
        "another command's pass does not hide a failure on the same files"
    );
    clone.ok(&["capture", "--remove", "v1"]);
    assert_eq!(first_criterion(&clone), "verified");
    let refs = clone.refs();
    clone
        .run(&["check", "--", "no-such-program"])
        .exits(1)
        .says("could not run no-such-program");
    clone
        .run(&["check", "--for", "c9", "--", "touch", "ran"])
        .exits(1);
    assert!(clone.refs() == refs && !clone.has("ran"));
}

#[test]
fn files_that_change_during_the_run_are_not_verified() {
    for script in [
        "echo more >> README.md",
        "cp README.md ../kept; echo x > README.md; cat ../kept > README.md",
        "echo x > made.txt",
        "rm README.md",
    ] {
        let world = World::new();
        let clone = sender(&world);
        clone.ok(&["capture", "--criterion", "parses", "--item", "signs"]);
        clone
            .ok(&["check", "--for", "c1", "--for", "i1", "--", script])
            .says("changed while");
        clone.sh("git checkout -q .; git clean -fq");
        assert_eq!(first_criterion(&clone), "stale", "{script}");
        assert_eq!(clone.json(&["show"])["items"][0]["state"], "pending");
    }
}

#[test]
fn paths_narrow_what_a_result_depends_on() {
    let world = World::new();
    let clone = sender(&world);
    clone.ok(&["capture", "--criterion", "parses"]);
    clone
        .inside("src")
        .ok(&[
            "check", "--for", "c1", "--path", ".", "--", "test", "-f", "tide.rs",
        ])
        .says("cd src && test -f tide.rs passed");
    clone.write("README.md", "elsewhere");
    assert_eq!(first_criterion(&clone), "verified");
    clone.write("src/new.rs", "inside");
    clone.ok(&["status"]).says("stale: src/new.rs changed");
    clone
        .run(&["check", "--path", "scr", "--", "true"])
        .exits(1)
        .says("scr does not exist");
}

#[test]
fn evidence_stays_verified_after_a_pickup_unless_a_file_stayed_behind() {
    let world = World::new();
    let clone = sender(&world);
    clone.ok(&["capture", "--criterion", "parses"]);
    clone
        .write("new.txt", "new\n")
        .ok(&["check", "--for", "c1", "--", "true"]);
    clone.ok(&["handoff"]);
    assert_eq!(first_criterion(&receiver(&world, "whole")), "verified");
    clone.git(&["config", "continuity.maxFileSize", "1k"]);
    clone
        .write("big.bin", &[7; 2000])
        .ok(&["check", "--", "true"]);
    clone
        .run(&["handoff"])
        .exits(3)
        .says("Withheld: big.bin is larger");
    world
        .clone("partial")
        .ok(&["pickup"])
        .snapshot("file_stayed_behind");
}

#[test]
fn a_declared_command_is_the_only_one_that_counts() {
    let world = World::new();
    let clone = sender(&world);
    clone.ok(&[
        "capture",
        "--criterion",
        "parses",
        "--command",
        "test -f made && true",
    ]);
    clone
        .run(&["check", "--for", "c1", "--", "true"])
        .exits(1)
        .says("only by its declared command");
    clone
        .run(&[
            "check", "--for", "c1", "--", "test", "-f", "made", "&&", "true",
        ])
        .exits(1)
        .says("only by its declared command");
    clone
        .write("made", "")
        .ok(&["check", "--", "sh", "-c", "test -f made && true"])
        .says("c1 verified");
    clone.ok(&["capture", "--set", "c1", "command", "false"]);
    assert_eq!(first_criterion(&clone), "unknown");
}

#[test]
fn a_pass_does_not_call_a_criterion_verified_while_another_command_fails_for_it() {
    let world = World::new();
    let clone = sender(&world);
    clone.ok(&["capture", "--criterion", "parses"]);
    clone
        .run(&["check", "--for", "c1", "--", "false"])
        .exits(1)
        .says("c1 failed")
        .never_says("still reads");
    let pass = ["check", "--for", "c1", "--", "true"];
    clone
        .ok(&pass)
        .says("c1 still reads failed: false exited 1")
        .never_says("c1 verified");
    assert_eq!(
        clone.json(&pass)["outweighed"]["c1"]["state"],
        first_criterion(&clone)
    );
}
