//! What the evidence in a checkpoint is worth now.
//!
//! A verdict is never stored. It is worked out from a recorded run and the working tree as it is,
//! so that editing a file or rewording a criterion makes the evidence stale at once.

use super::entries::{Check, Confidence, Criterion, Evidence, Run};
use super::names::GitId;
use super::{Checkpoint, EntryId, canonical};
use schemars::JsonSchema;
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};

/// What a look at the working files found. The default stands for not having looked.
#[derive(Clone, Debug, Default)]
pub struct Observed {
    /// Tree id of the working files.
    pub files: Option<GitId>,
    /// For each run whose files are no longer the same, the paths that differ, as far as they can
    /// be named.
    pub drift: BTreeMap<EntryId, Vec<String>>,
    /// The object id of each artifact that exists, by path.
    pub artifacts: BTreeMap<String, GitId>,
}

/// In order of precedence: where several runs apply, a current failure outweighs all others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Failed,
    Verified,
    Stale,
    Claimed,
    Unknown,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Verdict {
    pub state: State,
    /// Why, in a few words.
    pub detail: String,
    pub command: Option<String>,
    pub exit_code: Option<i32>,
    /// The files that made it stale.
    pub changed: Vec<String>,
}

impl Verdict {
    fn without_run(state: State, detail: impl Into<String>, command: Option<&String>) -> Self {
        Self {
            state,
            detail: detail.into(),
            command: command.cloned(),
            exit_code: None,
            changed: Vec::new(),
        }
    }

    /// Whether the command ran on the files as they are now, whatever its result.
    pub fn is_current(&self) -> bool {
        matches!(self.state, State::Verified | State::Failed)
    }
}

/// Up to three names, and a count of the rest.
pub fn name_some(names: &[impl AsRef<str>]) -> String {
    let shown = names
        .iter()
        .take(3)
        .map(AsRef::as_ref)
        .collect::<Vec<_>>()
        .join(", ");
    if names.len() > 3 {
        format!("{shown} and {} more", names.len() - 3)
    } else {
        shown
    }
}

/// A command line in the form that is the same however its words are quoted.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum CommandLine {
    Words(Vec<String>),
    /// `a && b` and `a '&&' b` split alike and do different things, so a line with operators must
    /// match exactly.
    Script(String),
}

impl CommandLine {
    pub fn new(line: &str) -> Self {
        let script = match shlex::split(line).as_deref() {
            Some([shell, flag, script]) if shell == "sh" && flag == "-c" => script.clone(),
            _ => line.to_owned(),
        };
        let is_plain = !script.contains(['&', '|', ';', '<', '>', '$', '`', '*', '\n', '#']);
        if is_plain && let Some(words) = shlex::split(&script) {
            return Self::Words(words);
        }
        Self::Script(script)
    }
}

pub fn same_command(a: &str, b: &str) -> bool {
    a == b || CommandLine::new(a) == CommandLine::new(b)
}

pub fn judge_run(evidence: &Evidence, run: &Run, observed: &Observed) -> Verdict {
    let command = &run.command;
    let result = if run.exit_code == 0 {
        "passed".into()
    } else {
        format!("exited {}", run.exit_code)
    };
    let mut changed = Vec::new();
    let (state, detail) = if !run.disturbed.is_empty() {
        changed.clone_from(&run.disturbed);
        (
            State::Stale,
            format!("{} changed while {command} ran", name_some(&changed)),
        )
    } else if observed.files.is_none() {
        (
            State::Unknown,
            format!("{command} {result} when it last ran; run it again to be sure"),
        )
    } else if let Some(paths) = observed.drift.get(&evidence.id) {
        changed.clone_from(paths);
        let files = if paths.is_empty() {
            "the files".into()
        } else {
            name_some(paths)
        };
        (State::Stale, format!("{files} changed since {command} ran"))
    } else {
        let state = if run.exit_code == 0 {
            State::Verified
        } else {
            State::Failed
        };
        let files = if run.paths.is_empty() {
            "these exact files".into()
        } else {
            format!("{} as it is now", name_some(&Vec::from_iter(&run.paths)))
        };
        (state, format!("{command} {result} on {files}"))
    };
    Verdict {
        state,
        detail,
        command: Some(command.clone()),
        exit_code: Some(run.exit_code),
        changed,
    }
}

impl Check {
    pub fn is_run_by(&self, command: &str, paths: &BTreeSet<String>) -> bool {
        self.paths == *paths
            && self
                .command
                .as_deref()
                .is_some_and(|declared| same_command(declared, command))
    }
}

impl Checkpoint {
    pub fn runs(&self) -> impl Iterator<Item = (&Evidence, &Run)> {
        self.evidence
            .iter()
            .filter_map(|evidence| Some((evidence, evidence.run.as_ref()?)))
    }

    /// Each check with the verdict of its runs.
    pub fn judge_checks(&self, observed: &Observed) -> Vec<(&Check, Verdict)> {
        let mut judged: BTreeMap<_, Vec<Verdict>> = BTreeMap::new();
        for (evidence, run) in self.runs() {
            judged
                .entry((CommandLine::new(&run.command), &run.paths))
                .or_default()
                .push(judge_run(evidence, run, observed));
        }
        let judge = |check: &Check| {
            let Some(command) = &check.command else {
                return Verdict::without_run(State::Unknown, "for a person to do", None);
            };
            let verdicts = judged
                .get(&(CommandLine::new(command), &check.paths))
                .into_iter()
                .flatten();
            verdicts
                .min_by_key(|verdict| verdict.state)
                .cloned()
                .unwrap_or_else(|| self.without_run(Some(command)))
        };
        self.checks
            .iter()
            .map(|check| (check, judge(check)))
            .collect()
    }

    pub fn judge_criterion(&self, criterion: &Criterion, observed: &Observed) -> Verdict {
        self.judge_subject(
            &criterion.id,
            &criterion.text,
            criterion.command.as_ref(),
            observed,
        )
    }

    /// The verdict on a criterion or item, from the runs that were for it.
    pub fn judge_subject(
        &self,
        id: &EntryId,
        text: &str,
        declared: Option<&String>,
        observed: &Observed,
    ) -> Verdict {
        let verdicts = self.runs().filter_map(|(evidence, run)| {
            let wording = run.subjects.get(id)?;
            if declared.is_some_and(|declared| !same_command(declared, &run.command)) {
                return None;
            }
            let mut verdict = judge_run(evidence, run, observed);
            if *wording != canonical::short_digest(&text) {
                verdict.state = State::Stale;
                verdict.detail = format!("it was reworded since {} ran", run.command);
            }
            Some(verdict)
        });
        let planned = || {
            self.checks
                .iter()
                .find(|check| check.covers.contains(id))
                .and_then(|check| check.command.as_ref())
        };
        verdicts
            .min_by_key(|verdict| verdict.state)
            .unwrap_or_else(|| self.without_run(declared.or_else(planned)))
    }

    fn without_run(&self, command: Option<&String>) -> Verdict {
        let Some(line) = command else {
            return Verdict::without_run(State::Unknown, "no check has run for it", None);
        };
        let is_claim = |evidence: &&Evidence| {
            evidence.confidence == Confidence::Claimed && evidence.provenance.as_ref() == command
        };
        match self.evidence.iter().find(is_claim) {
            Some(claim) => {
                let detail = format!(
                    "{} reports on {line}, but it has not run here",
                    self.label_of(claim)
                );
                Verdict::without_run(State::Claimed, detail, command)
            }
            None => Verdict::without_run(State::Unknown, format!("{line} has not run"), command),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::ToolName;
    use crate::model::testing::{capture, check, config, observed, run, task};
    use proptest::prelude::*;
    use serde_json::json;

    fn checked(exit_code: i32) -> Checkpoint {
        let mut checkpoint = task(json!({"criteria": ["Parses"]}));
        check(&mut checkpoint, "make test", exit_code, &["c1"]);
        checkpoint
    }

    fn verdict(checkpoint: &Checkpoint, observed: &Observed) -> Verdict {
        checkpoint.judge_criterion(&checkpoint.criteria[0], observed)
    }

    proptest! {
        #![proptest_config(config())]

        #[test]
        fn only_an_undisturbed_pass_on_these_files_verifies(
            exit_code in 0..2,
            [is_disturbed, has_drifted, is_reworded, has_looked] in any::<[bool; 4]>(),
        ) {
            let mut checkpoint = task(json!({"criteria": ["Parses"]}));
            let mut run = run(&checkpoint, "make test", exit_code, &["c1"]);
            if is_disturbed {
                run.disturbed.push("tide.rs".into());
            }
            let id = checkpoint.record_run(run, &ToolName::default()).unwrap();
            let mut observed = if has_looked { observed(1) } else { Observed::default() };
            if has_drifted {
                observed.drift.insert(id, Vec::new());
            }
            if is_reworded {
                checkpoint.criteria[0].text = "Parses signs".into();
            }
            let is_current = has_looked && !is_disturbed && !has_drifted && !is_reworded;
            let verdict = verdict(&checkpoint, &observed);
            prop_assert_eq!(verdict.is_current(), is_current);
            prop_assert_eq!(verdict.state == State::Verified, is_current && exit_code == 0);
        }
    }

    #[test]
    fn stale_evidence_names_the_changed_files() {
        let checkpoint = checked(0);
        let mut observed = observed(2);
        observed
            .drift
            .insert(checkpoint.evidence[0].id.clone(), vec!["tide.rs".into()]);
        assert_eq!(
            verdict(&checkpoint, &observed).detail,
            "tide.rs changed since make test ran"
        );
    }

    #[test]
    fn a_failure_outweighs_a_pass_of_another_command() {
        let mut checkpoint = checked(1);
        check(&mut checkpoint, "true", 0, &["c1"]);
        assert_eq!(verdict(&checkpoint, &observed(1)).state, State::Failed);
    }

    #[test]
    fn a_declared_command_is_not_met_by_another() {
        let change = json!({"edit": [{"id": "c1", "field": "command", "value": "make all"}]});
        assert_eq!(
            verdict(&capture(&checked(0), change), &observed(1)).state,
            State::Unknown
        );
    }

    #[test]
    fn typed_evidence_is_only_a_claim() {
        let checkpoint = task(json!({
            "criteria": [{"text": "Parses", "command": "make"}],
            "evidence": [{"text": "Passed", "provenance": "make", "confidence": "verified"}],
        }));
        assert_eq!(verdict(&checkpoint, &observed(1)).state, State::Claimed);
    }

    #[test]
    fn quoting_does_not_change_a_command_unless_it_has_operators() {
        assert!(same_command("make 'test'", "sh -c 'make test'"));
        assert!(!same_command("a && b", "a '&&' b"));
    }
}
