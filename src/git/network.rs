//! Fetch and push, through `git`, so that the user's credentials, proxies and SSH set-up apply.

use super::{ObjectId, Repo};
use crate::child::{Progress, Running, Stream};
use crate::error::{Error, Result};
use crate::model::screen::{Screen, neutralise};
use crate::platform;
use bstr::ByteSlice;
use std::collections::BTreeMap;
use std::io::{IsTerminal, Write};
use std::process::Command;
use std::time::{Duration, Instant};

/// A transfer shows git's progress once it has taken this long.
const QUIET_START: Duration = Duration::from_secs(1);

/// How long to wait for a remote.
#[derive(Clone, Copy, Debug)]
pub enum Patience {
    /// Until this moment, without prompting.
    Until(Instant),
    /// For as long as it shows signs of life at least this often, without prompting.
    WhileAlive(Duration),
    /// A person is at the terminal: git may prompt, and they may interrupt.
    Attended,
}

/// What to do with one ref on the remote.
#[derive(Clone, Debug)]
pub struct PushRef {
    pub name: String,
    /// `None` deletes it.
    pub to: Option<ObjectId>,
    /// Overwrites the ref even if that loses history, provided it has this value (`None`: does not exist).
    pub replacing: Option<Option<ObjectId>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Pushed {
    Accepted,
    /// The remote's ref has moved on; a fetch and a merge may help.
    Outrun,
    /// The remote will not take it, with its reason.
    Refused(String),
}

struct Finished {
    succeeded: bool,
    stdout: String,
    stderr: String,
}

impl Repo {
    /// How long the settings, and the presence of a person, say to wait.
    pub fn patience(&self) -> Result<Patience> {
        let seconds =
            |key, default| Ok::<_, Error>(Duration::from_secs(self.number(key)?.unwrap_or(default).min(86_400)));
        if self.is_unattended() {
            return Ok(Patience::Until(Instant::now() + seconds("continuity.hookTimeout", 10)?));
        }
        if std::io::stderr().is_terminal() && std::io::stdin().is_terminal() {
            return Ok(Patience::Attended);
        }
        Ok(Patience::WhileAlive(seconds("continuity.timeout", 30)?))
    }

    /// Fetches exactly these refspecs. With `prune`, their destinations lose what the remote no longer has.
    pub fn fetch(&self, remote: &str, refspecs: &[String], prune: bool, patience: Patience) -> Result<()> {
        let mut fetch =
            self.git(["fetch", "--progress", "--no-tags", "--no-prune-tags", "--no-write-fetch-head", "--refmap="]);
        fetch.args(["--recurse-submodules=no", "--no-auto-maintenance", "--no-write-commit-graph"]);
        fetch.arg(if prune { "--prune" } else { "--no-prune" }).args(["--", remote]).args(refspecs);
        let finished = self.converse(fetch, patience, remote)?;
        if finished.succeeded { Ok(()) } else { Err(failure("fetch from", remote, &finished.stderr)) }
    }

    /// Fetches the objects whose ids are the lines of `wanted`, as git itself fills a gap in a partial clone.
    pub(super) fn fetch_objects(&self, remote: &str, wanted: &str) -> Result<()> {
        let mut fetch = self.git(["-c", "fetch.negotiationAlgorithm=noop", "fetch", "--progress", "--no-tags"]);
        fetch.args(["--no-write-fetch-head", "--recurse-submodules=no", "--filter=blob:none", "--stdin", "--", remote]);
        fetch.stdin(super::process::spool(wanted.as_bytes())?);
        let finished = self.converse(fetch, self.patience()?, remote)?;
        if finished.succeeded {
            Ok(())
        } else {
            Err(failure("fetch what this partial clone omits from", remote, &finished.stderr))
        }
    }

    /// Pushes in one connection, each ref on its own merits. An error means that nothing is known to have arrived.
    pub fn push(&self, remote: &str, refs: &[PushRef], patience: Patience) -> Result<BTreeMap<String, Pushed>> {
        // The user's settings must add nothing: no tags, no submodules, no second URL, no hook.
        let mut push =
            self.git(["push", "--porcelain", "--progress", "--no-verify", "--no-follow-tags", "--no-signed"]);
        push.args(["--recurse-submodules=no", "--no-force-if-includes"]);
        push.args(
            self.setting(&format!("remote.{remote}.receivepack")).map(|program| format!("--receive-pack={program}")),
        );
        let hex = |id: Option<ObjectId>| id.map(|id| id.to_string()).unwrap_or_default();
        push.args(
            refs.iter().filter_map(|step| Some(format!("--force-with-lease={}:{}", step.name, hex(step.replacing?)))),
        );
        push.arg("--")
            .arg(self.push_url(remote)?)
            .args(refs.iter().map(|step| format!("{}:{}", hex(step.to), step.name)));
        let finished = self.converse(push, patience, remote)?;
        let results: BTreeMap<_, _> =
            finished.stdout.lines().filter_map(|line| parse_result(line, &finished.stderr)).collect();
        // A proxy that allows only some refs answers 403 to the push as a whole.
        if ["HTTP 403", "error: 403"].iter().any(|answer| finished.stderr.contains(answer))
            && !results.values().any(|result| *result == Pushed::Accepted)
        {
            return Ok(refs
                .iter()
                .map(|step| (step.name.clone(), Pushed::Refused(complaint(&finished.stderr))))
                .collect());
        }
        if results.is_empty() { Err(failure("push to", remote, &finished.stderr)) } else { Ok(results) }
    }

    /// Uploads LFS objects. A push without hooks does not.
    pub fn push_lfs(&self, remote: &str, ids: &[String], patience: Patience) -> Result<()> {
        for some in ids.chunks(200) {
            let mut push = self.git(["lfs", "push", "--object-id", "--", remote]);
            push.args(some).env("GIT_LFS_FORCE_PROGRESS", "1");
            let finished = self.converse(push, patience, remote)?;
            if !finished.succeeded {
                return Err(failure("upload LFS content to", remote, &finished.stderr));
            }
        }
        Ok(())
    }

    /// Downloads the LFS objects of the files in these commits.
    pub(super) fn fetch_lfs(&self, remote: &str, commits: &[ObjectId]) -> Result<()> {
        let mut fetch = self.git(["-c", "lfs.fetchRecentAlways=false", "lfs", "fetch", "--", remote]);
        fetch.args(commits.iter().map(ToString::to_string)).env("GIT_LFS_FORCE_PROGRESS", "1");
        let finished = self.converse(fetch, self.patience()?, remote)?;
        if finished.succeeded { Ok(()) } else { Err(failure("download LFS content from", remote, &finished.stderr)) }
    }

    /// When an ordinary `git fetch` or `git pull` last ran in this worktree, in seconds since 1970.
    pub fn last_plain_fetch(&self) -> Option<i64> {
        platform::Stamp::at(&self.git_dir.join("FETCH_HEAD"))
            .filter(|stamp| stamp.size > 0)
            .map(|stamp| stamp.modified.0)
    }

    /// The refs that our pushes would find there.
    pub fn list_remote(&self, remote: &str, patience: Patience) -> Result<BTreeMap<String, ObjectId>> {
        let finished =
            self.converse(self.git(["ls-remote", "--refs", "--", &self.push_url(remote)?]), patience, remote)?;
        let parse =
            |line: &str| line.split_once('\t').and_then(|(id, name)| Some((name.to_owned(), self.object_id(id)?)));
        if finished.succeeded {
            Ok(finished.stdout.lines().filter_map(parse).collect())
        } else {
            Err(failure("reach", remote, &finished.stderr))
        }
    }

    /// The one URL that our pushes go to: the one that is fetched from, unless only others are set for pushing.
    pub fn push_url(&self, remote: &str) -> Result<String> {
        let fetched = self.settings(&format!("remote.{remote}.url")).into_iter().next();
        let pushed = self.settings(&format!("remote.{remote}.pushurl"));
        let url = fetched.filter(|url| pushed.is_empty() || pushed.contains(url)).or_else(|| pushed.into_iter().next());
        url.ok_or_else(|| {
            Error::refused(format!("there is no remote called {remote}"))
                .hint("choose one with `git continuity init --remote NAME`")
        })
    }

    fn converse(&self, mut command: Command, patience: Patience, remote: &str) -> Result<Finished> {
        let is_attended = matches!(patience, Patience::Attended);
        if !is_attended {
            platform::detach(&mut command).envs([("GIT_TERMINAL_PROMPT", "0"), ("GCM_INTERACTIVE", "never")]);
        }
        if self.is_unattended() {
            command.envs([("GIT_ASKPASS", ""), ("SSH_ASKPASS_REQUIRE", "never")]);
        }
        self.forget_refs();
        let mut git = Running::start(&mut command)?;
        let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
        let (start, mut last_sign) = (Instant::now(), Instant::now());
        let succeeded = loop {
            match git.progress()? {
                Progress::Output(stream, chunk) => {
                    last_sign = Instant::now();
                    if stream == Stream::Stderr && is_attended && start.elapsed() > QUIET_START {
                        show_progress(&chunk);
                    }
                    if stream == Stream::Stderr { &mut stderr } else { &mut stdout }.extend(chunk);
                }
                Progress::Silence => {}
                Progress::Ended(status) => break status.success(),
            }
            let is_overdue = match patience {
                Patience::Until(deadline) => Instant::now() > deadline,
                Patience::WhileAlive(silence) => last_sign.elapsed() > silence,
                Patience::Attended => false,
            };
            if is_overdue {
                platform::terminate(&mut git.child);
                return Err(Error::failed(format!("{remote} did not answer within {} s", start.elapsed().as_secs())));
            }
        };
        crate::crash::point("network command finished");
        Ok(Finished {
            succeeded,
            stdout: stdout.to_str_lossy().into_owned(),
            stderr: stderr.to_str_lossy().into_owned(),
        })
    }
}

fn show_progress(chunk: &[u8]) {
    for line in chunk.to_str_lossy().split_inclusive(['\r', '\n']).filter(|line| line.contains('%')) {
        let end = if line.ends_with('\n') { '\n' } else { '\r' };
        let _ = write!(std::io::stderr(), "{}{end}", neutralise(line.trim_end_matches(['\r', '\n'])));
    }
}

/// Reads one line of `git push --porcelain`: a flag, `from:to`, and a summary.
fn parse_result(line: &str, stderr: &str) -> Option<(String, Pushed)> {
    const RACES: [&str; 9] = [
        "fetch first",
        "non-fast-forward",
        "stale info",
        "cannot lock",
        "failed to lock",
        "failed to update",
        "incorrect old value",
        "already exists",
        "does not exist",
    ];
    let mut columns = line.split('\t');
    let (flag, (_, name), summary) = (columns.next()?, columns.next()?.split_once(':')?, columns.next()?);
    let result = match flag {
        "!" if RACES.iter().any(|race| summary.contains(race)) => Pushed::Outrun,
        "!" => Pushed::Refused(format!("{summary} {}", complaint(stderr)).trim().to_owned()),
        _ => Pushed::Accepted,
    };
    Some((name.to_owned(), result))
}

fn failure(action: &str, remote: &str, stderr: &str) -> Error {
    let error = Error::failed(format!("could not {action} {remote}: {}", complaint(stderr)));
    if stderr.contains("cannot run : ") {
        return error
            .hint("this shell blanks core.sshCommand, as Gemini CLI's does: use the MCP tools, or another terminal");
    }
    error
}

/// What git said, without its progress and advice, and without any password in a URL.
fn complaint(stderr: &str) -> String {
    const NOISE: [&str; 11] = [
        "hint:",
        "Enumerating",
        "Counting",
        "Compressing",
        "Writing",
        "Delta",
        "Total",
        "Receiving",
        "Resolving",
        "error: failed to push some refs",
        "From ",
    ];
    let lines = stderr.split(['\r', '\n']).map(|line| line.trim_start_matches("remote:").trim());
    let said: Vec<&str> =
        lines.filter(|line| !line.is_empty() && !NOISE.iter().any(|noise| line.starts_with(noise))).take(3).collect();
    Screen::default().text(&said.join(" ").replace("fatal: ", "")).text
}
