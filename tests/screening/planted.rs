//! Every planted secret is caught, whole.

use std::collections::BTreeSet;

use fastrand::Rng;
use git_continuity::model::screen::{find_secrets, new_secret};

use crate::{
    assert_no_failures,
    made_up::{TOKENS, fill, key_block, utf16},
    screen,
};

/// `{}` is where the secret goes.
const SURROUNDINGS: &[&str] = &[
    "{}",
    "Deploy with {}. Then rotate it.",
    "VALUE={}\r\n",
    "{\"a\": \"{}\"}",
    "  - '{}' # note",
    "\"first line\\n{}\\n\"",
    "\x1b[31m{}\x1b[0m",
    "https://example.com/?a=1&b={}&c=2",
    "\0\u{1}é{}\0",
];

const WEAK: &[&str] = &["<w6><d1>", "S<w5><d4>!", "<w4>@<w4>#<d2>", "<a24><d1>"];
const ANY_WORD: &[&str] = &["<w8>", "<w6><d1>", "S<w5><d4>!", "<a24><d1>"];
/// Passwords in other scripts and with a leading symbol. Each is tried wherever `WEAK` or
/// `ANY_WORD` is.
const UNUSUAL: &[&str] = &[
    "Gr<e2>e<d4>!x",
    "<e6><d1>",
    "<c6><d1>",
    "Ж<c5><d4>!",
    "<c4>@<c4>",
    "<g6><d2>",
    "<j4><d4>",
    "<j2><d4><j2>",
    "<j3>#<j3>",
    "<r6><d2>",
    "<w3>🌊<w3><d2>",
    "§<w5><d2>",
    "!<w1>K<d1>#<a4>",
    "$ecret<d4>",
    "$ecret<w3>",
    "$<w1>K<d1>#<a4>",
    "$<w1>K<d1>m<w1>Q",
    "$<w5>!<d4>",
    "$<c6><d4>",
    "#<w6><d2>",
    "@<w6><d2>",
    "@<w1>K<d1>#<a4>@",
    "*<w1>K<d1>#<a4>",
    "*<w1>K<d1>m<w1>Q",
    "%<w1>K<d1>#<a4>%",
    "^<w6><d2>",
    "+<w6><d2>",
    "~<w6><d2>",
    "?<w6><d2>",
    "_<w6><d2>",
    "-<w1>K<d1>#<a4>",
    "/<w1>K<d1>#<a4>",
    "(<w1>K<d1>#<a4>",
    "[<w1>K<d1>#<a4>",
    "{<w1>K<d1>#<a4>",
    "!secret<d4>",
];
/// Words of small letters in other scripts. Each is tried wherever `ANY_WORD` is.
const UNUSUAL_WORDS: &[&str] = &["gr<e2>e<w3>", "<c8>", "<g8>"];
const GENERATED: &[&str] = &["<h32>", "<a40>", "<a1><b39>", "<h8>-<h4>-<h4>-<h4>-<h12>"];

pub const NAMED: &[(&str, &[&str])] = &[
    ("DB_PASSWORD={}\n", ANY_WORD),
    ("DB_PASS={} # staging\n", ANY_WORD),
    ("export SMTP_PASSWORD='{}'", ANY_WORD),
    ("PGPASSWORD={} psql -h db", ANY_WORD),
    ("MYSQL_PWD=\"{}\"", ANY_WORD),
    ("JWT_SECRET={}", ANY_WORD),
    ("SECRET_KEY={}", ANY_WORD),
    ("API_KEY_PROD={}", ANY_WORD),
    ("{\"password\": \"{}\"}", ANY_WORD),
    ("{\\\"password\\\":\\\"{}\\\"}", ANY_WORD),
    ("db:\n  password: {}\n", ANY_WORD),
    ("      POSTGRES_PASSWORD: {}\n", ANY_WORD),
    ("spring.datasource.password={}\n", ANY_WORD),
    ("[db]\npassword = \"{}\"\n", ANY_WORD),
    ("const PASSWORD: &str = \"{}\";", ANY_WORD),
    ("config['dbPassword'] = '{}'", ANY_WORD),
    ("define('DB_PASSWORD', '{}');", ANY_WORD),
    ("<password>{}</password>", ANY_WORD),
    ("- name: DB_PASSWORD\n  value: {}\n", ANY_WORD),
    ("tool --password={} --verbose", ANY_WORD),
    ("postgres://app:{}@db.example.com:5432/tides", ANY_WORD),
    (
        "mongodb://app:{}@db.example.com/tides",
        &["<w1>@<w3>/<w3><d1>"],
    ),
    ("\nADMIN_PASSWORD={}\n", &["<w3>.<w3>.<w4>", "<d6>"]),
    ("\nADMIN_PASSWORD = {}\n", &["S<w7>"]),
    ("REDIS_URL=redis://:{}@cache:6379", ANY_WORD),
    ("curl -s -u ada:{} https://example.com", ANY_WORD),
    ("mysql -u root -p{} tides", ANY_WORD),
    ("sshpass -p '{}' ssh example.com", ANY_WORD),
    ("tool --password {} --verbose", WEAK),
    ("The staging password is {}.", WEAK),
    ("Log in with password: {}, then retry", WEAK),
    ("Server=db;User Id=sa;Password={};Encrypt=true", WEAK),
    ("machine example.com login ada password {}", WEAK),
    ("ENV DB_PASSWORD {}", WEAK),
    ("aws_secret_access_key = {}\n", GENERATED),
    ("AWS_SECRET_ACCESS_KEY={}", GENERATED),
    ("MAPS_KEY={}", GENERATED),
    ("let apiKey = \"{}\";", GENERATED),
    ("token: {}", GENERATED),
    ("use the API key {} for now", GENERATED),
    ("client_secret: '{}'", GENERATED),
    ("//registry.example.com/:_authToken={}", GENERATED),
    ("https://example.com/v1?access_token={}&page=2", GENERATED),
    ("deploy --token {}", GENERATED),
    ("curl -H 'X-Api-Key: {}'", GENERATED),
    ("curl -H \"Authorization: Bearer {}\"", GENERATED),
    ("{\"Authorization\": \"Basic {}\"}", GENERATED),
    ("sent Bearer {} and got 401", GENERATED),
    ("https://{}@example.com/tides.git", &["<h40>"]),
];

/// A line on what went wrong, unless `secret` is found whole and screened out.
fn miss(surrounding: &str, secret: &str, kind: Option<&str>) -> Option<String> {
    let text = surrounding.replacen("{}", secret, 1);
    let start = surrounding.find("{}").unwrap();
    let found = find_secrets(text.as_bytes());
    let is_caught = matches!(&found[..], [only] if only.range == (start..start + secret.len())
        && kind.is_none_or(|kind| kind == only.kind));
    if is_caught && !screen().text(&text).text.contains(secret) {
        return None;
    }
    Some(format!("{text:?}: {found:?}"))
}

#[test]
fn every_planted_secret_is_caught() {
    let mut rng = Rng::with_seed(1);
    let mut outcomes = Vec::new();
    for _ in 0..10 {
        for (kind, shape) in TOKENS {
            outcomes.extend(
                SURROUNDINGS
                    .iter()
                    .map(|around| miss(around, &fill(shape, &mut rng), Some(kind))),
            );
        }
        for (around, shapes) in NAMED {
            let unusual = match *shapes {
                ANY_WORD => [UNUSUAL, UNUSUAL_WORDS].concat(),
                WEAK => UNUSUAL.to_vec(),
                _ => Vec::new(),
            };
            for shape in shapes.iter().chain(&unusual) {
                outcomes.push(miss(around, &fill(shape, &mut rng), None));
            }
        }
    }
    let planted = outcomes.len();
    let misses: Vec<_> = outcomes.into_iter().flatten().collect();
    let kinds = TOKENS
        .iter()
        .map(|(kind, _)| kind)
        .collect::<BTreeSet<_>>()
        .len();
    println!(
        "caught {} of {planted}: {kinds} formats, {} named settings",
        planted - misses.len(),
        NAMED.len()
    );
    assert_no_failures(&misses);
}

#[test]
fn tokens_typed_by_hand_are_caught() {
    let typed = [
        ["ghp_", &"a".repeat(36)],
        ["ghp_", "abcdefghijklmnopqrstuvwxyz0123456789"],
        ["AKIA", "IOSFODNN7EXAMPLE"],
        ["sk-", "abcdefghijklmnopqrstuvwxyz123456"],
        ["sk-", "abcdefghijklmnopqrstuvwxyz"],
        ["sk-", "test-1234567890abcdef"],
        ["sk-ant-", "api03-made-up-key-for-a-test"],
        ["sk_live_", "1234567890"],
        ["xoxb-", "1234567890-abcdefghij"],
    ];
    assert_no_failures(
        &typed
            .iter()
            .filter_map(|parts| miss("use {} here", &parts.concat(), None))
            .collect::<Vec<_>>(),
    );
}

#[test]
fn key_blocks_go_whole_however_they_are_written() {
    let mut rng = Rng::with_seed(2);
    for label in [
        "PRIVATE KEY",
        "RSA PRIVATE KEY",
        "OPENSSH PRIVATE KEY",
        "PGP PRIVATE KEY BLOCK",
    ] {
        for joint in ["\n", "\r\n", "\\n", "\n    ", "\n# ", "\\n\" +\n  \"", " "] {
            let text = format!("KEY=\"{}\" after", key_block(label, &mut rng).join(joint));
            assert_eq!(
                screen().text(&text).text,
                "KEY=\"[redacted: private-key]\" after",
                "{text}"
            );
        }
    }
}

#[test]
fn key_blocks_that_were_cut_off_are_caught() {
    let block = key_block("RSA PRIVATE KEY", &mut Rng::with_seed(3)).join("\n");
    let last_line = block.rfind('\n').unwrap();
    for cut in 32..last_line {
        assert_eq!(
            screen().text(&block[cut..]).text.trim(),
            "[redacted: private-key]",
            "from {cut}"
        );
    }
    for cut in 64..=last_line {
        assert_eq!(
            screen().text(&block[..cut]).text.trim(),
            "[redacted: private-key]",
            "up to {cut}"
        );
    }
}

#[test]
fn encrypted_and_putty_keys_are_caught() {
    let mut rng = Rng::with_seed(4);
    let mut lines = key_block("RSA PRIVATE KEY", &mut rng);
    lines.insert(
        1,
        fill(
            "Proc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,<U32>\n",
            &mut rng,
        ),
    );
    assert_eq!(
        screen().text(&lines.join("\n")).text,
        "[redacted: private-key]"
    );
    assert_eq!(
        screen()
            .text(&fill("Private-Lines: 2\n<b64>\n<b40>", &mut rng))
            .text,
        "[redacted: private-key]"
    );
}

#[test]
fn utf16_is_seen_through() {
    let mut rng = Rng::with_seed(5);
    for (kind, shape) in TOKENS {
        let text = format!("# 潮汐\r\nVALUE={}", fill(shape, &mut rng));
        let appended = [b"odd\r\n", &utf16(&text, u16::to_le_bytes)[..]].concat();
        for content in [
            utf16(&text, u16::to_le_bytes),
            utf16(&text, u16::to_be_bytes),
            appended,
        ] {
            assert_eq!(new_secret(&content, &[]), Some(*kind), "{text}");
        }
    }
}

#[test]
fn passwords_of_any_script_are_caught_in_other_encodings() {
    let mut rng = Rng::with_seed(7);
    for shape in UNUSUAL.iter().chain(UNUSUAL_WORDS) {
        for around in ["PASSWORD={}", "# 潮汐\r\npassword = \"{}\"\r\n"] {
            let text = around.replace("{}", &fill(shape, &mut rng));

            for order in [u16::to_le_bytes, u16::to_be_bytes] {
                assert_eq!(
                    new_secret(&utf16(&text, order), &[]),
                    Some("password"),
                    "{text}"
                );
            }
        }
    }
    // Latin-1 and Windows-1251.
    for value in [&b"Gr\xf6\xdfe2024"[..], b"\xcc\xee\xf0\xe52024"] {
        let content = [b"password", &b" = '"[..], value, b"'"].concat();
        assert_eq!(new_secret(&content, &[]), Some("password"));
    }
}

#[test]
fn words_without_capitals_are_caught_where_no_label_can_stand() {
    let mut rng = Rng::with_seed(8);
    let places = [
        "DB_PASSWORD={}",
        "  DB_PASSWORD: {}\n",
        "redis://:{}@cache",
        "mysql -p{} tides",
    ];
    let misses = places
        .iter()
        .filter_map(|around| miss(around, &fill("<j6>", &mut rng), None));
    assert_no_failures(&misses.collect::<Vec<_>>());
}

#[test]
fn only_unpublished_secrets_are_new() {
    let mut rng = Rng::with_seed(6);
    let old = format!(
        "{}\n{}\n",
        fill("ghp_<a36>", &mut rng),
        key_block("PRIVATE KEY", &mut rng).join("\n")
    );
    let earlier: &[&[u8]] = &[b"nothing here", old.as_bytes()];
    assert_eq!(new_secret(old.as_bytes(), &[]), Some("github-token"));
    assert_eq!(
        new_secret(format!("edited\n{old}").as_bytes(), earlier),
        None
    );
    assert_eq!(
        new_secret(old.replace('\n', "\r\n").as_bytes(), earlier),
        None
    );
    assert_eq!(new_secret(&utf16(&old, u16::to_le_bytes), earlier), None);
    assert_eq!(
        new_secret(
            (old.clone() + &fill("npm_<a36>", &mut rng)).as_bytes(),
            earlier
        ),
        Some("npm-token")
    );
}
