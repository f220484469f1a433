//! Trees of git notes, whose notes are sets of lines.

use super::{ObjectId, Repo};
use crate::error::Result;
use crate::model::limits;
use crate::model::tree::{Edits, Node};
use bstr::{BString, ByteSlice};
use std::collections::{BTreeMap, BTreeSet};

pub type Lines = BTreeSet<BString>;

/// Where git may have put a note: it moves them into deeper folders as their number grows.
fn places(commit: ObjectId) -> [BString; 3] {
    let flat = commit.to_string();
    let (first, rest) = flat.split_at(2);
    let (second, last) = rest.split_at(2);
    [
        format!("{first}/{rest}").into(),
        format!("{first}/{second}/{last}").into(),
        flat.into(),
    ]
}

/// The lines of the note on `commit`.
pub fn read(repo: &Repo, notes: ObjectId, commit: ObjectId) -> Result<Lines> {
    let mut lines = Lines::new();
    for place in places(commit) {
        lines.extend(lines_of(repo, repo.trees.file_at(notes, &place)?)?);
    }
    Ok(lines)
}

fn lines_of(repo: &Repo, note: Option<Node>) -> Result<Lines> {
    match note.filter(Node::has_blob) {
        Some(note) if repo.objects.size_of(note.id)? <= limits::DOCUMENT_BYTES as u64 => Ok(repo
            .objects
            .read_blob(note.id)?
            .lines()
            .filter(|line| !line.is_empty())
            .map(Into::into)
            .collect()),
        _ => Ok(Lines::new()),
    }
}

/// The notes tree with these lines added. It is the same tree if all were there.
pub fn add(repo: &Repo, notes: ObjectId, additions: BTreeMap<ObjectId, Lines>) -> Result<ObjectId> {
    let mut edits = Edits::new();
    for (commit, added) in additions {
        let mut lines = read(repo, notes, commit)?;
        if added.is_subset(&lines) {
            continue;
        }
        lines.extend(added);
        let text: Vec<u8> = lines
            .iter()
            .flat_map(|line| line.iter().copied().chain([b'\n']))
            .collect();
        let [place, deeper, flat] = places(commit);
        edits.extend([
            (place, Some(Node::file(repo.objects.add_blob(text)?))),
            (deeper, None),
            (flat, None),
        ]);
    }
    repo.trees.edit(notes, &edits)
}

/// The notes tree that has every line of both.
pub fn unite(repo: &Repo, ours: ObjectId, theirs: ObjectId) -> Result<ObjectId> {
    let edits = repo.trees.edits_between(ours, theirs)?;
    repo.objects
        .fetch_omitted(edits.values().flatten().map(|note| note.id))?;
    let mut additions: BTreeMap<ObjectId, Lines> = BTreeMap::new();
    for (place, note) in edits {
        if let Some(commit) = repo.objects.parse_id(&place.to_string().replace('/', "")) {
            additions
                .entry(commit)
                .or_default()
                .extend(lines_of(repo, note)?);
        }
    }
    add(repo, ours, additions)
}
