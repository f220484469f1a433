//! What is compared with what, and the ratio that it should stay within.
//!
//! Most commands are compared with the plain git that does the same job. Each is also compared
//! with itself on a new task, to show that a long history does not slow it down.

use crate::action::Action;
use crate::fixtures::{
    DEEP, FORGOTTEN_FOLDER, FSMONITOR, LARGE, LONG, REAL, SMALL, Shape, UNTRACKED_CACHE,
};
use crate::scene::Scene;
use crate::{commands, plain_git};

pub struct Comparison {
    pub ours: (Action, Shape),
    pub baseline: (Action, Shape),
    pub target: f64,
}

pub fn all() -> Vec<Comparison> {
    let mut rows = Vec::new();
    for command in commands::reads() {
        rows.push(on_long_history(command));
    }
    rows.push(on_long_history(commands::capture()));

    let mut add = |ours: Action, baseline: Action, targets: &[(Shape, f64)]| {
        for &(shape, target) in targets {
            rows.push(against(ours.clone(), baseline.clone(), shape, target));
        }
        rows.push(on_long_history(ours));
    };
    for hook in commands::git_hooks() {
        add(
            hook,
            plain_git::rev_parse(),
            &[(SMALL, 2.0), (LARGE, 2.0), (REAL, 2.0)],
        );
    }
    // The real repository is held to the targets of the large one.
    let scans = [
        (SMALL, 2.0),
        (LARGE, 1.0),
        (REAL, 1.0),
        (UNTRACKED_CACHE, 1.0),
        (FSMONITOR, 1.0),
    ];
    add(commands::status(), plain_git::status(), &scans);
    add(commands::session_start(), plain_git::status(), &scans);
    add(
        commands::autosave(),
        plain_git::status().on_new_edits(),
        &scans,
    );
    add(
        commands::handoff(),
        plain_git::handoff(),
        &[(SMALL, 1.0), (DEEP, 1.0), (LARGE, 0.67), (REAL, 0.67)],
    );
    add(
        commands::pickup(),
        plain_git::pickup(),
        &[(SMALL, 1.0), (DEEP, 1.0), (LARGE, 0.9), (REAL, 0.9)],
    );

    rows.push(against(commands::list(), plain_git::list(), LONG, 3.0));
    let one_edit = |action: Action| action.after_doing(Scene::write_one_file);
    rows.push(against(
        one_edit(commands::turn_end().named("autosave of one new edit")),
        one_edit(plain_git::status()),
        SMALL,
        2.0,
    ));
    rows.push(against(
        commands::autosave(),
        plain_git::status_of_every_file().on_new_edits(),
        FORGOTTEN_FOLDER,
        2.0,
    ));
    // This is the time that someone waits, since the receipt is sent afterwards.
    rows.push(against(
        commands::pickup()
            .named("pickup, until it prints")
            .until_it_prints(),
        plain_git::pickup(),
        SMALL,
        1.0,
    ));
    rows
}

fn against(ours: Action, baseline: Action, shape: Shape, target: f64) -> Comparison {
    Comparison {
        ours: (ours, shape),
        baseline: (baseline, shape),
        target,
    }
}

fn on_long_history(ours: Action) -> Comparison {
    let on_new_task = ours.clone().named("itself on a new task");
    Comparison {
        ours: (ours, LONG),
        baseline: (on_new_task, SMALL),
        target: 1.2,
    }
}
