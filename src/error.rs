//! The one error type, which carries a typed cause.
//!
//! Each layer lists what can go wrong in it as an enum of its own, with the facts and no wording.
//! `front/wording/` implements [`Cause`] for each of them, so all that a user reads is in one
//! place. Code that has to react to a cause asks for it with [`Error::cause`].

use std::any::Any;
use std::fmt;
use std::sync::Arc;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The class of an error, as `--json` reports it.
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

/// An error as a user reads it.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Explanation {
    pub kind: ErrorKind,
    pub message: String,
    /// The next step.
    pub hint: Option<String>,
}

/// Something that went wrong. Only `front/wording/` implements this.
pub trait Cause: Any + fmt::Debug + Send + Sync {
    fn explain(&self) -> Explanation;
}

#[derive(Clone, Debug)]
pub struct Error {
    cause: Arc<dyn Cause>,
    /// What it concerns, such as a file or a task, outermost first.
    pub subjects: Vec<String>,
}

impl<C: Cause> From<C> for Error {
    fn from(cause: C) -> Self {
        Self {
            cause: Arc::new(cause),
            subjects: Vec::new(),
        }
    }
}

impl Error {
    /// The cause, if it is of this type.
    pub fn cause<C: Cause>(&self) -> Option<&C> {
        (&*self.cause as &dyn Any).downcast_ref()
    }

    /// The cause, whatever its type.
    pub fn any_cause(&self) -> &dyn Cause {
        &*self.cause
    }

    /// Says what the error concerns.
    #[must_use]
    pub fn about(mut self, subject: impl fmt::Display) -> Self {
        self.subjects.insert(0, subject.to_string());
        self
    }
}

/// A call into the system or a library that failed.
#[derive(Debug)]
pub struct CallFailed {
    /// Names the call, such as "read the index".
    pub action: String,
    /// What the library said, from the outermost error to the innermost.
    pub reasons: Vec<String>,
    pub io: Option<std::io::ErrorKind>,
}

/// Turns a library's error into ours, keeping its chain of causes.
pub trait Context<T> {
    /// `action` completes "could not …".
    fn context(self, action: impl fmt::Display) -> Result<T>;
}

impl<T, E: std::error::Error + 'static> Context<T> for Result<T, E> {
    fn context(self, action: impl fmt::Display) -> Result<T> {
        self.map_err(|outermost| {
            let first: &(dyn std::error::Error + 'static) = &outermost;
            let chain = || std::iter::successors(Some(first), |error| error.source());
            let io = chain().filter_map(|error| error.downcast_ref::<std::io::Error>());
            Error::from(CallFailed {
                action: action.to_string(),
                reasons: chain().map(ToString::to_string).collect(),
                io: io.map(std::io::Error::kind).last(),
            })
        })
    }
}
