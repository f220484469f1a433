use crate::support::{Output, Repo, World};
use serde_json::{Value, json};

const LOCAL: &str = ".claude/settings.local.json";
const OWN: &str = "printf '%s|' \"it's $((1 + 1))\"; cat # mine";
const INPUT: &str = r#"{"session_id":"one-session","context_window":{"used_percentage":96}}"#;

fn own_settings() -> String {
    json!({"statusLine": {"type": "command", "command": OWN, "padding": 1}}).to_string()
}

fn shown(repo: &Repo) -> String {
    let settings: Value = serde_json::from_str(&repo.read(LOCAL)).unwrap();
    let command = settings["statusLine"]["command"].as_str().unwrap();
    Output::of(
        repo.command("/bin/sh").args(["-c", command]),
        Some(INPUT.as_bytes()),
    )
    .exits(0)
    .both()
}

#[test]
fn an_existing_status_line_is_wrapped_and_restored() {
    let world = World::new();
    let repo = world.clone("ada");
    repo.write(LOCAL, &own_settings())
        .ok(&["install", "claude-code"]);
    assert_eq!(
        shown(&repo.with_env("PATH", "/usr/bin:/bin")),
        format!("it's 2|{INPUT}"),
        "without the binary"
    );
    repo.ok(&["check-threshold"]);
    assert_eq!(shown(&repo), format!("it's 2|{INPUT}"));
    repo.run(&["check-threshold"])
        .exits(2)
        .says("96% of the claude-code context window");

    repo.ok(&["auto", "on", "--at", "80"]).says("at 80%");
    repo.ok(&["auto", "off"]);
    assert_eq!(repo.read(LOCAL), own_settings());
    repo.ok(&["install", "claude-code"]);
    assert_eq!(
        (repo.read(LOCAL), &repo.json(&["auto", "status"])["mode"]),
        (own_settings(), &json!("off"))
    );
}

#[test]
fn one_from_broader_settings_is_still_shown_and_never_edited() {
    let world = World::new();
    let repo = world.clone("ada");
    repo.write("../home/.claude/settings.json", &own_settings())
        .ok(&["install", "claude-code"]);
    assert_eq!(shown(&repo), format!("it's 2|{INPUT}"));
    repo.ok(&["auto", "off"]);
    assert!(!repo.has(LOCAL));
    assert_eq!(repo.read("../home/.claude/settings.json"), own_settings());
}

#[test]
fn with_none_before_nothing_is_shown() {
    let world = World::new();
    let repo = world.clone("ada");
    repo.ok(&["install", "claude-code"]);
    assert_eq!(shown(&repo), "");
    assert_eq!(
        repo.json(&["auto", "status"])["signals"][0]["used_percent"],
        96.0
    );
}
