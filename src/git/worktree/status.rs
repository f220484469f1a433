//! Asking `git status` which paths differ. It reads no more of a file than git needs to say so.

use super::index::{self, StatusIndex};
use crate::error::Result;
use crate::git::process::{failure, split_records};
use crate::git::{GitError, Repo};
use crate::model::tree::Node;
use crate::model::work::{Obstacle, Scan};
use crate::platform::Stamp;
use bstr::{BString, ByteSlice};
use std::collections::{BTreeMap, BTreeSet};

/// The paths whose files have to be looked at.
#[derive(Default)]
pub struct Differing {
    /// Each with its entry in the index, which an intent to add lacks.
    pub tracked: BTreeMap<BString, Option<Node>>,
    pub untracked: Vec<BString>,
    /// Untracked folders that are repositories.
    pub repositories: Vec<BString>,
    /// Entries that are marked assume-unchanged or skip-worktree.
    pub hidden: BTreeSet<BString>,
}

/// Begins a scan with what it says of HEAD and the index, and names what git could not read.
pub fn ask(repo: &Repo) -> Result<(Scan, Differing)> {
    let now = jiff::Timestamp::now();
    let head = repo.refs.head()?;
    let mut scan = Scan {
        started: (now.as_second(), now.subsec_nanosecond().into()),
        index_stamp: Stamp::at(&repo.places.index),
        operation: repo.worktree().operation()?,
        ..Scan::clean(head.clone(), repo.commits.tree_of(head.commit)?)
    };
    let index = StatusIndex::prepare(repo, scan.index_stamp)?;
    let run = |submodules: &str| {
        let status = repo.git([
            "status",
            "--porcelain=v2",
            "-z",
            "--no-renames",
            "--untracked-files=all",
            submodules,
        ]);
        // A failing filter would end the listing. Its file is refused later, by itself.
        let filters = repo
            .config
            .subsections("filter")
            .into_iter()
            .map(|name| format!("filter.{name}.required=false"));
        // The untracked cache serves `--untracked-files=all` only if the setting says the same.
        index
            .apply_to(
                repo,
                status.with(filters).with(["status.showUntrackedFiles=all"]),
            )
            .finish()
    };
    let mut output = run("--ignore-submodules=none")?;
    if !output.status.success() {
        // One broken submodule ends the listing too, and git does not say which in a fixed form.
        output = run("--ignore-submodules=all")?;
        let entries = index::load(repo, &repo.places.index)?;
        for entry in entries
            .entries()
            .iter()
            .filter(|entry| entry.mode.is_submodule())
        {
            scan.left_out.insert(
                entry.path(&entries).into(),
                Obstacle::Unreadable("git status fails on a submodule".into()),
            );
        }
    }
    if !output.status.success() {
        return Err(failure("status", &output).into());
    }
    // From its cache, git would not complain a second time.
    if output.stderr.is_empty() {
        index.keep(repo);
    }
    for (path, reason) in output.stderr.lines().filter_map(unreadable_in) {
        scan.left_out.insert(
            path.into(),
            Obstacle::Unreadable(reason.as_bstr().to_string()),
        );
    }
    let mut differing = Differing {
        hidden: index.hidden,
        ..Differing::default()
    };
    for record in split_records(&output.stdout) {
        read_record(repo, record, &mut scan, &mut differing)?;
    }
    Ok((scan, differing))
}

/// The path and the reason, if this line is git's complaint about a file or folder.
fn unreadable_in(line: &[u8]) -> Option<(&[u8], &[u8])> {
    if let Some(rest) = line.strip_prefix(b"warning: could not open directory '") {
        let (folder, reason) = rest.rsplit_once_str("': ")?;
        return Some((folder.strip_suffix(b"/").unwrap_or(folder), reason));
    }
    // A tracked file is named bare. Filters write here too, so only this one reason counts.
    let is_bare =
        !line.starts_with(b"warning: ") && !line.starts_with(b"error: ") && !line.starts_with(b"/");
    line.rsplit_once_str(": ")
        .filter(|(_, reason)| is_bare && *reason == b"Permission denied")
}

/// Reads one record of the format that git-status(1) calls "porcelain version 2".
fn read_record(
    repo: &Repo,
    record: &[u8],
    scan: &mut Scan,
    differing: &mut Differing,
) -> Result<()> {
    let columns = match record.first() {
        Some(b'?') => 2,
        Some(b'1') => 9,
        Some(b'u') => 11,
        _ => return Ok(()),
    };
    let fields: Vec<&[u8]> = record.splitn_str(columns, " ").collect();
    let node = |mode: &[u8], id: &[u8]| {
        repo.trees
            .parse_node(&format!("{} {}", mode.as_bstr(), id.as_bstr()))
            .filter(|node| !node.id.is_null())
    };
    let (path, state, mut indexed) = match *fields.as_slice() {
        [_, path] => {
            match path.strip_suffix(b"/") {
                Some(folder) => differing.repositories.push(folder.into()),
                None => differing.untracked.push(path.into()),
            }
            return Ok(());
        }
        [_, state, _, _, mode, _, _, id, path] => (path, state, node(mode, id)),
        [
            _,
            state,
            _,
            base_mode,
            our_mode,
            their_mode,
            _,
            base,
            ours,
            theirs,
            path,
        ] => {
            let stages = [
                node(base_mode, base),
                node(our_mode, ours),
                node(their_mode, theirs),
            ];
            for (stage, node) in (1..).zip(stages) {
                scan.unmerged
                    .extend(node.map(|node| ((path.into(), stage), node)));
            }
            (path, state, node(our_mode, ours))
        }
        _ => {
            return Err(GitError::Command {
                name: "status".into(),
                said: record.as_bstr().to_string(),
            }
            .into());
        }
    };
    let committed = repo.trees.file_at(scan.head_tree, path)?;
    // With its file deleted, an intent to add looks like an empty file that HEAD has.
    let is_intent_to_add = matches!(state, b".A" | b"DA")
        || (columns == 9 && state == b"DD")
        || (state == b".D" && committed.is_none());
    if is_intent_to_add {
        scan.intent_to_add.insert(path.into());
        indexed = None;
    }
    if indexed != committed {
        scan.staged.insert(path.into(), indexed);
    }
    if !state.ends_with(b".") {
        differing.tracked.insert(path.into(), indexed);
    }
    Ok(())
}
