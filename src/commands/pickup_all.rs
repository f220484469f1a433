//! `pickup --all`: what is open under this folder, as the remotes have it now. It restores nothing.

use crate::error::Result;
use crate::notice::Notice;
use crate::steps::survey::Survey;
use crate::steps::{Caller, Workspace, importing};
use crate::store::connection;
use crate::transport::Transport;
use crate::transport::remote::ViaRemote;
use crate::views::overview::{CheckoutLine, Overview, Problem};
use serde::Serialize;

#[derive(Serialize)]
pub struct Agenda {
    #[serde(flatten)]
    pub overview: Overview,
    #[serde(skip)]
    pub notices: Vec<Notice>,
}

pub fn pickup_all(caller: &Caller) -> Result<Agenda> {
    let mut survey = Survey::of(caller)?;
    for first in survey
        .clones
        .iter()
        .filter_map(|worktrees| worktrees.first())
    {
        survey.problems.extend(
            catch_up(first)
                .err()
                .map(|error| Problem::new(first.repo().workdir(), error)),
        );
    }
    let mut overview = survey.overview();
    overview.checkouts.retain(CheckoutLine::is_local_only);
    Ok(Agenda {
        overview,
        notices: survey.take_notices(),
    })
}

/// Fetches our refs alone. The branches of a repository that merely lies here are not ours to move.
fn catch_up(workspace: &Workspace) -> Result<()> {
    let remote = connection::choose_remote(workspace.repo(), None)?;
    if let Some(remote) = &remote
        && let Err(problem) = ViaRemote::new(workspace.repo(), remote)?.receive(workspace)
    {
        workspace.notice(Notice::UsingEarlierFetch(problem));
    }
    workspace.store.rehearse();
    importing::take_in_packages(workspace, remote.as_deref())
}
