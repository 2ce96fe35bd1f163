//! Counts the words of a corpus.

use std::sync::Arc;

use anyhow::Result;
use compact_str::CompactString;
use foldhash::HashMap;
use ontobert_vocabulary::{Tally, WordCounts};
use quick_cache::sync::Cache;

use crate::tokenizer::Tokenizer;
use crate::tokenizer::retrained::Splitter;

/// About 70 MB when full.
const CACHED_PIECES: usize = 1 << 19;
/// In bytes. Longer pieces seldom come back.
const LONGEST_CACHED_PIECE: usize = 64;

pub struct WordCounter {
    splitter: Splitter,
    min_groups: usize,
    /// The words of the pieces that earlier parts had.
    cache: Cache<CompactString, Arc<[CompactString]>>,
}

impl WordCounter {
    /// A token will have to occur in `min_groups` groups. Fails unless the base's vocabulary is
    /// WordPiece, byte-level BPE or Unigram.
    pub fn new(base: &Tokenizer, min_groups: usize) -> Result<Self> {
        Ok(Self { splitter: Splitter::new(base)?, min_groups, cache: Cache::new(CACHED_PIECES) })
    }

    /// Counts a part of the corpus: texts, each with the hash of its group.
    pub fn count<'a>(&self, texts: impl Iterator<Item = (u64, &'a str)>) -> Result<WordCounts> {
        let mut pieces = HashMap::<&str, Tally>::default();
        for (group, text) in texts {
            for piece in self.splitter.pieces(text) {
                pieces.entry(piece).or_default().count(group, self.min_groups);
            }
        }
        let mut counts = WordCounts::new(self.min_groups);
        for (piece, tally) in pieces {
            if self.splitter.is_word(piece) {
                counts.add(piece, &tally);
            } else {
                self.words(piece)?.iter().for_each(|word| counts.add(word, &tally));
            }
        }
        Ok(counts)
    }

    fn words(&self, piece: &str) -> Result<Arc<[CompactString]>> {
        if let Some(words) = self.cache.get(piece) {
            return Ok(words);
        }
        let words: Arc<[_]> = self.splitter.words(piece)?.into();
        if piece.len() <= LONGEST_CACHED_PIECE {
            self.cache.insert(piece.into(), words.clone());
        }
        Ok(words)
    }
}
