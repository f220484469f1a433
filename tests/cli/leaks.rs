use crate::support::{World, made_up_token};
use crate::{each, receiver, sender};
use serde_json::json;

#[test]
fn no_field_stores_a_secret() {
    let world = World::new();
    let clone = world.clone("clone");
    let token = made_up_token(1);
    let text = format!("use {token} here");
    clone
        .ok(&["init", &format!("{token} leaked")])
        .says("Screened out");
    for flag in [
        "--objective",
        "--summary",
        "--next",
        "--scope",
        "--owner",
        "--rollback",
        "--criterion",
        "--item",
        "--decision",
        "--constraint",
        "--assumption",
        "--question",
        "--blocker",
        "--artifact",
        "--verify",
        "--manual-check",
        "--evidence",
        "--note",
        "--unavailable",
        "--waiting-on",
    ] {
        clone
            .ok(&["capture", flag, &text])
            .says("Screened out")
            .never_says(&token);
    }
    let word: String = token.chars().skip(4).take(14).collect();
    let evidence =
        json!({"summary": "seen", "nested": [{token.clone(): text}], "db_password": word});
    clone
        .run_with_input(&["capture", "--input", "-"], evidence.to_string())
        .exits(0);
    let event = json!({"source_tool": "a", "target_tool": "b", "status": "recorded", "summary": text, "provenance": text, "evidence": [text]});
    clone
        .run_with_input(&["record-sync", "--input", "-"], event.to_string())
        .exits(0);
    let keyed = json!({"source_tool": "a", "target_tool": "b", "status": "recorded", "summary": "s", "idempotency_key": token});
    clone
        .run_with_input(&["record-sync", "--input", "-"], keyed.to_string())
        .exits(1);
    clone
        .run(&["capture", "--note", "x", "--id", &token])
        .exits(1);
    clone
        .run(&["capture", "--note", "x", "--from", &token])
        .exits(1);
    clone
        .run(&["check", "--from", &token, "--", "true"])
        .exits(1);
    clone
        .with_env("SHOWN", &token)
        .ok(&["check", "--", "sh", "-c", "seq 300; echo $SHOWN"]);
    clone.ok(&["check", "--", "echo", &token]);
    clone.ok(&["capture", "--edit", "n1", &format!("{text} again")]);
    clone.git(&["switch", "-qc", &token]);
    clone.ok(&[
        "handoff",
        "--reason",
        &text,
        "--next",
        &format!("{text} next"),
    ]);
    clone.ok(&["pickup"]);
    clone.git(&["switch", "-q", "main"]);
    clone.git(&["branch", "-D", &token]);
    for repo in [&clone, &world.remote()] {
        assert!(
            !format!("{}{}", repo.all_objects(), repo.refs())
                .to_lowercase()
                .contains(&word.to_lowercase())
        );
    }
    clone.ok(&["validate"]);
}

#[test]
fn local_values_become_labels_and_look_alikes_stay() {
    let world = World::new();
    let clone = sender(&world);
    let harmless = "/api/users returns 500 in config/settings.local of task-queue-manager-service, \
         tokenizer at 5086d91f0c3b4a7e9d2c1b0a5086d91f0c3b4a7e";
    clone
        .ok(&["capture", "--note", harmless])
        .never_says("Screened");
    let paths = format!(
        "see {}/src/tide.rs and /home/someone/notes.txt",
        clone.path.display()
    );
    clone
        .ok(&["capture", "--note", &paths])
        .says("made relative")
        .says("local path");
    assert_eq!(
        each(&clone.json(&["show"])["notes"], "text"),
        [harmless, "see src/tide.rs and [local path]"]
    );
    clone
        .write("db.internal", "a file, not a host")
        .ok(&["capture", "--artifact", "db.internal"]);
    clone.ok(&["audit"]);
}

#[test]
fn a_file_with_a_secret_is_withheld_whole_and_named_on_both_sides() {
    let world = World::new();
    let clone = sender(&world);
    let tokens = [1, 2, 3, 4].map(made_up_token);
    clone
        .write("README.md", &format!("# Tides\n{}\n", tokens[0]))
        .write(".env", &format!("KEY={}\n", tokens[1]));
    clone
        .write("staged.txt", &tokens[2])
        .git(&["add", "staged.txt"]);
    clone
        .write("staged.txt", "clean on disk")
        .write(&tokens[3], "a secret name")
        .write("fine.txt", "fine");
    let work = clone.work();
    clone
        .run(&["handoff"])
        .exits(3)
        .says("Withheld: .env holds a secret")
        .says("Withheld: README.md")
        .says("Withheld: staged.txt");
    assert_eq!(clone.work(), work);
    assert!(
        tokens
            .iter()
            .all(|token| !world.remote().all_objects().contains(token))
    );
    let other = world.clone("other");
    other.ok(&["pickup"]).says("Withheld: .env");
    assert_eq!(other.git(&["status", "--short"]), "?? fine.txt");
    clone
        .run(&["handoff", "--allow", ".env"])
        .exits(3)
        .never_says("Withheld: .env");
    assert!(receiver(&world, "third").read(".env").contains(&tokens[1]));
}

#[test]
fn a_secret_in_an_unpushed_commit_keeps_the_snapshot_back() {
    let token = made_up_token(5);
    for script in [
        format!(
            "echo {token} > key; git add key; git commit -qm Add; git rm -q key; git commit -qm \
             Remove"
        ),
        format!("git commit -q --allow-empty -m {token}; git commit -q --allow-empty -m Next"),
    ] {
        let world = World::new();
        let clone = sender(&world);
        clone.sh(&script);
        let commit = clone.git(&["rev-parse", "--short=12", "HEAD^"]);
        clone
            .write("new.txt", "work")
            .run(&["handoff"])
            .exits(3)
            .says(&format!("commit {commit} holds a secret"))
            .never_says(&token);
        clone.sh("git push -q origin main; git continuity sync");
        assert!(!world.remote().all_objects().contains(&token));
        world
            .clone("other")
            .ok(&["pickup"])
            .says("Accept comma decimals")
            .says(&commit);
        clone.ok(&["handoff", "--allow", &commit]);
        assert_eq!(receiver(&world, "third").work(), clone.work());
    }
}

#[test]
fn a_secret_that_is_published_already_holds_nothing_back() {
    let world = World::new();
    let clone = sender(&world);
    clone
        .write("fixture.txt", &format!("{}\n", made_up_token(6)))
        .commit("Add a fixture");
    clone.sh(
        "git push -q origin feature; echo more >> fixture.txt; git continuity handoff; git mv \
         fixture.txt moved.txt",
    );
    clone.ok(&["handoff"]);
}

#[test]
fn a_large_file_is_withheld_unread() {
    let world = World::new();
    let clone = sender(&world);
    clone.sh("truncate -s 200G huge.bin");
    clone
        .run(&["handoff"])
        .exits(3)
        .says("huge.bin is larger than the limit of 10 MiB");
    clone
        .run(&["handoff", "--allow", "huge.bin"])
        .exits(3)
        .says("limit of 100 MiB");
}

#[test]
fn a_commit_is_screened_when_the_remote_only_seems_to_have_it() {
    let token = made_up_token(7);
    for script in [
        "git push -q origin feature; git -C ../remote.git branch -qD feature; git -C \
         ../remote.git gc -q --prune=now",
        "git push -q origin feature:main; mv ../remote.git ../old.git; git init -q --bare \
         ../remote.git; git remote set-url origin ../remote.git",
        "git commit -q --allow-empty -m Next; git replace --graft HEAD origin/main",
    ] {
        let world = World::new();
        let clone = sender(&world);
        clone.write("key", &token).commit("Add");
        clone.sh(script);
        clone
            .write("new.txt", "work")
            .run(&["handoff"])
            .exits(3)
            .says("holds a secret");
        assert!(!world.remote().all_objects().contains(&token), "{script}");
    }
}

#[test]
fn session_ids_process_ids_and_merge_sources_stay_here() {
    let world = World::new();
    let session = "7f3c1d52-aaaa-4bbb-8ccc-0123456789ab";
    let clone = sender(&world).with_env("CODEX_THREAD_ID", session);
    clone
        .run_with_input(
            &["capture", "--input", "-"],
            r#"{"summary": "x", "kind": "k", "pid": 48213}"#,
        )
        .exits(0);
    clone.git(&["commit", "-q", "--allow-empty", "-m", "Here"]);
    clone.sh(
        "git merge -q --no-commit --no-ff $(git commit-tree -p HEAD^ -m There HEAD^{tree}) \
         -m 'Merge of /home/someone/clone'",
    );
    clone
        .write(&format!("{session}.txt"), "named")
        .write("notes.txt", session)
        .ok(&["check", "--", "true"]);
    clone
        .run(&["handoff"])
        .exits(3)
        .says("notes.txt holds a secret (session id)")
        .never_says(session);
    let objects = world.remote().all_objects();
    assert!(
        [session, ":48213", "/home/someone"]
            .iter()
            .all(|value| !objects.contains(value))
    );
}

#[test]
fn a_session_id_in_the_name_of_a_committed_file_stays_here() {
    let world = World::new();
    let session = "AbCdEfGhJkMnPqRsTuVw";
    let clone = sender(&world).with_env("CODEX_THREAD_ID", session);
    clone
        .write(&format!("logs/{session}.txt"), "named")
        .commit("Keep the log");
    clone
        .run(&["handoff"])
        .exits(3)
        .says("holds a secret (session id) in logs/")
        .never_says(session);
    assert!(!world.remote().all_objects().contains(session));
}
