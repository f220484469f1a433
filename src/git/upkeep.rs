//! The part of `git gc` that keeps a fetch or push quick, for our own refs alone.

use super::{Repo, process};
use crate::error::Result;
use std::path::Path;

/// git opens every loose ref of the repository several times in a fetch or push, at some 10 µs each.
const MANY_LOOSE_REFS: usize = 200;

impl Repo {
    /// If there are many loose refs under `prefixes`, which end in `/`, packs them, and adds the commits under
    /// `graphed` to git's commit graph. It takes git 2.42.
    pub fn pack_refs_if_many(&self, prefixes: &[&str], graphed: &str) -> Result<()> {
        let loose = || {
            prefixes
                .iter()
                .map(|prefix| count_files(&self.common_dir.join(prefix)))
                .sum::<usize>()
        };
        if self.is_unattended()
            || self.is_reftable
            || !self.flag_or("gc.packRefs", true)
            || loose() < MANY_LOOSE_REFS
        {
            return Ok(());
        }
        let _lock = self.lock()?;
        process::output(
            self.git(["pack-refs"])
                .args(prefixes.iter().map(|prefix| format!("--include={prefix}*"))),
        )?;
        if self.flag_or("gc.writeCommitGraph", true) {
            let tips: String = self
                .refs_under(graphed)?
                .values()
                .map(|id| format!("{id}\n"))
                .collect();
            process::output_with(
                &mut self.git(["commit-graph", "write", "--split", "--stdin-commits"]),
                tips.as_bytes(),
            )?;
        }
        Ok(())
    }

    /// Takes what no ref reaches out of such a graph. Once that was pruned, `git fsck` would fail on it.
    pub fn renew_commit_graph(&self) -> Result<()> {
        if self
            .objects_dir()
            .join("info/commit-graphs/commit-graph-chain")
            .exists()
        {
            process::output(&mut self.git([
                "commit-graph",
                "write",
                "--reachable",
                "--split=replace",
            ]))?;
        }
        Ok(())
    }
}

fn count_files(folder: &Path) -> usize {
    let count = |item: std::fs::DirEntry| {
        if item.file_type().is_ok_and(|kind| kind.is_dir()) {
            count_files(&item.path())
        } else {
            1
        }
    };
    std::fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .map(count)
        .sum()
}
