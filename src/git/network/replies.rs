//! Reading what git says about a fetch or a push.

use crate::error::{Error, Result};
use crate::model::screen::Screen;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Pushed {
    Accepted,
    /// The remote's ref has moved on; a fetch and a merge may help.
    Outrun,
    /// The remote will not take it, with its reason.
    Refused(String),
}

pub struct Finished {
    pub succeeded: bool,
    pub stdout: String,
    pub stderr: String,
}

impl Finished {
    /// Its output, or why it failed. `action` completes "could not … REMOTE".
    pub fn output(self, action: &str, remote: &str) -> Result<String> {
        if self.succeeded {
            Ok(self.stdout)
        } else {
            Err(failure(action, remote, &self.stderr))
        }
    }
}

/// Reads one line of `git push --porcelain`: a flag, `from:to`, and a summary.
pub fn parse_result(line: &str, stderr: &str) -> Option<(String, Pushed)> {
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
    let (flag, (_, name), summary) = (
        columns.next()?,
        columns.next()?.split_once(':')?,
        columns.next()?,
    );
    let result = match flag {
        "!" if RACES.iter().any(|race| summary.contains(race)) => Pushed::Outrun,
        "!" => Pushed::Refused(format!("{summary} {}", complaint(stderr)).trim().to_owned()),
        _ => Pushed::Accepted,
    };
    Some((name.to_owned(), result))
}

pub fn failure(action: &str, remote: &str, stderr: &str) -> Error {
    let error = Error::failed(format!(
        "could not {action} {remote}: {}",
        complaint(stderr)
    ));
    if stderr.contains("cannot run : ") {
        return error
            .hint("this shell blanks core.sshCommand, as Gemini CLI's does: use the MCP tools, or another terminal");
    }
    error
}

/// What git said, without its progress and advice, and without any password in a URL.
pub fn complaint(stderr: &str) -> String {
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
    let lines = stderr
        .split(['\r', '\n'])
        .map(|line| line.trim_start_matches("remote:").trim());
    let said: Vec<&str> = lines
        .filter(|line| !line.is_empty() && !NOISE.iter().any(|noise| line.starts_with(noise)))
        .take(3)
        .collect();
    Screen::default()
        .text(&said.join(" ").replace("fatal: ", ""))
        .text
}
