//! A set of searches, as the bits of a cache line.

use std::array::from_fn;
use std::ops::BitOr;

const WORDS: usize = 8;

/// For each byte, its eight bits as eight bytes.
static SPREAD: [u64; 256] = {
    let (mut table, mut byte) = ([0; 256], 1);
    while byte < 256 {
        table[byte] = table[byte >> 1] << 8 | byte as u64 & 1;
        byte += 1;
    }
    table
};

#[derive(Clone, Copy)]
#[repr(align(64))]
pub(crate) struct Searches([u64; WORDS]);

impl Searches {
    pub const COUNT: usize = 64 * WORDS;
    pub const NONE: Self = Self([0; WORDS]);

    pub fn only(search: usize) -> Self {
        Self(from_fn(|word| u64::from(word == search / 64) << (search % 64)))
    }

    pub fn without(self, others: Self) -> Self {
        Self(from_fn(|word| self.0[word] & !others.0[word]))
    }

    pub fn count(self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    /// Adds `amount` to the byte of each search in the set. No sum may pass 255.
    pub fn add_to(&self, bytes: &mut [u8; Self::COUNT], amount: u8) {
        let bits = self.0.map(u64::to_le_bytes);
        for (eight, &bits) in bytes.as_chunks_mut().0.iter_mut().zip(bits.as_flattened()) {
            let added = SPREAD[usize::from(bits)] * u64::from(amount);
            *eight = (u64::from_le_bytes(*eight) + added).to_le_bytes();
        }
    }
}

impl BitOr for Searches {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(from_fn(|word| self.0[word] | other.0[word]))
    }
}

/// The derived comparison would call `memcmp`.
impl PartialEq for Searches {
    fn eq(&self, other: &Self) -> bool {
        (0..WORDS).fold(0, |differ, word| differ | (self.0[word] ^ other.0[word])) == 0
    }
}
