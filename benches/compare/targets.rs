//! What is compared with what, and the ratio that it should stay within.

use crate::action::Action;
use crate::fixtures::{DEEP, FSMONITOR, LARGE, LONG, REAL, SMALL, Shape, UNTRACKED_CACHE};
use crate::scene::Scene;
use crate::{commands, plain_git};

pub struct Comparison {
    pub ours: (Action, Shape),
    pub baseline: (Action, Shape),
    pub target: f64,
}

pub fn all() -> Vec<Comparison> {
    let mut rows = Vec::new();
    let mut add = |ours: Action, baseline: Action, targets: &[(Shape, f64)]| {
        for &(shape, target) in targets {
            rows.push(Comparison {
                ours: (ours.clone(), shape),
                baseline: (baseline.clone(), shape),
                target,
            });
        }
        let on_new_task = ours.clone().named("itself on a new task");
        rows.push(Comparison {
            ours: (ours, LONG),
            baseline: (on_new_task, SMALL),
            target: 1.2,
        });
    };
    for read in commands::reads() {
        add(
            read,
            plain_git::rev_parse(),
            &[(SMALL, 2.0), (LARGE, 2.0), (REAL, 2.0)],
        );
    }
    add(
        commands::capture(),
        plain_git::rev_parse(),
        &[(SMALL, 3.0), (LARGE, 3.0), (REAL, 3.0)],
    );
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
    let mut add = |ours, baseline, shape, target| {
        rows.push(Comparison {
            ours: (ours, shape),
            baseline: (baseline, shape),
            target,
        })
    };
    add(commands::list(), plain_git::list(), LONG, 3.0);
    let one_edit = |action: Action| action.after_doing(Scene::write_one_file);
    add(
        one_edit(commands::turn_end().named("autosave of one new edit")),
        one_edit(plain_git::status()),
        SMALL,
        2.0,
    );
    // What someone waits for: the receipt is sent afterwards.
    add(
        commands::pickup()
            .named("pickup, until it prints")
            .until_it_prints(),
        plain_git::pickup(),
        SMALL,
        1.0,
    );
    rows
}
