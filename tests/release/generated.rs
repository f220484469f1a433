//! The checked-in files that the program generates. `REGENERATE=1 cargo test --test release
//! generated` rewrites them.

use crate::support::World;
use git_continuity::views::schemas;
use std::path::Path;

#[track_caller]
fn assert_current(file: &str, arguments: &[&str]) {
    let printed = World::empty().at("").ok(arguments).stdout;
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(file);
    if std::env::var_os("REGENERATE").is_some() {
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, &printed).unwrap();
    }
    assert!(
        std::fs::read_to_string(path).is_ok_and(|stored| stored == printed),
        "{file} is out of date; run: REGENERATE=1 cargo test --test release generated"
    );
}

#[test]
fn the_manual_page_is_current() {
    assert_current("git-continuity.1", &["manual"]);
}

#[test]
fn the_schemas_are_current() {
    let all = schemas::all();
    for (name, schema) in &all {
        assert_current(&format!("schemas/{name}.schema.json"), &["schema", name]);
        jsonschema::meta::validate(schema.as_value()).unwrap();
    }
    let files = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("schemas")).unwrap();
    assert_eq!(
        files.count(),
        all.len(),
        "schemas/ has a file that is no longer generated"
    );
}
