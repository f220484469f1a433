//! `git continuity status`: its arguments and its text.

use crate::commands::status::Status;
use crate::commands::status::status;
use crate::error::Result;
use crate::front::cli::Context;
use crate::front::ui::{Exit, Report};
use crate::model::canonical;
use crate::model::checkpoint::Phase;
use crate::steps::standing::HandoffState;
use crate::steps::standing::HandoffStatus;
use crate::steps::standing::Sharing;
use crate::steps::standing::TaskStatus;
use crate::views::text::Table;
use crate::views::words::{age, one_line};

pub fn run(context: &Context) -> Result<Exit> {
    context.report(&status(context.workspace()?)?)
}

impl Report for Status {
    fn text(&self) -> String {
        match self {
            Self::Task(status) => {
                format!("{}{}{}", heading(status), brief(status), footing(status))
            }
            Self::Idle { open_tasks, .. } if open_tasks.is_empty() => {
                "No task here. Start one with `git continuity init \"OBJECTIVE\"`, or take one \
                 over with `git continuity pickup`."
                    .into()
            }
            Self::Idle { open_tasks, .. } => {
                format!(
                    "No current task. Choose one with `git continuity pickup TASK` or \
                     `switch TASK`:\n{}",
                    open_tasks.text()
                )
            }
        }
    }
}

fn heading(status: &TaskStatus) -> String {
    let brief = &status.brief;
    let facts = [
        brief.branch.as_ref().map(|branch| format!("on {branch}")),
        (brief.phase != Phase::Audit)
            .then(|| format!("phase {}", canonical::variant_name(&brief.phase))),
        brief.ready.then(|| {
            brief
                .target_tool
                .as_ref()
                .map_or("ready".into(), |tool| format!("ready for {tool}"))
        }),
    ];
    let facts = facts.into_iter().flatten().collect::<Vec<_>>().join(", ");
    let mut table = Table::default();
    table.row(
        "Task",
        format!("{}   {facts}", brief.task.as_deref().unwrap_or_default()),
    );
    table.finish()
}

/// The one screen that someone reads to continue.
pub fn brief(status: &TaskStatus) -> String {
    let mut table = Table::default();
    for found in &status.discrepancies {
        table.entry(
            "Review",
            &found.id,
            &found.text,
            Some(&format!("next: {}", found.next_action)),
        );
    }
    let recap = status
        .recap
        .as_ref()
        .map(|recap| recap.rows())
        .unwrap_or_default();
    format!(
        "{}{}{recap}{}",
        status.brief.for_screen().to_text(),
        status.teamwork.rows(),
        table.finish()
    )
}

fn footing(status: &TaskStatus) -> String {
    let mut table = Table::default();
    for handoff in &status.handoffs {
        let state = match handoff.state {
            HandoffState::Waiting => "waiting".into(),
            HandoffState::PickedUp => format!(
                "picked up by {}",
                handoff
                    .taken_by
                    .iter()
                    .map(ToString::to_string)
                    .collect::<Vec<_>>()
                    .join(", ")
            ),
            HandoffState::Contained => "contained in the branch".into(),
            HandoffState::Ended => continue,
        };
        table.entry("Handoff", &handoff.handle, &origin(handoff), Some(&state));
        for line in not_carried(handoff).iter() {
            table.row("Handoff", format!("    {line}"));
        }
    }
    let remote = status.remote.as_deref();
    let sharing = match (status.sharing, remote) {
        (Sharing::Private, _) => "private".into(),
        (Sharing::Sent, _) => format!("sent to {}", remote.unwrap_or("the remote")),
        (Sharing::Unsent, Some(remote)) => {
            format!("unsent: goes to {remote} with the next push or sync")
        }
        (Sharing::Unsent, None) => {
            "unsent: this clone is not connected (`git continuity init`)".into()
        }
    };
    let times = [
        ("checkpoint", status.checkpoint_time),
        ("autosave", status.autosave_time),
        ("fetched", status.fetch_time),
    ];
    let times = times
        .into_iter()
        .filter_map(|(what, time)| Some(format!("{what} {}", age(time?))));
    table.row(
        "Saved",
        times.chain([sharing]).collect::<Vec<_>>().join("; "),
    );
    for problem in status.problem.iter() {
        table.row("Problem", problem);
    }
    table.finish()
}

/// "from codex, 4 min ago (usage limit)", with the signer if there is one.
pub fn origin(handoff: &HandoffStatus) -> String {
    let when = handoff
        .time
        .map(|time| format!(", {}", age(time)))
        .unwrap_or_default();
    let reason = handoff
        .reason
        .as_ref()
        .map(|reason| format!(" ({})", one_line(reason, 200)))
        .unwrap_or_default();
    let signer = handoff.signer.as_ref().map(|signer| {
        format!(
            ", signed by {}{}",
            one_line(&signer.name, 100),
            if signer.trusted {
                ""
            } else {
                " (not verified)"
            }
        )
    });
    format!(
        "from {}{when}{reason}{}",
        handoff.from,
        signer.unwrap_or_default()
    )
}

pub fn not_carried(handoff: &HandoffStatus) -> Vec<String> {
    super::handoff::not_carried(&handoff.withheld, handoff.left_behind.as_deref())
}
