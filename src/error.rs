//! The one error type: a cause, and the next step.

use std::fmt;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What callers may need to tell apart. Everything else is in the message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ErrorKind {
    /// The request or its input is not acceptable, and nothing was changed.
    Refused,
    /// Stored or fetched data is malformed, past a limit, or from a newer version.
    Damaged,
    /// The git directory cannot be written, as in an agent's sandbox.
    ReadOnly,
    /// The system, git or the remote failed.
    Failed,
}

#[derive(Clone, Debug, serde::Serialize)]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
    pub hint: Option<String>,
}

impl Error {
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), hint: None }
    }

    pub fn refused(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Refused, message)
    }

    pub fn damaged(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Damaged, message)
    }

    pub fn failed(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Failed, message)
    }

    #[must_use]
    pub fn hint(mut self, next_step: impl Into<String>) -> Self {
        self.hint = Some(next_step.into());
        self
    }

    /// Puts what the error concerns in front of its message.
    #[must_use]
    pub fn about(mut self, subject: impl fmt::Display) -> Self {
        self.message = format!("{subject}: {}", self.message);
        self
    }

    /// The cause and the next step, to go inside a sentence.
    pub fn in_one_line(&self) -> String {
        self.hint.as_ref().map_or_else(|| self.message.clone(), |hint| format!("{}; {hint}", self.message))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// Turns a library's error into ours, keeping its chain of causes.
pub trait Context<T> {
    /// `action` completes "could not …".
    fn context(self, action: impl fmt::Display) -> Result<T>;
}

impl<T, E: std::error::Error + 'static> Context<T> for Result<T, E> {
    fn context(self, action: impl fmt::Display) -> Result<T> {
        self.map_err(|cause| {
            let mut error = Error::failed(format!("could not {action}"));
            let mut next: Option<&(dyn std::error::Error + 'static)> = Some(&cause);
            while let Some(cause) = next {
                let text = cause.to_string();
                if !error.message.contains(&text) {
                    error.message = format!("{}: {text}", error.message);
                }
                if cause.downcast_ref::<std::io::Error>().is_some_and(|io| io.kind() == std::io::ErrorKind::StorageFull)
                {
                    error.hint = Some("free some disk space and run the command again".into());
                }
                next = cause.source();
            }
            error
        })
    }
}
