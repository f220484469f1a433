//! Hooks of git: pre-push, post-checkout and post-merge.

use crate::error::Result;
use crate::front::ui::Ui;
use crate::ops::everyday::pre_push::pre_push;
use crate::ops::everyday::waiting::{self, Waiting};
use crate::ops::{Caller, Workspace};
use crate::views::words::{age, count};

/// `is_configured` says that git runs this from its configuration, perhaps beside a hook file that does the same.
pub fn run(hook: &str, arguments: &[String], is_configured: bool) {
    // The third argument of post-checkout is 0 when files were checked out, not a branch.
    if hook == "post-checkout" && arguments.get(2).is_some_and(|flag| flag == "0") {
        return;
    }
    let Ok(workspace) = Workspace::open(Caller {
        folder: ".".into(),
        is_unattended: true,
        ..Caller::default()
    }) else {
        return;
    };
    if is_configured && workspace.store.hook_file_calls_us(hook) {
        return;
    }
    let line = match hook {
        "pre-push" => send(&workspace).unwrap_or_else(|error| {
            workspace
                .store
                .note_contact(|contact| contact.problem = Some(error.to_string()));
            Some(format!("nothing was sent: {error}"))
        }),
        "post-checkout" | "post-merge" => waiting::fetched(&workspace)
            .ok()
            .and_then(|waiting| announcement(&waiting)),
        _ => None,
    };
    let notices = workspace
        .store
        .take_notices()
        .into_iter()
        .filter(|_| hook == "pre-push" && line.is_some());
    for line in notices.chain(line.clone()) {
        Ui::default().say(&format!("continuity: {line}"));
    }
}

fn send(workspace: &Workspace) -> Result<Option<String>> {
    Ok(
        pre_push(workspace)?.map(|delivery| match &delivery.problem {
            Some(problem) if delivery.refused => {
                format!("not sent, since {problem}; use `git continuity handoff --package`")
            }
            Some(problem) => format!("kept for later, since {problem}"),
            None if delivery.sent.len() > 3 => {
                format!("sent {}", count(delivery.sent.len(), "task"))
            }
            None => format!(
                "sent {}",
                delivery
                    .sent
                    .iter()
                    .map(ToString::to_string)
                    .collect::<Vec<_>>()
                    .join(", ")
            ),
        }),
    )
}

/// One line about the first handoff that waits.
pub fn announcement(waiting: &[Waiting]) -> Option<String> {
    let (first, others) = waiting.split_first()?;
    let origin = first.handoff.as_ref().map(|handoff| {
        format!(
            " from {}{}",
            handoff.from,
            handoff
                .time
                .map(|time| format!(" ({})", age(time)))
                .unwrap_or_default()
        )
    });
    let more = if others.is_empty() {
        String::new()
    } else {
        format!(", and {} more", others.len())
    };
    Some(format!(
        "a handoff{} waits{more}: git continuity pickup {}",
        origin.unwrap_or_default(),
        first.task
    ))
}
