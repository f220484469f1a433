//! Writes a fixture's tasks through the library, which is far quicker than starting a process for each checkpoint.

use git_continuity::error::Result;
use git_continuity::model::changes::{Changes, Draft};
use git_continuity::ops::everyday::capture;
use git_continuity::ops::{Caller, Workspace};
use serde::{Deserialize, Serialize};

/// The task that is measured.
pub const TASK: &str = "work";

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct History {
    pub tasks: usize,
    /// Of the measured task. The others have one each.
    pub checkpoints: usize,
    /// In each of its lists of criteria, items, decisions and notes.
    pub entries: usize,
}

/// Writes into the repository of the current folder.
pub fn write(history: History) -> Result<()> {
    let mut random = fastrand::Rng::with_seed(1);
    let mut save = |task: &str, entries: usize, is_new: bool| {
        let mut drafts = || {
            (0..entries)
                .map(|_| Draft::from(sentence(&mut random)))
                .collect()
        };
        let changes = Changes {
            criteria: drafts(),
            items: drafts(),
            decisions: drafts(),
            notes: drafts(),
            objective: is_new.then(|| sentence(&mut random)),
            summary: Some(format!(
                "{} {}",
                sentence(&mut random),
                sentence(&mut random)
            )),
            next_action: Some(sentence(&mut random)),
            ..Changes::default()
        };
        // Opened each time, as a command does, so that nothing piles up in memory.
        let workspace = Workspace::open(Caller {
            folder: ".".into(),
            ..Caller::default()
        })?;
        capture::apply(&workspace, &task.parse()?, &changes, false).map(drop)
    };
    save(TASK, history.entries, true)?;
    (1..history.checkpoints).try_for_each(|_| save(TASK, 0, false))?;
    (1..history.tasks).try_for_each(|number| save(&format!("task-{number}"), 3, true))
}

pub fn sentence(random: &mut fastrand::Rng) -> String {
    const WORDS: &str = "accept add before cache check comma decimal empty error field format gauge handle height \
        import keep line minus parse print quote read reject report retry round row sign split table test the tide \
        unit value when with write zone";
    let words: Vec<&str> = WORDS.split(' ').collect();
    (0..10)
        .map(|_| words[random.usize(..words.len())])
        .collect::<Vec<_>>()
        .join(" ")
        + "."
}
