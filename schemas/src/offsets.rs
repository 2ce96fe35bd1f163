//! Positions in text. Byte offsets are plain `usize`, as Rust slices by them; the other two kinds
//! are types of their own, so that mixing them does not compile.

use std::ops::Range;

/// A position that counts Unicode code points, as SQL, brat and Python do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CharOffset(pub u32);

/// A position in a list of tokens.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TokenIndex(pub u32);

impl TokenIndex {
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Converts between byte and character offsets of one text, which is shorter than 4 GiB.
pub struct CharMap<'a> {
    text: &'a str,
    /// The byte offset of each character and of the end; empty for ASCII, where both agree.
    bytes: Vec<u32>,
}

impl<'a> CharMap<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut bytes = Vec::new();
        if !text.is_ascii() {
            bytes.reserve(text.len() + 1);
            bytes.extend(text.char_indices().map(|(byte, _)| byte as u32));
            bytes.push(text.len() as u32);
        }
        Self { text, bytes }
    }

    /// The byte at which a character starts, or `None` past the end of the text.
    #[inline]
    pub fn byte(&self, offset: CharOffset) -> Option<usize> {
        let offset = offset.0 as usize;
        if self.bytes.is_empty() {
            (offset <= self.text.len()).then_some(offset)
        } else {
            self.bytes.get(offset).map(|&byte| byte as usize)
        }
    }

    /// The number of characters that start before a byte.
    #[inline]
    pub fn char(&self, byte: usize) -> CharOffset {
        if self.bytes.is_empty() {
            CharOffset(byte as u32)
        } else {
            CharOffset(self.bytes.partition_point(|&start| (start as usize) < byte) as u32)
        }
    }

    /// The text of a range, or `None` if the range does not lie in it.
    #[inline]
    pub fn slice(&self, range: Range<CharOffset>) -> Option<&'a str> {
        self.text.get(self.byte(range.start)?..self.byte(range.end)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn offsets_count_code_points() {
        let map = CharMap::new("patiënt koorts");
        assert_eq!(map.slice(CharOffset(8)..CharOffset(14)), Some("koorts"));
        assert_eq!(map.char("patiënt ".len()), CharOffset(8));
    }

    #[test]
    fn a_range_past_the_end_has_no_text() {
        for text in ["hoest", "hoëst"] {
            assert_eq!(CharMap::new(text).slice(CharOffset(2)..CharOffset(6)), None);
        }
    }
}
