//! Commits as lines of JSON, each with the files that it changes against its first parent.

use super::LARGEST;
use super::content::Content;
use crate::error::{Error, Result};
use crate::git::commits::{Author, Commit};
use crate::git::{ObjectId, Repo};
use crate::model::event::SyncEvent;
use crate::model::tree::{Edits, Node};
use crate::model::{canonical, paths};
use crate::store::tasks::foreign::Noted;
use crate::transport::TransportError;
use bstr::ByteSlice;
use serde::{Deserialize, Serialize};
use std::collections::{HashMap, HashSet};

#[derive(Serialize, Deserialize)]
struct Line {
    /// The commit object, byte for byte.
    commit: Content,
    files: Vec<File>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    events: Vec<SyncEvent>,
}

#[derive(Serialize, Deserialize)]
struct File {
    path: String,
    /// `MODE ID` in the first parent. Absent for a new file.
    before: Option<String>,
    /// Absent for a deletion.
    after: Option<String>,
    /// Absent if an earlier line or the parent has these bytes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    content: Option<Content>,
}

/// Contents that need not be worked out again, by their file's `before` and `after`.
pub type Compared = HashMap<[Option<String>; 2], Content>;

/// What lines that this clone wrote have to offer. Nothing in them is checked.
pub fn compared_in(lines: &[u8]) -> Compared {
    let files = parse(lines).flatten().flat_map(|line| line.files);
    files
        .filter_map(|file| Some(([file.before, file.after], file.content?)))
        .collect()
}

/// Writes out commits, which must come after their parents.
pub fn to_lines(
    repo: &Repo,
    commits: &[Commit],
    mut compared: Compared,
    events_on: impl Fn(ObjectId) -> Vec<SyncEvent>,
) -> Result<Vec<u8>> {
    let mut lines = Vec::new();
    let mut known = HashSet::new();
    for commit in commits {
        let differences = repo.trees.diff(
            repo.commits.tree_of(commit.parents.first().copied())?,
            commit.tree,
        )?;
        known.extend(
            differences
                .values()
                .filter_map(|(before, _)| Some(before.as_ref()?.id)),
        );
        let mut files = Vec::new();
        for (path, (before, after)) in differences {
            let sides = [before, after].map(|node| node.map(|node| node.to_string()));
            let content_of = |node: Node| match compared.remove(&sides) {
                Some(content) => Ok::<_, Error>(content),
                None => Ok(Content::after(
                    &bytes_of(repo, before)?,
                    &repo.objects.read_blob(node.id)?,
                )),
            };
            let content = after
                .filter(|node| node.has_blob() && known.insert(node.id))
                .map(content_of)
                .transpose()?;
            let [before, after] = sides;
            files.push(File {
                path: paths::to_text(&path),
                before,
                after,
                content,
            });
        }
        let line = Line {
            commit: Content::whole(&repo.commits.read_raw(commit.id)?),
            files,
            events: events_on(commit.id),
        };
        lines.extend(canonical::to_bytes(&line));
        lines.push(b'\n');
    }
    Ok(lines)
}

fn bytes_of(repo: &Repo, node: Option<Node>) -> Result<Vec<u8>> {
    node.filter(Node::has_blob)
        .map_or(Ok(Vec::new()), |node| repo.objects.read_blob(node.id))
}

/// Rebuilds commits in memory. Their ids prove that every byte is as it was written.
pub struct Replay<'r> {
    repo: &'r Repo,
    expanded: u64,
    /// What was rebuilt from each line so far: the commit itself, unless its base had to be
    /// replaced.
    rebuilt: HashMap<ObjectId, ObjectId>,
}

impl<'r> Replay<'r> {
    pub fn new(repo: &'r Repo) -> Self {
        Self {
            repo,
            expanded: 0,
            rebuilt: HashMap::new(),
        }
    }

    pub fn history(mut self, lines: &[u8]) -> Result<Noted> {
        let mut noted = Noted::new();
        for line in parse(lines) {
            let mut line = line?;
            let events = std::mem::take(&mut line.events);
            noted.insert(self.rebuild(&line, None)?, events);
        }
        Ok(noted)
    }

    /// Returns the commit that each one was rebuilt as. Those whose base this clone lacks are
    /// rebuilt on `carrier`.
    pub fn snapshots(
        mut self,
        lines: &[u8],
        carrier: Option<ObjectId>,
    ) -> Result<HashMap<ObjectId, ObjectId>> {
        for line in parse(lines) {
            self.rebuild(&line?, carrier)?;
        }
        Ok(self.rebuilt)
    }

    /// Returns the id that the commit had where it was written.
    fn rebuild(&mut self, line: &Line, carrier: Option<ObjectId>) -> Result<ObjectId> {
        let repo = self.repo;
        let raw = line.commit.to_bytes(&[])?;
        let written = repo.commits.parse(&raw)?;
        let parent_here = |parent: &ObjectId| {
            let here = self
                .rebuilt
                .get(parent)
                .copied()
                .or(Some(*parent).filter(|id| repo.objects.has(*id)));
            here.or(carrier).ok_or_else(|| {
                TransportError::LacksCommit(parent.to_hex_with_len(12).to_string()).into()
            })
        };
        let parents: Vec<ObjectId> = written
            .parents
            .iter()
            .map(parent_here)
            .collect::<Result<_>>()?;
        let tree = self.tree(repo.commits.tree_of(parents.first().copied())?, &line.files)?;
        let id = if parents != written.parents {
            repo.commits.add(
                tree,
                &parents,
                &written.subject(),
                Author::Neutral(written.committed),
            )?
        } else if tree == written.tree {
            repo.commits.add_raw(raw)?
        } else {
            return Err(altered());
        };
        self.rebuilt.insert(written.id, id);
        Ok(written.id)
    }

    fn tree(&mut self, parent: ObjectId, files: &[File]) -> Result<ObjectId> {
        let repo = self.repo;
        let node = |text: &Option<String>| {
            let parse = |text| {
                repo.trees
                    .parse_node(text)
                    .filter(|node| !node.is_folder())
                    .ok_or_else(altered)
            };
            text.as_deref().map(parse).transpose()
        };
        let mut edits = Edits::new();
        for file in files {
            let path = paths::from_text(&file.path);
            let before = node(&file.before)?;
            let after = node(&file.after)?;
            if !paths::is_safe(&path, false) {
                return Err(TransportError::UnsafePath(paths::to_text(&path)).into());
            }
            if repo.trees.file_at(parent, &path)? != before {
                return Err(TransportError::LacksVersionOf(paths::to_text(&path)).into());
            }
            if let Some(after) = after.filter(Node::has_blob) {
                self.blob(file, before, after.id)?;
            }
            edits.insert(path, after);
        }
        // The empty tree is implied where it is read, and must still be stored for a push to find
        // it.
        repo.trees.add_folder(Default::default())?;
        repo.trees.edit(parent, &edits)
    }

    fn blob(&mut self, file: &File, before: Option<Node>, id: ObjectId) -> Result<()> {
        let repo = self.repo;
        let content = match &file.content {
            Some(content) if !repo.objects.has(id) => content,
            // It has to be here already.
            _ => return repo.objects.size_of(id).map(drop),
        };
        let bytes = content.to_bytes(&bytes_of(repo, before)?)?;
        self.expanded += bytes.len() as u64;
        if self.expanded > LARGEST {
            return Err(TransportError::ExpandsTooFar.into());
        }
        if repo.objects.add_blob(bytes)? == id {
            Ok(())
        } else {
            Err(altered())
        }
    }
}

fn parse(lines: &[u8]) -> impl Iterator<Item = Result<Line>> {
    lines
        .lines()
        .zip(1usize..)
        .filter(|(line, _)| !line.trim().is_empty())
        .map(|(line, number)| {
            serde_json::from_slice(line).map_err(|_| altered().about(format_args!("line {number}")))
        })
}

fn altered() -> Error {
    TransportError::Altered.into()
}
