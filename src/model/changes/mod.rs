//! Everything that can be typed into a checkpoint, and what applying it does.
//!
//! Flags, input files and MCP calls all become one [`Changes`], so they follow the same rules.
//! Setting a field also settles any conflict about it.

mod draft;
mod recovery;

pub use draft::Draft;
pub use recovery::Recovery;

use super::checkpoint::{Mode, Status};
use super::error::{BadInput, Document};
use super::input::{self, tidy};
use super::lists::{Fields, Kind};
use super::{Checkpoint, ToolName};
use crate::error::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// Changes to a task. An empty string clears a field. An entry is its text, or an object of its
/// fields; an object whose `id` is taken updates that entry.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Changes {
    /// What the task is for.
    pub objective: Option<String>,
    /// What the work may touch.
    pub scope: Option<String>,
    /// Where the work stands.
    pub summary: Option<String>,
    /// The exact next action.
    #[serde(alias = "next")]
    pub next_action: Option<String>,
    pub owner: Option<String>,
    /// How far back the work may be undone.
    pub rollback_boundary: Option<String>,
    pub mode: Option<Mode>,

    /// What must hold when the task is complete. Fields: text, command.
    pub criteria: Vec<Draft>,
    /// Parts of the work. Fields: text, state, criteria, files, test, next_action.
    pub items: Vec<Draft>,
    /// Fields: text, rationale.
    pub decisions: Vec<Draft>,
    pub constraints: Vec<Draft>,
    pub assumptions: Vec<Draft>,
    pub questions: Vec<Draft>,
    /// Fields: text, items, waiting_on, resolved.
    pub blockers: Vec<Draft>,
    /// Paths relative to the repository's top folder. Fields: path, role.
    pub artifacts: Vec<Draft>,
    /// Commands that verify the work; none is run. Fields: command or text, paths, covers.
    pub checks: Vec<Draft>,
    /// Observations, stored as claimed. Fields: text, kind, provenance, confidence, and any others.
    pub evidence: Vec<Draft>,
    pub notes: Vec<Draft>,
    /// Capabilities that the work needed and did not have.
    pub unavailable: Vec<Draft>,

    /// Handles of items that are done, or of blockers that are resolved.
    pub done: Vec<String>,
    /// Handles of entries to remove.
    pub remove: Vec<String>,
    /// Changes to single fields of existing entries.
    pub edit: Vec<Edit>,
    /// Opens a closed task again.
    pub reopen: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Edit {
    /// The entry's handle or id.
    pub id: String,
    /// The entry's main text if absent.
    pub field: Option<String>,
    pub value: Value,
}

/// What applying changes did beyond the obvious.
#[derive(Debug, Default)]
pub struct Applied {
    /// Evidence that called itself verified and was stored as claimed.
    pub downgraded: usize,
}

impl Changes {
    /// Reads what `capture --input` takes: changes, a recovery result, or evidence alone.
    pub fn from_input(value: Value) -> Result<Self> {
        let has = |key| value.get(key).is_some();
        let is_evidence = !value.is_object()
            || (has("summary") || has("text"))
                && ["kind", "provenance", "confidence"].into_iter().any(has);
        if is_evidence {
            return Self::from_evidence(value);
        }
        if has("context") {
            return input::typed_as::<Recovery>(value, Document::Recovery)?.into_changes();
        }
        // A summary beside keys that are no field of ours is evidence too; alone, it is the task's
        // summary.
        let fields = super::lists::fields_of(&Self::default());
        let mut others = value
            .as_object()
            .into_iter()
            .flat_map(Fields::keys)
            .filter(|key| *key != "summary")
            .peekable();
        if has("summary")
            && others.peek().is_some()
            && others.all(|key| !fields.contains_key(key) && key != "next")
        {
            return Self::from_evidence(value);
        }
        input::typed_as(value, Document::Changes)
    }

    fn from_evidence(value: Value) -> Result<Self> {
        let list = if value.is_array() {
            value
        } else {
            json!([value])
        };
        Ok(Self {
            evidence: input::typed_as(list, Document::Evidence)?,
            ..Self::default()
        })
    }

    pub fn drafts(&self) -> [(Kind, &Vec<Draft>); 12] {
        [
            (Kind::Criteria, &self.criteria),
            (Kind::Items, &self.items),
            (Kind::Decisions, &self.decisions),
            (Kind::Constraints, &self.constraints),
            (Kind::Assumptions, &self.assumptions),
            (Kind::Questions, &self.questions),
            (Kind::Blockers, &self.blockers),
            (Kind::Artifacts, &self.artifacts),
            (Kind::Checks, &self.checks),
            (Kind::Evidence, &self.evidence),
            (Kind::Notes, &self.notes),
            (Kind::Unavailable, &self.unavailable),
        ]
    }

    /// Applies screened changes. On an error the checkpoint is half changed, and must be dropped.
    pub fn apply(&self, checkpoint: &mut Checkpoint, by: &ToolName) -> Result<Applied> {
        let mut applied = Applied::default();
        self.set_fields(checkpoint)?;
        // Resolved together first, so that naming one entry twice is no error.
        let removed: Vec<_> = self
            .remove
            .iter()
            .map(|typed| checkpoint.resolve(typed, Kind::ALL))
            .collect::<Result<_>>()?;
        for (kind, id) in removed {
            checkpoint.remove(kind, &id);
        }
        for (kind, drafts) in self.drafts() {
            draft::add_all(checkpoint, kind, drafts, by, &mut applied)?;
        }
        for edit in &self.edit {
            let (kind, id) = checkpoint.resolve(&edit.id, Kind::ALL)?;
            let field = edit
                .field
                .clone()
                .unwrap_or_else(|| draft::main_field(checkpoint, kind, &id).into());
            draft::update(
                checkpoint,
                kind,
                &id,
                Fields::from_iter([(field, edit.value.clone())]),
                &mut applied,
            )?;
        }
        for typed in &self.done {
            let (kind, id) =
                checkpoint.resolve(typed, &[Kind::Items, Kind::Blockers, Kind::Criteria])?;
            let change = match kind {
                Kind::Items => ("state".into(), "done".into()),
                Kind::Blockers => ("resolved".into(), true.into()),
                _ => {
                    let typed = typed.clone();
                    return Err(BadInput::CriterionMarkedDone { typed }.into());
                }
            };
            draft::update(
                checkpoint,
                kind,
                &id,
                Fields::from_iter([change]),
                &mut applied,
            )?;
        }
        Ok(applied)
    }

    fn set_fields(&self, checkpoint: &mut Checkpoint) -> Result<()> {
        let mut set = Vec::new();
        if let Some(objective) = &self.objective {
            checkpoint.objective = tidy(objective);
            if checkpoint.objective.is_empty() {
                return Err(BadInput::BlankObjective.into());
            }
            set.push("objective");
        }
        for (name, typed, field) in [
            ("scope", &self.scope, &mut checkpoint.scope),
            ("summary", &self.summary, &mut checkpoint.summary),
            (
                "next_action",
                &self.next_action,
                &mut checkpoint.next_action,
            ),
            ("owner", &self.owner, &mut checkpoint.owner),
            (
                "rollback_boundary",
                &self.rollback_boundary,
                &mut checkpoint.rollback_boundary,
            ),
        ] {
            if let Some(typed) = typed {
                let text = tidy(typed);
                *field = if text.is_empty() { None } else { Some(text) };
                set.push(name);
            }
        }
        if let Some(mode) = self.mode {
            checkpoint.mode = mode;
            set.push("mode");
        }
        if self.reopen {
            checkpoint.status = Status::Open;
            set.push("status");
        }
        checkpoint
            .conflicts
            .retain(|conflict| !set.contains(&conflict.field.as_str()));
        Ok(())
    }
}
