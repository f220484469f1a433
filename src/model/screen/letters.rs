//! Letters of any script, for the rules that judge passwords.
//!
//! People choose passwords in their own language, and translation files put text in that language
//! under names such as `password`. This module has what it takes to tell the two apart.

use bstr::ByteSlice;

/// How "password", "key", "token", "secret", "your" and "enter here" start in other languages, in
/// small letters. Labels and placeholders have one of them, as English ones do.
const LABEL_WORDS: &str = "contraseñ hasł şifre parolă lösenord jelsz slaptažod salasõn lykilorð \
    fjalëkalim mật κωδικ συνθηματ парол лозинк құпия фраз ключ токен секрет ваш գաղտնաբառ პაროლ \
    סיסמ مرور گذرواژه رمز पासवर्ड পাসওয়ার্ড கடவுச்சொல் รหัสผ่าน パスワード パスフレーズ 暗証 キー \
    トークン ここに 密码 密碼 口令 密钥 密鑰 金鑰 令牌 你的 您的 输入 輸入 填写 비밀번호 패스워드 암호 토큰";

/// A byte that is not UTF-8 counts as a letter, which it usually is in an older encoding.
pub fn is_letter(character: char) -> bool {
    character.is_alphabetic() || character == char::REPLACEMENT_CHARACTER
}

/// A small letter, or an accent that is written as a character of its own.
pub fn is_small(character: char) -> bool {
    character.is_lowercase() || matches!(character, '\u{300}'..='\u{36f}')
}

/// A letter of a script without capitals, such as Chinese, Japanese, Arabic or Thai.
fn is_caseless(character: char) -> bool {
    is_letter(character) && !character.is_lowercase() && !character.is_uppercase()
}

pub fn has_letter(value: &[u8]) -> bool {
    value.chars().any(is_letter)
}

pub fn has_caseless_letter(value: &[u8]) -> bool {
    !value.is_ascii() && value.chars().any(is_caseless)
}

/// In characters, so that a minimum means the same in every script.
pub fn length(value: &[u8]) -> usize {
    value.chars().count()
}

/// Whether it has a space, or the punctuation of a script that is written without spaces.
pub fn is_sentence(value: &[u8]) -> bool {
    value
        .chars()
        .any(|character| character.is_whitespace() || "。、，：；（）「」".contains(character))
}

/// Whether a word in it starts as one of [`LABEL_WORDS`].
pub fn has_label_word(value: &[u8]) -> bool {
    if value.is_ascii() {
        return false;
    }
    let text = value.to_str_lossy().to_lowercase();
    LABEL_WORDS.split(' ').any(|word| {
        // Scripts without capitals join their words, so there one can start anywhere.
        text.match_indices(word).any(|(at, _)| {
            word.starts_with(is_caseless) || !text[..at].ends_with(char::is_lowercase)
        })
    })
}

/// Whether it has a digit that is not a count in running text, as the one in `8文字以上` is.
pub fn has_added_digit(value: &[u8]) -> bool {
    if !has_caseless_letter(value) {
        return value.chars().any(char::is_numeric);
    }
    let characters: Vec<char> = value.chars().collect();
    let mut at = 0;
    for run in characters.chunk_by(|left, right| left.is_numeric() == right.is_numeric()) {
        let before = &characters[..at];
        at += run.len();
        if !run.iter().all(|character| character.is_numeric()) {
            continue;
        }
        let has_unit = match characters[at..] {
            ['-' | '~' | '～' | '〜', next, ..] => next.is_numeric(),
            [next, ..] => is_caseless(next) && next != char::REPLACEMENT_CHARACTER,
            [] => false,
        };
        let ends_word = before.last().is_some_and(char::is_ascii_alphabetic);
        if run.len() > 3 || !has_unit || ends_word {
            return true;
        }
    }
    false
}

/// Whether it has one of the symbols that people add to make a password stronger.
pub fn has_added_symbol(value: &[u8]) -> bool {
    // Without spaces, a whole message is one word, and may have a `%s` in it or a `!` at its end.
    let is_running_text = has_caseless_letter(value) && !value.starts_with(b"!");
    let symbols = if is_running_text {
        "@#$^+§€£"
    } else {
        "!%@#$^+§€£"
    };
    value.chars().any(|character| symbols.contains(character))
}
