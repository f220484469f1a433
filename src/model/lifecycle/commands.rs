//! The commands that a task declares, and how each stands.
//!
//! A command can be declared by a check or by a criterion. The gates treat both alike.

use crate::model::Checkpoint;
use crate::model::evidence::{CommandLine, Observed, State};
use std::collections::BTreeSet;

/// A command that the task declares, and the files that it depends on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Declared {
    pub command: String,
    pub paths: BTreeSet<String>,
    pub state: State,
    pub exit_code: Option<i32>,
}

/// The commands of the checks, then those that only a criterion names.
pub fn declared_commands(checkpoint: &Checkpoint, observed: &Observed) -> Vec<Declared> {
    let judged = checkpoint.judge_checks(observed).into_iter();
    let of_checks = judged.map(|(check, verdict)| (&check.command, check.paths.clone(), verdict));
    let known: BTreeSet<_> = checkpoint
        .checks
        .iter()
        .filter_map(|check| check.command.as_deref())
        .map(CommandLine::new)
        .collect();
    let is_new = |command: &String| !known.contains(&CommandLine::new(command));
    let criteria = checkpoint
        .criteria
        .iter()
        .filter(|criterion| criterion.command.as_ref().is_some_and(is_new));
    let of_criteria = criteria.map(|criterion| {
        (
            &criterion.command,
            BTreeSet::new(),
            checkpoint.judge_criterion(criterion, observed),
        )
    });
    let mut declared = Vec::new();
    for (command, paths, verdict) in of_checks.chain(of_criteria) {
        let Some(command) = command else { continue };
        let entry = Declared {
            command: command.clone(),
            paths,
            state: verdict.state,
            exit_code: verdict.exit_code,
        };
        if !declared.contains(&entry) {
            declared.push(entry);
        }
    }
    declared
}

/// The declared commands that have not run on the files as they are.
pub fn commands_to_run(checkpoint: &Checkpoint, observed: &Observed) -> Vec<Declared> {
    let mut declared = declared_commands(checkpoint, observed);
    declared.retain(|entry| !matches!(entry.state, State::Verified | State::Failed));
    declared
}
