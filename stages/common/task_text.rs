//! Finds the text of tasks in the corpus, so that no model is pretrained on what scores it.
//!
//! Task files come cut into lines, sentences and words in ways of their own. So only letters and
//! digits are compared, and a sentence is also found by the runs of words in it.

use std::borrow::Cow;

use anyhow::Result;
use foldhash::HashSet;
use ontobert_runtime::{Fingerprint, Job};
use ontobert_schemas::TaskDocument;
use xxhash_rust::xxh3::xxh3_64;

/// A sentence of fewer words, such as `et al.`, counts only where it is a whole passage.
const RUN_WORDS: usize = 4;
/// So many words in a row make a sentence a task's, whatever else it has.
const TELLING_WORDS: usize = 16;

#[derive(Default)]
pub struct TaskText {
    /// The hashes of its lines, its sentences, and each run of `RUN_WORDS`.
    known: HashSet<u64>,
}

/// The letters and digits of a text, in lower case.
struct Words {
    letters: String,
    /// Where each word starts in them, and where the last ends.
    borders: Vec<usize>,
}

impl TaskText {
    /// Empty where the recipe has no tasks, or lets their text train.
    pub fn load(job: &Job) -> Result<Self> {
        let mut known = HashSet::default();
        for input in job.task_inputs::<TaskDocument>()? {
            for TaskDocument { text, .. } in input.table.read_all()? {
                let pieces = text.lines().flat_map(|line| sentences(line).chain([line]));
                known.extend(pieces.filter_map(|piece| Words::of(piece).whole()));
                known.extend(Words::of(&text).runs());
            }
        }
        Ok(Self { known })
    }

    pub fn fingerprint(&self) -> Fingerprint {
        let sum = self.known.iter().fold(0_u64, |sum, &hash| sum.wrapping_add(hash));
        Fingerprint::of(&(self.known.len(), sum))
    }

    /// A passage less the sentences that a task has too, and how many those were.
    pub fn remove_from<'a>(&self, passage: &'a str) -> (Cow<'a, str>, usize) {
        if self.known.is_empty() {
            return (passage.into(), 0);
        }
        if self.has_whole(&Words::of(passage)) {
            return ("".into(), sentences(passage).count());
        }
        let (removed, kept): (Vec<_>, Vec<_>) =
            sentences(passage).partition(|sentence| self.has_sentence(&Words::of(sentence)));
        (kept.concat().trim().to_owned().into(), removed.len())
    }

    fn has_whole(&self, words: &Words) -> bool {
        words.whole().is_some_and(|hash| self.known.contains(&hash))
    }

    fn has_sentence(&self, words: &Words) -> bool {
        let needed = words.runs().len().min(TELLING_WORDS - RUN_WORDS + 1);
        let mut in_a_row = 0;
        let completes = |hash| {
            in_a_row = if self.known.contains(&hash) { in_a_row + 1 } else { 0 };
            in_a_row == needed
        };
        needed > 0 && (self.has_whole(words) || words.runs().any(completes))
    }
}

impl Words {
    fn of(text: &str) -> Self {
        let (mut letters, mut borders) = (String::with_capacity(text.len()), vec![0]);
        for word in text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()) {
            match word.is_ascii() {
                true => letters.push_str(word),
                false => letters.extend(word.chars().flat_map(char::to_lowercase)),
            }
            borders.push(letters.len());
        }
        letters.make_ascii_lowercase();
        Self { letters, borders }
    }

    fn whole(&self) -> Option<u64> {
        (!self.letters.is_empty()).then(|| xxh3_64(self.letters.as_bytes()))
    }

    fn runs(&self) -> impl ExactSizeIterator<Item = u64> {
        let hash = |run: &[usize]| xxh3_64(&self.letters.as_bytes()[run[0]..run[RUN_WORDS]]);
        self.borders.windows(RUN_WORDS + 1).map(hash)
    }
}

/// Cuts at white space after `.`, `?` or `!`.
fn sentences(text: &str) -> impl Iterator<Item = &str> {
    let mut previous = ' ';
    text.split_inclusive(move |c: char| {
        matches!(std::mem::replace(&mut previous, c), '.' | '?' | '!') && c.is_whitespace()
    })
}
