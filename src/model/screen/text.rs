//! Screens a text that is about to be stored.
//!
//! Unlike a file, a text is rewritten: secrets and local values are replaced until none is left.

use super::{
    environment, find_secrets, hosts, identifiers, paths,
    rewrite::{self, Replacement},
};
use bstr::ByteSlice;

/// Real text settles in three rounds: secrets, local values, nothing.
const MAX_ROUNDS: usize = 16;
const UNSETTLED: &str = "[text withheld]";

/// What the caller knows about this machine. Empty fields only turn off the rules that need them.
#[derive(Default, Clone, Debug)]
pub struct Screen {
    /// Absolute spellings of the worktree's top folder.
    pub roots: Vec<String>,
    pub home: Option<String>,
    pub host_name: Option<String>,
    /// Native agent session ids.
    pub session_ids: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Screened {
    pub text: String,
    /// The kinds of what was replaced, each once, for telling the user. Empty exactly when the text
    /// is as it was.
    pub replaced: Vec<&'static str>,
}

impl Screen {
    pub const TELLING_ID_LENGTH: usize = 16;

    /// Redacts secrets, makes paths inside the repository relative, and puts labels in the place of
    /// other local values.
    ///
    /// Screening the result again replaces nothing.
    pub fn text(&self, text: &str) -> Screened {
        let mut screened = Screened {
            text: text.to_owned(),
            replaced: Vec::new(),
        };
        // A replacement changes what its neighbours look like, so go on until a round finds
        // nothing.
        for _ in 0..MAX_ROUNDS {
            let replacements = self.replacements(&screened.text);
            if replacements.is_empty() {
                return screened;
            }
            screened.text = rewrite::apply(&screened.text, replacements, &mut screened.replaced);
        }
        Screened {
            text: UNSETTLED.to_owned(),
            ..screened
        }
    }

    /// A file's name as it may be recorded. Unlike other text, one that only looks like a host or a
    /// path stays.
    pub fn file_name(&self, name: String) -> String {
        if self.is_harmless(&name) {
            name
        } else {
            self.text(&name).text
        }
    }

    /// Whether a name holds neither a secret nor a session id.
    pub fn is_harmless(&self, name: &str) -> bool {
        self.session_ids_in(name.as_bytes()).next().is_none()
            && find_secrets(name.as_bytes()).is_empty()
    }

    /// The session ids in a name or a file, where a short one could be part of anything and is not
    /// looked for.
    pub fn session_ids_in<'a>(&'a self, bytes: &'a [u8]) -> impl Iterator<Item = &'a String> {
        self.session_ids
            .iter()
            .filter(|id| id.len() >= Self::TELLING_ID_LENGTH && bytes.contains_str(id))
    }

    /// Secrets get a round to themselves, so that the user hears of one even if it sits in a path
    /// or a dump.
    fn replacements(&self, text: &str) -> Vec<Replacement> {
        if text == UNSETTLED {
            return Vec::new();
        }
        let bytes = text.as_bytes();
        let mut found: Vec<_> = find_secrets(bytes)
            .into_iter()
            .map(|secret| Replacement {
                with: format!("[redacted: {}]", secret.kind),
                kind: secret.kind,
                range: secret.range,
            })
            .collect();
        if found.is_empty() {
            environment::find(bytes, &mut found);
            paths::find(bytes, &self.roots, self.home.as_deref(), &mut found);
            hosts::find(bytes, self.host_name.as_deref(), &mut found);
            identifiers::find(bytes, &self.session_ids, &mut found);
        }
        found
    }
}
