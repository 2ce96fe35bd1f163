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

#[cfg(test)]
mod tests {
    use std::collections::{BTreeMap, BTreeSet};

    use rand::{Rng, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;
    use crate::WordCounts;

    const MIN_GROUPS: usize = 4;

    fn alphabet() -> Vec<String> {
        ["a", "b", "c"].map(String::from).into()
    }

    fn spell(word: &str) -> Vec<u32> {
        word.bytes().map(|byte| u32::from(byte - b'a')).collect()
    }

    /// Counts all pairs, and all their groups, anew before each merge.
    fn learn_slowly(words: &Words, corpus: &[(u64, String)]) -> Vec<String> {
        let mut spellings: Vec<_> = words.list.iter().map(|word| spell(&word.text)).collect();
        let mut tokens = alphabet();
        loop {
            let mut pairs = BTreeMap::<Pair, (u64, BTreeSet<u64>)>::new();
            for (word, spelling) in words.list.iter().zip(&spellings) {
                for pair in pairs_of(spelling) {
                    let (weight, groups) = pairs.entry(pair).or_default();
                    *weight += word.weight();
                    groups.extend(corpus.iter().filter(|row| row.1 == word.text).map(|row| row.0));
                }
            }
            pairs.retain(|_, (_, groups)| groups.len() >= MIN_GROUPS);
            let best = pairs.into_iter().min_by_key(|(_, (weight, _))| Reverse(*weight));
            let Some(((left, right), _)) = best else { return tokens };
            let token = format!("{}{}", tokens[left as usize], tokens[right as usize]);
            let index = tokens.iter().position(|old| *old == token).unwrap_or_else(|| {
                tokens.push(token);
                tokens.len() - 1
            });
            for spelling in &mut spellings {
                while let Some(at) = spelling.windows(2).position(|pair| pair == [left, right]) {
                    spelling.splice(at..at + 2, [index as u32]);
                }
            }
        }
    }

    #[test]
    fn the_tokens_are_those_of_counting_anew_before_each_merge() {
        for seed in 0..10 {
            let mut generator = ChaCha8Rng::seed_from_u64(seed);
            let (mut corpus, mut counts) = (Vec::new(), WordCounts::new(MIN_GROUPS));
            for _ in 0..300 {
                let (group, length) = (generator.random_range(0..8), generator.random_range(1..9));
                let word: String = (0..length).map(|_| generator.random_range('a'..='c')).collect();
                let mut tally = Tally::default();
                tally.count(group, MIN_GROUPS);
                counts.add(&word, &tally);
                corpus.push((group, word));
            }
            let words = counts.into_words();
            let merged = learn(&words, alphabet(), usize::MAX, |word| Some(spell(word)));
            assert_eq!(merged.tokens, learn_slowly(&words, &corpus));
        }
    }
}
