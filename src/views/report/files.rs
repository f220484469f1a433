//! The report's list of changed files.
//!
//! This is only the data for the template. The `report` command compares the files.

use crate::model::names::GitId;

pub enum Files {
    Compared(Comparison),
    /// The task is on this other branch, so the worktree's files say nothing about it.
    Elsewhere(String),
}

pub struct Comparison {
    pub base: Base,
    pub total: usize,
    /// The first of them, by path.
    pub listed: Vec<ChangedFile>,
}

/// What the working files were compared with.
pub enum Base {
    /// The commit that the task started on.
    Start(GitId),
    /// The task started before the first commit.
    Nothing,
    /// The commit that the task started on is not in this clone.
    Head,
}

pub struct ChangedFile {
    pub path: String,
    pub change: FileChange,
    /// Absent for a file that is binary, large or not in this clone.
    pub lines: Option<LineCounts>,
}

#[derive(Clone, Copy)]
pub enum FileChange {
    Added,
    Modified,
    Deleted,
}

#[derive(Clone, Copy, Default)]
pub struct LineCounts {
    pub added: usize,
    pub removed: usize,
}

impl FileChange {
    pub(super) fn word(self) -> &'static str {
        match self {
            Self::Added => "added",
            Self::Modified => "modified",
            Self::Deleted => "deleted",
        }
    }
}
