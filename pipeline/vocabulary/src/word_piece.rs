//! BERT's kind: merges of characters, of which those that start a word are tokens of their own.

use foldhash::HashMap;

use crate::counts::Words;
use crate::{alphabet, merges};

/// At most `size` tokens. A character that `stands_alone`, such as a comma, needs no token for
/// the inside of a word.
pub fn learn(
    words: &Words,
    common: &[char],
    stands_alone: impl Fn(char) -> bool,
    size: usize,
) -> Vec<String> {
    let forms: Vec<(char, bool)> = alphabet::by_priority(words, common)
        .into_iter()
        .flat_map(|character| [(character, true), (character, false)])
        .filter(|&(character, starts_word)| starts_word || !stands_alone(character))
        .take(alphabet::room(size))
        .collect();
    let indexes: HashMap<(char, bool), u32> = forms.iter().copied().zip(0..).collect();
    let spell = |word: &str| {
        let (starts_word, text) = word.strip_prefix(' ').map_or((false, word), |text| (true, text));
        let form = |(at, character)| indexes.get(&(character, starts_word && at == 0)).copied();
        text.char_indices().map(form).collect()
    };
    let token = |&(c, starts_word)| if starts_word { format!(" {c}") } else { format!("{c}") };
    merges::learn(words, forms.iter().map(token).collect(), size, spell).tokens
}
