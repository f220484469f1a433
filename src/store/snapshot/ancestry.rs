//! The commits that a snapshot would take to the remote, and whether they may go.
//!
//! What the remote has is known from remote-tracking refs, which outlive a branch that was deleted because of a
//! secret, and a change of address. Where either could matter, the remote is asked.

use super::Screening;
use crate::error::Result;
use crate::git::ObjectId;
use crate::model::entries::Withheld;
use crate::model::{canonical, limits};
use crate::store::{Store, layout};

/// Commits of a pushed side branch that are screened all the same.
const DOUBTED_COMMITS: usize = 100;

pub struct Ancestry {
    /// Newest first.
    pub unpushed: Vec<ObjectId>,
    /// Why none of them may go.
    pub objection: Option<Withheld>,
}

impl Store {
    /// The commits that `tips` reach and no branch of the remote, as last fetched, does.
    pub fn unpushed_commits(
        &self,
        remote: Option<&str>,
        tips: &[ObjectId],
    ) -> Result<Vec<ObjectId>> {
        self.repo.commits_beyond(
            tips,
            &self
                .remote_branches(remote)?
                .into_values()
                .collect::<Vec<_>>(),
        )
    }

    fn remote_branches(
        &self,
        remote: Option<&str>,
    ) -> Result<std::collections::BTreeMap<String, ObjectId>> {
        Ok(remote
            .map(|remote| self.repo.refs_under(&format!("refs/remotes/{remote}/")))
            .transpose()?
            .unwrap_or_default())
    }

    /// A digest of the remote's address, which may hold a password.
    pub(in crate::store) fn address_of(&self, remote: &str) -> Option<String> {
        self.repo
            .push_url(remote)
            .ok()
            .map(|url| canonical::short_digest(&url))
    }
}

impl Screening<'_> {
    /// A snapshot takes all its ancestors along, even one whose secret a later commit deleted.
    pub fn ancestry(&self, remote: Option<&str>, tips: &[ObjectId]) -> Result<Ancestry> {
        let store = self.store;
        let repo = &self.store.repo;
        let branches = store.remote_branches(remote)?;
        let unpushed =
            repo.commits_beyond(tips, &branches.values().copied().collect::<Vec<_>>())?;
        let Some(remote) = remote else {
            return Ok(Ancestry {
                objection: self.first_objection(&unpushed)?,
                unpushed,
            });
        };

        let has_moved = store
            .contact()
            .address
            .is_some_and(|known| Some(known) != store.address_of(remote));
        let default = store.default_branches(Some(remote))?;
        let lasting: Vec<ObjectId> = default
            .iter()
            .filter_map(|name| branches.get(name).copied())
            .collect();
        let mut doubted = if lasting.is_empty() {
            unpushed.clone()
        } else {
            repo.commits_beyond(tips, &lasting)?
        };
        doubted.retain(|id| unpushed.len() < limits::UNPUSHED_COMMITS && !unpushed.contains(id));
        doubted.truncate(DOUBTED_COMMITS);
        let objection = self.first_objection(&[unpushed.as_slice(), &doubted].concat())?;
        let is_settled = match &objection {
            None => !has_moved,
            // Asking can only clear a commit that the remote is believed to have, on a branch or under a snapshot.
            Some(_) => {
                doubted.is_empty()
                    && repo
                        .refs_under(&layout::fetched(layout::SNAPSHOTS))?
                        .is_empty()
            }
        };
        if is_settled {
            return Ok(Ancestry {
                unpushed,
                objection,
            });
        }
        let advertised = repo
            .patience()
            .and_then(|patience| repo.list_remote(remote, patience));
        let Ok(advertised) = advertised else {
            let everything = if has_moved {
                repo.commits_beyond(tips, &[])?
            } else {
                Vec::new()
            };
            return Ok(Ancestry {
                objection: objection.or(self.first_objection(&everything)?),
                unpushed,
            });
        };
        // A branch that has moved on since the last fetch is at a commit that we cannot walk from.
        let mut there: Vec<ObjectId> = advertised.values().copied().collect();
        let has_advanced = |name: &String| {
            !has_moved
                && advertised
                    .get(&format!("refs/heads/{name}"))
                    .is_some_and(|id| !repo.has_object(*id))
        };
        there.extend(
            branches
                .iter()
                .filter(|(name, _)| has_advanced(name) && default.contains(name))
                .map(|(_, id)| *id),
        );
        let lacking = repo.commits_beyond(tips, &there)?;
        if has_moved && lacking.iter().all(|id| unpushed.contains(id)) {
            store.note_contact(|contact| contact.address = store.address_of(remote));
        }
        Ok(Ancestry {
            objection: self.first_objection(&lacking)?,
            unpushed: if lacking.len() > unpushed.len() {
                lacking
            } else {
                unpushed
            },
        })
    }

    fn first_objection(&self, commits: &[ObjectId]) -> Result<Option<Withheld>> {
        if commits.len() > limits::UNPUSHED_COMMITS {
            let limit = limits::UNPUSHED_COMMITS;
            let reason = format!(
                "has more than the limit of {limit} commits that the remote is not known to have; fetch or push it"
            );
            return Ok(Some(Withheld {
                path: "the branch".into(),
                reason,
            }));
        }
        for id in commits.iter().rev() {
            let name = id.to_string();
            if self
                .allowed
                .iter()
                .any(|allowed| allowed.len() >= 7 && name.as_bytes().starts_with(allowed))
            {
                continue;
            }
            if let Some(reason) = self.secret_in_commit(*id)? {
                return Ok(Some(Withheld {
                    path: format!("commit {}", canonical::abbreviate(&name)),
                    reason,
                }));
            }
        }
        Ok(None)
    }
}
