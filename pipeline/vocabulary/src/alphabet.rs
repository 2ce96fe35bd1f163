//! The single characters of a vocabulary that has no bytes to fall back on.

use std::cmp::Reverse;

use foldhash::HashMap;

use crate::counts::{Tally, Words};

/// The characters that a vocabulary has even if its corpus does not: printable ASCII, the letters
/// of European languages, and some signs that notes use.
pub fn common_characters() -> impl Iterator<Item = char> {
    let others = "‘’“”„–—…•€≤≥→↑↓αβγδκμ\u{300}\u{301}\u{302}\u{303}\u{308}\u{30a}\u{327}";
    ('!'..='~').chain('¡'..='ž').chain(others.chars())
}

/// ASCII first, then the corpus's characters from the most frequent, then the other `common` ones.
/// A character of few groups counts as absent: in some scripts it is a name.
pub fn by_priority(words: &Words, common: &[char]) -> Vec<char> {
    let mut seen = HashMap::<char, (u64, Tally)>::default();
    for word in &words.list {
        for character in word.text.chars() {
            let (weight, tally) = seen.entry(character).or_default();
            *weight += word.weight();
            tally.add(&word.tally, words.min_groups);
        }
    }
    let mut weights: HashMap<char, u64> = common.iter().map(|&character| (character, 0)).collect();
    let widespread = seen.into_iter().filter(|(_, (_, tally))| tally.is_widespread());
    weights.extend(widespread.map(|(character, (weight, _))| (character, weight)));
    weights.remove(&' ');
    let mut characters: Vec<char> = weights.keys().copied().collect();
    characters.sort_unstable_by_key(|c| (!c.is_ascii_graphic(), Reverse(weights[c]), *c));
    characters
}

/// How many tokens of a vocabulary may be single characters.
pub fn room(size: usize) -> usize {
    size - size / 4
}
