//! Writes the report, which is one HTML page about a task.
//!
//! The page has no script and loads nothing, so it can be mailed or attached as it is. Its layout
//! is in `templates/`, and the private methods of [`Page`] are what those templates call.

pub mod files;
pub mod timeline;

use super::brief::{Brief, LISTS, Row};
use super::words::{clip, count};
use crate::error::{Context, Result};
use crate::model::Checkpoint;
use crate::model::canonical::{abbreviate, variant_name};
use crate::model::entries::Handoff;
use crate::model::evidence::{State, Verdict};
use crate::model::lists::Kind;
use crate::model::screen::neutralise;
use askama::Template;
use askama::filters::{Escaper, Html};
use files::Files;
use timeline::Timeline;

/// How many entries of one list are shown.
pub const LIST_ROWS: usize = 100;
/// How many withheld paths of one handoff are shown.
const WITHHELD_ROWS: usize = 10;
/// How many characters of one text are shown.
const TEXT_CHARACTERS: usize = 2_000;

#[derive(Template)]
#[template(path = "page.html")]
pub struct Page<'a> {
    pub checkpoint: &'a Checkpoint,
    pub brief: Brief,
    pub timeline: Timeline,
    /// Oldest first, each with where it stands.
    pub handoffs: Vec<(&'a Handoff, Fate)>,
    pub files: Files,
    /// When the evidence was judged, in seconds since 1970.
    pub time: i64,
}

/// What became of a handoff.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    Waiting,
    PickedUp,
    Contained,
    Superseded,
    Ended,
}

/// A criterion or a check, beside what speaks for it.
struct Judged<'a> {
    handle: &'a str,
    text: &'a str,
    state: String,
    detail: &'a str,
    /// The tool that ran the command, and the end of its output.
    run: Option<(&'a str, &'a str)>,
}

/// One of the lists that need no layout of their own.
struct Section<'a> {
    name: &'static str,
    rows: &'a [Row],
    left_out: usize,
}

impl Page<'_> {
    pub fn to_html(&self) -> Result<String> {
        self.render().context("render the report")
    }

    fn criteria(&self) -> Vec<Judged<'_>> {
        let rows = self.brief.criteria.iter().map(|row| match &row.accepted {
            Some(reason) => Judged {
                handle: &row.handle,
                text: &row.text,
                state: "accepted".into(),
                detail: reason,
                run: None,
            },
            None => self.judged(&row.handle, &row.text, &row.verdict),
        });
        rows.collect()
    }

    /// The checks that no criterion shows already.
    fn other_checks(&self) -> Vec<Judged<'_>> {
        let checks = self.brief.checks.iter().filter(|row| !row.is_repeat);
        let rows = checks.map(|row| {
            let text = row
                .verdict
                .command
                .as_deref()
                .or(row.text.as_deref())
                .unwrap_or_default();
            self.judged(&row.handle, text, &row.verdict)
        });
        rows.collect()
    }

    fn judged<'a>(&'a self, handle: &'a str, text: &'a str, verdict: &'a Verdict) -> Judged<'a> {
        let mut runs = self.checkpoint.runs().filter(|(_, run)| {
            Some(&run.command) == verdict.command.as_ref()
                && Some(run.exit_code) == verdict.exit_code
        });
        // A verdict does not say which run it rests on, so output is shown only where there is no
        // doubt.
        let run = match (runs.next(), runs.next()) {
            (Some((evidence, run)), None) => Some((&*evidence.by, run.tail.trim())),
            _ => None,
        };
        Judged {
            handle,
            text,
            state: variant_name(&verdict.state),
            detail: &verdict.detail,
            run,
        }
    }

    fn verified_criteria(&self) -> usize {
        self.brief
            .criteria
            .iter()
            .filter(|row| row.verdict.state == State::Verified)
            .count()
    }

    /// The handles of the criteria whose evidence went stale because `path` changed.
    fn made_stale_by(&self, path: &str) -> String {
        let stale = self
            .brief
            .criteria
            .iter()
            .filter(|row| row.verdict.changed.iter().any(|changed| changed == path));
        stale
            .map(|row| row.handle.as_str())
            .take(5)
            .collect::<Vec<_>>()
            .join(", ")
    }

    fn facts(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let brief = &self.brief;
        let facts = [
            ("Scope", &brief.scope),
            ("Owner", &brief.owner),
            ("Rollback", &brief.rollback_boundary),
        ];
        facts
            .into_iter()
            .filter_map(|(name, value)| Some((name, value.as_deref()?)))
    }

    fn sections(&self) -> impl Iterator<Item = Section<'_>> {
        // Decisions come first. Artifacts mostly repeat the changed files, so they come last.
        let mut lists = LISTS;
        lists.sort_by_key(|(kind, _)| (*kind != Kind::Decisions, *kind == Kind::Artifacts));
        let sections = lists.into_iter().map(|(kind, _)| {
            let all = self.brief.rows(kind);
            let left_out = all.len().saturating_sub(LIST_ROWS);
            Section {
                name: kind.key(),
                rows: all.get(left_out..).unwrap_or_default(),
                left_out,
            }
        });
        sections.filter(|section| !section.rows.is_empty())
    }
}

impl Fate {
    fn words(self) -> &'static str {
        match self {
            Self::Waiting => "waiting",
            Self::PickedUp => "picked up",
            Self::Contained => "in the branch",
            Self::Superseded => "superseded",
            Self::Ended => "ended",
        }
    }
}

/// The page outlives the moment and the machine, so times are absolute and in UTC.
fn date(time: i64) -> String {
    jiff::Timestamp::from_second(time)
        .unwrap_or_default()
        .strftime("%-d %b %Y, %H:%M")
        .to_string()
}

/// The escaper that `askama.toml` applies to every value in the templates, so that none can be
/// forgotten.
#[derive(Clone, Copy)]
pub struct AsText;

impl Escaper for AsText {
    fn write_escaped_str<W: std::fmt::Write>(&self, page: W, text: &str) -> std::fmt::Result {
        Html.write_escaped_str(page, &neutralise(&clip(text, TEXT_CHARACTERS)))
    }
}
