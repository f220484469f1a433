//! Thousands of untracked files, and more withheld paths than can be named.

use crate::support::{Repo, World};
use crate::{autosaves, covers, end_turn, git_directory_size, pick_up, sender, withheld};

/// Untracked files in packages of a hundred, all with the same content.
fn install(repo: &Repo, folder: &str, files: usize) {
    for number in 0..files {
        let path = format!("{folder}/p{}/f{}.js", number / 100, number % 100);
        repo.write(&path, "module\n");
    }
}

#[test]
fn a_forgotten_dependency_folder_is_left_out_and_the_real_work_arrives() {
    let world = World::new();
    let ana = sender(&world);
    install(&ana, "node_modules", 5_100);
    install(&ana, "vendor", 30);
    ana.write("src/new.js", "new\n")
        .write("README.md", "real work\n");

    end_turn(&ana);
    let saved = autosaves(&ana)[0]["files"].to_string();
    assert!(saved.contains("src/new.js") && saved.contains("README.md"));
    assert!(!saved.contains("node_modules"));

    let handoff = ana.run(&["--json", "handoff"]).exits(3).json();
    assert_eq!(withheld(&handoff), ["node_modules"]);
    let ben = world.clone("ben");
    pick_up(&ben).says("node_modules");
    assert_eq!(ben.read("src/new.js"), "new\n");
    assert_eq!(ben.read("README.md"), "real work\n");
    assert!(ben.has("vendor/p0/f29.js") && !ben.has("node_modules"));

    ana.write("README.md", "lost\n")
        .ok(&["restore", "autosave"]);
    assert_eq!(ana.read("README.md"), "real work\n");
    assert!(ana.has("node_modules/p50/f99.js"));
}

#[test]
fn only_the_largest_folders_are_left_out_and_allow_sends_one_anyway() {
    let world = World::new();
    let ana = sender(&world);
    install(&ana, "src/generated", 4_900);
    install(&ana, "samples", 200);
    ana.write("src/new.js", "new\n");
    let handoff = ana.run(&["--json", "handoff"]).exits(3).json();
    assert_eq!(withheld(&handoff), ["src/generated"]);
    assert_eq!(handoff["files"].as_array().unwrap().len(), 201);

    let handoff = ana.json(&["handoff", "--allow", "src/generated"]);
    assert!(withheld(&handoff).is_empty());
    let untracked = format!("{}^3", handoff["snapshot"].as_str().unwrap());
    let sent = world.remote().git(&["ls-tree", "-r", &untracked]);
    assert_eq!(sent.lines().count(), 5_101);
}

#[test]
fn a_turn_neither_reads_nor_stores_a_folder_that_is_left_out() {
    let world = World::new();
    let ana = sender(&world);
    install(&ana, "node_modules", 5_100);
    ana.git(&["config", "filter.watch.clean", "echo %f >>../read; cat"]);
    ana.write(".git/info/attributes", "f0.js filter=watch\n")
        .write("../read", "");
    let size = git_directory_size(&ana);
    for turn in 0..3 {
        end_turn(ana.write("README.md", &format!("turn {turn}\n")));
    }
    assert_eq!(autosaves(&ana).len(), 3);
    assert_eq!(ana.read("../read"), "");
    assert!(git_directory_size(&ana) < size + 100_000);
}

#[test]
fn past_200_withheld_paths_folders_are_named_and_nothing_in_them_is_deleted() {
    for folders in [["data/", "data/"], ["data/", "more/deep/"], ["", ""]] {
        let world = World::new();
        let ana = sender(&world);
        let paths: Vec<_> = (0..260)
            .map(|number| format!("{}{number:03}.csv", folders[number % 2]))
            .collect();
        for path in &paths {
            ana.write(path, "small\n");
        }
        ana.ok(&["handoff"]);
        let ben = world.clone("ben");
        ben.ok(&["pickup"]);

        ana.git(&["config", "continuity.maxFileSize", "1k"]);
        for path in &paths {
            ana.write(path, &"large\n".repeat(200));
        }
        ana.write("README.md", "real work\n");
        let handoff = ana.run(&["--json", "handoff"]).exits(3).json();
        let named = withheld(&handoff);
        assert!(named.len() < 210, "{folders:?}: {}", named.len());
        assert_eq!(named.contains(&"."), folders[0].is_empty(), "{folders:?}");
        pick_up(&ben);
        assert_eq!(ben.read("README.md"), "real work\n");
        for path in &paths {
            assert!(covers(&named, path), "{path} is not named");
            assert_eq!(ben.read(path), "small\n");
        }
    }
}

#[test]
fn forgotten_folders_inside_the_sources_leave_the_work_there_alone() {
    let world = World::new();
    let ana = sender(&world);
    install(&ana, "src/node_modules", 2_700);
    install(&ana, "src/.venv", 2_600);
    ana.write("src/new.js", "new\n");
    let handoff = ana.run(&["--json", "handoff"]).exits(3).json();
    assert_eq!(withheld(&handoff), ["src/node_modules"]);
    assert!(handoff["files"].to_string().contains("src/new.js"));
}

#[test]
fn a_large_folder_that_was_moved_arrives_whole() {
    let world = World::new();
    let ana = sender(&world);
    install(&ana, "lib", 5_100);
    ana.commit("Add the library");
    ana.sh("mv lib pkg");
    ana.ok(&["handoff"]);
    let ben = world.clone("ben");
    ben.ok(&["pickup"]);
    assert!(ben.has("pkg/p50/f99.js") && !ben.has("lib"));
}
