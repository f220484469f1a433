//! `CONTINUITY_LOG`.

use crate::servers::Forbidding;
use crate::support::{World, made_up_token};
use crate::{sender, with_wrapped_git};

#[test]
fn the_log_has_each_git_call_and_leaves_the_result_alone() {
    let world = World::new();
    let note_subcommand = format!(
        "(while :; do case $1 in -[cC]) shift 2;; -*) shift;; *) break;; esac; done
          echo \"$1\" >>'{}/calls')",
        world.root.display()
    );
    let ana = with_wrapped_git(&world, &sender(&world), &note_subcommand);
    ana.write("new.txt", "work\n");
    let logged = ana
        .with_env("CONTINUITY_LOG", "debug")
        .ok(&["--json", "handoff"]);
    assert_eq!(logged.json()["task"], "tides");
    let calls = ana.read("../calls");
    assert!(calls.contains("push"), "{calls}");
    for call in calls.lines() {
        let made = calls.lines().filter(|other| *other == call).count();
        let shown = logged.stderr.lines().filter(|line| line.contains(call));
        assert!(shown.count() >= made, "git {call}:\n{}", logged.stderr);
    }
    assert_eq!(ana.ok(&["--json", "handoff"]).stderr, "");
}

#[test]
fn the_log_has_the_decision_to_withhold_a_file_and_not_its_secret() {
    let world = World::new();
    let ana = sender(&world);
    let token = made_up_token(1);
    ana.write("deploy.key", &token);
    let handoff = ["--json", "handoff"];
    let logged = ana.with_env("CONTINUITY_LOG", "debug").run(&handoff);
    let logged = logged.exits(3).never_says(&token);
    let plain = ana.run(&handoff).exits(3);
    assert!(
        logged.stderr.matches("deploy.key").count() > plain.stderr.matches("deploy.key").count(),
        "{}",
        logged.stderr
    );
}

#[test]
fn the_log_never_has_the_password_in_a_url() {
    let server = Forbidding::start();
    let password = &["low", "water", "1907"].join("-");
    for script in [
        "git remote set-url origin $URL",
        "git remote set-url origin short:; git config url.$URL.insteadOf short:",
        "git config remote.origin.pushurl $URL",
    ] {
        let world = World::new();
        let ana = sender(&world).with_env("CONTINUITY_LOG", "debug");
        let url = format!("http://ana:{password}@{}/tides.git", server.address);
        ana.with_env("URL", url).sh(script);
        ana.write("new.txt", "work\n");
        let handoff = ana.run(&["handoff"]).exits(3).never_says(password);
        assert!(handoff.stderr.contains("push"), "{}", handoff.stderr);
        for command in ["sync", "pickup", "status", "doctor"] {
            ana.run(&[command]).never_says(password);
        }
    }
}
