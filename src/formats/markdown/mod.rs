//! Markdown that a person or an agent wrote: a `HANDOFF.md`, a `CONTEXT.md`, or the reply in a package.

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
/// The longest heading that is repeated before each note under it. A longer one is a note of its own.
const LABEL_BYTES: usize = 200;

pub fn read(text: &str) -> Result<Foreign> {
    Ok(read_blocks(Foreign::new("markdown")?, blocks(text)))
}

/// A reply says how the work went, and has no say in what it is for. Its tool is the one on its `From:` line.
pub fn read_reply(text: &str) -> Result<Foreign> {
    let mut reader = Reader::over(Foreign::new("reply")?, blocks(text));
    for goal in reader
        .title
        .take()
        .into_iter()
        .chain(std::mem::take(&mut reader.goal))
    {
        reader.foreign.note(goal);
    }
    match reader.sender.take().map(|sender| (sender.parse(), sender)) {
        Some((Ok(tool), _)) => reader.foreign.tool = tool,
        Some((Err(_), sender)) => reader.foreign.note(format!("From: {sender}")),
        None => {}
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
    for rest in reader
        .title
        .take()
        .filter(|title| Some(title) != objective.as_ref())
        .into_iter()
        .chain(goal)
    {
        reader.foreign.note(rest);
    }
    reader.foreign.changes.objective = objective;
    reader.finish()
}

#[derive(Default)]
struct Reader {
    foreign: Foreign,
    title: Option<String>,
    sender: Option<String>,
    goal: Vec<String>,
    summary: Vec<String>,
    scope: Vec<String>,
    steps: Vec<(String, Option<bool>)>,
    /// The headings above the current block: their level, their text, and what they introduce.
    headings: Vec<(usize, String, Option<Section>)>,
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
                Block::Item {
                    text,
                    checked: None,
                } if reader.section().is_none() && reader.field(&text) => {}
                Block::Item { text, checked } => {
                    reader.entry(reader.section(), text, checked, true)
                }
                Block::Verbatim(text)
                    if text.starts_with("<!--") && super::exported::is_marker(&text) => {}
                Block::Verbatim(text) => reader.entry(
                    reader.section().filter(Section::is_prose),
                    text,
                    None,
                    false,
                ),
            }
        }
        reader.leave_heading();
        reader
    }

    fn section(&self) -> Option<Section> {
        self.headings
            .iter()
            .rev()
            .find_map(|(_, _, section)| *section)
    }

    fn leave_heading(&mut self) {
        if let Some((_, text, _)) = self
            .headings
            .last()
            .filter(|_| std::mem::take(&mut self.is_heading_unused))
        {
            self.foreign.note(text.clone());
        }
    }

    fn heading(&mut self, level: usize, text: &str) {
        self.leave_heading();
        let is_first = self.headings.is_empty();
        self.headings.retain(|(above, ..)| *above < level);
        let section = Section::named(text);
        if section.is_some() {
            return self.headings.push((level, text.into(), section));
        }
        if text.is_empty() || self.field(text) {
            return self.headings.push((level, String::new(), None));
        }
        if is_first && self.title.is_none() {
            self.title = without_document_name(text);
            return self.headings.push((level, String::new(), None));
        }
        self.headings.push((level, text.into(), None));
        self.is_heading_unused = true;
    }

    /// Lines such as `**Phase:** review` stand for themselves, and a label alone on its line is a heading.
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
            _ => match self
                .headings
                .last()
                .filter(|(_, heading, _)| (1..=LABEL_BYTES).contains(&heading.len()))
            {
                Some((_, heading, _)) => {
                    self.foreign.note(format!("{heading}: {text}"));
                    self.is_heading_unused = false;
                }
                None => self.foreign.note(text),
            },
        }
    }

    /// The first step that is still to do is the next action. Several steps, or ones with boxes, are items too.
    fn finish(mut self) -> Foreign {
        let changes = &mut self.foreign.changes;
        let joined = |parts: &[String]| Some(parts.join("\n")).filter(|text| !text.is_empty());
        (changes.summary, changes.scope) = (joined(&self.summary), joined(&self.scope));
        let (lead_ins, steps): (Vec<_>, Vec<_>) = self
            .steps
            .into_iter()
            .partition(|(text, _)| text.ends_with(':'));
        changes
            .notes
            .extend(lead_ins.into_iter().map(|(text, _)| Draft::Text(text)));
        let next = steps.iter().find(|(_, checked)| *checked != Some(true));
        changes.next_action = next
            .map(|(text, _)| text.clone())
            .or(changes.next_action.take());
        if !matches!(steps.as_slice(), [(_, None)]) {
            changes.items.extend(
                steps
                    .into_iter()
                    .map(|(text, checked)| item(text, checked, None)),
            );
        }
        self.foreign
    }
}

/// An empty box leaves the state of an item that the task has already.
fn item(text: String, checked: Option<bool>, state: Option<&str>) -> Draft {
    let state = match checked {
        Some(true) => Some("done"),
        Some(false) => state.filter(|state| *state != "done"),
        None => state,
    };
    Draft::of([("text", text.into()), ("state", state.into())])
}

fn without_document_name(title: &str) -> Option<String> {
    let is_name = |text: &str| DOCUMENT_NAMES.contains(&text.trim().to_lowercase().as_str());
    let named = [":", " - ", " – ", " — "]
        .iter()
        .filter_map(|mark| title.split_once(mark))
        .find(|(name, _)| is_name(name));
    Some(named.map_or(title, |(_, rest)| rest).trim().to_owned())
        .filter(|title| !title.is_empty() && !is_name(title))
}
