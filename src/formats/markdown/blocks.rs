//! Splits a Markdown document into a flat run of blocks.
//!
//! The parser only says where each block is. Its text is cut from the source, so that emphasis,
//! links and code stay as they were typed.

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

/// A list item whose end the parser has not reached yet.
struct OpenItem {
    /// The index of the slot that is kept free for its block.
    place: usize,
    checked: Option<bool>,
    /// Where the tasks nested in it are. They become blocks of their own.
    holes: Vec<Range<usize>>,
}

impl OpenItem {
    /// Its block, without the nested tasks, unless that leaves no text. `range` is the whole item.
    fn to_block(&self, source: &str, range: Range<usize>) -> Option<Block> {
        let mut own = String::new();
        let mut start = range.start;
        for hole in &self.holes {
            own.push_str(source.get(start..hole.start).unwrap_or_default());
            start = hole.end;
        }
        own.push_str(source.get(start..range.end).unwrap_or_default());
        let text = item_text(&own, self.checked.is_some());
        if text.is_empty() {
            return None;
        }
        Some(Block::Item {
            text,
            checked: self.checked,
        })
    }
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
        // This event is inside a block that was taken whole.
        if range.start < read_to {
            continue;
        }
        match event {
            Event::Start(Tag::Item) => {
                items.push(OpenItem {
                    place: blocks.len(),
                    checked: None,
                    holes: Vec::new(),
                });
                blocks.push(None);
            }
            Event::TaskListMarker(checked) => {
                if let Some(item) = items.last_mut() {
                    item.checked = Some(checked);
                }
            }
            Event::End(TagEnd::Item) => {
                let Some(item) = items.pop() else { continue };
                if let Some(parent) = items.last_mut() {
                    // A nested item without a box stays part of its parent's text.
                    if item.checked.is_none() {
                        parent.holes.extend(item.holes);
                        continue;
                    }
                    parent.holes.push(range.clone());
                }
                blocks[item.place] = item.to_block(source, range);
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
    let mut blocks: Vec<Block> = blocks.into_iter().flatten().collect();
    for span in definitions {
        blocks.push(Block::Verbatim(slice(span).into()));
    }
    blocks
}

fn heading_text(typed: &str) -> String {
    let text = match typed.rsplit_once('\n') {
        Some((above_underline, _)) => above_underline,
        None => typed.trim_start_matches('#'),
    };
    // Hashes at the end close the heading only after a space, so `C#` keeps its own.
    let unclosed = text.trim_end_matches('#');
    let text = if unclosed.ends_with(' ') {
        unclosed
    } else {
        text
    };
    text.trim().to_owned()
}

/// An item's text without its bullet or number, its box, and the indentation of its further lines.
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
