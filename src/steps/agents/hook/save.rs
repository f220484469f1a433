//! The hook's one look at the files: an autosave, and a task for work that has none.

use super::{Hook, relation_to};
use crate::error::Result;
use crate::git::worktree::ScanOptions;
use crate::hosts::table::Moment;
use crate::model::TaskName;
use crate::model::changes::Changes;
use crate::steps::agents::activity::{Activity, Baseline, SessionState};
use crate::steps::agents::recap::{self, ChangedFiles, Ending};
use crate::steps::autosave::autosave;
use crate::steps::capturing::Capturing;
use crate::steps::{launch, lineage};
use crate::store::observe::{self, WorkingFiles, options_for};
use crate::store::tasks::Task;
use crate::store::{View, privacy};
use crate::views::words::clip;

const OMISSIONS_NAMED: usize = 5;

pub struct Saved<'w> {
    pub task: Option<Task>,
    pub worktree: Option<WorkingFiles<'w>>,
    /// There is an open task, or the session has edited files.
    pub has_work: bool,
}

impl<'h> Hook<'h> {
    pub fn save(&self, view: &View<'_>) -> Saved<'h> {
        let workspace = self.workspace;
        // The files are saved even if the task cannot be read.
        let found = self.attempt(workspace.current_task(view));
        let is_readable = found.is_some();
        let mut task = found.flatten();
        // Large files are hashed only to judge evidence, which only a brief shows.
        let mut options = ScanOptions::for_snapshot();
        if self.event.reaches_model()
            && let Some(task) = &task
        {
            options.judges_evidence = options_for(&task.checkpoint).judges_evidence;
        }
        let Some(worktree) = self.attempt(observe::look(workspace.repo(), &options)) else {
            return Saved {
                has_work: is_open(task.as_ref()),
                task,
                worktree: None,
            };
        };

        let activity = Activity::read(workspace);
        let has_edited = activity
            .sessions
            .iter()
            .any(|session| session.key == self.key && has_edited(session, &worktree));
        let may_start = is_readable && !is_open(task.as_ref());
        let started = if may_start {
            self.attempt(self.start_task(&activity, task.as_ref(), &worktree))
                .flatten()
        } else {
            None
        };
        let started_name = started.as_ref().map(|task| task.name.clone());
        task = started.or(task);

        if self.event.moment == Moment::TurnEnd
            && let Some(task) = &task
        {
            self.attempt(launch::void_unless_prepared(workspace, task, None));
        }
        let name = task.as_ref().map(|task| &task.name);
        // While it waits for a first edit, the hook looks after every tool. That is no reason to
        // save each time.
        if self.event.moment != Moment::ToolUsed || started_name.is_some() {
            self.attempt(autosave(workspace, view, &worktree.scan, name));
            self.attempt(Activity::update(workspace, |activity| {
                activity.omitted = worktree
                    .scan
                    .left_out
                    .iter()
                    .take(OMISSIONS_NAMED)
                    .map(|(path, obstacle)| workspace.withheld(path, &obstacle.to_string()))
                    .collect();
                self.note_save(activity, task.as_ref(), started_name, &worktree);
            }));
        }
        Saved {
            has_work: is_open(task.as_ref()) || has_edited,
            task,
            worktree: Some(worktree),
        }
    }

    /// From this session's first prompt, or from that of one that died before any hook could see
    /// its edits.
    fn start_task(
        &self,
        activity: &Activity,
        closed: Option<&Task>,
        worktree: &WorkingFiles,
    ) -> Result<Option<Task>> {
        let died = activity
            .exchange
            .as_ref()
            .filter(|exchange| exchange.ending == Ending::Unfinished)
            .map(|exchange| &exchange.session);
        let editors = activity.sessions.iter().filter(|session| {
            (session.key == self.key || Some(&session.key) == died) && has_edited(session, worktree)
        });
        // A task that was started and closed since the prompt has dealt with it.
        let mut prompts = editors.filter_map(|session| session.first_prompt.as_ref());
        let Some(prompt) =
            prompts.find(|prompt| prompt.after.as_ref() == closed.map(|task| &task.name))
        else {
            return Ok(None);
        };
        // The objective is never cut from a brief, so the whole of a long prompt goes into a note,
        // which can be.
        let objective = clip(&prompt.text, recap::LENGTH);
        let notes = Vec::from_iter(
            (objective != prompt.text).then(|| format!("First prompt: {}", prompt.text).into()),
        );
        let changes = Changes {
            objective: Some(objective),
            notes,
            ..Changes::default()
        };
        let mut transaction = self.workspace.store.transaction()?;
        let (_, task) = Capturing::new(self.workspace, &changes).start(&mut transaction, true)?;
        // The same prompt may lead back to a task that is on the remote, and must not stop it from
        // being sent.
        if task.refs.fetched.is_some() {
            privacy::share(&mut transaction, &task.name)?;
        }
        let view = transaction.commit()?;
        lineage::link_caller(self.workspace, &task.name, relation_to(&view, &task));
        Ok(Some(task))
    }

    fn note_save(
        &self,
        activity: &mut Activity,
        task: Option<&Task>,
        started: Option<TaskName>,
        worktree: &WorkingFiles,
    ) {
        let name = task.map(|task| task.name.clone());
        if let Some(exchange) = activity
            .exchange
            .as_mut()
            .filter(|exchange| exchange.session == self.key || started.is_some())
        {
            exchange.task.clone_from(&name);
        }
        if let Some(exchange) = activity
            .exchange
            .as_mut()
            .filter(|exchange| exchange.task == name)
        {
            exchange.changed = ChangedFiles::new(worktree.scan.changed_paths());
        }
        activity.started = started.or(activity.started.take());
        for session in &mut activity.sessions {
            session
                .first_prompt
                .take_if(|prompt| is_open(task) || prompt.after != name);
        }
        let session = activity.session(&self.key);
        let is_start = self.event.moment == Moment::SessionStart;
        if task.is_some() && session.first_prompt.is_none()
            || is_start && session.baseline.is_none()
        {
            session.baseline = Some(Baseline {
                tree: worktree.tree.into(),
                branch: worktree.scan.head.branch.clone(),
            });
        }
    }
}

fn is_open(task: Option<&Task>) -> bool {
    task.is_some_and(|task| task.checkpoint.is_open())
}

/// Edits count also once they are committed. Switching to another branch does not.
fn has_edited(session: &SessionState, worktree: &WorkingFiles) -> bool {
    let is_dirty = !worktree.scan.is_clean();
    session.baseline.as_ref().map_or(is_dirty, |before| {
        before.tree != worktree.tree.into()
            && (is_dirty || before.branch == worktree.scan.head.branch)
    })
}
