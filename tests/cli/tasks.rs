use crate::support::World;
use crate::{each, sender};
use serde_json::json;

#[test]
fn the_id_is_the_hash_of_the_stored_blob_and_the_same_everywhere() {
    let ids: Vec<_> = ["one", "other"]
        .map(|name| {
            let world = World::empty();
            world.at("").git(&["init", "-q", name]);
            let clone = world.at(name);
            clone
                .ok(&["init", "Accept comma decimals in tide heights"])
                .snapshot("init_without_a_remote");
            let id = clone.json(&[
                "capture",
                "--criterion",
                "1,5 parses",
                "--decision",
                "Keep it",
            ])["checkpoint_id"]
                .clone();
            let hash = clone.sh(
                "git show refs/continuity/tasks/accept-comma-decimals:checkpoint.json | sha256sum",
            );
            assert_eq!(id, hash[..64]);
            id
        })
        .into();
    assert_eq!(ids[0], ids[1]);
}

#[test]
fn repeating_a_command_moves_no_ref() {
    let world = World::new();
    let clone = sender(&world);
    clone.write("new.txt", "work\n");
    let commands: [&[&str]; 7] = [
        &["init", "--task", "tides", "Accept comma decimals"],
        &[
            "capture",
            "--criterion",
            "parses",
            "--item",
            "signs",
            "--evidence",
            "seen",
            "--next",
            "go on",
            "--summary",
            "s",
        ],
        &["check", "--for", "c1", "--", "sh", "-c", "date +%N"],
        &["handoff", "--reason", "limit"],
        &["pickup"],
        &["sync"],
        &["close", "--abandon"],
    ];
    for command in commands {
        clone.ok(command);
        let refs = clone.refs();
        clone.ok(command);
        assert_eq!(clone.refs(), refs, "{command:?}");
    }
}

#[test]
fn reports_write_nothing() {
    let world = World::new();
    let clone = sender(&world);
    clone
        .write("new.txt", "work\n")
        .ok(&["check", "--", "true"]);
    clone.write("new.txt", "more work\n");
    let listing = || world.at("").sh("find . -printf '%p %s %T@\\n' | sort");
    let before = listing();
    for command in [
        &["status"][..],
        &[],
        &["list"],
        &["log"],
        &["show"],
        &["diff"],
        &["validate"],
        &["restore"],
        &["handoff", "--dry-run"],
    ] {
        clone.ok(command);
        clone.json(command);
    }
    assert_eq!(listing(), before);
}

#[test]
fn entries_can_be_edited_and_removed_and_handles_are_never_reused() {
    let world = World::new();
    let clone = sender(&world);
    clone.ok(&[
        "capture",
        "--note",
        "first",
        "--note",
        "second; with: separators, -- and = signs",
    ]);
    let id = clone.json(&["show"])["notes"][0]["id"].clone();
    clone.ok(&["capture", "--edit", "n1", "reworded", "--remove", "n2"]);
    clone.ok(&["capture", "--note", "first"]);
    let notes = &clone.json(&["show"])["notes"];
    assert_eq!(each(notes, "handle"), ["n1", "n3"]);
    assert_eq!(each(notes, "text"), ["reworded", "first"]);
    assert_eq!(notes[0]["id"], id);
    assert_eq!(notes[0]["by"], "codex");
    clone
        .run(&["capture", "--remove", "n2"])
        .exits(1)
        .says("no entry \"n2\"");
}

#[test]
fn bad_input_names_its_cause_and_changes_nothing() {
    let world = World::new();
    let clone = sender(&world);
    let refs = clone.refs();
    let deep = format!(
        "{{\"evidence\":[{{\"text\":\"x\",\"deep\":{}1{}}}]}}",
        "[".repeat(50),
        "]".repeat(50)
    );
    for (input, cause) in [
        ("{", "not valid JSON"),
        ("", "it is empty"),
        ("```json\n{}\n```", "code fence"),
        ("{\"nxet\": \"x\"}", "unknown field `nxet`"),
        ("{\"notes\": [\"fine\", \" \"]}", "cannot be blank"),
        ("{\"notes\": [3]}", "a string or an object"),
        (
            "{\"artifacts\": [\"../outside\"]}",
            "not a path inside the repository",
        ),
        (
            "{\"items\": [{\"text\": \"x\", \"state\": \"nearly\"}]}",
            "unknown variant `nearly`",
        ),
        (
            "{\"artifacts\": [{\"path\": \"a\", \"digest\": \"0\"}]}",
            "no field \"digest\"",
        ),
        (&deep, "nests deeper"),
        (&" ".repeat(5 << 20), "larger than the limit"),
    ] {
        clone
            .run_with_input(&["capture", "--input", "-"], input)
            .exits(1)
            .says(cause);
    }
    clone
        .run_with_input(&["capture", "--input", "-"], b"\xff\xfe{\0}\0")
        .exits(1)
        .says("not UTF-8");
    clone
        .run(&["capture", "--note", "kept out", "--done", "i9"])
        .exits(1);
    clone
        .run(&["capture", "--objective", &"long ".repeat(8000)])
        .exits(1)
        .says("trim the objective");
    clone
        .run(&["init", "--task", "Not/Valid", "x"])
        .exits(2)
        .says("not a valid task name");
    clone
        .run(&["init", "--task", "tides", "Something else"])
        .exits(1)
        .says("already a task");
    clone
        .run(&["init", "--remote", "nowhere", "Another"])
        .exits(1)
        .says("no remote called nowhere");
    assert_eq!(clone.refs(), refs);
    assert_eq!(
        clone.run(&["--json", "switch", "nothing"]).exits(1).json()["error"]["kind"],
        "refused"
    );
    world
        .at("home")
        .run(&["init", "x"])
        .exits(1)
        .says("git repository");
}

#[test]
fn input_gives_the_same_checkpoint_however_it_was_saved() {
    let world = World::new();
    let clean = "{\n\"summary\": \"two\\nlines\",\n\"notes\": [\"café\"]\n}";
    let saved = format!(
        "\u{feff}\r\n\r\n{}\r\n\r\n",
        clean.replace('\n', "\r\n").replace("\\n", "\\r\\n")
    );
    let ids = [("one", clean), ("other", &saved)].map(|(name, input)| {
        let clone = world.clone(name);
        clone.ok(&["init", "Tides"]);
        clone
            .run_with_input(&["capture", "--json", "--input", "-"], input)
            .exits(0)
            .json()["checkpoint_id"]
            .clone()
    });
    assert_eq!(ids[0], ids[1]);
}

#[test]
fn evidence_keeps_its_extra_keys_and_large_numbers() {
    let world = World::new();
    let clone = sender(&world);
    let input = r#"[{"summary": "seen", "ratio": 1.0, "big": 1e21, "count": 9007199254740993}, "a bare string"]"#;
    clone
        .run_with_input(&["capture", "--input", "-"], input)
        .exits(0);
    let refs = clone.refs();
    clone
        .run_with_input(&["capture", "--input", "-"], input)
        .exits(0)
        .says("already");
    assert_eq!(clone.refs(), refs);
    assert_eq!(
        clone.json(&["show"])["evidence"][0]["extra"],
        json!({"ratio": 1, "big": 1e21, "count": "9007199254740993"})
    );
}

#[test]
fn init_leaves_the_index_alone_and_twice_wipes_nothing() {
    let world = World::new();
    let clone = world.clone("clone");
    clone.write("staged.txt", "x").git(&["add", "staged.txt"]);
    let work = clone.work();
    clone
        .ok(&["init", "Tides"])
        .says("Anyone who can read origin");
    clone.ok(&["capture", "--note", "kept"]);
    clone
        .ok(&["init", "Tides"])
        .says("Back on tides")
        .never_says("Installed");
    assert_eq!(each(&clone.json(&["show"])["notes"], "text"), ["kept"]);
    assert_eq!(clone.work(), work);
}

#[test]
fn tasks_are_listed_switched_and_closed() {
    let world = World::new();
    let clone = sender(&world);
    clone.ok(&["init", "Accept comma separators"]);
    clone
        .ok(&["init", "Accept comma separators in dates"])
        .says("Started accept-comma-separators-");
    assert_eq!(clone.json(&["list"]).as_array().unwrap().len(), 3);
    clone
        .run(&["switch", "accept"])
        .exits(1)
        .says("several tasks");
    clone
        .ok(&["switch", "comma", "decimals"])
        .says("Now on tides");
    assert_eq!(clone.json(&["close"])["status"], "closed");
    assert!(!each(&clone.json(&["list"]), "task").contains(&"tides".into()));
    assert!(each(&clone.json(&["list", "--all"]), "task").contains(&"tides".into()));
    clone
        .run(&["capture", "--note", "late"])
        .exits(1)
        .says("--reopen");
    clone.ok(&["capture", "--reopen"]);
    assert_eq!(clone.json(&["status"])["status"], "open");
}

#[test]
fn diff_shows_words_and_restore_brings_a_state_back() {
    let world = World::new();
    let clone = sender(&world);
    let first =
        clone.json(&["capture", "--next", "Handle a plus sign", "--note", "kept"])["checkpoint_id"]
            .clone();
    clone.ok(&[
        "capture",
        "--next",
        "Handle a minus sign",
        "--remove",
        "n1",
        "--note",
        "later",
    ]);
    clone.ok(&["diff"]).snapshot("diff");
    clone.ok(&["restore", &first.as_str().unwrap()[..8]]);
    clone.ok(&["capture", "--note", "newest"]);
    let shown = clone.json(&["show"]);
    assert_eq!(shown["next_action"], "Handle a plus sign");
    assert_eq!(each(&shown["notes"], "handle"), ["n1", "n3"]);
    assert_eq!(clone.json(&["log"]).as_array().unwrap().len(), 5);
    assert_eq!(
        clone.json(&["show", "~2"])["next_action"],
        "Handle a minus sign"
    );
}

#[test]
fn without_an_identity_commits_get_a_neutral_one() {
    let world = World::new();
    let clone = world.clone("clone");
    clone.sh("unset GIT_AUTHOR_NAME GIT_AUTHOR_EMAIL GIT_COMMITTER_NAME \
             GIT_COMMITTER_EMAIL; git continuity init Tides");
    assert_eq!(
        clone.git(&["log", "--format=%ae %ce", "refs/continuity/tasks/tides"]),
        "continuity@invalid continuity@invalid"
    );
}

#[test]
fn a_long_brief_gives_way_and_says_where_the_rest_is() {
    let world = World::new();
    let clone = sender(&world);
    let decisions: Vec<_> = (0..400)
        .map(|number| format!("decision {number} {}", "x".repeat(300)))
        .collect();
    clone
        .run_with_input(
            &["capture", "--input", "-"],
            json!({"decisions": decisions, "next": "Go on"}).to_string(),
        )
        .exits(0);
    clone
        .ok(&["status"])
        .says("388 entries left out or shortened: git continuity show")
        .says("decision 399");
    clone.ok(&["show"]).says("decision 0 ");
    let context = clone.json(&["handoff"])["context"].clone();
    assert!(
        (30_000..=32_768).contains(&context.to_string().len()),
        "{}",
        context.to_string().len()
    );
    assert_eq!(context["next_action"], "Go on");
    assert!(
        clone
            .git(&["show", "refs/continuity/tasks/tides:handoff.md"])
            .len()
            < 32_768
    );
}

#[test]
fn many_tasks_are_all_listed_and_a_damaged_one_is_named() {
    let world = World::new();
    let clone = sender(&world);
    clone.sh(
        "for n in $(seq 100); do echo create refs/continuity/tasks/copy$n \
         refs/continuity/tasks/tides; done | git update-ref --stdin",
    );
    clone.git(&["update-ref", "refs/continuity/tasks/damaged", "HEAD"]);
    assert_eq!(
        clone
            .ok(&["list"])
            .says("Skipped task damaged")
            .stdout
            .lines()
            .count(),
        101
    );
}

#[test]
fn commits_take_their_author_and_date_as_git_does() {
    let world = World::new();
    let clone = world
        .clone("clone")
        .with_env("GIT_AUTHOR_DATE", "2026-03-04T05:06:07+02:00");
    clone.sh(
        "unset GIT_COMMITTER_NAME; git config user.name 'From config'; git commit -q \
         --allow-empty -m x; git continuity init Tides",
    );
    let identity = |commit| clone.git(&["show", "-s", "--format=%an %ae %ai %cn %ce", commit]);
    assert_eq!(identity("refs/continuity/tasks/tides"), identity("HEAD"));
}
