//! When a claim's holder was last active, and so whether the claim has lapsed.

use super::{Claim, HOLDER_TRAILER, Holder};
use crate::error::Result;
use crate::git::Repo;
use crate::model::ToolName;
use crate::store::tasks::{self, Task};
use crate::store::{StoreError, now};
use std::collections::BTreeMap;

const SETTING: &str = "continuity.claimTimeout";
const DEFAULT_TIMEOUT: u32 = 2 * 3600;
/// No fetched claim holds for longer than this without activity, whatever it says.
const LONGEST_TIMEOUT: u32 = 30 * 86_400;
/// A time further ahead than this is not believed, or it would keep a claim alive for ever.
const CLOCK_SKEW: i64 = 86_400;
/// Checkpoints searched for activity, which keeps this quick however long the history.
const REACH: usize = 1000;
/// Past this many, a checkpoint older than a claim ends the search for it. Merged work makes time
/// run out of order.
const LEAST_REACH: usize = 50;

pub struct Activity {
    now: i64,
    /// This clone's own setting, if it has one.
    longest: Option<u32>,
    /// The time of the latest checkpoint that each tool wrote in each worktree.
    checkpoints: BTreeMap<Holder, BTreeMap<ToolName, i64>>,
}

impl Activity {
    /// In seconds since 1970. Absent if no time of the claim can be believed.
    pub fn last(&self, claim: &Claim) -> Option<i64> {
        let by_tool = self.checkpoints.get(&claim.holder).into_iter().flatten();
        let written = by_tool
            .filter(|(tool, _)| claim.is_of(&claim.holder, tool))
            .map(|(_, time)| *time);
        written
            .chain([claim.renewed])
            .filter(|time| *time <= self.now + CLOCK_SKEW)
            .max()
    }

    pub fn has_lapsed(&self, claim: &Claim) -> bool {
        let timeout = claim.timeout.min(self.longest.unwrap_or(LONGEST_TIMEOUT));
        self.last(claim)
            .is_none_or(|last| self.now.saturating_sub(last) >= timeout.into())
    }
}

impl Claim {
    /// Whether it belongs to this tool in this worktree. Two agents in one worktree are rivals, but
    /// a person at the terminal and the agent that they run there stand for each other.
    pub fn is_of(&self, holder: &Holder, tool: &ToolName) -> bool {
        self.holder == *holder
            && (self.tool == *tool || [&self.tool, tool].contains(&&ToolName::default()))
    }
}

fn configured_timeout(repo: &Repo) -> Result<Option<u32>> {
    let seconds = repo
        .config
        .number(SETTING)
        .map_err(StoreError::BadClaimTimeout)?;
    Ok(seconds.map(|seconds| {
        u32::try_from(seconds)
            .unwrap_or(u32::MAX)
            .clamp(1, LONGEST_TIMEOUT)
    }))
}

/// The timeout that new claims carry, in seconds.
pub fn timeout(repo: &Repo) -> Result<u32> {
    Ok(configured_timeout(repo)?.unwrap_or(DEFAULT_TIMEOUT))
}

/// Searches the task's history only until each of `claims` has been found in it.
pub(super) fn activity<'c>(
    repo: &Repo,
    task: &Task,
    claims: impl Iterator<Item = &'c Claim>,
) -> Activity {
    let mut sought: Vec<&Claim> = claims.collect();
    let mut checkpoints: BTreeMap<Holder, BTreeMap<ToolName, i64>> = BTreeMap::new();
    let mut history = tasks::history(repo, task).take(REACH).enumerate();
    while !sought.is_empty()
        && let Some((depth, record)) = history.next()
    {
        sought.retain(|claim| depth < LEAST_REACH || record.commit.time > claim.renewed);
        let holder = record
            .commit
            .trailers(HOLDER_TRAILER)
            .next()
            .map(|text| Holder::try_from(text.to_owned()));
        if let (Some(Ok(holder)), Some(tool)) = (holder, record.tool()) {
            sought.retain(|claim| !claim.is_of(&holder, &tool));
            checkpoints
                .entry(holder)
                .or_default()
                .entry(tool)
                .or_insert(record.commit.time);
        }
    }
    Activity {
        now: now(),
        longest: configured_timeout(repo).ok().flatten(),
        checkpoints,
    }
}
