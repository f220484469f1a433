//! The commits that a snapshot would take to the remote, and whether they may go.
//!
//! A snapshot takes all its ancestors along, even one whose secret a later commit deleted. What the
//! remote has is known from remote-tracking refs. But those outlive a branch that was deleted
//! because of a secret, and a change of address, and a bare clone has none. Where that could
//! matter, the remote is asked.

use crate::error::Result;
use crate::git::{ObjectId, Repo};
use crate::model::entries::Withheld;
use crate::model::screen::Screen;
use crate::model::{canonical, limits};
use crate::plan::carry::PathSet;
use crate::store::snapshot::Screening;
use crate::store::{connection, contact};
use std::collections::{BTreeMap, HashSet};

/// Commits of a pushed side branch that are screened all the same.
const DOUBTED_COMMITS: usize = 100;

pub struct Ancestry {
    /// Newest first.
    pub unpushed: Vec<ObjectId>,
    /// Why none of them may go.
    pub objection: Option<Withheld>,
}

/// The commits that `tips` reach and that, as last fetched, are not published.
pub fn unpushed(repo: &Repo, remote: Option<&str>, tips: &[ObjectId]) -> Result<Vec<ObjectId>> {
    let mut published = upstream_tips(repo, remote)?;
    published.extend(branches_of(repo, remote)?.into_values());
    repo.commits.beyond(tips, &published)
}

pub fn branches_of(repo: &Repo, remote: Option<&str>) -> Result<BTreeMap<String, ObjectId>> {
    match remote {
        Some(remote) => repo.refs.under(&format!("refs/remotes/{remote}/")),
        None => Ok(BTreeMap::new()),
    }
}

fn default_tips(repo: &Repo, remote: &str) -> Result<Vec<ObjectId>> {
    let tip = |branch: String| {
        repo.refs
            .read(&format!("refs/remotes/{remote}/{branch}"))
            .transpose()
    };
    repo.default_branches(Some(remote))?
        .into_iter()
        .filter_map(tip)
        .collect()
}

/// If `remote` is a fork, the default branch of the project that it was forked from. Those commits
/// are not the user's, and the user's own `git push` takes them to the fork too.
fn upstream_tips(repo: &Repo, remote: Option<&str>) -> Result<Vec<ObjectId>> {
    let Some(remote) = remote else {
        return Ok(Vec::new());
    };
    let config = &repo.config;
    let branch = repo.refs.head()?.branch.unwrap_or_default();
    let pushed_to = config
        .text(&format!("branch.{branch}.pushRemote"))
        .or_else(|| config.text("remote.pushDefault"));
    let mut upstreams = vec!["upstream".to_owned()];
    if pushed_to.as_deref() == Some(remote) {
        upstreams.push(
            config
                .text(&format!("branch.{branch}.remote"))
                .unwrap_or_else(|| "origin".into()),
        );
    }
    let mut tips = Vec::new();
    for upstream in upstreams
        .iter()
        .filter(|name| *name != remote && config.remote_names().contains(*name))
    {
        tips.extend(default_tips(repo, upstream)?);
    }
    Ok(tips)
}

/// This may open a connection.
pub fn examine(
    screening: &Screening<'_>,
    remote: Option<&str>,
    tips: &[ObjectId],
) -> Result<Ancestry> {
    let repo = screening.repo;
    let unpushed = unpushed(repo, remote, tips)?;
    let Some(remote) = remote else {
        return Ok(Ancestry {
            objection: first_objection(screening, &unpushed)?,
            unpushed,
        });
    };
    let address = contact::address_of(repo, remote);
    let has_moved = contact::read(repo)
        .address
        .is_some_and(|known| Some(known) != address);
    let is_tracked = connection::takes_refspecs(repo, remote);
    let mut objection = None;
    if is_tracked {
        objection = first_objection(
            screening,
            &[
                unpushed.as_slice(),
                &doubted(repo, remote, tips, &unpushed)?,
            ]
            .concat(),
        )?;
        if objection.is_none() && !has_moved {
            return Ok(Ancestry {
                unpushed,
                objection,
            });
        }
    }

    tracing::debug!(
        has_moved,
        is_tracked,
        objects = objection.is_some(),
        "asking the remote what it has"
    );
    let Ok(lacking) = ask_what_it_lacks(repo, remote, tips) else {
        if objection.is_none() {
            objection = first_objection(screening, &repo.commits.beyond(tips, &[])?)?;
        }
        return Ok(Ancestry {
            unpushed,
            objection,
        });
    };
    if has_moved
        && lacking
            .iter()
            .collect::<HashSet<_>>()
            .is_subset(&unpushed.iter().collect())
    {
        contact::note(repo, |contact| contact.address = address);
    }
    let objection = first_objection(screening, &lacking)?;
    let unpushed = if !is_tracked || lacking.len() > unpushed.len() {
        lacking
    } else {
        unpushed
    };
    Ok(Ancestry {
        unpushed,
        objection,
    })
}

/// The latest commits that the remote is believed to have only on a branch that may be gone.
fn doubted(
    repo: &Repo,
    remote: &str,
    tips: &[ObjectId],
    unpushed: &[ObjectId],
) -> Result<Vec<ObjectId>> {
    let mut lasting = default_tips(repo, remote)?;
    if lasting.is_empty() {
        return Ok(Vec::new());
    }
    lasting.extend(upstream_tips(repo, Some(remote))?);
    let unpushed: HashSet<_> = unpushed.iter().collect();
    let commits = repo.commits.beyond(tips, &lasting)?.into_iter();
    Ok(commits
        .filter(|id| !unpushed.contains(id))
        .take(DOUBTED_COMMITS)
        .collect())
}

fn ask_what_it_lacks(repo: &Repo, name: &str, tips: &[ObjectId]) -> Result<Vec<ObjectId>> {
    let remote = repo.remote(name)?;
    let advertised = remote.list()?;
    let mut there = upstream_tips(repo, Some(name))?;
    there.extend(advertised.values());
    let lacking = repo.commits.beyond(tips, &there)?;
    // A branch that has moved on is at a commit that we cannot walk from until it is fetched.
    let mut branches = repo.default_branches(Some(name))?;
    branches.extend(repo.refs.head()?.branch);
    let is_unknown = |name: &String| {
        advertised
            .get(name)
            .is_some_and(|id| !repo.objects.has(*id))
    };
    let unknown: Vec<String> = branches
        .iter()
        .map(|branch| format!("refs/heads/{branch}"))
        .filter(is_unknown)
        .collect();
    if lacking.is_empty() || unknown.is_empty() || remote.fetch(&unknown, false).is_err() {
        return Ok(lacking);
    }
    repo.commits.beyond(tips, &there)
}

fn first_objection(screening: &Screening<'_>, commits: &[ObjectId]) -> Result<Option<Withheld>> {
    if commits.len() > limits::UNPUSHED_COMMITS {
        let limit = limits::UNPUSHED_COMMITS;
        let reason = format!(
            "has more than the limit of {limit} commits that the remote is not known to have; \
             fetch or push it"
        );
        return Ok(Some(Withheld {
            path: "the branch".into(),
            reason,
        }));
    }
    for id in commits.iter().rev() {
        let name = id.to_string();
        if screening
            .allowed
            .0
            .iter()
            .any(|allowed| allowed.len() >= 7 && name.as_bytes().starts_with(allowed))
        {
            continue;
        }
        // A commit that is past a limit keeps the snapshot back, and not the checkpoint.
        let found = screening.secret_in_commit(*id).unwrap_or_else(|error| {
            Some(
                screening
                    .screen
                    .text(&format!("cannot be screened: {error}"))
                    .text,
            )
        });
        if let Some(reason) = found {
            return Ok(Some(Withheld {
                path: format!("commit {}", canonical::abbreviate(&name)),
                reason,
            }));
        }
    }
    Ok(None)
}

/// The first commit with a secret among those that `tip` would take to the remote.
pub fn secret_behind(repo: &Repo, tip: ObjectId, remote: Option<&str>) -> Result<Option<Withheld>> {
    let screening = Screening {
        repo,
        allowed: &PathSet::default(),
        screen: &Screen::default(),
    };
    Ok(examine(&screening, remote, &[tip])?.objection)
}
