//! Writes the Markdown file that `export --markdown` maintains, and recognises it again.
//!
//! Its first line is a comment with the task's name and a digest of what we wrote, which shows
//! whether a person has edited it since. Text between `<!-- keep -->` and `<!-- /keep -->` is the
//! person's own, and survives each export.

use super::FormatError;
use crate::error::Result;
use crate::model::evidence::Verdict;
use crate::model::lists::Kind;
use crate::model::screen::neutralise;
use crate::model::{TaskName, canonical};
use crate::views::brief::{Brief, Row, standing};

const SIGNATURE: &str = "<!-- git continuity export: ";
const KEEP: &str = "keep";
const KEEP_ENDS: [&str; 4] = ["/keep", "endkeep", "end-keep", "keep-end"];

const HEADINGS: [(Kind, &str); 12] = [
    (Kind::Blockers, "Blockers"),
    (Kind::Items, "Tasks"),
    (Kind::Decisions, "Decisions"),
    (Kind::Constraints, "Constraints"),
    (Kind::Assumptions, "Assumptions"),
    (Kind::Questions, "Questions"),
    (Kind::Evidence, "Evidence"),
    (Kind::Notes, "Notes"),
    (Kind::Artifacts, "Files"),
    (Kind::Unavailable, "Unavailable"),
    (Kind::Syncs, "Syncs"),
    (Kind::Acceptances, "Accepted"),
];

/// A file that we wrote, as it is now.
pub struct Exported {
    pub task: String,
    /// Whether something outside the kept blocks has changed.
    pub is_edited: bool,
    /// The person's own blocks, with their markers.
    pub kept: Vec<String>,
}

/// Whether this is one of our comments, which say nothing about the work.
pub fn is_marker(html: &str) -> bool {
    let is_keep = |word: String| word == KEEP || KEEP_ENDS.contains(&word.as_str());
    html.lines()
        .all(|line| line.starts_with(SIGNATURE) || comment(line).is_some_and(is_keep))
}

/// The text of the comment that a line starts with, in lower case and without spaces.
fn comment(line: &str) -> Option<String> {
    let (inside, _) = line.trim().strip_prefix("<!--")?.split_once("-->")?;
    Some(inside.to_lowercase().split_whitespace().collect())
}

/// Ignores line endings and spacing, which editors and git change without anyone editing.
fn digest(body: &str) -> String {
    canonical::short_digest(&body.split_whitespace().collect::<Vec<_>>())
}

/// Returns `None` for a file that we did not write.
pub fn parse(text: &str) -> Option<Exported> {
    let mut signature = None;
    let mut body = String::new();
    let mut kept = Vec::<String>::new();
    let mut is_keeping = false;
    for line in text.split_inclusive('\n') {
        if !is_keeping && comment(line).is_some_and(|word| word == KEEP) {
            kept.push(String::new());
            is_keeping = true;
        }
        if is_keeping && let Some(block) = kept.last_mut() {
            block.push_str(line);
            let last = line
                .rfind("<!--")
                .and_then(|start| comment(line.get(start..)?));
            is_keeping = !last.is_some_and(|word| KEEP_ENDS.contains(&word.as_str()));
        } else if signature.is_none()
            && let Some(rest) = line.strip_prefix(SIGNATURE)
        {
            signature = Some(rest);
        } else {
            body.push_str(line);
        }
    }
    let mut words = signature?.split([' ', ',']);
    Some(Exported {
        task: words.next()?.into(),
        is_edited: words.next()? != digest(&body),
        kept,
    })
}

/// The file's new content, given its present one.
pub fn update(present: &str, task: &TaskName, brief: &Brief) -> Result<String> {
    let kept = match parse(present) {
        None if present.trim().is_empty() => Vec::new(),
        None => return Err(FormatError::NotExported.into()),
        Some(exported) if exported.is_edited => return Err(FormatError::ExportEdited.into()),
        Some(exported) => exported.kept,
    };
    let body = body(brief);
    let kept: String = kept
        .iter()
        .map(|block| format!("\n{}\n", block.trim_end()))
        .collect();
    let advice = "write only between comments that say keep and /keep";
    Ok(format!(
        "{SIGNATURE}{task} {}, {advice} -->\n{body}{kept}",
        digest(&body)
    ))
}

fn body(brief: &Brief) -> String {
    let objective: Vec<&str> = brief.objective.split_whitespace().collect();
    let mut body = format!("# {}\n\n", plain(&objective.join(" ")));
    let phase = canonical::variant_name(&brief.phase);
    let status = canonical::variant_name(&brief.status);
    let facts = [
        ("Phase", Some(&phase)),
        ("Status", Some(&status)),
        ("Branch", brief.branch.as_ref()),
        ("Owner", brief.owner.as_ref()),
        ("Rollback boundary", brief.rollback_boundary.as_ref()),
    ];
    for (label, value) in facts {
        if let Some(value) = value {
            body.push_str(&format!("- **{label}:** {}\n", plain(value)));
        }
    }
    let mut section = |heading: &str, lines: Vec<String>| {
        if !lines.is_empty() {
            body.push_str(&format!("\n## {heading}\n\n{}\n", lines.join("\n")));
        }
    };
    for (heading, text) in [
        ("Summary", &brief.summary),
        ("Scope", &brief.scope),
        ("Next steps", &brief.next_action),
    ] {
        section(heading, text.iter().map(|text| plain(text)).collect());
    }
    let criteria = brief
        .criteria
        .iter()
        .map(|row| entry("", &row.text, Some(&row.standing())));
    section("Acceptance criteria", criteria.collect());
    let checks = brief
        .checks
        .iter()
        .map(|row| check(row.text.as_deref(), &row.verdict));
    section("Checks", checks.collect());
    let conflicts = brief
        .conflicts
        .iter()
        .map(|row| entry("", &row.field, Some(&row.values.join(" | "))));
    section("Conflicts", conflicts.collect());
    for (kind, heading) in HEADINGS {
        let rows = brief.rows(kind).iter().map(|row| list_entry(kind, row));
        section(heading, rows.collect());
    }
    body
}

fn list_entry(kind: Kind, row: &Row) -> String {
    let mark = match kind {
        Kind::Items | Kind::Blockers if row.is_finished => "[x] ",
        Kind::Items | Kind::Blockers => "[ ] ",
        _ => "",
    };
    // An empty box already says that.
    let detail = row.detail.as_deref().filter(|detail| *detail != "pending");
    entry(mark, &row.text, detail)
}

fn check(text: Option<&str>, verdict: &Verdict) -> String {
    let subject = verdict.command.as_deref().or(text).unwrap_or_default();
    entry("", subject, Some(&standing(verdict)))
}

fn entry(mark: &str, text: &str, detail: Option<&str>) -> String {
    let detail = detail
        .map(|detail| format!(" ({})", plain(detail)))
        .unwrap_or_default();
    format!("- {mark}{}{detail}", plain(text))
}

/// Text in which nothing is markup, and no line can pass for a heading or one of our comments.
fn plain(text: &str) -> String {
    neutralise(text)
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty())
        .map(escape_line)
        .collect::<Vec<_>>()
        .join("\n  ")
}

fn escape_line(line: &str) -> String {
    let leading_digits = line.bytes().take_while(u8::is_ascii_digit).count();
    let mut escaped = String::new();
    for (at, letter) in line.char_indices() {
        let is_markup = match letter {
            '\\' | '`' | '*' | '[' | '<' | '~' | '&' => true,
            // Inside a word, as in `snake_case`, an underscore is not emphasis.
            '_' => !line[..at].ends_with(char::is_alphanumeric),
            '#' | '>' | '-' | '+' | '=' | '|' | ':' => at == 0,
            // `1.` and `1)` would start a numbered list.
            '.' | ')' => at > 0 && at == leading_digits,
            _ => false,
        };
        if is_markup {
            escaped.push('\\');
        }
        escaped.push(letter);
    }
    escaped
}
