//! Any amount of prose, as JSON Lines: real documents, told anew on each pass over them.
//!
//! Noun phrases give way to the ontology's terms or get another noun, so sentences seldom repeat.
//! A rare word stands for an endless family of words with its ending, drawn by Zipf's law, so the
//! vocabulary keeps growing by Heaps' law.

use std::io::Write;

use anyhow::Result;
use foldhash::HashSet;
use rand::Rng;
use rand::seq::SliceRandom;
use serde_json::json;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::words::{draw_index, noun_phrases, running_sums, tokens};
use super::{Ontology, Random, Seed, Words};

/// Set so that 11 of 70 spans link exactly, as in the paper.
const TERM_CHANCE: f64 = 0.53;
const OTHER_NOUN_CHANCE: f64 = 0.5;
/// The nth term weighs (n + offset)^-exponent: the last comes up some ten times in 70 million spans.
const TERM_RANK_OFFSET: f64 = 20.0;
const TERM_RANK_EXPONENT: f64 = 1.2;
/// A word is rare if the corpus has it no more often.
const RARE: usize = 5;
const HEAPS_EXPONENT: f64 = 0.6;
const KEPT_ENDING: usize = 4;

/// Stops after the document that brings the text to `bytes`.
pub fn write(
    documents: &[String],
    words: &Words,
    ontology: &Ontology,
    bytes: usize,
    out: &mut impl Write,
) -> Result<()> {
    let terms = ontology.mentioned_terms();
    let weight = |rank| (rank as f64 + TERM_RANK_OFFSET).powf(-TERM_RANK_EXPONENT);
    let term_weights = running_sums((0..terms.len()).map(weight));
    let avoided = ontology.short_terms_beside(&terms);
    let mut teller = Teller { words, terms, term_weights, avoided, random: Seed::Text.random() };
    let (mut unused, mut written, mut id) = (Vec::new(), 0, 0);
    while written < bytes {
        let Some(document) = unused.pop() else {
            unused.extend(documents.iter().map(String::as_str));
            unused.shuffle(&mut teller.random);
            continue;
        };
        let text = teller.retell(document);
        let text = teller.without_avoided_terms(&text);
        (written, id) = (written + text.len(), id + 1);
        writeln!(out, "{}", json!({ "id": id.to_string(), "text": text }))?;
    }
    Ok(out.flush()?)
}

struct Teller<'a> {
    words: &'a Words<'a>,
    terms: Vec<&'a str>,
    term_weights: Vec<f64>,
    avoided: HashSet<&'a str>,
    random: Random,
}

impl Teller<'_> {
    fn retell(&mut self, document: &str) -> String {
        let (tokens, mut text, mut told) = (tokens(document), String::new(), 0);
        for phrase in noun_phrases(&tokens) {
            let Some(noun) = phrase.clone().rfind(|&at| self.words.is_noun(tokens[at])) else {
                continue;
            };
            let (from, with) = if self.random.random_bool(TERM_CHANCE) {
                (phrase.start, self.terms[draw_index(&self.term_weights, &mut self.random)])
            } else if self.random.random_bool(OTHER_NOUN_CHANCE) {
                (noun, self.words.nouns.draw(&mut self.random))
            } else {
                continue;
            };
            tokens[told..from].iter().for_each(|token| self.tell(token, &mut text));
            text += with;
            told = noun + 1;
        }
        tokens[told..].iter().for_each(|token| self.tell(token, &mut text));
        text
    }

    /// Or the number of linked concepts would grow without end, well past the paper's.
    fn without_avoided_terms(&mut self, text: &str) -> String {
        let (mut result, mut lower, mut starts) = (String::new(), String::new(), Vec::new());
        for mut token in tokens(text) {
            let start = lower.len();
            starts.push(start);
            loop {
                lower.replace_range(start.., token);
                lower[start..].make_ascii_lowercase();
                // Two words are three tokens, and three are five.
                let mut phrases = starts.iter().rev().step_by(2).skip(1).take(2);
                let may_end_term = token.starts_with(char::is_alphabetic);
                if !(may_end_term && phrases.any(|&from| self.avoided.contains(&lower[from..]))) {
                    break;
                }
                token = self.words.nouns.draw(&mut self.random);
            }
            result += token;
        }
        result
    }

    fn tell(&mut self, token: &str, text: &mut String) {
        let is_long_word = token.len() > KEPT_ENDING
            && token.is_ascii()
            && token.ends_with(|c: char| c.is_ascii_alphabetic());
        if !is_long_word || self.words.count(token) > RARE {
            return text.push_str(token);
        }
        // Zipf's exponent is the inverse of Heaps'.
        let tail = 1.0 / HEAPS_EXPONENT - 1.0;
        match (1.0 - self.random.random::<f64>()).powf(-1.0 / tail) as u64 {
            1 => text.push_str(token),
            rank => self.coin(token, rank, text),
        }
    }

    /// The starts of two real words, and the ending of `word`, which keeps its part of speech.
    fn coin(&self, word: &str, rank: u64, text: &mut String) {
        let (hash, start) = (xxh3_64_with_seed(word.as_bytes(), rank), text.len());
        for (kind, bits) in [(&self.words.modifiers, hash), (&self.words.nouns, hash >> 32)] {
            text.push_str(&kind.words[bits as u32 as usize % kind.words.len()][..3]);
        }
        if word.starts_with(char::is_uppercase) {
            text[start..=start].make_ascii_uppercase();
        }
        text.push_str(&word[word.len() - KEPT_ENDING..]);
    }
}
