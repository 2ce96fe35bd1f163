//! Terms such as `acute lesion of renal artery`. A concept's are variations on its parent's, so
//! that a search by meaning meets the near ties that it meets in SNOMED CT.

use rand::Rng;
use rand::seq::IndexedRandom;

use super::{Random, Words};

const PREPOSITIONS: [&str; 8] = ["of", "of", "of", "of", "in", "with", "due to", "following"];
const MOST_MODIFIERS: usize = 2;
const MOST_PHRASES: usize = 3;

#[derive(Clone)]
pub struct Name<'a>(Vec<Phrase<'a>>);

#[derive(Clone)]
struct Phrase<'a> {
    /// Not written in a name's first phrase.
    preposition: &'static str,
    modifiers: Vec<&'a str>,
    noun: &'a str,
}

impl<'a> Phrase<'a> {
    fn new(words: &Words<'a>, random: &mut Random) -> Self {
        let modifiers = [0, 1, 1, 1, 2][random.random_range(0..5)];
        Self {
            preposition: PREPOSITIONS.choose(random).unwrap_or(&"of"),
            modifiers: (0..modifiers).map(|_| words.modifiers.draw(random)).collect(),
            noun: words.nouns.draw(random),
        }
    }
}

impl<'a> Name<'a> {
    pub fn new(words: &Words<'a>, random: &mut Random) -> Self {
        let phrases = random.random_range(1..=2);
        Self((0..phrases).map(|_| Phrase::new(words, random)).collect())
    }

    /// With one word or phrase added, dropped, moved or replaced.
    pub fn varied(&self, words: &Words<'a>, random: &mut Random) -> Self {
        let mut phrases = self.0.clone();
        let (count, at) = (phrases.len(), random.random_range(0..phrases.len()));
        let phrase = &mut phrases[at];
        match random.random_range(0..10) {
            0 if count < MOST_PHRASES => phrases.push(Phrase::new(words, random)),
            1 if count > 1 => drop(phrases.remove(at)),
            2 if count > 1 => phrases.rotate_left(1),
            3 | 4 if phrase.modifiers.len() < MOST_MODIFIERS => {
                phrase.modifiers.insert(0, words.modifiers.draw(random));
            }
            5 => drop(phrase.modifiers.pop()),
            6 | 7 if !phrase.modifiers.is_empty() => {
                phrase.modifiers[0] = words.modifiers.draw(random);
            }
            _ => phrase.noun = words.nouns.draw(random),
        }
        Self(phrases)
    }

    pub fn text(&self) -> String {
        let mut words = Vec::new();
        for phrase in &self.0 {
            words.push(phrase.preposition);
            words.extend(&phrase.modifiers);
            words.push(phrase.noun);
        }
        words[1..].join(" ")
    }
}
