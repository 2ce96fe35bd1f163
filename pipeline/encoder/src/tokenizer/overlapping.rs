//! Overlapping windows over a document of any length.

use std::ops::Range;

use anyhow::{Result, ensure};
use ontobert_schemas::{CharMap, CharOffset};
use tokenizers::{Model, ModelWrapper};

use super::{Token, Tokenizer};

/// Neighbours share up to one in so many of a window's tokens.
const OVERLAP_DIVISOR: usize = 4;
/// On one letter. The limit keeps a long run of them from costing quadratic time.
const MOST_ACCENTS: usize = 4;

/// A document's words and windows. Token indexes count its own tokens, without special ones.
pub struct WindowedText {
    pub token_count: usize,
    pub words: Vec<Word>,
    /// At least one, which for an empty text holds only special tokens.
    pub windows: Vec<OverlappingWindow>,
}

/// The smallest stretch that an entity can cover. Tokens of white space belong to no word.
pub struct Word {
    pub tokens: Range<usize>,
    pub chars: Range<CharOffset>,
}

pub struct OverlappingWindow {
    /// Starts and ends with a special token.
    pub token_ids: Vec<u32>,
    /// The document's tokens between those two.
    pub tokens: Range<usize>,
    /// Those of them that have more context here than in a neighbour.
    pub central: Range<usize>,
}

impl Tokenizer {
    /// Windows have at most `max_tokens`, special tokens included. `for_entities`, no piece of
    /// SentencePiece's holds both punctuation and a letter or digit.
    pub(crate) fn overlapping_windows(
        &self,
        text: &str,
        max_tokens: usize,
        for_entities: bool,
    ) -> Result<WindowedText> {
        ensure!(
            max_tokens > 2,
            "a window of {max_tokens} tokens has no room for text. Raise the maximum length."
        );
        let mut tokens = self.tokenize(text)?;
        if for_entities && matches!(self.pipeline.get_model(), ModelWrapper::Unigram(_)) {
            let parts =
                |token| self.split_at_punctuation(text, &token).unwrap_or_else(|| vec![token]);
            tokens = tokens.into_iter().flat_map(parts).collect();
        }
        let words = words(text, &tokens);
        let ranges = cut(tokens.len(), &words, max_tokens - 2);
        // Where each window takes over from the one before: the middle of what they share.
        let middles = ranges.windows(2).map(|pair| (pair[0].end + pair[1].start) / 2);
        let handovers: Vec<usize> = [0].into_iter().chain(middles).chain([tokens.len()]).collect();
        let window = |(range, central): (Range<usize>, &[usize])| OverlappingWindow {
            token_ids: self.special.enclose(tokens[range.clone()].iter().map(|token| token.id)),
            tokens: range,
            central: central[0]..central[1],
        };
        let windows = ranges.into_iter().zip(handovers.windows(2)).map(window).collect();
        Ok(WindowedText { token_count: tokens.len(), words, windows })
    }

    /// XLM-R has pieces such as `2.`, which would keep an entity from ending in `type 2`. `None`
    /// for a token that can stay, or that is not spelled as in the text.
    fn split_at_punctuation(&self, text: &str, token: &Token) -> Option<Vec<Token>> {
        let (model, source) = (self.pipeline.get_model(), text.get(token.bytes.clone())?);
        let kinds = || source.chars().map(is_in_word);
        if kinds().min() == kinds().max() {
            return None;
        }
        let spelling = model.id_to_token(token.id)?;
        let marker = spelling.strip_suffix(source)?.len();
        let pairs = source.char_indices().skip(1).zip(kinds());
        let cuts = pairs.filter(|&((_, c), before)| is_in_word(c) != before);
        let (mut parts, mut start) = (Vec::new(), 0);
        for end in cuts.map(|((at, _), _)| marker + at).chain([spelling.len()]) {
            for piece in model.tokenize(&spelling[start..end]).ok()? {
                let in_text = |at: usize| token.bytes.start + (start + at).saturating_sub(marker);
                let bytes = in_text(piece.offsets.0)..in_text(piece.offsets.1);
                let starts_word = token.starts_word && parts.is_empty();
                parts.push(Token { id: piece.id, bytes, starts_word });
            }
            start = end;
        }
        Some(parts)
    }
}

/// A token starts a word if the tokenizer says so, or unless it starts between two letters or
/// digits. SentencePiece itself splits only at spaces, and would leave `koorts,` whole.
fn words(text: &str, tokens: &[Token]) -> Vec<Word> {
    let mut words: Vec<(Range<usize>, Range<usize>)> = Vec::new();
    for (index, token) in tokens.iter().enumerate().filter(|(_, token)| !token.bytes.is_empty()) {
        let Some((before, after)) = text.split_at_checked(token.bytes.start) else { continue };
        let is_boundary =
            token.starts_word || !(before.ends_with(is_in_word) && after.starts_with(is_in_word));
        // An uncased tokenizer drops accents, and with them a word's last characters.
        let rest = text.get(token.bytes.end..).unwrap_or_default();
        let accents = rest.chars().take(MOST_ACCENTS).take_while(|&c| is_accent(c));
        let end = token.bytes.end + accents.map(char::len_utf8).sum::<usize>();
        match words.last_mut() {
            // Tokens overlap where each holds some bytes of one character.
            Some((tokens, bytes)) if !is_boundary || token.bytes.start < bytes.end => {
                (tokens.end, bytes.end) = (index + 1, end.max(bytes.end));
            }
            _ => words.push((index..index + 1, token.bytes.start..end)),
        }
    }
    let characters = CharMap::new(text);
    let word = |(tokens, bytes): (_, Range<usize>)| Word {
        tokens,
        chars: characters.char(bytes.start)..characters.char(bytes.end),
    };
    words.into_iter().map(word).collect()
}

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || is_accent(character)
}

/// Whether it is one of Unicode's combining diacritical marks.
fn is_accent(character: char) -> bool {
    matches!(character, '\u{300}'..='\u{36f}')
}

/// Ranges of at most `capacity` tokens, which start and end inside a word only if it is very long.
fn cut(token_count: usize, words: &[Word], capacity: usize) -> Vec<Range<usize>> {
    let starts_within = |first: usize, last: usize| {
        let from = words.partition_point(|word| word.tokens.start < first);
        words[from..].iter().map(|word| word.tokens.start).take_while(move |&start| start <= last)
    };
    let (mut ranges, mut start) = (Vec::new(), 0);
    while token_count - start > capacity {
        let limit = start + capacity;
        let end = starts_within(start + capacity / 2 + 1, limit).last().unwrap_or(limit);
        ranges.push(start..end);
        let earliest = end - capacity / OVERLAP_DIVISOR;
        start = starts_within(earliest, end).next().unwrap_or(earliest);
    }
    ranges.push(start..token_count);
    ranges
}

#[cfg(test)]
mod tests {
    use ontobert_test_support::hub_model;

    use super::*;

    #[test]
    fn every_kind_of_tokenizer_has_words_end_at_punctuation() {
        let text = " Koorts, diabetes type 2. Patiënt (1)\r\nheeft 50% β-blokker";
        let expected = "Koorts , diabetes type 2 . Patiënt ( 1 ) heeft 50 % β - blokker";
        for model in [
            "google-bert/bert-base-cased",
            "distilbert/distilroberta-base",
            "FacebookAI/xlm-roberta-base",
        ] {
            let tokenizer = Tokenizer::load(&hub_model(model)).unwrap();
            let words = tokenizer.overlapping_windows(text, 512, true).unwrap().words;
            let words = words.into_iter().map(|word| CharMap::new(text).slice(word.chars).unwrap());
            assert_eq!(Vec::from_iter(words).join(" "), expected, "{model}");
        }
    }

    #[test]
    fn windows_cover_every_token_and_are_cut_between_words_that_fit() {
        for (capacity, word_length) in [(1, 1), (2, 3), (16, 3), (16, 40), (510, 7)] {
            let word = |number: usize| Word {
                tokens: number * word_length..(number + 1) * word_length,
                chars: CharOffset(0)..CharOffset(0),
            };
            let words: Vec<Word> = (0..300).map(word).collect();
            let ranges = cut(300 * word_length, &words, capacity);
            assert_eq!((ranges[0].start, ranges[ranges.len() - 1].end), (0, 300 * word_length));
            assert!(ranges.iter().all(|range| (1..=capacity).contains(&range.len())));
            for pair in ranges.windows(2) {
                let shared = pair[0].end - pair[1].start;
                assert!(pair[0].start < pair[1].start && shared <= capacity / 4);
                if word_length <= capacity / 4 {
                    assert!(shared + word_length > capacity / 4);
                    assert_eq!((pair[0].end % word_length, pair[1].start % word_length), (0, 0));
                }
            }
        }
    }
}
