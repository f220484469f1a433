//! Credentials that their issuer marks with a prefix.
//!
//! To add an issuer, add a row to [`FORMATS`] and its real shape to `tests/screening/made_up.rs`.

use bstr::ByteSlice;

use self::Alphabet::{Alphanumeric, Base64, Dotted, Hex, Jwt, KeyId, Telegram, UrlSafe};
use super::{
    Secret,
    bytes::{Words, byte_at, is_word_or_dash, run_end, run_start, starts_word},
    values,
};

/// The first match wins, so a prefix comes before any shorter one that it starts with.
pub static FORMATS: &[Format] = &[
    distinctive("1password-token", "ops_eyJ", Base64, 24),
    ambiguous("adafruit-key", "aio_", Alphanumeric, 28),
    distinctive("age-key", "AGE-SECRET-KEY-1", Alphanumeric, 20),
    distinctive("alibaba-key", "LTAI", Alphanumeric, 16),
    distinctive("anthropic-key", "sk-ant-", UrlSafe, 12),
    distinctive("apify-token", "apify_api_", Alphanumeric, 16),
    ambiguous("artifactory-token", "AKCp cmVmdGtu", Alphanumeric, 48),
    ambiguous("atlassian-token", "ATATT3 ATCTT3 ATBB", Base64, 24),
    distinctive("aws-access-key", "AKIA ASIA ABIA ACCA", KeyId, 16),
    ambiguous(
        "aws-bedrock-key",
        "ABSKQmVkcm9ja0FQSUtleS bedrock-api-key-",
        Base64,
        32,
    ),
    distinctive("aws-session-token", "IQoJb3JpZ2lu FwoGZXIvYXdz", Base64, 32),
    distinctive("brevo-key", "xkeysib- xsmtpsib-", UrlSafe, 20),
    distinctive("buildkite-token", "bkua_ bkct_", Alphanumeric, 20),
    distinctive("circleci-token", "CCIPAT_ CCIPRJ_", UrlSafe, 20),
    ambiguous("clojars-token", "CLOJARS_", Alphanumeric, 40),
    exact("crates-io-token", "cio", Alphanumeric, 32),
    ambiguous("databricks-token", "dapi", Hex, 32),
    distinctive(
        "digitalocean-token",
        "dop_v1_ doo_v1_ dor_v1_",
        Alphanumeric,
        16,
    ),
    ambiguous(
        "discord-webhook",
        "discord.com/api/webhooks/ discordapp.com/api/webhooks/",
        Base64,
        32,
    ),
    distinctive("docker-token", "dckr_pat_ dckr_oat_", UrlSafe, 16),
    ambiguous("doppler-token", "dp.pt. dp.st. dp.sa. dp.ct.", Dotted, 32),
    ambiguous("dropbox-token", "sl.", Dotted, 120),
    distinctive("dynatrace-token", "dt0c01. dt0s01.", Dotted, 24),
    ambiguous("easypost-key", "EZAK EZTK", Alphanumeric, 48),
    distinctive("figma-token", "figd_", UrlSafe, 20),
    ambiguous("fly-token", "fo1_ fm1r_ fm2_", Base64, 40),
    distinctive(
        "github-token",
        "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_",
        UrlSafe,
        12,
    ),
    distinctive(
        "gitlab-token",
        "glpat- gldt- glrt- glptt- glcbt- glft- gloas- glsoat- glagent- GR1348941",
        Dotted,
        12,
    ),
    distinctive("google-api-key", "AIza", UrlSafe, 24),
    distinctive("google-oauth-secret", "GOCSPX-", UrlSafe, 16),
    distinctive("google-oauth-token", "ya29.", Dotted, 20),
    ambiguous("google-refresh-token", "1//0", UrlSafe, 40),
    ambiguous("grafana-token", "glsa_ glc_", Base64, 28),
    ambiguous("groq-key", "gsk_", Alphanumeric, 24),
    distinctive("heroku-key", "HRKU-", UrlSafe, 20),
    ambiguous("huggingface-token", "hf_ api_org_", Alphanumeric, 24),
    distinctive("jwt", "eyJ", Jwt, 24),
    distinctive("langsmith-key", "lsv2_pt_ lsv2_sk_", UrlSafe, 16),
    distinctive("linear-key", "lin_api_ lin_oauth_", Alphanumeric, 16),
    exact("mailgun-key", "key-", Hex, 32),
    distinctive("mapbox-token", "sk.eyJ", Dotted, 24),
    ambiguous("netlify-token", "nfp_", Alphanumeric, 28),
    distinctive("new-relic-key", "NRAK- NRII- NRAA-", UrlSafe, 20),
    ambiguous("notion-token", "ntn_ secret_", Alphanumeric, 40),
    ambiguous("npm-token", "npm_", Alphanumeric, 24),
    exact("nuget-key", "oy2", Alphanumeric, 43),
    distinctive("openrouter-key", "sk-or-v1-", Alphanumeric, 16),
    distinctive("openai-key", "sk-proj- sk-svcacct- sk-admin-", UrlSafe, 12),
    ambiguous("openai-key", "sk-", UrlSafe, 20),
    ambiguous("perplexity-key", "pplx-", Alphanumeric, 32),
    distinctive("pinecone-key", "pcsk_", UrlSafe, 24),
    distinctive(
        "planetscale-token",
        "pscale_tkn_ pscale_pw_ pscale_oauth_",
        Dotted,
        16,
    ),
    distinctive("postman-key", "PMAK-", UrlSafe, 24),
    distinctive("private-key", "b3BlbnNzaC1rZXktdjE", Base64, 24),
    distinctive(
        "private-key",
        "LS0tLS1CRUdJTiBQUklWQVRF LS0tLS1CRUdJTiBSU0EgUFJJ",
        Base64,
        48,
    ),
    distinctive(
        "private-key",
        "LS0tLS1CRUdJTiBFQyBQUklW LS0tLS1CRUdJTiBPUEVOU1NI",
        Base64,
        48,
    ),
    ambiguous("pulumi-token", "pul-", Hex, 40),
    distinctive("pypi-token", "pypi-Ag", UrlSafe, 20),
    ambiguous("render-key", "rnd_", Alphanumeric, 24),
    ambiguous("replicate-token", "r8_", Alphanumeric, 32),
    exact("resend-key", "re_", UrlSafe, 33),
    ambiguous("rubygems-key", "rubygems_", Hex, 32),
    ambiguous("sendgrid-key", "SG.", Dotted, 32),
    distinctive("sentry-token", "sntrys_ sntryu_", Base64, 20),
    distinctive("shippo-token", "shippo_live_ shippo_test_", Hex, 20),
    distinctive(
        "shopify-token",
        "shpat_ shpca_ shppa_ shpss_",
        Alphanumeric,
        16,
    ),
    distinctive(
        "slack-token",
        "xoxb- xoxp- xoxa- xoxr- xoxs- xoxc- xoxe- xapp-1-",
        UrlSafe,
        10,
    ),
    distinctive(
        "slack-webhook",
        "hooks.slack.com/services/ hooks.slack.com/workflows/ hooks.slack.com/triggers/",
        Base64,
        24,
    ),
    ambiguous("sonar-token", "sqp_ squ_ sqa_", Hex, 32),
    ambiguous("sourcegraph-token", "sgp_", UrlSafe, 40),
    distinctive("square-token", "sq0atp- sq0csp-", UrlSafe, 16),
    distinctive(
        "stripe-key",
        "sk_live_ sk_test_ rk_live_ rk_test_",
        UrlSafe,
        10,
    ),
    distinctive("stripe-webhook-secret", "whsec_", Base64, 16),
    ambiguous("supabase-key", "sbp_ sb_secret_", UrlSafe, 28),
    distinctive("tailscale-key", "tskey-", UrlSafe, 20),
    distinctive("tavily-key", "tvly-", UrlSafe, 20),
    distinctive("telegram-token", ":AA", Telegram, 30),
    distinctive("terraform-token", ".atlasv1.", UrlSafe, 24),
    ambiguous("vault-token", "hvs. hvb. hvr.", UrlSafe, 24),
    ambiguous("xai-key", "xai-", Alphanumeric, 32),
];

/// How much of a body decides whether it is a credential. It exceeds every length in the table.
const JUDGED_LENGTH: usize = 160;

pub struct Format {
    kind: &'static str,
    /// Separated by spaces.
    pub prefixes: &'static str,
    alphabet: Alphabet,
    /// Of the body, which is what follows the prefix. A minimum, unless the match is exact.
    length: usize,
    matching: Matching,
}

#[derive(Clone, Copy)]
enum Matching {
    /// Nothing else starts this way, so short and made-up bodies count too.
    Distinctive,
    /// Ordinary names start this way too, so the body must look generated.
    Ambiguous,
    /// The prefix says so little that the length must be right as well.
    Exact,
}

#[derive(Clone, Copy, PartialEq)]
enum Alphabet {
    Hex,
    Alphanumeric,
    /// Capitals and digits, standing alone.
    KeyId,
    /// Letters, digits, `-` and `_`.
    UrlSafe,
    /// URL-safe parts joined by dots.
    Dotted,
    /// Either base64 alphabet, with padding.
    Base64,
    /// Three or more dotted parts.
    Jwt,
    /// URL-safe, with the bot's number before the prefix.
    Telegram,
}

const fn distinctive(
    kind: &'static str,
    prefixes: &'static str,
    alphabet: Alphabet,
    length: usize,
) -> Format {
    Format {
        kind,
        prefixes,
        alphabet,
        length,
        matching: Matching::Distinctive,
    }
}

const fn ambiguous(
    kind: &'static str,
    prefixes: &'static str,
    alphabet: Alphabet,
    length: usize,
) -> Format {
    Format {
        kind,
        prefixes,
        alphabet,
        length,
        matching: Matching::Ambiguous,
    }
}

const fn exact(
    kind: &'static str,
    prefixes: &'static str,
    alphabet: Alphabet,
    length: usize,
) -> Format {
    Format {
        kind,
        prefixes,
        alphabet,
        length,
        matching: Matching::Exact,
    }
}

/// For each pair of leading bytes, hashed, the formats with such a prefix, as a set of indexes into
/// `FORMATS`.
static CANDIDATES: [u128; 256] = {
    let mut table = [0; 256];
    let mut index = 0;
    while index < FORMATS.len() {
        let prefixes = FORMATS[index].prefixes.as_bytes();
        let mut at = 0;
        while at < prefixes.len() {
            if at == 0 || prefixes[at - 1] == b' ' {
                table[slot(prefixes[at], prefixes[at + 1])] |= 1 << index;
            }
            at += 1;
        }
        index += 1;
    }
    table
};

const fn slot(first: u8, second: u8) -> usize {
    first.wrapping_mul(37).wrapping_add(second) as usize
}

/// The credential whose prefix starts at `at`.
pub fn find(content: &[u8], at: usize) -> Option<Secret> {
    if byte_at(content, at).is_ascii_alphanumeric() && !starts_word(content, at) {
        return None;
    }
    let mut candidates = CANDIDATES[slot(byte_at(content, at), byte_at(content, at + 1))];
    while candidates != 0 {
        if let Some(secret) = FORMATS[candidates.trailing_zeros() as usize].find(content, at) {
            return Some(secret);
        }
        candidates &= candidates - 1;
    }
    None
}

impl Format {
    fn find(&self, content: &[u8], at: usize) -> Option<Secret> {
        let mut prefixes = self.prefixes.as_bytes().split(|&byte| byte == b' ');
        let body_start = at
            + prefixes
                .find(|prefix| content[at..].starts_with(prefix))?
                .len();
        let body_end = |limit| {
            let end = run_end(content, body_start, limit, |byte| self.alphabet.has(byte));
            // A full stop ends the sentence, not the token.
            run_start(content, end, end - body_start, |byte| byte == b'.')
        };
        let judged_end = body_end(JUDGED_LENGTH);
        if !self.accepts(
            &content[body_start..judged_end],
            byte_at(content, judged_end),
        ) {
            return None;
        }
        let mut start = at;
        if self.alphabet == Telegram {
            start = run_start(content, at, 16, |byte| byte.is_ascii_digit());
            if at - start < 6 {
                return None;
            }
        }
        Some(Secret {
            kind: self.kind,
            range: start..body_end(usize::MAX),
        })
    }

    fn accepts(&self, body: &[u8], next: u8) -> bool {
        if body.len() < self.length || is_placeholder(body) {
            return false;
        }
        let well_formed = match self.alphabet {
            KeyId => {
                body.len() <= self.length + 4
                    && !next.is_ascii_alphanumeric()
                    && !b"+_".contains(&next)
            }
            // A long token's second dot lies beyond the judged part, but its claims start as its
            // header does.
            Jwt => {
                body.contains_str(".eyJ")
                    || body.find_iter(".").count() >= 2
                    || (body.len() == JUDGED_LENGTH
                        && Words("hbGciOi 0eXAiOi raWQiOi").one_starts(body))
            }
            _ => true,
        };
        well_formed
            && match self.matching {
                Matching::Distinctive => !values::is_phrase(body),
                Matching::Ambiguous => values::has_generated_part(body),
                Matching::Exact => body.len() == self.length && values::has_generated_part(body),
            }
    }
}

impl Alphabet {
    fn has(self, byte: u8) -> bool {
        match self {
            Hex => byte.is_ascii_hexdigit(),
            Alphanumeric => byte.is_ascii_alphanumeric(),
            KeyId => byte.is_ascii_uppercase() || byte.is_ascii_digit(),
            UrlSafe | Telegram => is_word_or_dash(byte),
            Dotted | Jwt => is_word_or_dash(byte) || byte == b'.',
            Base64 => is_word_or_dash(byte) || matches!(byte, b'+' | b'/' | b'='),
        }
    }
}

/// Manuals fill a token's body with `x`, or with a request for the reader's own.
fn is_placeholder(body: &[u8]) -> bool {
    let crosses = body
        .iter()
        .filter(|byte| byte.eq_ignore_ascii_case(&b'x'))
        .count();
    2 * crosses > body.len() || (Words("your").one_is_in(body) && !values::has_generated_part(body))
}
