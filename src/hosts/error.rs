//! What can go wrong with a host, its input or its files. `front/wording/hosts.rs` has the words.

use super::table::Host;
use std::path::PathBuf;

#[derive(Debug)]
pub enum HostError {
    UnknownHost {
        name: String,
    },

    // The input of a hook.
    InputNotJson(serde_json::Error),
    InputNotObject,
    EventNotNamed {
        host: Host,
    },

    // Codex's `app-server`.
    AppServerTakesNoInput,
    AppServerSilent {
        method: String,
    },
    AppServerRefused {
        method: String,
        message: serde_json::Value,
    },

    // The text of a host's file. The caller names the file with `Error::about`.
    InvalidJson(jsonc_parser::errors::ParseError),
    InvalidToml {
        reason: String,
        line: usize,
    },
    SettingsNotObject,
    NotObject {
        key: String,
    },
    NotArray {
        key: String,
    },
    NotTable {
        key: &'static str,
    },
    UnpairedMarkers {
        begin: &'static str,
        end: &'static str,
    },
    ServerNameTaken {
        name: &'static str,
    },
    UnquotableStatusLine(shlex::QuoteError),
    /// Someone else's file is where a file that is wholly ours belongs.
    NotOurFile,

    // A host's file itself. `shown` is its path as `Site::show` gives it.
    DanglingLink {
        shown: String,
    },
    /// A link in the worktree leads out of it, to a file with another extension.
    UnsafeLink {
        shown: String,
        target: PathBuf,
    },
    ReadOnlyFile {
        shown: String,
    },
    NotAFile {
        path: PathBuf,
    },
    NotUtf8 {
        path: PathBuf,
    },
}
