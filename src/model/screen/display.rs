//! Makes untrusted text safe to print.
//!
//! Fetched text reaches terminals and agents, so nothing in it may act on the one or hide from a
//! person.

use std::borrow::Cow;

/// Writes characters that could steer a terminal, reorder a line or hide text as visible escapes
/// such as `\x1b` and `\u{202e}`. Newlines and tabs stay.
pub fn neutralise(text: &str) -> Cow<'_, str> {
    if !text.chars().any(is_unsafe) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len() + 8);
    for character in text.chars() {
        if !is_unsafe(character) {
            shown.push(character);
        } else if character == '\r' {
            shown.push_str("\\r");
        } else if character.is_ascii() {
            shown.push_str(&format!("\\x{:02x}", u32::from(character)));
        } else {
            shown.extend(character.escape_unicode());
        }
    }
    Cow::Owned(shown)
}

/// The joiners U+200C and U+200D are not listed, since Persian, Indic scripts and emoji need them.
fn is_unsafe(character: char) -> bool {
    match character {
        '\n' | '\t' => false,
        // Direction marks, embeddings, overrides and isolates; line and paragraph separators.
        '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{206f}' => {
            true
        }
        // Invisible to a person but read by a model.
        '\u{180e}'
        | '\u{200b}'
        | '\u{2060}'..='\u{2064}'
        | '\u{feff}'
        | '\u{fff9}'..='\u{fffb}' => true,
        '\u{e0000}'..='\u{e007f}' | '\u{e0100}'..='\u{e01ef}' => true,
        _ => character.is_control(),
    }
}
