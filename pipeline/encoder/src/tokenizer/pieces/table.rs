//! A hash table of pieces, of a fixed size. A slot is written once, so readers never wait.

use std::hash::BuildHasher;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use compact_str::CompactString;
use foldhash::fast::RandomState;

use super::{LONGEST_PIECE, Token};

/// Ends the search in a table that one huge text has filled to the brim.
const MOST_PROBES: usize = 256;

pub struct Piece {
    text: CompactString,
    tokens: Box<[SmallToken]>,
    /// Whether it and the next piece leave each other's tokens alone.
    pub is_self_contained: bool,
}

/// A [`Token`] in a third of the space.
struct SmallToken {
    id: u32,
    start: u8,
    end: u8,
    starts_word: bool,
}

const _: () = assert!(LONGEST_PIECE <= u8::MAX as usize);

impl Piece {
    pub fn new(text: &str, tokens: &[Token], is_self_contained: bool) -> Self {
        let small = |&Token { id, ref bytes, starts_word }| SmallToken {
            id,
            start: bytes.start as u8,
            end: bytes.end as u8,
            starts_word,
        };
        Self { text: text.into(), tokens: tokens.iter().map(small).collect(), is_self_contained }
    }

    pub fn tokens(&self) -> impl Iterator<Item = Token> {
        self.tokens.iter().map(|&SmallToken { id, start, end, starts_word }| Token {
            id,
            bytes: start.into()..end.into(),
            starts_word,
        })
    }
}

pub struct Table {
    slots: Box<[OnceLock<Piece>]>,
    filled: AtomicUsize,
    hasher: RandomState,
}

impl Table {
    /// `slots` is 0 or a power of two.
    pub fn new(slots: usize) -> Self {
        let slots = (0..slots).map(|_| OnceLock::new()).collect();
        Self { slots, filled: AtomicUsize::new(0), hasher: RandomState::default() }
    }

    /// Whether searches have become slow.
    pub fn is_full(&self) -> bool {
        self.filled.load(Ordering::Relaxed) >= self.slots.len() / 4 * 3
    }

    /// `None` if the piece is new and there is no room for it.
    pub fn get_or_insert<E>(
        &self,
        text: &str,
        make: impl Fn() -> Result<Piece, E>,
    ) -> Result<Option<&Piece>, E> {
        let first = self.hasher.hash_one(text) as usize;
        for probe in 0..MOST_PROBES {
            let slot = &self.slots[first.wrapping_add(probe) & (self.slots.len() - 1)];
            // Another thread may take the slot meanwhile, for this piece or another.
            if slot.get().is_none() && slot.set(make()?).is_ok() {
                self.filled.fetch_add(1, Ordering::Relaxed);
            }
            if let Some(piece) = slot.get().filter(|piece| piece.text == text) {
                return Ok(Some(piece));
            }
        }
        Ok(None)
    }
}
