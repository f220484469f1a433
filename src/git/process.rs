//! Running the `git` program. Every call goes through here, and is logged under `CONTINUITY_LOG`.

use super::GitError;
use crate::error::{Context, Result};
use crate::platform;
use bstr::{BString, ByteSlice};
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::time::Instant;

/// Makes calls of git for one git directory.
#[derive(Clone)]
pub struct Runner {
    pub git_dir: PathBuf,
    /// Absent for a bare repository.
    pub workdir: Option<PathBuf>,
}

impl Runner {
    pub fn git<S: AsRef<OsStr>>(&self, words: impl IntoIterator<Item = S>) -> Call {
        let mut call = Call::in_folder(self.workdir.as_ref().unwrap_or(&self.git_dir), words);
        call.command.env("GIT_DIR", &self.git_dir);
        match &self.workdir {
            Some(workdir) => call.env("GIT_WORK_TREE", workdir),
            // Variables that describe the user's repository do not apply to a bare one of ours.
            None => call.without_env(&[
                "GIT_WORK_TREE",
                "GIT_COMMON_DIR",
                "GIT_OBJECT_DIRECTORY",
                "GIT_INDEX_FILE",
            ]),
        }
    }
}

/// One call of git, being put together.
pub struct Call {
    command: Command,
    words: Vec<OsString>,
    input: Option<Vec<u8>>,
}

impl Call {
    /// git as it would run if someone typed it in `folder`.
    pub fn in_folder<S: AsRef<OsStr>>(folder: &Path, words: impl IntoIterator<Item = S>) -> Self {
        let mut command = Command::new("git");
        // We read git's messages, so they stay untranslated. `LC_ALL` would do that too, but it
        // would also change what the user's filters do with text.
        command.current_dir(folder).env("LANGUAGE", "C");
        command
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        Self {
            command,
            words: Vec::new(),
            input: None,
        }
        .args(words)
    }

    pub fn arg(mut self, word: impl AsRef<OsStr>) -> Self {
        self.words.push(word.as_ref().into());
        self
    }

    pub fn args<S: AsRef<OsStr>>(self, words: impl IntoIterator<Item = S>) -> Self {
        words.into_iter().fold(self, Self::arg)
    }

    /// Overrides settings, each given as `KEY=VALUE`.
    pub fn with<S: AsRef<OsStr>>(mut self, settings: impl IntoIterator<Item = S>) -> Self {
        for setting in settings {
            self.command.arg("-c").arg(setting);
        }
        self
    }

    pub fn env(mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn without_env(mut self, names: &[&str]) -> Self {
        for name in names {
            self.command.env_remove(name);
        }
        self
    }

    /// Works on another index than the user's. git must not write a shared index for it.
    pub fn on_index(self, index: &Path) -> Self {
        self.env("GIT_INDEX_FILE", index).with([
            "core.splitIndex=false",
            "core.ignoreStat=false",
            "index.skipHash=true",
            "index.threads=true",
        ])
    }

    /// Takes `folder` for the top of the worktree.
    pub fn in_worktree(mut self, folder: &Path) -> Self {
        self.command.current_dir(folder);
        self.env("GIT_WORK_TREE", folder)
    }

    /// Keeps the user's hooks from hearing of writes that concern only us.
    pub fn without_hooks(self) -> Self {
        self.with(["core.hooksPath=/dev/null"])
    }

    /// Flushes the objects and refs that the call writes, which git by default does not.
    pub fn flushed(self) -> Self {
        let method = format!("core.fsyncMethod={}", platform::FSYNC_METHOD);
        self.with(["core.fsync=objects,reference,pack-metadata", &method])
    }

    /// Lets the call run to its end even if we are interrupted, so that it leaves no lock behind.
    pub fn shielded(mut self) -> Self {
        platform::shield(&mut self.command);
        self
    }

    pub fn input(mut self, bytes: impl Into<Vec<u8>>) -> Self {
        self.input = Some(bytes.into());
        self
    }

    pub fn input_from(mut self, file: File) -> Self {
        self.command.stdin(file);
        self
    }

    pub fn output_to(mut self, file: File) -> Self {
        self.command.stdout(file);
        self
    }

    /// The standard output of a call that has to succeed.
    pub fn run(self) -> Result<BString> {
        let name = self.name();
        let output = self.finish()?;
        if output.status.success() {
            return Ok(output.stdout.into());
        }
        Err(failure(&name, &output).into())
    }

    /// All that came of the call, for a caller that reads git's complaints.
    pub fn finish(mut self) -> Result<Output> {
        let name = self.name();
        let input = self.input.take();
        let mut command = self.into_command();
        if input.is_some() {
            command.stdin(Stdio::piped());
        }
        let start = Instant::now();
        let mut child = command.spawn().context("run git")?;
        let output = std::thread::scope(|scope| {
            if let Some((mut pipe, input)) = child.stdin.take().zip(input) {
                // If git stops reading, its exit status says why.
                scope.spawn(move || pipe.write_all(&input));
            }
            child.wait_with_output().context("run git")
        })?;
        tracing::debug!(took = ?start.elapsed(), code = output.status.code(), "git {name} ended");
        Ok(output)
    }

    /// For a caller that watches the process as it runs. Input has to come from a file then.
    pub fn into_command(mut self) -> Command {
        // No caller puts a URL among the words, since it may hold a password.
        tracing::debug!("git {}", self.words.join(OsStr::new(" ")).display());
        self.command.args(&self.words);
        self.command
    }

    fn name(&self) -> String {
        self.words
            .first()
            .map(|word| word.display().to_string())
            .unwrap_or_default()
    }
}

/// Why the git command `name` failed.
pub fn failure(name: &str, output: &Output) -> GitError {
    let said = match output.stderr.trim() {
        [] => output.status.to_string(),
        said => said.as_bstr().to_string(),
    };
    GitError::Command {
        name: name.into(),
        said,
    }
}

/// Input for `--stdin`: one item a line.
pub fn lines<T: std::fmt::Display>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| format!("{item}\n")).collect()
}

/// Input for `-z --stdin`: each item ends with a NUL.
pub fn records<T: AsRef<[u8]>>(items: impl IntoIterator<Item = T>) -> Vec<u8> {
    let mut input = Vec::new();
    for item in items {
        input.extend(item.as_ref());
        input.push(0);
    }
    input
}

/// The items in the output of `-z`.
pub fn split_records(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split_str("\0").filter(|record| !record.is_empty())
}
