//! The baselines: what someone with only git would run.
//!
//! They use git's defaults, and none of our hooks.

use crate::action::{Action, finish, git};
use crate::scene::Scene;
use crate::support::Repo;

fn run(scene: &Scene, clone: &Repo, arguments: &[&str]) -> String {
    finish(clone.command(&scene.git).args(arguments), &[0])
        .trim_end()
        .to_owned()
}

pub fn rev_parse() -> Action {
    git("git rev-parse HEAD", |scene| {
        run(scene, &scene.sender, &["rev-parse", "HEAD"])
    })
}

pub fn status() -> Action {
    git("git status --porcelain", |scene| {
        run(scene, &scene.sender, &["status", "--porcelain"])
    })
    .saying("?? new0.txt")
}

/// Plain `git status` names an untracked folder without looking at each file in it.
pub fn status_of_every_file() -> Action {
    git("git status --porcelain -uall", |scene| {
        run(scene, &scene.sender, &["status", "--porcelain", "-uall"])
    })
    .saying("?? new0.txt")
}

pub fn list() -> Action {
    git("git for-each-ref", |scene| {
        run(
            scene,
            &scene.sender,
            &[
                "for-each-ref",
                "--format=%(refname) %(subject)",
                "refs/continuity/tasks",
            ],
        )
    })
    .saying("task-999")
}

pub fn handoff() -> Action {
    git("git write-tree … push", push_work).on_new_edits()
}

pub fn pickup() -> Action {
    let take = |scene: &Scene| {
        let refspecs = [
            "+refs/heads/*:refs/remotes/origin/*",
            "+refs/wip/*:refs/wip/*",
        ];
        run(
            scene,
            &scene.receiver,
            &["fetch", "origin", refspecs[0], refspecs[1]],
        );
        run(
            scene,
            &scene.receiver,
            &["stash", "apply", "--index", &scene.numbered("refs/wip/{n}")],
        )
    };
    git("git fetch, stash apply", take)
        .on_new_edits()
        .after_doing(|scene| {
            push_work(scene);
        })
        .after_doing(Scene::clean_receiver)
        .proved_by(Scene::assert_work_arrived)
}

/// Pushes the index and the working files in the shape of a stash.
fn push_work(scene: &Scene) -> String {
    let sender = &scene.sender;
    let copy = scene.sender.path.join(".git/copied-index");
    std::fs::copy(sender.path.join(".git/index"), &copy).unwrap();
    let private = sender.with_env("GIT_INDEX_FILE", copy);
    let staged = run(scene, &private, &["write-tree"]);
    run(scene, &private, &["add", "-A"]);
    let working = run(scene, &private, &["write-tree"]);
    let index = run(
        scene,
        sender,
        &["commit-tree", "-m", "index", "-p", "HEAD", &staged],
    );
    let stash = run(
        scene,
        sender,
        &[
            "commit-tree",
            "-m",
            "work",
            "-p",
            "HEAD",
            "-p",
            &index,
            &working,
        ],
    );
    run(
        scene,
        sender,
        &[
            "push",
            "--no-verify",
            "origin",
            &scene.numbered(&format!("{stash}:refs/wip/{{n}}")),
        ],
    )
}
