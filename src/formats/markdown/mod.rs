//! Reads Markdown that a person or an agent wrote, such as a `HANDOFF.md` or a package's reply.
//!
//! `blocks` splits the document, and `sections` says what a heading means. The `Reader` here files
//! each block under the heading above it. Whatever it cannot place becomes a note, so no text is
//! lost.

mod blocks;
mod sections;

pub(super) use blocks::{Block, blocks};

use super::Foreign;
use crate::error::Result;
use crate::model::changes::Draft;
use sections::{Section, labelled};

/// Titles that name the document, and not the work.
const DOCUMENT_NAMES: [&str; 9] = [
    "handoff",
    "hand-off",
    "session handoff",
    "context",
    "project context",
    "reply",
    "handoff.md",
    "context.md",
    "reply.md",
];
/// What people write under a heading that has nothing.
const NOTHING: [&str; 6] = ["none", "n/a", "nothing", "none yet", "none so far", "-"];
/// The longest heading that is repeated before each note under it. A longer one is a note of its
/// own.
const LABEL_BYTES: usize = 200;

pub fn read(text: &str) -> Result<Foreign> {
    Ok(read_blocks(Foreign::new("markdown")?, blocks(text)))
}

/// Reads a package's reply, whose tool is named on its `From:` line. A reply says how the work went
/// and cannot change the objective, so its title and goals become notes.
pub fn read_reply(text: &str) -> Result<Foreign> {
    let mut reader = Reader::over(Foreign::new("reply")?, blocks(text));
    if let Some(title) = reader.title.take() {
        reader.foreign.note(title);
    }
    for goal in std::mem::take(&mut reader.goal) {
        reader.foreign.note(goal);
    }
    if let Some(sender) = reader.sender.take() {
        match sender.parse() {
            Ok(tool) => reader.foreign.tool = tool,
            Err(_) => reader.foreign.note(format!("From: {sender}")),
        }
    }
    Ok(reader.finish())
}

pub(super) fn read_blocks(foreign: Foreign, blocks: Vec<Block>) -> Foreign {
    let mut reader = Reader::over(foreign, blocks);
    if let Some(sender) = reader.sender.take() {
        reader.foreign.note(format!("From: {sender}"));
    }
    let mut goal = std::mem::take(&mut reader.goal).into_iter();
    let objective = goal.next().or_else(|| reader.title.take());
    if let Some(title) = reader.title.take()
        && Some(&title) != objective.as_ref()
    {
        reader.foreign.note(title);
    }
    for further_goal in goal {
        reader.foreign.note(further_goal);
    }
    reader.foreign.changes.objective = objective;
    reader.finish()
}

struct Heading {
    level: usize,
    /// Empty if the words were taken as the title or as a field.
    text: String,
    section: Option<Section>,
}

#[derive(Default)]
struct Reader {
    foreign: Foreign,
    title: Option<String>,
    sender: Option<String>,
    goal: Vec<String>,
    summary: Vec<String>,
    scope: Vec<String>,
    /// The next steps, each with the state of its box if it has one.
    steps: Vec<(String, Option<bool>)>,
    /// The headings above the current block, outermost first.
    headings: Vec<Heading>,
    /// Whether the innermost heading's words are still nowhere in the result.
    is_heading_unused: bool,
}

impl Reader {
    fn over(foreign: Foreign, blocks: Vec<Block>) -> Self {
        let mut reader = Self {
            foreign,
            ..Self::default()
        };
        for block in blocks {
            match block {
                Block::Heading { level, text } => reader.heading(level, &text),
                Block::Paragraph(text) => reader.paragraph(&text),
                Block::Item { text, checked } => reader.list_item(text, checked),
                Block::Verbatim(text) => reader.verbatim(text),
            }
        }
        reader.leave_heading();
        reader
    }

    fn section(&self) -> Option<Section> {
        self.headings
            .iter()
            .rev()
            .find_map(|heading| heading.section)
    }

    fn list_item(&mut self, text: String, checked: Option<bool>) {
        // Outside any section, a bullet may be a field such as `- **Owner:** Ann`.
        if checked.is_none() && self.section().is_none() && self.field(&text) {
            return;
        }
        self.entry(self.section(), text, checked, true);
    }

    fn verbatim(&mut self, text: String) {
        if text.starts_with("<!--") && super::exported::is_marker(&text) {
            return;
        }
        self.entry(self.section().filter(Section::is_prose), text, None, false);
    }

    /// Keeps the words of a heading that no note under it has repeated.
    fn leave_heading(&mut self) {
        if self.is_heading_unused
            && let Some(heading) = self.headings.last()
        {
            self.foreign.note(heading.text.clone());
        }
        self.is_heading_unused = false;
    }

    fn heading(&mut self, level: usize, text: &str) {
        self.leave_heading();
        let is_first = self.headings.is_empty();
        self.headings.retain(|above| above.level < level);
        let section = Section::named(text);
        let text = if section.is_some() {
            text
        } else if text.is_empty() || self.field(text) {
            ""
        } else if is_first && self.title.is_none() {
            self.title = without_document_name(text);
            ""
        } else {
            self.is_heading_unused = true;
            text
        };
        self.headings.push(Heading {
            level,
            text: text.into(),
            section,
        });
    }

    /// Lines such as `**Phase:** review` stand for themselves, and a label alone on its line is a
    /// heading.
    fn paragraph(&mut self, text: &str) {
        let mut prose = Vec::new();
        for line in text.lines() {
            let is_heading = line.ends_with([':', '*', '_']) && Section::named(line).is_some();
            if !is_heading && labelled(line).is_none() {
                prose.push(line);
                continue;
            }
            self.entry(
                self.section(),
                std::mem::take(&mut prose).join("\n"),
                None,
                false,
            );
            if is_heading {
                self.heading(usize::MAX, line);
            } else {
                self.field(line);
            }
        }
        self.entry(self.section(), prose.join("\n"), None, false);
    }

    /// Takes `Label: value`, and says whether it was one.
    fn field(&mut self, line: &str) -> bool {
        let Some((label, value)) = labelled(line) else {
            return false;
        };
        match Section::named(label) {
            None if label.eq_ignore_ascii_case("from") && self.sender.is_none() => {
                self.sender = Some(value.into())
            }
            None | Some(Section::Status | Section::Notes) => {
                self.foreign.note(format!("{label}: {value}"))
            }
            section => self.entry(section, value.into(), None, false),
        }
        true
    }

    /// Files one piece of text. `is_listed` says that it was an item of a list, and not prose.
    fn entry(
        &mut self,
        section: Option<Section>,
        text: String,
        checked: Option<bool>,
        is_listed: bool,
    ) {
        let is_nothing = NOTHING.contains(
            &text
                .trim_matches(['.', '*', '_', '(', ')'])
                .to_lowercase()
                .as_str(),
        );
        if text.is_empty() || (is_nothing && section.is_some()) {
            return;
        }
        let changes = &mut self.foreign.changes;
        match (section, checked) {
            (Some(Section::Next), _) => self.steps.push((text, checked)),
            (Some(Section::Criteria), _) if is_listed || !text.ends_with(':') => {
                changes.criteria.push(text.clone().into());
                if checked == Some(true) {
                    self.foreign.claim(format!("Ticked as met: {text}"));
                }
            }
            (Some(Section::Blockers), _) => {
                changes.blockers.push(Draft::of([
                    ("text", text.into()),
                    ("resolved", checked.into()),
                ]));
            }
            (Some(Section::Questions), Some(true)) => {
                self.foreign.note(format!("Answered: {text}"))
            }
            (Some(Section::Questions), _) => changes.questions.push(text.into()),
            (Some(Section::Decisions), _) => changes.decisions.push(text.into()),
            (Some(Section::Items(state)), _) if is_listed => {
                changes.items.push(item(text, checked, state))
            }
            (_, Some(_)) => changes.items.push(item(text, checked, None)),
            (Some(Section::Goal), _) => self.goal.push(text),
            (Some(Section::Summary | Section::Status), _) => {
                self.summary
                    .push(if is_listed { format!("- {text}") } else { text });
            }
            (Some(Section::Scope), _) => self.scope.push(text),
            (Some(Section::Constraints), _) => changes.constraints.push(text.into()),
            (Some(Section::Assumptions), _) => changes.assumptions.push(text.into()),
            (Some(Section::Evidence), _) => self.foreign.claim(text),
            (Some(Section::Notes), _) => self.foreign.note(text),
            _ => self.note_under_heading(text),
        }
    }

    /// Keeps text that fits no field as a note, with its heading in front to give it context.
    fn note_under_heading(&mut self, text: String) {
        if let Some(heading) = self.headings.last()
            && (1..=LABEL_BYTES).contains(&heading.text.len())
        {
            self.foreign.note(format!("{}: {text}", heading.text));
            self.is_heading_unused = false;
        } else {
            self.foreign.note(text);
        }
    }

    /// The first step that is still to do is the next action. Several steps, or ones with boxes,
    /// are items too.
    fn finish(mut self) -> Foreign {
        let changes = &mut self.foreign.changes;
        let joined = |parts: &[String]| Some(parts.join("\n")).filter(|text| !text.is_empty());
        changes.summary = joined(&self.summary);
        changes.scope = joined(&self.scope);
        // A line such as "Then, in this order:" introduces steps, and is not one.
        let (lead_ins, steps): (Vec<_>, Vec<_>) = self
            .steps
            .into_iter()
            .partition(|(text, _)| text.ends_with(':'));
        changes
            .notes
            .extend(lead_ins.into_iter().map(|(text, _)| Draft::Text(text)));
        let next = steps.iter().find(|(_, checked)| *checked != Some(true));
        if let Some((text, _)) = next {
            changes.next_action = Some(text.clone());
        }
        let is_one_plain_step = matches!(steps.as_slice(), [(_, None)]);
        if !is_one_plain_step {
            for (text, checked) in steps {
                changes.items.push(item(text, checked, None));
            }
        }
        self.foreign
    }
}

/// An item, where `state` is the one that its section implies. An empty box sets no state of its
/// own, so an item that the task already has keeps its state.
fn item(text: String, checked: Option<bool>, state: Option<&str>) -> Draft {
    let state = match checked {
        Some(true) => Some("done"),
        Some(false) => state.filter(|state| *state != "done"),
        None => state,
    };
    Draft::of([("text", text.into()), ("state", state.into())])
}

/// The part of a title that names the work: "Fix the parser" of "Handoff: Fix the parser".
fn without_document_name(title: &str) -> Option<String> {
    let is_name = |text: &str| DOCUMENT_NAMES.contains(&text.trim().to_lowercase().as_str());
    let named = [":", " - ", " – ", " — "]
        .iter()
        .filter_map(|mark| title.split_once(mark))
        .find(|(name, _)| is_name(name));
    let title = named.map_or(title, |(_, rest)| rest).trim();
    if title.is_empty() || is_name(title) {
        return None;
    }
    Some(title.to_owned())
}
