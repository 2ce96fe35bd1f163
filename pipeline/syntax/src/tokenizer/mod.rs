//! spaCy's rule-based tokenizer.

mod exceptions;
mod pattern;
mod rules;

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use quick_cache::sync::Cache;
use rmpv::Value;

use crate::model::{Fields, decode, read};
use crate::strings::StringId;
use exceptions::{Exceptions, SplitExceptions};
pub use pattern::from_python;
use rules::Rules;

const CACHED_CHUNKS: usize = 100_000;
/// Longer chunks seldom recur, and would leave the cache's size in bytes unbounded.
const LONGEST_CACHED_CHUNK: usize = 40;

/// A token before it is tagged and parsed.
#[derive(Clone)]
pub struct Word {
    pub bytes: Range<usize>,
    pub kind: WordType,
}

/// All that a word's embedding depends on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct WordType {
    pub text: StringId,
    /// Set where an exception gives one: `not` for the end of `don't`.
    pub norm: Option<StringId>,
    pub space_after: bool,
}

/// A word of a chunk, wherever that occurs.
#[derive(Clone, Copy)]
struct Piece {
    length: usize,
    text: StringId,
    norm: Option<StringId>,
}

impl Piece {
    fn plain(text: &str) -> Option<Self> {
        (!text.is_empty()).then(|| Self {
            length: text.len(),
            text: StringId::of(text),
            norm: None,
        })
    }
}

pub struct Tokenizer {
    rules: Rules,
    exceptions: Exceptions,
    split_exceptions: SplitExceptions,
    chunks: Cache<Box<str>, Arc<[Piece]>>,
}

impl Tokenizer {
    pub fn read(path: &Path) -> Result<Self> {
        read(path, |bytes| {
            let file = decode(bytes)?;
            let rules = Rules::new(&file)?;
            let exceptions = Exceptions::new(file.field("exceptions", Value::as_map)?)?;
            let track_all = file.optional("faster_heuristics") == Some(&Value::Boolean(false));
            let mut split_exceptions = SplitExceptions::default();
            let none = Exceptions::default();
            for text in exceptions.texts() {
                if track_all || text.contains(' ') || rules.apply_to(text)? {
                    split_exceptions
                        .insert(&split_chunks(text, |chunk| rules.split(chunk, &none))?);
                }
            }
            Ok(Self { rules, exceptions, split_exceptions, chunks: Cache::new(CACHED_CHUNKS) })
        })
    }

    pub fn words(&self, document: &str) -> Result<Vec<Word>> {
        let words = split_chunks(document, |chunk| self.pieces(chunk))?;
        Ok(self.split_exceptions.restore(document, words, &self.exceptions))
    }

    fn pieces(&self, chunk: &str) -> Result<Arc<[Piece]>> {
        if let Some(pieces) = self.chunks.get(chunk) {
            return Ok(pieces);
        }
        let pieces: Arc<[Piece]> = self.rules.split(chunk, &self.exceptions)?.into();
        if chunk.len() <= LONGEST_CACHED_CHUNK {
            self.chunks.insert(chunk.into(), pieces.clone());
        }
        Ok(pieces)
    }
}

/// Cuts `text` where whitespace starts or ends, and has `split` divide each chunk. One plain space
/// after a word belongs to that word; all other whitespace makes words of its own.
fn split_chunks<P: AsRef<[Piece]>>(
    text: &str,
    split: impl Fn(&str) -> Result<P>,
) -> Result<Vec<Word>> {
    let mut words = Vec::new();
    let mut start = 0;
    while let Some(blank) = text[start..].chars().next().map(is_space) {
        let length = text[start..].find(|character| is_space(character) != blank);
        let end = length.map_or(text.len(), |length| start + length);
        let space_after = text[end..].starts_with(' ');
        append(&mut words, start, split(&text[start..end])?.as_ref(), space_after);
        start = end + usize::from(space_after);
    }
    Ok(words)
}

fn append(words: &mut Vec<Word>, mut start: usize, pieces: &[Piece], space_after: bool) {
    for (position, &Piece { length, text, norm }) in pieces.iter().enumerate() {
        let space_after = space_after && position + 1 == pieces.len();
        words.push(Word {
            bytes: start..start + length,
            kind: WordType { text, norm, space_after },
        });
        start += length;
    }
}

/// Python also counts the four ASCII separators as whitespace.
fn is_space(character: char) -> bool {
    character.is_whitespace() || ('\x1c'..='\x1f').contains(&character)
}

pub fn is_blank(text: &str) -> bool {
    text.chars().all(is_space)
}
