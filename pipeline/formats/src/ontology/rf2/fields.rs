//! The fields of a line. A release has ten million lines, so they are read eight bytes at a time.

use anyhow::{Result, anyhow, ensure};
use xxhash_rust::xxh3::xxh3_128;

use crate::text::Place;

const MOST_COLUMNS: usize = 10;
/// Times a byte, this gives eight of that byte.
const EACH_BYTE: u64 = 0x0101_0101_0101_0101;

/// A line split at its tabs. RF2 has no quoting.
pub struct Fields<'a> {
    place: Place<'a>,
    columns: &'a [&'a str],
    line: &'a str,
    /// Where each field starts, and where one more would.
    starts: [usize; MOST_COLUMNS + 1],
}

impl<'a> Fields<'a> {
    pub fn split(place: Place<'a>, line: &'a str, columns: &'a [&'a str]) -> Result<Self> {
        let (line, mut starts, mut found) = (line.trim_ascii_end(), [0; MOST_COLUMNS + 1], 1);
        for_each_tab(line.as_bytes(), |tab| {
            starts[found.min(MOST_COLUMNS)] = tab + 1;
            found += 1;
        });
        ensure!(
            found == columns.len(),
            "{place}: {found} fields instead of {}. The file is cut short or edited: use it as \
             released.",
            columns.len()
        );
        starts[found] = line.len() + 1;
        Ok(Self { place, columns, line, starts })
    }

    pub fn text(&self, column: usize) -> &'a str {
        self.line[self.starts[column]..self.starts[column + 1] - 1].trim_ascii()
    }

    #[cold]
    pub fn invalid(&self, column: usize, expected: &str) -> anyhow::Error {
        anyhow!(
            "{}: {} is not {expected}. A spreadsheet may have changed it: use the file as released.",
            self.place,
            self.columns[column]
        )
    }

    pub fn number(&self, column: usize) -> Result<u64> {
        whole_number(self.text(column)).ok_or_else(|| self.invalid(column, "a whole number"))
    }

    /// A refset member's UUID is only ever compared, so its hash serves.
    pub fn member_id(&self) -> [u64; 2] {
        let hash = xxh3_128(self.text(0).as_bytes());
        [hash as u64, (hash >> 64) as u64]
    }

    pub fn time(&self) -> Result<u32> {
        match self.text(1) {
            "" => Ok(u32::MAX), // Not yet published, so later than anything that is.
            time => whole_number(time)
                .and_then(|time| time.try_into().ok())
                .ok_or_else(|| self.invalid(1, "a date such as 20250131")),
        }
    }

    pub fn active(&self) -> Result<bool> {
        match self.text(2).as_bytes() {
            [digit @ (b'0' | b'1')] => Ok(*digit == b'1'),
            _ => Err(self.invalid(2, "0 or 1")),
        }
    }
}

/// Tabs lie too close together for a search per tab to pay.
fn for_each_tab(line: &[u8], mut each: impl FnMut(usize)) {
    for (block, start) in line.chunks(64).zip((0..).step_by(64)) {
        let (words, rest) = block.as_chunks();
        let mut tabs = rest.iter().rfold(0, |tabs, &byte| tabs << 1 | u64::from(byte == b'\t'));
        tabs = words.iter().rfold(tabs, |tabs, &word| tabs << 8 | tabs_in(word));
        while tabs != 0 {
            each(start + tabs.trailing_zeros() as usize);
            tabs &= tabs - 1;
        }
    }
}

/// A bit for each byte that is a tab.
fn tabs_in(word: [u8; 8]) -> u64 {
    let (low_bits, zero_at_tabs) = (0x7f * EACH_BYTE, u64::from_le_bytes(word) ^ (9 * EACH_BYTE));
    let top_bit_at_tabs = !(((zero_at_tabs & low_bits) + low_bits) | zero_at_tabs | low_bits);
    // The product gathers those eight bits in its highest byte.
    top_bit_at_tabs.wrapping_mul(0x0002_0408_1020_4081) >> 56
}

/// As `str::parse`.
fn whole_number(text: &str) -> Option<u64> {
    let (words, rest) = text.as_bytes().as_chunks();
    let by_words = || {
        let front = words.iter().try_fold(0, |sum, &w| Some(sum * 100_000_000 + eight_digits(w)?));
        rest.iter()
            .try_fold(front?, |sum, &d| Some(sum * 10 + u64::from(char::from(d).to_digit(10)?)))
    };
    // Up to 19 digits cannot overflow.
    (1..=19).contains(&text.len()).then(by_words).flatten().or_else(|| text.parse().ok())
}

fn eight_digits(word: [u8; 8]) -> Option<u64> {
    let digits = u64::from_le_bytes(word) ^ (0x30 * EACH_BYTE);
    if (digits | digits.wrapping_add(6 * EACH_BYTE)) & (0xf0 * EACH_BYTE) != 0 {
        return None;
    }
    // Neighbours join into numbers of two digits, of four, and of eight.
    let twos = (digits * 10 + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (twos * 100 + (twos >> 16)) & 0x0000_ffff_0000_ffff;
    Some((fours & 0xffff) * 10_000 + (fours >> 32))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tab_is_found_at_any_place_and_beside_any_byte() {
        for (length, filler) in (1..140).flat_map(|n| [0, 8, 9, 10, 0x89, 0xff].map(|b| (n, b))) {
            for at in 0..length {
                let mut line = vec![filler; length];
                line[at] = b'\t';
                let mut found = Vec::new();
                for_each_tab(&line, |tab| found.push(tab));
                assert_eq!(found, Vec::from_iter((0..length).filter(|&at| line[at] == b'\t')));
            }
        }
    }

    #[test]
    fn numbers_are_read_as_the_standard_library_reads_them() {
        for digits in ["1844674407370955161509", "9999999999999999999999", "0000000000000000000007"]
        {
            for length in 0..=digits.len() {
                for (at, stray) in
                    (0..=length).flat_map(|at| ["", "+", "/", ":", "?", "é"].map(|s| (at, s)))
                {
                    let text = [&digits[..at], stray, &digits[at..length]].concat();
                    assert_eq!(whole_number(&text), text.parse().ok(), "{text}");
                }
            }
        }
    }
}
