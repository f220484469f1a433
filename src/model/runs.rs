//! Records a run of a check, and what it was run for.
//!
//! This is the only place that writes `verified` evidence. A run replaces the earlier runs of the
//! same check, so a checkpoint does not grow as a check is repeated.

use super::entries::{Check, Confidence, Criterion, ItemState, Run};
use super::error::BadInput;
use super::evidence::same_command;
use super::lists::Kind;
use super::{Checkpoint, EntryId, ToolName, canonical};
use crate::error::Result;
use serde_json::json;
use std::collections::{BTreeMap, BTreeSet};

impl Checkpoint {
    /// The text and declared command of a criterion or item.
    fn subject(&self, id: &EntryId) -> Option<(&String, Option<&String>)> {
        let criterion = self
            .criteria
            .iter()
            .find(|entry| entry.id == *id)
            .map(|entry| (&entry.text, entry.command.as_ref()));
        criterion.or_else(|| {
            self.items
                .iter()
                .find(|item| item.id == *id)
                .map(|item| (&item.text, item.test.as_ref()))
        })
    }

    /// What a run of `command` would be for, with a digest of each one's text: the criteria and
    /// items that were named, that it ran for before, or that declare it.
    pub fn subjects_of(
        &self,
        command: &str,
        paths: &BTreeSet<String>,
        named: &[String],
    ) -> Result<BTreeMap<EntryId, String>> {
        let mut ids = BTreeSet::new();
        for typed in named {
            let (_, id) = self.resolve(typed, &[Kind::Criteria, Kind::Items])?;
            if let Some((_, Some(declared))) = self.subject(&id)
                && !same_command(declared, command)
            {
                return Err(BadInput::UndeclaredCommand {
                    typed: typed.clone(),
                    declared: declared.clone(),
                }
                .into());
            }
            ids.insert(id);
        }
        let checks = self
            .checks
            .iter()
            .filter(|check| check.is_run_by(command, paths));
        ids.extend(checks.flat_map(|check| &check.covers).cloned());
        let declares = |entry: &&Criterion| {
            entry
                .command
                .as_deref()
                .is_some_and(|declared| same_command(declared, command))
        };
        ids.extend(
            self.criteria
                .iter()
                .filter(declares)
                .map(|criterion| criterion.id.clone()),
        );
        Ok(ids
            .into_iter()
            .filter_map(|id| Some((id.clone(), canonical::short_digest(self.subject(&id)?.0))))
            .collect())
    }

    /// Records a run in place of earlier runs of the same check, and returns the id of its
    /// evidence.
    pub fn record_run(&mut self, run: Run, by: &ToolName) -> Result<EntryId> {
        self.declare_check(&run, by)?;
        for check in self
            .checks
            .iter_mut()
            .filter(|check| check.is_run_by(&run.command, &run.paths))
        {
            check.covers.extend(run.subjects.keys().cloned());
        }
        // The tail and the base commit are left out: timings and commits change while the result
        // does not.
        let outcome = |run: &Run| {
            json!([
                run.command,
                run.paths,
                run.exit_code,
                run.subjects,
                run.content.tree,
                run.disturbed
            ])
        };
        let same = self
            .runs()
            .find(|(_, earlier)| outcome(earlier) == outcome(&run))
            .map(|(evidence, _)| evidence.id.clone());
        let id = same.unwrap_or_else(|| self.unused_id(Kind::Evidence, &outcome(&run)));
        self.evidence.retain(|evidence| {
            let is_replaced = |earlier: &Run| {
                earlier.paths == run.paths && same_command(&earlier.command, &run.command)
            };
            evidence.id == id || !evidence.run.as_ref().is_some_and(is_replaced)
        });
        let text = format!("{} exited {}", run.command, run.exit_code);
        let confidence = if run.disturbed.is_empty() {
            Confidence::Verified
        } else {
            Confidence::Unknown
        };
        self.add(
            Kind::Evidence,
            &id,
            by,
            json!({"text": text, "confidence": confidence, "kind": "check", "run": run}),
        )?;
        Ok(id)
    }

    /// Makes sure that the task has a check for this run's command and paths.
    fn declare_check(&mut self, run: &Run, by: &ToolName) -> Result<()> {
        let Run { command, paths, .. } = run;
        if self
            .checks
            .iter()
            .any(|check| check.is_run_by(command, paths))
        {
            return Ok(());
        }
        // A declared command that has never run takes the paths of its first run.
        let has_run = self
            .runs()
            .any(|(_, earlier)| same_command(&earlier.command, command));
        let is_for_all_paths = |check: &&mut Check| check.is_run_by(command, &BTreeSet::new());
        if !has_run && let Some(declared) = self.checks.iter_mut().find(is_for_all_paths) {
            declared.paths.clone_from(paths);
            return Ok(());
        }
        // A typed check without paths has null there, and the same check must get the same id.
        let listed = if paths.is_empty() { None } else { Some(paths) };
        let id = self.unused_id(Kind::Checks, &(command, listed));
        self.add(
            Kind::Checks,
            &id,
            by,
            json!({"command": command, "paths": paths}),
        )
    }

    /// Marks as done the items among `named`, which a check has just passed for.
    pub fn finish_items(&mut self, named: &[String]) {
        let ids: Vec<_> = named
            .iter()
            .filter_map(|typed| self.resolve(typed, &[Kind::Items]).ok())
            .map(|(_, id)| id)
            .collect();
        for item in self.items.iter_mut().filter(|item| ids.contains(&item.id)) {
            item.state = ItemState::Done;
        }
    }
}
