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
use std::path::Path;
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
    write_index(repo, &entries, &index)?;

    let add = |batch: &[&Candidate], options: &[&str]| {
        adding(repo, &index, batch, options, keeps_content)
    };
    let mut hashed = Hashed::new();
    let borrowed: Vec<&Candidate>;
    let mut batches = Vec::new();
    // Told nothing of single files, git writes one pack. That is quicker, but hides which it
    // refused.
    let at_once = add(files, &[])?
        .with(["core.bigFileThreshold=1"])
        .finish()?;
    if !at_once.status.success() {
        batches.push(files);
    } else if keeps_content {
        // That way it also leaves the time of a blob that the repository has, which may be about to
        // be pruned. Adding the file once more renews it.
        let added = load(repo, &index)?;
        let is_borrowed = |file: &&Candidate| {
            let entry = added.entry_by_path(file.path.as_ref());
            entry.is_some_and(|entry| !repo.objects.is_in_scratch(entry.id))
        };
        borrowed = files.iter().copied().filter(is_borrowed).collect();
        batches.push(&borrowed);
    }
    batches.retain(|batch| !batch.is_empty());
    // git stops at the first file that it refuses, and forgets those before it.
    while let Some(batch) = batches.pop() {
        let output = add(batch, &["--verbose"])?.finish()?;
        if let Some((place, reason)) = refused_in(batch, &output)?
            && let Some((before, [refused, after @ ..])) = batch.split_at_checked(place)
        {
            tracing::debug!(path = %refused.path, "git refuses to add this");
            hashed.insert(refused.path.clone(), Err(reason));
            batches.extend(
                [before, after]
                    .into_iter()
                    .filter(|batch| !batch.is_empty()),
            );
        }
    }
    let added = load(repo, &index)?;
    for file in files {
        if let Some(node) = added.entry_by_path(file.path.as_ref()).and_then(node_of) {
            hashed.entry(file.path.clone()).or_insert(Ok(node));
        }
    }
    Ok(hashed)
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

/// The call that adds `batch` to `index`.
fn adding(
    repo: &Repo,
    index: &Path,
    batch: &[&Candidate],
    options: &[&str],
    keeps_content: bool,
) -> Result<Call> {
    let mut add = repo
        .git(["update-index", "--add", "--remove", "--replace"])
        .args(options);
    if !keeps_content {
        add = add.arg("--info-only");
    }
    let add = add.args(["-z", "--stdin"]).on_index(index).without_hooks();
    let add = add.with([
        "core.fsmonitor=false",
        "core.untrackedCache=false",
        "core.sparseCheckout=false",
    ]);
    let names = records(batch.iter().map(|file| &file.path));
    Ok(repo.objects.writing_aside(add)?.input(names))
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
