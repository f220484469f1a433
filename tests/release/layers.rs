//! The shape that docs/architecture.md describes.

use std::path::{Path, PathBuf};

/// From the top down. Folders on one level may use each other.
const LEVELS: [&[&str]; 9] = [
    &["front"],
    &["commands"],
    &["steps"],
    &["hosts", "formats", "views"],
    &["transport"],
    &["store"],
    &["git"],
    &["plan"],
    &["model"],
];

fn sources(folder: &Path) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for item in folder.read_dir().unwrap() {
        let path = item.unwrap().path();
        if path.is_dir() {
            found.extend(sources(&path));
        } else if path.extension().is_some_and(|ending| ending == "rs") {
            found.push(path);
        }
    }
    found
}

fn folder(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(name)
}

/// The top-level modules that a file names after `crate::`, alone or in braces.
fn imports(file: &Path) -> Vec<String> {
    let text = std::fs::read_to_string(file).unwrap();
    let first_word = |path: &str| {
        path.trim()
            .chars()
            .take_while(char::is_ascii_alphabetic)
            .collect()
    };
    let mut found = Vec::new();
    for rest in text.split("crate::").skip(1) {
        match rest.strip_prefix('{') {
            Some(list) => found.extend(list.split('}').next().unwrap().split(',').map(first_word)),
            None => found.push(first_word(rest)),
        }
    }
    found
}

#[test]
fn imports_point_one_way() {
    for (place, level) in LEVELS.iter().enumerate() {
        let above = LEVELS[..place].concat();
        for file in level.iter().flat_map(|name| sources(&folder(name))) {
            for import in imports(&file) {
                assert!(
                    !above.contains(&import.as_str()),
                    "{} uses {import}",
                    file.display()
                );
            }
        }
    }
}

#[test]
fn commands_lie_flat_and_none_uses_another() {
    for file in sources(&folder("commands")) {
        assert_eq!(file.parent().unwrap(), folder("commands"));
        let uses_super = std::fs::read_to_string(&file).unwrap().contains("super::");
        assert!(
            !uses_super && !imports(&file).contains(&"commands".into()),
            "{}",
            file.display()
        );
    }
}
