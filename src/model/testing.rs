//! What the model's unit tests share: small builders, and the settings for proptest.

use super::changes::Changes;
use super::entries::{Content, Run};
use super::evidence::Observed;
use super::names::GitId;
use super::{Checkpoint, ToolName};
use crate::error::{Cause, Result};
use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;
use std::collections::BTreeSet;

/// The same cases on every run, and no files left behind.
pub fn config() -> Config {
    Config {
        cases: 128,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}

pub fn tool(name: &str) -> ToolName {
    name.parse().unwrap()
}

pub fn git_id(byte: u8) -> GitId {
    GitId::from_digest(&[byte; 20])
}

/// A look at a working tree with this tree id, in which no run has gone stale.
pub fn observed(tree: u8) -> Observed {
    Observed {
        files: Some(git_id(tree)),
        ..Observed::default()
    }
}

pub fn try_capture(checkpoint: &Checkpoint, changes: Value) -> Result<Checkpoint> {
    let mut changed = checkpoint.clone();
    Changes::from_input(changes)?.apply(&mut changed, &ToolName::default())?;
    Ok(changed)
}

pub fn capture(checkpoint: &Checkpoint, changes: Value) -> Checkpoint {
    try_capture(checkpoint, changes).unwrap()
}

pub fn task(changes: Value) -> Checkpoint {
    capture(&Checkpoint::new("Tides"), changes)
}

/// A run of `command` on tree 1, for the criteria and items with these handles.
pub fn run(checkpoint: &Checkpoint, command: &str, exit_code: i32, handles: &[&str]) -> Run {
    let named: Vec<String> = handles.iter().map(ToString::to_string).collect();
    Run {
        command: command.into(),
        paths: BTreeSet::new(),
        exit_code,
        tail: String::new(),
        subjects: checkpoint
            .subjects_of(command, &BTreeSet::new(), &named)
            .unwrap(),
        content: Content {
            tree: git_id(1),
            base_commit: None,
            changed: None,
        },
        disturbed: Vec::new(),
    }
}

pub fn check(checkpoint: &mut Checkpoint, command: &str, exit_code: i32, handles: &[&str]) {
    let run = run(checkpoint, command, exit_code, handles);
    checkpoint.record_run(run, &ToolName::default()).unwrap();
}

#[track_caller]
pub fn assert_fails<T: std::fmt::Debug, C: Cause + PartialEq>(result: Result<T>, cause: C) {
    assert_eq!(result.unwrap_err().cause::<C>(), Some(&cause));
}
