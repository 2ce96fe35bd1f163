//! The single characters of a vocabulary that has no bytes to fall back on.

use std::cmp::Reverse;

use foldhash::HashMap;

use crate::counts::Words;

/// The characters that a vocabulary has even if its corpus does not: printable ASCII, the letters
/// of European languages, and some signs that notes use.
pub fn common_characters() -> impl Iterator<Item = char> {
    let others = "‘’“”„–—…•€≤≥→↑↓αβγδκμ\u{300}\u{301}\u{302}\u{303}\u{308}\u{30a}\u{327}";
    ('!'..='~').chain('¡'..='ž').chain(others.chars())
}

/// ASCII first, then the corpus's characters from the most frequent, then the other `common` ones.
pub fn by_priority(words: &Words, common: &[char]) -> Vec<char> {
    let mut weights: HashMap<char, u64> = common.iter().map(|&character| (character, 0)).collect();
    for word in &words.list {
        word.text.chars().for_each(|c| *weights.entry(c).or_default() += word.weight());
    }
    weights.remove(&' ');
    let mut characters: Vec<char> = weights.keys().copied().collect();
    characters.sort_unstable_by_key(|c| (!c.is_ascii_graphic(), Reverse(weights[c]), *c));
    characters
}

/// How many tokens of a vocabulary may be single characters.
pub fn room(size: usize) -> usize {
    size - size / 4
}
