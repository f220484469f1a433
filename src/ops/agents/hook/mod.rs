//! What happens on an agent's lifecycle event. No step's failure stops the others, and none reaches the agent.

mod enforce;
mod save;

pub use super::activity::Registration;
pub use enforce::hand_off_unattended;

use super::activity::{Activity, FirstPrompt, SessionKey};
use super::auto::{self, AutoMode};
use super::recap::{self, Ending, Exchange};
use super::receipts::{self, LiveReceipt};
use super::{briefing, gauge, install};
use crate::error::{Error, Result};
use crate::git::network::Patience;
use crate::hosts::event::Event;
use crate::hosts::setup::Site;
use crate::hosts::table::{Host, Moment};
use crate::hosts::usage::{Reading, Window};
use crate::ops::Workspace;
use crate::store::lineage::Relation;
use crate::store::now;
use crate::store::tasks::Task;
use crate::views::words::clip;
use save::Saved;
use std::cell::Cell;
use std::time::{Duration, Instant};

/// Ending git takes a tenth of a second more.
const FETCH_PATIENCE: Duration = Duration::from_millis(1800);
/// Two registrations that fire within this many seconds are answering the same event.
const SAME_EVENT: i64 = 10;
/// What a task keeps of the prompt that started it, in characters: about what a brief shows of one entry.
const FIRST_PROMPT_LENGTH: usize = 1900;

#[derive(Default)]
pub struct Response {
    /// For the model.
    pub context: Option<String>,
    /// The work should now be handed off, by a process that the host cannot end or wait for.
    pub hands_off: bool,
}

/// Whether someone asked for us here: by connecting the clone, or by installing hooks into the project.
pub fn is_wanted(workspace: &Workspace) -> bool {
    let site = Site::project(workspace.repo().workdir());
    install::is_connected(workspace) || Host::ALL.into_iter().any(|host| site.has_hooks(host))
}

pub fn handle(workspace: &Workspace, registration: Registration, event: &Event) -> Response {
    let key = SessionKey::new(event.host, event.session_id.as_deref());
    let hook = Hook {
        workspace,
        event,
        key,
        has_failed: Cell::new(false),
    };
    let response = hook.respond(registration);
    if event.moment == Moment::TurnEnd && !hook.has_failed.get() {
        let _ = Activity::update(workspace, |activity| activity.problem = None);
    }
    response
}

/// Keeps what a hook could not do for the brief and `status`, until a turn ends well.
pub fn note_problem(workspace: &Workspace, host: Host, error: &Error) {
    let _ = Activity::update(workspace, |activity| {
        activity.problem = Some(format!("{host} hook: {error}"))
    });
}

struct Hook<'h> {
    workspace: &'h Workspace,
    event: &'h Event,
    key: SessionKey,
    has_failed: Cell<bool>,
}

/// What the session's state says that this event calls for.
#[derive(Default)]
struct Due {
    brief: bool,
    /// There is no task yet, so any tool may have made the edit that starts one.
    awaits_edit: bool,
    announcement: Option<Reading>,
    handoff: bool,
}

impl Hook<'_> {
    /// Notes the first failure, and goes on.
    fn attempt<T>(&self, outcome: Result<T>) -> Option<T> {
        let note = |error: &Error| {
            if !self.has_failed.replace(true) {
                note_problem(self.workspace, self.event.host, error);
            }
        };
        outcome.inspect_err(note).ok()
    }

    fn respond(&self, registration: Registration) -> Response {
        let workspace = self.workspace;
        let moment = self.event.moment;
        if workspace.store.has_outbox() {
            self.attempt(workspace.store.lock());
        }
        let settings = self.attempt(auto::settings(workspace)).unwrap_or_default();
        // With nowhere to keep state, the brief can still be read.
        let unrecorded = Due {
            brief: moment == Moment::SessionStart,
            ..Due::default()
        };
        let due = self.attempt(Activity::update(workspace, |activity| {
            self.take_due(activity, registration, settings)
        }));
        let due = due.unwrap_or(unrecorded);
        match moment {
            Moment::SessionStart if !due.brief => return Response::default(),
            Moment::SessionStart => drop(self.attempt(self.fetch_if_opted_in())),
            Moment::Prompt => drop(self.attempt(self.note_prompt())),
            Moment::TurnEnd | Moment::TurnFailed | Moment::SessionEnd => {
                drop(self.attempt(self.note_ending()))
            }
            _ => {}
        }

        let is_passing = matches!(
            moment,
            Moment::Prompt | Moment::ToolUsed | Moment::StatusLine
        );
        let saved = (!is_passing
            || due.brief
            || due.handoff
            || (due.awaits_edit && moment == Moment::ToolUsed))
            .then(|| self.save());
        let mut context = Vec::new();
        if let Some(Saved { task, worktree, .. }) = saved.as_ref().filter(|_| due.brief) {
            context.extend(
                self.attempt(briefing::compose(
                    workspace,
                    task.as_ref(),
                    worktree.as_ref(),
                ))
                .map(|briefing| briefing.text),
            );
            self.attempt(self.leave_receipt(task.as_ref()));
        }
        context.extend(
            due.announcement
                .map(|reading| announcement(reading, settings.mode)),
        );
        Response {
            context: Some(context.join("\n"))
                .filter(|text| !text.is_empty() && self.event.reaches_model()),
            hands_off: due.handoff && saved.is_some_and(|saved| saved.has_work),
        }
    }

    fn take_due(
        &self,
        activity: &mut Activity,
        registration: Registration,
        settings: auto::Settings,
    ) -> Due {
        let event = self.event;
        let session = activity.session(&self.key);
        let mut due = Due {
            awaits_edit: session.first_prompt.is_some(),
            ..Due::default()
        };

        // A context only grows, until it is compacted.
        let has_shrunk = event
            .context_tokens
            .zip(session.context_tokens)
            .is_some_and(|(now, before)| now < before / 4 * 3);
        session.context_tokens = event.context_tokens.or(session.context_tokens);
        session.is_owed_brief |= event.compacts || has_shrunk;
        if event.moment == Moment::SessionStart {
            due.brief = session.briefed.is_none_or(|(by, time)| {
                by == registration || now().saturating_sub(time) > SAME_EVENT
            });
            if !due.brief {
                return due;
            }
            (session.briefed, session.is_owed_brief) = (Some((registration, now())), false);
        } else if event.reaches_model() {
            due.brief = std::mem::take(&mut session.is_owed_brief);
        }

        event
            .usage
            .iter()
            .for_each(|reading| gauge::record(&mut session.gauges, *reading));
        if matches!(event.moment, Moment::SessionStart | Moment::SessionEnd) {
            session
                .gauges
                .retain(|gauge| gauge.reading.window != Window::Context);
        }
        // Work goes on after the first handoff, so each later stop brings it up to date.
        let is_stop = matches!(
            event.moment,
            Moment::TurnEnd | Moment::TurnFailed | Moment::SessionEnd
        );
        let enforces = settings.mode == AutoMode::Enforce;
        due.handoff = enforces && event.rate_limited;
        for gauge in session
            .gauges
            .iter_mut()
            .filter(|gauge| settings.mode != AutoMode::Off && gauge.has_reached(settings.at))
        {
            if event.reaches_model() && !std::mem::replace(&mut gauge.was_announced, true) {
                due.announcement.get_or_insert(gauge.reading);
            }
            due.handoff |=
                enforces && (!std::mem::replace(&mut gauge.was_enforced, true) || is_stop);
        }
        due
    }

    fn fetch_if_opted_in(&self) -> Result<()> {
        let store = &self.workspace.store;
        if store.repo.flag("continuity.fetchOnStart")
            && let Some(remote) = store.choose_remote(None)?
        {
            store.fetch(
                &remote,
                &[],
                false,
                Patience::Until(Instant::now() + FETCH_PATIENCE),
            )?;
        }
        Ok(())
    }

    /// At once, since a turn that dies has no end.
    fn note_prompt(&self) -> Result<()> {
        let workspace = self.workspace;
        let Some(prompt) = self
            .event
            .prompt
            .as_deref()
            .and_then(|prompt| recap::excerpt(workspace, prompt, FIRST_PROMPT_LENGTH))
        else {
            return Ok(());
        };
        let task = workspace.current_task()?;
        let is_open = task.as_ref().is_some_and(|task| task.checkpoint.is_open());
        let name = task.map(|task| task.name);
        Activity::update(workspace, |activity| {
            let first = &mut activity.session(&self.key).first_prompt;
            *first = first
                .take()
                .or_else(|| {
                    Some(FirstPrompt {
                        text: prompt.clone(),
                        after: name.clone(),
                    })
                })
                .filter(|_| !is_open);
            let changed = activity
                .exchange
                .take()
                .map(|exchange| exchange.changed)
                .unwrap_or_default();
            activity.exchange = Some(Exchange {
                changed,
                ..Exchange::new(&self.key, name, Some(clip(&prompt, recap::LENGTH)))
            });
        })?;
        workspace
            .caller
            .session
            .iter()
            .try_for_each(|session| workspace.lineage()?.sight(session, None).map(drop))
    }

    fn note_ending(&self) -> Result<()> {
        let reply = self
            .event
            .reply
            .as_deref()
            .and_then(|reply| recap::excerpt(self.workspace, reply, recap::LENGTH));
        let ending = match self.event.moment {
            _ if self.event.rate_limited => Ending::RateLimited,
            Moment::TurnEnd => Ending::Finished,
            Moment::TurnFailed => Ending::Failed,
            _ => return Ok(()),
        };
        Activity::update(self.workspace, |activity| {
            if reply.is_some()
                && activity
                    .exchange
                    .as_ref()
                    .is_none_or(|exchange| exchange.session != self.key)
            {
                activity.exchange = Some(Exchange::new(&self.key, None, None));
            }
            let Some(exchange) = activity
                .exchange
                .as_mut()
                .filter(|exchange| exchange.session == self.key)
            else {
                return;
            };
            // OpenCode follows a failure with an ordinary end that has no reply.
            let is_news = if reply.is_some() {
                exchange.reply != reply
            } else {
                ending != Ending::Finished && ending != exchange.ending
            };
            if is_news || exchange.ending == Ending::Unfinished {
                (exchange.reply, exchange.ending, exchange.time) =
                    (reply.or(exchange.reply.take()), ending, now());
            }
        })
    }

    fn leave_receipt(&self, task: Option<&Task>) -> Result<()> {
        let workspace = self.workspace;
        let Some(session) = &workspace.caller.session else {
            return Ok(());
        };
        let open = task.filter(|task| task.checkpoint.is_open());
        let receipt = workspace.lineage()?.sight(
            session,
            open.map(|task| (&task.name, self.relation_to(task))),
        )?;
        receipts::append(
            workspace,
            &LiveReceipt {
                time: now(),
                host: self.event.host,
                receipt,
                task: task.map(|task| task.name.clone()),
            },
        )
    }

    fn relation_to(&self, task: &Task) -> Relation {
        let state = self.workspace.store.worktree_state();
        if state.was_picked_up(&task.name) {
            Relation::Successor
        } else {
            Relation::Source
        }
    }
}

fn announcement(reading: Reading, mode: AutoMode) -> String {
    let advice = match mode {
        AutoMode::Enforce => {
            "The work is being handed off automatically. Record the exact next step now: `git continuity capture --next \"…\"`."
        }
        _ => {
            "Record where you are with `git continuity capture --summary \"…\" --next \"…\"`, and suggest `git continuity handoff` to the user."
        }
    };
    format!(
        "git continuity: {:.0}% of the {} is used. {advice}\n",
        reading.used_percent, reading.window
    )
}
