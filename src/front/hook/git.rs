//! Hooks of git: pre-push, post-checkout and post-merge.

use crate::commands::hook_git::{pre_push, waiting_handoffs};
use crate::error::Result;
use crate::front::ui::Ui;
use crate::front::wording::notices;
use crate::git::Presence;
use crate::steps::Caller;
use crate::steps::Workspace;
use crate::steps::waiting::Waiting;
use crate::store::{contact, git_hooks};
use crate::views::words::{age, count};

/// `is_configured` says that git runs this from its configuration, perhaps beside a hook file that
/// does the same.
pub fn run(hook: &str, arguments: &[String], is_configured: bool) {
    // The third argument of post-checkout is 0 when files were checked out, not a branch.
    if hook == "post-checkout" && arguments.get(2).is_some_and(|flag| flag == "0") {
        return;
    }
    let Ok(workspace) = Workspace::open(Caller {
        folder: ".".into(),
        presence: Presence::Hook,
        ..Caller::default()
    }) else {
        return;
    };
    if is_configured && git_hooks::file_calls_us(workspace.repo(), hook) {
        return;
    }
    let line = match hook {
        "pre-push" => send(&workspace).unwrap_or_else(|error| {
            contact::note(workspace.repo(), |contact| {
                contact.problem = Some(error.to_string())
            });
            Some(format!("nothing was sent: {error}"))
        }),
        "post-checkout" | "post-merge" => waiting_handoffs(&workspace)
            .ok()
            .and_then(|waiting| announcement(&waiting)),
        _ => None,
    };
    let Some(line) = line else { return };
    let mut lines = Vec::new();
    if hook == "pre-push" {
        lines = notices::lines(&workspace.store.take_notices());
    }
    for line in lines.into_iter().chain([line]) {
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
