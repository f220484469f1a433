//! Git bundles: refs and their objects as one file.

use super::process::lines;
use super::refs::parse_listing;
use super::{GitError, ObjectId, Repo};
use crate::error::{Context, Result};
use bstr::ByteSlice;
use std::collections::BTreeMap;
use std::path::Path;

/// Whether a file that starts with these bytes is a bundle.
pub fn is_bundle(start: &[u8]) -> bool {
    start.starts_with(b"# v2 git bundle\n") || start.starts_with(b"# v3 git bundle\n")
}

/// A bundle of these refs, without the history that `known` reach.
///
/// `git bundle create` takes only refs that exist, and a private task has none. So the header is
/// written here, as gitformat-bundle(5) has it, and git makes the pack.
pub fn create(
    repo: &Repo,
    refs: &BTreeMap<String, ObjectId>,
    known: &[ObjectId],
) -> Result<Vec<u8>> {
    let revisions = lines(refs.values()) + &lines(known.iter().map(|id| format!("^{id}")));
    let run = |words: &[&str]| {
        let call = repo
            .git(words)
            .env("GIT_NO_REPLACE_OBJECTS", "1")
            .input(revisions.clone());
        repo.objects.showing(refs.values().copied(), call)?.run()
    };
    let mut header = match repo.objects.hash() {
        gix::hash::Kind::Sha1 => "# v2 git bundle\n".to_owned(),
        other => format!("# v3 git bundle\n@object-format={other}\n"),
    };
    let commits = run(&["rev-list", "--boundary", "--stdin"])?.to_string();
    header += &lines(commits.lines().filter(|line| line.starts_with('-')));
    header += &lines(refs.iter().map(|(name, id)| format!("{id} {name}")));
    let pack = run(&[
        "pack-objects",
        "--revs",
        "--quiet",
        "--thin",
        "--delta-base-offset",
        "--stdout",
    ])?;
    Ok([header.as_bytes(), b"\n", pack.as_bytes()].concat())
}

/// Stores a bundle's objects, and returns its refs without making any. All that they reach is here
/// afterwards.
pub fn unbundle(repo: &Repo, file: &Path) -> Result<BTreeMap<String, ObjectId>> {
    let file = std::path::absolute(file).context("resolve the bundle's path")?;
    let listing = repo
        .git(["bundle", "unbundle"])
        .arg(file)
        .flushed()
        .run()
        .map_err(|error| match error.cause() {
            Some(GitError::Command { said, .. }) if said.contains("prerequisite") => {
                GitError::BundleLacksCommits(error)
            }
            _ => GitError::BundleDamaged(error),
        })?;
    let refs = parse_listing(&listing.to_string());
    let walk = repo.git([
        "rev-list",
        "--objects",
        "--quiet",
        "--stdin",
        "--not",
        "--all",
    ]);
    walk.input(lines(refs.values()))
        .run()
        .map_err(GitError::BundleIncomplete)?;
    Ok(refs)
}
