//! Checks each mention's offsets against the words that its line quotes.

use std::ops::Range;

use anyhow::{Result, bail};
use ontobert_schemas::{CharMap, CharOffset};

use super::Mention;
use crate::text::Place;
use crate::{Counts, count};

/// Each diagnosis walks the text, and a systematic fault shows early.
const MOST_DIAGNOSED: usize = 100;

/// How many positions a character takes up.
type Width = fn(char) -> usize;

/// Other ways in which tools count, each with its cure.
const OTHER_COUNTS: [(Width, &str); 4] = [
    (
        |c| usize::from(c != '\r'),
        "The text has CRLF line ends, and the offsets do not count the CR. Convert it to LF.",
    ),
    (
        |c| if c == '\n' { 2 } else { 1 },
        "The offsets count CRLF line ends, and the text has LF. Convert it to CRLF.",
    ),
    (char::len_utf16, "The offsets count UTF-16 units. Convert them to characters."),
    (char::len_utf8, "The offsets count bytes. Convert them to characters."),
];

/// A mention as its file states it.
pub struct Stated<'a> {
    pub place: Place<'a>,
    /// More than one for a discontinuous mention.
    pub fragments: Vec<Range<u32>>,
    pub quote: String,
    pub label: String,
    pub concept_ids: Vec<String>,
}

/// Tallies wrong offsets over a whole data set: a few are slips, many make its scores worthless.
#[derive(Default)]
pub struct OffsetCheck {
    mentions: usize,
    wrong: usize,
    /// The first wrong mention's place and likely cause.
    first_wrong: Option<(String, &'static str)>,
}

impl OffsetCheck {
    /// The mentions whose offsets are right. Fails at once where they count something else.
    pub fn verify(
        &mut self,
        text: &str,
        stated: Vec<Stated>,
        counts: &mut Counts,
    ) -> Result<Vec<Mention>> {
        let map = CharMap::new(text);
        let mut mentions = Vec::new();
        self.mentions += stated.len();
        for mention in stated {
            let found = mention.slice(&map, 0, 0).filter(|found| mention.quotes(found));
            let (Some(found), Some(chars)) = (found, mention.extent()) else {
                self.add_wrong(text, &map, &mention)?;
                continue;
            };
            count(counts, "mentions quoted with other spacing", (found != mention.quote).into());
            count(
                counts,
                "discontinuous mentions read whole",
                (mention.fragments.len() > 1).into(),
            );
            mentions.push(Mention {
                chars,
                label: mention.label,
                concept_ids: mention.concept_ids,
            });
        }
        Ok(mentions)
    }

    fn add_wrong(&mut self, text: &str, map: &CharMap, mention: &Stated) -> Result<()> {
        self.wrong += 1;
        if self.wrong > MOST_DIAGNOSED {
            return Ok(());
        }
        for (width, cause) in OTHER_COUNTS {
            if mention.quotes(&mention.slice_counting(text, width)) {
                bail!("{}: the offsets miss the mention's text. {cause}", mention.place);
            }
        }
        let fits = |start, end| mention.slice(map, start, end).is_some_and(|s| mention.quotes(&s));
        let cause = if fits(-1, -1) {
            "They are one too high, as when they count a byte-order mark or from 1. Subtract 1."
        } else if fits(1, 1) {
            "They are one too low, as when the text has gained a space at a line's end. Remove it."
        } else if fits(0, 1) {
            "The end seems to be the last character. Make it the position after that."
        } else {
            "The text was probably changed after it was annotated. Use the original."
        };
        self.first_wrong.get_or_insert((mention.place.to_string(), cause));
        Ok(())
    }

    pub fn finish(self, counts: &mut Counts) -> Result<()> {
        let Self { mentions, wrong, first_wrong } = self;
        let tolerated = (mentions / 20).max(2).min(mentions / 2);
        if let Some((place, cause)) = first_wrong.filter(|_| wrong > tolerated) {
            bail!("{place}: the offsets miss the text for {wrong} of {mentions} mentions. {cause}");
        }
        count(counts, "mentions with wrong offsets", wrong);
        Ok(())
    }
}

impl Stated<'_> {
    /// From the first fragment's start to the last one's end.
    fn extent(&self) -> Option<Range<CharOffset>> {
        let start = self.fragments.iter().map(|fragment| fragment.start).min()?;
        let end = self.fragments.iter().map(|fragment| fragment.end).max()?;
        (start < end).then_some(CharOffset(start)..CharOffset(end))
    }

    /// Spacing may differ: a line of annotations cannot quote a tab or a line break.
    fn quotes(&self, found: &str) -> bool {
        !found.trim().is_empty() && found.split_whitespace().eq(self.quote.split_whitespace())
    }

    /// The fragments' text, with their starts and ends moved.
    fn slice(&self, map: &CharMap, start_by: i32, end_by: i32) -> Option<String> {
        let slice = |fragment: &Range<u32>| {
            let start = CharOffset(fragment.start.checked_add_signed(start_by)?);
            map.slice(start..CharOffset(fragment.end.checked_add_signed(end_by)?))
        };
        Some(self.fragments.iter().map(slice).collect::<Option<Vec<_>>>()?.join(" "))
    }

    /// The fragments' text if characters had other widths.
    fn slice_counting(&self, text: &str, width: Width) -> String {
        let mut found = String::new();
        for fragment in &self.fragments {
            let mut position = 0;
            for c in text.chars() {
                if (fragment.start as usize..fragment.end as usize).contains(&position) {
                    found.push(c);
                }
                position += width(c);
            }
            found.push(' ');
        }
        found
    }
}
