//! Credentials in the part of a URL before the `@`.
//!
//! The position says that it is a password, so any value counts that is not a placeholder.

use bstr::ByteSlice;

use super::{
    Secret,
    bytes::{byte_at, byte_before, is_quote, run_end},
    letters, references, values,
};

pub const TRIGGERS: &str = "://";

/// The password of the URL whose `://` is at `at`, or a token standing in for its user.
pub fn find(content: &[u8], at: usize) -> Option<Secret> {
    if !content[at..].starts_with(b"://") || !byte_before(content, at).is_ascii_alphanumeric() {
        return None;
    }
    let start = at + 3;
    let in_url = |byte: u8| byte > b' ' && !is_quote(byte) && !b"<>\\".contains(&byte);
    let user_end = run_end(content, start, 128, |byte| {
        in_url(byte) && !b":/?#[".contains(&byte)
    });
    if byte_at(content, user_end) != b':' {
        let user = &content[start..start + content[start..user_end].find_byte(b'@')?];
        let is_token =
            user.len() >= 20 && values::is_random(user) && !references::is_reference(user);
        if !is_token {
            return None;
        }
        return Some(Secret {
            kind: "url-token",
            range: start..start + user.len(),
        });
    }
    let password_start = user_end + 1;
    let rest = &content[password_start..run_end(content, password_start, 256, in_url)];
    // People paste passwords that hold `/` or `@` without escaping them.
    let first_at = rest.find_byte(b'@')?;
    let host_end = run_end(rest, first_at, usize::MAX, |byte| !b"/?,;".contains(&byte));
    // What follows the first `@` may be more of the password, if it does not look like a host.
    let is_host = rest[first_at..host_end].find_byteset(".:").is_some();
    let host_end = if is_host {
        host_end
    } else {
        run_end(rest, host_end, usize::MAX, |byte| !b"?,;".contains(&byte))
    };
    let password = &rest[..rest[..host_end].rfind_byte(b'@')?];
    let digits = run_end(password, 0, 6, |byte| byte.is_ascii_digit());
    let is_port = digits > 0 && b"/?#,".contains(&byte_at(password, digits));
    let is_secret = letters::length(password) >= 3
        && !is_port
        && !password.ends_with(b"/")
        && !references::is_reference(password)
        && !values::is_placeholder(password);
    if !is_secret {
        return None;
    }
    Some(Secret {
        kind: "url-password",
        range: password_start..password_start + password.len(),
    })
}
