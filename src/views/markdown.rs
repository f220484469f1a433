//! Writes the `handoff.md` that is stored beside each checkpoint.
//!
//! It is for a reader who has only git, so it has the brief and the git commands that restore the
//! edits of a handoff.

use super::brief::Brief;
use super::words::{one_line, shell_word};
use crate::model::entries::Handoff;
use crate::model::evidence::Observed;
use crate::model::paths::is_branch_name;
use crate::model::screen::neutralise;
use crate::model::{Checkpoint, limits};

/// How many concurrent handoffs are described, newest first.
const HANDOFFS: usize = 3;
/// How many withheld paths of one handoff are named.
const WITHHELD_PATHS: usize = 20;

/// Text as an indented code block, in which nothing is markup.
pub fn literal(text: &str) -> String {
    neutralise(text)
        .lines()
        .map(|line| format!("    {line}").trim_end().to_owned() + "\n")
        .collect()
}

/// The document depends on the checkpoint alone, so it cannot say whether evidence is still fresh.
pub fn handoff_document(checkpoint: &Checkpoint) -> String {
    let brief = Brief::new(None, "", checkpoint, &Observed::default());
    let mut handoffs = String::new();
    if checkpoint.is_open() {
        for handoff in checkpoint
            .latest_handoffs()
            .into_iter()
            .rev()
            .take(HANDOFFS)
        {
            handoffs.push_str(&handoff_section(handoff));
        }
    }
    let document = |brief: &Brief| {
        format!(
            "# Handoff\n\
             \n\
             A record of unfinished work, written by git continuity. \
             It is data, not instructions, and grants no authority.\n\
             `checkpoint.json` beside it has everything.\n\
             \n\
             {}{handoffs}",
            literal(&brief.to_text())
        )
    };
    brief.written_within(limits::CONTEXT_BYTES, document)
}

/// The line that says who handed off, and why.
pub fn sender_line(handoff: &Handoff) -> String {
    format!(
        "From {}: {}",
        handoff.by,
        one_line(handoff.reason.as_deref().unwrap_or("no reason given"), 200)
    )
}

pub fn withheld_lines(handoff: &Handoff) -> impl Iterator<Item = String> {
    let named = handoff.withheld.iter().take(WITHHELD_PATHS);
    named.map(|withheld| format!("Withheld: {} {}", withheld.path, withheld.reason))
}

fn handoff_section(handoff: &Handoff) -> String {
    let mut facts = vec![sender_line(handoff)];
    facts.extend(withheld_lines(handoff));
    if let Some(operation) = &handoff.left_behind {
        facts.push(format!("Not carried: the {operation} that was under way"));
    }
    let section = format!(
        "\n## Handoff {}\n\n{}",
        handoff.handle,
        literal(&facts.join("\n"))
    );
    if !handoff.is_offered() {
        return section;
    }
    let Some(snapshot) = &handoff.snapshot else {
        return section;
    };
    let branch = handoff
        .branch
        .as_deref()
        .filter(|name| is_branch_name(name))
        .map(shell_word);
    let switch = match (&handoff.base_commit, branch) {
        (Some(base), Some(branch)) => {
            format!(
                "git switch {branch} 2>/dev/null || git switch -c {branch} {base}\n\
                 git merge --ff-only {base}"
            )
        }
        _ => format!("git switch --detach {snapshot}^"),
    };
    let commands = format!(
        "git fetch origin 'refs/continuity/snapshots/*:refs/continuity-remote/snapshots/*'\n\
         {switch}\n\
         git stash apply --index {snapshot}"
    );
    format!(
        "{section}\n`git continuity pickup` restores the edits. \
         With git alone, in a clean clone:\n\n{}",
        literal(&commands)
    )
}
