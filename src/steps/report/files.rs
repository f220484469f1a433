//! Compares the working files with the commit that the task started on.

use crate::error::Result;
use crate::git::Repo;
use crate::model::tree::Node;
use crate::model::{Checkpoint, paths};
use crate::store::observe::{WorkingFiles, work_only};
use crate::store::tasks::Record;
use crate::views::report::LIST_ROWS;
use crate::views::report::files::{Base, ChangedFile, Comparison, FileChange, Files, LineCounts};
use similar::{ChangeTag, TextDiff};
use std::time::{Duration, Instant};

/// Lines are counted in files up to this size.
const COUNTED_BYTES: u64 = 512 << 10;
/// After this long, the remaining files go without counts.
const COUNTING_TIME: Duration = Duration::from_secs(2);

/// `first` is the task's oldest commit.
pub fn changed(
    repo: &Repo,
    now: &Checkpoint,
    first: Option<&Record>,
    worktree: &WorkingFiles<'_>,
) -> Result<Files> {
    let head = &worktree.scan.head;
    if let Some(branch) = now
        .branch
        .as_ref()
        .filter(|branch| Some(*branch) != head.branch.as_ref())
    {
        return Ok(Files::Elsewhere(branch.clone()));
    }
    let start = first
        .and_then(|record| record.checkpoint(repo).ok())
        .map(|(start, _)| start.base_commit);
    let (base, commit) = match start.unwrap_or_else(|| now.base_commit.clone()) {
        None => (Base::Nothing, None),
        Some(start) => match repo
            .objects
            .parse_id(&start)
            .filter(|id| repo.objects.has(*id))
        {
            Some(id) => (Base::Start(start), Some(id)),
            None => (Base::Head, head.commit),
        },
    };
    let differences = repo.trees.diff(
        work_only(repo, repo.commits.tree_of(commit)?)?,
        worktree.tree,
    )?;
    let deadline = Instant::now() + COUNTING_TIME;
    let listed = differences
        .iter()
        .take(LIST_ROWS)
        .map(|(path, (old, new))| ChangedFile {
            path: paths::to_text(path),
            change: match (old, new) {
                (None, _) => FileChange::Added,
                (_, None) => FileChange::Deleted,
                _ => FileChange::Modified,
            },
            lines: count_lines(repo, *old, *new, deadline),
        });
    Ok(Files::Compared(Comparison {
        base,
        total: differences.len(),
        listed: listed.collect(),
    }))
}

fn count_lines(
    repo: &Repo,
    old: Option<Node>,
    new: Option<Node>,
    deadline: Instant,
) -> Option<LineCounts> {
    let old = text_of(repo, old)?;
    let new = text_of(repo, new)?;
    let mut counts = LineCounts::default();
    for change in TextDiff::configure()
        .deadline(deadline)
        .diff_lines(&old, &new)
        .iter_all_changes()
    {
        match change.tag() {
            ChangeTag::Insert => counts.added += 1,
            ChangeTag::Delete => counts.removed += 1,
            ChangeTag::Equal => {}
        }
    }
    // A comparison that met the deadline gives a rough answer.
    (Instant::now() < deadline).then_some(counts)
}

fn text_of(repo: &Repo, node: Option<Node>) -> Option<String> {
    let Some(node) = node else {
        return Some(String::new());
    };
    // Asked first, since reading would make a partial clone fetch it.
    let is_at_hand = node.has_blob()
        && repo.objects.has(node.id)
        && repo.objects.size_of(node.id).ok()? <= COUNTED_BYTES;
    if !is_at_hand {
        return None;
    }
    let bytes = repo.objects.read_blob(node.id).ok()?;
    String::from_utf8(bytes)
        .ok()
        .filter(|text| !text.contains('\0'))
}
