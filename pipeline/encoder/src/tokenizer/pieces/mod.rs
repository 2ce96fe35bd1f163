//! Tokenizes a text piece by piece, and each distinct piece only once.
//!
//! A text is cut before each space that stands between two other characters than white space.
//! That gives the tokens of the whole text only in the pipelines that `independence` knows.

mod independence;
mod table;
#[cfg(test)]
mod tests;

use std::sync::{PoisonError, RwLock, RwLockReadGuard};

use super::Token;
use table::{Piece, Table};

/// About 50 MB when full, which takes some 70 MB of English.
const SLOTS: usize = 1 << 19;
/// In bytes. Longer pieces seldom come back.
const LONGEST_PIECE: usize = 64;
/// Stands for whatever piece comes next.
const NEXT_PIECE: &str = " a";

/// The whole pipeline, for a text or a piece.
pub trait Tokenize: Fn(&str) -> tokenizers::Result<Vec<Token>> {}
impl<F: Fn(&str) -> tokenizers::Result<Vec<Token>>> Tokenize for F {}

pub struct PieceCache {
    slots: usize,
    /// Threads read and fill it under the shared lock. The other lock only replaces a full table,
    /// so that the cache follows a corpus whose words change.
    table: RwLock<Table>,
}

impl PieceCache {
    /// `None` unless the pipeline is known to treat pieces independently.
    pub fn for_pipeline(pipeline: &tokenizers::Tokenizer) -> Option<Self> {
        independence::is_known_of(pipeline).then(|| Self::new(SLOTS))
    }

    fn new(slots: usize) -> Self {
        // A table without slots is full, so the first text allocates one.
        Self { slots, table: RwLock::new(Table::new(0)) }
    }

    /// The same as `tokenize(text)`.
    pub fn tokens(&self, text: &str, tokenize: impl Tokenize) -> tokenizers::Result<Vec<Token>> {
        let table = self.table_with_room();
        let (mut tokens, mut start) = (Vec::with_capacity(text.len() / 3), 0);
        for end in cuts(text).chain([text.len()]) {
            if end - start > LONGEST_PIECE {
                break;
            }
            let piece = &text[start..end];
            let piece = table.get_or_insert(piece, || learn(piece, &tokenize))?;
            let Some(piece) = piece.filter(|piece| piece.is_self_contained) else { break };
            tokens.extend(piece.tokens().map(|token| token.moved_by(start)));
            start = end;
        }
        drop(table);
        if start < text.len() {
            tokens.extend(tokenize(&text[start..])?.into_iter().map(|token| token.moved_by(start)));
        }
        Ok(tokens)
    }

    fn table_with_room(&self) -> RwLockReadGuard<'_, Table> {
        loop {
            let table = self.table.read().unwrap_or_else(PoisonError::into_inner);
            if !table.is_full() {
                return table;
            }
            drop(table);
            let mut table = self.table.write().unwrap_or_else(PoisonError::into_inner);
            if table.is_full() {
                *table = Table::new(self.slots);
            }
        }
    }
}

pub fn cuts(text: &str) -> impl Iterator<Item = usize> {
    let is_solid = |character: Option<char>| character.is_some_and(|c| !c.is_whitespace());
    let spaces = text.bytes().enumerate().filter(|&(_, byte)| byte == b' ').map(|(at, _)| at);
    spaces.filter(move |&at| {
        is_solid(text[..at].chars().next_back()) && is_solid(text[at + 1..].chars().next())
    })
}

/// SentencePiece deletes some characters, makes spaces of others, and joins yet others to the
/// space that follows. Any of that can reach into the next piece, which a trial shows.
fn learn(piece: &str, tokenize: &impl Tokenize) -> tokenizers::Result<Piece> {
    let tokens = tokenize(piece)?;
    let is_self_contained = piece.chars().all(independence::is_plain) || {
        let next = tokenize(NEXT_PIECE)?.into_iter().map(|token| token.moved_by(piece.len()));
        tokens.iter().cloned().chain(next).eq(tokenize(&[piece, NEXT_PIECE].concat())?)
    };
    Ok(Piece::new(piece, &tokens, is_self_contained))
}
