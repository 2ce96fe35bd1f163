//! Keeps the latest version of each component. Only that one says whether it is active.

use std::cmp::Reverse;
use std::hash::{BuildHasher, Hash};

use foldhash::quality::RandomState;
use rayon::prelude::*;

use super::components::Component;
use super::rows::{Blocks, Row};

/// The latest row of each id, if that row is `wanted`.
pub fn latest<C: Component>(
    mut blocks: Blocks<C>,
    wanted: impl Fn(&Row<C>) -> bool + Sync,
) -> Blocks<C> {
    // In Snapshots few ids repeat, and only the rows of those that may are sorted.
    let repeats = Repeats::of(&blocks);
    let take_rivals = |rows: &mut Vec<Row<C>>| {
        let taken = rows.extract_if(.., |row| !wanted(row) | repeats.may_include(row.id));
        Vec::from_iter(taken.filter(|row| repeats.may_include(row.id)))
    };
    let mut rivals = joined(blocks.par_iter_mut().map(take_rivals).collect());
    // Ties go by content, so that the order of releases never matters.
    rivals.par_sort_unstable_by(|one, other| {
        let key = |row: &Row<C>| (row.id, Reverse((row.time, row.active)));
        key(one).cmp(&key(other)).then_with(|| one.component.cmp(&other.component))
    });
    rivals.dedup_by_key(|row| row.id);
    rivals.retain(wanted);
    blocks.push(rivals);
    blocks
}

pub fn joined<C: Component>(blocks: Blocks<C>) -> Vec<Row<C>> {
    let mut rows = Vec::with_capacity(blocks.iter().map(Vec::len).sum());
    blocks.into_iter().for_each(|block| rows.extend(block));
    rows
}

/// Knows every id that occurs twice, and mistakes a few others for such.
struct Repeats {
    hasher: RandomState,
    /// An id stands for three bits of one word.
    twice: Vec<u64>,
}

impl Repeats {
    fn of<C: Component>(blocks: &Blocks<C>) -> Self {
        let words = (blocks.iter().map(Vec::len).sum::<usize>() / 8).next_power_of_two();
        let mut repeats = Self { hasher: RandomState::default(), twice: vec![0; words] };
        let mut once = vec![0; words];
        for row in blocks.iter().flatten() {
            let (word, bits) = repeats.bits_of(row.id);
            if once[word] & bits == bits {
                repeats.twice[word] |= bits;
            }
            once[word] |= bits;
        }
        repeats
    }

    fn may_include(&self, id: impl Hash) -> bool {
        let (word, bits) = self.bits_of(id);
        self.twice[word] & bits == bits
    }

    fn bits_of(&self, id: impl Hash) -> (usize, u64) {
        let hash = self.hasher.hash_one(id);
        let bits = [58, 52, 46].iter().fold(0, |bits, shift| bits | 1 << (hash >> shift & 63));
        (hash as usize & (self.twice.len() - 1), bits)
    }
}
