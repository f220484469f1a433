//! Waiting for a git that talks to a remote: how long, whether it may prompt, and what a person sees meanwhile.

use super::replies::Finished;
use crate::child::{Progress, Running, Stream};
use crate::error::{Error, Result};
use crate::git::Repo;
use crate::model::screen::neutralise;
use crate::platform;
use bstr::ByteSlice;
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

impl Repo {
    /// How long the settings, and the presence of a person, say to wait.
    pub fn patience(&self) -> Result<Patience> {
        let seconds = |key, default| {
            Ok::<_, Error>(Duration::from_secs(
                self.number(key)?.unwrap_or(default).min(86_400),
            ))
        };
        if self.is_unattended() {
            return Ok(Patience::Until(
                Instant::now() + seconds("continuity.hookTimeout", 10)?,
            ));
        }
        if std::io::stderr().is_terminal() && std::io::stdin().is_terminal() {
            return Ok(Patience::Attended);
        }
        Ok(Patience::WhileAlive(seconds("continuity.timeout", 30)?))
    }

    pub(super) fn converse(
        &self,
        mut command: Command,
        patience: Patience,
        remote: &str,
    ) -> Result<Finished> {
        let is_attended = matches!(patience, Patience::Attended);
        if !is_attended {
            platform::detach(&mut command)
                .envs([("GIT_TERMINAL_PROMPT", "0"), ("GCM_INTERACTIVE", "never")]);
        }
        if self.is_unattended() {
            command.envs([("GIT_ASKPASS", ""), ("SSH_ASKPASS_REQUIRE", "never")]);
        }
        self.forget_refs();
        let mut git = Running::start(&mut command)?;
        let mut stdout = Vec::new();
        let mut stderr = Vec::new();
        let start = Instant::now();
        let mut last_sign = Instant::now();
        let succeeded = loop {
            match git.progress()? {
                Progress::Output(stream, chunk) => {
                    last_sign = Instant::now();
                    if stream == Stream::Stderr && is_attended && start.elapsed() > QUIET_START {
                        show_progress(&chunk);
                    }
                    if stream == Stream::Stderr {
                        &mut stderr
                    } else {
                        &mut stdout
                    }
                    .extend(chunk);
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
                return Err(Error::failed(format!(
                    "{remote} did not answer within {} s",
                    start.elapsed().as_secs()
                )));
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
    for line in chunk
        .to_str_lossy()
        .split_inclusive(['\r', '\n'])
        .filter(|line| line.contains('%'))
    {
        let end = if line.ends_with('\n') { '\n' } else { '\r' };
        let _ = write!(
            std::io::stderr(),
            "{}{end}",
            neutralise(line.trim_end_matches(['\r', '\n']))
        );
    }
}
