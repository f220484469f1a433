use crate::support::{Repo, World};
use crate::well_kept;
use crate::{each, sender};

const SESSION: &str = "7f3c1d52-aaaa-4bbb-8ccc-0123456789ab";

fn in_codex(clone: &Repo) -> Repo {
    clone
        .with_env("CONTINUITY_TOOL", "")
        .with_env("CODEX_THREAD_ID", SESSION)
}

fn store(world: &World) -> String {
    world
        .at("home")
        .sh("ls $PWD/.config/git-continuity/lineage-*.json")
}

#[test]
fn a_session_id_is_kept_privately_and_shown_nowhere() {
    let world = World::new();
    let clone = in_codex(&well_kept(&world));
    let mention = format!("continues {SESSION}");
    for command in [
        &["lineage", "capture"][..],
        &["lineage", "capture"],
        &["capture", "--note", &mention],
        &["handoff"],
        &["pickup"],
        &["review"],
        &["lineage", "verify"],
        &["log"],
    ] {
        clone.ok(command).never_says(SESSION);
        clone
            .ok(&[&["--json"], command].concat())
            .never_says(SESSION);
    }
    let receipts = clone.json(&["lineage", "status"])["receipts"].clone();
    assert_eq!(
        each(&receipts, "relation"),
        ["source", "successor", "reviewer"]
    );
    assert_eq!(each(&receipts, "provider"), ["codex"; 3]);
    assert!(
        !clone.all_objects().contains(SESSION)
            && clone
                .sh(&format!("grep -rl {SESSION} . || true"))
                .is_empty()
    );
    assert_eq!(
        clone.sh(&format!(
            "stat -c %a {0}; grep -c {SESSION} {0}",
            store(&world)
        )),
        "600\n1"
    );
    assert_eq!(
        world
            .at("home")
            .sh("git init -q; git status --short .config"),
        ""
    );
    clone
        .with_env("CODEX_THREAD_ID", "another-session")
        .run(&["lineage", "verify"])
        .exits(1)
        .says("mismatch");
}

#[test]
fn an_id_comes_from_stdin_or_is_unavailable() {
    let world = World::new();
    let clone = sender(&world);
    clone
        .run(&["lineage", "capture"])
        .exits(1)
        .says("unavailable");
    clone.run(&["lineage", "capture", SESSION]).exits(2);
    let capture = [
        "lineage",
        "capture",
        "--provider",
        "gemini",
        "--relation",
        "reviewer",
        "--session-id-stdin",
    ];
    clone.run_with_input(&capture, "").exits(1);
    std::thread::scope(|scope| {
        for number in 0..8 {
            let clone = &clone;
            scope.spawn(move || {
                clone
                    .run_with_input(&capture, format!("{SESSION}{number}\r\n"))
                    .exits(0)
            });
        }
    });
    assert_eq!(
        each(
            &clone.json(&["lineage", "status", "--provider", "gemini"])["receipts"],
            "receipt"
        )
        .len(),
        8
    );
}

#[test]
fn an_exposed_store_is_refused_and_a_handoff_goes_on() {
    for (damage, cause) in [
        ("chmod 644 $0", "read by others"),
        ("mv $0 $0.real; ln -s $0.real $0", "symlink"),
    ] {
        let world = World::new();
        let clone = in_codex(&well_kept(&world));
        clone.ok(&["lineage", "capture"]);
        clone.sh(&damage.replace("$0", &store(&world)));
        clone.run(&["lineage", "capture"]).exits(1).says(cause);
        clone
            .ok(&["handoff", "--to", "gemini"])
            .says(cause)
            .says("works anyway");
    }
}

#[test]
fn a_ready_handoff_ends_with_one_launch_command() {
    let world = World::new();
    let plain = well_kept(&world);
    plain
        .ok(&["handoff", "--to", "claude-code"])
        .says("verified lineage")
        .says("works anyway");
    let clone = in_codex(&plain);
    let last_line = |clone: &Repo, arguments: &[&str]| {
        clone
            .ok(&[&["handoff", "--local"], arguments].concat())
            .stdout
            .lines()
            .last()
            .unwrap()
            .to_owned()
    };
    assert_eq!(
        last_line(&clone, &["--to", "claude-code"]),
        "claude \"$(cat .continuity/launch/claude.txt)\""
    );
    assert_eq!(clone.git(&["status", "--short"]), " M src/tide.rs");
    clone
        .ok(&["handoff", "--to", "codex", "--continue"])
        .says("imports no other tool's conversation:\ncodex resume --last \"$(cat");
    let command = last_line(&clone.inside("src"), &["--to", "gemini"]);
    let received = world
        .at("home")
        .sh(&format!("gemini() {{ printf '%s\\n' \"$2\"; }}; {command}"));
    assert_eq!(received + "\n", clone.ok(&["render"]).stdout);

    clone
        .write("README.md", "edited")
        .run(&["validate"])
        .exits(1)
        .says("launch prompt is void");
    clone.git(&["checkout", "README.md"]);
    clone
        .ok(&["capture", "--next", "Something else"])
        .says("launch prompt was removed");
    assert!(!clone.has(".continuity/launch/gemini.txt"));
}
