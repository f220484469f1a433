//! Whether git and each host are set up as this version would set them up.

use super::{FIX, Finding, State, setups_of};
use crate::error::Result;
use crate::hosts::app_server::{self, CodexView};
use crate::hosts::setup::{Level, PartState, find_program};
use crate::hosts::table::Host;
use crate::steps::Workspace;
use crate::steps::agents::setup::{Setup, sites};
use crate::steps::connecting::silent_hooks;
use crate::store::{connection, git_hooks};

pub fn examine(workspace: &Workspace, hosts: &[Host]) -> Vec<Finding> {
    let mut findings = vec![program(), refspecs(workspace), git_hooks(workspace)];
    if hosts.is_empty() {
        findings.push(
            State::Warn
                .of("agents", "no agent has our hooks")
                .fix("git continuity install"),
        );
    }
    for &host in hosts {
        for setup in setups_of(workspace, host) {
            let name = if setup.site.level == Level::User {
                format!("{host} user files")
            } else {
                format!("{host} files")
            };
            findings.push(files(&setup, host, &name).unwrap_or_else(|error| {
                State::Fail.because(&name, error, "make that a readable file")
            }));
        }
        let copies = sites(workspace).into_iter().flat_map(|site| {
            site.skill_copies(host)
                .into_iter()
                .map(move |copy| site.show(&copy))
        });
        findings.extend(doubled(
            format!("{host} skill"),
            &copies.collect::<Vec<_>>(),
        ));
    }
    if hosts.contains(&Host::Codex) {
        findings.extend(codex(workspace));
    }
    findings
}

fn program() -> Finding {
    match find_program("git-continuity") {
        Some(_) => State::Pass.of("program", "git-continuity is on PATH"),
        None => State::Fail
            .of(
                "program",
                "git-continuity is not on PATH, so agents' hooks do nothing",
            )
            .fix("add its folder to PATH"),
    }
}

fn refspecs(workspace: &Workspace) -> Finding {
    const NAME: &str = "refspecs";
    let repo = workspace.repo();
    match connection::choose_remote(workspace.repo(), None) {
        Ok(Some(remote))
            if connection::remote(workspace.repo()).is_some()
                && connection::has_refspecs(repo, &remote) =>
        {
            State::Pass.of(NAME, format!("git fetch brings checkpoints from {remote}"))
        }
        Ok(Some(remote)) if !connection::takes_refspecs(repo, &remote) => State::Unsupported.of(
            NAME,
            format!("{remote} has no fetch refspec, so only pickup and sync fetch checkpoints"),
        ),
        Ok(Some(remote)) => State::Fail
            .of(
                NAME,
                format!("git fetch does not bring checkpoints from {remote}"),
            )
            .fix(FIX),
        Ok(None) => State::Unsupported.of(NAME, "this clone has no remote"),
        Err(error) => State::Fail.because(NAME, error, FIX),
    }
}

fn git_hooks(workspace: &Workspace) -> Finding {
    const NAME: &str = "git hooks";
    let silent = silent_hooks(workspace);
    if silent.is_empty() {
        return State::Pass.of(NAME, "git runs ours");
    }
    let detail = format!("git does not run our {}", silent.join(", "));
    if !git_hooks::are_files_managed(workspace.repo()) {
        return State::Fail.of(NAME, detail).fix(FIX);
    }
    let lines: Vec<String> = silent
        .iter()
        .map(|hook| format!("add to {hook}: {}", git_hooks::manual_line(hook)))
        .collect();
    State::Fail
        .of(
            NAME,
            format!("{detail}, because core.hooksPath gives the hook files to another tool"),
        )
        .fix(lines.join("\n"))
}

fn files(setup: &Setup, host: Host, name: &str) -> Result<Finding> {
    let mut current = Vec::new();
    let mut faults = Vec::new();
    for part in setup.parts(host) {
        let path = setup.site.show(&part.path);
        match part.state()? {
            PartState::Current => current.push(part.kind.to_string()),
            PartState::Missing => faults.push(format!("{} missing from {path}", part.kind)),
            PartState::Outdated => faults.push(format!("{} out of date in {path}", part.kind)),
        }
    }
    Ok(if faults.is_empty() {
        State::Pass.of(name, current.join(", "))
    } else {
        State::Fail.of(name, faults.join("; ")).fix(FIX)
    })
}

fn doubled(name: String, copies: &[String]) -> Option<Finding> {
    let finding = || {
        State::Warn
            .of(name, format!("doubled: {}", copies.join(", ")))
            .fix("keep one; `git continuity uninstall --user` removes the user's")
    };
    (copies.len() > 1).then(finding)
}

fn codex(workspace: &Workspace) -> Vec<Finding> {
    const TRUST: &str = "codex hook trust";
    let Some(program) = find_program("codex") else {
        // The project's files may be a teammate's.
        return vec![
            State::Unknown
                .of(TRUST, "codex is not on PATH")
                .fix("run this where Codex is installed")
                .required_if(false),
        ];
    };
    let CodexView { hooks, skills } =
        match app_server::ask_codex(&program, workspace.repo().workdir()) {
            Ok(view) => view,
            Err(error) => {
                return vec![State::Unknown.because(
                    TRUST,
                    error,
                    "check that `codex app-server` starts",
                )];
            }
        };
    let skipped: Vec<String> = hooks
        .iter()
        .filter_map(|hook| Some(format!("{} ({})", hook.event_name, hook.obstacle()?)))
        .collect();
    let trust = if hooks.is_empty() {
        State::Fail
            .of(TRUST, "Codex lists none of our hooks")
            .fix("start `codex` here and trust the project")
    } else if skipped.is_empty() {
        State::Pass.of(TRUST, format!("Codex trusts all {} hooks", hooks.len()))
    } else {
        State::Fail
            .of(TRUST, format!("Codex skips {}", skipped.join(", ")))
            .fix("start `codex` here and approve the hooks")
    };
    const SKILLS: &str = "codex skill list";
    let paths: Vec<String> = skills
        .iter()
        .map(|skill| skill.path.display().to_string())
        .collect();
    let listed = match paths.as_slice() {
        [] => State::Fail
            .of(SKILLS, "Codex does not list our skill")
            .fix(format!("{FIX}, or enable the skill in Codex")),
        _ => doubled(SKILLS.into(), &paths)
            .unwrap_or_else(|| State::Pass.of(SKILLS, "Codex lists our skill once")),
    };
    vec![trust, listed]
}
