//! Reads an increment of SpecWeave 3, which is a folder `.specweave/increments/NNNN-slug/`.
//!
//! Its `spec.md` lists criteria (`AC-01`) and tasks (`T-01`), which become our criteria and items.
//! Its `ledger.jsonl` has one event on each line. Replaying those gives each task's state, and the
//! blockers.

use super::markdown::{self, Block};
use super::{Foreign, FormatError, json, read_file};
use crate::error::Result;
use crate::model::changes::Draft;
use crate::model::entries::ItemState;
use crate::model::{EntryId, input};
use serde_json::{Value, json};
use std::collections::{HashMap, HashSet};
use std::path::Path;

pub const INCREMENTS: &str = ".specweave/increments";
const SPEC: &str = "spec.md";
const LEDGER: &str = "ledger.jsonl";
/// Stands for a task in an event that is about the whole increment.
const ALL_TASKS: &str = "*";
const EVENTS: [&str; 10] = [
    "claim", "done", "release", "block", "skip", "note", "session", "handoff", "pickup", "wait",
];

#[derive(Default)]
struct Task {
    id: String,
    title: String,
    criteria: Vec<String>,
    files: Vec<String>,
    test: Option<String>,
    state: ItemState,
}

/// A `block` or a `wait`.
struct Obstacle {
    task: String,
    text: String,
    is_wait: bool,
}

#[derive(Default)]
struct Increment {
    foreign: Foreign,
    criteria: HashSet<String>,
    tasks: Vec<Task>,
    /// Where in `tasks` each id first appears.
    places: HashMap<String, usize>,
    obstacles: Vec<Obstacle>,
    /// For each task, how many obstacles there were when its blocks were last ended. Later ones
    /// still stand.
    blocks_ended: HashMap<String, usize>,
    /// The same for waits, which can also be ended for all tasks at once.
    waits_ended: HashMap<String, usize>,
}

pub fn is_increment(folder: &Path) -> bool {
    let is_in_place = folder
        .parent()
        .is_some_and(|above| above.ends_with("increments"));
    let has_tasks = || {
        read_file(&folder.join(SPEC))
            .is_ok_and(|spec| bstr::ByteSlice::contains_str(&*spec, "### T-"))
    };
    folder.join(SPEC).is_file() && (is_in_place || folder.join(LEDGER).is_file() || has_tasks())
}

pub fn is_own_file(path: &Path) -> bool {
    path.ends_with(SPEC) || path.ends_with(LEDGER)
}

pub fn read(folder: &Path) -> Result<Foreign> {
    let text_of = |name: &str| {
        let bytes = read_file(&folder.join(name))?;
        input::text(&bytes)
            .map(str::to_owned)
            .map_err(|error| error.about(name))
    };
    let mut increment = Increment {
        foreign: Foreign::new("specweave")?,
        ..Increment::default()
    };
    let spec = text_of(SPEC)?;
    if spec.trim().is_empty() {
        return Err(FormatError::EmptySpec { file: SPEC }.into());
    }
    let prose = increment.read_spec(&spec);
    let ledger = if folder.join(LEDGER).exists() {
        text_of(LEDGER)?
    } else {
        String::new()
    };
    for (number, mut event) in ledger_events(&ledger)? {
        increment.apply(&mut event);
        increment
            .foreign
            .keep_rest(&format!("ledger line {number}"), event);
    }
    let mut foreign = markdown::read_blocks(increment.finish(), prose);
    foreign.part = folder.file_name().map(|name| name.display().to_string());
    foreign.changes.objective = foreign.changes.objective.or(foreign.part.clone());
    Ok(foreign)
}

/// The ledger's events in the order in which they happened, each with its line number.
fn ledger_events(ledger: &str) -> Result<Vec<(usize, Value)>> {
    let mut events = Vec::new();
    for (index, text) in ledger.replace("\r\n", "\n").split(['\n', '\r']).enumerate() {
        if text.trim().is_empty() {
            continue;
        }
        let line = index + 1;
        let event = input::json(text.as_bytes()).map_err(|cause| FormatError::BadLedgerLine {
            file: LEDGER,
            line,
            cause,
        })?;
        events.push((line, event));
    }
    // Two branches' ledgers are merged line by line, which can leave them out of order.
    let time = |event: &Value| event.get("at")?.as_str()?.parse::<jiff::Timestamp>().ok();
    if events.iter().all(|(_, event)| time(event).is_some()) {
        events.sort_by_key(|(_, event)| time(event));
    }
    Ok(events)
}

/// The id, such as `AC-01`, that a text starts with, and the rest.
fn split_id<'t>(text: &'t str, prefix: &str) -> Option<(&'t str, &'t str)> {
    let text = text.trim_start_matches('*');
    let end = text
        .find(|letter: char| !letter.is_ascii_alphanumeric() && letter != '-')
        .unwrap_or(text.len());
    let (id, rest) = text.split_at_checked(end)?;
    let rest =
        rest.trim_start_matches(|letter: char| letter.is_whitespace() || "*:–—".contains(letter));
    let is_numbered = id.starts_with(prefix) && id.ends_with(|last: char| last.is_ascii_digit());
    if !is_numbered || id.parse::<EntryId>().is_err() {
        return None;
    }
    Some((id, rest))
}

fn list(text: &str) -> impl Iterator<Item = String> {
    text.split(',')
        .map(|part| part.trim().trim_matches('`').to_owned())
        .filter(|part| !part.is_empty() && part != "-")
}

impl Task {
    /// Takes a line of the form `AC: … | Files: … | Test: …`, and returns whether it was one.
    fn read_fields(&mut self, bullet: &str) -> bool {
        let mut fields: Vec<(String, String)> = Vec::new();
        for part in bullet.split('|') {
            let field = part
                .split_once(':')
                .map(|(label, value)| (label.trim().trim_matches('*').to_lowercase(), value));
            if let Some((label, value)) = field
                && ["ac", "files", "test"].contains(&label.as_str())
            {
                fields.push((label, value.trim_start_matches("**").into()));
            } else if let Some((_, value)) = fields.last_mut() {
                // The bar belongs to the value, as in a test command with a pipe.
                value.push('|');
                value.push_str(part);
            } else {
                return false;
            }
        }
        for (label, value) in fields {
            match label.as_str() {
                "ac" => self.criteria.extend(list(&value)),
                "files" => self.files.extend(list(&value)),
                _ => {
                    self.test =
                        Some(value.trim().trim_matches('`').to_owned()).filter(|test| test != "-")
                }
            }
        }
        true
    }
}

impl Increment {
    /// Takes the criteria and tasks, and returns the rest of the document.
    fn read_spec(&mut self, spec: &str) -> Vec<Block> {
        let mut prose = Vec::new();
        let mut is_in_task = false;
        for block in markdown::blocks(spec) {
            match &block {
                Block::Heading { text, .. } => {
                    let task = split_id(text, "T-");
                    is_in_task = task.is_some();
                    let Some((id, title)) = task else {
                        prose.push(block);
                        continue;
                    };
                    let title = if title.is_empty() { id } else { title }.into();
                    self.places.entry(id.into()).or_insert(self.tasks.len());
                    self.tasks.push(Task {
                        id: id.into(),
                        title,
                        ..Task::default()
                    });
                }
                Block::Item { text, checked }
                    if !is_in_task && let Some((id, text)) = split_id(text, "AC-") =>
                {
                    self.add_criterion(id, text, *checked);
                }
                Block::Item { text, .. } | Block::Paragraph(text) | Block::Verbatim(text) => {
                    if is_in_task && let Some(task) = self.tasks.last_mut() {
                        if !task.read_fields(text) {
                            self.foreign.note(format!("{}: {text}", task.id));
                        }
                    } else {
                        prose.push(block);
                    }
                }
            }
        }
        prose
    }

    fn add_criterion(&mut self, id: &str, text: &str, checked: Option<bool>) {
        let text = if text.is_empty() { id } else { text };
        let own_id = self.foreign.id(Some(id.into()));
        if let Some(id) = own_id.as_str() {
            self.criteria.insert(id.into());
        }
        let criterion = Draft::of([("id", own_id), ("text", text.into())]);
        self.foreign.changes.criteria.push(criterion);
        if checked == Some(true) {
            self.foreign.claim(format!("Ticked as met: {text}"));
        }
    }

    fn leave_out(&mut self, what: &str) {
        self.foreign.left_out.insert(what.into());
    }

    /// Takes who made an event. What follows an `@` is a machine's name, which is never stored.
    fn take_author(&mut self, event: &mut Value) -> String {
        let Some(by) = json::text(event, "/by") else {
            return "someone".into();
        };
        let Some((tool, _)) = by.split_once('@') else {
            return by;
        };
        self.leave_out("the host names in the ledger");
        tool.to_owned()
    }

    /// Replays one event of the ledger, and takes out of it what was understood.
    fn apply(&mut self, event: &mut Value) {
        let by = self.take_author(event);
        let Some(kind) = json::one_of(event, "/e", &EVENTS) else {
            return;
        };
        if json::text(event, "/at").is_some() {
            self.leave_out("the times in the ledger");
        }
        let subject = json::text(event, "/t").unwrap_or_else(|| ALL_TASKS.into());
        let mut note = json::text(event, "/note");
        let evidence = json::text(event, "/evidence");
        let about = if subject == ALL_TASKS {
            String::new()
        } else {
            format!("{subject} ")
        };
        let state = match kind {
            "claim" => Some(ItemState::InProgress),
            "release" => Some(ItemState::Pending),
            "done" => Some(ItemState::Done),
            "block" => Some(ItemState::Blocked),
            "skip" => Some(ItemState::Skipped),
            _ => None,
        };
        let task = self
            .places
            .get(&subject)
            .and_then(|place| self.tasks.get_mut(*place));
        let is_known = task.is_some();
        if let (Some(task), Some(state)) = (task, state) {
            // Letting go of a task does not undo it.
            if kind != "release" || task.state == ItemState::InProgress {
                task.state = state;
            }
        }
        let ends_wait = kind == "wait"
            && note
                .as_ref()
                .is_some_and(|note| note.eq_ignore_ascii_case("resolved"));
        if ends_wait {
            self.waits_ended
                .insert(subject.clone(), self.obstacles.len());
        } else if matches!(kind, "claim" | "done" | "skip") {
            self.blocks_ended
                .insert(subject.clone(), self.obstacles.len());
        }
        match kind {
            "wait" if ends_wait => note = None,
            "block" | "wait" => {
                let text = note
                    .take()
                    .unwrap_or_else(|| format!("{about}{kind} by {by}"));
                self.obstacles.push(Obstacle {
                    task: subject,
                    text,
                    is_wait: kind == "wait",
                });
            }
            "session" => {
                self.leave_out("the session records in the ledger");
                return;
            }
            // Nothing else records this event, since it changed no task's state.
            _ if note.is_none() && !(is_known && state.is_some()) => {
                self.foreign.note(format!("{about}{kind} by {by}"))
            }
            _ => {}
        }
        if let Some(note) = note {
            self.foreign.note(format!("{about}{kind} by {by}: {note}"));
        }
        if let Some(evidence) = evidence {
            self.foreign
                .claim(format!("{about}{kind} by {by}: {evidence}"));
        }
    }

    fn finish(mut self) -> Foreign {
        let foreign = &mut self.foreign;
        let next = [ItemState::InProgress, ItemState::Pending]
            .iter()
            .find_map(|state| self.tasks.iter().find(|task| task.state == *state));
        foreign.changes.next_action = next.map(|task| task.title.clone());
        let mut ids = HashSet::new();
        for task in self.tasks {
            let (criteria, unknown): (Vec<_>, Vec<_>) = task
                .criteria
                .into_iter()
                .partition(|id| self.criteria.contains(id));
            if !unknown.is_empty() {
                foreign.note(format!(
                    "{} names criteria that the spec lacks: {}",
                    task.id,
                    unknown.join(", ")
                ));
            }
            let files: Vec<String> = task
                .files
                .iter()
                .filter_map(|path| foreign.file(path))
                .collect();
            let id = foreign.id(Some(task.id));
            if let Some(id) = id.as_str() {
                ids.insert(id.to_owned());
            }
            foreign.changes.items.push(Draft::of([
                ("id", id),
                ("text", task.title.into()),
                ("state", json!(task.state)),
                ("criteria", criteria.into()),
                ("files", files.into()),
                ("test", task.test.into()),
            ]));
        }
        for (place, obstacle) in self.obstacles.into_iter().enumerate() {
            let is_ended = |ended: &HashMap<String, usize>, task: &str| {
                ended.get(task).is_some_and(|count| place < *count)
            };
            let is_resolved = if obstacle.is_wait {
                is_ended(&self.waits_ended, &obstacle.task)
                    || is_ended(&self.waits_ended, ALL_TASKS)
            } else {
                is_ended(&self.blocks_ended, &obstacle.task)
            };
            let item = ids.get(&obstacle.task).cloned();
            let waiting_on = obstacle.is_wait.then_some("a person");
            foreign.changes.blockers.push(Draft::of([
                ("text", obstacle.text.into()),
                ("items", item.into()),
                ("waiting_on", waiting_on.into()),
                ("resolved", is_resolved.into()),
            ]));
        }
        self.foreign
    }
}
