//! Finds the text of tasks in the corpus, so that no model is pretrained on what scores it.
//!
//! Task files come cut into sentences and words in ways of their own, so only letters and digits
//! are compared.

use std::borrow::Cow;

use anyhow::Result;
use foldhash::HashSet;
use ontobert_runtime::{Fingerprint, Job};
use ontobert_schemas::{Split, TaskDocument};
use xxhash_rust::xxh3::xxh3_64;

/// In bytes of letters and digits. Shorter pieces between full stops, such as `et al.`, count only
/// where they are a whole passage.
const SHORTEST_SENTENCE: usize = 20;

#[derive(Default)]
pub struct TaskText(HashSet<u64>);

impl TaskText {
    /// Empty where the recipe has no tasks, or lets their text train.
    pub fn load(job: &Job) -> Result<Self> {
        let mut text = Self::default();
        for input in job.task_inputs::<TaskDocument>()? {
            let documents = input.table.read_all()?;
            for document in documents.iter().filter(|document| document.split != Split::Predict) {
                text.add(&document.text);
            }
        }
        Ok(text)
    }

    fn add(&mut self, text: &str) {
        let pieces = text.lines().flat_map(|line| sentences(line).chain([line]));
        let letters = pieces.map(letters).filter(|letters| !letters.is_empty());
        self.0.extend(letters.map(|letters| xxh3_64(letters.as_bytes())));
    }

    pub fn fingerprint(&self) -> Fingerprint {
        let mut hashes = Vec::from_iter(&self.0);
        hashes.sort_unstable();
        Fingerprint::of(&hashes)
    }

    /// A passage less the sentences that a task has too, and how many those were.
    pub fn remove_from<'a>(&self, passage: &'a str) -> (Cow<'a, str>, usize) {
        let has = |text: &str, shortest: usize| {
            let letters = letters(text);
            letters.len() >= shortest && self.0.contains(&xxh3_64(letters.as_bytes()))
        };
        if self.0.is_empty() {
            return (passage.into(), 0);
        }
        if has(passage, 1) {
            return ("".into(), sentences(passage).count());
        }
        let (removed, kept): (Vec<_>, Vec<_>) =
            sentences(passage).partition(|sentence| has(sentence, SHORTEST_SENTENCE));
        (kept.concat().trim().to_owned().into(), removed.len())
    }
}

fn letters(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Cuts at white space after `.`, `?` or `!`.
fn sentences(text: &str) -> impl Iterator<Item = &str> {
    let mut previous = ' ';
    text.split_inclusive(move |c: char| {
        matches!(std::mem::replace(&mut previous, c), '.' | '?' | '!') && c.is_whitespace()
    })
}
