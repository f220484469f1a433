//! Whether hosts really run the hooks. Settings cannot show that; only receipts can.

use super::{Examination, Finding, State};
use crate::hosts::table::Host;
use crate::steps::Workspace;
use crate::steps::agents::activity::Activity;
use crate::steps::agents::receipts::{self, LiveReceipt};
use crate::store::now;
use crate::views::words::age;

/// In seconds.
const FRESH_FOR: i64 = 24 * 3600;

pub fn examine(workspace: &Workspace, hosts: &[Host], examination: &Examination) -> Vec<Finding> {
    let mut receipts = receipts::read(workspace);
    receipts.retain(|receipt| {
        examination.hosts.is_empty() || examination.hosts.contains(&receipt.host)
    });
    if let Some(wanted) = &examination.session {
        return vec![
            match receipts.iter().rfind(|receipt| receipt.receipt == *wanted) {
                Some(receipt) => State::Pass.of("session", describe(receipt)),
                None => State::Fail
                    .of(
                        "session",
                        "no session with that receipt started in this worktree",
                    )
                    .fix("`git continuity lineage status` shows receipts"),
            },
        ];
    }
    let is_fresh =
        |receipt: &LiveReceipt| (0..=FRESH_FOR).contains(&now().saturating_sub(receipt.time));
    // Few people use every host that is installed. Unless hosts were named, one live host is
    // enough.
    let is_each_required = !examination.hosts.is_empty()
        || !receipts
            .iter()
            .any(|receipt| hosts.contains(&receipt.host) && is_fresh(receipt));
    let examine = |host: &Host| {
        let name = format!("{host} session");
        let detail = match receipts.iter().rfind(|receipt| receipt.host == *host) {
            _ if host.profile().hooks.is_none() => {
                return State::Unsupported.of(name, "it has no hooks");
            }
            Some(receipt) if is_fresh(receipt) => return State::Pass.of(name, describe(receipt)),
            Some(receipt) => format!("none in 24 hours; the last {}", describe(receipt)),
            None => "none has started here".into(),
        };
        State::Unknown
            .of(name, detail)
            .fix(format!(
                "start {} here and send a prompt",
                host.profile().title
            ))
            .required_if(is_each_required)
    };
    let problem = Activity::read(workspace).problem.map(|problem| {
        State::Warn
            .of("last hook", problem)
            .fix("remove the cause; the next turn clears this")
    });
    match hosts {
        [] => vec![State::Unsupported.of("sessions", "no agent has our hooks")],
        _ => hosts.iter().map(examine).chain(problem).collect(),
    }
}

fn describe(receipt: &LiveReceipt) -> String {
    format!("started {}, receipt {}", age(receipt.time), receipt.receipt)
}
