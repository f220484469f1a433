//! The words for what goes wrong when other tools' files are imported or exported.

use super::refused;
use crate::error::{Cause, Explanation};
use crate::formats::FormatError;

impl Cause for FormatError {
    fn explain(&self) -> Explanation {
        match self {
            Self::UnknownFormat => refused("it is in none of the formats that can be imported")
                .hint(
                    "`git continuity import -h` lists them; \
                     `capture --input` takes evidence and recovery results",
                ),
            Self::NotPlainFile { name } => refused(format!("{name} is not a plain file"))
                .hint("give the file that it stands for"),
            Self::UnsupportedVersion { version } => refused(format!(
                "its schema_version is {version:.20}, and only 1.x can be read"
            ))
            .hint("install a newer git-continuity"),
            Self::EmptySpec { file } => {
                refused(format!("{file} is empty")).hint("restore it, or remove the increment")
            }
            Self::BadLedgerLine { file, line, cause } => {
                let Explanation { kind, message, .. } = cause.explain();
                Explanation::new(kind, format!("{file}, line {line}: {message}"))
                    .hint("mend or remove that line")
            }
            Self::NotExported => {
                refused("it was not written by `export --markdown`, so it was left alone").hint(
                    "give another file, \
                     or take this one in with `git continuity import` and remove it",
                )
            }
            Self::ExportEdited => {
                refused("it has been edited outside its kept blocks, so it was left alone").hint(
                    "move your text between the lines <!-- keep --> and <!-- /keep -->, \
                     or remove the file",
                )
            }
        }
    }
}
