//! Which native agent sessions worked on which task. It stays in the user's configuration folder,
//! and only opaque receipts are ever shown.

use super::{StoreError, now};
use crate::error::{Context, Result};
use crate::files::{self, Durability};
use crate::model::{TaskName, ToolName, canonical};
use crate::platform;
use etcetera::BaseStrategy;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

/// A session that no hook has seen for this long, in seconds, is not the one that a terminal speaks
/// for.
const SESSION_LIFETIME: i64 = 24 * 3600;
/// Sessions that hooks saw, and links, kept per worktree.
const SESSIONS_KEPT: usize = 20;
const LINKS_KEPT: usize = 500;

/// An agent's own id for its session. It has no `Debug` or `Display`, so that it cannot slip into
/// output.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Session {
    pub provider: ToolName,
    id: String,
}

impl Session {
    pub fn new(provider: ToolName, id: &str) -> Result<Self> {
        let id = id.trim_start_matches('\u{feff}').trim();
        if !(1..=256).contains(&id.len()) || !id.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(StoreError::BadSessionId.into());
        }
        Ok(Self {
            provider,
            id: id.into(),
        })
    }

    /// For screening, which must know what to hide.
    pub fn secret_id(&self) -> &str {
        &self.id
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Relation {
    Source,
    Successor,
    Reviewer,
}

/// What may be shown of a link.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Receipt {
    pub task: TaskName,
    pub provider: ToolName,
    pub relation: Relation,
    /// Stands for the session, and gives nothing away. Absent when lineage was unavailable.
    pub receipt: Option<String>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Link {
    task: TaskName,
    relation: Relation,
    provider: ToolName,
    session: Option<Session>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Sighting {
    session: Session,
    first: i64,
    last: i64,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Contents {
    workspace: String,
    /// Keeps a receipt from being checked against a guessed id.
    salt: String,
    links: Vec<Link>,
    /// The latest is last.
    sightings: Vec<Sighting>,
}

/// The lineage of one worktree.
pub struct Lineage {
    folder: PathBuf,
    file: PathBuf,
    workspace: String,
}

/// `git-continuity/` in the user's configuration folder.
pub fn user_folder() -> Result<PathBuf> {
    Ok(etcetera::choose_base_strategy()
        .context("find the user's configuration folder")?
        .config_dir()
        .join("git-continuity"))
}

impl Lineage {
    pub fn of(workdir: &Path) -> Result<Self> {
        let folder = user_folder()?;
        let workspace = workdir.to_string_lossy().into_owned();
        Ok(Self {
            file: folder.join(format!(
                "lineage-{}.json",
                canonical::short_digest(&workspace)
            )),
            folder,
            workspace,
        })
    }

    fn refuse_if_exposed(&self) -> Result<()> {
        if self.folder.is_symlink() || self.file.is_symlink() {
            return Err(StoreError::LineageIsSymlink(self.file.clone()).into());
        }
        if self
            .file
            .metadata()
            .is_ok_and(|metadata| platform::is_open_to_others(&metadata))
        {
            return Err(StoreError::LineageExposed(self.file.clone()).into());
        }
        Ok(())
    }

    fn read(&self) -> Result<Contents> {
        self.refuse_if_exposed()?;
        // The parser's message could quote an id, so it is not passed on.
        let parse = |bytes: Vec<u8>| {
            serde_json::from_slice(&bytes)
                .map_err(|_| StoreError::LineageDamaged(self.file.clone()).into())
        };
        files::read(&self.file)?.map_or_else(|| Ok(Contents::default()), parse)
    }

    /// Changes the store under its lock, and returns what reading it back finds.
    fn update(&self, change: impl FnOnce(&mut Contents)) -> Result<Contents> {
        self.refuse_if_exposed()?;
        let _lock = files::lock(&self.folder.join("lock"), files::PRIVATE)?;
        // The home folder may itself be a repository.
        if !self.folder.join(".gitignore").exists() {
            files::write(
                &self.folder.join(".gitignore"),
                b"*\n",
                files::PRIVATE,
                Durability::Cached,
            )?;
        }
        let before = self.read()?;
        let mut contents = Contents {
            workspace: self.workspace.clone(),
            ..before.clone()
        };
        if contents.salt.is_empty() {
            contents.salt = random_hex()?;
        }
        change(&mut contents);
        if contents == before {
            return Ok(contents);
        }
        let bytes = serde_json::to_vec(&contents).context("encode the lineage")?;
        files::write(&self.file, &bytes, files::PRIVATE, Durability::Flushed)?;
        self.read()
    }

    /// Links a session to a task, or records that `provider` had none to give.
    pub fn link(
        &self,
        task: &TaskName,
        relation: Relation,
        provider: &ToolName,
        session: Option<&Session>,
    ) -> Result<Receipt> {
        let link = Link {
            task: task.clone(),
            relation,
            provider: provider.clone(),
            session: session.cloned(),
        };
        let stored = self.update(|contents| contents.link(link.clone()))?;
        let found = stored
            .links
            .iter()
            .find(|known| **known == link)
            .map(|link| stored.receipt(link));
        found.ok_or_else(|| StoreError::LineageNotKept.into())
    }

    pub fn receipts(&self, task: &TaskName) -> Result<Vec<Receipt>> {
        let contents = self.read()?;
        Ok(contents
            .links
            .iter()
            .filter(|link| link.task == *task)
            .map(|link| contents.receipt(link))
            .collect())
    }

    /// The receipt that stands for a session here.
    pub fn receipt_for(&self, session: &Session) -> Result<String> {
        Ok(self.read()?.receipt_for(session))
    }

    /// Records that a hook saw this session at work here, on the task if one is given. Returns its
    /// receipt.
    pub fn sight(&self, session: &Session, on: Option<(&TaskName, Relation)>) -> Result<String> {
        let contents = self.update(|contents| {
            contents.sight(session);
            if let Some((task, relation)) = on {
                let task = task.clone();
                let provider = session.provider.clone();
                contents.link(Link {
                    task,
                    relation,
                    provider,
                    session: Some(session.clone()),
                });
            }
        })?;
        Ok(contents.receipt_for(session))
    }

    /// The session that hooks last saw here, unless another was at work during it.
    pub fn last_sighted(&self) -> Result<Option<Session>> {
        let mut sightings = self.read()?.sightings;
        let latest = sightings
            .pop()
            .filter(|latest| now() - latest.last < SESSION_LIFETIME);
        Ok(latest
            .filter(|latest| sightings.iter().all(|other| other.last <= latest.first))
            .map(|latest| latest.session))
    }

    /// Every id that the store knows, for screening.
    pub fn secret_ids(&self) -> Vec<String> {
        let contents = self.read().unwrap_or_default();
        let sessions = contents
            .links
            .into_iter()
            .filter_map(|link| link.session)
            .chain(
                contents
                    .sightings
                    .into_iter()
                    .map(|sighting| sighting.session),
            );
        sessions
            .map(|session| session.id)
            .collect::<std::collections::BTreeSet<_>>()
            .into_iter()
            .collect()
    }
}

impl Contents {
    fn link(&mut self, link: Link) {
        if !self.links.contains(&link) {
            let placeholder = Link {
                session: None,
                ..link.clone()
            };
            self.links.retain(|known| *known != placeholder);
            self.links.push(link);
            self.links
                .drain(..self.links.len().saturating_sub(LINKS_KEPT));
        }
    }

    fn sight(&mut self, session: &Session) {
        // Within a minute, the latest sighting is as good as a new one, and saves a write.
        if self
            .sightings
            .last()
            .is_some_and(|known| known.session == *session && now() - known.last < 60)
        {
            return;
        }
        let first = self
            .sightings
            .iter()
            .find(|known| known.session == *session)
            .map_or_else(now, |known| known.first);
        self.sightings.retain(|known| known.session != *session);
        self.sightings.push(Sighting {
            session: session.clone(),
            first,
            last: now(),
        });
        self.sightings
            .drain(..self.sightings.len().saturating_sub(SESSIONS_KEPT));
    }

    fn receipt_for(&self, session: &Session) -> String {
        format!("r-{}", canonical::short_digest(&(&self.salt, session)))
    }

    fn receipt(&self, link: &Link) -> Receipt {
        let receipt = link
            .session
            .as_ref()
            .map(|session| self.receipt_for(session));
        Receipt {
            task: link.task.clone(),
            provider: link.provider.clone(),
            relation: link.relation,
            receipt,
        }
    }
}

/// 64 random bits.
pub(super) fn random_hex() -> Result<String> {
    Ok(format!(
        "{:016x}",
        getrandom::u64().context("get random bits")?
    ))
}
