//! Running the `git` program.

use super::Repo;
use crate::error::{Context, Error, Result};
use crate::platform;
use bstr::{BString, ByteSlice};
use std::ffi::OsStr;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

impl Repo {
    /// `git` for this worktree, with untranslated messages and durable writes.
    pub(super) fn git<S: AsRef<OsStr>>(&self, arguments: impl IntoIterator<Item = S>) -> Command {
        let mut command = Command::new("git");
        command
            .args([
                "-c",
                "core.fsync=objects,reference",
                "-c",
                "core.fsyncMethod=batch",
            ])
            .args(arguments)
            .current_dir(&self.workdir)
            .env("GIT_DIR", &self.git_dir)
            .env("GIT_WORK_TREE", &self.workdir)
            .env("LC_ALL", "C")
            .stdin(Stdio::null());
        command
    }

    /// The installed git's major and minor version.
    pub fn git_version(&self) -> Option<(u32, u32)> {
        let line = output(&mut self.git(["version"])).ok()?.to_string();
        let mut numbers = line.split_whitespace().nth(2)?.split('.').map(str::parse);
        Some((numbers.next()?.ok()?, numbers.next()?.ok()?))
    }
}

/// The git directory that git itself would work with in `folder`.
pub(super) fn git_dir_accepted_in(folder: &Path) -> Option<PathBuf> {
    let line = output(
        Command::new("git")
            .args(["rev-parse", "--absolute-git-dir"])
            .current_dir(folder),
    )
    .ok()?;
    gix::path::realpath(gix::path::from_byte_slice(line.strip_suffix(b"\n")?).ok()?).ok()
}

/// Runs a local git command to its end, even if we are killed, so that it leaves no lock behind.
pub(super) fn output(command: &mut Command) -> Result<BString> {
    let output = platform::shield(command).output().context("run git")?;
    if output.status.success() {
        return Ok(output.stdout.into());
    }
    let mut words = command.get_args().map(OsStr::to_string_lossy);
    let name = words
        .find(|word| !word.starts_with('-') && !word.contains('='))
        .unwrap_or_default();
    Err(Error::failed(format!(
        "git {name} failed: {}",
        output.stderr.trim().as_bstr()
    )))
}

/// Like [`output`], with input.
pub(super) fn output_with(command: &mut Command, input: &[u8]) -> Result<BString> {
    output(command.stdin(spool(input)?))
}

/// Input as a file, so that git never acts on half of it.
pub(super) fn spool(input: &[u8]) -> Result<std::fs::File> {
    let write = || {
        let mut file = tempfile::tempfile()?;
        file.write_all(input)?;
        file.rewind().map(|()| file)
    };
    write().context("write a temporary file")
}
