//! Trees of git notes, whose notes are sets of lines.

use super::trees::{Edits, Node};
use super::{ObjectId, Repo};
use crate::error::Result;
use crate::model::limits;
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

impl Repo {
    /// The lines of the note on `commit`.
    pub fn read_note(&self, notes: ObjectId, commit: ObjectId) -> Result<Lines> {
        let mut lines = Lines::new();
        for place in places(commit) {
            lines.extend(self.lines_of(self.file_at(notes, &place)?)?);
        }
        Ok(lines)
    }

    fn lines_of(&self, note: Option<Node>) -> Result<Lines> {
        match note.filter(Node::has_blob) {
            Some(note) if self.size_of(note.id)? <= limits::DOCUMENT_BYTES as u64 => Ok(self
                .read_blob(note.id)?
                .lines()
                .filter(|line| !line.is_empty())
                .map(Into::into)
                .collect()),
            _ => Ok(Lines::new()),
        }
    }

    /// The notes tree with these lines added. It is the same tree if all were there.
    pub fn add_to_notes(
        &self,
        notes: ObjectId,
        additions: BTreeMap<ObjectId, Lines>,
    ) -> Result<ObjectId> {
        let mut edits = Edits::new();
        for (commit, added) in additions {
            let mut lines = self.read_note(notes, commit)?;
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
                (place, Some(Node::file(self.add_blob(text)?))),
                (deeper, None),
                (flat, None),
            ]);
        }
        self.edit_tree(notes, &edits)
    }

    /// The notes tree that has every line of both.
    pub fn unite_notes(&self, ours: ObjectId, theirs: ObjectId) -> Result<ObjectId> {
        let edits = self.edits_between(ours, theirs)?;
        self.fetch_omitted(edits.values().flatten().map(|note| note.id))?;
        let mut additions: BTreeMap<ObjectId, Lines> = BTreeMap::new();
        for (place, note) in edits {
            if let Some(commit) = self.object_id(&place.to_string().replace('/', "")) {
                additions
                    .entry(commit)
                    .or_default()
                    .extend(self.lines_of(note)?);
            }
        }
        self.add_to_notes(ours, additions)
    }
}
