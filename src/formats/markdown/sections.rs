//! What people call the parts of a handoff.
//!
//! Free-form Markdown has no schema, so a heading or a label is matched against the usual names.

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Section {
    Goal,
    Summary,
    Status,
    Scope,
    Next,
    Criteria,
    /// A list of work. It holds the state that an entry without a check box gets.
    Items(Option<&'static str>),
    Decisions,
    Constraints,
    Assumptions,
    Questions,
    Blockers,
    Evidence,
    Notes,
}

/// Each name is in lower case, without punctuation.
const NAMES: [(Section, &str); 16] = [
    (
        Section::Goal,
        "goal,goals,current goal,objective,objectives,purpose",
    ),
    (
        Section::Summary,
        "summary,overview,current state,state,progress,where we are,where things stand",
    ),
    (Section::Status, "status,current status"),
    (Section::Scope, "scope"),
    (
        Section::Next,
        "next,next step,next steps,next action,next actions,whats next,what is next,\
         up next,next up",
    ),
    (
        Section::Criteria,
        "criteria,acceptance,acceptance criteria,success criteria,definition of done,done when",
    ),
    (
        Section::Items(None),
        "tasks,task list,todo,todos,to do,checklist,items,remaining,remaining work",
    ),
    (
        Section::Items(Some("done")),
        "done,completed,completed work,whats done,what was done",
    ),
    (
        Section::Items(Some("in_progress")),
        "in progress,work in progress",
    ),
    (
        Section::Decisions,
        "decision,decisions,key decisions,decisions made,design decisions",
    ),
    (Section::Constraints, "constraint,constraints"),
    (Section::Assumptions, "assumption,assumptions"),
    (
        Section::Questions,
        "question,questions,open question,open questions",
    ),
    (
        Section::Blockers,
        "blocker,blockers,blocked,blocked by,blocked on",
    ),
    (
        Section::Evidence,
        "evidence,results,test results,verification",
    ),
    (Section::Notes, "note,notes"),
];

impl Section {
    /// The section that a heading names. Case, emphasis, numbering and emoji make no difference.
    pub fn named(heading: &str) -> Option<Self> {
        let lower = heading.to_lowercase().replace(['\'', '’'], "");
        let words = lower
            .split(|letter: char| !letter.is_alphanumeric())
            .filter(|word| !word.is_empty());
        let name = words
            .skip_while(|word| word.bytes().all(|byte| byte.is_ascii_digit()))
            .collect::<Vec<_>>()
            .join(" ");
        NAMES
            .iter()
            .find(|(_, names)| names.split(',').any(|known| known == name))
            .map(|(section, _)| *section)
    }

    /// Whether code or a table under this heading is part of its text.
    pub fn is_prose(&self) -> bool {
        matches!(
            self,
            Self::Summary | Self::Status | Self::Evidence | Self::Notes
        )
    }
}

/// The two parts of `Label: value`, where the label is bold or is one that we know.
pub fn labelled(line: &str) -> Option<(&str, &str)> {
    let (label, value) = line.split_once(':')?;
    let bold = ["**", "__"]
        .into_iter()
        .find(|mark| label.starts_with(mark));
    let (label, value) = match bold {
        Some(mark) if label.ends_with(mark) => (label.trim_matches(['*', '_']), value),
        Some(mark) => (label.trim_start_matches(mark), value.strip_prefix(mark)?),
        None => (label, value),
    };
    let is_known = Section::named(label).is_some()
        || ["from", "phase"].contains(&label.to_lowercase().as_str());
    if value.trim().is_empty() || (bold.is_none() && !is_known) {
        return None;
    }
    Some((label.trim(), value.trim()))
}
