//! XLM-R's kind (Kudo, 2018): tokens with probabilities, fitted by expectation maximisation and
//! pruned in rounds. The candidates come from merges, where SentencePiece takes all frequent
//! substrings, so they already occur in enough groups.

use foldhash::HashMap;

use crate::counts::Words;
use crate::{alphabet, merges};

const CANDIDATES_PER_TOKEN: usize = 4;
const FITS_PER_ROUND: usize = 2;
/// A candidate that is expected less often than this is dropped. A character counts as this much.
const LEAST_COUNT: f64 = 0.5;
/// Scores are multiples of this, so that every JSON reader gets the same numbers, and the same ties.
const SCORE_STEP: f64 = 1.0 / 1024.0;

/// At most `size` tokens with the logarithms of their probabilities, from the most probable.
pub fn learn(words: &Words, common: &[char], size: usize) -> Vec<(String, f64)> {
    let characters = [' '].into_iter().chain(alphabet::by_priority(words, common));
    let characters: Vec<char> = characters.take(alphabet::room(size)).collect();
    let indexes: HashMap<char, u32> = characters.iter().copied().zip(0..).collect();
    let spell = |word: &str| word.chars().map(|c| indexes.get(&c).copied()).collect();
    let alphabet = characters.iter().map(char::to_string).collect();
    let candidates = size.saturating_mul(CANDIDATES_PER_TOKEN);
    let candidates = merges::learn(words, alphabet, candidates, spell).tokens;

    let mut model = Model::new(words, &candidates, characters.len());
    loop {
        (0..FITS_PER_ROUND).for_each(|_| model.fit());
        let left = model.counts.iter().filter(|&&count| count > 0.0).count();
        if left <= size {
            break;
        }
        model.prune(size.max(left - left.div_ceil(4)));
    }
    let score = |probability: f64| (probability.ln() / SCORE_STEP).round() * SCORE_STEP;
    let scored = candidates.into_iter().zip(model.probabilities());
    let mut tokens: Vec<_> =
        scored.filter(|&(_, p)| p > 0.0).map(|(token, p)| (token, score(p))).collect();
    tokens.sort_by(|a, b| b.1.total_cmp(&a.1));
    tokens
}

struct Model {
    /// So many candidates, the first, are single characters, which always stay.
    characters: usize,
    /// How often each candidate is expected; 0 once it is dropped.
    counts: Vec<f64>,
    of_words: Vec<(Lattice, f64)>,
    /// The ways to spell each candidate with others.
    of_candidates: Vec<Lattice>,
}

/// Where candidates lie in a text, ordered by their start.
struct Lattice {
    edges: Box<[Edge]>,
    length: usize,
}

/// Positions count characters, of which a word has few.
struct Edge {
    start: u8,
    end: u8,
    candidate: u32,
}

impl Model {
    fn new(words: &Words, candidates: &[String], characters: usize) -> Self {
        let indexes: HashMap<&str, u32> = candidates.iter().map(String::as_str).zip(0..).collect();
        let lattice = |text: &str| Lattice::new(text, |part| indexes.get(part).copied());
        let of_words: Vec<_> =
            words.list.iter().map(|word| (lattice(&word.text), word.weight() as f64)).collect();
        let alternatives = |text: &String| {
            Lattice::new(text, |part| indexes.get(part).copied().filter(|_| part != text))
        };
        let mut counts = vec![LEAST_COUNT; candidates.len()];
        for (lattice, weight) in &of_words {
            lattice.edges.iter().for_each(|edge| counts[edge.candidate as usize] += weight);
        }
        let of_candidates = candidates.iter().map(alternatives).collect();
        Self { characters, counts, of_words, of_candidates }
    }

    fn probabilities(&self) -> Vec<f64> {
        let total: f64 = self.counts.iter().sum();
        self.counts.iter().map(|count| count / total).collect()
    }

    /// One step of expectation maximisation, on one thread so that sums keep their order.
    fn fit(&mut self) {
        let probabilities = self.probabilities();
        self.counts.fill(0.0);
        let (mut before, mut after) = (Vec::new(), Vec::new());
        for (lattice, weight) in &self.of_words {
            let total = lattice.forward(&probabilities, &mut before);
            // A character is missing from the alphabet, or a long word's probability underflows.
            if !total.is_normal() {
                continue;
            }
            after.clear();
            after.resize(lattice.length, 0.0);
            after.push(1.0);
            for edge in lattice.edges.iter().rev() {
                let (start, candidate) = (usize::from(edge.start), edge.candidate as usize);
                let onward = probabilities[candidate] * after[usize::from(edge.end)];
                after[start] += onward;
                self.counts[candidate] += before[start] * onward / total * weight;
            }
        }
        let (characters, longer) = self.counts.split_at_mut(self.characters);
        characters.iter_mut().for_each(|count| *count = count.max(LEAST_COUNT));
        longer.iter_mut().filter(|count| **count < LEAST_COUNT).for_each(|count| *count = 0.0);
    }

    /// Keeps the `size` candidates without which the corpus's likelihood would fall most.
    fn prune(&mut self, size: usize) {
        let (probabilities, mut sums) = (self.probabilities(), Vec::new());
        let mut losses = Vec::new();
        for (candidate, &count) in self.counts.iter().enumerate().skip(self.characters) {
            if count > 0.0 {
                let without = self.of_candidates[candidate].forward(&probabilities, &mut sums);
                losses.push((count * (probabilities[candidate] / without).ln(), candidate));
            }
        }
        losses.sort_by(|a, b| b.0.total_cmp(&a.0));
        for &(_, candidate) in &losses[size - self.characters..] {
            self.counts[candidate] = 0.0;
        }
    }
}

impl Lattice {
    fn new(text: &str, find: impl Fn(&str) -> Option<u32>) -> Self {
        let bounds: Vec<usize> = text.char_indices().map(|c| c.0).chain([text.len()]).collect();
        let length = bounds.len() - 1;
        let parts = (0..length).flat_map(|start| (start + 1..=length).map(move |end| (start, end)));
        let edges = parts.filter_map(|(start, end)| {
            let candidate = find(&text[bounds[start]..bounds[end]])?;
            Some(Edge { start: start as u8, end: end as u8, candidate })
        });
        Self { edges: edges.collect(), length }
    }

    /// The probability of the text, summed over its spellings. `sums` gets that of each prefix.
    fn forward(&self, probabilities: &[f64], sums: &mut Vec<f64>) -> f64 {
        sums.clear();
        sums.push(1.0);
        sums.resize(self.length + 1, 0.0);
        for edge in &self.edges {
            sums[usize::from(edge.end)] +=
                sums[usize::from(edge.start)] * probabilities[edge.candidate as usize];
        }
        sums[self.length]
    }
}
