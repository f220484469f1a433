//! Small pieces of English that several views need: plurals, ages and shortened text.

/// "1 file", "3 entries".
pub fn count(number: usize, noun: &str) -> String {
    if number == 1 {
        return format!("1 {noun}");
    }
    match noun.strip_suffix("ry") {
        Some(stem) => format!("{number} {stem}ries"),
        None => format!("{number} {noun}s"),
    }
}

/// How long ago a time in seconds since 1970 was.
pub fn age(time: i64) -> String {
    match crate::store::now().saturating_sub(time) {
        ..60 => "just now".into(),
        seconds @ 60..3600 => format!("{} min ago", seconds / 60),
        seconds @ 3600..172_800 => format!("{} h ago", seconds / 3600),
        seconds => format!("{} days ago", seconds / 86_400),
    }
}

/// A time in seconds since 1970, in RFC 3339 form.
pub fn timestamp(time: i64) -> String {
    jiff::Timestamp::from_second(time)
        .unwrap_or_default()
        .to_string()
}

/// Text that has to stay on one line, at most `longest` characters of it.
pub fn one_line(text: &str, longest: usize) -> String {
    clip(
        &text.split_whitespace().collect::<Vec<_>>().join(" "),
        longest,
    )
}

/// The first `longest` characters of `text`, with an ellipsis if there were more.
pub fn clip(text: &str, longest: usize) -> String {
    match text.char_indices().nth(longest) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// Quotes a word for a shell, if it needs that.
pub fn shell_word(word: &str) -> String {
    shlex::try_quote(word).map_or_else(|_| word.to_owned(), Into::into)
}
