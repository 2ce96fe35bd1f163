//! A corpus's nouns and modifiers, told apart by the small words around them.

use std::ops::Range;

use anyhow::{Result, ensure};
use foldhash::HashMap;
use rand::Rng;

use super::Random;

/// Shorter words are seldom medical.
const SHORTEST: usize = 4;
const LONGEST_PHRASE: usize = 4;
/// Fewer cannot give half a million different terms.
const FEWEST_OF_A_KIND: usize = 100;

pub struct Words<'a> {
    counts: HashMap<&'a str, Uses>,
    pub nouns: Lottery<'a>,
    pub modifiers: Lottery<'a>,
}

#[derive(Clone, Copy, Default)]
struct Uses {
    all: usize,
    as_head: usize,
    as_modifier: usize,
    after_article: usize,
}

impl<'a> Words<'a> {
    pub fn of(documents: &'a [String]) -> Result<Self> {
        let mut counts = HashMap::<_, Uses>::default();
        for document in documents {
            let tokens = tokens(document);
            tokens.iter().for_each(|word| counts.entry(*word).or_default().all += 1);
            for phrase in noun_phrases(&tokens) {
                let has_article = matches!(tokens[phrase.start - 2], "the" | "a" | "an");
                for at in phrase.clone() {
                    let uses = counts.entry(tokens[at]).or_default();
                    uses.as_head += usize::from(at + 1 == phrase.end);
                    uses.as_modifier += usize::from(at + 1 < phrase.end);
                    uses.after_article += usize::from(has_article && at == phrase.start);
                }
            }
        }
        let lottery = |is_wanted: fn(&str, &Uses) -> bool| {
            let wanted =
                counts.iter().filter(|(word, uses)| is_plain(word) && is_wanted(word, uses));
            Lottery::new(wanted.map(|(word, uses)| (*word, uses.all)).collect())
        };
        let nouns = lottery(is_noun);
        let modifiers = lottery(|word, uses| {
            uses.as_modifier > 2 * uses.as_head && uses.after_article > 0 && !word.ends_with("ly")
        });
        ensure!(
            nouns.words.len().min(modifiers.words.len()) >= FEWEST_OF_A_KIND,
            "the corpus has too few English words to make terms from. Give 1 MB of prose or more."
        );
        Ok(Self { counts, nouns, modifiers })
    }

    pub fn count(&self, word: &str) -> usize {
        self.counts.get(word).map_or(0, |uses| uses.all)
    }

    pub fn is_noun(&self, word: &str) -> bool {
        self.counts.get(word).is_some_and(|uses| is_noun(word, uses))
    }
}

/// A verb also ends a run of long words, but never follows an article.
fn is_noun(word: &str, uses: &Uses) -> bool {
    let is_other = ["ed", "ly", "ous", "al", "ic", "ive"].iter().any(|end| word.ends_with(end));
    uses.as_head > uses.as_modifier / 2 && uses.after_article > 0 && !is_other
}

fn is_plain(word: &str) -> bool {
    word.len() >= SHORTEST && word.bytes().all(|byte| byte.is_ascii_lowercase())
}

/// Draws by the square root of frequency, which favours medical words as a terminology does.
pub struct Lottery<'a> {
    pub words: Vec<&'a str>,
    running_weights: Vec<f64>,
}

impl<'a> Lottery<'a> {
    fn new(mut counts: Vec<(&'a str, usize)>) -> Self {
        counts.sort_unstable();
        let running_weights = running_sums(counts.iter().map(|&(_, count)| (count as f64).sqrt()));
        Self { words: counts.into_iter().map(|(word, _)| word).collect(), running_weights }
    }

    pub fn draw(&self, random: &mut Random) -> &'a str {
        self.words[draw_index(&self.running_weights, random)]
    }
}

pub fn running_sums(weights: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut sum = 0.0;
    let add = |weight| {
        sum += weight;
        sum
    };
    weights.map(add).collect()
}

pub fn draw_index(running_weights: &[f64], random: &mut Random) -> usize {
    let point = random.random_range(0.0..running_weights[running_weights.len() - 1]);
    running_weights.partition_point(|&sum| sum <= point)
}

/// Words and what lies between them, in turn, so that together they are the text.
pub fn tokens(text: &str) -> Vec<&str> {
    let is_inside = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'-' || !byte.is_ascii();
    let mut end = 0;
    let next = |run: &[u8]| {
        end += run.len();
        &text[end - run.len()..end]
    };
    text.as_bytes().chunk_by(|&one, &other| is_inside(one) == is_inside(other)).map(next).collect()
}

/// The runs of content words that follow an article or a preposition.
pub fn noun_phrases(tokens: &[&str]) -> Vec<Range<usize>> {
    let mut phrases = Vec::new();
    for opener in (0..tokens.len()).filter(|&at| opens_phrase(tokens[at])) {
        let continues = |&at: &usize| tokens[at - 1] == " " && !is_small_word(tokens[at]);
        let run = (opener + 2..tokens.len()).step_by(2).take_while(continues);
        if let Some(last) = run.take(LONGEST_PHRASE).last() {
            phrases.push(opener + 2..last + 1);
        }
    }
    phrases
}

fn opens_phrase(word: &str) -> bool {
    const OPENERS: [&str; 16] = [
        "the", "The", "a", "A", "an", "of", "with", "in", "for", "by", "from", "on", "and", "or",
        "this", "as",
    ];
    OPENERS.contains(&word)
}

fn is_small_word(word: &str) -> bool {
    const OTHERS: [&str; 32] = [
        "is", "are", "was", "were", "be", "been", "has", "have", "had", "can", "may", "will", "to",
        "at", "that", "which", "who", "when", "than", "but", "not", "it", "they", "you", "your",
        "their", "these", "such", "after", "during", "between", "into",
    ];
    opens_phrase(word) || OTHERS.contains(&word)
}
