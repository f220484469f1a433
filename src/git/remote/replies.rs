//! Reading what git says about a fetch or a push.

use super::PushRef;
use crate::model::screen::Screen;
use std::collections::BTreeMap;
use std::process::ExitStatus;

/// What became of one ref in a push.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Pushed {
    Accepted,
    /// Someone else moved the remote's ref first, so a fetch and a merge may help.
    NonFastForward(String),
    /// The remote will not take it, whatever we fetch.
    Refused(String),
}

pub struct Finished {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

/// Reads `git push --porcelain`. There are no results if the remote was not reached.
pub fn push_results(finished: &Finished, refs: &[PushRef]) -> BTreeMap<String, Pushed> {
    let stderr = &finished.stderr;
    let results: BTreeMap<_, _> = finished
        .stdout
        .lines()
        .filter_map(|line| parse_result(line, stderr))
        .collect();
    // A proxy answers a push as a whole: 403 to a ref that it does not allow, 413 to a large pack.
    let is_refused_whole = ["HTTP 403", "error: 403", "HTTP 413"]
        .iter()
        .any(|answer| stderr.contains(answer));
    if is_refused_whole && !results.values().any(|result| *result == Pushed::Accepted) {
        return refs
            .iter()
            .map(|step| (step.name.clone(), Pushed::Refused(complaint(stderr))))
            .collect();
    }
    results
}

/// Each line has a flag, `from:to` and a summary.
fn parse_result(line: &str, stderr: &str) -> Option<(String, Pushed)> {
    let mut columns = line.split('\t');
    let flag = columns.next()?;
    let (_, name) = columns.next()?.split_once(':')?;
    let summary = columns.next()?;
    if flag != "!" {
        return Some((name.to_owned(), Pushed::Accepted));
    }
    let reason = format!("{summary} {}", complaint(stderr)).trim().to_owned();
    // A server's summary is "failed to update ref" for a race and for a full disk alike. Its
    // message about that ref tells them apart.
    let mut about_ref = stderr
        .lines()
        .filter(|line| line.contains(&format!("'{name}'")));
    let is_race =
        summary.starts_with("[rejected]") || tells_of_race(summary) || about_ref.any(tells_of_race);
    Some((
        name.to_owned(),
        if is_race {
            Pushed::NonFastForward(reason)
        } else {
            Pushed::Refused(reason)
        },
    ))
}

/// Whether git says that another process moved a ref, or holds its lock.
pub fn tells_of_race(message: &str) -> bool {
    const SIGNS: [&str; 8] = [
        "but expected",
        "incorrect old value",
        "reference already exists",
        "reference does not exist",
        "unable to resolve reference",
        ".lock': File exists",
        "cannot lock references",
        "stale info",
    ];
    SIGNS.iter().any(|sign| message.contains(sign))
}

/// Whether a line is git's report of an ordinary transfer, and says nothing about a problem.
pub fn is_routine(line: &str) -> bool {
    const STARTS: [&str; 15] = [
        "hint:",
        "Enumerating",
        "Counting",
        "Compressing",
        "Writing",
        "Delta",
        "Total",
        "Receiving",
        "Resolving",
        "Unpacking",
        "error: failed to push some refs",
        "From ",
        "* [new",
        "- [deleted]",
        "+ ",
    ];
    let line = line.trim_start_matches("remote:").trim();
    let is_ref_update = line.contains("..") && line.contains(" -> ") && !line.starts_with('!');
    line.is_empty() || is_ref_update || STARTS.iter().any(|start| line.starts_with(start))
}

/// What git said, without its progress and advice, and without any password in a URL.
pub fn complaint(stderr: &str) -> String {
    const LINES: usize = 4;
    let said = stderr.split(['\r', '\n']).filter(|line| !is_routine(line));
    let mut said: Vec<&str> = said
        .map(|line| line.trim_start_matches("remote:").trim())
        .collect();
    said.dedup();
    said.truncate(LINES);
    Screen::default()
        .text(&said.join(" ").replace("fatal: ", ""))
        .text
}

#[cfg(test)]
mod tests {
    use super::*;

    fn result(summary: &str, stderr: &str) -> Pushed {
        parse_result(&format!("!\tabc:refs/x\t{summary}"), stderr)
            .unwrap()
            .1
    }

    #[test]
    fn only_a_moved_or_locked_ref_is_a_race() {
        let failed = "[remote rejected] (failed to update ref)";
        let moved = "remote: error: cannot lock ref 'refs/x': is at 12 but expected 34";
        let denied = "remote: error: cannot lock ref 'refs/x': Permission denied";
        let other_moved = moved.replace("refs/x", "refs/y");

        assert!(matches!(
            result("[rejected] (fetch first)", ""),
            Pushed::NonFastForward(_)
        ));
        assert!(matches!(result(failed, moved), Pushed::NonFastForward(_)));
        assert!(matches!(result(failed, &other_moved), Pushed::Refused(_)));
        let refusal = result(failed, denied);
        assert!(matches!(refusal, Pushed::Refused(why) if why.contains("Permission denied")));
    }
}
