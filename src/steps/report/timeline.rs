//! Turns a task's commits into a bounded number of steps.

use crate::git::Repo;
use crate::model::Checkpoint;
use crate::model::entries::Handoff;
use crate::store::tasks::Record;
use crate::views::report::timeline::{Step, StepKind, Timeline};

/// Above this many checkpoints, one tool's routine ones are folded together, and only the latest
/// steps are kept.
const STEPS: usize = 60;

/// `history` is newest first.
pub fn timeline(repo: &Repo, history: &[Record]) -> Timeline {
    let is_long = history.len() > STEPS;
    let folds = |later: &Record, earlier: &Record| {
        is_long && is_routine(later) && is_routine(earlier) && later.tool() == earlier.tool()
    };
    let mut steps = Vec::new();
    let mut shown = 0;
    for run in history.chunk_by(folds) {
        let Some(last) = run.first() else { break };
        if steps.len() >= STEPS {
            break;
        }
        steps.extend(
            steps_of(repo, last, run.len())
                .into_iter()
                .rev()
                .take(STEPS),
        );
        shown += run.len();
    }
    steps.reverse();
    Timeline::new(steps, history.len(), history.len() - shown)
}

fn is_routine(record: &Record) -> bool {
    let subject = record.subject();
    subject.starts_with("capture") || subject.starts_with("check")
}

/// A package brings in several handoffs and receipts with one commit, so they are read from the
/// checkpoints.
fn steps_of(repo: &Repo, record: &Record, checkpoints: usize) -> Vec<Step> {
    let subject = record.subject();
    let step = |kind, tool, text| Step {
        kind,
        tool,
        text,
        author: record.commit.author_name.clone(),
        time: record.commit.time,
        checkpoint_id: record.stated_id().into(),
        checkpoints,
    };
    let mut steps = Vec::new();
    if !is_routine(record)
        && let Some((now, before)) = with_parents(repo, record)
    {
        for handoff in &now.handoffs {
            let known: Vec<&Handoff> = before
                .iter()
                .filter_map(|parent| parent.handoff(&handoff.id))
                .collect();
            let id = &handoff.id;
            let handle = now.label_of(handoff);
            if known.is_empty() {
                let reason = handoff
                    .reason
                    .as_ref()
                    .map(|reason| format!(": {reason}"))
                    .unwrap_or_default();
                let text = format!("handoff {handle}{reason}");
                steps.push(step(
                    StepKind::Handoff(id.clone()),
                    Some(handoff.by.clone()),
                    text,
                ));
            }
            for taker in handoff
                .taken_by
                .iter()
                .filter(|tool| known.iter().all(|old| !old.taken_by.contains(tool)))
            {
                let text = format!("pickup {handle} from {}", handoff.by);
                steps.push(step(
                    StepKind::Receipt(id.clone()),
                    Some(taker.clone()),
                    text,
                ));
            }
        }
    }
    if steps.is_empty() || !(subject.starts_with("handoff") || subject.starts_with("pickup")) {
        steps.push(step(kind_of(&subject), record.tool(), subject));
    }
    steps
}

/// A commit's checkpoint and those of its parents, if all can be read.
fn with_parents(repo: &Repo, record: &Record) -> Option<(Checkpoint, Vec<Checkpoint>)> {
    let read = |record: &Record| {
        record
            .checkpoint(repo)
            .ok()
            .map(|(checkpoint, _)| checkpoint)
    };
    let parents = record
        .commit
        .parents
        .iter()
        .map(|parent| read(&Record::read(repo, *parent).ok()?));
    Some((read(record)?, parents.collect::<Option<_>>()?))
}

/// The subject of a check with a long command is cut before its result.
fn kind_of(subject: &str) -> StepKind {
    let code = subject
        .strip_prefix("check: ")
        .and_then(|rest| rest.rsplit_once(" exited ")?.1.parse::<i32>().ok());
    code.map_or(StepKind::Checkpoint, |code| StepKind::Check {
        passed: code == 0,
    })
}
