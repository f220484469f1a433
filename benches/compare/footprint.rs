//! What is counted instead of timed: memory, disk and connections.

use crate::action::{Action, finish};
use crate::commands;
use crate::fixtures::{LARGE, LONG, SMALL, Shape};
use crate::history::TASK;
use crate::scene::Scene;

const MEGABYTE: f64 = 1e6;

pub struct Count {
    pub name: String,
    pub shape: Shape,
    pub limit: f64,
    pub take: Box<dyn Fn(&Scene) -> f64>,
}

pub fn all() -> Vec<Count> {
    let mut counts = Vec::new();
    let mut add = |name: String, shape, limit, take| {
        counts.push(Count {
            name,
            shape,
            limit,
            take,
        })
    };
    for (shape, limit) in [(SMALL, 20.0), (LONG, 20.0), (LARGE, 100.0)] {
        for action in [
            commands::capture,
            commands::status,
            commands::autosave,
            commands::handoff,
            commands::pickup,
        ] {
            let name = format!("peak memory of `{}`, MB", action().name);
            add(
                name,
                shape,
                limit,
                Box::new(move |scene| peak_memory(scene, &action())),
            );
        }
    }
    add(
        "10,000 checkpoints packed, MB".into(),
        LONG,
        10.0,
        Box::new(packed_size),
    );
    for action in [commands::handoff, commands::pickup] {
        let name = format!("connections before `{}` prints", action().name);
        add(
            name,
            SMALL,
            1.0,
            Box::new(move |scene| connections(scene, &action())),
        );
    }
    counts
}

/// The peak memory of the largest process, which may be a git that ours started. Needs GNU time.
fn peak_memory(scene: &Scene, action: &Action) -> f64 {
    action.prepare(scene);
    let said = finish(&mut action.command(scene, &["time", "-f", "%M"]), &[0]);
    let kibibytes: f64 = said
        .lines()
        .last()
        .and_then(|line| line.parse().ok())
        .expect(&said);
    kibibytes * 1024.0 / MEGABYTE
}

fn packed_size(scene: &Scene) -> f64 {
    let pack = format!(
        "echo refs/continuity/tasks/{TASK} | \
         git pack-objects -q --revs --delta-base-offset --stdout"
    );
    scene
        .world
        .remote()
        .sh(&format!("{pack} | wc -c"))
        .trim()
        .parse::<f64>()
        .unwrap()
        / MEGABYTE
}

/// A stand-in for ssh serves the local remote, and notes each connection in the file that takes our
/// output.
fn connections(scene: &Scene, action: &Action) -> f64 {
    const NOTE: &str = "connection";
    action.prepare(scene);
    let top = scene.world.at("");
    let log = scene.world.root.join("connections.log");
    top.write("connections.log", "");
    let root = top.path.display();
    top.write_script(
        "ssh",
        &format!(
            "#!/bin/sh\necho {NOTE} >>'{}'\nfor last; do :; done\neval \"$last\"\n",
            log.display()
        ),
    );
    top.git(&[
        "config",
        "--global",
        &format!("url.ssh://localhost{root}.insteadOf"),
        &format!("file://{root}"),
    ]);
    let output = std::fs::File::options().append(true).open(log).unwrap();
    let mut command = action.command(scene, &[]);
    finish(
        command
            .env("GIT_SSH", top.path.join("ssh"))
            .env("GIT_SSH_VARIANT", "ssh")
            .stdout(output),
        &[0],
    );
    let count = top
        .read("connections.log")
        .lines()
        .take_while(|line| *line == NOTE)
        .count();
    assert!(count > 0, "no connection was seen");
    count as f64
}
