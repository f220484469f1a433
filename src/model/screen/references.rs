//! Tells a value that points at a credential from one that is a credential.
//!
//! Variables, templates and paths start with a symbol, and so do many passwords. The symbol alone
//! therefore decides nothing: what follows it must also look like a name.

use super::{
    bytes::{Words, byte_at, is_word, run_end, run_start, tail},
    letters, names, values,
};

/// Whether the value is a variable, a template, a path or a URL.
pub fn is_reference(value: &[u8]) -> bool {
    starts_as_reference(value)
        || Words("${ $( {{ #{ {} ://").one_is_in(value)
        || Words("process.env os.environ env: env. secrets. vault: arn: ENC[ ENC(")
            .one_starts(value)
        || Words("!vault !secret").has(&value[..run_end(value, 0, 8, |byte| byte != b' ')])
        || Words(".pem .key .json .txt .p12 .yml .yaml .env .rs .py .js .ts .go").one_ends(value)
}

fn starts_as_reference(value: &[u8]) -> bool {
    let [first, ref rest @ ..] = *value else {
        return false;
    };
    let second = byte_at(rest, 0);
    match first {
        b'$' => {
            // Make and Compose write a shell variable with two dollar signs.
            let name = rest.strip_prefix(b"$").unwrap_or(rest);
            is_name_byte(byte_at(name, 0)) && !is_dollar_for_s(name) && !is_password(name)
        }
        b'{' => rest.contains(&b'}') || !is_password(rest),
        b'<' => rest.contains(&b'>') || !is_password(rest),
        b'[' => rest.contains(&b']') || !is_password(rest),
        b'(' => rest.contains(&b')') || !is_password(rest),
        b'\\' => is_escape(rest) || !is_password(rest),
        b'%' => {
            b"({".contains(&second)
                || rest.len() == 1
                || (value.ends_with(b"%") && !is_password(&rest[..rest.len().saturating_sub(1)]))
        }
        b'@' | b'_' => match rest.strip_suffix(&[first]) {
            Some(name) => !is_password(name),
            None => rest.is_empty(),
        },
        b'/' if value.contains(&b'.') => true,
        b'/' => !values::is_random(value) && (rest.contains(&b'/') || !is_password(rest)),
        b'~' | b'.' => b"/.".contains(&second),
        _ => matches!(rest, [b':', b'\\' | b'/', ..]),
    }
}

/// Whether what follows a backslash is an escape such as `\x1b` or `\n`, or a Windows path.
fn is_escape(rest: &[u8]) -> bool {
    match *rest {
        [b'x' | b'u' | b'U', digit, ..] if digit.is_ascii_hexdigit() => true,
        [b'n' | b'r' | b't' | b'0', ..] => true,
        _ => rest.contains(&b'\\'),
    }
}

/// Whether the dollar sign before `rest` stands for the first letter of a common password.
fn is_dollar_for_s(rest: &[u8]) -> bool {
    Words("ecret ecure uper ummer unshine trong").one_starts(rest)
}

fn is_name_byte(byte: u8) -> bool {
    is_word(byte) || !byte.is_ascii()
}

/// Whether what follows a symbol such as `$`, `*` or `<` is the rest of a password, and not a name.
///
/// Where it could be either, as `$hunter` could, it is taken for a name.
pub fn is_password(rest: &[u8]) -> bool {
    let (name, after) = rest.split_at(run_end(rest, 0, usize::MAX, is_name_byte));
    // A further `$` starts another variable, or the next field of a password hash.
    if name.is_empty() || after.starts_with(b"$") || values::has_technical_term(name) {
        return values::is_random(name);
    }
    let has_symbol = b"!#@%^*+".contains(&byte_at(after, 0));
    let has_digit = letters::has_added_digit(name);
    let is_constant = name.is_ascii() && names::is_shouted(name);
    if name.iter().all(u8::is_ascii_digit) {
        // An argument, as in `$1`, or a number.
        return has_symbol && name.len() > 2 && letters::has_letter(after);
    }
    if values::is_random(name) && !is_constant {
        return true;
    }
    if has_symbol {
        // A variable can be followed by more, as in `$pass@host`, but hardly as in `$pass!2024`.
        let has_number = has_digit || (!after.starts_with(b"@") && letters::has_added_digit(after));
        let is_variable =
            is_constant || name.contains(&b'_') || (is_usual_name(name) && !has_number);
        return !is_variable;
    }
    has_digit && !is_constant && !is_numbered_name(name)
}

/// Whether the name says what it holds.
fn is_usual_name(name: &[u8]) -> bool {
    Words("pass pw secret token key cred auth user value param input").one_is_in(name)
        || letters::has_label_word(name)
}

/// Whether the digits in a name are a counter or a width, as in `arg1`, `password2` and `bytes32`.
fn is_numbered_name(name: &[u8]) -> bool {
    let stem = &name[..run_start(name, name.len(), usize::MAX, |byte| byte.is_ascii_digit())];
    let number = tail(name, stem.len());
    let is_short = stem.len() <= 4 && stem.iter().all(u8::is_ascii_alphabetic);
    name.contains(&b'_')
        || Words("16 32 64 128 256 512").has(number)
        || (number.len() <= 2 && (is_short || is_usual_name(name)))
}
