//! Servers that refuse our refs, or take them and never give them back.

use crate::servers::{reach_by_ssh, take_connections};
use crate::support::World;
use crate::{TASK, noise, sender};

#[test]
fn a_permanent_refusal_shows_the_servers_words_and_is_not_retried() {
    let by_policy = "#!/bin/sh\ncat >/dev/null\necho 'closed for the winter' >&2\nexit 1\n";
    for (hook, words) in [
        (Some("pre-receive"), &["closed for the winter"][..]),
        (Some("update"), &["closed for the winter"]),
        (None, &["exists; cannot create", "refname conflict"]),
    ] {
        let world = World::new();
        let remote = world.remote();
        if let Some(hook) = hook {
            remote.write_script(&format!("hooks/{hook}"), by_policy);
        } else {
            // git reports a ref in the way as it reports a lost race: "failed to update ref".
            remote.git(&["update-ref", "refs/continuity", "main"]);
        }
        let ana = world.clone("ana");
        reach_by_ssh(&world, &ana, "");
        ana.ok(&["init", "Accept comma decimals"]);
        let pushes = || {
            let connections = take_connections(&world);
            let is_push = |program: &&String| *program == "git-receive-pack";
            connections.iter().filter(is_push).count()
        };
        // After a snapshot, the checkpoint may be offered once by itself.
        for (command, most) in [("sync", 1), ("handoff", 2)] {
            let said = ana.run(&[command]).exits(3).both();
            assert!(words.iter().any(|words| said.contains(words)), "{said}");
            let pushes = pushes();
            assert!((1..=most).contains(&pushes), "{pushes} pushes: {said}");
        }
        assert_eq!(ana.json(&["status"])["sharing"], "unsent");
    }
}

#[test]
fn the_checkpoint_arrives_when_the_server_refuses_the_snapshot() {
    let whole_push = "#!/bin/sh\n! grep -q snapshots/ || { echo 'too large' >&2; exit 1; }\n";
    let one_ref = "#!/bin/sh\ncase $1 in */snapshots/*) echo 'too large' >&2; exit 1;; esac\n";
    for (path, content, words) in [
        ("hooks/pre-receive", whole_push, "too large"),
        ("hooks/update", one_ref, "too large"),
        ("limits", "[receive]\nmaxInputSize = 20000\n", "exceeds"),
    ] {
        let world = World::new();
        let remote = world.remote();
        remote.write_script(path, content);
        remote.git(&["config", "include.path", "limits"]);
        let ana = sender(&world);
        ana.write("survey.bin", &noise(1, 30_000))
            .run(&["handoff", "--next", "Handle signs"])
            .exits(3)
            .says(words);
        let checkpoint = remote.git(&["show", &format!("{TASK}:checkpoint.json")]);
        assert!(checkpoint.contains("Handle signs"), "{path}");
        assert_eq!(ana.json(&["status"])["sharing"], "unsent", "{path}");

        remote.sh(&format!("rm {path}"));
        ana.ok(&["sync"]);
        let ben = world.clone("ben");
        ben.ok(&["pickup"]);
        assert_eq!(ben.work(), ana.work(), "{path}");
    }
}

#[test]
fn refs_that_nobody_can_fetch_do_not_count_as_sent() {
    for command in ["handoff", "sync"] {
        let world = World::new();
        let remote = world.remote();
        remote.git(&["config", "uploadpack.hideRefs", "refs/continuity"]);
        let ana = sender(&world);
        ana.write("new.txt", "work\n");
        for _ in 0..2 {
            ana.run(&[command]).exits(3);
            assert_ne!(ana.json(&["status"])["sharing"], "sent", "{command}");
        }

        remote.git(&["config", "--unset", "uploadpack.hideRefs"]);
        ana.ok(&["sync"]);
        assert_eq!(ana.json(&["status"])["sharing"], "sent", "{command}");
    }
}
