//! Base noun phrases. spaCy defines them in code for each language, not in the model.

use std::ops::Range;

use crate::Token;

/// `subtrees` holds each token's range of descendants. Other languages than these have no chunks.
pub fn noun_chunks(
    language: &str,
    tokens: &[Token],
    subtrees: &[Range<usize>],
) -> Vec<Range<usize>> {
    match language {
        "nl" => without_overlap(dutch(tokens)),
        "en" => without_overlap(
            nominals(tokens, &ENGLISH_ROLES).map(|noun| subtrees[noun].start..noun + 1),
        ),
        "sv" => {
            without_overlap(nominals(tokens, &SWEDISH_ROLES).map(|noun| subtrees[noun].clone()))
        }
        _ => Vec::new(),
    }
}

const ENGLISH_ROLES: [&str; 10] =
    ["ROOT", "appos", "attr", "dative", "dobj", "nsubj", "nsubjpass", "oprd", "pcomp", "pobj"];
const SWEDISH_ROLES: [&str; 9] =
    ["ROOT", "appos", "dobj", "iobj", "nmod", "nmod:poss", "nsubj", "nsubj:pass", "obj"];

fn without_overlap(candidates: impl Iterator<Item = Range<usize>>) -> Vec<Range<usize>> {
    let mut chunks: Vec<Range<usize>> = Vec::new();
    for candidate in candidates {
        if chunks.last().is_none_or(|last| last.end <= candidate.start) {
            chunks.push(candidate);
        }
    }
    chunks
}

/// The nouns and pronouns that have one of `roles`, or are coordinated with a word that has.
fn nominals(tokens: &[Token], roles: &[&str]) -> impl Iterator<Item = usize> {
    let mut first_conjuncts = Vec::with_capacity(tokens.len());
    for (word, token) in tokens.iter().enumerate() {
        let follows = token.label == "conj" && token.head.index() < word;
        first_conjuncts.push(if follows { first_conjuncts[token.head.index()] } else { word });
    }
    (0..tokens.len()).filter(move |&word| {
        let Token { tag, head, label, .. } = tokens[word];
        let bearer = if label == "conj" { first_conjuncts[head.index()] } else { word };
        matches!(tag, "NOUN" | "PROPN" | "PRON") && roles.contains(&tokens[bearer].label)
    })
}

/// Nouns with their determiners and adjectives, unless they are predicates, and subject pronouns.
fn dutch(tokens: &[Token]) -> impl Iterator<Item = Range<usize>> {
    let mut phrases: Vec<_> = (0..tokens.len()).map(|word| Some(word..word + 1)).collect();
    for (word, token) in tokens.iter().enumerate() {
        match (token.label, &mut phrases[token.head.index()]) {
            ("nsubj", phrase) => *phrase = None,
            ("amod" | "det" | "det:poss" | "nmod:poss", Some(phrase)) => {
                *phrase = phrase.start.min(word)..phrase.end.max(word + 1);
            }
            _ => {}
        }
    }
    tokens.iter().zip(phrases).enumerate().filter_map(|(word, (token, phrase))| {
        match (token.tag, token.label) {
            ("NOUN", _) => phrase,
            ("PRON", "nsubj" | "nsubj:pass") => Some(word..word + 1),
            _ => None,
        }
    })
}
