//! What every operation starts from: the store, who is asking, and which task they mean.

use crate::error::{Error, Result};
use crate::git::checkout::Recovered;
use crate::git::refs::Head;
use crate::git::{Repo, paths};
use crate::hosts::detect;
use crate::model::entries::Withheld;
use crate::model::screen::Screen;
use crate::model::screened::{Replaced, screen_json};
use crate::model::{Checkpoint, TaskName, ToolName, canonical, input};
use crate::store::Store;
use crate::store::lineage::{Lineage, Session};
use crate::store::tasks::Task;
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
    /// A hook is asking: nothing may prompt or take long.
    pub is_unattended: bool,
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
        Self::new(Repo::discover(&caller.folder)?, caller)
    }

    /// The same caller in another worktree or repository.
    pub fn at(&self, folder: &Path) -> Result<Self> {
        Self::new(
            Repo::open(folder)?,
            Caller {
                folder: folder.into(),
                ..self.caller.clone()
            },
        )
    }

    fn new(repo: Repo, caller: Caller) -> Result<Self> {
        let store = Store::new(repo, views::markdown::handoff_document);
        if caller.is_unattended {
            store.repo.set_unattended();
        } else {
            match store.repo.recover_checkout() {
                Ok(Some(Recovered::Finished)) => {
                    store.notice("Finished restoring the files of an interrupted pickup.")
                }
                Ok(Some(Recovered::Undone)) => store
                    .notice("Undid an interrupted pickup; the files are as they were before it."),
                Ok(None) => {}
                Err(error) => store.notice(format!(
                    "An interrupted pickup is still to be finished or undone: {error}"
                )),
            }
        }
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

    pub fn notice(&self, text: impl Into<String>) {
        self.store.notice(text);
    }

    /// The task named by the caller; or the one last started, picked up or switched to here; or this branch's.
    pub fn current_task(&self) -> Result<Option<Task>> {
        if let Some(name) = &self.caller.task {
            return self.store.require(name).map(Some);
        }
        match self.chosen_task()? {
            Some(task) => Ok(Some(task)),
            None => self.task_of_branch(),
        }
    }

    /// The task last started, picked up or switched to in this worktree.
    pub fn chosen_task(&self) -> Result<Option<Task>> {
        let task = self
            .store
            .worktree_state()
            .current
            .map(|name| self.store.read(&name))
            .transpose()?;
        Ok(task.flatten().filter(|task| !task.is_purged()))
    }

    /// The open task of this branch, if there is just one.
    pub fn task_of_branch(&self) -> Result<Option<Task>> {
        let Some(branch) = self.repo().head()?.branch else {
            return Ok(None);
        };
        let is_of_branch = |task: &Task| {
            task.checkpoint.is_open() && task.checkpoint.branch.as_ref() == Some(&branch)
        };
        let mut tasks = self
            .store
            .map_all(|_, task| Some(task).filter(is_of_branch))?;
        Ok(tasks.pop().filter(|_| tasks.is_empty()))
    }

    pub fn task(&self) -> Result<Task> {
        self.current_task()?.ok_or_else(no_current_task)
    }

    /// Like [`Self::task`], for a command that needs it to be open.
    pub fn open_task(&self) -> Result<Task> {
        let task = self.task()?;
        require_open(&task.name, &task.checkpoint).map(|()| task)
    }

    /// Records where the work is. Someone who only leaves a note on another task does not move it.
    pub fn stamp(&self, name: &TaskName, checkpoint: &mut Checkpoint) -> Result<()> {
        let is_elsewhere = self.caller.task.is_some()
            && self.store.worktree_state().current.as_ref() != Some(name);
        if !is_elsewhere || checkpoint.source_tool.is_none() {
            self.stamp_here(checkpoint)?;
        }
        Ok(())
    }

    pub fn stamp_here(&self, checkpoint: &mut Checkpoint) -> Result<()> {
        let head = self.storable_head()?;
        (checkpoint.branch, checkpoint.base_commit) = (head.branch, head.commit.map(Into::into));
        checkpoint
            .source_tool
            .get_or_insert_with(|| self.tool.clone());
        Ok(())
    }

    /// HEAD as it may be recorded: a branch whose name gives something away counts as detached.
    pub fn storable_head(&self) -> Result<Head> {
        let head = self.repo().head()?;
        Ok(Head {
            branch: head
                .branch
                .filter(|name| self.require_harmless("branch", name).is_ok()),
            ..head
        })
    }

    /// A file's name as it may be recorded.
    pub fn storable_path(&self, path: String) -> String {
        self.screen().file_name(path)
    }

    /// The record of a file that was left out, and why.
    pub fn withheld(&self, path: &[u8], reason: &str) -> Withheld {
        Withheld {
            path: self.storable_path(paths::to_text(path)),
            reason: reason.into(),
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

    /// Screens everything in a value that is about to be stored, and tells the user what was replaced.
    pub fn screened<T: Serialize + DeserializeOwned>(&self, value: &T) -> Result<T> {
        let mut json = canonical::to_value(value);
        let mut replaced = Replaced::new();
        screen_json(self.screen(), &mut json, &mut replaced);
        if replaced.remove("repository path") {
            self.notice("Paths inside the repository were made relative.");
        }
        if !replaced.is_empty() {
            self.notice(format!(
                "Screened out before storing: {}.",
                Vec::from_iter(replaced).join(", ")
            ));
        }
        input::typed(
            json,
            "storable once secrets and local values are screened out",
        )
    }

    /// Refuses a name that screening would change, since a name cannot be stored with a label in it.
    pub fn require_harmless(&self, what: &str, name: &str) -> Result<()> {
        // Short names, such as every usual tool's, are spared the look at the lineage store.
        let screen = if name.len() < Screen::TELLING_ID_LENGTH {
            &Screen::default()
        } else {
            self.screen()
        };
        if !screen.is_harmless(name) {
            return Err(
                Error::refused(format!("the {what} looks like a secret or a session id"))
                    .hint("choose another"),
            );
        }
        Ok(())
    }
}

pub fn no_current_task() -> Error {
    Error::refused("there is no current task here")
        .hint("start one with `git continuity init \"OBJECTIVE\"`, or choose one with `switch` or `pickup`")
}

pub fn require_open(name: &TaskName, checkpoint: &Checkpoint) -> Result<()> {
    if checkpoint.is_open() {
        return Ok(());
    }
    Err(Error::refused(format!("{name} is {}", canonical::variant_name(&checkpoint.status)))
        .hint("start a new task with `git continuity init`, or reopen this one with `git continuity capture --reopen`"))
}
