//! Asking `git status` ahead of a scan, while the command waits for the remote.

use super::status::{self, Differing};
use crate::error::Result;
use crate::git::{Repo, checkout};
use crate::model::work::Scan;
use crate::platform::Stamp;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

/// After a longer wait, someone may well have edited a file meanwhile. An edit that the scan does
/// not know of is never overwritten, but it makes the command fail.
const FRESH_FOR: Duration = Duration::from_secs(1);

pub struct Ahead {
    began: Instant,
    checkouts: u64,
    thread: Option<JoinHandle<Result<(Scan, Differing)>>>,
}

impl Ahead {
    pub(super) fn begin(repo: &Repo) -> Self {
        let folder = repo.workdir().to_owned();
        let presence = repo.presence();
        let ask = move || status::ask(&Repo::discover(&folder, presence)?);
        Self {
            began: Instant::now(),
            checkouts: checkout::count(repo),
            thread: std::thread::Builder::new().spawn(ask).ok(),
        }
    }

    /// What git said, if it still holds.
    pub(super) fn finish(mut self, repo: &Repo) -> Option<(Scan, Differing)> {
        let is_fresh = self.began.elapsed() < FRESH_FOR && self.checkouts == checkout::count(repo);
        let (scan, differing) = self.thread.take()?.join().ok()?.ok()?;
        let holds = is_fresh
            && scan.index_stamp == Stamp::at(&repo.places.index)
            && scan.head == repo.refs.head().ok()?;
        holds.then_some((scan, differing))
    }
}

impl Drop for Ahead {
    /// So that no git outlives the command.
    fn drop(&mut self) {
        if let Some(thread) = self.thread.take() {
            let _ = thread.join();
        }
    }
}
