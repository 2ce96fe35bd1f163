//! Small inputs whose scores can be worked out on paper.

use ontobert_metrics::{
    Separation, UnitVectors, adjusted_rand_index, clustering, discrimination_gap, k_means,
    nearest_neighbour_accuracy, normalised_mutual_information, separation,
};

const EAST: [f32; 2] = [1.0, 0.0];
const NORTH: [f32; 2] = [0.0, 1.0];
const WEST: [f32; 2] = [-1.0, 0.0];

fn vectors(rows: &[[f32; 2]]) -> UnitVectors {
    UnitVectors::new(2, rows.concat())
}

#[track_caller]
fn assert_no_scores(mentions: &UnitVectors, concepts: &[u32]) {
    assert_eq!(nearest_neighbour_accuracy(mentions, concepts), None);
    assert_eq!(clustering(mentions, concepts, 50, 120, 0), None);
    assert_eq!(discrimination_gap(mentions, concepts, &vectors(&[EAST, NORTH])), None);
    assert_eq!(separation(mentions, concepts), None);
}

#[test]
fn no_mentions_give_no_scores() {
    assert_no_scores(&vectors(&[]), &[]);
}

#[test]
fn a_diverged_model_gets_no_scores() {
    for value in [f32::NAN, f32::INFINITY] {
        let mentions = vectors(&[EAST, EAST, EAST, NORTH, NORTH, [value, 1.0]]);
        assert_no_scores(&mentions, &[0, 0, 0, 1, 1, 1]);
        assert_eq!(discrimination_gap(&vectors(&[EAST]), &[0], &mentions), None);
    }
}

#[test]
fn concepts_that_occur_once_cannot_be_retrieved_or_clustered() {
    let mentions = vectors(&[EAST, NORTH, WEST]);
    assert_eq!(nearest_neighbour_accuracy(&mentions, &[0, 1, 2]), None);
    assert_eq!(clustering(&mentions, &[0, 1, 2], 50, 120, 0), None);
}

#[test]
fn one_concept_has_nothing_to_differ_from() {
    let mentions = vectors(&[EAST, NORTH, WEST]);
    assert_eq!(clustering(&mentions, &[0; 3], 50, 120, 0), None);
    assert_eq!(discrimination_gap(&mentions, &[0; 3], &vectors(&[EAST])), None);
    assert_eq!(separation(&mentions, &[0; 3]), None);
}

#[test]
fn a_lone_mention_is_not_scored_but_can_be_a_wrong_neighbour() {
    let mentions = vectors(&[EAST, [1.0, 1.0], [0.9, 1.0]]);
    assert_eq!(nearest_neighbour_accuracy(&mentions, &[0, 0, 1]), Some(0.5));
}

#[test]
fn a_neighbour_may_lie_at_a_negative_cosine() {
    assert_eq!(nearest_neighbour_accuracy(&vectors(&[EAST, WEST]), &[4, 4]), Some(1.0));
}

#[test]
fn the_first_of_equal_neighbours_counts() {
    let mut concepts = [1; 200];
    concepts[..2].fill(0);
    assert_eq!(nearest_neighbour_accuracy(&vectors(&[[0.3, 0.7]; 200]), &concepts), Some(0.01));
}

#[test]
fn a_row_of_zeros_has_cosine_zero() {
    let mentions = vectors(&[EAST, EAST, [0.0, 0.0], NORTH, NORTH, NORTH]);
    let expected = Separation { intra: 4.0 / 6.0, inter: 0.0 };
    assert_eq!(separation(&mentions, &[0, 0, 0, 1, 1, 1]), Some(expected));
}

#[test]
fn clusters_are_lowered_to_the_number_of_concepts() {
    let found = clustering(&vectors(&[EAST, NORTH, EAST, NORTH]), &[8, 3, 8, 3], 50, 120, 0);
    assert_eq!(found.map(|found| (found.clusters, found.nmi, found.ari)), Some((2, 1.0, 1.0)));
}

#[test]
fn a_collapsed_model_clusters_no_better_than_chance() {
    for point in [EAST, [0.3, 0.7]] {
        let found = clustering(&vectors(&[point; 6]), &[0, 0, 1, 1, 2, 2], 50, 120, 0).unwrap();
        assert_eq!((found.nmi, found.ari), (0.0, 0.0));
    }
}

#[test]
fn k_means_needs_a_cluster_and_a_vector_for_each() {
    assert_eq!(k_means(&vectors(&[EAST, NORTH]), 0, 0), None);
    assert_eq!(k_means(&vectors(&[EAST, NORTH]), 3, 0), None);
}

#[test]
fn equal_trivial_partitions_agree_fully() {
    for (first, second) in [([0, 0, 0], [5, 5, 5]), ([0, 1, 2], [2, 0, 1])] {
        assert_eq!(normalised_mutual_information(&first, &second), 1.0);
        assert_eq!(adjusted_rand_index(&first, &second), 1.0);
    }
}

#[test]
#[should_panic(expected = "each mention needs one concept")]
fn a_missing_concept_is_refused() {
    separation(&vectors(&[EAST, NORTH]), &[0]);
}
