//! The last exchange with an agent, as its hooks gave it. It stays on this machine unless a handoff
//! asks for it.

use super::activity::{Activity, SessionKey};
use crate::error::Result;
use crate::model::TaskName;
use crate::model::entries::Withheld;
use crate::steps::Workspace;
use crate::store::now;
use crate::views::text::Table;
use crate::views::words::{age, clip, one_line};
use serde::{Deserialize, Serialize};

/// What is kept of a prompt or a reply, in characters.
pub(super) const LENGTH: usize = 400;
/// What is screened of one: so far past what is kept that no secret is cut in two before it is
/// recognised.
const SCREENED_LENGTH: usize = 20_000;
const FILES_NAMED: usize = 20;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Exchange {
    #[serde(flatten)]
    pub(super) session: SessionKey,
    pub task: Option<TaskName>,
    pub prompt: Option<String>,
    pub reply: Option<String>,
    pub ending: Ending,
    /// In seconds since 1970.
    pub time: i64,
    /// The uncommitted files when a hook last looked.
    pub changed: ChangedFiles,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    Unfinished,
    Finished,
    Failed,
    RateLimited,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ChangedFiles {
    pub paths: Vec<String>,
    /// How many more there are.
    pub more: usize,
}

/// What hooks have to add to a task's brief.
#[derive(Default, PartialEq, Serialize)]
pub struct Recap {
    #[serde(flatten)]
    pub exchange: Option<Exchange>,
    pub not_autosaved: Vec<Withheld>,
    pub hook_problem: Option<String>,
}

pub fn recap(workspace: &Workspace, task: &TaskName) -> Option<Recap> {
    Some(Recap::of(workspace, Some(task))).filter(|recap| *recap != Recap::default())
}

/// Wipes what hooks kept about a task that is purged.
pub fn forget(workspace: &Workspace, task: &TaskName) -> Result<()> {
    if Recap::of(workspace, Some(task)).exchange.is_none() {
        return Ok(());
    }
    Activity::update(workspace, |activity| activity.exchange = None)
}

pub(super) fn excerpt(workspace: &Workspace, text: &str, length: usize) -> Option<String> {
    Some(one_line(
        &workspace.screen().text(&clip(text, SCREENED_LENGTH)).text,
        length,
    ))
    .filter(|text| !text.is_empty())
}

impl Exchange {
    pub(super) fn new(
        session: &SessionKey,
        task: Option<TaskName>,
        prompt: Option<String>,
    ) -> Self {
        let changed = ChangedFiles::default();
        Self {
            session: session.clone(),
            task,
            prompt,
            reply: None,
            ending: Ending::Unfinished,
            time: now(),
            changed,
        }
    }

    fn lines(&self) -> Vec<String> {
        let said = [("Asked", &self.prompt), ("Replied", &self.reply)].into_iter();
        said.filter_map(|(verb, text)| Some(format!("{verb}: {}", text.as_ref()?)))
            .collect()
    }
}

impl ChangedFiles {
    pub(super) fn new(mut paths: Vec<String>) -> Self {
        // Agents' settings are often uncommitted too, and must not crowd out the work.
        paths.sort_by_key(|path| path.starts_with('.'));
        let more = paths.len().saturating_sub(FILES_NAMED);
        paths.truncate(FILES_NAMED);
        Self { paths, more }
    }

    fn add_to(&self, table: &mut Table) {
        let paths = self.paths.iter().map(|path| one_line(path, 80));
        let names: Vec<String> = paths
            .chain((self.more > 0).then(|| format!("and {} more", self.more)))
            .collect();
        if !names.is_empty() {
            table.row("Changed", names.join(", "));
        }
    }
}

impl Recap {
    pub(super) fn of(workspace: &Workspace, task: Option<&TaskName>) -> Self {
        let Activity {
            exchange,
            omitted,
            problem,
            ..
        } = Activity::read(workspace);
        let exchange = exchange.filter(|exchange| exchange.task.as_ref() == task);
        Self {
            exchange,
            not_autosaved: omitted,
            hook_problem: problem,
        }
    }

    /// What `handoff --recap` sends.
    pub fn to_text(&self) -> String {
        self.exchange
            .iter()
            .flat_map(Exchange::lines)
            .collect::<Vec<_>>()
            .join("\n")
    }

    pub fn rows(&self) -> String {
        let mut table = Table::default();
        self.add_to(&mut table, None);
        table.finish()
    }

    /// `changed` is the present state of the files, where the caller has looked.
    pub(super) fn add_to(&self, table: &mut Table, changed: Option<&ChangedFiles>) {
        if let Some(exchange) = &self.exchange {
            let ending = match exchange.ending {
                Ending::Unfinished => "; the turn has not ended",
                Ending::Finished => "",
                Ending::Failed => "; the turn failed",
                Ending::RateLimited => "; the turn died on a rate limit",
            };
            table.row(
                "Recap",
                format!(
                    "claimed, from {}, {}{ending}",
                    exchange.session.host,
                    age(exchange.time)
                ),
            );
            for line in exchange.lines() {
                table.row("Recap", line);
            }
        }
        if let Some(changed) = changed.or(self.exchange.as_ref().map(|exchange| &exchange.changed))
        {
            changed.add_to(table);
        }
        for file in &self.not_autosaved {
            table.row(
                "Unsaved",
                one_line(&format!("{} {}", file.path, file.reason), 160),
            );
        }
        if let Some(problem) = &self.hook_problem {
            table.row("Hooks", one_line(problem, 300));
        }
    }
}
