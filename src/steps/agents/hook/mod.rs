//! What a hook does for one event of an agent. No part's failure stops the others.

mod save;

pub use save::Saved;

use super::activity::{Activity, FirstPrompt, SessionKey};
use super::recap::{self, Ending, Exchange};
use super::receipts::{self, LiveReceipt};
use crate::error::{Error, Result};
use crate::hosts::event::Event;
use crate::hosts::table::{Host, Moment};
use crate::steps::Workspace;
use crate::store::lineage::Relation;
use crate::store::tasks::Task;
use crate::store::{View, local, now};
use crate::views::words::clip;
use std::cell::Cell;

/// What a task keeps of the prompt that started it, in characters: about what a brief shows of one
/// entry.
const FIRST_PROMPT_LENGTH: usize = 1900;

/// Keeps what a hook could not do for the brief and `status`, until a turn ends well.
pub fn note_problem(workspace: &Workspace, host: Host, error: &Error) {
    let _ = Activity::update(workspace, |activity| {
        activity.problem = Some(format!("{host} hook: {error}"))
    });
}

pub struct Hook<'h> {
    pub workspace: &'h Workspace,
    pub event: &'h Event,
    pub key: SessionKey,
    has_failed: Cell<bool>,
}

impl<'h> Hook<'h> {
    pub fn new(workspace: &'h Workspace, event: &'h Event) -> Self {
        Self {
            workspace,
            event,
            key: SessionKey::new(event.host, event.session_id.as_deref()),
            has_failed: Cell::new(false),
        }
    }

    pub fn has_failed(&self) -> bool {
        self.has_failed.get()
    }

    /// Notes the first failure, and goes on.
    pub fn attempt<T>(&self, outcome: Result<T>) -> Option<T> {
        let note = |error: &Error| {
            if !self.has_failed.replace(true) {
                note_problem(self.workspace, self.event.host, error);
            }
        };
        outcome.inspect_err(note).ok()
    }

    /// At once, since a turn that dies has no end.
    pub fn note_prompt(&self, view: &View<'_>) -> Result<()> {
        let workspace = self.workspace;
        let Some(prompt) = self
            .event
            .prompt
            .as_deref()
            .and_then(|prompt| recap::excerpt(workspace, prompt, FIRST_PROMPT_LENGTH))
        else {
            return Ok(());
        };
        let task = workspace.current_task(view)?;
        let is_open = task.as_ref().is_some_and(|task| task.checkpoint.is_open());
        let name = task.map(|task| task.name);
        Activity::update(workspace, |activity| {
            let first = &mut activity.session(&self.key).first_prompt;
            if is_open {
                *first = None;
            } else {
                first.get_or_insert_with(|| FirstPrompt {
                    text: prompt.clone(),
                    after: name.clone(),
                });
            }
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
        if let Some(session) = &workspace.caller.session {
            workspace.lineage()?.sight(session, None)?;
        }
        Ok(())
    }

    pub fn note_ending(&self) -> Result<()> {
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
                exchange.reply = reply.or(exchange.reply.take());
                exchange.ending = ending;
                exchange.time = now();
            }
        })
    }

    pub fn leave_receipt(&self, view: &View<'_>, task: Option<&Task>) -> Result<()> {
        let workspace = self.workspace;
        let Some(session) = &workspace.caller.session else {
            return Ok(());
        };
        let open = task.filter(|task| task.checkpoint.is_open());
        let receipt = workspace.lineage()?.sight(
            session,
            open.map(|task| (&task.name, relation_to(view, task))),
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
}

fn relation_to(view: &View<'_>, task: &Task) -> Relation {
    let state = local::read(view);
    if state.was_picked_up(&task.name) {
        Relation::Successor
    } else {
        Relation::Source
    }
}
