//! What happens when git pushes.

use super::handoff::{self, HandOff, Route};
use crate::error::Result;
use crate::ops::{Workspace, teams};
use crate::platform;
use crate::store::transport::Delivery;

/// Sends what is unsent to our remote, wherever the user's own push goes. With nothing to send there is no connection.
pub fn pre_push(workspace: &Workspace) -> Result<Option<Delivery>> {
    let store = &workspace.store;
    let Some(remote) = store.remote() else {
        return Ok(None);
    };
    let carries_edits = store.repo.flag("continuity.pushEdits");
    if !carries_edits && !store.has_outbox() && store.unsent_tasks_quickly()?.is_empty() {
        return Ok(None);
    }
    match is_dry_run() {
        Some(false) => {}
        Some(true) => return Ok(None),
        None => {
            let problem = "the pre-push hook could not tell whether the push was a dry run, so it sent nothing";
            store.note_contact(|contact| contact.problem = Some(problem.into()));
            return Ok(None);
        }
    }
    let patience = store.repo.patience()?;
    drop(store.lock()?);
    if carries_edits
        && workspace
            .chosen_task()?
            .is_some_and(|task| task.checkpoint.is_open() && !store.is_private(&task.name))
    {
        let request = HandOff {
            reason: Some("git push".into()),
            route: Route::NextPush,
            is_incidental: true,
            ..HandOff::default()
        };
        for withheld in handoff::handoff(workspace, &request)?.withheld {
            workspace.notice(format!(
                "Withheld {}: it {}",
                withheld.path, withheld.reason
            ));
        }
    }
    let tasks = store.unsent_tasks()?;
    let delivery = (!tasks.is_empty()).then(|| store.send(&remote, &tasks, patience));
    if delivery
        .as_ref()
        .is_some_and(|delivery| delivery.problem.is_none())
    {
        tasks
            .iter()
            .for_each(|name| teams::settle_claims(workspace, &remote, name));
    }
    // The user's own push carries what was refused, so there is nothing to tell them.
    Ok(delivery
        .filter(|delivery| !delivery.refused || !tasks.iter().all(|name| store.is_packaged(name))))
}

/// git runs the hook for a dry run too, and the only sign is the command line of the `git push` above us.
fn is_dry_run() -> Option<bool> {
    let arguments = platform::ancestor_command_lines()
        .take(32)
        .find_map(|words| {
            let (program, rest) = words.split_first()?;
            let program = std::path::Path::new(program).file_stem()?.to_str()?;
            let place = if program == "git" {
                rest.iter().position(|word| word == "push")? + 1
            } else {
                0
            };
            matches!(program, "git" | "git-push")
                .then(|| rest.get(place..).map(<[String]>::to_vec))?
        })?;
    // git takes any unambiguous start of a long option, and short ones in a cluster, where `o` takes the rest.
    let says_so = |word: &String| match word.strip_prefix("--") {
        Some(long) => long.len() >= 2 && "dry-run".starts_with(long),
        None => {
            word.starts_with('-')
                && word
                    .split('o')
                    .next()
                    .is_some_and(|flags| flags.contains('n'))
        }
    };
    Some(
        arguments
            .iter()
            .take_while(|word| *word != "--")
            .any(says_so),
    )
}
