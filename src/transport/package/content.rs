//! Bytes as JSON that a person, and a secret scanner, can still read.

use crate::error::{Context, Result};
use crate::model::limits;
use crate::transport::TransportError;
use bstr::ByteSlice;
use serde::{Deserialize, Serialize};
use similar::{Algorithm, DiffOp};

/// Above this, in bytes, a file is written out whole, since comparing could take long.
const COMPARED_BYTES: usize = 1 << 20;
/// A shorter run takes more room as a reference than as text.
const SHORTEST_COPY: usize = 24;

/// The pieces, one after the other.
#[derive(Serialize, Deserialize)]
pub struct Content(Vec<Piece>);

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Piece {
    Text(String),
    /// The offset and length of bytes in the file's earlier version.
    Copy(usize, usize),
    Binary {
        hex: String,
    },
}

impl Content {
    pub fn whole(bytes: &[u8]) -> Self {
        Self(vec![literal(bytes)])
    }

    /// Every checkpoint repeats nearly all of the one before, so only what is new is spelled out.
    pub fn after(earlier: &[u8], bytes: &[u8]) -> Self {
        if earlier.len().max(bytes.len()) > COMPARED_BYTES {
            return Self::whole(bytes);
        }
        let old = parts(earlier);
        let new = parts(bytes);
        let mut pieces = Vec::new();
        let mut pending = Vec::new();
        let mut offset = 0;
        for step in similar::capture_diff_slices(Algorithm::Myers, &old, &new) {
            let length = old
                .get(step.old_range())
                .unwrap_or_default()
                .iter()
                .map(|part| part.len())
                .sum();
            if matches!(step, DiffOp::Equal { .. }) && length >= SHORTEST_COPY {
                if !pending.is_empty() {
                    pieces.push(literal(&std::mem::take(&mut pending)));
                }
                pieces.push(Piece::Copy(offset, length));
            } else {
                pending.extend(new.get(step.new_range()).unwrap_or_default().concat());
            }
            offset += length;
        }
        if !pending.is_empty() {
            pieces.push(literal(&pending));
        }
        Self(pieces)
    }

    pub fn to_bytes(&self, earlier: &[u8]) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        for piece in &self.0 {
            match piece {
                Piece::Text(text) => bytes.extend(text.as_bytes()),
                Piece::Binary { hex } => {
                    bytes.extend(hex::decode(hex).context("decode binary content")?)
                }
                Piece::Copy(offset, length) => bytes.extend(
                    earlier
                        .get(*offset..offset.saturating_add(*length))
                        .ok_or(TransportError::CopiesMissingBytes)?,
                ),
            }
            if bytes.len() as u64 > limits::FILE_BYTES {
                return Err(TransportError::TooLarge {
                    limit: limits::FILE_BYTES,
                }
                .into());
            }
        }
        Ok(bytes)
    }
}

/// Lines; and, since a checkpoint is one line, what stands between closing braces.
fn parts(bytes: &[u8]) -> Vec<&[u8]> {
    bytes
        .split_inclusive(|byte| matches!(byte, b'\n' | b'}' | b']'))
        .collect()
}

fn literal(bytes: &[u8]) -> Piece {
    match bytes.to_str() {
        Ok(text) if !text.contains('\0') => Piece::Text(text.into()),
        _ => Piece::Binary {
            hex: hex::encode(bytes),
        },
    }
}
