//! What `git add` would store for some working files.
//!
//! git adds them to a small index of their own, so line endings, encodings and filters are
//! converted exactly as for the user, and what git would refuse is refused.

use super::index::{load, node_of, write_index};
use crate::error::Result;
use crate::git::process::{Call, failure, lines, records};
use crate::git::{ObjectId, Repo};
use crate::model::paths;
use crate::model::tree::Node;
use crate::model::work::Scan;
use bstr::{BString, ByteSlice};
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::process::Output;

/// A file to hash.
pub struct Candidate {
    pub path: BString,
    pub indexed: Option<Node>,
    pub size: u64,
}

/// For each file that still exists: its entry, or why git refuses it.
pub type Hashed = BTreeMap<BString, Result<Node, String>>;

/// With `keeps_content`, the blobs can be read for as long as this command runs.
pub fn hash(repo: &Repo, scan: &Scan, files: &[&Candidate], keeps_content: bool) -> Result<Hashed> {
    if files.is_empty() {
        return Ok(Hashed::new());
    }
    let index = match repo.objects.scratch() {
        Ok(scratch) => scratch.join("hashing-index"),
        Err(_) if !keeps_content => return hash_without_index(repo, files),
        Err(error) => return Err(error),
    };
    // git looks at a file's entry for its mode, and for whether its line endings were converted.
    let mut entries = attribute_files(repo, scan, files.iter().map(|file| &file.path))?;
    entries.extend(
        files
            .iter()
            .filter_map(|file| Some((file.path.clone(), file.indexed?))),
    );
    let adder = Adder {
        repo,
        index,
        entries,
        keeps_content,
    };
    let Some(mut hashed) = adder.all_at_once(files)? else {
        return adder.one_by_one(files);
    };
    if keeps_content {
        // A blob that the repository has was not written again, and may be about to be pruned.
        let is_borrowed = |file: &&Candidate| matches!(hashed.get(&file.path), Some(Ok(node)) if !repo.objects.is_in_scratch(node.id));
        let borrowed: Vec<&Candidate> = files.iter().copied().filter(is_borrowed).collect();
        if !borrowed.is_empty() {
            hashed.extend(adder.one_by_one(&borrowed)?);
        }
    }
    Ok(hashed)
}

/// Adds files to a temporary index that starts out with `entries`.
struct Adder<'r> {
    repo: &'r Repo,
    index: PathBuf,
    entries: BTreeMap<BString, Node>,
    keeps_content: bool,
}

impl Adder<'_> {
    /// The quick way, in which git writes one pack. There is no result if it refuses any file.
    fn all_at_once(&self, files: &[&Candidate]) -> Result<Option<Hashed>> {
        write_index(self.repo, &self.entries, &self.index)?;
        let add = self.call(files, &[])?.with(["core.bigFileThreshold=1"]);
        if add.finish()?.status.success() {
            self.added(files).map(Some)
        } else {
            Ok(None)
        }
    }

    /// This way tells which files git refuses, and renews the time of each blob that exists
    /// already.
    fn one_by_one(&self, files: &[&Candidate]) -> Result<Hashed> {
        write_index(self.repo, &self.entries, &self.index)?;
        let mut refusals = Hashed::new();
        // git stops at the first file that it refuses, and forgets those before it.
        let mut batches = vec![files];
        while let Some(batch) = batches.pop() {
            let output = self.call(batch, &["--verbose"])?.finish()?;
            if let Some((place, reason)) = refused_in(batch, &output)?
                && let Some((before, [refused, after @ ..])) = batch.split_at_checked(place)
            {
                tracing::debug!(path = %refused.path, "git refuses to add this");
                refusals.insert(refused.path.clone(), Err(reason));
                batches.extend(
                    [before, after]
                        .into_iter()
                        .filter(|batch| !batch.is_empty()),
                );
            }
        }
        let mut hashed = self.added(files)?;
        hashed.extend(refusals);
        Ok(hashed)
    }

    fn added(&self, files: &[&Candidate]) -> Result<Hashed> {
        let index = load(self.repo, &self.index)?;
        let entry = |file: &&Candidate| {
            let node = node_of(index.entry_by_path(file.path.as_ref())?)?;
            Some((file.path.clone(), Ok(node)))
        };
        Ok(files.iter().filter_map(entry).collect())
    }

    fn call(&self, batch: &[&Candidate], options: &[&str]) -> Result<Call> {
        let mut add = self
            .repo
            .git(["update-index", "--add", "--remove", "--replace"])
            .args(options);
        if !self.keeps_content {
            add = add.arg("--info-only");
        }
        let add = add
            .args(["-z", "--stdin"])
            .on_index(&self.index)
            .without_hooks();
        let add = add.with([
            "core.fsmonitor=false",
            "core.untrackedCache=false",
            "core.sparseCheckout=false",
        ]);
        let names = records(batch.iter().map(|file| &file.path));
        Ok(self.repo.objects.writing_aside(add)?.input(names))
    }
}

/// The `.gitattributes` in the user's index that apply to these paths. git reads one from there if
/// the worktree lacks it.
pub(in crate::git) fn attribute_files<'p>(
    repo: &Repo,
    scan: &Scan,
    files: impl Iterator<Item = &'p BString>,
) -> Result<BTreeMap<BString, Node>> {
    let mut found = BTreeMap::new();
    for path in attribute_paths(files) {
        let node = match scan.staged.get(&path) {
            Some(staged) => *staged,
            None => repo.trees.file_at(scan.head_tree, &path)?,
        };
        found.extend(node.map(|node| (path, node)));
    }
    Ok(found)
}

/// Where a `.gitattributes` would apply to any of these paths.
pub(in crate::git) fn attribute_paths<'p>(
    files: impl Iterator<Item = &'p BString>,
) -> Vec<BString> {
    let mut folders = BTreeSet::from([&b""[..]]);
    folders.extend(files.flat_map(|path| paths::folders_above(path)));
    folders
        .into_iter()
        .map(|folder| paths::join(folder, b".gitattributes"))
        .collect()
}

/// The place in `batch` of the file that a verbose call refused, with git's reason.
fn refused_in(batch: &[&Candidate], output: &Output) -> Result<Option<(usize, String)>> {
    if output.status.success() {
        return Ok(None);
    }
    let mut reported = output.stdout.as_slice();
    for (place, file) in batch.iter().enumerate() {
        match reported.strip_prefix([b"add '", file.path.as_slice(), b"'\n"].concat().as_slice()) {
            Some(rest) => reported = rest,
            None => return Ok(Some((place, reason_in(&output.stderr)))),
        }
    }
    Err(failure("update-index", output).into())
}

/// git's last word on a file. What a filter printed is left out, since it may quote the content.
fn reason_in(stderr: &[u8]) -> String {
    let mut said = stderr.lines().filter_map(|line| {
        line.strip_prefix(b"fatal: ")
            .or(line.strip_prefix(b"error: "))
    });
    let last = said.rfind(|line| !line.starts_with(b"Unable to process path"));
    last.map_or_else(
        || "git gave no reason".into(),
        |line| line.as_bstr().to_string(),
    )
}

/// For a sandbox in which not even a temporary file can be written. Without an index, git does not
/// know which files were committed with CRLF, so those may get another id than `git add` gives.
fn hash_without_index(repo: &Repo, files: &[&Candidate]) -> Result<Hashed> {
    use crate::model::tree::EntryKind;
    let mut hashed = Hashed::new();
    let mut plain = Vec::new();
    for file in files {
        let on_disk = repo.worktree().on_disk(&file.path)?;
        if let Ok(target) = on_disk.read_link() {
            let id = repo
                .objects
                .blob_id(target.as_os_str().as_encoded_bytes())?;
            hashed.insert(
                file.path.clone(),
                Ok(Node {
                    kind: EntryKind::Link,
                    id,
                }),
            );
        } else if let Ok(metadata) = on_disk.metadata() {
            let kind = if gix_fs::is_executable(&metadata) {
                EntryKind::BlobExecutable
            } else {
                EntryKind::Blob
            };
            plain.push((&file.path, kind));
        }
    }
    let names = lines(plain.iter().map(|(path, _)| paths::to_text(path)));
    let ids = repo
        .git(["hash-object", "--stdin-paths"])
        .input(names)
        .run()?;
    for ((path, kind), id) in plain
        .into_iter()
        .zip(ids.lines().flat_map(ObjectId::from_hex))
    {
        hashed.insert(path.clone(), Ok(Node { kind, id }));
    }
    Ok(hashed)
}
