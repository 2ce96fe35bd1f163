//! Learns a vocabulary from counted words: WordPiece, byte-level BPE or Unigram.
//!
//! A vocabulary is published with its model. So a token must occur in several groups, unless it is
//! a common character, and a digit joins no other. The same counts give the same vocabulary, in
//! whatever order they were added up.
//!
//! Words and tokens are plain text, in which a leading space marks the start of a word.

mod alphabet;
pub mod byte_level;
mod counts;
mod merges;
pub mod unigram;
pub mod word_piece;

pub use alphabet::common_characters;
pub use counts::{Tally, Word, WordCounts, Words};
