//! Reading a child process's two output streams as they come.

use crate::error::{Context, Result};
use std::io::Read;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::time::{Duration, Instant};

/// How often a silent child is looked at.
const TICK: Duration = Duration::from_millis(50);
/// How long to read on after the child has ended. Something that it started can hold its pipes open
/// for ever.
const LINGER: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    Stdout,
    Stderr,
}

pub enum Progress {
    Output(Stream, Vec<u8>),
    Silence,
    Ended(ExitStatus),
}

pub struct Running {
    pub child: Child,
    chunks: Receiver<(Stream, Vec<u8>)>,
    /// Time spent waiting for output since the child ended.
    lingered: Duration,
}

impl Running {
    pub fn start(command: &mut Command) -> Result<Self> {
        let program = command.get_program().to_string_lossy().into_owned();
        let mut child = command
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .context(format_args!("run {program}"))?;
        let (sender, chunks) = mpsc::sync_channel(64);
        forward(child.stdout.take(), Stream::Stdout, sender.clone());
        forward(child.stderr.take(), Stream::Stderr, sender);
        Ok(Self {
            child,
            chunks,
            lingered: Duration::ZERO,
        })
    }

    /// Waits for the next thing to happen, but never for long.
    pub fn progress(&mut self) -> Result<Progress> {
        let ended = self.child.try_wait().context("wait for a command")?;
        let start = Instant::now();
        let received = self.chunks.recv_timeout(TICK);
        self.lingered += ended.map_or(Duration::ZERO, |_| start.elapsed());
        Ok(match (received, ended) {
            (_, Some(status)) if self.lingered > LINGER => Progress::Ended(status),
            (Ok((stream, chunk)), _) => Progress::Output(stream, chunk),
            (Err(RecvTimeoutError::Timeout), _) => Progress::Silence,
            (Err(RecvTimeoutError::Disconnected), _) => {
                Progress::Ended(self.child.wait().context("wait for a command")?)
            }
        })
    }
}

fn forward(
    pipe: Option<impl Read + Send + 'static>,
    stream: Stream,
    sender: SyncSender<(Stream, Vec<u8>)>,
) {
    let Some(mut pipe) = pipe else { return };
    std::thread::spawn(move || {
        let mut buffer = vec![0; 1 << 16];
        while let Some(chunk) = pipe
            .read(&mut buffer)
            .ok()
            .filter(|length| *length > 0)
            .and_then(|length| buffer.get(..length))
        {
            if sender.send((stream, chunk.to_vec())).is_err() {
                break;
            }
        }
    });
}
