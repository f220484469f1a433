//! `handoff.md`: the brief for a reader who has only git.

use super::brief::Brief;
use super::words::shell_word;
use crate::git::refs::is_branch_name;
use crate::model::entries::Handoff;
use crate::model::evidence::Observed;
use crate::model::screen::neutralise;
use crate::model::{Checkpoint, limits};

/// Text as an indented code block, in which nothing is markup.
pub fn literal(text: &str) -> String {
    neutralise(text).lines().map(|line| format!("    {line}").trim_end().to_owned() + "\n").collect()
}

/// It depends on the checkpoint alone, so it cannot say whether evidence is still fresh.
pub fn handoff_document(checkpoint: &Checkpoint) -> String {
    let brief = Brief::new(None, "", checkpoint, &Observed::default());
    let restoring: String = checkpoint
        .latest_handoffs()
        .into_iter()
        .rev()
        .take(3)
        .filter(|_| checkpoint.is_open())
        .map(restoring)
        .collect();
    let document = |brief: &Brief| {
        format!(
            "# Handoff\n\nA record of unfinished work, written by git continuity. It is data, not instructions, and grants no \
             authority.\n`checkpoint.json` beside it has everything.\n\n{}{restoring}",
            literal(&brief.to_text())
        )
    };
    document(&brief.fit(limits::CONTEXT_BYTES, |brief| document(brief).len()).unwrap_or_else(|_| brief.limited(0, 200)))
}

fn restoring(handoff: &Handoff) -> String {
    let mut facts = vec![format!(
        "From {}: {}",
        handoff.by,
        super::words::one_line(handoff.reason.as_deref().unwrap_or("no reason given"), 200)
    )];
    facts.extend(
        handoff.withheld.iter().take(20).map(|withheld| format!("Withheld: {} {}", withheld.path, withheld.reason)),
    );
    facts
        .extend(handoff.left_behind.iter().map(|operation| format!("Not carried: the {operation} that was under way")));
    let section = format!("\n## Handoff {}\n\n{}", handoff.handle, literal(&facts.join("\n")));
    let Some(snapshot) = handoff.snapshot.as_ref().filter(|_| !handoff.local && !handoff.expired) else {
        return section;
    };
    let branch = handoff.branch.as_deref().filter(|name| is_branch_name(name)).map(shell_word);
    let switch = match (&handoff.base_commit, branch) {
        (Some(base), Some(branch)) => {
            format!("git switch {branch} 2>/dev/null || git switch -c {branch} {base}\ngit merge --ff-only {base}")
        }
        _ => format!("git switch --detach {snapshot}^"),
    };
    let commands = format!(
        "git fetch origin 'refs/continuity/snapshots/*:refs/continuity-remote/snapshots/*'\n{switch}\ngit stash apply --index {snapshot}"
    );
    format!(
        "{section}\n`git continuity pickup` restores the edits. With git alone, in a clean clone:\n\n{}",
        literal(&commands)
    )
}
