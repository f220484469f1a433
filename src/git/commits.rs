//! Reading and making commits, and how they relate.

use super::{ObjectId, Repo, process};
use crate::error::{Context, Error, Result};
use bstr::{BString, ByteSlice};
use gix::actor::Signature;
use gix::objs::Kind;

const NEUTRAL_NAME: &str = "git continuity";
const NEUTRAL_EMAIL: &str = "continuity@invalid";
/// The date of commits whose id must depend on their content alone: 2000-01-01.
pub const FIXED_TIME: i64 = 946_684_800;

#[derive(Clone, Debug)]
pub struct Commit {
    pub id: ObjectId,
    pub tree: ObjectId,
    pub parents: Vec<ObjectId>,
    pub author_name: String,
    pub author_email: String,
    /// When it was written, and when committed, in seconds since 1970.
    pub time: i64,
    pub committed: i64,
    pub message: BString,
    pub is_signed: bool,
}

/// Who a new commit is from.
#[derive(Clone, Copy)]
pub enum Author {
    /// The configured identity, now, signed if `commit.gpgSign` says so.
    User,
    /// A neutral identity at this time, so that every clone makes the same commit.
    Neutral(i64),
}

/// What git says about a commit's signature.
#[derive(Clone, Debug, serde::Serialize, schemars::JsonSchema)]
pub struct Signer {
    /// The signer's name, or the key if git knows none.
    pub name: String,
    /// The signature is good and git trusts the key.
    pub trusted: bool,
}

impl Commit {
    pub fn subject(&self) -> String {
        self.message
            .lines()
            .next()
            .unwrap_or_default()
            .to_str_lossy()
            .into_owned()
    }

    /// The values of the trailer lines that start with `key` and a colon.
    pub fn trailers<'a>(&'a self, key: &'a str) -> impl Iterator<Item = &'a str> {
        self.message
            .lines()
            .skip(1)
            .filter_map(move |line| line.to_str().ok()?.strip_prefix(key)?.strip_prefix(": "))
    }
}

impl Repo {
    pub fn read_commit(&self, id: ObjectId) -> Result<Commit> {
        let data = self.read(id, Kind::Commit)?;
        let commit = gix::objs::CommitRef::from_bytes(&data, id.kind())
            .context(format_args!("read commit {id}"))?;
        let author = commit
            .author()
            .context(format_args!("read the author of commit {id}"))?;
        Ok(Commit {
            id,
            tree: commit.tree(),
            parents: commit.parents().collect(),
            author_name: author.name.to_string(),
            author_email: author.email.to_string(),
            time: author.seconds(),
            committed: commit
                .committer()
                .map_or(0, |committer| committer.seconds()),
            message: commit.message.into(),
            is_signed: commit
                .extra_headers
                .iter()
                .any(|(name, _)| name.starts_with(b"gpgsig")),
        })
    }

    /// The tree of a commit, or the empty tree of an unborn branch.
    pub fn tree_of(&self, commit: Option<ObjectId>) -> Result<ObjectId> {
        commit.map_or(Ok(self.empty_tree()), |id| Ok(self.read_commit(id)?.tree))
    }

    pub fn add_commit(
        &self,
        tree: ObjectId,
        parents: &[ObjectId],
        message: &str,
        by: Author,
    ) -> Result<ObjectId> {
        let neutral = |time| Signature {
            name: NEUTRAL_NAME.into(),
            email: NEUTRAL_EMAIL.into(),
            time,
        };
        let (author, committer) = match by {
            Author::User => {
                let configured = |role| {
                    self.identity(role)
                        .unwrap_or_else(|| neutral(gix::date::Time::now_utc()))
                };
                (configured("author"), configured("committer"))
            }
            Author::Neutral(seconds) => (
                neutral(gix::date::Time::new(seconds, 0)),
                neutral(gix::date::Time::new(seconds, 0)),
            ),
        };
        let mut commit = gix::objs::Commit {
            tree,
            parents: parents.into(),
            author,
            committer,
            encoding: None,
            message: format!("{}\n", message.trim_end()).into(),
            extra_headers: Vec::new(),
        };
        // A signing program may ask for a passphrase, which a hook must never do.
        if matches!(by, Author::User) && self.signs_commits() && !self.is_unattended() {
            let signed = self
                .gix
                .commit_signing_options()
                .and_then(|options| commit.sign(options));
            commit = signed.context("sign the commit, as commit.gpgSign asks").map_err(|error| {
                error.hint(
                    "check that `git commit -S` works, or run this once as `git -c commit.gpgSign=false continuity …`",
                )
            })?;
        }
        self.add_object(&commit)
    }

    pub fn signs_commits(&self) -> bool {
        self.flag("commit.gpgSign")
    }

    pub fn user_email(&self) -> Option<String> {
        Some(self.identity("author")?.email.to_string())
    }

    /// The author or committer as git would find them, but in UTC: to find the local offset, gix lists the
    /// whole time zone database, which took a quarter of a capture.
    fn identity(&self, role: &str) -> Option<Signature> {
        let variable = |name: &str| std::env::var(name).ok();
        let of_role = |field: &str| variable(&format!("GIT_{role}_{field}").to_uppercase());
        let part = |field| {
            of_role(field)
                .or_else(|| self.setting(&format!("{role}.{field}")))
                .or_else(|| self.setting(&format!("user.{field}")))
        };
        let clean = |text: String| text.replace(['<', '>', '\n'], "").trim().into();
        Some(Signature {
            name: clean(part("name").filter(|name| !name.trim().is_empty())?),
            email: clean(part("email").or_else(|| variable("EMAIL"))?),
            time: of_role("date")
                .and_then(|date| gix::date::parse(&date, None).ok())
                .unwrap_or_else(gix::date::Time::now_utc),
        })
    }

    pub fn signer_of(&self, commit: &Commit) -> Option<Signer> {
        if !commit.is_signed {
            return None;
        }
        let mut show = self.git([
            "show",
            "--no-patch",
            "--no-show-signature",
            "--format=%G?%n%GS%n%GK",
            &commit.id.to_string(),
        ]);
        let verdict = process::output(&mut show).unwrap_or_default().to_string();
        let mut lines = verdict.lines();
        let grade = lines.next().unwrap_or_default();
        let name = lines
            .find(|line| !line.is_empty())
            .filter(|_| grade != "B")
            .unwrap_or("an unknown key");
        Some(Signer {
            name: name.into(),
            trusted: grade == "G",
        })
    }

    pub fn is_shallow(&self) -> bool {
        self.gix.is_shallow().unwrap_or(false)
    }

    /// The best common ancestors of `one` and any of `others`, sorted.
    pub fn merge_bases(&self, one: ObjectId, others: &[ObjectId]) -> Result<Vec<ObjectId>> {
        let bases = self
            .gix
            .merge_bases_many(one, others)
            .context("find common ancestors")?;
        let mut bases: Vec<ObjectId> = bases.into_iter().map(gix::Id::detach).collect();
        bases.sort();
        Ok(bases)
    }

    /// Whether `descendant` is `ancestor` or has it in its history.
    pub fn is_ancestor(&self, ancestor: ObjectId, descendant: ObjectId) -> Result<bool> {
        Ok(ancestor == descendant || self.merge_bases(ancestor, &[descendant])? == [ancestor])
    }

    /// The commits that `tips` reach and `known` do not.
    pub fn commits_beyond(&self, tips: &[ObjectId], known: &[ObjectId]) -> Result<Vec<ObjectId>> {
        if tips.iter().all(|tip| known.contains(tip)) {
            return Ok(Vec::new());
        }
        let is_commit = |id: &&ObjectId| {
            self.gix
                .find_header(**id)
                .is_ok_and(|header| header.kind() == Kind::Commit)
        };
        let walk = self
            .gix
            .rev_walk(tips.iter().copied())
            .with_hidden(known.iter().filter(is_commit).copied());
        walk.all()
            .context("walk the history")?
            .map(|info| Ok(info.context("walk the history")?.id))
            .collect()
    }

    /// The commit that an abbreviated id names.
    pub fn find_commit(&self, abbreviated: &str) -> Result<Commit> {
        let unknown = || Error::refused(format!("there is no commit {abbreviated}"));
        let prefix = gix::hash::Prefix::from_hex(abbreviated).map_err(|_| unknown())?;
        let found = self
            .gix
            .objects
            .lookup_prefix(prefix, None)
            .context("look up a commit")?;
        self.read_commit(found.and_then(Result::ok).ok_or_else(unknown)?)
    }
}
