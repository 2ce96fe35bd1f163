//! Entity linking: is a mention nearer to its own concept's term than to the others?

use crate::UnitVectors;
use crate::vectors::dot;

/// The mean over mentions of the cosine to their concept's term, less the mean cosine to the other
/// terms. The paper draws one other term at random; this is the expected value of that.
///
/// `concepts` holds rows of `terms`. `None` without mentions, or with fewer than two terms.
///
/// # Panics
/// If the widths differ, or a concept is not a row of `terms`.
pub fn discrimination_gap(
    mentions: &UnitVectors,
    concepts: &[u32],
    terms: &UnitVectors,
) -> Option<f64> {
    mentions.assert_one_concept_each(concepts);
    assert_eq!(mentions.width(), terms.width(), "mentions and terms need the same width");
    if mentions.is_empty() || terms.len() < 2 || !mentions.is_finite() || !terms.is_finite() {
        return None;
    }
    let all_terms = terms.sum(0..terms.len());
    let gaps = mentions.rows().zip(concepts).map(|(mention, &concept)| {
        let own = dot(mention, terms.row(concept as usize));
        own - (dot(mention, &all_terms) - own) / (terms.len() - 1) as f64
    });
    Some(gaps.sum::<f64>() / mentions.len() as f64)
}
