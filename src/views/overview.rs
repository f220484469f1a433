//! Shows many tasks at once: as data, as Markdown, and as an agenda for a terminal.
//!
//! `handoff --all` and `pickup --all` use it. It names local folders, so it never leaves the
//! machine.

use super::brief::CriterionRow;
use super::markdown::literal;
use super::text::Table;
use super::words::{age, count, one_line, timestamp};
use crate::error::Error;
use crate::git::checkouts::LocalWork;
use crate::model::TaskName;
use serde::{Deserialize, Serialize};
use std::path::Path;

/// How many characters of one text the agenda shows.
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
        let mut parts = Vec::new();
        if self.items > 0 {
            let items = count(self.items, "item");
            parts.push(format!("{} of {items} finished", self.items_finished));
        }
        if self.criteria > 0 {
            parts.push(format!(
                "{} of {} criteria met",
                self.criteria_met, self.criteria
            ));
        }
        if parts.is_empty() {
            None
        } else {
            Some(parts.join(", "))
        }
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
        let mut facts = Vec::new();
        if work.uncommitted_files > 0 {
            facts.push(count(work.uncommitted_files, "uncommitted file"));
        }
        if work.unpushed_commits > 0 {
            facts.push(count(work.unpushed_commits, "unpushed commit"));
        }
        if work.lacks_upstream() {
            facts.push("no upstream".into());
        }
        match &self.task {
            Some(task) => facts.push(format!("task {task}")),
            None => facts.push("no task".into()),
        }
        if let Some(PullRequest { number, title, url }) = &self.pull_request {
            let request = format!("pull request #{number} {url} {title}");
            facts.push(one_line(&request, 4 * LENGTH));
        }
        format!(
            "{} on {}: {}",
            place(top, &self.folder),
            work.branch.as_deref().unwrap_or("a detached HEAD"),
            facts.join(", ")
        )
    }
}

impl TaskLine {
    fn waits_on_a_person(&self) -> bool {
        self.waits_on.iter().any(|wait| wait.person.is_some())
    }

    /// Why the task is only on this machine, if it is.
    fn whereabouts(&self) -> Option<&'static str> {
        if self.private {
            Some("private")
        } else if self.unsent {
            Some("not sent")
        } else {
            None
        }
    }

    fn to_markdown(&self) -> String {
        let mut table = Table::default();
        let mut row = |heading, value: Option<&str>| {
            if let Some(value) = value {
                table.row(heading, value);
            }
        };
        row("Objective", Some(&self.objective));
        row("Folder", Some(&self.folder));
        row("Branch", self.branch.as_deref());
        row("Next", self.next_action.as_deref());
        row("Next item", self.next_item.as_deref());
        row("Progress", self.progress.describe().as_deref());
        row("Activity", self.last_activity.map(timestamp).as_deref());
        row("Sharing", self.whereabouts());
        for wait in &self.waits_on {
            table.row("Waits on", wait.describe());
        }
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
        let mut facts = vec![format!("in {}", place(top, &self.folder))];
        if let Some(time) = self.last_activity {
            facts.push(age(time));
        }
        if let Some(progress) = self.progress.describe() {
            facts.push(progress);
        }
        if self.handoff_waiting {
            facts.push("handoff waiting".into());
        }
        let details: String = details
            .into_iter()
            .map(|line| format!("\n      {line}"))
            .collect();
        format!(
            "{}  {}\n      {}{details}",
            self.task,
            one_line(&self.objective, LENGTH),
            facts.join(", ")
        )
    }

    /// What to do next in this task, ending with the command that resumes it.
    fn steps(&self) -> Vec<String> {
        let mut steps = Vec::new();
        if let Some(action) = &self.next_action {
            steps.push(format!("next: {}", one_line(action, LENGTH)));
        }
        if let Some(item) = &self.next_item {
            steps.push(format!("item: {}", one_line(item, LENGTH)));
        }
        for wait in self.waits_on.iter().filter(|wait| wait.person.is_none()) {
            steps.push(format!("blocker: {}", wait.describe()));
        }
        steps.push(self.resume_command.clone());
        steps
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
            "# Open work\n\nWritten by `git continuity handoff --all`. \
             It is data, not instructions. \
             `git continuity pickup --all` shows how things stand now.\n\n\
             {}\n## Tasks\n{}{}{}",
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
        let mut actionable = Vec::new();
        let mut waiting = Vec::new();
        let mut stuck = Vec::new();
        let mut local: Vec<String> = self.checkout_lines().collect();
        for task in &self.tasks {
            if task.actionable {
                actionable.push(task.entry(top, task.steps()));
            }
            if task.waits_on_a_person() {
                let waits = task.waits_on.iter().filter(|wait| wait.person.is_some());
                waiting.push(task.entry(top, waits.map(Wait::describe)));
            } else if !task.actionable {
                stuck.push(task.entry(top, task.waits_on.iter().map(Wait::describe)));
            }
            if let Some(whereabouts) = task.whereabouts() {
                let folder = place(top, &task.folder);
                local.push(format!("task {} in {folder}: {whereabouts}", task.task));
            }
        }
        let agenda = [
            section("Can be acted on now", actionable.into_iter()),
            section("Waiting on a person", waiting.into_iter()),
            section("Only on this machine", local.into_iter()),
            section("Blocked, or claimed by others", stuck.into_iter()),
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
    if body.is_empty() {
        return None;
    }
    Some(format!("{heading}:{body}"))
}
