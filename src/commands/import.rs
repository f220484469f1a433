//! `import`: finding and reading whatever holds a task: our packages and bundles, and other tools'
//! states.

use crate::error::{Context, Error, Result};
use crate::formats::{self, exported};
use crate::model::{TaskName, input, paths};
use crate::notice::Notice;
use crate::steps::{Refusal, Workspace, connecting, importing};
use crate::store::{connection, handoffs, layout, local, tasks};
use crate::transport::bundle::{self, ViaBundle};
use crate::transport::package::{self, Found, MANIFEST, REPLY, ViaPackage};
use crate::transport::{Received, Transport};
use serde::Serialize;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

#[derive(Default, Serialize)]
pub struct Import {
    pub imported: Vec<Imported>,
    /// Each names its source.
    pub failures: Vec<Error>,
}

#[derive(Serialize)]
pub struct Imported {
    pub source: String,
    pub format: String,
    pub task: TaskName,
    pub changed: bool,
    /// The task was purged, and stays so.
    pub purged: bool,
    /// `pickup` has work to restore.
    pub handoff_waits: bool,
    /// Parts of the source that fit no field, and are kept in the record of the import.
    pub other_fields: Vec<String>,
    /// Parts of the source that must not be stored.
    pub left_out: BTreeSet<String>,
}

#[derive(Default)]
struct Sources {
    packages: Vec<Found>,
    bundles: Vec<PathBuf>,
    foreign: Vec<PathBuf>,
}

/// Imports what is at `path`, or without one, all that can be found. One bad source does not stop
/// the others.
pub fn import(workspace: &Workspace, path: Option<&Path>) -> Result<Import> {
    let remote = connection::choose_remote(workspace.repo(), None)
        .ok()
        .flatten();
    let sources = match path {
        Some(path) => sources_at(workspace, path)?,
        None => Sources {
            packages: package::find_all(workspace.repo(), remote.as_deref(), true)?,
            ..sources_under(workspace, workspace.repo().workdir())?
        },
    };
    let name = &workspace.caller.task;
    // Each with its format, and what a failure of the whole is about.
    let mut transports: Vec<(Box<dyn Transport>, &str, String)> = vec![(
        Box::new(ViaPackage {
            packages: sources.packages,
            name: name.clone(),
        }),
        "package",
        paths::OUR_FOLDER.into(),
    )];
    for file in sources.bundles {
        let label = label(workspace, &file);
        transports.push((
            Box::new(ViaBundle {
                file,
                label: label.clone(),
                name: name.clone(),
            }),
            "bundle",
            label,
        ));
    }
    let mut outcomes: Vec<Result<Imported>> = Vec::new();
    for (transport, format, source) in transports {
        let received = transport.receive(workspace).unwrap_or_else(|error| {
            vec![Received {
                source,
                outcome: Err(error),
            }]
        });
        for Received { source, outcome } in received {
            outcomes.push(match outcome {
                Ok(arrived) => Ok(Imported {
                    purged: arrived.is_purged,
                    ..Imported::new(&source, format, arrived.task, arrived.changed)
                }),
                Err(error) => Err(error.about(source)),
            });
        }
    }
    for path in &sources.foreign {
        let label = label(workspace, path);
        outcomes.push(import_foreign(workspace, path, &label).map_err(|error| error.about(label)));
    }
    let mut import = Import::default();
    for outcome in outcomes {
        match outcome {
            Ok(imported) => import.imported.push(imported),
            Err(error) => import.failures.push(error),
        }
    }
    if import.imported.is_empty() && import.failures.len() < 2 {
        return Err(import
            .failures
            .pop()
            .unwrap_or_else(|| Refusal::NothingToImport.into()));
    }
    settle(workspace, &mut import.imported)?;
    Ok(import)
}

impl Imported {
    fn new(source: &str, format: &str, task: TaskName, changed: bool) -> Self {
        Self {
            source: source.into(),
            format: format.into(),
            task,
            changed,
            purged: false,
            handoff_waits: false,
            other_fields: Vec::new(),
            left_out: BTreeSet::new(),
        }
    }
}

/// Sees which handoffs wait, and makes a task current if just one open one came with news.
fn settle(workspace: &Workspace, imported: &mut [Imported]) -> Result<()> {
    let mut transaction = workspace.store.transaction_or_outbox()?;
    let view = &*transaction;
    let mut candidates = BTreeSet::new();
    let has_current = workspace
        .chosen_task(view)?
        .is_some_and(|task| task.checkpoint.is_open());
    for imported in imported {
        let Some(task) =
            tasks::read(view, &imported.task)?.filter(|task| task.checkpoint.is_open())
        else {
            continue;
        };
        let held = local::read(view)
            .held
            .remove(&task.name)
            .map(|held| held.handoffs)
            .unwrap_or_default();
        imported.handoff_waits = handoffs::waiting(view, &task)
            .iter()
            .any(|handoff| !held.contains(&handoff.id));
        if imported.changed || !has_current {
            candidates.insert(task.name);
        }
    }
    if candidates.len() == 1
        && let Some(only) = candidates.first()
    {
        local::set_current(&mut transaction, only)?;
        transaction.commit()?;
        connecting::register(workspace);
    }
    Ok(())
}

fn import_foreign(workspace: &Workspace, path: &Path, label: &str) -> Result<Imported> {
    if let Some(task) = exported_from(workspace, path) {
        return Ok(Imported::new(label, "markdown", task, false));
    }
    let foreign = workspace.screened(&formats::read(path)?)?;
    let (task, changed) = importing::take_in_foreign(workspace, &foreign)?;
    Ok(Imported {
        other_fields: foreign.rest.keys().cloned().collect(),
        left_out: foreign.left_out,
        ..Imported::new(label, &foreign.tool, task, changed)
    })
}

/// The task here that this file is an export of. It would come back with its verdicts as part of
/// its text.
fn exported_from(workspace: &Workspace, path: &Path) -> Option<TaskName> {
    let exported = exported::parse(input::text(&formats::read_file(path).ok()?).ok()?)?;
    let task = tasks::read(&workspace.store.view(), &exported.task.parse().ok()?).ok()??;
    if exported.is_edited || !exported.kept.is_empty() {
        workspace.notice(Notice::ExportNotRead {
            source: label(workspace, path),
            task: task.name.clone(),
        });
    }
    Some(task.name)
}

fn label(workspace: &Workspace, path: &Path) -> String {
    path.strip_prefix(workspace.repo().workdir())
        .unwrap_or(path)
        .display()
        .to_string()
}

/// The path is one that the user gave, so if it is a symlink, they mean what it points to.
fn sources_at(workspace: &Workspace, typed: &Path) -> Result<Sources> {
    let path = workspace
        .caller
        .folder
        .join(typed)
        .canonicalize()
        .context(format_args!("read {}", typed.display()))?;
    let repo = workspace.repo();
    let ours = [
        MANIFEST,
        layout::HANDOFF_FILE,
        layout::CHECKPOINT_FILE,
        REPLY,
    ];
    let is_file_of_package = ours.iter().any(|name| path.ends_with(name));
    let folder = if is_file_of_package {
        path.parent().unwrap_or(&path)
    } else {
        &path
    };
    // Other projects have a manifest too.
    let is_package = |found: &Found| {
        folder.join(layout::CHECKPOINT_FILE).exists() || found.manifest(repo).is_ok()
    };
    if let Some(package) =
        package::find_in(repo, folder, label(workspace, folder))?.filter(is_package)
    {
        return Ok(Sources {
            packages: vec![package],
            ..Sources::default()
        });
    }
    if bundle::is_bundle_file(&path) {
        return Ok(Sources {
            bundles: vec![path],
            ..Sources::default()
        });
    }
    if !path.is_dir() || formats::is_state_folder(&path) {
        return Ok(Sources {
            foreign: vec![path],
            ..Sources::default()
        });
    }
    let mut sources = sources_under(workspace, &path)?;
    // A folder such as `.handoff` is on the way to a state, and not the top of a project.
    for top in path.ancestors().skip(1).take(2) {
        sources.foreign.extend(
            formats::discover(top)
                .into_iter()
                .filter(|found| found.starts_with(&path)),
        );
    }
    sources.packages.extend(
        package::find_under(repo, &path)?
            .into_iter()
            .filter(|found| found.manifest(repo).is_ok()),
    );
    Ok(sources)
}

/// What is in the usual places under a project's top folder.
fn sources_under(workspace: &Workspace, top: &Path) -> Result<Sources> {
    let ours = top.join(paths::OUR_FOLDER);
    let mut bundles = [formats::children(top), formats::children(&ours)].concat();
    bundles.retain(|path| {
        path.extension().is_some_and(|end| end == "bundle") && bundle::holds_task(path)
    });
    Ok(Sources {
        packages: package::find_under(workspace.repo(), &ours)?,
        bundles,
        foreign: formats::discover(top),
    })
}
