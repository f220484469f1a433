//! Waiting for a git that talks to a remote: how long, whether it may prompt, and what a person
//! sees meanwhile.

use super::Remote;
use super::replies::{Finished, complaint, is_routine};
use crate::child::{Progress, Running, Stream};
use crate::error::Result;
use crate::git::process::Call;
use crate::git::{GitError, Presence, Shared, lock};
use crate::platform;
use bstr::ByteSlice;
use std::time::{Duration, Instant};

/// A transfer that is over sooner than this shows nothing.
const QUIET_START: Duration = Duration::from_secs(1);

/// When to give up on a remote.
#[derive(Clone, Copy, Debug)]
pub enum Timeout {
    At(Instant),
    AfterSilence(Duration),
    /// A person is at the terminal, and can interrupt.
    Never,
}

impl Timeout {
    pub(super) fn configured(shared: &Shared) -> Result<Self> {
        let seconds = |key, default| -> Result<Duration> {
            Ok(Duration::from_secs(
                shared.config.number(key)?.unwrap_or(default).min(86_400),
            ))
        };
        Ok(match shared.presence {
            Presence::Hook => Self::At(Instant::now() + seconds("continuity.hookTimeout", 10)?),
            Presence::Script => Self::AfterSilence(seconds("continuity.timeout", 30)?),
            Presence::Terminal(_) => Self::Never,
        })
    }
}

impl Remote {
    pub(super) fn converse(&self, call: Call) -> Result<Finished> {
        lock::released(&self.shared, || self.watch(call))
    }

    fn watch(&self, call: Call) -> Result<Finished> {
        let mut command = call.into_command();
        if !matches!(self.timeout, Timeout::Never) {
            platform::detach(&mut command)
                .envs([("GIT_TERMINAL_PROMPT", "0"), ("GCM_INTERACTIVE", "never")]);
        }
        if self.shared.is_unattended() {
            command.envs([("GIT_ASKPASS", ""), ("SSH_ASKPASS_REQUIRE", "never")]);
        }
        let mut git = Running::start(&mut command)?;
        let mut stdout = Vec::new();
        let mut stderr = Vec::new();
        let start = Instant::now();
        let mut last_sign = Instant::now();
        let mut shown = 0;
        let status = loop {
            match git.progress()? {
                Progress::Output(stream, chunk) => {
                    last_sign = Instant::now();
                    match stream {
                        Stream::Stdout => stdout.extend(chunk),
                        Stream::Stderr => stderr.extend(chunk),
                    }
                }
                Progress::Silence => {}
                Progress::Ended(status) => break status,
            }
            if let Presence::Terminal(show) = self.shared.presence
                && start.elapsed() > QUIET_START
            {
                shown += relay(
                    stderr.get(shown..).unwrap_or_default(),
                    last_sign.elapsed(),
                    show,
                );
            }
            let is_overdue = match self.timeout {
                Timeout::At(deadline) => Instant::now() > deadline,
                Timeout::AfterSilence(silence) => last_sign.elapsed() > silence,
                Timeout::Never => false,
            };
            if is_overdue {
                platform::terminate(&mut git.child);
                // It may have been waiting for someone to sign in, and have said where.
                let said = complaint(&stderr.to_str_lossy());
                return Err(GitError::Timeout {
                    remote: self.name.clone(),
                    seconds: start.elapsed().as_secs(),
                    said,
                }
                .into());
            }
        };
        tracing::debug!(took = ?start.elapsed(), code = status.code(), "the transfer ended");
        crate::crash::point("network command finished");
        Ok(Finished {
            status,
            stdout: stdout.to_str_lossy().into_owned(),
            stderr: stderr.to_str_lossy().into_owned(),
        })
    }
}

/// Shows progress, and whatever ssh, a credential helper or the server has to say, such as where to
/// sign in. Returns how many bytes it dealt with: half a line waits a moment for its end.
fn relay(unshown: &[u8], silence: Duration, show: fn(&str)) -> usize {
    let end = if silence > QUIET_START / 4 {
        unshown.len()
    } else {
        unshown.rfind_byteset("\r\n").map_or(0, |end| end + 1)
    };
    let ready = unshown.get(..end).unwrap_or_default().to_str_lossy();
    for line in ready.split_inclusive(['\r', '\n']) {
        if line.contains('%') || !is_routine(line) {
            show(line);
        }
    }
    end
}
