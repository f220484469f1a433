//! Filters, attributes and ignore rules apply as they do in git, wherever they are set.

use crate::support::{Repo, World};
use crate::{end_turn, git_is_at_least, publish, sender, with_wrapped_git, withheld};

/// A sender whose `*.sec` files must pass the filter `vault`, which has no command yet.
fn with_required_filter(world: &World) -> Repo {
    let ana = sender(world);
    publish(ana.write(".gitattributes", "*.sec filter=vault\n"));
    ana.git(&["config", "filter.vault.required", "true"]);
    ana.git(&["config", "filter.vault.smudge", "cat"]);
    ana
}

#[test]
fn what_a_required_filter_does_not_clean_is_withheld() {
    for (key, command) in [
        ("smudge", "cat"),
        ("clean", "false"),
        ("clean", "cat; false"),
        ("clean", "no-such-filter"),
        ("process", "no-such-filter"),
    ] {
        let world = World::new();
        let ana = with_required_filter(&world);
        ana.git(&["config", &format!("filter.vault.{key}"), command]);
        ana.write("plan.sec", "PLAINTEXT\n")
            .write("README.md", "real work\n");
        let handoff = ana.run(&["--json", "handoff"]).exits(3).json();
        assert_eq!(withheld(&handoff), ["plan.sec"], "{key} = {command}");
        let sent = world.remote().all_objects();
        assert!(!sent.contains("PLAINTEXT"), "{key} = {command}");
        assert!(sent.contains("real work"), "{key} = {command}");
    }
}

#[test]
fn a_filter_applies_wherever_its_attribute_is_set() {
    let out_of_the_tree = "cp .gitattributes ../rules; git rm -q .gitattributes";
    for (since, script) in [
        (0, "mv ../rules .git/info/attributes"),
        (0, "git config core.attributesFile \"$PWD/../rules\""),
        (
            0,
            "mkdir -p ~/.config/git; mv ../rules ~/.config/git/attributes",
        ),
        (0, "git reset -q"),
        (43, "git config attr.tree HEAD"),
    ] {
        let world = World::new();
        let ana = with_required_filter(&world);
        if !git_is_at_least(&ana, since) {
            continue;
        }
        ana.git(&["config", "filter.vault.clean", "tr A-Z N-ZA-M"]);
        ana.sh(&format!("{out_of_the_tree}; {script}"));
        ana.write("plan.sec", "PLAINTEXT\n").ok(&["handoff"]);
        let sent = world.remote().all_objects();
        assert!(!sent.contains("PLAINTEXT"), "{script}");
        assert!(sent.contains("CYNVAGRKG"), "{script}");
    }
}

#[test]
fn the_system_configuration_is_the_one_that_this_git_reads() {
    let world = World::new();
    let root = world.root.display();
    world.at("").write("prefix/ignore", "*.local\n").write(
        "prefix/gitconfig",
        &format!("[core]\nexcludesFile = {root}/prefix/ignore\n"),
    );
    // Like a git that was built for another prefix, it alone knows where that file is.
    let script =
        format!("export GIT_CONFIG_NOSYSTEM=0 GIT_CONFIG_SYSTEM='{root}/prefix/gitconfig'");
    let ana = with_wrapped_git(&world, &sender(&world), &script);
    ana.write("notes.local", "for my eyes\n")
        .write("new.txt", "real work\n");
    assert_eq!(ana.sh("git status --short"), "?? new.txt");
    assert_eq!(
        ana.json(&["handoff"])["files"],
        serde_json::json!(["new.txt"])
    );
    assert!(!world.remote().all_objects().contains("for my eyes"));
}

/// A sender whose notebooks lose their output when git stores them.
fn with_lossy_filter(world: &World) -> Repo {
    let ana = sender(world);
    ana.git(&["config", "--global", "filter.strip.clean", "sed /^out/d"]);
    ana.write(".gitattributes", "*.nb filter=strip\n");
    publish(ana.write("tracked.nb", "code\n"));
    ana
}

#[track_caller]
fn assert_copied(repo: &Repo, content: &str) {
    let copies = repo.sh("find .git/continuity/overwritten -type f");
    assert!(
        copies.lines().any(|copy| repo.read(copy) == content),
        "{content:?} is in none of: {copies}"
    );
}

#[test]
fn a_pickup_copies_bytes_that_a_filter_hides_before_it_replaces_or_deletes_them() {
    for (path, script) in [
        ("new.nb", "echo more >>new.nb"),
        ("new.nb", "rm new.nb"),
        ("tracked.nb", "echo more >>tracked.nb"),
        ("tracked.nb", "git rm -q tracked.nb"),
    ] {
        let world = World::new();
        let ana = with_lossy_filter(&world);
        ana.write("new.nb", "code\n").ok(&["handoff"]);
        let with_output = "code\nout: three hours of computing\n";
        ana.write(path, with_output);
        let ben = world.clone("ben");
        ben.ok(&["pickup"]);
        ben.sh(script);
        ben.ok(&["handoff"]);
        ana.ok(&["pickup"]).says("continuity/overwritten");
        assert_eq!(ana.sh("tail *.nb"), ben.sh("tail *.nb"), "{script}");
        assert_copied(&ana, with_output);
    }
}

#[test]
fn a_restore_copies_bytes_that_a_filter_hides() {
    let world = World::new();
    let ana = with_lossy_filter(&world);
    end_turn(ana.write("tracked.nb", "earlier code\n"));
    let with_output = "later code\nout: three hours of computing\n";
    ana.write("tracked.nb", with_output)
        .ok(&["restore", "autosave"])
        .says("continuity/overwritten");
    assert_eq!(ana.read("tracked.nb"), "earlier code\n");
    assert_copied(&ana, with_output);
}

#[test]
fn nothing_is_copied_where_a_filter_hides_nothing() {
    let world = World::new();
    let ana = with_lossy_filter(&world);
    ana.write("tracked.nb", "more code\n").ok(&["handoff"]);
    let ben = world.clone("ben");
    ben.ok(&["pickup"]).never_says("overwritten");
    assert_eq!(ben.read("tracked.nb"), "more code\n");
    assert_eq!(ben.sh("find .git -path '*/overwritten/*' -type f"), "");
}
