//! Separation: how much more alike are mentions of one concept than mentions of two?

use crate::UnitVectors;
use crate::groups::rows_by_concept;
use crate::vectors::dot;

const MIN_MENTIONS: usize = 3;

/// Mean cosines over pairs of mentions. Every pair weighs the same.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Separation {
    /// Over the pairs that share a concept.
    pub intra: f64,
    /// Over the pairs that do not.
    pub inter: f64,
}

impl Separation {
    /// The paper's figure. Read it beside its parts: centring the vectors brings `inter` near zero,
    /// where the ratio grows without bound and may change sign.
    pub fn ratio(&self) -> f64 {
        self.intra / self.inter
    }
}

/// Scores the concepts that have at least three mentions. `None` with fewer than two of those.
pub fn separation(mentions: &UnitVectors, concepts: &[u32]) -> Option<Separation> {
    mentions.assert_one_concept_each(concepts);
    let mut groups = rows_by_concept(concepts);
    groups.retain(|rows| rows.len() >= MIN_MENTIONS);
    if groups.len() < 2 || !mentions.is_finite() {
        return None;
    }
    let all_rows = groups.concat();
    let intra_sum: f64 = groups.iter().map(|rows| sum_of_cosines(mentions, rows)).sum();
    let intra_pairs: f64 = groups.iter().map(|rows| pair_count(rows)).sum();
    let inter_sum = sum_of_cosines(mentions, &all_rows) - intra_sum;
    let inter_pairs = pair_count(&all_rows) - intra_pairs;
    Some(Separation { intra: intra_sum / intra_pairs, inter: inter_sum / inter_pairs })
}

/// Over all pairs, in linear time: Σ_{i<j} xᵢ·xⱼ = (|Σ xᵢ|² − Σ |xᵢ|²) / 2.
fn sum_of_cosines(mentions: &UnitVectors, rows: &[usize]) -> f64 {
    let sum = mentions.sum(rows.iter().copied());
    let squares: f64 = rows.iter().map(|&row| dot(mentions.row(row), mentions.row(row))).sum();
    (dot(&sum, &sum) - squares) / 2.0
}

fn pair_count(rows: &[usize]) -> f64 {
    (rows.len() * (rows.len() - 1) / 2) as f64
}
