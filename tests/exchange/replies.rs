use crate::support::{World, made_up_token};
use crate::*;

const REPLY: &str = "From: web agent

## Summary
Verified: all tests pass.

## Next steps
- Update the manual

## Decisions
- Accept a Unicode minus

## Questions
None.

## Blockers
- No sample from the harbour gauge

## Tasks
- [x] i1 Minus sign
- [ ] Document it
";

/// A laptop that has sent a package, and an agent with only git that has cloned it.
fn handed_to_agent(world: &World) -> (Repo, Repo) {
    accept_only_feature(world);
    let laptop = laptop_at_work(world);
    send_package(&laptop, "lunch");
    (laptop, world.clone_with("agent", &["--branch", "feature"]))
}

fn answer(agent: &Repo, reply: &str) {
    agent
        .write(&format!("{PACKAGE}/reply.md"), reply)
        .commit("Answer");
    agent.git(&["push", "-q"]);
}

#[test]
fn an_agent_with_only_git_applies_the_edits_and_its_reply_is_taken_in_once_as_claimed() {
    let world = World::new();
    let token = made_up_token(3);
    let (laptop, agent) = handed_to_agent(&world);
    let document = agent.read(&format!("{PACKAGE}/handoff.md"));
    agent.sh(document
        .lines()
        .find(|line| line.contains("git apply"))
        .unwrap());
    assert_eq!(
        agent.sh("cksum src/* notes/* gauge.bin README.md"),
        laptop.sh("cksum src/* notes/* gauge.bin README.md")
    );
    agent.write(
        "src/tide.rs",
        &agent
            .read("src/tide.rs")
            .replace("by laptop", "by laptop, then the agent"),
    );
    answer(&agent, &format!("{REPLY}\n## Access\nI used {token}\n"));

    pick_up(&laptop).says("from web agent");
    assert_eq!(laptop.work(), agent.work());
    let checkpoint = laptop.json(&["show"]);
    assert_eq!(checkpoint["next_action"], "Update the manual");
    assert_eq!(checkpoint["objective"], "Accept comma decimals");
    assert!(!checkpoint.to_string().contains(&token));
    assert_eq!(column(&laptop, "evidence", "confidence"), ["claimed"]);
    assert_eq!(texts(&laptop, "items"), ["Minus sign", "Document it"]);
    assert_eq!(column(&laptop, "items", "state"), ["done", "pending"]);
    assert_eq!(column(&laptop, "decisions", "by"), ["codex", "web agent"]);
    assert_eq!(texts(&laptop, "questions"), ["Thousands separators?"]);
    assert_eq!(
        texts(&laptop, "blockers"),
        ["No sample from the harbour gauge"]
    );

    laptop.ok(&["capture", "--remove", "d2", "--next", "Ship it"]);
    let before = laptop.refs();
    pick_up(&laptop);
    assert_eq!(laptop.refs(), before);
    send_package(&laptop, "again");
    assert!(!laptop.has(&format!("{PACKAGE}/reply.md")));

    let late = world.clone_with("late", &["--branch", "feature"]);
    late.git(&["reset", "-q", "--hard", "HEAD~"]);
    pick_up(&late);
    assert_eq!(texts(&late, "decisions"), ["Keep the signature"]);
}

#[test]
fn a_reply_that_skipped_the_patch_costs_the_sender_no_edit_and_no_later_change() {
    let world = World::new();
    let (laptop, agent) = handed_to_agent(&world);
    answer(&agent, REPLY);
    laptop.ok(&["capture", "--next", "Ask the harbour master"]);
    let before = laptop.sh("cat src/tide.rs notes/*; git status --short");
    pick_up(&laptop).says("lack the handed-off edits");
    assert_eq!(
        laptop.sh("cat src/tide.rs notes/*; git status --short"),
        before
    );
    let conflicts = laptop.json(&["status"])["conflicts"].to_string();
    assert!(
        conflicts.contains("Ask the harbour master") && conflicts.contains("Update the manual"),
        "{conflicts}"
    );
}

#[test]
fn export_takes_in_a_reply_before_it_replaces_the_package() {
    let world = World::new();
    let laptop = laptop_at_work(&world);
    let reply = format!("{PACKAGE}/reply.md");
    laptop.ok(&["export"]);
    laptop
        .write(&reply, &[0xff, 0xfe, 0])
        .run(&["export"])
        .exits(1)
        .says("UTF-8");
    assert!(laptop.has(&reply));
    laptop.write(&reply, REPLY).ok(&["export"]);
    assert!(!laptop.has(&reply));
    assert!(
        laptop
            .read(&format!("{PACKAGE}/handoff.md"))
            .contains("Accept a Unicode minus")
    );
}
