//! A Markdown document as a flat run of blocks, each with its text as it was typed.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use std::ops::Range;

pub enum Block {
    Heading {
        level: usize,
        text: String,
    },
    /// An entry of a list. `checked` is present in a task list.
    Item {
        text: String,
        checked: Option<bool>,
    },
    Paragraph(String),
    /// Code, a table, a quotation, HTML or front matter.
    Verbatim(String),
}

struct OpenItem {
    /// Where its block is in the result.
    place: usize,
    checked: Option<bool>,
    /// Tasks inside it, which are blocks of their own.
    holes: Vec<Range<usize>>,
}

pub fn blocks(source: &str) -> Vec<Block> {
    // Text copied from a web page has no-break spaces, after which `#` and `-` would not be markup.
    let source = &source
        .replace("\r\n", "\n")
        .replace('\r', "\n")
        .replace('\u{a0}', " ");
    let options = Options::ENABLE_TASKLISTS
        | Options::ENABLE_TABLES
        | Options::ENABLE_YAML_STYLE_METADATA_BLOCKS;
    let slice = |range: Range<usize>| source.get(range).unwrap_or_default();
    let parser = Parser::new_ext(source, options);
    // The parser takes link definitions out of the flow.
    let mut definitions: Vec<_> = parser
        .reference_definitions()
        .iter()
        .map(|(_, link)| link.span.clone())
        .collect();
    definitions.sort_by_key(|span| span.start);
    let mut blocks = Vec::new();
    let mut items = Vec::<OpenItem>::new();
    let mut read_to = 0;
    for (event, range) in parser.into_offset_iter() {
        match event {
            _ if range.start < read_to => {}
            Event::Start(Tag::Item) => {
                items.push(OpenItem {
                    place: blocks.len(),
                    checked: None,
                    holes: Vec::new(),
                });
                blocks.push(None);
            }
            Event::TaskListMarker(checked) => items
                .last_mut()
                .into_iter()
                .for_each(|item| item.checked = Some(checked)),
            Event::End(TagEnd::Item) => {
                let Some(item) = items.pop() else { continue };
                match items.last_mut() {
                    Some(parent) if item.checked.is_none() => {
                        parent.holes.extend(item.holes);
                        continue;
                    }
                    Some(parent) => parent.holes.push(range.clone()),
                    None => {}
                }
                let starts =
                    std::iter::once(range.start).chain(item.holes.iter().map(|hole| hole.end));
                let ends = item.holes.iter().map(|hole| hole.start).chain([range.end]);
                let own: String = starts
                    .zip(ends)
                    .map(|(start, end)| slice(start..end))
                    .collect();
                let text = item_text(&own, item.checked.is_some());
                if let Some(slot) = blocks.get_mut(item.place).filter(|_| !text.is_empty()) {
                    *slot = Some(Block::Item {
                        text,
                        checked: item.checked,
                    });
                }
            }
            Event::Start(tag) if items.is_empty() && !matches!(tag, Tag::List(_)) => {
                read_to = range.end;
                let text = slice(range).trim();
                blocks.push(Some(match tag {
                    Tag::Heading { level, .. } => Block::Heading {
                        level: level as usize,
                        text: heading_text(text),
                    },
                    Tag::Paragraph => {
                        Block::Paragraph(text.lines().map(str::trim).collect::<Vec<_>>().join("\n"))
                    }
                    _ => Block::Verbatim(text.into()),
                }));
            }
            _ => {}
        }
    }
    blocks
        .into_iter()
        .flatten()
        .chain(
            definitions
                .into_iter()
                .map(|span| Block::Verbatim(slice(span).into())),
        )
        .collect()
}

fn heading_text(typed: &str) -> String {
    let text = match typed.rsplit_once('\n') {
        Some((above_underline, _)) => above_underline,
        None => typed.trim_start_matches('#'),
    };
    let unclosed = text.trim_end_matches('#');
    (if unclosed.ends_with(' ') {
        unclosed
    } else {
        text
    })
    .trim()
    .to_owned()
}

/// Without its bullet or number, its box, and the indentation of its further lines.
fn item_text(typed: &str, has_box: bool) -> String {
    let after_number = typed
        .trim_start()
        .trim_start_matches(|letter: char| letter.is_ascii_digit());
    let text = after_number.get(1..).unwrap_or_default().trim_start();
    let text = if has_box {
        text.get(3..).unwrap_or_default()
    } else {
        text
    };
    text.trim()
        .lines()
        .map(str::trim)
        .collect::<Vec<_>>()
        .join("\n")
}
