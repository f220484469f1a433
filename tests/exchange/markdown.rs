use crate::support::World;
use crate::*;

const EXPORT: [&str; 3] = ["export", "--markdown", "HANDOFF.md"];

#[test]
fn an_export_follows_the_task_and_keeps_the_kept_blocks() {
    let world = World::new();
    let repo = laptop_at_work(&world);
    repo.ok(&[
        "capture",
        "--note",
        "<!-- keep -->\n# Not a heading <script>",
    ]);
    repo.ok(&["check", "--for", "c1", "--", "true"]);
    repo.ok(&EXPORT).says("stale");
    let first = repo.read("HANDOFF.md");
    assert!(
        first.contains("- [ ] Minus sign") && first.contains("\\# Not a heading \\<script>"),
        "{first}"
    );
    repo.ok(&EXPORT).says("up to date");

    let kept = [
        "<!-- keep -->\nRing the harbour first.\n<!-- /keep -->",
        "<!-- keep -->\n## Mine\nTo the end",
    ];
    repo.write(
        "HANDOFF.md",
        &format!("{}\n{}{}", kept[0], first.replace('\n', "\r\n"), kept[1]),
    );
    repo.ok(&["capture", "--done", "i1"]);
    repo.ok(&EXPORT);
    let second = repo.read("HANDOFF.md");
    assert!(
        second.contains("- [x] Minus sign")
            && kept.iter().all(|block| second.matches(block).count() == 1),
        "{second}"
    );
    repo.ok(&EXPORT).says("up to date");
    let refs = repo.refs();
    repo.ok(&["import"]).says("is an export of");
    assert_eq!(repo.refs(), refs);
}

#[test]
fn what_a_person_wrote_is_never_overwritten() {
    let world = World::new();
    let repo = laptop_at_work(&world);
    repo.ok(&EXPORT);
    for own in [
        repo.read("HANDOFF.md") + "A line of mine\n",
        "# My notes\n".into(),
    ] {
        repo.write("HANDOFF.md", &own)
            .run(&EXPORT)
            .exits(1)
            .says("left alone");
        assert_eq!(repo.read("HANDOFF.md"), own);
    }
}
