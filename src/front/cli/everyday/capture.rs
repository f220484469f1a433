//! `git continuity capture`: its arguments and its text.

use crate::commands::capture::capture;
use crate::error::Result;
use crate::front::cli::Context;
use crate::front::cli::context::read_json;
use crate::front::ui::{Exit, Report};
use crate::front::wording::Usage;
use crate::model::changes::{Changes, Draft, Edit};
use crate::model::{canonical, input};
use crate::steps::capturing::Captured;
use crate::views::words::{count, one_line};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};

/// Changes that are listed one by one.
const LISTED: usize = 20;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  git continuity capture --decision \"Keep the signature\" --rationale \"Callers depend on it\"
  git continuity capture --item \"Negative heights\" --file src/tide.rs \
    --test \"cargo test tide\" --for c1
  git continuity capture --done i1 --edit c1 \"1,5 and -0,3 parse\" --remove n2")]
pub struct Args {
    /// What the task is for; starts one if there is none
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    objective: Option<String>,
    /// Where the work stands
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    summary: Option<String>,
    /// The exact next action
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    next: Option<String>,
    /// What the work may touch
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    scope: Option<String>,
    /// Who answers for the task
    #[arg(long, value_name = "TEXT")]
    owner: Option<String>,
    /// How far back the work may be undone
    #[arg(
        long,
        alias = "rollback-boundary",
        value_name = "TEXT",
        allow_hyphen_values = true
    )]
    rollback: Option<String>,
    /// In autonomous mode, an agent goes on until the criteria are met or it is blocked
    #[arg(long, value_parser = ["normal", "autonomous"])]
    mode: Option<String>,
    /// Read changes, evidence or a recovery result from JSON ('-' is standard input)
    #[arg(long, value_name = "FILE")]
    input: Option<PathBuf>,
    #[command(flatten)]
    entries: Entries,
    #[command(flatten)]
    details: Details,
    #[command(flatten)]
    edits: Edits,
}

#[derive(clap::Args)]
#[command(next_help_heading = "New entries (each can be repeated)")]
struct Entries {
    /// Something that must hold when the task is complete
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    criterion: Vec<String>,
    /// A part of the work
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    item: Vec<String>,
    /// Something that was decided
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    decision: Vec<String>,
    /// A rule that the work must keep to
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    constraint: Vec<String>,
    /// Something taken as true without checking
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    assumption: Vec<String>,
    /// Something still unknown
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    question: Vec<String>,
    /// Something in the way
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    blocker: Vec<String>,
    /// A file or folder that the work is about
    #[arg(long, value_name = "PATH")]
    artifact: Vec<String>,
    /// A command that verifies the work; it is declared, not run
    #[arg(long, value_name = "COMMAND")]
    verify: Vec<String>,
    /// A check for a person to do
    #[arg(long, value_name = "TEXT")]
    manual_check: Vec<String>,
    /// An observation; it is stored as claimed
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    evidence: Vec<String>,
    /// A message for whoever works on the task next
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    note: Vec<String>,
    /// A capability that the work needed and did not have
    #[arg(long, value_name = "TEXT")]
    unavailable: Vec<String>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Details of one new entry")]
struct Details {
    /// An id of your own for it
    #[arg(long, value_name = "ID")]
    id: Option<String>,
    /// Why, for each --decision in turn
    #[arg(
        long,
        value_name = "TEXT",
        requires = "decision",
        allow_hyphen_values = true
    )]
    rationale: Vec<String>,
    /// The only command that can verify the --criterion
    #[arg(long, value_name = "COMMAND", requires = "criterion")]
    command: Option<String>,
    /// A criterion that the --item serves
    #[arg(long = "for", value_name = "ID", requires = "item")]
    serves: Vec<String>,
    /// A file that the --item touches
    #[arg(long, value_name = "PATH", requires = "item")]
    file: Vec<String>,
    /// The command that tests the --item
    #[arg(long, value_name = "COMMAND", requires = "item")]
    test: Option<String>,
    /// The next action within the --item
    #[arg(
        long,
        value_name = "TEXT",
        requires = "item",
        allow_hyphen_values = true
    )]
    item_next: Option<String>,
    /// An item that the --blocker stops
    #[arg(long, value_name = "ID", requires = "blocker")]
    blocks: Vec<String>,
    /// The person that the --blocker waits on; alone, it adds such a blocker
    #[arg(long, value_name = "PERSON")]
    waiting_on: Option<String>,
    /// What the --artifact is to the work
    #[arg(long, value_name = "TEXT", requires = "artifact")]
    role: Option<String>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Existing entries, by handle or id")]
struct Edits {
    /// Mark an item as done, or a blocker as resolved
    #[arg(long, visible_alias = "resolve", value_name = "ID")]
    done: Vec<String>,
    /// Replace an entry's text
    #[arg(long, num_args = 2, value_names = ["ID", "TEXT"], allow_hyphen_values = true)]
    edit: Vec<String>,
    /// Set another field, as in `--set i1 state in_progress`; an empty value clears it
    #[arg(long, num_args = 3, value_names = ["ID", "FIELD", "VALUE"], allow_hyphen_values = true)]
    set: Vec<String>,
    /// Remove an entry
    #[arg(long, value_name = "ID")]
    remove: Vec<String>,
    /// Open a closed task again
    #[arg(long)]
    reopen: bool,
}

pub fn changes_from(input: Option<&Path>) -> Result<Changes> {
    input.map_or_else(
        || Ok(Changes::default()),
        |path| read_json(path, Changes::from_input),
    )
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let workspace = context.workspace()?;
        let mut changes = changes_from(self.input.as_deref())?;
        for (typed, field) in [
            (self.objective, &mut changes.objective),
            (self.summary, &mut changes.summary),
            (self.next, &mut changes.next_action),
            (self.scope, &mut changes.scope),
            (self.owner, &mut changes.owner),
            (self.rollback, &mut changes.rollback_boundary),
        ] {
            *field = typed.or(field.take());
        }
        changes.mode = self
            .mode
            .map(|mode| input::typed(mode.into(), "a mode"))
            .transpose()?
            .or(changes.mode);
        let relative = |paths: &[String]| {
            paths
                .iter()
                .map(|path| {
                    workspace
                        .repo()
                        .worktree()
                        .relative(&context.caller.folder, path)
                })
                .collect::<Result<Vec<_>>>()
        };
        let entries = Entries {
            artifact: relative(&self.entries.artifact)?,
            ..self.entries
        };
        entries.add_to(
            &mut changes,
            Details {
                file: relative(&self.details.file)?,
                ..self.details
            },
        )?;
        self.edits.add_to(&mut changes);
        context.report(&capture(workspace, &changes)?)
    }
}

impl Entries {
    fn add_to(mut self, changes: &mut Changes, details: Details) -> Result<()> {
        if self.blocker.is_empty() {
            self.blocker.extend(
                details
                    .waiting_on
                    .iter()
                    .map(|person| format!("Waiting on {person}")),
            );
        }
        if !details.rationale.is_empty() && details.rationale.len() != self.decision.len() {
            return Err(Usage::RationalesUnclear.into());
        }
        let some = |list: Vec<String>| {
            if list.is_empty() {
                Value::Null
            } else {
                json!(list)
            }
        };
        let item = [
            ("criteria", some(details.serves)),
            ("files", some(details.file)),
            ("test", json!(details.test)),
            ("next_action", json!(details.item_next)),
        ];
        let blocker = [
            ("items", some(details.blocks)),
            ("waiting_on", json!(details.waiting_on)),
        ];
        let mut added = 0;
        let mut add =
            |list: &mut Vec<Draft>, main: &str, texts: Vec<String>, fields: &[(&str, Value)]| {
                added += texts.len();
                if texts.len() > 1 && fields.iter().any(|(_, value)| !value.is_null()) {
                    return Err(Usage::DetailsUnclear);
                }
                list.extend(texts.into_iter().map(|text| {
                    Draft::of(
                        [(main, text.into()), ("id", json!(details.id))]
                            .into_iter()
                            .chain(fields.iter().cloned()),
                    )
                }));
                Ok(())
            };
        let mut rationales = details.rationale.into_iter();
        for decision in self.decision {
            add(
                &mut changes.decisions,
                "text",
                vec![decision],
                &[("rationale", json!(rationales.next()))],
            )?;
        }
        add(
            &mut changes.criteria,
            "text",
            self.criterion,
            &[("command", json!(details.command))],
        )?;
        add(&mut changes.items, "text", self.item, &item)?;
        add(&mut changes.blockers, "text", self.blocker, &blocker)?;
        add(
            &mut changes.artifacts,
            "path",
            self.artifact,
            &[("role", json!(details.role))],
        )?;
        add(&mut changes.checks, "command", self.verify, &[])?;
        for (list, texts) in [
            (&mut changes.checks, self.manual_check),
            (&mut changes.constraints, self.constraint),
            (&mut changes.assumptions, self.assumption),
            (&mut changes.questions, self.question),
            (&mut changes.evidence, self.evidence),
            (&mut changes.notes, self.note),
            (&mut changes.unavailable, self.unavailable),
        ] {
            add(list, "text", texts, &[])?;
        }
        if details.id.is_some() && added != 1 {
            return Err(Usage::IdOfSeveral.into());
        }
        Ok(())
    }
}

impl Edits {
    fn add_to(self, changes: &mut Changes) {
        changes.done.extend(self.done);
        changes.remove.extend(self.remove);
        changes.reopen |= self.reopen;
        let edit = |id: &String, field: Option<&String>, value: &String| Edit {
            id: id.clone(),
            field: field.cloned(),
            value: value.as_str().into(),
        };
        changes.edit.extend(
            self.edit
                .as_chunks()
                .0
                .iter()
                .map(|[id, text]| edit(id, None, text)),
        );
        // Setting the same field of one entry again adds to it, which is how a list is given.
        let mut sets: Vec<Edit> = Vec::new();
        for [id, field, value] in self.set.as_chunks().0 {
            match sets
                .iter_mut()
                .find(|earlier| earlier.id == *id && earlier.field.as_ref() == Some(field))
                .map(|earlier| &mut earlier.value)
            {
                Some(Value::Array(values)) => values.push(value.as_str().into()),
                Some(first) => *first = json!([first, value]),
                None => sets.push(edit(id, Some(field), value)),
            }
        }
        changes.edit.extend(sets);
    }
}

impl Report for Captured {
    fn text(&self) -> String {
        if !self.changed {
            return format!("{} has all of that already.", self.task);
        }
        let mut lines = vec![format!(
            "{} {} ({})",
            if self.started { "Started" } else { "Saved" },
            self.task,
            canonical::abbreviate(&self.checkpoint_id)
        )];
        lines.extend(self.changes.iter().take(LISTED).map(|difference| {
            let text = difference
                .after
                .as_ref()
                .or(difference.before.as_ref())
                .map_or("", String::as_str);
            format!(
                "  {} {}  {}",
                difference.change.sign(),
                difference.name(),
                one_line(text, 80)
            )
        }));
        if self.changes.len() > LISTED {
            let more = count(self.changes.len() - LISTED, "more change");
            lines.push(format!("  and {more}"));
        }
        lines.join("\n")
    }
}
