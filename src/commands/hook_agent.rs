//! `hook HOST`: what happens on an agent's lifecycle event. No failure reaches the agent.

use crate::error::Result;
use crate::hosts::event::Event;
use crate::hosts::setup::Site;
use crate::hosts::table::{Host, Moment};
use crate::hosts::usage::{Reading, Window};
use crate::plan::hook::{self, AutoMode, Due, Occasion, Stage};
use crate::steps::Workspace;
use crate::steps::agents::activity::{Activity, Registration, SessionState};
use crate::steps::agents::auto::{self, Settings};
use crate::steps::agents::hook::{Hook, Saved};
use crate::steps::agents::{briefing, gauge, setup};
use crate::store::{connection, now, outbox};
use crate::transport::Transport;
use crate::transport::remote::ViaRemote;
use std::time::Duration;

/// Ending git takes a tenth of a second more.
const FETCH_TIMEOUT: Duration = Duration::from_millis(1800);

/// Two registrations that fire within this many seconds are answering the same event.
const SAME_EVENT: i64 = 10;

#[derive(Default)]
pub struct Response {
    /// For the model.
    pub context: Option<String>,
    /// The work should now be handed off, by a process that the host cannot end or wait for.
    pub hands_off: bool,
}

/// Whether someone asked for us here: by connecting the clone, or by installing hooks into the
/// project.
pub fn is_wanted(workspace: &Workspace) -> bool {
    let site = Site::project(workspace.repo().workdir());
    setup::is_connected(workspace) || Host::ALL.into_iter().any(|host| site.has_hooks(host))
}

pub fn handle(workspace: &Workspace, registration: Registration, event: &Event) -> Response {
    let hook = Hook::new(workspace, event);
    let response = respond(&hook, registration);
    if event.moment == Moment::TurnEnd && !hook.has_failed() {
        let _ = Activity::update(workspace, |activity| activity.problem = None);
    }
    response
}

fn respond(hook: &Hook<'_>, registration: Registration) -> Response {
    let workspace = hook.workspace;
    let event = hook.event;
    let mut view = workspace.store.view();
    if outbox::has_any(&view) {
        // A transaction takes it in.
        view = hook
            .attempt(
                workspace
                    .store
                    .transaction()
                    .and_then(|transaction| transaction.commit()),
            )
            .unwrap_or(view);
    }
    let settings = hook.attempt(auto::settings(workspace)).unwrap_or_default();
    let decided = Activity::update(workspace, |activity| {
        decide(event, registration, settings, activity.session(&hook.key))
    });
    // With nowhere to keep state, the brief can still be read.
    let unrecorded = || {
        Some((
            hook::decide(
                occasion_of(event),
                AutoMode::Off,
                false,
                &mut hook::Context::default(),
                Vec::new(),
            ),
            None,
        ))
    };
    let Some((due, nearly_full)) = hook.attempt(decided).unwrap_or_else(unrecorded) else {
        return Response::default();
    };
    tracing::debug!(?due, "decided");

    match event.moment {
        Moment::SessionStart if workspace.repo().config.flag("continuity.fetchOnStart") => {
            hook.attempt(fetch(workspace));
            view = workspace.store.view();
        }
        Moment::Prompt => {
            hook.attempt(hook.note_prompt(&view));
        }
        Moment::TurnEnd | Moment::TurnFailed | Moment::SessionEnd => {
            hook.attempt(hook.note_ending());
        }
        _ => {}
    }
    let saved = due.save.then(|| hook.save(&view));

    let mut context = Vec::new();
    if due.brief
        && let Some(Saved { task, worktree, .. }) = &saved
    {
        let briefing = hook.attempt(briefing::compose(
            workspace,
            &view,
            task.as_ref(),
            worktree.as_ref(),
        ));
        context.extend(briefing.map(|briefing| briefing.text));
        hook.attempt(hook.leave_receipt(&view, task.as_ref()));
    }
    context.extend(nearly_full.map(|reading| announcement(reading, settings.mode)));
    Response {
        context: Some(context.join("\n")).filter(|text| !text.is_empty() && event.reaches_model()),
        hands_off: due.handoff && saved.is_some_and(|saved| saved.has_work),
    }
}

/// Takes the event into the session's state. Returns what is due, with the reading to tell the
/// agent of; or nothing if another registration of our hook has answered this very event.
fn decide(
    event: &Event,
    registration: Registration,
    settings: Settings,
    session: &mut SessionState,
) -> Option<(Due, Option<Reading>)> {
    if event.moment == Moment::SessionStart {
        if session.briefed.is_some_and(|(by, time)| {
            by != registration && now().saturating_sub(time) <= SAME_EVENT
        }) {
            return None;
        }
        session.briefed = Some((registration, now()));
    }
    for reading in &event.usage {
        gauge::record(&mut session.gauges, *reading);
    }
    if matches!(event.moment, Moment::SessionStart | Moment::SessionEnd) {
        session
            .gauges
            .retain(|gauge| gauge.reading.window != Window::Context);
    }
    let reached = session
        .gauges
        .iter_mut()
        .filter(|gauge| gauge.has_reached(settings.at));
    let (readings, alarms): (Vec<Reading>, _) = reached
        .map(|gauge| (gauge.reading, &mut gauge.alarm))
        .unzip();
    let due = hook::decide(
        occasion_of(event),
        settings.mode,
        session.first_prompt.is_some(),
        &mut session.context,
        alarms,
    );
    let reading = due
        .announcement
        .and_then(|place| readings.get(place).copied());
    Some((due, reading))
}

fn occasion_of(event: &Event) -> Occasion {
    Occasion {
        stage: match event.moment {
            Moment::SessionStart => Stage::SessionStart,
            Moment::Prompt | Moment::StatusLine => Stage::Passing,
            Moment::ToolUsed => Stage::ToolUsed,
            Moment::TurnEnd | Moment::TurnFailed | Moment::SessionEnd => Stage::Stop,
            _ => Stage::Compaction,
        },
        reaches_model: event.reaches_model(),
        compacts: event.compacts,
        context_tokens: event.context_tokens,
        rate_limited: event.rate_limited,
    }
}

fn fetch(workspace: &Workspace) -> Result<()> {
    if let Some(remote) = connection::choose_remote(workspace.repo(), None)? {
        let mut via = ViaRemote::new(workspace.repo(), &remote)?;
        via.remote = via.remote.within(FETCH_TIMEOUT);
        via.receive(workspace)?;
    }
    Ok(())
}

fn announcement(reading: Reading, mode: AutoMode) -> String {
    let advice = match mode {
        AutoMode::Enforce => {
            "The work is being handed off automatically. Record the exact next step now: `git \
             continuity capture --next \"…\"`."
        }
        _ => {
            "Record where you are with `git continuity capture --summary \"…\" --next \"…\"`, \
             and suggest `git continuity handoff` to the user."
        }
    };
    format!(
        "git continuity: {:.0}% of the {} is used. {advice}\n",
        reading.used_percent, reading.window
    )
}
