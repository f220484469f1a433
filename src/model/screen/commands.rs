//! Passwords that well-known programs take after a short flag.
//!
//! No name gives these away, and `-p` means something else to most programs, so each is listed.

use bstr::ByteSlice;

use super::{
    Secret,
    bytes::{Words, byte_at, is_quote, is_word, run_end, starts_word},
    letters, references, values,
};

pub const TRIGGERS: &str = "curl mysql mariadb sshpass redis-cli docker";

/// How far after the program's name its flags are looked for.
const COMMAND_LENGTH: usize = 240;

/// The password given to the program whose name starts at `at`.
pub fn find(content: &[u8], at: usize) -> Option<Secret> {
    if !starts_word(content, at) {
        return None;
    }
    let program = &content[at..run_end(content, at, 12, is_word)];
    let flags: &[&str] = match program {
        b"curl" => &[" -u ", " --user "],
        b"mysql" | b"mysqldump" | b"mysqladmin" | b"mariadb" => &[" -p"],
        b"sshpass" => &[" -p ", " -p"],
        b"redis" if content[at..].starts_with(b"redis-cli ") => &[" -a "],
        b"docker" if content[at..].starts_with(b"docker login ") => &[" -p "],
        _ => return None,
    };
    let command = &content[at..run_end(content, at, COMMAND_LENGTH, |byte| {
        !b"\n|;&".contains(&byte)
    })];
    let mut start = at
        + flags
            .iter()
            .find_map(|flag| Some(command.find(flag)? + flag.len()))?;
    if is_quote(byte_at(content, start)) {
        start += 1;
    }
    let end = run_end(content, start, 256, |byte| byte > b' ' && !is_quote(byte));
    if program == b"curl" {
        start += content[start..end].find_byte(b':')? + 1;
    }
    let value = &content[start..end];
    let is_other_flag = Words("rotocol lugin").one_starts(value);
    let is_secret = letters::length(value) >= 4
        && !is_other_flag
        && !references::is_reference(value)
        && !values::is_placeholder(value);
    if !is_secret {
        return None;
    }
    Some(Secret {
        kind: "password",
        range: start..end,
    })
}
