//! The tools' arguments. They are flat strings and lists, which every host's model API accepts.

use crate::commands::handoff::HandOff;
use crate::commands::handoff::Route;
use crate::commands::pickup::PickUp;
use crate::error::Result;
use crate::model::changes::{Changes, Draft};
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct StatusInput {
    /// A task other than the current one.
    pub task: Option<String>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ListInput {
    /// Also list closed tasks.
    pub include_closed: bool,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct CaptureInput {
    /// A task other than the current one, or the name for a new one.
    pub task: Option<String>,
    /// What the task is for. It replaces the current task's objective.
    objective: Option<String>,
    /// Where the work stands.
    summary: Option<String>,
    /// The exact next action.
    #[serde(alias = "next_action")]
    next: Option<String>,
    /// New conditions that must hold when the task is complete.
    criteria: Vec<String>,
    /// New parts of the work.
    items: Vec<String>,
    /// Handles, such as i1, of items that are done or blockers that are resolved.
    done: Vec<String>,
    decisions: Vec<String>,
    constraints: Vec<String>,
    assumptions: Vec<String>,
    questions: Vec<String>,
    blockers: Vec<String>,
    notes: Vec<String>,
    /// Handles of entries to remove.
    remove: Vec<String>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct HandoffInput {
    /// A task other than the current one.
    pub task: Option<String>,
    /// Why the work stops here.
    reason: Option<String>,
    /// Where the work stands.
    summary: Option<String>,
    /// The exact next action.
    #[serde(alias = "next_action")]
    next: Option<String>,
    /// The tool that takes over, such as claude-code, codex or gemini.
    to: Option<String>,
    /// For another tool on this machine: send nothing.
    local: bool,
    /// Only say what would travel.
    dry_run: bool,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct PickupInput {
    /// A task's name or words of its objective. Needed only when several wait.
    task: Option<String>,
    /// The handle of one of several handoffs of that task.
    handoff: Option<String>,
    /// Only show the brief, and restore nothing.
    no_apply: bool,
}

impl CaptureInput {
    pub fn into_changes(self) -> Changes {
        let drafts = |texts: Vec<String>| texts.into_iter().map(Draft::from).collect();
        Changes {
            objective: self.objective,
            summary: self.summary,
            next_action: self.next,
            criteria: drafts(self.criteria),
            items: drafts(self.items),
            decisions: drafts(self.decisions),
            constraints: drafts(self.constraints),
            assumptions: drafts(self.assumptions),
            questions: drafts(self.questions),
            blockers: drafts(self.blockers),
            notes: drafts(self.notes),
            done: self.done,
            remove: self.remove,
            ..Changes::default()
        }
    }
}

impl HandoffInput {
    pub fn into_request(self) -> Result<HandOff> {
        Ok(HandOff {
            reason: self.reason,
            changes: Changes {
                summary: self.summary,
                next_action: self.next,
                ..Changes::default()
            },
            to: self.to.map(TryInto::try_into).transpose()?,
            route: if self.local { Route::Local } else { Route::Now },
            dry_run: self.dry_run,
            ..HandOff::default()
        })
    }
}

impl From<PickupInput> for PickUp {
    fn from(
        PickupInput {
            task,
            handoff,
            no_apply,
        }: PickupInput,
    ) -> Self {
        Self {
            task,
            handoff,
            no_apply,
            ..Self::default()
        }
    }
}
