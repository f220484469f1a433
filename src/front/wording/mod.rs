//! The words for every error and notice. The layers below only say what happened.
//!
//! Each file here implements [`Cause`] for the enums of one layer.

mod commands;
mod formats;
mod git;
mod hosts;
mod model;
pub mod notices;
mod pickup;
mod store;
mod transport;
mod usage;
mod views;

pub use usage::Usage;

use crate::error::{CallFailed, Cause, Error, ErrorKind, Explanation};
use std::fmt;

fn refused(message: impl Into<String>) -> Explanation {
    Explanation::new(ErrorKind::Refused, message)
}

fn damaged(message: impl Into<String>) -> Explanation {
    Explanation::new(ErrorKind::Damaged, message)
}

fn failed(message: impl Into<String>) -> Explanation {
    Explanation::new(ErrorKind::Failed, message)
}

impl Explanation {
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self {
            kind,
            message: message.into(),
            hint: None,
        }
    }

    #[must_use]
    pub fn hint(self, next_step: impl Into<String>) -> Self {
        Self {
            hint: Some(next_step.into()),
            ..self
        }
    }
}

impl Error {
    pub fn explain(&self) -> Explanation {
        let mut explanation = self.any_cause().explain();
        for subject in self.subjects.iter().rev() {
            explanation.message = format!("{subject}: {}", explanation.message);
        }
        explanation
    }

    /// The cause and the next step, to go inside a sentence.
    pub fn in_one_line(&self) -> String {
        let Explanation { message, hint, .. } = self.explain();
        match hint {
            Some(hint) => format!("{message}; {hint}"),
            None => message,
        }
    }
}

/// The message, without the hint.
impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.explain().message)
    }
}

impl std::error::Error for Error {}

impl serde::Serialize for Error {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.explain().serialize(serializer)
    }
}

impl Cause for CallFailed {
    fn explain(&self) -> Explanation {
        let mut message = format!("could not {}", self.action);
        for reason in &self.reasons {
            // Some errors repeat their source's text in their own.
            if !message.contains(reason) {
                message = format!("{message}: {reason}");
            }
        }
        match self.io {
            Some(std::io::ErrorKind::StorageFull) => {
                failed(message).hint("free some disk space and run the command again")
            }
            _ => failed(message),
        }
    }
}
