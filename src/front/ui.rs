//! Results go to stdout and commentary to stderr. Whatever is printed has its control characters
//! neutralised.

use super::wording::notices;
use crate::child::Stream;
use crate::error::{Error, Explanation};
use crate::model::screen::neutralise;
use crate::notice::Notice;
use crate::steps::checking::Watcher;
use serde::Serialize;
use std::io::Write;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Done = 0,
    /// Refused, invalid, or a check failed.
    Refused = 1,
    Usage = 2,
    /// Saved here, but not wholly delivered.
    Undelivered = 3,
}

impl From<Exit> for std::process::ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}

/// An operation's result as a person reads it. With `--json`, it is serialized instead.
pub trait Report: Serialize {
    fn text(&self) -> String;

    fn exit(&self) -> Exit {
        Exit::Done
    }
}

#[derive(Clone, Copy, Default)]
pub struct Ui {
    pub json: bool,
}

impl Ui {
    pub fn report(self, result: &impl Report) -> Exit {
        self.print(&if self.json {
            to_json(result)
        } else {
            result.text()
        });
        result.exit()
    }

    /// A closed pipe means that the reader has had enough, which is no error.
    pub fn print(self, text: &str) {
        let end = if text.is_empty() || text.ends_with('\n') {
            ""
        } else {
            "\n"
        };
        let shown = if self.json {
            escape_in_json(text)
        } else {
            neutralise(text).into_owned()
        };
        let _ = std::io::stdout().write_all([&shown, end].concat().as_bytes());
    }

    pub fn say(self, commentary: &str) {
        let _ = std::io::stderr().write_all([&neutralise(commentary), "\n"].concat().as_bytes());
    }

    pub fn mention(self, notices: &[Notice]) {
        for line in notices::lines(notices) {
            self.say(&line);
        }
    }

    pub fn fail(self, error: &Error) -> Exit {
        self.say(&format!("error: {}", with_hint(error)));
        if self.json {
            self.print(&to_json(&serde_json::json!({ "error": error })));
        }
        Exit::Refused
    }
}

pub fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default()
}

pub fn with_hint(error: &Error) -> String {
    let Explanation { message, hint, .. } = error.explain();
    match hint {
        Some(hint) => format!("{message}\nhint: {hint}"),
        None => message,
    }
}

/// JSON leaves the controls above U+001F as they are, and a terminal acts on some of them.
fn escape_in_json(json: &str) -> String {
    if matches!(neutralise(json), std::borrow::Cow::Borrowed(_)) {
        return json.into();
    }
    let escape = |letter: char| match neutralise(letter.encode_utf8(&mut [0; 4])) {
        std::borrow::Cow::Borrowed(_) => letter.to_string(),
        std::borrow::Cow::Owned(_) => letter
            .encode_utf16(&mut [0; 2])
            .iter()
            .map(|unit| format!("\\u{unit:04x}"))
            .collect(),
    };
    json.chars().map(escape).collect()
}

impl Watcher for Ui {
    fn starting(&mut self, command: &str) {
        self.say(&format!("Running: {command}"));
    }

    /// The command's output is the user's own, and passes through as it is. With `--json`, stdout
    /// is taken.
    fn output(&mut self, stream: Stream, chunk: &[u8]) {
        let _ = match stream {
            Stream::Stdout if !self.json => std::io::stdout()
                .write_all(chunk)
                .and_then(|()| std::io::stdout().flush()),
            _ => std::io::stderr().write_all(chunk),
        };
    }
}
