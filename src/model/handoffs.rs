//! Which handoffs wait, and which build on which.
//!
//! Handoffs form a graph through `supersedes`, as commits do through their parents. The latest ones
//! are its tips.

use super::entries::Handoff;
use super::{Checkpoint, EntryId, limits};
use std::collections::{BTreeMap, BTreeSet};

impl Handoff {
    /// Whether its edits are meant for other clones, and still kept.
    pub fn is_offered(&self) -> bool {
        !self.local && !self.expired
    }
}

impl Checkpoint {
    pub fn handoff(&self, id: &EntryId) -> Option<&Handoff> {
        self.handoffs.iter().find(|handoff| handoff.id == *id)
    }

    /// The handoffs that no other supersedes, oldest first. There are several when clones handed
    /// off concurrently.
    pub fn latest_handoffs(&self) -> Vec<&Handoff> {
        let superseded: BTreeSet<&EntryId> = self
            .handoffs
            .iter()
            .flat_map(|handoff| &handoff.supersedes)
            .collect();
        self.handoffs
            .iter()
            .filter(|handoff| !superseded.contains(&handoff.id))
            .collect()
    }

    /// The handoff that the work last came through: the one reviewed, or else the newest.
    pub fn latest_transfer(&self) -> Option<EntryId> {
        let reviewed = self
            .review
            .as_ref()
            .and_then(|review| review.handoff.clone());
        reviewed.or_else(|| {
            self.latest_handoffs()
                .last()
                .map(|handoff| handoff.id.clone())
        })
    }

    /// The handoffs whose edits someone elsewhere may still want, oldest first.
    pub fn live_handoffs(&self) -> Vec<&Handoff> {
        let mut latest = self.latest_handoffs();
        latest.retain(|handoff| self.is_open() && handoff.is_offered());
        latest
    }

    /// The handoffs that wait as far as the checkpoint knows. Only git can tell that a branch
    /// already contains one.
    pub fn waiting_handoffs(&self) -> Vec<&Handoff> {
        let mut latest = self.latest_handoffs();
        latest.retain(|handoff| self.is_open() && handoff.taken_by.is_empty() && !handoff.expired);
        latest
    }

    /// The handoffs that `handoff` builds on, directly or not. The walk stops at a handoff without
    /// a snapshot, because that one did not carry the work of its own predecessors.
    pub fn predecessors<'a>(&'a self, handoff: &'a Handoff) -> Vec<&'a Handoff> {
        let mut found: Vec<&Handoff> = Vec::new();
        let mut unvisited: Vec<&EntryId> = handoff.supersedes.iter().collect();
        let mut unseen: BTreeMap<_, _> = self
            .handoffs
            .iter()
            .map(|handoff| (&handoff.id, handoff))
            .collect();
        while let Some(id) = unvisited.pop() {
            if let Some(earlier) = unseen.remove(id) {
                if earlier.snapshot.is_some() {
                    unvisited.extend(&earlier.supersedes);
                }
                found.push(earlier);
            }
        }
        found
    }

    /// Drops the oldest superseded handoffs, so that a checkpoint does not grow with its history.
    pub fn forget_old_handoffs(&mut self) {
        let latest: BTreeSet<EntryId> = self
            .latest_handoffs()
            .iter()
            .map(|handoff| handoff.id.clone())
            .collect();
        let mut listed: BTreeSet<EntryId> = self
            .handoffs
            .iter()
            .map(|handoff| handoff.id.clone())
            .collect();
        self.handoffs.retain(|handoff| {
            // One that supersedes a handoff still listed must stay, or that one would wait again.
            let is_needed =
                latest.contains(&handoff.id) || !handoff.supersedes.is_disjoint(&listed);
            let stays = is_needed || listed.len() <= limits::PAST_HANDOFFS + latest.len();
            if !stays {
                listed.remove(&handoff.id);
            }
            stays
        });
    }
}
