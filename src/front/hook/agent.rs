//! Hooks of coding agents: `hook HOST [EVENT] [--user]`, with the event on standard input.

use crate::commands::{auto_handoff, hook_agent};
use crate::error::{Context, Error, Result};
use crate::front::ui::{Ui, with_hint};
use crate::front::wording::Usage;
use crate::git::Presence;
use crate::hosts::event::Event;
use crate::hosts::setup::Level;
use crate::hosts::table::{Moment, STATUS_LINE_EVENT};
use crate::platform;
use crate::steps::Caller;
use crate::steps::Workspace;
use crate::steps::agents::activity::Registration;
use crate::steps::agents::hook::note_problem;
use crate::store::lineage::Session;
use std::io::{IsTerminal, Read, Write};
use std::process::{Child, Command, Stdio};

/// A tool's whole output can be part of an event.
const INPUT_BYTES: u64 = 64 << 20;
/// The flags with which this program starts itself again, out of the host's reach.
const SAVE: &str = "--detached-save";
const HAND_OFF: &str = "--detached-handoff";

pub fn run(arguments: &[String]) {
    if let Err(error) = respond(arguments) {
        Ui::default().say(&format!("continuity: {}", with_hint(&error)));
    }
}

fn respond(arguments: &[String]) -> Result<()> {
    let has = |flag: &str| arguments.iter().any(|word| word == flag);
    let mut words = arguments
        .iter()
        .map(String::as_str)
        .filter(|word| !word.starts_with('-'));
    let (Some(host), name, false) = (words.next(), words.next(), std::io::stdin().is_terminal())
    else {
        return Err(Usage::HookWithoutEvent.into());
    };
    let mut input = Vec::new();
    std::io::stdin()
        .take(INPUT_BYTES)
        .read_to_end(&mut input)
        .context("read the hook's input")?;
    if name == Some(STATUS_LINE_EVENT) {
        // The user's own status line reads it next.
        print(&input);
    }

    let registration = Registration {
        host: host.parse()?,
        level: if has("--user") {
            Level::User
        } else {
            Level::Project
        },
    };
    let note = |error: &Error| {
        let workspace = Workspace::open(Caller {
            folder: ".".into(),
            presence: Presence::Hook,
            ..Caller::default()
        });
        workspace
            .ok()
            .filter(hook_agent::is_wanted)
            .inspect(|workspace| note_problem(workspace, registration.host, error));
    };
    let Some(event) = Event::parse(registration.host, name, &input).inspect_err(note)? else {
        return Ok(());
    };
    // Hosts kill these hooks early, some at once. We wait for the save, and it goes on if we are
    // killed.
    let is_last_chance = matches!(event.moment, Moment::TurnFailed | Moment::SessionEnd)
        && !has(SAVE)
        && !has(HAND_OFF);
    if is_last_chance && let Ok(mut save) = start_detached(SAVE, arguments, &input) {
        return save.wait().map(drop).context("wait for the save");
    }

    let Some(workspace) = open(&event).filter(hook_agent::is_wanted) else {
        return Ok(());
    };
    if has(HAND_OFF) {
        auto_handoff::hand_off_unattended(&workspace);
        return Ok(());
    }
    let response = hook_agent::handle(&workspace, registration, &event);
    for context in response.context.iter() {
        print(event.reply_with(context).as_bytes());
    }
    if response.hands_off {
        start_detached(HAND_OFF, arguments, &input).context("start the handoff")?;
    }
    Ok(())
}

fn open(event: &Event) -> Option<Workspace> {
    let tool = event.host.label().parse().ok();
    let session = tool
        .clone()
        .zip(event.session_id.as_deref())
        .and_then(|(tool, id)| Session::new(tool, id).ok());
    // Some hosts run a user's hooks from their own folder.
    let folder = event
        .directory
        .clone()
        .filter(|folder| folder.is_dir())
        .or_else(|| std::env::current_dir().ok())?;
    Workspace::open(Caller {
        folder,
        tool,
        session,
        presence: Presence::Hook,
        ..Caller::default()
    })
    .ok()
}

fn print(bytes: &[u8]) {
    let _ = std::io::stdout()
        .write_all(bytes)
        .and_then(|()| std::io::stdout().flush());
}

/// The child gets none of our pipes, since a host waits until they close.
fn start_detached(flag: &str, arguments: &[String], input: &[u8]) -> std::io::Result<Child> {
    let mut command = Command::new(std::env::current_exe()?);
    command
        .arg("hook")
        .args(arguments)
        .arg(flag)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    let mut child = platform::detach(&mut command).spawn()?;
    child
        .stdin
        .take()
        .map_or(Ok(()), |mut pipe| pipe.write_all(input))?;
    Ok(child)
}
