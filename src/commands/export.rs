//! `export`: writing a task as a package, a bundle or a Markdown file.

use crate::error::Result;
use crate::files::{self, Durability};
use crate::formats::{self, exported};
use crate::model::entries::Withheld;
use crate::model::{TaskName, input};
use crate::notice::Notice;
use crate::steps::Workspace;
use crate::steps::handing_off::{self, Audience, Request};
use crate::store::observe::{self, is_in_scope};
use crate::store::tasks::Task;
use crate::store::{StoreError, View, handoffs, local};
use crate::transport::bundle::ViaBundle;
use crate::transport::package::{Package, ViaPackage};
use crate::transport::{self, Transport};
use crate::views::brief::Brief;
use serde::Serialize;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

#[derive(Serialize)]
pub struct Bundled {
    pub task: TaskName,
    pub checkpoint_id: String,
    pub file: PathBuf,
    /// The uncommitted files that it carries.
    pub files: BTreeSet<String>,
    pub withheld: Vec<Withheld>,
    /// The remote whose commits it builds on and leaves out.
    pub builds_on: Option<String>,
}

#[derive(Serialize)]
pub struct Written {
    pub task: TaskName,
    pub checkpoint_id: String,
    pub file: PathBuf,
    pub changed: bool,
}

pub fn export_package(workspace: &Workspace) -> Result<Package> {
    let task = workspace.task(&workspace.store.view())?;
    write(workspace, &ViaPackage::default(), task.name).map(Package::from)
}

pub fn export_bundle(workspace: &Workspace, file: &Path) -> Result<Bundled> {
    let view = &workspace.store.view();
    let task = workspace.task(view)?;
    let via = ViaBundle {
        file: file.into(),
        label: file.display().to_string(),
        name: None,
    };
    via.require_replaceable()?;
    let withheld = hand_off_work(workspace, view, &task, file)?;
    let written = write(workspace, &via, task.name)?;
    Ok(Bundled {
        task: written.task,
        checkpoint_id: written.checkpoint_id,
        file: via.file,
        files: written.files.unwrap_or_default(),
        withheld,
        builds_on: written.builds_on,
    })
}

fn write(
    workspace: &Workspace,
    transport: &dyn Transport,
    task: TaskName,
) -> Result<transport::Written> {
    let mut delivery = transport.send(workspace, std::slice::from_ref(&task))?;
    delivery
        .written
        .pop()
        .ok_or_else(|| StoreError::NoSuchTask(task).into())
}

/// Records a handoff of this worktree's files, unless they are not this task's, or its work waits
/// elsewhere.
fn hand_off_work(
    workspace: &Workspace,
    view: &View<'_>,
    task: &Task,
    file: &Path,
) -> Result<Vec<Withheld>> {
    let mut state = local::read(view);
    let held = state
        .held
        .remove(&task.name)
        .map(|held| held.handoffs)
        .unwrap_or_default();
    let waiting = handoffs::waiting(view, task);
    let own = waiting.iter().find(|handoff| held.contains(&handoff.id));
    let is_worked_on_here =
        workspace.caller.task.is_none() || state.current.as_ref() == Some(&task.name);
    if !task.checkpoint.is_open() || !is_worked_on_here || (own.is_none() && !waiting.is_empty()) {
        return Ok(Vec::new());
    }
    // An earlier bundle in the worktree would otherwise be carried inside this one.
    let inside = workspace
        .repo()
        .worktree()
        .relative(&workspace.caller.folder, &file.to_string_lossy())
        .is_ok();
    let earlier = if inside { files::read(file)? } else { None };
    if earlier.is_some() {
        files::remove(file)?;
    }
    let request = Request {
        reason: own.and_then(|handoff| handoff.reason.clone()),
        to: own.and_then(|handoff| handoff.to.clone()),
        audience: Audience::File,
        ..Request::default()
    };
    let packed = handing_off::pack(workspace, view, &request);
    if let Some(bytes) = earlier {
        files::write(file, &bytes, files::PLAIN, Durability::Flushed)?;
    }
    let packed = packed?;
    if !packed.snapshot.paths().is_empty() || !waiting.is_empty() {
        handing_off::commit(workspace, &request, &packed)?;
    }
    Ok(packed.withheld)
}

pub fn export_markdown(workspace: &Workspace, file: &Path) -> Result<Written> {
    let view = &workspace.store.view();
    let task = workspace.task(view)?;
    let inside = workspace
        .repo()
        .worktree()
        .relative(&workspace.caller.folder, &file.to_string_lossy())
        .ok();
    let mut observed = observe::observe(workspace.repo(), &task.checkpoint)?;
    // Writing the file must not change what it says, so it counts neither against evidence nor
    // against the phase.
    observed.drift.retain(|_, paths| {
        let is_unnamed = paths.is_empty();
        paths.retain(|path| Some(path) != inside.as_ref());
        is_unnamed || !paths.is_empty()
    });
    let brief = Brief {
        phase: task.checkpoint.phase,
        ..Brief::new(Some(&task.name), &task.id, &task.checkpoint, &observed)
    };
    let present = if file.symlink_metadata().is_ok() {
        formats::read_file(file)?
    } else {
        Vec::new()
    };
    let content = input::text(&present)
        .and_then(|present| exported::update(present, &task.name, &brief))
        .map_err(|error| error.about(file.display()))?;
    let changed = content.as_bytes() != present;
    if changed {
        files::write(file, content.as_bytes(), files::PLAIN, Durability::Flushed)?;
        if task.checkpoint.runs().next().is_some()
            && inside.is_some_and(|path| is_in_scope(path.as_bytes(), &Default::default()))
        {
            workspace.notice(Notice::ExportMakesChecksStale);
        }
    }
    Ok(Written {
        task: task.name,
        checkpoint_id: task.id,
        file: file.into(),
        changed,
    })
}
