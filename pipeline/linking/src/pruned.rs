//! The IS-A graph without directions, and without the pieces that no path between chosen concepts
//! enters.

use crate::IsAGraph;

/// Nodes are sorted by degree within runs of this length. The loop over a node's neighbours is then
/// predictable, and those neighbours stay near it in memory.
const RUN: usize = 1024;

pub(crate) struct Pruned {
    /// The node of each chosen concept.
    pub chosen: Vec<u32>,
    /// Where each node's neighbours start in `neighbours`.
    starts: Vec<u32>,
    neighbours: Vec<u32>,
}

impl Pruned {
    pub fn new(graph: &IsAGraph, chosen: &[u32]) -> Self {
        let adjacent = graph.undirected();
        let mut order = needed(&adjacent, chosen);
        for run in order.chunks_mut(RUN) {
            run.sort_by_key(|&concept| adjacent[concept].len());
        }
        let mut nodes = vec![None; adjacent.len()];
        order.iter().zip(0_u32..).for_each(|(&concept, node)| nodes[concept] = Some(node));
        let node = |&concept: &u32| nodes[concept as usize];

        let (mut starts, mut neighbours) = (vec![0], Vec::new());
        for concept in order {
            neighbours.extend(adjacent[concept].iter().filter_map(node));
            starts.push(neighbours.len() as u32);
        }
        Self { chosen: chosen.iter().filter_map(node).collect(), starts, neighbours }
    }

    pub fn nodes(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn neighbours(&self, node: u32) -> &[u32] {
        let node = node as usize;
        &self.neighbours[self.starts[node] as usize..self.starts[node + 1] as usize]
    }
}

/// A concept on the path of a depth-first search.
struct Visit<'a> {
    /// In the order of the search.
    place: usize,
    untried: std::slice::Iter<'a, u32>,
    /// The earliest place that an edge leads to from here or below.
    earliest: usize,
    /// Whether a chosen concept lies here or below.
    holds_chosen: bool,
}

/// The concepts in depth-first order, less the pieces that hold no chosen one and hang from the
/// rest by a single concept: dead ends, and whole hierarchies such as SNOMED's organisms.
///
/// This is Hopcroft and Tarjan's search for cut vertices.
fn needed(adjacent: &[Vec<u32>], chosen: &[u32]) -> Vec<usize> {
    let mut is_chosen = vec![false; adjacent.len()];
    chosen.iter().for_each(|&concept| is_chosen[concept as usize] = true);
    let (mut order, mut places) = (Vec::new(), vec![None; adjacent.len()]);
    let (mut path, mut starts) = (Vec::<Visit>::new(), chosen.iter());
    loop {
        let untried = path.last_mut().map_or(&mut starts, |visit| &mut visit.untried);
        let Some(concept) = untried.next().map(|&concept| concept as usize) else {
            let Some(done) = path.pop() else { return order };
            let Some(above) = path.last_mut() else { continue };
            if !done.holds_chosen && done.earliest >= above.place {
                // Only `above` has other edges into this piece, whose places all come after its own.
                order.truncate(done.place);
            }
            above.earliest = above.earliest.min(done.earliest);
            above.holds_chosen |= done.holds_chosen;
            continue;
        };
        if let Some(place) = places[concept] {
            if let Some(visit) = path.last_mut() {
                visit.earliest = visit.earliest.min(place);
            }
        } else {
            let (place, untried) = (order.len(), adjacent[concept].iter());
            path.push(Visit { place, untried, earliest: place, holds_chosen: is_chosen[concept] });
            places[concept] = Some(place);
            order.push(concept);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_piece_goes_if_it_hangs_by_one_concept_and_holds_no_chosen_one() {
        // Two ways lead from 0 to 2. The ring 4, 5, 6 hangs from 1, and the chain 7, 8 from 0.
        let ways = [(0, 1), (1, 2), (0, 3), (3, 2)];
        let pieces = [(4, 1), (5, 4), (6, 5), (6, 1), (7, 0), (8, 7), (9, 10)];
        let adjacent = IsAGraph::new(11, ways.into_iter().chain(pieces)).undirected();
        let left = |chosen: &[u32]| {
            let mut concepts = needed(&adjacent, chosen);
            concepts.sort_unstable();
            concepts
        };
        assert_eq!(left(&[0, 2]), [0, 1, 2, 3]);
        assert_eq!(left(&[0, 5, 9]), [0, 1, 2, 3, 4, 5, 6, 9]);
        assert_eq!(left(&[8, 0]), [0, 7, 8]);
    }
}
