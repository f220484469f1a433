//! Whatever state the sender's worktree is in, the receiver's ends up the same.

use crate::support::{Repo, World};
use crate::{receiver, sender};

fn assert_travels(world: &World, clone: &Repo, name: &str) {
    let work = clone.work();
    let stash = clone.git(&["stash", "list"]);
    let branches = world.remote().git(&["branch", "-v"]);
    let index = clone.sh("cksum .git/index 2>/dev/null || true");
    clone.ok(&["handoff"]);
    assert_eq!(clone.sh("cksum .git/index 2>/dev/null || true"), index);
    assert_eq!(
        (clone.work(), clone.git(&["stash", "list"])),
        (work.clone(), stash),
        "the sender's work is untouched"
    );
    assert_eq!(
        world.remote().git(&["branch", "-v"]),
        branches,
        "no branch is pushed"
    );
    let other = receiver(world, name);
    assert_eq!(other.work(), work);
    assert_eq!(other.json(&["status"])["phase"], "resume");
    other.fsck();
}

macro_rules! travels {
    ($($name:ident: $script:literal,)*) => {$(
        #[test]
        fn $name() {
            let world = World::new();
            let clone = sender(&world);
            clone.sh($script);
            assert_travels(&world, &clone, "receiver");
        }
    )*};
}

travels! {
    nothing_at_all: "true",
    staged_against_unstaged: "echo a >> README.md; git add README.md; echo b >> README.md; echo c >> src/tide.rs",
    content_only_in_the_index: "echo a > new; git add new; rm new; echo b >> README.md; git add README.md; git \
         show HEAD:README.md > README.md",
    intent_to_add: "echo a > planned; : > empty; git add -N planned empty",
    untracked_binary_and_empty: "mkdir -p a/b; head -c 3000 /dev/urandom > a/b/blob; : > a/empty",
    symlinks: "ln -s nowhere dangling; ln -s src to-folder; git add to-folder; rm README.md; ln \
         -s src/tide.rs README.md",
    executable_bits: "chmod +x README.md; echo a > run; chmod +x run src/tide.rs; git add src/tide.rs",
    deletions: "rm README.md; git rm -q src/tide.rs",
    removed_from_the_index_only: "git rm -q --cached README.md",
    a_rename_with_an_edit: "git mv src/tide.rs src/height.rs; echo a >> src/height.rs",
    a_file_replaced_by_a_folder: "rm README.md; mkdir README.md; echo a > README.md/inside",
    a_folder_replaced_by_a_file: "git rm -rq src; echo a > src; git add src",
    a_folder_replaced_by_a_symlink: "mv src real; ln -s real src",
    a_staged_file_that_is_a_folder_on_disk: "echo a > both; git add both; rm both; mkdir both; echo b > both/inside",
    odd_names: "echo a > 'with space'; echo b > 'new\nline'; echo c > \"$(printf 'caf\\351')\"; \
         echo d > -rf; echo e > '\"quoted\" *'; git add -- new* -rf; git add -N caf*",
    an_ignored_file_that_was_added: "echo a > kept.log; git add -f kept.log",
    unpushed_commits: "echo a > one; git add one; git commit -qm one; git rm -q README.md; git commit \
         -qm two; echo b >> one",
    a_detached_head: "echo a > one; git add one; git commit -qm one; git switch -q --detach; echo b >> \
         one",
    with_a_stash_of_its_own: "echo a >> README.md; git stash -q; echo b >> README.md",
    line_endings: "echo '*.bat text eol=crlf' > .gitattributes; printf 'a\\r\\nb\\r\\n' > run.bat; \
         git add run.bat; printf 'c\\r\\n' >> run.bat; printf 'x\\r\\ny\\n' > mixed",
}

#[test]
fn an_unborn_branch() {
    let world = World::empty();
    world.at("").git(&["init", "-q", "--bare", "remote.git"]);
    let clone = sender(&world);
    clone.sh("echo a > staged; git add staged; echo b > untracked");
    assert_travels(&world, &clone, "receiver");
}

#[test]
fn filters_and_autocrlf_behave_as_in_git() {
    let world = World::new();
    let clone = sender(&world);
    clone.git(&["config", "--global", "filter.shout.clean", "tr A-Z a-z"]);
    clone.git(&["config", "--global", "filter.shout.smudge", "tr a-z A-Z"]);
    clone
        .write(".gitattributes", "*.loud filter=shout\n")
        .write("note.loud", "HELLO\n")
        .write("README.md", "one\ntwo\n");
    let snapshot = clone.json(&["handoff"])["snapshot"]
        .as_str()
        .unwrap()
        .to_owned();
    assert_eq!(
        clone.git(&["show", &format!("{snapshot}^3:note.loud")]),
        "hello"
    );
    let other = world.clone_with("other", &["-c", "core.autocrlf=true"]);
    other.ok(&["pickup"]);
    assert_eq!(other.read("README.md"), "one\r\ntwo\r\n");
    assert_eq!(other.read("note.loud").trim_end(), "HELLO");
    let mut as_sender = other.clone();
    for variable in [
        "AUTHOR_NAME",
        "AUTHOR_EMAIL",
        "COMMITTER_NAME",
        "COMMITTER_EMAIL",
    ] {
        let variable = format!("GIT_{variable}");
        as_sender = as_sender.with_env(&variable, clone.sh(&format!("printenv {variable}")));
    }
    assert_eq!(
        as_sender.json(&["handoff", "--dry-run"])["snapshot"],
        snapshot,
        "one person's equal work gives an equal id"
    );
}

/// With a monitor or the untracked cache and a large index, git is asked what changed. Its answer
/// must lead to the same snapshot.
#[test]
fn a_file_system_monitor_changes_nothing_but_the_speed() {
    let world = World::new();
    let clone = sender(&world);
    let folder = "long-name-".repeat(20);
    (0..1000).for_each(|number| _ = clone.write(&format!("{folder}/{number}"), ""));
    clone.commit("Many files");
    clone.git(&["push", "-q", "origin", "feature"]);
    clone.write_script(
        "../monitor",
        "#!/bin/sh\necho asked >> ../asked\nprintf 'token\\0/\\0'\n",
    );
    let conflict = "git switch -qc side; echo a > README.md; git commit -qam a; git switch -q \
         feature; echo b > README.md; git commit -qam b; ! git merge side";
    let scripts = (0..8).map(random_steps).chain([
        "echo a > planned; git add -N planned".into(),
        conflict.into(),
    ]);
    for script in scripts {
        clone.sh(&format!(
            "git reset -q --hard origin/feature; git clean -fdq\n{script}"
        ));
        let snapshot = || clone.json(&["handoff", "--dry-run"])["snapshot"].clone();
        let walked = snapshot();
        clone.sh(
            "rm -f ../asked; git config core.fsmonitor ../monitor; git update-index \
             --fsmonitor; rm -f ../asked",
        );
        assert_eq!(snapshot(), walked, "{script}");
        assert!(clone.has("../asked"));
        clone.sh(
            "git config --unset core.fsmonitor; git config core.untrackedCache true; git status",
        );
        assert_eq!(snapshot(), walked, "{script}");
        clone.git(&["config", "core.untrackedCache", "false"]);
    }
}

#[test]
fn random_work_arrives_exactly() {
    for seed in 0..12 {
        let world = World::new();
        let clone = sender(&world);
        println!("seed {seed}:\n{}", random_steps(seed));
        clone.sh(&random_steps(seed));
        assert_travels(&world, &clone, "receiver");
    }
}

/// A script of random edits, deletions, stagings and commits among a few paths that get in each
/// other's way.
fn random_steps(seed: u64) -> String {
    const PATHS: [&str; 7] = [
        "README.md",
        "src/tide.rs",
        "src",
        "a",
        "a/b",
        "a/b/c",
        "a.b",
    ];
    let mut random = fastrand::Rng::with_seed(seed);
    let steps = (0..14).map(|step| {
        let path = PATHS[random.usize(..PATHS.len())];
        let room = format!(
            "rm -rf {path}; p={path}; while [ $p != . ]; do p=$(dirname $p); [ -d $p \
                 -a ! -L $p ] || rm -f $p; done; mkdir -p $(dirname {path})"
        );
        match random.u8(..10) {
            0..=2 => format!("{room}; echo {step} > {path}"),
            3 => format!("{room}; ln -s nowhere{step} {path}"),
            4 => format!("rm -rf {path}"),
            5 => format!("[ -f {path} ] && chmod +x {path}"),
            6 | 7 => format!("git add -A -- {path}"),
            8 => format!("git rm -rq --cached -f -- {path}"),
            _ => format!("git commit -qm {step}"),
        }
    });
    steps
        .map(|step| format!("( {step} ) >/dev/null 2>&1 || true\n"))
        .collect()
}

#[test]
fn a_snapshot_has_the_date_of_its_base_so_that_git_walks_no_older_history_to_send_it() {
    let world = World::new();
    let clone = sender(&world);
    clone
        .with_env("GIT_COMMITTER_DATE", "@1500000000 +0200")
        .commit("Rebased");
    clone
        .write("new.txt", "untracked")
        .write("intended.txt", "x")
        .git(&["add", "--intent-to-add", "intended.txt"]);
    let snapshot = clone.json(&["handoff"])["snapshot"]
        .as_str()
        .unwrap()
        .to_owned();
    let dates = clone.git(&["log", "--format=%at %ct", &snapshot, "^HEAD"]);
    assert_eq!(dates, ["1500000000 1500000000"; 4].join("\n"));
}
