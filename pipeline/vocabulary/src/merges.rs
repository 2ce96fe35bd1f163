//! Byte-pair encoding: the most frequent pair of neighbouring tokens becomes a token, again and
//! again. Every token of several characters, in any kind of vocabulary, is made here.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use foldhash::{HashMap, HashSet};

use crate::counts::{Tally, Words};

/// Two indexes of tokens.
pub type Pair = (u32, u32);

pub struct Merged {
    /// The alphabet, then the results of merges, in order.
    pub tokens: Vec<String>,
    pub merges: Vec<Pair>,
}

#[derive(Default)]
struct PairCount {
    weight: u64,
    /// The words that have the pair, or once had it.
    words: Vec<u32>,
}

struct Trainer<'a> {
    words: &'a Words,
    /// Each word's tokens so far.
    spellings: Vec<Vec<u32>>,
    pairs: HashMap<Pair, PairCount>,
    /// Weights as they were when the pairs were queued. Of equal pairs, that of the oldest tokens
    /// comes first.
    queue: BinaryHeap<(u64, Reverse<Pair>)>,
}

/// Merges until there are `size` tokens, or no pair occurs in enough groups. `spell` gives a word
/// as indexes into the alphabet, or `None` to leave it out.
pub fn learn(
    words: &Words,
    alphabet: Vec<String>,
    size: usize,
    spell: impl Fn(&str) -> Option<Vec<u32>>,
) -> Merged {
    let spellings = words.list.iter().map(|word| spell(&word.text).unwrap_or_default()).collect();
    let mut trainer = Trainer::new(words, spellings);
    let mut indexes: HashMap<String, u32> = alphabet.iter().cloned().zip(0..).collect();
    let (mut tokens, mut merges, mut seen) = (alphabet, Vec::new(), HashSet::default());
    while tokens.len() < size
        && let Some(pair) = trainer.next_pair()
    {
        let token = [pair.0, pair.1].map(|index| tokens[index as usize].as_str()).concat();
        // Two pairs can spell the same token.
        let index = *indexes.entry(token).or_insert_with_key(|token| {
            tokens.push(token.clone());
            tokens.len() as u32 - 1
        });
        if seen.insert(pair) {
            merges.push(pair);
        }
        trainer.merge(pair, index);
    }
    Merged { tokens, merges }
}

impl PairCount {
    fn add(&mut self, word: u32, weight: u64) {
        self.weight += weight;
        if self.words.last() != Some(&word) {
            self.words.push(word);
        }
    }
}

impl<'a> Trainer<'a> {
    fn new(words: &'a Words, spellings: Vec<Vec<u32>>) -> Self {
        let mut pairs = HashMap::<Pair, PairCount>::default();
        for ((index, word), spelling) in (0..).zip(&words.list).zip(&spellings) {
            pairs_of(spelling).for_each(|p| pairs.entry(p).or_default().add(index, word.weight()));
        }
        let queue = pairs.iter().map(|(&pair, count)| (count.weight, Reverse(pair))).collect();
        Self { words, spellings, pairs, queue }
    }

    /// The most frequent pair that occurs in enough groups.
    fn next_pair(&mut self) -> Option<Pair> {
        loop {
            let (queued, Reverse(pair)) = self.queue.pop()?;
            let Some(count) = self.pairs.get(&pair).filter(|count| count.weight > 0) else {
                continue;
            };
            if count.weight != queued {
                self.queue.push((count.weight, Reverse(pair)));
            } else if self.is_widespread(pair, count) {
                return Some(pair);
            }
        }
    }

    /// Exact, since a word either is widespread itself or lists all its groups.
    fn is_widespread(&self, pair: Pair, count: &PairCount) -> bool {
        let mut tally = Tally::default();
        let words = count.words.iter().map(|&word| word as usize);
        words.filter(|&word| pairs_of(&self.spellings[word]).any(|p| p == pair)).any(|word| {
            tally.add(&self.words.list[word].tally, self.words.min_groups);
            tally.is_widespread()
        })
    }

    fn merge(&mut self, pair: Pair, merged: u32) {
        let mut grown = Vec::new();
        for word in self.pairs.remove(&pair).unwrap_or_default().words {
            let weight = self.words.list[word as usize].weight();
            let spelling = &mut self.spellings[word as usize];
            let mut at = 0;
            while at + 1 < spelling.len() {
                if (spelling[at], spelling[at + 1]) == pair {
                    spelling[at] = merged;
                    spelling.remove(at + 1);
                    let before = spelling[..at].last().map(|&t| ((t, pair.0), (t, merged)));
                    let after = spelling.get(at + 1).map(|&t| ((pair.1, t), (merged, t)));
                    for (old, new) in before.into_iter().chain(after) {
                        self.pairs.entry(old).and_modify(|count| count.weight -= weight);
                        self.pairs.entry(new).or_default().add(word, weight);
                        grown.push(new);
                    }
                }
                at += 1;
            }
        }
        grown.sort_unstable();
        grown.dedup();
        self.queue.extend(grown.into_iter().map(|pair| (self.pairs[&pair].weight, Reverse(pair))));
    }
}

fn pairs_of(spelling: &[u32]) -> impl Iterator<Item = Pair> {
    spelling.windows(2).map(|pair| (pair[0], pair[1]))
}
