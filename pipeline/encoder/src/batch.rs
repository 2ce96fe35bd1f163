//! Packs sentences into full rows, so that next to no work goes to padding.

use std::ops::Range;

use anyhow::{Result, ensure};
use ontobert_schemas::TokenIndex;
use tch::Tensor;

use crate::compute::Compute;

/// Row lengths are multiples of this, which the attention kernels want.
const ROW_ALIGNMENT: usize = 8;
/// How many row lengths are tried for a batch, from the shortest that holds its longest sentence.
const ROW_LENGTHS_TRIED: usize = 8;
/// Roughly the row length at which attention costs as much as the rest of a layer.
const ATTENTION_PARITY: f64 = 512.0;

/// Rows of sentences, flattened to `rows × row_length` slots.
pub struct Batch {
    pub row_length: usize,
    pub token_ids: Vec<i64>,
    /// Counts from 0 in each sentence.
    pub positions: Vec<i64>,
    /// The sentence in each slot, or -1 for padding. A token attends to those with its own number.
    pub owners: Vec<i64>,
    pub sentences: Vec<Placement>,
}

pub struct Placement {
    /// An index into the sentences that were packed.
    pub sentence: usize,
    pub first_slot: usize,
    pub length: usize,
}

/// The most tokens in a pass with gradient: those `asked` for, or for 0 what suits the device.
pub fn micro_batch_tokens(asked: usize, compute: Compute) -> usize {
    if asked == 0 { compute.tile_sizes().batch_tokens } else { asked }
}

/// Packs sentences, none of them empty, into batches of at most `batch_tokens` slots (or one row).
pub fn pack<'a>(sentences: &'a [&[u32]], batch_tokens: usize) -> impl Iterator<Item = Batch> + 'a {
    let longest = sentences.iter().map(|sentence| sentence.len()).max().unwrap_or(0);
    let mut by_length = vec![Vec::new(); longest + 1];
    for (index, sentence) in sentences.iter().enumerate().rev() {
        by_length[sentence.len()].push(index);
    }
    std::iter::from_fn(move || {
        let plan = Plan::cheapest(&by_length, batch_tokens)?;
        let mut batch = Batch::empty(plan.rows.len(), plan.row_length);
        for (row, lengths) in plan.rows.iter().enumerate() {
            let mut first_slot = row * plan.row_length;
            for &length in lengths {
                let sentence = by_length[length].pop().expect("the plan counted it");
                batch.place(Placement { sentence, first_slot, length }, sentences[sentence]);
                first_slot += length;
            }
        }
        Some(batch)
    })
}

/// The same for passes with a gradient. On a CPU their attention takes a sentence at a time, so a
/// batch is one long row, and sentences that would fill short rows badly need no padding.
pub fn pack_for_training(
    sentences: &[&[u32]],
    batch_tokens: usize,
    compute: Compute,
) -> Vec<Batch> {
    if compute.device.is_cuda() {
        return pack(sentences, batch_tokens).collect();
    }
    let (mut batches, mut next) = (Vec::new(), 0);
    while next < sentences.len() {
        let (first, mut slots) = (next, 0);
        while next < sentences.len()
            && (next == first || slots + sentences[next].len() <= batch_tokens)
        {
            slots += sentences[next].len();
            next += 1;
        }
        let (mut batch, mut first_slot) = (Batch::empty(1, slots), 0);
        for (sentence, token_ids) in (first..).zip(&sentences[first..next]) {
            batch.place(Placement { sentence, first_slot, length: token_ids.len() }, token_ids);
            first_slot += token_ids.len();
        }
        batches.push(batch);
    }
    batches
}

impl Batch {
    fn empty(rows: usize, row_length: usize) -> Self {
        let slots = rows * row_length;
        Self {
            row_length,
            token_ids: vec![0; slots],
            positions: vec![0; slots],
            owners: vec![-1; slots],
            sentences: Vec::new(),
        }
    }

    fn place(&mut self, placement: Placement, token_ids: &[u32]) {
        for (position, &id) in token_ids.iter().enumerate() {
            let slot = placement.first_slot + position;
            self.token_ids[slot] = id.into();
            self.positions[slot] = position as i64;
            self.owners[slot] = placement.sentence as i64;
        }
        self.sentences.push(placement);
    }
}

/// The lengths of the sentences in each row of a batch.
struct Plan {
    row_length: usize,
    rows: Vec<Vec<usize>>,
}

impl Plan {
    /// Short rows make attention cheap and long ones fill better, so several lengths are tried.
    fn cheapest(by_length: &[Vec<usize>], batch_tokens: usize) -> Option<Self> {
        let longest = by_length.iter().rposition(|sentences| !sentences.is_empty())?;
        let shortest_row = longest.next_multiple_of(ROW_ALIGNMENT);
        (0..ROW_LENGTHS_TRIED)
            .map(|step| shortest_row + step * ROW_ALIGNMENT)
            .filter(|&row_length| row_length <= batch_tokens.max(shortest_row))
            .map(|row_length| Self::fill(&by_length[..=longest], row_length, batch_tokens))
            .min_by(|a, b| a.cost_per_token().total_cmp(&b.cost_per_token()))
    }

    /// Fills each row with the longest sentence that still fits, again and again.
    fn fill(by_length: &[Vec<usize>], row_length: usize, batch_tokens: usize) -> Self {
        let mut left: Vec<usize> = by_length.iter().map(Vec::len).collect();
        let mut fill_row = || {
            let (mut row, mut room) = (Vec::new(), row_length);
            while let Some(length) = left.iter().take(room + 1).rposition(|&count| count > 0) {
                left[length] -= 1;
                room -= length;
                row.push(length);
            }
            (!row.is_empty()).then_some(row)
        };
        let rows = (0..(batch_tokens / row_length).max(1)).map_while(|_| fill_row()).collect();
        Self { row_length, rows }
    }

    fn cost_per_token(&self) -> f64 {
        let slots = (self.rows.len() * self.row_length) as f64;
        let tokens = self.rows.iter().flatten().sum::<usize>() as f64;
        slots / tokens * (1.0 + self.row_length as f64 / ATTENTION_PARITY)
    }
}

/// Ranges of a batch's slots, whose hidden states are to be averaged.
#[derive(Default)]
pub struct SlotRanges {
    /// The slots of all ranges in turn.
    pub slots: Vec<i64>,
    range_of_slot: Vec<i64>,
    lengths: Vec<f32>,
}

impl SlotRanges {
    pub fn push(&mut self, placement: &Placement, tokens: Range<usize>) {
        self.slots.extend(tokens.clone().map(|token| (placement.first_slot + token) as i64));
        self.range_of_slot.resize(self.slots.len(), self.lengths.len() as i64);
        self.lengths.push(tokens.len() as f32);
    }

    // states: [slots, hidden] → [ranges, hidden]
    pub fn means(&self, states: &Tensor, compute: Compute) -> Tensor {
        let zeros = compute.zeros(&[self.lengths.len() as i64, states.size()[1]]);
        let sums = zeros.index_add(0, &compute.upload(&self.range_of_slot), states);
        sums / compute.upload(&self.lengths).unsqueeze(1)
    }
}

/// A span's tokens as plain indexes. Fails unless they are some of the window's.
pub fn span_range(tokens: &Range<TokenIndex>, window: &[u32]) -> Result<Range<usize>> {
    let range = tokens.start.index()..tokens.end.index();
    ensure!(
        !range.is_empty() && range.end <= window.len(),
        "tokens {range:?} are no span of a window of {}. Tokenize the text again.",
        window.len()
    );
    Ok(range)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_sentence_is_packed_once_with_little_padding() {
        let owned: Vec<Vec<u32>> =
            (1..=500).map(|id| vec![id; 5 + (id as usize * 37) % 70]).collect();
        let sentences: Vec<&[u32]> = owned.iter().map(Vec::as_slice).collect();
        let (mut seen, mut slots) = (Vec::new(), 0);
        for batch in pack(&sentences, 1024) {
            assert!(batch.token_ids.len() <= 1024);
            slots += batch.token_ids.len();
            for &Placement { sentence, first_slot, length } in &batch.sentences {
                assert_eq!(length, sentences[sentence].len());
                assert!(first_slot % batch.row_length + length <= batch.row_length);
                assert_eq!(
                    batch.token_ids[first_slot..][..length],
                    vec![sentence as i64 + 1; length]
                );
                seen.push(sentence);
            }
        }
        seen.sort_unstable();
        assert_eq!(seen, (0..500).collect::<Vec<_>>());
        assert!((slots as f64) < 1.04 * owned.concat().len() as f64, "{slots} slots");
    }
}
