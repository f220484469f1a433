//! Reads the few figures that hosts put only in their transcripts, and not in a hook's input.
//!
//! A transcript has one JSON record on each line. No conversation text is taken from it.

use super::table::{Host, Moment};
use super::usage::{self, Reading};
use bstr::ByteSlice;
use serde_json::Value;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

/// Transcripts grow to hundreds of megabytes, and only the last records matter.
const TAIL_BYTES: u64 = 256 * 1024;

#[derive(Debug, Default)]
pub(super) struct Facts {
    pub usage: Vec<Reading>,
    /// The session's last turn died on a rate limit.
    pub rate_limited: bool,
    pub context_tokens: Option<u64>,
}

pub(super) fn read(host: Host, moment: Moment, path: &Path) -> Facts {
    let ended = moment == Moment::SessionEnd;
    // A transcript may be missing or not yet written; that only means that nothing is known.
    let tail = || tail(path).unwrap_or_default();
    match host {
        Host::Codex => {
            let tail = tail();
            let event =
                |kind: &str| last_record(&tail, kind, |record| record["payload"]["type"] == kind);
            Facts {
                usage: usage::in_token_count(&event("token_count")["payload"]),
                rate_limited: ended
                    && event("task_complete")["payload"]["error"]["codex_error_info"]
                        == "usage_limit_exceeded",
                context_tokens: None,
            }
        }
        // Without a terminal, Claude Code kills its `StopFailure` hook almost at once.
        Host::ClaudeCode if ended => {
            let answer = last_record(&tail(), "assistant", |record| record["type"] == "assistant");
            Facts {
                rate_limited: answer["isApiErrorMessage"] == true
                    && answer["error"] == "rate_limit",
                ..Facts::default()
            }
        }
        Host::Gemini => {
            let answer = last_record(&tail(), "tokens", |record| {
                record["tokens"]["input"].is_u64()
            });
            Facts {
                context_tokens: answer["tokens"]["input"].as_u64(),
                ..Facts::default()
            }
        }
        _ => Facts::default(),
    }
}

fn tail(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    // Opening a pipe would wait for its writer.
    if path.is_file() {
        let mut file = File::open(path)?;
        let start = file.metadata()?.len().saturating_sub(TAIL_BYTES);
        file.seek(SeekFrom::Start(start))?;
        file.take(TAIL_BYTES).read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}

/// The last record that is `wanted`, or null. To save time, only lines that contain `keyword` are
/// parsed.
fn last_record(tail: &[u8], keyword: &str, wanted: impl Fn(&Value) -> bool) -> Value {
    let candidates = tail.lines().rev().filter(|line| line.contains_str(keyword));
    candidates
        .filter_map(|line| serde_json::from_slice(line).ok())
        .find(wanted)
        .unwrap_or_default()
}
