//! Credentials built at test time, so that the repository holds none.

use fastrand::Rng;

/// Each issuer's real shape. `<a36>` stands for 36 characters of alphabet `a`; see [`alphabet`].
pub const TOKENS: &[(&str, &str)] = &[
    ("1password-token", "ops_eyJ<a200>"),
    ("adafruit-key", "aio_<a28>"),
    ("age-key", "AGE-SECRET-KEY-1<U58>"),
    ("alibaba-key", "LTAI<a20>"),
    ("anthropic-key", "sk-ant-api03-<u93>AA"),
    ("anthropic-key", "sk-ant-oat01-<u95>"),
    ("apify-token", "apify_api_<a36>"),
    ("artifactory-token", "AKCp<a69>"),
    ("artifactory-token", "cmVmdGtu<a56>"),
    ("atlassian-token", "ATATT3<u180>=<U8>"),
    ("aws-access-key", "AKIA<U16>"),
    ("aws-access-key", "ASIA<U16>"),
    ("aws-bedrock-key", "ABSKQmVkcm9ja0FQSUtleS<b110>"),
    ("aws-session-token", "IQoJb3JpZ2lu<b600>"),
    ("brevo-key", "xkeysib-<h64>-<a16>"),
    ("buildkite-token", "bkua_<h40>"),
    ("circleci-token", "CCIPAT_<a22>_<h40>"),
    ("clojars-token", "CLOJARS_<h60>"),
    ("crates-io-token", "cio<a32>"),
    ("databricks-token", "dapi<h32>"),
    ("digitalocean-token", "dop_v1_<h64>"),
    ("discord-webhook", "discord.com/api/webhooks/<d18>/<u68>"),
    ("docker-token", "dckr_pat_<u27>"),
    ("doppler-token", "dp.pt.<a43>"),
    ("doppler-token", "dp.st.dev.<a43>"),
    ("dropbox-token", "sl.<u136>"),
    ("dynatrace-token", "dt0c01.<U24>.<U64>"),
    ("easypost-key", "EZAK<a54>"),
    ("figma-token", "figd_<u40>"),
    ("fly-token", "fo1_<u43>"),
    ("fly-token", "fm2_<b200>"),
    ("github-token", "ghp_<a36>"),
    ("github-token", "gho_<a36>"),
    ("github-token", "ghs_<a36>"),
    ("github-token", "github_pat_<a22>_<a59>"),
    ("github-token", "ghp_<a20>"),
    ("gitlab-token", "glpat-<u20>"),
    ("gitlab-token", "glrt-<u20>"),
    ("google-api-key", "AIza<u35>"),
    ("google-oauth-secret", "GOCSPX-<u28>"),
    ("google-oauth-token", "ya29.<u150>"),
    ("google-refresh-token", "1//0<u100>"),
    ("grafana-token", "glsa_<a32>_<h8>"),
    ("groq-key", "gsk_<a52>"),
    ("heroku-key", "HRKU-<u60>"),
    ("huggingface-token", "hf_<l34>"),
    ("jwt", "eyJ<u33>.eyJ<u80>.<u43>"),
    ("jwt", "eyJhbGciOi<u300>.eyJ<u400>.<u342>"),
    ("langsmith-key", "lsv2_pt_<h32>_<h10>"),
    ("linear-key", "lin_api_<a40>"),
    ("mailgun-key", "key-<h32>"),
    ("mapbox-token", "sk.eyJ<u60>.<u22>"),
    ("netlify-token", "nfp_<a36>"),
    ("new-relic-key", "NRAK-<U27>"),
    ("notion-token", "ntn_<d11><a35>"),
    ("notion-token", "secret_<a43>"),
    ("npm-token", "npm_<a36>"),
    ("nuget-key", "oy2<a43>"),
    ("openai-key", "sk-<a48>"),
    ("openai-key", "sk-proj-<u156>"),
    ("openai-key", "sk-<h32>"),
    ("openrouter-key", "sk-or-v1-<h64>"),
    ("perplexity-key", "pplx-<a48>"),
    ("pinecone-key", "pcsk_<a6>_<a63>"),
    ("planetscale-token", "pscale_tkn_<u43>"),
    ("postman-key", "PMAK-<h24>-<h34>"),
    ("private-key", "b3BlbnNzaC1rZXktdjE<b51>"),
    ("private-key", "LS0tLS1CRUdJTiBQUklWQVRF<b300>"),
    ("pulumi-token", "pul-<h40>"),
    ("pypi-token", "pypi-Ag<u150>"),
    ("render-key", "rnd_<a28>"),
    ("replicate-token", "r8_<a37>"),
    ("resend-key", "re_<a8>_<a24>"),
    ("rubygems-key", "rubygems_<h48>"),
    ("sendgrid-key", "SG.<u22>.<u43>"),
    ("sentry-token", "sntrys_<b120>"),
    ("sentry-token", "sntryu_<h64>"),
    ("shippo-token", "shippo_live_<h40>"),
    ("shopify-token", "shpat_<h32>"),
    ("slack-token", "xoxb-<d12>-<d13>-<a24>"),
    ("slack-token", "xapp-1-<U11>-<d13>-<h64>"),
    (
        "slack-webhook",
        "hooks.slack.com/services/T<U8>/B<U10>/<a24>",
    ),
    ("sonar-token", "sqp_<h40>"),
    ("sourcegraph-token", "sgp_<h16>_<h40>"),
    ("square-token", "sq0atp-<u22>"),
    ("stripe-key", "sk_live_<a24>"),
    ("stripe-key", "rk_live_<a99>"),
    ("stripe-key", "sk_test_<a24>"),
    ("stripe-webhook-secret", "whsec_<a32>"),
    ("supabase-key", "sbp_<h40>"),
    ("tailscale-key", "tskey-auth-<a17>-<a32>"),
    ("tavily-key", "tvly-dev-<a32>"),
    ("telegram-token", "<d10>:AA<u33>"),
    ("terraform-token", ".atlasv1.<a67>"),
    ("vault-token", "hvs.<u90>"),
    ("xai-key", "xai-<a80>"),
];

fn alphabet(name: char) -> Vec<char> {
    let letters = ('a'..='z').chain('A'..='Z');
    let digits = '0'..='9';
    match name {
        'a' => letters.chain(digits).collect(),
        'b' => letters.chain(digits).chain(['+', '/']).collect(),
        'u' => letters.chain(digits).chain(['-', '_']).collect(),
        'l' => letters.collect(),
        'w' => ('a'..='w').collect(),
        'U' => ('A'..='Z').chain(digits).collect(),
        'h' => ('a'..='f').chain(digits).collect(),
        'd' => digits.collect(),
        'e' => "äöüßéèñçøåłž".chars().collect(),
        'c' => ('а'..='я').collect(),
        'g' => ('α'..='ω').collect(),
        'j' => "潮汐海波月星山川さくらそらうみ바다하늘".chars().collect(),
        'r' => "بحتثجخدسشصضطعغف".chars().collect(),
        _ => panic!("no alphabet is called {name}"),
    }
}

/// Fills in the `<…>` parts of a shape.
pub fn fill(shape: &str, rng: &mut Rng) -> String {
    let mut pieces = shape.split('<');
    let mut filled = pieces.next().unwrap().to_owned();
    for piece in pieces {
        let (part, literal) = piece.split_once('>').unwrap();
        let alphabet = alphabet(part.chars().next().unwrap());
        filled.extend(
            (0..part[1..].parse().unwrap()).map(|_: usize| alphabet[rng.usize(..alphabet.len())]),
        );
        filled.push_str(literal);
    }
    filled
}

/// The lines of a key block, markers included.
pub fn key_block(label: &str, rng: &mut Rng) -> Vec<String> {
    let mut lines = vec![format!("-----BEGIN {label}-----")];
    lines.extend((0..6).map(|_| fill("<b64>", rng)));
    lines.extend([fill("<b14>==", rng), format!("-----END {label}-----")]);
    lines
}

pub fn utf16(text: &str, unit_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    "\u{feff}"
        .encode_utf16()
        .chain(text.encode_utf16())
        .flat_map(unit_bytes)
        .collect()
}
