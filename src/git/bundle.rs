//! Git's objects outside a repository: bundles, patches, and commits byte for byte.

use super::commits::Commit;
use super::{ObjectId, Repo, process};
use crate::error::{Context, Error, Result};
use bstr::{BString, ByteSlice};
use gix::objs::Kind;
use std::collections::BTreeMap;
use std::path::Path;

/// Whether a file that starts with these bytes is a bundle.
pub fn is_bundle(start: &[u8]) -> bool {
    start.starts_with(b"# v2 git bundle\n") || start.starts_with(b"# v3 git bundle\n")
}

impl Repo {
    pub fn read_raw_commit(&self, id: ObjectId) -> Result<Vec<u8>> {
        self.read(id, Kind::Commit)
    }

    /// Holds a commit in memory exactly as given, so that its id and signature stay what they were.
    pub fn add_raw_commit(&self, raw: Vec<u8>) -> Result<ObjectId> {
        self.add(Kind::Commit, raw)
    }

    /// Reads a commit without holding it, so that it does not count as here before its tree and parents are.
    pub fn parse_commit(&self, raw: &[u8]) -> Result<Commit> {
        let id = gix::objs::compute_hash(self.gix.object_hash(), Kind::Commit, raw)
            .context("hash a commit")?;
        if self.has_object(id) {
            return self.read_commit(id);
        }
        self.hold(id, Kind::Commit, raw.to_vec());
        let commit = self.read_commit(id);
        self.unwritten.borrow_mut().remove(&id);
        commit
    }

    /// What `git apply` needs to turn one tree into another.
    pub fn patch(&self, old: ObjectId, new: ObjectId) -> Result<BString> {
        self.store_objects([old, new])?;
        let mut diff = self.git([
            "diff-tree",
            "--patch",
            "--binary",
            "--full-index",
            "--find-renames",
        ]);
        process::output(
            diff.args([old, new].map(|tree| tree.to_string()))
                .env_remove("GIT_DIFF_OPTS"),
        )
    }

    /// A bundle of these refs, without the history that `known` reach.
    pub fn bundle(&self, refs: &[String], known: &[ObjectId]) -> Result<BString> {
        let revisions: String = refs
            .iter()
            .cloned()
            .chain(known.iter().map(|id| format!("^{id}")))
            .map(|line| line + "\n")
            .collect();
        process::output_with(
            &mut self.git(["bundle", "create", "--quiet", "-", "--stdin"]),
            revisions.as_bytes(),
        )
    }

    /// Stores a bundle's objects, and returns its refs without making any. All that they reach is here afterwards.
    pub fn unbundle(&self, file: &Path) -> Result<BTreeMap<String, ObjectId>> {
        let file = std::path::absolute(file).context("resolve the bundle's path")?;
        let listing =
            process::output(self.git(["bundle", "unbundle"]).arg(file)).map_err(|error| {
                let lacks_commits = error.explain().message.contains("prerequisite");
                Error::damaged(error.explain().message).hint(if lacks_commits {
                    "it builds on commits of the sender's remote, so run `git fetch` first"
                } else {
                    "copy or export the bundle again"
                })
            })?;
        let parse = |line: &[u8]| {
            let (id, name) = line.to_str().ok()?.split_once(' ')?;
            Some((name.to_owned(), self.object_id(id)?))
        };
        let refs: BTreeMap<String, ObjectId> = listing.lines().filter_map(parse).collect();
        let tips: String = refs.values().map(|id| format!("{id}\n")).collect();
        let mut walk = self.git([
            "rev-list",
            "--objects",
            "--quiet",
            "--stdin",
            "--not",
            "--all",
        ]);
        process::output_with(&mut walk, tips.as_bytes())
            .map_err(|error| Error::damaged(format!("the bundle is incomplete: {error}")))?;
        Ok(refs)
    }
}
