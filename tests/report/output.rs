//! Where the page goes.

use crate::support::World;

#[test]
fn by_default_it_changes_neither_the_work_nor_the_task() {
    let world = World::new();
    let repo = world.clone("laptop");
    repo.ok(&["init", "Tides"]);
    repo.ok(&["capture", "--criterion", "It works"]);
    repo.write("new.txt", "new\n")
        .ok(&["check", "--for", "c1", "--", "true"]);
    let state = || {
        (
            repo.work(),
            repo.refs(),
            repo.git(&["count-objects"]),
            repo.git(&["status", "-s", "--ignored"]),
        )
    };
    let before = state();

    let printed = repo.inside("src").ok(&["report"]);
    assert!(
        repo.read(printed.stdout.trim_end())
            .starts_with("<!doctype html>")
    );
    assert_eq!(printed.stderr, "");
    assert_eq!(state(), before);
    assert_eq!(repo.json(&["status"])["criteria"][0]["state"], "verified");
}

#[test]
fn a_named_file_is_written_with_a_warning_if_it_counts_as_work() {
    let world = World::new();
    let repo = world.clone("laptop");
    repo.ok(&["init", "Tides"]);
    repo.ok(&["report", "--output", "../outside.html"])
        .never_says("counts as a change");
    let written = repo
        .ok(&["report", "--json", "--output", "pages/tides.html"])
        .says("counts as a change")
        .json();
    assert_eq!(written["task"], "tides");
    assert_eq!(written["path"], "pages/tides.html");
    assert_eq!(written["bytes"], repo.read("pages/tides.html").len());
    assert!(
        repo.json(&["report", "--output", "-"])["html"]
            .as_str()
            .unwrap()
            .contains("<title>Tides</title>")
    );
    repo.run(&["report", "--output", "README.md/page.html"])
        .exits(1)
        .says("README.md/page.html");
}

#[test]
fn it_needs_a_task_but_not_an_open_one() {
    let world = World::new();
    let repo = world.clone("laptop");
    repo.run(&["report"]).exits(1).says("no current task");
    repo.ok(&["init", "Tides"]);
    repo.ok(&["close"]);
    repo.ok(&["report", "--task", "tides", "--output", "-"])
        .says(">closed</span>");
}
