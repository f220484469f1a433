//! Compares the old and the new text of a field word by word.
//!
//! Most fields are a single line, so a comparison by lines would only say that all of it changed.

use crate::model::diff::{Change, Difference};
use serde::Serialize;
use similar::{ChangeTag, TextDiff};
use std::time::Duration;

#[derive(Debug, Serialize)]
pub struct Words {
    pub change: Change,
    pub text: String,
}

/// The text as runs of words that stayed, went and came.
pub fn words_of(difference: &Difference) -> Vec<Words> {
    let before = difference.before.as_deref().unwrap_or_default();
    let after = difference.after.as_deref().unwrap_or_default();
    let mut runs: Vec<Words> = Vec::new();
    let diff = TextDiff::configure()
        .timeout(Duration::from_secs(1))
        .diff_words(before, after);
    for word in diff.iter_all_changes() {
        let change = match word.tag() {
            ChangeTag::Equal => Change::Same,
            ChangeTag::Delete => Change::Removed,
            ChangeTag::Insert => Change::Added,
        };
        match runs.last_mut() {
            Some(run) if run.change == change => run.text.push_str(word.value()),
            _ => runs.push(Words {
                change,
                text: word.value().to_owned(),
            }),
        }
    }
    runs
}
