//! What every command starts from: the store, who is asking, and which task they mean.

use super::Refusal;
use crate::error::Result;
use crate::formats::{Foreign, markdown, package_document};
use crate::git::{Presence, Repo};
use crate::hosts::detect;
use crate::model::changes::Changes;
use crate::model::entries::{Handoff, Withheld};
use crate::model::screen::Screen;
use crate::model::screened::{Replaced, screen_json};
use crate::model::work::Head;
use crate::model::{Checkpoint, TaskName, ToolName, canonical, input, paths};
use crate::notice::Notice;
use crate::store::lineage::{Lineage, Session};
use crate::store::tasks::{self, Task};
use crate::store::{Store, View, local};
use crate::transport::{Local, package};
use crate::{platform, views};
use serde::{Serialize, de::DeserializeOwned};
use std::cell::OnceCell;
use std::path::{Path, PathBuf};

/// What a front end knows about the request. What it leaves out is taken from the environment.
#[derive(Clone, Default)]
pub struct Caller {
    /// The folder that the request was made in.
    pub folder: PathBuf,
    pub tool: Option<ToolName>,
    /// Overrides the current task.
    pub task: Option<TaskName>,
    /// A session that the host named in its own input.
    pub session: Option<Session>,
    pub presence: Presence,
}

pub struct Workspace {
    pub store: Store,
    pub caller: Caller,
    pub tool: ToolName,
    screen: OnceCell<Screen>,
}

impl Workspace {
    /// Opens the repository that git would use in the caller's folder.
    pub fn open(caller: Caller) -> Result<Self> {
        Self::new(Repo::discover(&caller.folder, caller.presence)?, caller)
    }

    /// The same caller in another worktree or repository.
    pub fn at(&self, folder: &Path) -> Result<Self> {
        Self::new(
            Repo::open(folder, self.caller.presence)?,
            Caller {
                folder: folder.into(),
                ..self.caller.clone()
            },
        )
    }

    fn new(repo: Repo, caller: Caller) -> Result<Self> {
        let store = Store::new(repo, views::markdown::handoff_document);
        store.recover();
        let labelled = || std::env::var("CONTINUITY_TOOL").ok()?.parse().ok();
        let tool = caller
            .tool
            .clone()
            .or_else(labelled)
            .or_else(detect::host)
            .unwrap_or_default();
        let workspace = Self {
            store,
            caller,
            tool,
            screen: OnceCell::new(),
        };
        workspace.require_harmless("tool name", &workspace.tool)?;
        Ok(workspace)
    }

    pub fn repo(&self) -> &Repo {
        &self.store.repo
    }

    pub fn notice(&self, notice: Notice) {
        self.store.notice(notice);
    }

    /// The task named by the caller; or the one last started, picked up or switched to here; or
    /// this branch's.
    pub fn current_task(&self, view: &View<'_>) -> Result<Option<Task>> {
        if let Some(name) = &self.caller.task {
            return tasks::require(view, name).map(Some);
        }
        match self.chosen_task(view)? {
            Some(task) => Ok(Some(task)),
            None => self.task_of_branch(view),
        }
    }

    /// The task last started, picked up or switched to in this worktree.
    pub fn chosen_task(&self, view: &View<'_>) -> Result<Option<Task>> {
        let task = local::read(view)
            .current
            .map(|name| tasks::read(view, &name))
            .transpose()?;
        Ok(task.flatten().filter(|task| !task.is_purged()))
    }

    /// The open task of this branch, if there is just one.
    pub fn task_of_branch(&self, view: &View<'_>) -> Result<Option<Task>> {
        let Some(branch) = self.repo().refs.head()?.branch else {
            return Ok(None);
        };
        let is_of_branch = |task: &Task| {
            task.checkpoint.is_open() && task.checkpoint.branch.as_ref() == Some(&branch)
        };
        let mut tasks = tasks::map_all(view, |_, task| Some(task).filter(is_of_branch))?;
        Ok(if tasks.len() == 1 { tasks.pop() } else { None })
    }

    pub fn task(&self, view: &View<'_>) -> Result<Task> {
        self.current_task(view)?
            .ok_or_else(|| Refusal::NoCurrentTask.into())
    }

    /// Like [`Self::task`], for a command that needs it to be open.
    pub fn open_task(&self, view: &View<'_>) -> Result<Task> {
        let task = self.task(view)?;
        require_open(&task.name, &task.checkpoint).map(|()| task)
    }

    /// Records where the work is. Someone who only leaves a note on another task does not move it.
    pub fn stamp(
        &self,
        view: &View<'_>,
        name: &TaskName,
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        let is_elsewhere =
            self.caller.task.is_some() && local::read(view).current.as_ref() != Some(name);
        if !is_elsewhere || checkpoint.source_tool.is_none() {
            self.stamp_here(checkpoint)?;
        }
        Ok(())
    }

    pub fn stamp_here(&self, checkpoint: &mut Checkpoint) -> Result<()> {
        self.stamp_at(checkpoint, self.repo().refs.head()?);
        Ok(())
    }

    pub fn stamp_at(&self, checkpoint: &mut Checkpoint, head: Head) {
        checkpoint.branch = self.storable_branch(head.branch);
        checkpoint.base_commit = head.commit.map(Into::into);
        checkpoint
            .source_tool
            .get_or_insert_with(|| self.tool.clone());
    }

    /// A branch as it may be recorded: one whose name gives something away counts as none.
    pub fn storable_branch(&self, branch: Option<String>) -> Option<String> {
        branch.filter(|name| self.require_harmless("branch", name).is_ok())
    }

    /// A file's name as it may be recorded.
    pub fn storable_path(&self, path: String) -> String {
        self.screen().file_name(path)
    }

    /// The record of a file that was left out, and why.
    pub fn withheld(&self, path: &[u8], reason: &str) -> Withheld {
        Withheld {
            path: self.storable_path(paths::to_text(path)),
            reason: self.screen().text(reason).text,
        }
    }

    pub fn lineage(&self) -> Result<Lineage> {
        Lineage::of(self.repo().workdir())
    }

    /// Screening that knows this machine.
    pub fn screen(&self) -> &Screen {
        self.screen.get_or_init(|| {
            let workdir = self.repo().workdir();
            // The shell's name for the current folder may lead to the worktree through a symlink.
            let logical = std::env::var_os("PWD").map(PathBuf::from);
            let logical = logical.and_then(|folder| {
                folder
                    .ancestors()
                    .find(|above| above.canonicalize().is_ok_and(|real| real == workdir))
                    .map(Path::to_owned)
            });
            let mut roots: Vec<String> = [Some(workdir.to_owned()), logical]
                .into_iter()
                .flatten()
                .map(|root| root.to_string_lossy().into_owned())
                .collect();
            roots.dedup();
            let mut session_ids = detect::session_ids();
            session_ids.extend(
                self.caller
                    .session
                    .iter()
                    .map(|session| session.secret_id().to_owned()),
            );
            session_ids.extend(
                self.lineage()
                    .map(|lineage| lineage.secret_ids())
                    .unwrap_or_default(),
            );
            let home = std::env::home_dir().map(|home| home.to_string_lossy().into_owned());
            Screen {
                roots,
                home,
                host_name: platform::host_name(),
                session_ids,
            }
        })
    }

    /// Screens everything in a value that is about to be stored, and tells the user what was
    /// replaced.
    pub fn screened<T: Serialize + DeserializeOwned>(&self, value: &T) -> Result<T> {
        let mut json = canonical::to_value(value);
        let mut replaced = Replaced::new();
        screen_json(self.screen(), &mut json, &mut replaced);
        if replaced.remove("repository path") {
            self.notice(Notice::PathsMadeRelative);
        }
        if !replaced.is_empty() {
            self.notice(Notice::ScreenedOut(
                replaced.into_iter().map(Into::into).collect(),
            ));
        }
        input::typed(
            json,
            "storable once secrets and local values are screened out",
        )
    }

    /// Refuses a name that screening would change, since a name cannot be stored with a label in
    /// it.
    pub fn require_harmless(&self, what: &'static str, name: &str) -> Result<()> {
        // Short names, such as every usual tool's, are spared the look at the lineage store.
        let screen = if name.len() < Screen::TELLING_ID_LENGTH {
            &Screen::default()
        } else {
            self.screen()
        };
        if !screen.is_harmless(name) {
            return Err(Refusal::TellingName(what).into());
        }
        Ok(())
    }
}

pub fn require_open(name: &TaskName, checkpoint: &Checkpoint) -> Result<()> {
    if checkpoint.is_open() {
        return Ok(());
    }
    Err(Refusal::NotOpen {
        task: name.clone(),
        status: checkpoint.status,
    }
    .into())
}

impl Local for Workspace {
    fn store(&self) -> &Store {
        &self.store
    }

    fn screen(&self) -> &Screen {
        self.screen()
    }

    fn package_document(&self, task: &Task, handoff: Option<&Handoff>, has_patch: bool) -> String {
        package_document::write(task, &package::path_of(&task.name), handoff, has_patch)
    }

    fn read_reply(&self, text: &str) -> Result<(ToolName, Changes)> {
        let Foreign { tool, changes, .. } = self.screened(&markdown::read_reply(text)?)?;
        Ok((tool, changes))
    }
}
