//! `hook git`: what happens when git pushes, checks out or merges.

use crate::error::Result;
use crate::notice::Notice;
use crate::platform;
use crate::steps::handing_off::{self, Request};
use crate::steps::waiting::{self, Waiting};
use crate::steps::{Workspace, claiming};
use crate::store::{connection, contact, handoffs, outbox, privacy, remembered, tasks};
use crate::transport::remote::ViaRemote;
use crate::transport::{Delivery, Transport, package};

/// After a checkout or a merge: the handoffs that wait for this worktree.
pub fn waiting_handoffs(workspace: &Workspace) -> Result<Vec<Waiting>> {
    waiting::fetched(&workspace.store.view())
}

/// Sends what is unsent to our remote, wherever the user's own push goes. With nothing to send
/// there is no connection.
pub fn pre_push(workspace: &Workspace) -> Result<Option<Delivery>> {
    let store = &workspace.store;
    let repo = workspace.repo();
    let Some(remote) = connection::remote(repo) else {
        return Ok(None);
    };
    let carries_edits = repo.config.flag("continuity.pushEdits");
    let view = store.view();
    if !carries_edits && !outbox::has_any(&view) && remembered::unsent_tasks(&view)?.is_empty() {
        return Ok(None);
    }
    match is_dry_run() {
        Some(false) => {}
        Some(true) => return Ok(None),
        None => {
            contact::note(repo, |contact| {
                contact.problem = Some(Notice::MayBeDryRun.to_string())
            });
            return Ok(None);
        }
    }
    let via = ViaRemote::new(repo, &remote)?;
    if carries_edits {
        hand_off_edits(workspace)?;
    }
    // A transaction takes in the outbox.
    let unsent = tasks::unsent(&store.transaction()?.commit()?)?;
    if unsent.is_empty() {
        return Ok(None);
    }
    let delivery = via.send(workspace, &unsent)?;
    claiming::mention_unsettled(workspace, &delivery);
    // If the user's own push carries what was refused, there is nothing to tell them.
    let view = store.view();
    let is_carried_anyway =
        delivery.refused && unsent.iter().all(|name| package::is_committed(&view, name));
    Ok(if is_carried_anyway {
        None
    } else {
        Some(delivery)
    })
}

/// The sender is not stopping, so its claims and lineage stay as they are.
fn hand_off_edits(workspace: &Workspace) -> Result<()> {
    let view = workspace.store.view();
    let Some(task) = workspace.chosen_task(&view)? else {
        return Ok(());
    };
    if !task.checkpoint.is_open() || privacy::is_private(&view, &task.name) {
        return Ok(());
    }
    let request = Request {
        reason: Some("git push".into()),
        ..Request::default()
    };
    let packed = handing_off::pack(workspace, &view, &request)?;
    for withheld in &packed.withheld {
        workspace.notice(Notice::Withheld(withheld.clone()));
    }
    // A push with everything committed has nothing to add, unless an earlier one left edits
    // waiting.
    if !packed.snapshot.paths().is_empty() || !handoffs::waiting(&view, &task).is_empty() {
        handing_off::commit(workspace, &request, &packed)?;
    }
    Ok(())
}

/// git runs the hook for a dry run too, and the only sign is the command line of the `git push`
/// above us.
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
    // git takes any unambiguous start of a long option, and short ones in a cluster, where `o`
    // takes the rest.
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
