//! Fetch and push, through `git`, so that the user's credentials, proxies and SSH set-up apply.

mod replies;
mod waiting;

pub use replies::Pushed;
pub use waiting::Patience;

use super::{ObjectId, Repo};
use crate::error::{Error, Result};
use crate::platform;
use replies::{complaint, failure, parse_result};
use std::collections::BTreeMap;

/// A handoff has more objects than this, and a checkpoint fewer. git's own limit is 100.
const FETCH_KEPT_PACKED_FROM: &str = "fetch.unpackLimit=16";

/// What to do with one ref on the remote.
#[derive(Clone, Debug)]
pub struct PushRef {
    pub name: String,
    /// `None` deletes it.
    pub to: Option<ObjectId>,
    /// Overwrites the ref even if that loses history, provided it has this value (`None`: does not exist).
    pub replacing: Option<Option<ObjectId>>,
}

impl Repo {
    /// Fetches exactly these refspecs. With `prune`, their destinations lose what the remote no longer has.
    pub fn fetch(
        &self,
        remote: &str,
        refspecs: &[String],
        prune: bool,
        patience: Patience,
    ) -> Result<()> {
        // Unpacking takes a durable write for each object.
        let has_own_limit = ["fetch", "transfer"]
            .iter()
            .any(|key| self.setting(&format!("{key}.unpackLimit")).is_some());
        let mut fetch = self.git(
            ["-c", FETCH_KEPT_PACKED_FROM]
                .into_iter()
                .filter(|_| !has_own_limit),
        );
        fetch.args([
            "fetch",
            "--progress",
            "--no-tags",
            "--no-prune-tags",
            "--no-write-fetch-head",
            "--refmap=",
        ]);
        fetch.args([
            "--recurse-submodules=no",
            "--no-auto-maintenance",
            "--no-write-commit-graph",
        ]);
        fetch
            .arg(if prune { "--prune" } else { "--no-prune" })
            .args(["--", remote])
            .args(refspecs);
        self.converse(fetch, patience, remote)?
            .output("fetch from", remote)
            .map(drop)
    }

    /// Fetches the objects whose ids are the lines of `wanted`, as git itself fills a gap in a partial clone.
    pub(super) fn fetch_objects(&self, remote: &str, wanted: &str) -> Result<()> {
        let mut fetch = self.git([
            "-c",
            "fetch.negotiationAlgorithm=noop",
            "fetch",
            "--progress",
            "--no-tags",
        ]);
        fetch.args([
            "--no-write-fetch-head",
            "--recurse-submodules=no",
            "--filter=blob:none",
            "--stdin",
            "--",
            remote,
        ]);
        fetch.stdin(super::process::spool(wanted.as_bytes())?);
        self.converse(fetch, self.patience()?, remote)?
            .output("fetch what this partial clone omits from", remote)
            .map(drop)
    }

    /// Pushes in one connection, each ref on its own merits. An error means that nothing is known to have arrived.
    pub fn push(
        &self,
        remote: &str,
        refs: &[PushRef],
        patience: Patience,
    ) -> Result<BTreeMap<String, Pushed>> {
        // The user's settings must add nothing: no tags, no submodules, no second URL, no hook.
        let mut push = self.git([
            "push",
            "--porcelain",
            "--progress",
            "--no-verify",
            "--no-follow-tags",
            "--no-signed",
        ]);
        push.args(["--recurse-submodules=no", "--no-force-if-includes"]);
        push.args(
            self.setting(&format!("remote.{remote}.receivepack"))
                .map(|program| format!("--receive-pack={program}")),
        );
        let hex = |id: Option<ObjectId>| id.map(|id| id.to_string()).unwrap_or_default();
        push.args(refs.iter().filter_map(|step| {
            Some(format!(
                "--force-with-lease={}:{}",
                step.name,
                hex(step.replacing?)
            ))
        }));
        push.arg("--").arg(self.push_url(remote)?).args(
            refs.iter()
                .map(|step| format!("{}:{}", hex(step.to), step.name)),
        );
        let finished = self.converse(push, patience, remote)?;
        let results: BTreeMap<_, _> = finished
            .stdout
            .lines()
            .filter_map(|line| parse_result(line, &finished.stderr))
            .collect();
        // A proxy that allows only some refs answers 403 to the push as a whole.
        if ["HTTP 403", "error: 403"]
            .iter()
            .any(|answer| finished.stderr.contains(answer))
            && !results.values().any(|result| *result == Pushed::Accepted)
        {
            return Ok(refs
                .iter()
                .map(|step| {
                    (
                        step.name.clone(),
                        Pushed::Refused(complaint(&finished.stderr)),
                    )
                })
                .collect());
        }
        if results.is_empty() {
            Err(failure("push to", remote, &finished.stderr))
        } else {
            Ok(results)
        }
    }

    /// Uploads LFS objects. A push without hooks does not.
    pub fn push_lfs(&self, remote: &str, ids: &[String], patience: Patience) -> Result<()> {
        for some in ids.chunks(200) {
            let mut push = self.git(["lfs", "push", "--object-id", "--", remote]);
            push.args(some).env("GIT_LFS_FORCE_PROGRESS", "1");
            self.converse(push, patience, remote)?
                .output("upload LFS content to", remote)?;
        }
        Ok(())
    }

    /// Downloads the LFS objects of the files in these commits.
    pub(super) fn fetch_lfs(&self, remote: &str, commits: &[ObjectId]) -> Result<()> {
        let mut fetch = self.git([
            "-c",
            "lfs.fetchRecentAlways=false",
            "lfs",
            "fetch",
            "--",
            remote,
        ]);
        fetch
            .args(commits.iter().map(ToString::to_string))
            .env("GIT_LFS_FORCE_PROGRESS", "1");
        self.converse(fetch, self.patience()?, remote)?
            .output("download LFS content from", remote)
            .map(drop)
    }

    /// When an ordinary `git fetch` or `git pull` last ran in this worktree, in seconds since 1970.
    pub fn last_plain_fetch(&self) -> Option<i64> {
        platform::Stamp::at(&self.git_dir.join("FETCH_HEAD"))
            .filter(|stamp| stamp.size > 0)
            .map(|stamp| stamp.modified.0)
    }

    /// The refs that our pushes would find there.
    pub fn list_remote(
        &self,
        remote: &str,
        patience: Patience,
    ) -> Result<BTreeMap<String, ObjectId>> {
        let list = self.git(["ls-remote", "--refs", "--", &self.push_url(remote)?]);
        let parse = |line: &str| {
            line.split_once('\t')
                .and_then(|(id, name)| Some((name.to_owned(), self.object_id(id)?)))
        };
        Ok(self
            .converse(list, patience, remote)?
            .output("reach", remote)?
            .lines()
            .filter_map(parse)
            .collect())
    }

    /// The one URL that our pushes go to: the one that is fetched from, unless only others are set for pushing.
    pub fn push_url(&self, remote: &str) -> Result<String> {
        let fetched = self
            .settings(&format!("remote.{remote}.url"))
            .into_iter()
            .next();
        let pushed = self.settings(&format!("remote.{remote}.pushurl"));
        let url = fetched
            .filter(|url| pushed.is_empty() || pushed.contains(url))
            .or_else(|| pushed.into_iter().next());
        url.ok_or_else(|| {
            Error::refused(format!("there is no remote called {remote}"))
                .hint("choose one with `git continuity init --remote NAME`")
        })
    }
}
