//! Texts with a fixed tokenization, such as `don't` and `o.a.`.

use std::cmp::Reverse;
use std::ops::Range;

use anyhow::{Context, Result, ensure};
use foldhash::{HashMap, HashSet};
use rmpv::Value;

use super::{Piece, Word, append};
use crate::strings::StringId;

#[derive(Default)]
pub struct Exceptions {
    pieces: HashMap<String, Vec<Piece>>,
    /// Spares hashing a huge chunk again for each affix that comes off it.
    longest: usize,
}

impl Exceptions {
    pub fn new(entries: &[(Value, Value)]) -> Result<Self> {
        let mut exceptions = Self::default();
        for (text, pieces) in entries {
            let (text, pieces) =
                text.as_str().zip(pieces.as_array()).context("an exception is malformed")?;
            let texts = pieces.iter().map(|piece| attribute(piece, "ORTH").unwrap_or_default());
            let valid: Vec<Piece> = (texts.clone().zip(pieces))
                .filter_map(|(text, piece)| {
                    let norm = attribute(piece, "NORM").filter(|norm| !norm.is_empty());
                    Some(Piece { norm: norm.map(StringId::of), ..Piece::plain(text)? })
                })
                .collect();
            ensure!(
                texts.collect::<String>() == text,
                "the pieces of exception {text:?} do not spell it"
            );
            exceptions.longest = exceptions.longest.max(text.len());
            exceptions.pieces.insert(text.to_owned(), valid);
        }
        exceptions.pieces.remove("");
        Ok(exceptions)
    }

    pub fn get(&self, text: &str) -> Option<&[Piece]> {
        (text.len() <= self.longest).then(|| self.pieces.get(text))?.map(Vec::as_slice)
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.pieces.keys().map(String::as_str)
    }
}

/// A piece's attributes are keyed by name or by symbol number.
fn attribute<'a>(piece: &'a Value, name: &str) -> Option<&'a str> {
    let is_wanted =
        |key: &Value| key.as_str() == Some(name) || key.as_u64() == Some(StringId::of(name).0);
    piece.as_map()?.iter().find(|(key, _)| is_wanted(key))?.1.as_str()
}

/// The words that the rules make of exceptions, to restore those that lay inside a larger chunk or
/// across several.
#[derive(Default)]
pub struct SplitExceptions {
    /// A trie over words, whose root is node 0.
    edges: HashMap<(usize, StringId), usize>,
    ends: HashSet<usize>,
}

impl SplitExceptions {
    pub fn insert(&mut self, words: &[Word]) {
        let mut node = 0;
        for word in words {
            let fresh = self.edges.len() + 1;
            node = *self.edges.entry((node, word.kind.text)).or_insert(fresh);
        }
        self.ends.insert(node);
    }

    pub fn restore(&self, document: &str, words: Vec<Word>, exceptions: &Exceptions) -> Vec<Word> {
        let runs = self.runs(&words);
        if runs.is_empty() {
            return words;
        }
        let mut restored = Vec::with_capacity(words.len());
        let mut copied = 0;
        for run in runs {
            let (first, last) = (&words[run.start], &words[run.end - 1]);
            if let Some(pieces) = exceptions.get(&document[first.bytes.start..last.bytes.end]) {
                restored.extend_from_slice(&words[copied..run.start]);
                append(&mut restored, first.bytes.start, pieces, last.kind.space_after);
                copied = run.end;
            }
        }
        restored.extend_from_slice(&words[copied..]);
        restored
    }

    /// The runs of words to look up, in order and without overlap.
    fn runs(&self, words: &[Word]) -> Vec<Range<usize>> {
        let mut runs = Vec::new();
        for start in 0..words.len() {
            let mut node = 0;
            for (word, end) in words[start..].iter().zip(start + 1..) {
                let Some(&next) = self.edges.get(&(node, word.kind.text)) else { break };
                node = next;
                if self.ends.contains(&node) {
                    runs.push(start..end);
                }
            }
        }
        runs.sort_by_key(|run| Reverse(run.len()));
        let mut claimed = vec![false; words.len()];
        runs.retain(|run| {
            let is_free = !claimed[run.start] && !claimed[run.end - 1];
            // In spaCy even a run that loses blocks the shorter ones that it touches.
            claimed[run.clone()].fill(true);
            is_free
        });
        runs.sort_by_key(|run| run.start);
        runs
    }
}
