//! An invented language: sentences as long as real ones, words as unevenly frequent, and concepts
//! that have two words each.

use ontobert_test_support::training::{PAPER, Shape, Span, Workload};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

const SPECIAL_TOKENS: [&str; 5] = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"];
const CLS: u32 = 2;
const SEP: u32 = 3;
const CONCEPTS: u32 = 16;
/// Sentences of PubMed abstracts have a median of 29 tokens, and their logarithms this deviation.
const MEDIAN_LENGTH: f64 = 29.0;
const LOG_DEVIATION: f64 = 0.52;

pub fn vocabulary(size: usize) -> Vec<String> {
    let words = (SPECIAL_TOKENS.len()..size).map(|id| format!("w{id}"));
    SPECIAL_TOKENS.map(str::to_owned).into_iter().chain(words).collect()
}

pub struct Language {
    shape: Shape,
    random: ChaCha8Rng,
}

impl Language {
    pub fn new(shape: Shape) -> Self {
        Self { shape, random: ChaCha8Rng::seed_from_u64(1) }
    }

    /// The examples of so many steps.
    pub fn workload(&mut self, steps: u64, batch: usize, span_batch: usize) -> Workload {
        let anchors = self.vectors(CONCEPTS as usize, self.shape.hidden_size);
        let distances_from = |a: u32| (0..CONCEPTS).map(|b| a.abs_diff(b) as u8).collect();
        let distances = (0..CONCEPTS).map(distances_from).collect();
        let sentences = (0..steps as usize * batch).map(|_| self.sentence()).collect();
        let spans = (0..steps as usize * span_batch).map(|_| self.span()).collect();
        Workload { sentences, spans, anchors, distances, batch, span_batch }
    }

    pub fn sentence(&mut self) -> Vec<u32> {
        // Twelve uniform numbers sum to a nearly normal one.
        let normal = (0..12).map(|_| self.random.random::<f64>()).sum::<f64>() - 6.0;
        let length = MEDIAN_LENGTH * (LOG_DEVIATION * normal).exp();
        self.row((length.round() as usize).clamp(4, PAPER.max_tokens))
    }

    /// Words follow Zipf's law: the logarithm of their rank is uniform.
    pub fn row(&mut self, length: usize) -> Vec<u32> {
        let words = (self.shape.vocab_size - SPECIAL_TOKENS.len()) as f64;
        let word = |_| SPECIAL_TOKENS.len() as u32 - 1 + words.powf(self.random.random()) as u32;
        [CLS].into_iter().chain((2..length).map(word)).chain([SEP]).collect()
    }

    /// A concept's words are among the last of the vocabulary, and so are rare elsewhere.
    pub fn span(&mut self) -> Span {
        let mut token_ids = self.sentence();
        let concept = self.random.random_range(0..CONCEPTS);
        let start = self.random.random_range(1..token_ids.len() - 2);
        let first_word = self.shape.vocab_size as u32 - 2 * (concept + 1);
        token_ids[start..start + 2].copy_from_slice(&[first_word, first_word + 1]);
        Span { token_ids, start: start as u32, end: start as u32 + 2, concept }
    }

    pub fn vectors(&mut self, rows: usize, width: usize) -> Vec<Vec<f32>> {
        let row = |_| (0..width).map(|_| self.random.random_range(-1.0..1.0)).collect();
        (0..rows).map(row).collect()
    }
}
