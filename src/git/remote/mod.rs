//! One remote: fetch and push through git, so that the user's credentials, proxies and SSH set-up
//! apply.

mod replies;
mod waiting;

pub use replies::{Pushed, tells_of_race};

use super::process::{Call, lines};
use super::refs::parse_listing;
use super::{GitError, ObjectId, Shared};
use crate::error::{Context, Result};
use std::collections::BTreeMap;
use std::io::{Seek, Write};
use std::rc::Rc;
use std::time::{Duration, Instant};
use waiting::Timeout;

/// The name under which git is told of the remote for a push. See [`Remote::as_push_target`].
const PUSH_TARGET: &str = "git-continuity-push";

/// What we were doing with a remote.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transfer {
    List,
    Fetch,
    FetchOmitted,
    Push,
    LfsDownload,
    LfsUpload,
}

/// What to do with one ref on the remote.
#[derive(Clone, Debug)]
pub struct PushRef {
    pub name: String,
    /// `None` deletes it.
    pub to: Option<ObjectId>,
    /// Overwrites the ref even if that loses history, provided that it has this value. An inner
    /// `None` stands for not existing.
    pub replacing: Option<Option<ObjectId>>,
}

impl PushRef {
    pub fn new(name: String, to: Option<ObjectId>) -> Self {
        Self {
            name,
            to,
            replacing: None,
        }
    }
}

#[derive(Clone)]
pub struct Remote {
    shared: Rc<Shared>,
    name: String,
    timeout: Timeout,
}

impl Remote {
    pub(super) fn new(shared: &Rc<Shared>, name: &str) -> Result<Self> {
        Ok(Self {
            shared: shared.clone(),
            name: name.into(),
            timeout: Timeout::configured(shared)?,
        })
    }

    /// Gives up on the remote after this long in all.
    #[must_use]
    pub fn within(self, time: Duration) -> Self {
        Self {
            timeout: Timeout::At(Instant::now() + time),
            ..self
        }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    fn git(&self, words: &[&str]) -> Call {
        self.shared.runner.git(words).flushed()
    }

    /// For a remote that is a folder, LFS reads that repository's settings. With `GIT_DIR` set it
    /// would get ours, and with `lfs.storage` then copy each object onto itself.
    fn lfs(&self, words: &[&str]) -> Call {
        let call = self.git(&["lfs"]).args(words);
        match &self.shared.runner.workdir {
            Some(workdir) if workdir.join(".git").exists() => {
                call.without_env(&["GIT_DIR", "GIT_WORK_TREE"])
            }
            _ => call,
        }
    }

    fn fetch_call(&self) -> Call {
        let config = &self.shared.config;
        let mut fetch = self.git(&[
            "fetch",
            "--progress",
            "--no-tags",
            "--no-prune-tags",
            "--no-write-fetch-head",
            "--refmap=",
        ]);
        // Each loose object costs a flush. A handoff has more objects than this, and a checkpoint
        // fewer.
        if config
            .text("fetch.unpackLimit")
            .or(config.text("transfer.unpackLimit"))
            .is_none()
        {
            fetch = fetch.with(["fetch.unpackLimit=16"]);
        }
        fetch.args([
            "--recurse-submodules=no",
            "--no-auto-maintenance",
            "--no-write-commit-graph",
        ])
    }

    /// Fetches exactly these refspecs. With `prune`, their destinations lose what the remote no
    /// longer has.
    pub fn fetch(&self, refspecs: &[String], prune: bool) -> Result<()> {
        let fetch = self
            .fetch_call()
            .arg(if prune { "--prune" } else { "--no-prune" });
        self.expect(
            Transfer::Fetch,
            fetch.args(["--", &self.name]).args(refspecs),
        )?;
        Ok(())
    }

    /// Fetches objects as git itself fills a gap in a partial clone.
    pub(super) fn fetch_omitted(&self, ids: &[ObjectId]) -> Result<()> {
        let list = || {
            let mut file = tempfile::tempfile()?;
            file.write_all(lines(ids).as_bytes())?;
            file.rewind().map(|()| file)
        };
        let fetch = self
            .fetch_call()
            .with(["fetch.negotiationAlgorithm=noop"])
            .args(["--filter=blob:none", "--stdin", "--", &self.name]);
        self.expect(
            Transfer::FetchOmitted,
            fetch.input_from(list().context("write a temporary file")?),
        )?;
        Ok(())
    }

    /// Pushes in one connection, each ref on its own merits. git records what was accepted by the
    /// refspecs in `tracking`. An error means that nothing is known to have arrived.
    pub fn push(&self, refs: &[PushRef], tracking: &[String]) -> Result<BTreeMap<String, Pushed>> {
        // The user's settings must add nothing: no tags, submodules, hook or push options.
        let mut push = self.git(&[
            "push",
            "--porcelain",
            "--progress",
            "--no-verify",
            "--no-follow-tags",
            "--no-signed",
        ]);
        push = push
            .args(["--recurse-submodules=no", "--no-force-if-includes"])
            .with(["push.pushOption="]);
        let hex = |id: Option<ObjectId>| id.map(|id| id.to_string()).unwrap_or_default();
        for step in refs {
            if let Some(expected) = step.replacing {
                push = push.arg(format!(
                    "--force-with-lease={}:{}",
                    step.name,
                    hex(expected)
                ));
            }
        }
        let refspecs = refs
            .iter()
            .map(|step| format!("{}:{}", hex(step.to), step.name));
        let push = self
            .as_push_target(push, tracking)?
            .args(["--", PUSH_TARGET])
            .args(refspecs);
        let finished = self.converse(push)?;
        let results = replies::push_results(&finished, refs);
        if results.is_empty() {
            return Err(self.failure(Transfer::Push, &finished).into());
        }
        Ok(results)
    }

    /// The refs at the address that our pushes go to.
    pub fn list(&self) -> Result<BTreeMap<String, ObjectId>> {
        let list =
            self.as_push_target(self.git(&["ls-remote", "--refs", "--", PUSH_TARGET]), &[])?;
        Ok(parse_listing(&self.expect(Transfer::List, list)?))
    }

    /// Describes a second remote to git that has all the settings of this one, and one URL.
    ///
    /// A push to the real name would go to every `pushurl`, and would move the tracking refs that
    /// the user's own `git fetch` may be about to move. A push to the bare URL would lose the
    /// remote's proxy and other settings.
    fn as_push_target(&self, mut call: Call, tracking: &[String]) -> Result<Call> {
        const NOT_COPIED: [&str; 7] = [
            "url",
            "pushurl",
            "fetch",
            "push",
            "mirror",
            "promisor",
            "partialclonefilter",
        ];
        let mut settings = self.shared.config.section(&format!("remote.{}", self.name));
        settings.retain(|(key, _)| !NOT_COPIED.contains(&key.as_str()));
        let url = self.push_url()?;
        // git applies `pushInsteadOf` only to a remote without a `pushurl`.
        if !self.urls("pushurl").is_empty() {
            settings.push(("pushurl".into(), url.clone()));
        }
        settings.push(("url".into(), url));
        settings.extend(
            tracking
                .iter()
                .map(|refspec| ("fetch".into(), refspec.clone())),
        );

        // Through the environment, since anyone on this machine can read a command line.
        let inherited: usize = std::env::var("GIT_CONFIG_COUNT")
            .ok()
            .and_then(|count| count.parse().ok())
            .unwrap_or(0);
        call = call.env(
            "GIT_CONFIG_COUNT",
            inherited.saturating_add(settings.len()).to_string(),
        );
        for (number, (key, value)) in (inherited..).zip(settings) {
            call = call.env(
                format!("GIT_CONFIG_KEY_{number}"),
                format!("remote.{PUSH_TARGET}.{key}"),
            );
            call = call.env(format!("GIT_CONFIG_VALUE_{number}"), value);
        }
        Ok(call)
    }

    /// The one URL that our pushes go to: the one that is fetched from, unless only others are set
    /// for pushing.
    pub fn push_url(&self) -> Result<String> {
        let pushed = self.urls("pushurl");
        match (self.urls("url").first(), pushed.first()) {
            (Some(fetched), _) if pushed.is_empty() || pushed.contains(fetched) => {
                Ok(fetched.clone())
            }
            (_, Some(first)) => Ok(first.clone()),
            (_, None) => Err(GitError::NoSuchRemote(self.name.clone()).into()),
        }
    }

    /// An empty value clears those before it.
    fn urls(&self, key: &str) -> Vec<String> {
        let all = self
            .shared
            .config
            .all(&format!("remote.{}.{key}", self.name));
        all.rsplit(String::is_empty)
            .next()
            .unwrap_or_default()
            .to_vec()
    }

    /// Uploads LFS objects, which a push without hooks does not.
    pub fn push_lfs(&self, ids: &[String]) -> Result<()> {
        for some in ids.chunks(200) {
            let push = self
                .lfs(&["push", "--object-id", "--", &self.name])
                .args(some);
            self.expect(Transfer::LfsUpload, push.env("GIT_LFS_FORCE_PROGRESS", "1"))?;
        }
        Ok(())
    }

    /// Downloads the LFS objects of the files in these commits.
    pub(super) fn fetch_lfs(&self, commits: &[ObjectId]) -> Result<()> {
        let fetch = self
            .lfs(&["fetch", "--", &self.name])
            .args(commits.iter().map(ToString::to_string));
        self.expect(
            Transfer::LfsDownload,
            fetch
                .with(["lfs.fetchRecentAlways=false"])
                .env("GIT_LFS_FORCE_PROGRESS", "1"),
        )?;
        Ok(())
    }

    /// The output of a call that has to succeed.
    fn expect(&self, transfer: Transfer, call: Call) -> Result<String> {
        let finished = self.converse(call)?;
        if !finished.status.success() {
            return Err(self.failure(transfer, &finished).into());
        }
        Ok(finished.stdout)
    }

    fn failure(&self, transfer: Transfer, finished: &replies::Finished) -> GitError {
        let mut said = replies::complaint(&finished.stderr);
        if said.is_empty() {
            said = finished.status.to_string();
        }
        GitError::Transfer {
            transfer,
            remote: self.name.clone(),
            said,
        }
    }
}
