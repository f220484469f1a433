//! Reading and making commits, and how they relate.

use super::objects::Objects;
use super::process::lines;
use super::{GitError, ObjectId};
use crate::error::{Context, Result};
use bstr::{BString, ByteSlice};
use gix::actor::Signature;
use gix::date::Time;
use gix::objs::Kind;
use std::rc::Rc;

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

/// Who a new commit is from, and when.
#[derive(Clone, Copy)]
pub enum Author {
    /// The user, now. It is signed if `commit.gpgSign` says so.
    User,
    /// The user, at this time and unsigned, so that making it again gives the same commit.
    UserAt(i64),
    /// A neutral identity at this time, so that every clone makes the same commit. Some servers
    /// take commits only from their own users, so this is for those that need not travel.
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

/// Reads and makes commits, and walks their history.
pub struct Commits {
    objects: Rc<Objects>,
}

impl Commits {
    pub(super) fn new(objects: &Rc<Objects>) -> Self {
        Self {
            objects: objects.clone(),
        }
    }

    pub fn read(&self, id: ObjectId) -> Result<Commit> {
        Self::decode(id, &self.read_raw(id)?)
    }

    pub fn read_raw(&self, id: ObjectId) -> Result<Vec<u8>> {
        self.objects.read(id, Kind::Commit)
    }

    /// Reads a commit without holding it, so that it does not count as here before its tree does.
    pub fn parse(&self, raw: &[u8]) -> Result<Commit> {
        let id = gix::objs::compute_hash(self.objects.hash(), Kind::Commit, raw)
            .context("hash a commit")?;
        Self::decode(id, raw)
    }

    fn decode(id: ObjectId, raw: &[u8]) -> Result<Commit> {
        let commit = gix::objs::CommitRef::from_bytes(raw, id.kind())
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

    /// Holds a commit exactly as given, so that its id and signature stay what they were.
    pub fn add_raw(&self, raw: Vec<u8>) -> Result<ObjectId> {
        self.objects.add(Kind::Commit, raw)
    }

    /// The tree of a commit, or the empty tree of an unborn branch.
    pub fn tree_of(&self, commit: Option<ObjectId>) -> Result<ObjectId> {
        match commit {
            Some(id) => Ok(self.read(id)?.tree),
            None => Ok(ObjectId::empty_tree(self.objects.hash())),
        }
    }

    pub fn add(
        &self,
        tree: ObjectId,
        parents: &[ObjectId],
        message: &str,
        by: Author,
    ) -> Result<ObjectId> {
        // git implies the empty tree where it reads one, but a push has to find it stored.
        if tree.is_empty_tree() {
            self.objects.add(Kind::Tree, Vec::new())?;
        }
        let commit = gix::objs::Commit {
            tree,
            parents: parents.into(),
            author: self.signature("author", by),
            committer: self.signature("committer", by),
            encoding: None,
            message: format!("{}\n", message.trim_end()).into(),
            extra_headers: Vec::new(),
        };
        // A signing program may ask for a passphrase, which a hook must never do.
        if matches!(by, Author::User) && self.are_signed() && !self.objects.shared.is_unattended() {
            return Ok(self.add_signed(commit).map_err(GitError::Signing)?);
        }
        self.objects.add_object(&commit)
    }

    fn add_signed(&self, commit: gix::objs::Commit) -> Result<ObjectId> {
        let mut sign =
            self.objects
                .shared
                .runner
                .git(["commit-tree", "-S", &commit.tree.to_string()]);
        for parent in &commit.parents {
            sign = sign.args(["-p", &parent.to_string()]);
        }
        for (role, who) in [("AUTHOR", &commit.author), ("COMMITTER", &commit.committer)] {
            sign = sign
                .env(format!("GIT_{role}_NAME"), who.name.to_string())
                .env(format!("GIT_{role}_EMAIL"), who.email.to_string());
            sign = sign.env(format!("GIT_{role}_DATE"), format!("@{}", who.time));
        }
        let sign = sign
            .with(["i18n.commitEncoding=UTF-8"])
            .input(commit.message);
        let id = self
            .objects
            .making_from(commit.parents.into_iter().chain([commit.tree]), sign)?
            .run()?;
        let id = ObjectId::from_hex(id.trim()).context("read the signed commit's id")?;
        self.add_raw(self.read_raw(id)?)
    }

    pub fn are_signed(&self) -> bool {
        self.objects.shared.config.flag("commit.gpgSign")
    }

    pub fn user_email(&self) -> Option<String> {
        Some(self.identity("author")?.1)
    }

    /// `role` is `author` or `committer`.
    fn signature(&self, role: &str, by: Author) -> Signature {
        let identity = match by {
            Author::User | Author::UserAt(_) => self.identity(role),
            Author::Neutral(_) => None,
        };
        let (name, email) = identity.unwrap_or_else(|| (NEUTRAL_NAME.into(), NEUTRAL_EMAIL.into()));
        let time = match by {
            Author::UserAt(seconds) | Author::Neutral(seconds) => Time::new(seconds, 0),
            Author::User => role_variable(role, "date")
                .and_then(|date| gix::date::parse(&date, None).ok())
                .unwrap_or_else(Time::now_utc),
        };
        Signature {
            name: name.into(),
            email: email.into(),
            time,
        }
    }

    /// The configured name and email. Without them git would make up `user@host`, which names the
    /// machine.
    fn identity(&self, role: &str) -> Option<(String, String)> {
        let config = &self.objects.shared.config;
        let part = |field| {
            role_variable(role, field)
                .or_else(|| config.text(&format!("{role}.{field}")))
                .or_else(|| config.text(&format!("user.{field}")))
        };
        let clean = |text: String| text.replace(['<', '>', '\n'], "").trim().to_owned();
        let name = part("name").map(clean).filter(|name| !name.is_empty())?;
        let email = part("email").or_else(|| std::env::var("EMAIL").ok())?;
        Some((name, clean(email)))
    }

    pub fn signer_of(&self, commit: &Commit) -> Option<Signer> {
        if !commit.is_signed {
            return None;
        }
        let show = self.objects.shared.runner.git([
            "show",
            "--no-patch",
            "--no-show-signature",
            "--format=%G?%n%GS%n%GK",
            &commit.id.to_string(),
        ]);
        let verdict = self
            .objects
            .showing([commit.id], show)
            .and_then(|show| show.run())
            .unwrap_or_default()
            .to_string();
        let mut lines = verdict.lines();
        let grade = lines.next().unwrap_or_default();
        // The name on a bad signature is whatever the forger liked.
        let name = match lines.find(|line| !line.is_empty()) {
            Some(name) if grade != "B" => name,
            _ => "an unknown key",
        };
        Some(Signer {
            name: name.into(),
            trusted: grade == "G",
        })
    }

    pub fn is_shallow(&self) -> bool {
        self.objects.gix.is_shallow().unwrap_or(false)
    }

    /// The best common ancestors of `one` and any of `others`, sorted.
    pub fn merge_bases(&self, one: ObjectId, others: &[ObjectId]) -> Result<Vec<ObjectId>> {
        // Only a speed-up, and `git gc` may be replacing it just now.
        let cache = self.objects.gix.commit_graph_if_enabled().ok().flatten();
        let mut graph = gix::revwalk::Graph::new(&*self.objects, cache.as_ref());
        let bases = gix::revision::plumbing::merge_base(one, others, &mut graph)
            .context("find common ancestors")?;
        let mut bases: Vec<ObjectId> = bases.into_iter().flatten().collect();
        bases.sort();
        Ok(bases)
    }

    /// Whether `descendant` is `ancestor` or has it in its history.
    pub fn is_ancestor(&self, ancestor: ObjectId, descendant: ObjectId) -> Result<bool> {
        Ok(ancestor == descendant || self.merge_bases(ancestor, &[descendant])? == [ancestor])
    }

    /// The commits that `tips` reach and `known` do not, newest first. Those of `known` that are
    /// not here are passed over.
    pub fn beyond(&self, tips: &[ObjectId], known: &[ObjectId]) -> Result<Vec<ObjectId>> {
        self.latest_beyond(tips, known, i32::MAX as usize)
    }

    /// The first `most` of [`Self::beyond`].
    pub fn latest_beyond(
        &self,
        tips: &[ObjectId],
        known: &[ObjectId],
        most: usize,
    ) -> Result<Vec<ObjectId>> {
        if tips.iter().all(|tip| known.contains(tip)) {
            return Ok(Vec::new());
        }
        let known = known.iter().filter(|id| self.objects.gix.has_object(**id));
        let revisions = lines(tips) + &lines(known.map(|id| format!("^{id}")));
        // A push sends the real history, whatever `git replace` says.
        let walk = self
            .objects
            .shared
            .runner
            .git(["rev-list", "--stdin", &format!("--max-count={most}")])
            .env("GIT_NO_REPLACE_OBJECTS", "1");
        let listing = self
            .objects
            .showing(tips.iter().copied(), walk.input(revisions))?
            .run()?;
        Ok(listing
            .lines()
            .filter_map(|line| ObjectId::from_hex(line).ok())
            .collect())
    }
}

/// Such as `GIT_AUTHOR_NAME`.
fn role_variable(role: &str, field: &str) -> Option<String> {
    std::env::var(format!("GIT_{role}_{field}").to_uppercase()).ok()
}
