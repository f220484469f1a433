//! Lays out a task's steps for the report's chart, in one lane for each tool.
//!
//! Steps are evenly spaced and not placed by time, since days may lie between two of them.

use crate::model::{EntryId, ToolName};

/// The style sheet has a colour for each lane. Any further tools share the last one.
const LANES: usize = 6;

pub struct Timeline {
    /// The latest, oldest first.
    pub steps: Vec<Step>,
    pub checkpoints: usize,
    /// How many of the checkpoints came before the first step.
    pub earlier: usize,
    tools: Vec<ToolName>,
}

pub struct Step {
    pub kind: StepKind,
    /// Absent for a merge, which no tool decides on.
    pub tool: Option<ToolName>,
    pub text: String,
    pub author: String,
    /// In seconds since 1970.
    pub time: i64,
    pub checkpoint_id: String,
    /// How many checkpoints it stands for. The other fields describe the last of them.
    pub checkpoints: usize,
}

#[derive(Clone, PartialEq, Eq)]
pub enum StepKind {
    Checkpoint,
    Check { passed: bool },
    Handoff(EntryId),
    Receipt(EntryId),
}

/// A line between two steps, in percent of the chart's width and in lanes from its top.
pub(super) struct Link {
    pub from: (f64, f64),
    pub to: (f64, f64),
    pub lane: usize,
}

impl Timeline {
    pub fn new(steps: Vec<Step>, checkpoints: usize, earlier: usize) -> Self {
        let mut tools = Vec::new();
        for tool in steps.iter().filter_map(|step| step.tool.as_ref()) {
            if !tools.contains(tool) {
                tools.push(tool.clone());
            }
        }
        Self {
            steps,
            checkpoints,
            earlier,
            tools,
        }
    }

    pub(super) fn lanes(&self) -> Vec<String> {
        let mut names: Vec<String> = self.tools.iter().map(ToString::to_string).collect();
        if names.len() > LANES {
            names.splice(
                LANES - 1..,
                [format!("{} others", self.tools.len() + 1 - LANES)],
            );
        }
        names
    }

    pub(super) fn lane_of(&self, tool: &ToolName) -> Option<usize> {
        self.tools
            .iter()
            .position(|known| known == tool)
            .map(|lane| lane.min(LANES - 1))
    }

    /// The class that gives a tool its colour.
    pub(super) fn colour_of(&self, tool: &ToolName) -> String {
        self.lane_of(tool)
            .map(|lane| format!("lane{lane}"))
            .unwrap_or_default()
    }

    /// The steps that are in a lane, each with its number, its lane and its place in the chart.
    pub(super) fn marks(&self) -> impl Iterator<Item = (usize, &Step, usize, (f64, f64))> {
        self.steps.iter().enumerate().filter_map(|(number, step)| {
            let lane = self.lane_of(step.tool.as_ref()?)?;
            let across = 100.0 * (number as f64 + 0.5) / self.steps.len() as f64;
            Some((number, step, lane, (across, lane as f64 + 0.5)))
        })
    }

    /// The lines from each handoff to each of its receipts.
    pub(super) fn transfers(&self) -> impl Iterator<Item = Link> {
        self.marks().filter_map(|(_, receipt, lane, to)| {
            let StepKind::Receipt(id) = &receipt.kind else {
                return None;
            };
            let (.., from) = self
                .marks()
                .find(|(_, step, ..)| step.kind == StepKind::Handoff(id.clone()))?;
            Some(Link { from, to, lane })
        })
    }

    /// The lines from each step to the next in its lane, unless the work left the lane in between.
    pub(super) fn stints(&self) -> impl Iterator<Item = Link> {
        self.marks().filter_map(|(number, _, lane, from)| {
            let (_, next, _, to) = self
                .marks()
                .find(|(later, _, other, _)| *later > number && *other == lane)?;
            if matches!(next.kind, StepKind::Receipt(_)) {
                return None;
            }
            Some(Link { from, to, lane })
        })
    }

    pub(super) fn has_folded_steps(&self) -> bool {
        self.steps.iter().any(|step| step.checkpoints > 1)
    }

    /// Names are worth showing only where they tell steps apart.
    pub(super) fn has_several_authors(&self) -> bool {
        let mut authors = self.marks().map(|(_, step, ..)| &step.author);
        authors
            .next()
            .is_some_and(|first| authors.any(|other| other != first))
    }
}

impl Step {
    /// The class that gives its mark a shape.
    pub(super) fn shape(&self) -> &'static str {
        if self.checkpoints > 1 {
            return "many";
        }
        match self.kind {
            StepKind::Checkpoint => "checkpoint",
            StepKind::Check { passed: true } => "pass",
            StepKind::Check { passed: false } => "fail",
            StepKind::Handoff(_) => "handoff",
            StepKind::Receipt(_) => "receipt",
        }
    }
}

impl Link {
    /// As an SVG path that leaves and arrives level.
    pub(super) fn curve(&self) -> String {
        let (x1, y1) = self.from;
        let (x2, y2) = self.to;
        let middle = x1.midpoint(x2);
        format!("M{x1:.2} {y1}C{middle:.2} {y1} {middle:.2} {y2} {x2:.2} {y2}")
    }
}
