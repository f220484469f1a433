//! Where a host's files are, and which of our parts belong in them.
//!
//! A [`Site`] is either one worktree or the user's home directory, since hosts read settings from
//! both.

use super::hooks::Hooks;
use super::part::{Content, Part, PartKind};
use super::plan::read_text;
use super::status_line::StatusLine;
use crate::error::{Context, Result};
use crate::hosts::table::{HookFormat, Host, Import, Place, STATUS_LINE_SETTINGS, ServerFormat};
use serde::{Deserialize, Serialize};
use std::env;
use std::path::{Path, PathBuf};

/// Codex shows the model a skill's name and nothing else.
pub const SKILL_NAME: &str = "git-continuity-handoff-and-pickup";
pub const INSTRUCTIONS_FILE: &str = "AGENTS.md";
/// Codex reads no further.
pub const INSTRUCTIONS_BYTES: u64 = 32 * 1024;
const OTHER_INSTRUCTION_FILES: [&str; 5] = [
    "CLAUDE.md",
    ".claude/CLAUDE.md",
    "GEMINI.md",
    ".github/copilot-instructions.md",
    ".cursorrules",
];

const SKILL: &str = include_str!("../templates/skill.md");
const INSTRUCTIONS: &str = include_str!("../templates/instructions.md");
const PLUGIN: &str = include_str!("../templates/opencode-plugin.js");
const IMPORT: &str = "@AGENTS.md\n";

/// Variables that move a file or folder out of the home directory. Each row has the variable, the
/// usual path, and the new path relative to the value of the variable.
const RELOCATIONS: [(&str, &str, &str); 5] = [
    ("CLAUDE_CONFIG_DIR", ".claude", ""),
    ("CLAUDE_CONFIG_DIR", ".claude.json", ".claude.json"),
    ("CODEX_HOME", ".codex", ""),
    ("COPILOT_HOME", ".copilot", ""),
    ("XDG_CONFIG_HOME", ".config", ""),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    Project,
    User,
}

#[derive(Clone, Debug)]
pub struct Site {
    pub level: Level,
    pub root: PathBuf,
}

impl Site {
    pub fn project(worktree: &Path) -> Self {
        Self {
            level: Level::Project,
            root: worktree.to_owned(),
        }
    }

    pub fn user() -> Result<Self> {
        Ok(Self {
            level: Level::User,
            root: etcetera::home_dir().context("find the home directory")?,
        })
    }

    /// A path as users see it: relative to the worktree, or starting with `~`.
    pub fn show(&self, path: &Path) -> String {
        match (path.strip_prefix(&self.root), self.level) {
            (Ok(relative), Level::Project) => relative.display().to_string(),
            (Ok(relative), Level::User) => format!("~/{}", relative.display()),
            (Err(_), _) => path.display().to_string(),
        }
    }

    /// Everything that `install` adds for `host`, but for the status line, which `auto` governs.
    pub fn parts(&self, host: Host) -> Vec<Part> {
        let profile = host.profile();
        let mut parts = Vec::new();
        parts.extend(self.hooks(host));
        parts.extend(self.server(host));
        parts.extend(self.skill(host));
        // A user's own instructions apply to every folder, also those where nobody asked for us.
        if self.level == Level::Project && profile.hooks.is_some() {
            let path = self.root.join(INSTRUCTIONS_FILE);
            parts.push(Part {
                kind: PartKind::Instructions,
                path,
                content: Content::Block(INSTRUCTIONS),
            });
            if let Some(import) = profile.import
                && self.needs(import)
            {
                parts.push(self.import_part(import));
            }
        }
        parts
    }

    /// Everything that `uninstall` removes for `host`. That includes an import that was needed
    /// once, and is no longer.
    pub fn removable_parts(&self, host: Host) -> Vec<Part> {
        let mut parts = self.parts(host);
        parts.retain(|part| part.kind != PartKind::Import);
        if let Some(import) = host.profile().import
            && self.level == Level::Project
            && !self.is_agents_file(import.file)
        {
            parts.push(self.import_part(import));
        }
        parts
    }

    /// The other instruction files that have text of their own.
    pub fn rival_instructions(&self) -> Vec<&'static str> {
        let is_own = |line: &str| {
            !line.is_empty() && !line.starts_with(['#', '@']) && !line.starts_with("<!--")
        };
        let has_own_text = |file: &&str| {
            let text = read_text(&self.root.join(file))
                .ok()
                .flatten()
                .unwrap_or_default();
            !self.is_agents_file(file)
                && text
                    .trim_start_matches('\u{feff}')
                    .lines()
                    .map(str::trim)
                    .any(is_own)
        };
        OTHER_INSTRUCTION_FILES
            .into_iter()
            .filter(has_own_text)
            .collect()
    }

    pub fn status_line(&self) -> Option<Part> {
        let broader = match self.level {
            Level::Project => vec![Some(self.clone()), Self::user().ok()],
            Level::User => Vec::new(),
        };
        let inherited = broader.into_iter().flatten().find_map(|site| {
            let settings = read_text(&site.hooks(Host::ClaudeCode)?.path).ok()??;
            StatusLine::command_in(settings.trim_start_matches('\u{feff}'))
        });
        let content = Content::StatusLine(StatusLine { inherited });
        Some(Part {
            kind: PartKind::StatusLine,
            path: self.locate(STATUS_LINE_SETTINGS)?,
            content,
        })
    }

    /// Whether hooks of ours are in the host's settings, in any state.
    pub fn has_hooks(&self, host: Host) -> bool {
        let settings = self
            .hooks(host)
            .and_then(|part| read_text(&part.path).ok()?);
        settings.is_some_and(|text| text.contains("git-continuity hook"))
    }

    pub fn shows_use_of(&self, host: Host) -> bool {
        self.locate(host.profile().folder)
            .is_some_and(|folder| folder.is_dir())
    }

    /// Every copy of our skill in the folders that are this host's to read.
    pub fn skill_copies(&self, host: Host) -> Vec<PathBuf> {
        let profile = host.profile();
        let folders = [
            self.locate(profile.skills),
            self.locate(profile.folder).map(|own| own.join("skills")),
        ];
        let mut copies: Vec<PathBuf> = folders
            .iter()
            .flatten()
            .map(|folder| skill_file(folder))
            .collect();
        copies.dedup();
        copies.retain(|path| path.exists());
        copies
    }

    fn hooks(&self, host: Host) -> Option<Part> {
        let (place, format) = host.profile().hooks?;
        let content = match format {
            HookFormat::Plugin if self.level == Level::User => Content::WholeFile(PLUGIN.replace(
                r#"["hook", "opencode"]"#,
                r#"["hook", "opencode", "--user"]"#,
            )),
            HookFormat::Plugin => Content::WholeFile(PLUGIN.to_owned()),
            _ => Content::Hooks(Hooks {
                host,
                format,
                level: self.level,
            }),
        };
        Some(Part {
            kind: PartKind::Hooks,
            path: self.locate(place)?,
            content,
        })
    }

    fn server(&self, host: Host) -> Option<Part> {
        let (place, format) = host.profile().server?;
        let mut path = self.locate(place)?;
        // OpenCode reads either name, so use the file that the user already has.
        if format == ServerFormat::Opencode
            && !path.exists()
            && path.with_extension("jsonc").exists()
        {
            path.set_extension("jsonc");
        }
        Some(Part {
            kind: PartKind::McpServer,
            path,
            content: Content::Server(format),
        })
    }

    fn skill(&self, host: Host) -> Option<Part> {
        let folder = self.locate(host.profile().skills)?;
        Some(Part {
            kind: PartKind::Skill,
            path: skill_file(&folder),
            content: Content::WholeFile(SKILL.to_owned()),
        })
    }

    /// Whether the host would miss `AGENTS.md` without an import of ours.
    fn needs(&self, import: Import) -> bool {
        let skips_agents_file = import
            .needed_beside
            .is_none_or(|files| files.iter().any(|file| self.root.join(file).exists()));
        let part = self.import_part(import);
        let users_text = read_text(&part.path)
            .ok()
            .flatten()
            .and_then(|text| part.remove_from(&text).ok());
        let user_imports_it = users_text
            .is_some_and(|text| text.contains("@AGENTS.md") || text.contains("@./AGENTS.md"));
        skips_agents_file && !user_imports_it && !self.is_agents_file(import.file)
    }

    fn import_part(&self, import: Import) -> Part {
        Part {
            kind: PartKind::Import,
            path: self.root.join(import.file),
            content: Content::Block(IMPORT),
        }
    }

    /// Whether `file` and `AGENTS.md` are one file, through a link in either direction.
    fn is_agents_file(&self, file: &str) -> bool {
        let links = |from: &str, to: &str| {
            self.root
                .join(from)
                .read_link()
                .is_ok_and(|target| target.ends_with(to))
        };
        links(file, INSTRUCTIONS_FILE) || links(INSTRUCTIONS_FILE, file)
    }

    fn locate(&self, place: Place) -> Option<PathBuf> {
        if self.level == Level::Project {
            return Some(self.root.join(place.project?));
        }
        let path = Path::new(place.user?);
        for (variable, from, to) in RELOCATIONS {
            if let Ok(rest) = path.strip_prefix(from)
                && let Some(folder) = env::var_os(variable).map(PathBuf::from)
                && folder.is_absolute()
            {
                // Joining an empty path leaves a trailing slash, which this takes off.
                return Some(folder.join(to).join(rest).components().collect());
            }
        }
        Some(self.root.join(path))
    }
}

fn skill_file(skills: &Path) -> PathBuf {
    skills.join(SKILL_NAME).join("SKILL.md")
}

/// Looks for a program in the absolute folders of `PATH`.
pub fn find_program(name: &str) -> Option<PathBuf> {
    let search_path = env::var_os("PATH")?;
    for folder in env::split_paths(&search_path).filter(|folder| folder.is_absolute()) {
        for ending in crate::platform::PROGRAM_ENDINGS {
            let path = folder.join(format!("{name}{ending}"));
            if path.is_file() {
                return Some(path);
            }
        }
    }
    None
}
