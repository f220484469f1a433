//! The Markdown file that `export --markdown` maintains, and telling our part of it from a person's.

use crate::error::{Error, Result};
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
    /// With their markers.
    pub kept: Vec<String>,
}

/// Whether this is one of our comments, which say nothing about the work.
pub fn is_marker(html: &str) -> bool {
    let is_keep = |word: String| word == KEEP || KEEP_ENDS.contains(&word.as_str());
    html.lines()
        .all(|line| line.starts_with(SIGNATURE) || comment(line).is_some_and(is_keep))
}

/// The word in a line that starts with a comment.
fn comment(line: &str) -> Option<String> {
    let (inside, _) = line.trim().strip_prefix("<!--")?.split_once("-->")?;
    Some(inside.to_lowercase().split_whitespace().collect())
}

/// Editors and git change line ends and spacing, which is no edit.
fn digest(body: &str) -> String {
    canonical::short_digest(&body.split_whitespace().collect::<Vec<_>>())
}

/// Nothing, for a file that we did not write.
pub fn parse(text: &str) -> Option<Exported> {
    let mut signature = None;
    let mut body = String::new();
    let mut kept = Vec::<String>::new();
    let mut is_keeping = false;
    for line in text.split_inclusive('\n') {
        let opens = !is_keeping && comment(line).is_some_and(|word| word == KEEP);
        if opens {
            kept.push(String::new());
        }
        if let Some(block) = kept.last_mut().filter(|_| opens || is_keeping) {
            block.push_str(line);
            let last = line
                .rfind("<!--")
                .and_then(|start| comment(line.get(start..)?));
            is_keeping = !last.is_some_and(|word| KEEP_ENDS.contains(&word.as_str()));
        } else if let Some(rest) = line.strip_prefix(SIGNATURE).filter(|_| signature.is_none()) {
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
        None => {
            return Err(Error::refused(
                "it was not written by `export --markdown`, so it was left alone",
            )
            .hint(
                "give another file, or take this one in with `git continuity import` and remove it",
            ));
        }
        Some(Exported {
            is_edited: true, ..
        }) => {
            return Err(Error::refused("it has been edited outside its kept blocks, so it was left alone")
                .hint("move your text between the lines <!-- keep --> and <!-- /keep -->, or remove the file"));
        }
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
    let mut body = format!(
        "# {}\n\n",
        plain(
            &brief
                .objective
                .split_whitespace()
                .collect::<Vec<_>>()
                .join(" ")
        )
    );
    let phase = canonical::variant_name(&brief.phase);
    let status = canonical::variant_name(&brief.status);
    let facts = [
        ("Phase", Some(&phase)),
        ("Status", Some(&status)),
        ("Branch", brief.branch.as_ref()),
        ("Owner", brief.owner.as_ref()),
        ("Rollback boundary", brief.rollback_boundary.as_ref()),
    ];
    body.extend(
        facts
            .iter()
            .filter_map(|(label, value)| Some(format!("- **{label}:** {}\n", plain((*value)?)))),
    );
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
        .map(|row| check(row.text.as_ref(), &row.verdict));
    section("Checks", checks.collect());
    let conflicts = brief
        .conflicts
        .iter()
        .map(|row| entry("", &row.field, Some(&row.values.join(" | "))));
    section("Conflicts", conflicts.collect());
    for (kind, heading) in HEADINGS {
        let line = |row: &Row| {
            let has_box = matches!(kind, Kind::Items | Kind::Blockers);
            let mark = if !has_box {
                ""
            } else if row.is_finished {
                "[x] "
            } else {
                "[ ] "
            };
            entry(
                mark,
                &row.text,
                row.detail.as_deref().filter(|detail| *detail != "pending"),
            )
        };
        section(heading, brief.rows(kind).iter().map(line).collect());
    }
    body
}

fn check(text: Option<&String>, verdict: &Verdict) -> String {
    entry(
        "",
        verdict.command.as_ref().or(text).map_or("", String::as_str),
        Some(&standing(verdict)),
    )
}

fn entry(mark: &str, text: &str, detail: Option<&str>) -> String {
    let detail = detail
        .map(|detail| format!(" ({})", plain(detail)))
        .unwrap_or_default();
    format!("- {mark}{}{detail}", plain(text))
}

/// Text in which nothing is markup, and no line can pass for a heading or one of our comments.
fn plain(text: &str) -> String {
    let escape = |line: &str| {
        let line = line.trim();
        let mut escaped = String::new();
        let marker = line.len()
            - line
                .trim_start_matches(|letter: char| letter.is_ascii_digit())
                .len();
        for (at, letter) in line.char_indices() {
            let is_in_word = || line.split_at(at).0.ends_with(char::is_alphanumeric);
            let is_markup = match letter {
                '\\' | '`' | '*' | '[' | '<' | '~' | '&' => true,
                '_' => !is_in_word(),
                '#' | '>' | '-' | '+' | '=' | '|' | ':' => at == 0,
                '.' | ')' => at == marker && at > 0,
                _ => false,
            };
            escaped.extend(is_markup.then_some('\\').into_iter().chain([letter]));
        }
        escaped
    };
    neutralise(text)
        .lines()
        .filter(|line| !line.trim().is_empty())
        .map(escape)
        .collect::<Vec<_>>()
        .join("\n  ")
}
