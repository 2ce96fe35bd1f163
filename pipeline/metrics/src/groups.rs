//! Mentions by concept.

use std::collections::BTreeMap;

/// The rows of each concept, in order of first appearance, so that no score depends on how the
/// caller numbers its concepts.
pub(crate) fn rows_by_concept(concepts: &[u32]) -> Vec<Vec<usize>> {
    let mut groups = BTreeMap::<u32, Vec<usize>>::new();
    for (row, &concept) in concepts.iter().enumerate() {
        groups.entry(concept).or_default().push(row);
    }
    let mut groups: Vec<_> = groups.into_values().collect();
    groups.sort_by_key(|rows| rows[0]);
    groups
}
