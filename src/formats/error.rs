//! What can go wrong with another tool's file. `front/wording/formats.rs` has the words.

use crate::error::Error;

#[derive(Debug)]
pub enum FormatError {
    UnknownFormat,
    /// It is a symbolic link, a folder or a device.
    NotPlainFile {
        name: String,
    },
    UnsupportedVersion {
        version: String,
    },
    EmptySpec {
        file: &'static str,
    },
    BadLedgerLine {
        file: &'static str,
        line: usize,
        cause: Error,
    },
    /// `export --markdown` would overwrite a file that it did not write.
    NotExported,
    /// `export --markdown` would overwrite what someone typed into its file.
    ExportEdited,
}
