//! Running a check's command, and what is kept of its output.

use crate::child::{Progress, Running, Stream};
use crate::error::Result;
use crate::model::limits;
use crate::notice::Notice;
use crate::platform;
use crate::steps::Workspace;
use crate::views::words::shell_word;
use std::process::Command;

/// Output that is screened together, so that a secret which straddles the start of the tail is
/// still seen.
const SCREENED_OUTPUT_BYTES: usize = 32 << 10;

/// Where a running check reports to.
pub trait Watcher {
    /// A stored command is about to run.
    fn starting(&mut self, command: &str);
    fn output(&mut self, stream: Stream, chunk: &[u8]);
}

pub fn shell(script: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", script]);
    command
}

/// Quotes only what a shell would misread, so that `--features=a,b` stays as it was typed.
pub fn quoted(word: &str) -> String {
    let is_plain = !word.is_empty()
        && word
            .chars()
            .all(|letter| letter.is_alphanumeric() || "-_./=:,+@%".contains(letter));
    if is_plain {
        word.into()
    } else {
        shell_word(word)
    }
}

/// Returns the exit code, and the end of the output.
pub fn execute(command: &mut Command, watcher: &mut dyn Watcher) -> Result<(i32, Vec<u8>)> {
    let mut running = Running::start(command)?;
    let mut output = Vec::new();
    loop {
        match running.progress()? {
            Progress::Output(stream, chunk) => {
                watcher.output(stream, &chunk);
                output.extend(chunk);
                if output.len() > 2 * SCREENED_OUTPUT_BYTES {
                    output.drain(..output.len() - SCREENED_OUTPUT_BYTES);
                }
            }
            Progress::Silence => {}
            Progress::Ended(status) => return Ok((platform::exit_code(status), output)),
        }
    }
}

/// The screened end of the output, in whole lines if it has any.
pub fn tail(workspace: &Workspace, output: &[u8]) -> String {
    let plain = anstream::adapter::strip_bytes(output).into_vec();
    let screen = |text: &str| workspace.screen().text(text).text;
    let text = screen(
        &String::from_utf8_lossy(&plain)
            .replace("\r\n", "\n")
            .replace('\r', "\n"),
    );
    let (start, end) = text.trim_end().split_at(
        text.trim_end().ceil_char_boundary(
            text.trim_end()
                .len()
                .saturating_sub(limits::OUTPUT_TAIL_BYTES),
        ),
    );
    let end = match end.split_once('\n') {
        Some((_, whole_lines)) if !start.is_empty() => whole_lines,
        _ => end,
    };
    // Cutting can leave something that reads differently from how it did in place.
    let tail = screen(end.trim());
    if tail.contains("[redacted: ") {
        workspace.notice(Notice::OutputRedacted);
    }
    tail
}
