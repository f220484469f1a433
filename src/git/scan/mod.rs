//! One pass over the worktree: what differs between HEAD, the index and the files.
//!
//! gix's status is slower than git's, and this is the whole cost of a command in a large repository. So the walk
//! is ours: it lists each folder once, on every core, and reads only the files whose stamps have changed.

mod content;
mod index;
mod monitored;
mod untracked;
mod walk;

use super::refs::Head;
use super::trees::{Edits, Node};
use super::{ObjectId, Repo, paths};
use crate::error::Result;
use crate::model::limits;
use crate::platform::Stamp;
use bstr::BString;
use std::collections::{BTreeMap, BTreeSet};

/// The entries of paths in conflict, by path and stage (1 to 3).
pub type Unmerged = BTreeMap<(BString, u32), Node>;

#[derive(Clone, Debug, Default)]
pub struct ScanOptions {
    /// Holds the content of changed files in memory, for a snapshot.
    pub keep_content: bool,
    /// Reads files over the size limit too. Otherwise their size stands for their content.
    pub hash_large_files: bool,
    /// Paths that the size limit does not apply to.
    pub allowed: Vec<BString>,
    /// Looks at every file itself, even where git could say what changed. git keeps quiet about files marked
    /// assume-unchanged or skip-worktree, which must not be overwritten.
    pub is_thorough: bool,
    /// Records the stamp of every file changed since this time, in seconds since 1970.
    pub stamps_since: Option<i64>,
}

pub struct Scan {
    pub head: Head,
    pub head_tree: ObjectId,
    /// The index against HEAD. A path in conflict counts with our side.
    pub staged: Edits,
    /// Tracked files against the index.
    pub unstaged: Edits,
    pub untracked: Edits,
    pub intent_to_add: BTreeSet<BString>,
    pub unmerged: Unmerged,
    /// Paths whose content cannot be carried, and why.
    pub uncarried: BTreeMap<BString, String>,
    /// Those of changed files, and those asked for with [`ScanOptions::stamps_since`].
    pub stamps: BTreeMap<BString, Stamp>,
    /// When the scan began, in the form of a stamp's times.
    pub(super) started: (i64, i64),
    /// The index file as it was read.
    pub(super) index_stamp: Option<Stamp>,
    /// The `.gitattributes` files in the index. Only a thorough scan has them.
    pub(super) attribute_files: Edits,
}

impl Repo {
    /// The size above which a file is withheld.
    pub fn file_size_limit(&self) -> Result<u64> {
        Ok(self
            .number("continuity.maxFileSize")?
            .unwrap_or(limits::DEFAULT_FILE_BYTES)
            .min(limits::FILE_BYTES))
    }

    pub fn scan(&self, options: &ScanOptions) -> Result<Scan> {
        let now = jiff::Timestamp::now();
        let head = self.head()?;
        let head_tree = self.tree_of(head.commit)?;
        let index_stamp = Stamp::at(&self.gix.index_path());

        let mut scan = Scan {
            staged: Edits::new(),
            head,
            head_tree,
            unstaged: Edits::new(),
            untracked: Edits::new(),
            intent_to_add: BTreeSet::new(),
            unmerged: Unmerged::new(),
            uncarried: BTreeMap::new(),
            stamps: BTreeMap::new(),
            started: (now.as_second(), now.subsec_nanosecond().into()),
            index_stamp,
            attribute_files: Edits::new(),
        };
        let (index, mut found) = if !options.is_thorough && monitored::is_worthwhile(self, &scan) {
            monitored::ask_git(self, &mut scan)?
        } else {
            let index = index::load(self)?;
            scan.staged = index::staged(self, &index, head_tree)?;
            index::note_special_entries(&index, &mut scan);
            let found = walk::tracked_folders(self, &index, options.stamps_since)?;
            (index, found)
        };
        scan.stamps.extend(std::mem::take(&mut found.recent));
        scan.uncarried.extend(std::mem::take(&mut found.unreadable));
        let untracked = untracked::files(self, &index, found.strangers, &mut scan.uncarried)?;
        let mut reader = content::Reader::new(self, &index, options)?;
        for (path, metadata) in found.suspects {
            let indexed = index::node_at(&index, &path);
            let node = match metadata {
                Some(metadata) => reader.read(&path, &metadata, indexed, &mut scan)?,
                None => None,
            };
            if node != indexed {
                if found.hidden.contains(&path) {
                    scan.uncarried.insert(
                        path.clone(),
                        "has changes that git is told to ignore (assume-unchanged or skip-worktree)".into(),
                    );
                }
                scan.unstaged.insert(path, node);
            }
        }
        for (path, metadata) in untracked {
            if let Some(node) = reader.read(&path, &metadata, None, &mut scan)? {
                scan.untracked.insert(path, Some(node));
            }
        }
        Ok(scan)
    }
}

impl Scan {
    /// All working files against HEAD. It may name a path that is as it was.
    pub fn working_edits(&self) -> Edits {
        self.staged
            .iter()
            .chain(&self.unstaged)
            .chain(&self.untracked)
            .map(|(path, node)| (path.clone(), *node))
            .collect()
    }

    /// Every path that `git status` would list.
    pub fn changed_paths(&self) -> Vec<String> {
        self.working_edits()
            .keys()
            .map(|path| paths::to_text(path))
            .collect()
    }

    pub fn is_clean(&self) -> bool {
        self.staged.is_empty()
            && self.unstaged.is_empty()
            && self.untracked.is_empty()
            && self.unmerged.is_empty()
    }
}
