//! The fields of a line. RF2 has no quoting.

use std::ops::Range;

use anyhow::{Result, anyhow, ensure};
use xxhash_rust::xxh3::xxh3_128;

use super::separators::field_starts;
use crate::text::Place;

/// Times a byte, this gives eight of that byte.
const EACH_BYTE: u64 = 0x0101_0101_0101_0101;

/// A refset member's UUID is only ever compared, so 96 bits of its hash serve.
pub type MemberId = (u32, u32, u32);

pub struct Fields<'a> {
    place: Place<'a>,
    columns: &'a [&'a str],
    lines: &'a str,
    /// Where each field starts in `lines`, and where one more would.
    starts: &'a [u32],
}

impl<'a> Fields<'a> {
    /// Calls `each` for those of `lines` that are not blank. Errors name `place`.
    pub fn for_each_line(
        lines: &str,
        place: Place,
        columns: &[&str],
        mut each: impl FnMut(&Fields) -> Result<()>,
    ) -> Result<()> {
        let all_starts = field_starts(lines.as_bytes());
        let follows_tab = |&&start: &&u32| lines.as_bytes().get(start as usize - 1) == Some(&b'\t');
        let mut starts = &all_starts[..];
        while starts.len() > 1 {
            let in_line = 1 + starts[1..].iter().take_while(follows_tab).count();
            let fields = Fields { place, columns, lines, starts };
            starts = &starts[in_line..];
            // Blank fields at the end do not count.
            let Some(last) = (0..in_line).rfind(|&column| !fields.bytes(column).is_empty()) else {
                continue;
            };
            ensure!(
                last + 1 == columns.len(),
                "{place}: {} fields instead of {}. The file is cut short or edited: use it as \
                 released.",
                last + 1,
                columns.len()
            );
            each(&fields)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn range(&self, column: usize) -> Range<usize> {
        self.starts[column] as usize..self.starts[column + 1] as usize - 1
    }

    #[inline(always)]
    fn bytes(&self, column: usize) -> &'a [u8] {
        self.lines.as_bytes()[self.range(column)].trim_ascii()
    }

    #[inline(always)]
    pub fn text(&self, column: usize) -> &'a str {
        self.lines[self.range(column)].trim_ascii()
    }

    #[cold]
    pub fn invalid(&self, column: usize, expected: &str) -> anyhow::Error {
        anyhow!(
            "{}: {} is not {expected}. A spreadsheet may have changed it: use the file as released.",
            self.place,
            self.columns[column]
        )
    }

    #[inline(always)]
    pub fn number(&self, column: usize) -> Result<u64> {
        whole_number(self.bytes(column)).ok_or_else(|| self.invalid(column, "a whole number"))
    }

    #[inline(always)]
    pub fn member_id(&self) -> MemberId {
        let hash = xxh3_128(self.bytes(0));
        (hash as u32, (hash >> 32) as u32, (hash >> 64) as u32)
    }

    #[inline(always)]
    pub fn time(&self) -> Result<u32> {
        match self.bytes(1) {
            [] => Ok(u32::MAX), // Not yet published, so later than anything that is.
            time => whole_number(time)
                .and_then(|time| time.try_into().ok())
                .ok_or_else(|| self.invalid(1, "a date such as 20250131")),
        }
    }

    #[inline(always)]
    pub fn active(&self) -> Result<bool> {
        match self.bytes(2) {
            [digit @ (b'0' | b'1')] => Ok(*digit == b'1'),
            _ => Err(self.invalid(2, "0 or 1")),
        }
    }
}

/// As `str::parse`, but eight digits at a time.
#[inline(always)]
fn whole_number(text: &[u8]) -> Option<u64> {
    let (words, rest) = text.as_chunks();
    let by_words = || {
        let front = words.iter().try_fold(0, |sum, &w| Some(sum * 100_000_000 + eight_digits(w)?));
        let digit = |byte| char::from(byte).to_digit(10).map(u64::from);
        rest.iter().try_fold(front?, |sum, &byte| Some(sum * 10 + digit(byte)?))
    };
    // Up to 19 digits cannot overflow.
    let usual = (1..=19).contains(&text.len()).then(by_words).flatten();
    usual.or_else(|| str::from_utf8(text).ok()?.parse().ok())
}

#[inline(always)]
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
    fn numbers_are_read_as_the_standard_library_reads_them() {
        for digits in ["1844674407370955161509", "9999999999999999999999", "0000000000000000000007"]
        {
            for length in 0..=digits.len() {
                for (at, stray) in
                    (0..=length).flat_map(|at| ["", "+", "/", ":", "?", "é"].map(|s| (at, s)))
                {
                    let text = [&digits[..at], stray, &digits[at..length]].concat();
                    assert_eq!(whole_number(text.as_bytes()), text.parse().ok(), "{text}");
                }
            }
        }
    }
}
