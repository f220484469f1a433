//! Real source code is not withheld.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use git_continuity::model::screen::find_secrets;

use crate::assert_no_failures;

const PROJECT: &str = env!("CARGO_MANIFEST_DIR");

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let file_type = entry.file_type().unwrap();
        if file_type.is_file() {
            files.push(entry.path());
        } else if file_type.is_dir() && entry.file_name() != "target" && entry.file_name() != ".git"
        {
            files.extend(files_under(&entry.path()));
        }
    }
    files
}

/// The place and kind of the first secret in each file that has one.
fn flagged(files: &[PathBuf]) -> Vec<String> {
    let first_secret = |file: &PathBuf| {
        let content = fs::read(file).unwrap();
        let secret = find_secrets(&content).into_iter().next()?;
        let line = content[..secret.range.start]
            .split(|&byte| byte == b'\n')
            .count();
        Some(format!("{}:{line}: {}", file.display(), secret.kind))
    };
    files.iter().filter_map(first_secret).collect()
}

#[test]
fn this_project_holds_no_secret() {
    assert_no_failures(&flagged(&files_under(Path::new(PROJECT))));
}

#[test]
#[ignore = "reads the sources of every dependency; run `cargo fetch` first"]
fn under_one_dependency_file_in_a_thousand_is_withheld() {
    let mut command = Command::new(env!("CARGO"));
    command
        .args(["metadata", "--offline", "--locked", "--format-version=1"])
        .current_dir(PROJECT);
    let output = command.output().unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    let metadata: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    let packages = metadata["packages"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|package| !package["source"].is_null());
    let folders: Vec<_> = packages
        .map(|package| {
            Path::new(package["manifest_path"].as_str().unwrap())
                .parent()
                .unwrap()
        })
        .collect();
    let files: Vec<_> = folders
        .iter()
        .flat_map(|folder| files_under(folder))
        .collect();

    let withheld = flagged(&files);
    println!("{}", withheld.join("\n"));
    println!(
        "withheld {} of {} files in {} packages",
        withheld.len(),
        files.len(),
        folders.len()
    );
    assert!(withheld.len() * 1000 < files.len());
}
