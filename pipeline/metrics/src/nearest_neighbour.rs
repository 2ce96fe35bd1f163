//! Retrieval: does a mention's nearest neighbour share its concept?

use rayon::prelude::*;

use crate::UnitVectors;
use crate::groups::rows_by_concept;
use crate::products::Columns;

/// This many rows stay in the second-level cache while all columns pass.
const BLOCK_ROWS: usize = 64;

/// The share of mentions whose nearest other mention, by cosine, has the same concept.
///
/// Only mentions whose concept occurs at least twice are scored, but any can be a neighbour. Of
/// equally near neighbours the first counts. `None` if no concept occurs twice.
pub fn nearest_neighbour_accuracy(mentions: &UnitVectors, concepts: &[u32]) -> Option<f64> {
    mentions.assert_one_concept_each(concepts);
    let scored: Vec<usize> =
        rows_by_concept(concepts).into_iter().filter(|rows| rows.len() >= 2).flatten().collect();
    if scored.is_empty() || !mentions.is_finite() {
        return None;
    }
    let nearest = nearest_neighbours(mentions);
    let right = scored.iter().filter(|&&row| concepts[nearest[row].row] == concepts[row]).count();
    Some(right as f64 / scored.len() as f64)
}

#[derive(Clone, Copy)]
struct Neighbour {
    cosine: f32,
    row: usize,
}

impl Neighbour {
    const NONE: Self = Self { cosine: f32::NEG_INFINITY, row: usize::MAX };

    /// Ties go by row, so the order in which threads meet the candidates does not matter.
    fn keep_nearer(&mut self, other: Self) {
        if other.cosine > self.cosine || (other.cosine == self.cosine && other.row < self.row) {
            *self = other;
        }
    }
}

/// Takes each pair's cosine once, and offers it to both mentions.
fn nearest_neighbours(mentions: &UnitVectors) -> Vec<Neighbour> {
    let columns = Columns::new(mentions);
    let rows: Vec<&[f32]> = mentions.rows().collect();
    let none_yet = || vec![Neighbour::NONE; rows.len()];
    rows.par_chunks(BLOCK_ROWS)
        .enumerate()
        .map(|(block_index, block)| {
            let first = block_index * BLOCK_ROWS;
            let mut nearest = none_yet();
            columns.for_each_product(block, first, |row_in_block, column, cosine| {
                let row = first + row_in_block;
                if row < column {
                    nearest[row].keep_nearer(Neighbour { cosine, row: column });
                    nearest[column].keep_nearer(Neighbour { cosine, row });
                }
            });
            nearest
        })
        .reduce(none_yet, |mut nearest, others| {
            nearest.iter_mut().zip(others).for_each(|(nearest, other)| nearest.keep_nearer(other));
            nearest
        })
}
