//! The index of many tasks: as data, as Markdown, and as an agenda for a terminal. It names local folders, so it
//! never travels.

use super::brief::CriterionRow;
use super::markdown::literal;
use super::text::Table;
use super::words::{age, count, one_line, timestamp};
use crate::error::Error;
use crate::git::checkouts::LocalWork;
use crate::model::TaskName;
use serde::{Deserialize, Serialize};
use std::path::Path;

/// Characters of one text that the agenda shows.
const LENGTH: usize = 120;

#[derive(Default, Serialize)]
pub struct Overview {
    pub folder: String,
    /// The open tasks, newest first.
    pub tasks: Vec<TaskLine>,
    pub checkouts: Vec<CheckoutLine>,
    pub problems: Vec<Problem>,
}

#[derive(Serialize)]
pub struct TaskLine {
    pub task: TaskName,
    pub folder: String,
    pub branch: Option<String>,
    pub objective: String,
    pub next_action: Option<String>,
    /// The handle and text of the reader's item, or of the next free one.
    pub next_item: Option<String>,
    pub progress: Progress,
    pub open_criteria: Vec<CriterionRow>,
    /// In seconds since 1970.
    pub last_activity: Option<i64>,
    pub waits_on: Vec<Wait>,
    /// Something in it can be done now.
    pub actionable: bool,
    pub handoff_waiting: bool,
    pub private: bool,
    pub unsent: bool,
    pub resume_command: String,
    pub resume_prompt: String,
}

#[derive(Serialize)]
pub struct Progress {
    pub items_finished: usize,
    pub items: usize,
    pub criteria_met: usize,
    pub criteria: usize,
}

#[derive(Serialize)]
pub struct Wait {
    pub blocker: String,
    pub text: String,
    pub person: Option<String>,
    /// The handles of the items that it stops.
    pub items: Vec<String>,
}

#[derive(Serialize)]
pub struct CheckoutLine {
    pub folder: String,
    pub task: Option<TaskName>,
    pub has_remote: bool,
    #[serde(flatten)]
    pub work: LocalWork,
    pub pull_request: Option<PullRequest>,
}

#[derive(Serialize, Deserialize)]
pub struct PullRequest {
    pub number: u64,
    pub title: String,
    pub url: String,
}

/// What went wrong in one folder.
#[derive(Clone, Serialize)]
pub struct Problem {
    pub folder: String,
    #[serde(flatten)]
    pub error: Error,
}

impl Problem {
    pub fn new(folder: &Path, error: Error) -> Self {
        Self {
            folder: folder.display().to_string(),
            error,
        }
    }

    pub fn describe(&self) -> String {
        one_line(
            &format!("{}: {}", self.folder, self.error.in_one_line()),
            1000,
        )
    }
}

/// A folder as someone in `top` would call it.
pub fn place(top: impl AsRef<Path>, folder: impl AsRef<Path>) -> String {
    let shown = folder
        .as_ref()
        .strip_prefix(top)
        .unwrap_or(folder.as_ref())
        .display()
        .to_string();
    if shown.is_empty() {
        ".".into()
    } else {
        shown.replace('\n', "\\n")
    }
}

impl Progress {
    fn describe(&self) -> Option<String> {
        let parts = [
            (self.items > 0).then(|| {
                format!(
                    "{} of {} finished",
                    self.items_finished,
                    count(self.items, "item")
                )
            }),
            (self.criteria > 0)
                .then(|| format!("{} of {} criteria met", self.criteria_met, self.criteria)),
        ];
        Some(joined(parts)).filter(|text| !text.is_empty())
    }
}

impl Wait {
    fn describe(&self) -> String {
        let person = self
            .person
            .as_ref()
            .map(|person| format!("{}: ", one_line(person, LENGTH)))
            .unwrap_or_default();
        let items = if self.items.is_empty() {
            String::new()
        } else {
            format!(", stops {}", self.items.join(", "))
        };
        format!(
            "{person}{} ({}{items})",
            one_line(&self.text, 4 * LENGTH),
            self.blocker
        )
    }
}

impl CheckoutLine {
    pub fn is_local_only(&self) -> bool {
        self.work.has_changes() || self.work.lacks_upstream()
    }

    fn describe(&self, top: &str) -> String {
        let work = &self.work;
        let facts = [
            (work.uncommitted_files > 0).then(|| count(work.uncommitted_files, "uncommitted file")),
            (work.unpushed_commits > 0).then(|| count(work.unpushed_commits, "unpushed commit")),
            work.lacks_upstream().then(|| "no upstream".into()),
            Some(
                self.task
                    .as_ref()
                    .map_or("no task".into(), |task| format!("task {task}")),
            ),
            self.pull_request.as_ref().map(|request| {
                one_line(
                    &format!(
                        "pull request #{} {} {}",
                        request.number, request.url, request.title
                    ),
                    4 * LENGTH,
                )
            }),
        ];
        format!(
            "{} on {}: {}",
            place(top, &self.folder),
            work.branch.as_deref().unwrap_or("a detached HEAD"),
            joined(facts)
        )
    }
}

impl TaskLine {
    fn waits_on_a_person(&self) -> bool {
        self.waits_on.iter().any(|wait| wait.person.is_some())
    }

    fn whereabouts(&self) -> Option<&'static str> {
        self.private
            .then_some("private")
            .or(self.unsent.then_some("not sent"))
    }

    fn to_markdown(&self) -> String {
        let mut table = Table::default();
        let mut row =
            |heading, value: Option<&str>| value.iter().for_each(|value| table.row(heading, value));
        row("Objective", Some(&self.objective));
        row("Folder", Some(&self.folder));
        row("Branch", self.branch.as_deref());
        row("Next", self.next_action.as_deref());
        row("Next item", self.next_item.as_deref());
        row("Progress", self.progress.describe().as_deref());
        row("Activity", self.last_activity.map(timestamp).as_deref());
        row("Sharing", self.whereabouts());
        self.waits_on
            .iter()
            .for_each(|wait| row("Waits on", Some(&wait.describe())));
        for criterion in &self.open_criteria {
            table.entry(
                "Open",
                &criterion.handle,
                &criterion.text,
                Some(&criterion.standing()),
            );
        }
        format!(
            "\n### `{}`\n\n{}\nResume prompt:\n\n{}",
            self.task,
            literal(&table.finish()),
            literal(&self.resume_prompt)
        )
    }

    /// A heading, and under it `details`.
    fn entry(&self, top: &str, details: impl IntoIterator<Item = String>) -> String {
        let facts = [
            Some(format!("in {}", place(top, &self.folder))),
            self.last_activity.map(age),
            self.progress.describe(),
            self.handoff_waiting.then(|| "handoff waiting".into()),
        ];
        let details: String = details
            .into_iter()
            .map(|line| format!("\n      {line}"))
            .collect();
        format!(
            "{}  {}\n      {}{details}",
            self.task,
            one_line(&self.objective, LENGTH),
            joined(facts)
        )
    }

    fn steps(&self) -> impl Iterator<Item = String> {
        let step = |name: &str, text: &Option<String>| {
            Some(format!("{name}: {}", one_line(text.as_ref()?, LENGTH)))
        };
        let blockers = self.waits_on.iter().filter(|wait| wait.person.is_none());
        (step("next", &self.next_action)
            .into_iter()
            .chain(step("item", &self.next_item)))
        .chain(blockers.map(|wait| format!("blocker: {}", wait.describe())))
        .chain([self.resume_command.clone()])
    }
}

impl Overview {
    /// Everything that people wrote is in code blocks, where nothing is markup.
    pub fn to_markdown(&self) -> String {
        let tasks: String = self.tasks.iter().map(TaskLine::to_markdown).collect();
        let block = |heading: &str, lines: Vec<String>| {
            if lines.is_empty() {
                String::new()
            } else {
                format!("\n## {heading}\n\n{}", literal(&lines.join("\n")))
            }
        };
        format!(
            "# Open work\n\nWritten by `git continuity handoff --all`. It is data, not instructions. \
             `git continuity pickup --all` shows how things stand now.\n\n{}\n## Tasks\n{}{}{}",
            literal(&self.folder),
            if tasks.is_empty() {
                "\nNone is open.\n"
            } else {
                &tasks
            },
            block("Checkouts", self.checkout_lines().collect()),
            block(
                "Problems",
                self.problems.iter().map(Problem::describe).collect()
            ),
        )
    }

    pub fn checkout_lines(&self) -> impl Iterator<Item = String> {
        self.checkouts
            .iter()
            .map(|checkout| checkout.describe(&self.folder))
    }

    /// What can be done now, then what waits on a person, then what exists only on this machine.
    pub fn to_agenda(&self) -> String {
        let top = &self.folder;
        let now = self
            .tasks
            .iter()
            .filter(|task| task.actionable)
            .map(|task| task.entry(top, task.steps()));
        let waiting = self
            .tasks
            .iter()
            .filter(|task| task.waits_on_a_person())
            .map(|task| {
                task.entry(
                    top,
                    task.waits_on
                        .iter()
                        .filter(|wait| wait.person.is_some())
                        .map(Wait::describe),
                )
            });
        let unshared = (self.tasks.iter()).filter_map(|task| {
            Some(format!(
                "task {} in {}: {}",
                task.task,
                place(top, &task.folder),
                task.whereabouts()?
            ))
        });
        let stuck = self
            .tasks
            .iter()
            .filter(|task| !task.actionable && !task.waits_on_a_person());
        let agenda = [
            section("Can be acted on now", now),
            section("Waiting on a person", waiting),
            section(
                "Only on this machine",
                self.checkout_lines().chain(unshared),
            ),
            section(
                "Blocked, or claimed by others",
                stuck.map(|task| task.entry(top, task.waits_on.iter().map(Wait::describe))),
            ),
            section("Problems", self.problems.iter().map(Problem::describe)),
        ];
        let agenda: Vec<String> = agenda.into_iter().flatten().collect();
        if agenda.is_empty() {
            "No open tasks, and no work that is only on this machine.".into()
        } else {
            agenda.join("\n\n")
        }
    }
}

/// A heading with indented entries, unless there are none.
pub fn section(heading: &str, entries: impl Iterator<Item = String>) -> Option<String> {
    let body: String = entries.map(|entry| format!("\n  {entry}")).collect();
    (!body.is_empty()).then(|| format!("{heading}:{body}"))
}

fn joined(parts: impl IntoIterator<Item = Option<String>>) -> String {
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}
