//! Commits that must survive `git gc` and never be pushed, not even by `git push --mirror`.
//!
//! They are entries in the reflog of one ref, which itself only ever points at an empty commit.

use super::commits::{Author, FIXED_TIME};
use super::config::ConfigEdit;
use super::refs::RefMove;
use super::{ObjectId, Repo, process};
use crate::error::Result;
use crate::files;

const REF: &str = "refs/continuity-local/keep";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Kept {
    pub commit: ObjectId,
    /// Seconds since 1970.
    pub time: i64,
    /// One line that says what it is kept for.
    pub label: String,
}

impl Kept {
    fn message(&self) -> String {
        format!("{} {} {}", self.commit, self.time, self.label)
    }
}

impl Repo {
    /// Everything that is kept, oldest first.
    pub fn kept(&self) -> Result<Vec<Kept>> {
        let mut kept: Vec<Kept> = self
            .reflog_messages()?
            .iter()
            .filter_map(|message| self.parse_kept(message))
            .collect();
        kept.dedup();
        Ok(kept)
    }

    fn parse_kept(&self, message: &str) -> Option<Kept> {
        let mut words = message.splitn(3, ' ');
        Some(Kept {
            commit: self.object_id(words.next()?)?,
            time: words.next()?.parse().ok()?,
            label: words.next()?.into(),
        })
    }

    fn reflog_messages(&self) -> Result<Vec<String>> {
        if !self.is_reftable {
            let log = files::read(&self.common_dir.join("logs").join(REF))?.unwrap_or_default();
            return Ok(String::from_utf8_lossy(&log)
                .lines()
                .filter_map(|line| Some(line.split_once('\t')?.1.to_owned()))
                .collect());
        }
        if self.read_ref(REF)?.is_none() {
            return Ok(Vec::new());
        }
        let log = process::output(&mut self.git([
            "log",
            "--walk-reflogs",
            "--no-show-signature",
            "--format=%gs",
            REF,
            "--",
        ]))?;
        Ok(log.to_string().lines().rev().map(str::to_owned).collect())
    }

    /// Starts keeping `added`, and stops keeping `dropped`.
    pub fn keep(&self, added: &[Kept], dropped: &[Kept]) -> Result<()> {
        if added.is_empty() && dropped.is_empty() {
            return Ok(());
        }
        let _lock = self.lock()?;
        let anchor = self.add_commit(
            self.add_folder(Default::default())?,
            &[],
            "continuity: local saves are in this ref's reflog",
            Author::Neutral(FIXED_TIME),
        )?;
        let current = self.read_ref(REF)?;
        if current != Some(anchor) {
            let never = |key| ConfigEdit::Set(format!("gc.{REF}.{key}"), "never".into());
            self.edit_config(&[never("reflogExpire"), never("reflogExpireUnreachable")])?;
            self.move_refs(&[RefMove {
                name: REF.into(),
                from: current,
                to: Some(anchor),
            }])?;
        }
        let tips = added.iter().map(|kept| kept.commit);
        if self.is_reftable {
            self.store_objects(tips)?;
            return self.keep_in_reftable(anchor, added, dropped);
        }
        let path = self.common_dir.join("logs").join(REF);
        let before = files::read(&path)?;
        let remaining = self
            .kept()?
            .into_iter()
            .filter(|kept| !dropped.contains(kept));
        let line = |kept: Kept| {
            format!(
                "{} {anchor} git continuity <continuity@invalid> {} +0000\t{}\n",
                kept.commit,
                kept.time,
                kept.message()
            )
        };
        let log: String = remaining.chain(added.iter().cloned()).map(line).collect();
        self.replace_file(path, before.as_deref(), log.as_bytes(), tips)
    }

    /// A reftable's log is written only by moving its ref, so the ref goes to each commit and back.
    fn keep_in_reftable(&self, anchor: ObjectId, added: &[Kept], dropped: &[Kept]) -> Result<()> {
        for kept in added {
            let script = format!(
                "start\nupdate {REF} {}\ncommit\nstart\nupdate {REF} {anchor}\ncommit\n",
                kept.commit
            );
            let mut update = self.git([
                "update-ref",
                "--create-reflog",
                "-m",
                &kept.message(),
                "--stdin",
            ]);
            process::output_with(
                update
                    .env("GIT_COMMITTER_NAME", "git continuity")
                    .env("GIT_COMMITTER_EMAIL", "continuity@invalid"),
                script.as_bytes(),
            )?;
        }
        self.forget_refs();
        let messages = self.reflog_messages()?;
        let is_dropped = |message: &String| dropped.iter().any(|kept| kept.message() == *message);
        // Oldest first, so that each deletion leaves the numbers of the rest alone.
        let numbered = messages
            .iter()
            .zip((0..messages.len()).rev())
            .filter(|(message, _)| is_dropped(message));
        let entries: Vec<String> = numbered
            .map(|(_, age)| format!("{REF}@{{{age}}}"))
            .collect();
        if !entries.is_empty() {
            process::output(self.git(["reflog", "delete", "--rewrite"]).args(entries))?;
        }
        Ok(())
    }
}
