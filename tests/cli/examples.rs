//! What is in `examples/` works, and what the program writes fits its schemas.

use crate::support::World;
use serde_json::Value;

const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples");

fn assert_fits(world: &World, schema: &str, document: &Value) {
    let schema = world.at("home").ok(&["schema", schema]).json();
    jsonschema::validate(&schema, document)
        .unwrap_or_else(|error| panic!("{error} at {}", error.instance_path()));
    assert!(!jsonschema::is_valid(
        &schema,
        &serde_json::json!({"format_version": 1})
    ));
}

#[test]
fn the_demonstration_runs() {
    let shown = World::empty()
        .at("home")
        .sh(&format!("sh '{EXAMPLES}/demo.sh'"));
    assert!(
        shown
            .contains("Restored feature/commas: 1 unpushed commit, 2 uncommitted files (1 staged)"),
        "{shown}"
    );
    assert!(
        shown.contains("verified: sh test.sh passed on these exact files")
            && shown.contains("stale: tide.sh changed")
    );
}

#[test]
fn the_lifecycle_runs_and_all_that_it_stores_fits_the_schemas() {
    let world = World::empty();
    world
        .at("")
        .sh(&format!("sh '{EXAMPLES}/lifecycle/run.sh'"));
    let clone = world.at("receiver");
    assert_eq!(clone.json(&["status"])["status"], "complete");
    let mut phases = Vec::new();
    for entry in clone.json(&["log"]).as_array().unwrap().iter().rev() {
        let checkpoint = clone.json(&["show", entry["commit"].as_str().unwrap()]);
        assert_fits(&world, "continuity-state", &checkpoint);
        entry["events"]
            .as_array()
            .unwrap()
            .iter()
            .for_each(|event| assert_fits(&world, "sync-event", event));
        phases.push(checkpoint["phase"].as_str().unwrap().to_owned());
    }
    phases.dedup();
    assert_eq!(phases[..4], ["audit", "prepare", "sync", "switch"]);
    assert_fits(
        &world,
        "handoff",
        &world.at("sender").json(&["handoff", "--dry-run"])["context"],
    );
}

#[test]
fn the_example_documents_fit_their_schemas() {
    let world = World::empty();
    for name in ["continuity-state", "handoff", "sync-event"] {
        assert_fits(
            &world,
            name,
            &serde_json::from_slice(&std::fs::read(format!("{EXAMPLES}/{name}.json")).unwrap())
                .unwrap(),
        );
    }
    world.at("home").ok(&[
        "validate",
        "--input",
        &format!("{EXAMPLES}/continuity-state.json"),
    ]);
}
