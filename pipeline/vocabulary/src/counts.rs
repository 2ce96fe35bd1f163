//! How often each word occurs, and in how many groups.

use compact_str::CompactString;
use foldhash::HashMap;
use unicode_properties::GeneralCategoryGroup::Mark;
use unicode_properties::UnicodeGeneralCategory;

/// In characters. A longer word is cut, since the work on a word grows with its length squared.
const LONGEST_WORD: usize = 64;

/// The occurrences of a word, or of anything else.
#[derive(Clone, Debug, Default)]
pub struct Tally {
    occurrences: u64,
    /// In order. Emptied once there are enough, so that memory does not grow with the corpus.
    groups: Vec<u64>,
    is_widespread: bool,
}

impl Tally {
    /// One more occurrence, in the group with this hash.
    pub fn count(&mut self, group: u64, min_groups: usize) {
        self.occurrences += 1;
        self.add_group(group, min_groups);
    }

    pub(crate) fn add(&mut self, other: &Self, min_groups: usize) {
        self.occurrences += other.occurrences;
        if other.is_widespread {
            self.become_widespread();
        }
        other.groups.iter().for_each(|&group| self.add_group(group, min_groups));
    }

    fn add_group(&mut self, group: u64, min_groups: usize) {
        if self.is_widespread {
            return;
        }
        match self.groups.binary_search(&group) {
            Ok(_) => {}
            Err(_) if self.groups.len() + 1 >= min_groups => self.become_widespread(),
            Err(at) => self.groups.insert(at, group),
        }
    }

    fn become_widespread(&mut self) {
        (self.groups, self.is_widespread) = (Vec::new(), true);
    }

    /// Whether it occurs in at least `min_groups` groups.
    pub(crate) fn is_widespread(&self) -> bool {
        self.is_widespread
    }
}

/// The words of a corpus, or of a part of it.
#[derive(Debug, Default)]
pub struct WordCounts {
    min_groups: usize,
    tallies: HashMap<CompactString, Tally>,
}

/// The words of a whole corpus, in alphabetical order.
pub struct Words {
    pub(crate) min_groups: usize,
    pub list: Vec<Word>,
}

pub struct Word {
    pub text: CompactString,
    pub(crate) tally: Tally,
}

impl WordCounts {
    pub fn new(min_groups: usize) -> Self {
        Self { min_groups, tallies: HashMap::default() }
    }

    /// Adds occurrences of a word. Each digit in it counts as a word of its own, so no token can
    /// hold two, and numbers take no memory.
    pub fn add(&mut self, word: &str, tally: &Tally) {
        for fragment in fragments(word) {
            self.tallies.entry(fragment.into()).or_default().add(tally, self.min_groups);
        }
    }

    /// The order in which parts are merged makes no difference.
    pub fn merge(&mut self, mut other: Self) {
        self.min_groups = self.min_groups.max(other.min_groups);
        if self.tallies.len() < other.tallies.len() {
            std::mem::swap(&mut self.tallies, &mut other.tallies);
        }
        for (word, tally) in other.tallies {
            self.tallies.entry(word).or_default().add(&tally, self.min_groups);
        }
    }

    pub fn into_words(self) -> Words {
        let mut list: Vec<_> =
            self.tallies.into_iter().map(|(text, tally)| Word { text, tally }).collect();
        list.sort_unstable_by(|a, b| a.text.cmp(&b.text));
        Words { min_groups: self.min_groups, list }
    }
}

impl Word {
    pub fn occurrences(&self) -> u64 {
        self.tally.occurrences
    }

    /// What it counts for in training. A word of a few groups counts once for each, or a name
    /// that one patient's notes repeat would lift its pieces to the top of the vocabulary.
    pub(crate) fn weight(&self) -> u64 {
        let Tally { occurrences, groups, is_widespread } = &self.tally;
        if *is_widespread { *occurrences } else { groups.len() as u64 }
    }
}

/// Cuts a word on both sides of each digit, between letters and signs, and where it grows too long.
/// A token such as `koorts,` would leave the span `koorts` without tokens of its own. A leading
/// space stays with what follows it.
fn fragments(mut word: &str) -> impl Iterator<Item = &str> {
    let is_letter = |c: char| c.is_alphabetic() || c.general_category_group() == Mark;
    std::iter::from_fn(move || {
        let start = usize::from(word.starts_with(' '));
        let mut characters = word[start..].char_indices();
        let first = characters.next().map_or(' ', |(_, first)| first);
        let next = (1..).zip(characters).find(|&(length, (_, character))| {
            first.is_numeric()
                || character.is_numeric()
                || is_letter(first) != is_letter(character)
                || length == LONGEST_WORD
        });
        let fragment;
        (fragment, word) = word.split_at(next.map_or(word.len(), |(_, (at, _))| start + at));
        (!fragment.is_empty()).then_some(fragment)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn digits_stand_alone_and_signs_apart_from_letters() {
        let cut = |word| fragments(word).collect::<Vec<_>>();
        assert_eq!(cut(" hba1c"), [" hba", "1", "c"]);
        assert_eq!(cut(" 120"), [" 1", "2", "0"]);
        assert_eq!(cut("m²٣"), ["m", "²", "٣"]);
        assert_eq!(cut(" "), [" "]);
        assert_eq!(cut(" (patie\u{308}nt),"), [" (", "patie\u{308}nt", "),"]);
    }

    #[test]
    fn a_group_that_comes_back_in_another_part_counts_once() {
        let part = |groups: &[u64]| {
            let (mut tally, mut counts) = (Tally::default(), WordCounts::new(3));
            groups.iter().for_each(|&group| tally.count(group, 3));
            counts.add(" word", &tally);
            counts
        };
        let weight = |parts: [&[u64]; 2]| {
            let mut counts = WordCounts::default();
            parts.into_iter().for_each(|groups| counts.merge(part(groups)));
            counts.into_words().list[0].weight()
        };
        assert_eq!(weight([&[1, 2, 1], &[2, 1]]), 2);
        assert_eq!(weight([&[1, 2, 1], &[2, 3]]), 5);
    }
}
