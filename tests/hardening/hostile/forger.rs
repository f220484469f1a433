//! Writing into the scratch remote with git's plumbing what the program itself never would.

use crate::support::{Output, Repo, World};
use crate::trip::*;
use serde_json::Value;

pub struct Forger {
    pub remote: Repo,
}

/// A line for `git mktree`.
pub type Entry = String;

impl Forger {
    pub fn new(world: &World) -> Self {
        Self {
            remote: world.remote(),
        }
    }

    fn store(&self, arguments: &[&str], input: &[u8]) -> String {
        Output::of(self.remote.command("git").args(arguments), Some(input))
            .exits(0)
            .stdout
            .trim()
            .to_owned()
    }

    pub fn blob(&self, content: impl AsRef<[u8]>) -> String {
        self.store(&["hash-object", "-w", "--stdin"], content.as_ref())
    }

    pub fn file(&self, name: &str, content: impl AsRef<[u8]>) -> Entry {
        format!("100644 blob {}\t{name}\0", self.blob(content))
    }

    pub fn symlink(&self, name: &str, target: &str) -> Entry {
        format!("120000 blob {}\t{name}\0", self.blob(target))
    }

    pub fn folder(&self, name: &str, entries: &[Entry]) -> Entry {
        format!("040000 tree {}\t{name}\0", self.tree(entries))
    }

    /// A file under folders of any names.
    pub fn path(&self, path: &str) -> Entry {
        match path.split_once('/') {
            Some((folder, rest)) => self.folder(folder, &[self.path(rest)]),
            None => self.file(path, "planted\n"),
        }
    }

    /// `count` numbered names for the same object.
    pub fn copies(entry: &Entry, count: usize) -> Vec<Entry> {
        (0..count)
            .map(|number| format!("{}{number}\0", entry.trim_end_matches('\0')))
            .collect()
    }

    pub fn tree(&self, entries: &[Entry]) -> String {
        self.store(&["mktree", "-z"], entries.concat().as_bytes())
    }

    pub fn commit(&self, tree: &str, parents: &[&str], message: &str) -> String {
        let parents = parents.iter().flat_map(|parent| ["-p", parent]);
        self.store(
            &["commit-tree", tree]
                .into_iter()
                .chain(parents)
                .collect::<Vec<_>>(),
            message.as_bytes(),
        )
    }

    /// The tree of `main` with these entries added.
    pub fn main_with(&self, entries: &[Entry]) -> String {
        self.tree(&[&[self.remote.git(&["ls-tree", "-z", "main"])], entries].concat())
    }

    /// A snapshot on `main` whose working files have these entries added.
    pub fn snapshot(&self, entries: &[Entry]) -> String {
        let index = self.commit("main^{tree}", &["main"], "index");
        self.publish(&self.main_with(entries), &["main", &index])
    }

    /// Makes a commit, and gives it a snapshot's ref.
    pub fn publish(&self, tree: &str, parents: &[&str]) -> String {
        let id = self.commit(tree, parents, "snapshot");
        self.remote.git(&[
            "update-ref",
            &format!("refs/continuity/snapshots/{TASK}/{id}"),
            &id,
        ]);
        id
    }

    /// Puts a commit with these files on top of the task.
    pub fn append(&self, entries: &[Entry], subject: &str) {
        let root = self.remote.git(&["rev-list", "--max-parents=0", TASK_REF]);
        let generation = self.remote.git(&["rev-list", "--count", TASK_REF]);
        let message =
            format!("{subject}\n\nContinuity-Root: {root}\nContinuity-Generation: {generation}\n");
        self.remote.git(&[
            "update-ref",
            TASK_REF,
            &self.commit(&self.tree(entries), &[TASK_REF], &message),
        ]);
    }

    pub fn checkpoint(&self) -> Value {
        serde_json::from_str(&stored_checkpoint(&self.remote)).unwrap()
    }

    pub fn replace_checkpoint(&self, bytes: impl AsRef<[u8]>) {
        self.append(&[self.file("checkpoint.json", bytes)], "forged");
    }

    pub fn edit_checkpoint(&self, edit: impl FnOnce(&mut Value)) {
        let mut checkpoint = self.checkpoint();
        edit(&mut checkpoint);
        self.replace_checkpoint(checkpoint.to_string());
    }

    /// Changes one field of the handoff.
    pub fn set_in_handoff(&self, field: &str, value: impl Into<Value>) {
        self.edit_checkpoint(|checkpoint| checkpoint["handoffs"][0][field] = value.into());
    }
}
