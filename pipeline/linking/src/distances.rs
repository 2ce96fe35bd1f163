//! Shortest undirected paths between chosen concepts, by breadth-first searches that run side by
//! side in the bits of a few words.

use anyhow::{Result, ensure};
use rayon::prelude::*;

use crate::IsAGraph;

const WORDS: usize = 4;
/// A bit for each of the searches that run together.
type Searches = [u64; WORDS];
const SEARCHES: usize = 64 * WORDS;
const NO_PATH: u8 = u8::MAX;

pub struct DistanceMatrix {
    /// A row of bytes for each chosen concept.
    pub distances: Vec<u8>,
    pub longest: u8,
    /// Ordered pairs with no path between them. They count as the longest distance found.
    pub pairs_without_path: usize,
}

impl DistanceMatrix {
    /// `chosen` holds no concept twice. `finished` is told of rows as they are done.
    pub fn new(graph: &IsAGraph, chosen: &[u32], finished: impl Fn(usize) + Sync) -> Result<Self> {
        let count = chosen.len();
        let pruned = Pruned::new(graph, chosen);
        let mut distances = vec![NO_PATH; count * count];
        let blocks = distances.par_chunks_mut((SEARCHES * count).max(1)).enumerate();
        blocks.try_for_each(|(block, rows)| {
            pruned.search(block * SEARCHES, count, rows).map(|()| finished(rows.len() / count))
        })?;

        let rows = || distances.par_chunks(count.max(1));
        let longest_in = |row: &[u8]| row.iter().map(|&d| if d == NO_PATH { 0 } else { d }).max();
        // At least 1, so that different concepts are never at distance 0.
        let longest = rows().filter_map(longest_in).max().unwrap_or(0).max(1);
        let pairs_without_path = rows().map(|r| r.iter().filter(|&&d| d == NO_PATH).count()).sum();
        if pairs_without_path > 0 {
            distances.par_iter_mut().for_each(|distance| *distance = longest.min(*distance));
        }
        Ok(Self { distances, longest, pairs_without_path })
    }
}

/// The graph without its dead ends, renumbered so that the chosen concepts come first.
struct Pruned {
    /// Where each node's neighbours start in `neighbours`.
    starts: Vec<usize>,
    neighbours: Vec<u32>,
}

impl Pruned {
    fn new(graph: &IsAGraph, chosen: &[u32]) -> Self {
        let all = 0..graph.concepts();
        let mut number = vec![None; all.len()];
        let mut order: Vec<_> = chosen.iter().map(|&concept| concept as usize).collect();
        order.iter().zip(0u32..).for_each(|(&concept, index)| number[concept] = Some(index));

        // An unchosen concept with one neighbour lies on no shortest path, and may expose another.
        let mut degrees: Vec<_> = all.clone().map(|c| graph.neighbours(c).count()).collect();
        let mut dead = vec![false; all.len()];
        let mut suspects: Vec<_> = all.clone().collect();
        while let Some(concept) = suspects.pop() {
            if !dead[concept] && degrees[concept] <= 1 && number[concept].is_none() {
                dead[concept] = true;
                for other in graph.neighbours(concept) {
                    degrees[other] -= 1;
                    suspects.push(other);
                }
            }
        }
        for concept in all {
            if !dead[concept] && number[concept].is_none() {
                number[concept] = Some(order.len() as u32);
                order.push(concept);
            }
        }

        let (mut starts, mut neighbours) = (vec![0], Vec::new());
        for concept in order {
            neighbours.extend(graph.neighbours(concept).filter_map(|other| number[other]));
            starts.push(neighbours.len());
        }
        Self { starts, neighbours }
    }

    /// Fills `rows`, each `count` wide, for the sources from `first` on.
    fn search(&self, first: usize, count: usize, rows: &mut [u8]) -> Result<()> {
        const NONE: Searches = [0; WORDS];
        let (nodes, sources) = (self.starts.len() - 1, rows.len() / count);
        let (mut frontier, mut everyone) = (vec![NONE; nodes], NONE);
        for source in 0..sources {
            frontier[first + source][source / 64] |= 1 << (source % 64);
            everyone[source / 64] |= 1 << (source % 64);
            rows[source * count + first + source] = 0;
        }
        let (mut seen, mut next) = (frontier.clone(), vec![NONE; nodes]);
        for level in 1usize.. {
            let mut moved = false;
            for node in 0..nodes {
                let mut arrived = NONE;
                if seen[node] != everyone {
                    for &other in &self.neighbours[self.starts[node]..self.starts[node + 1]] {
                        arrived = std::array::from_fn(|w| arrived[w] | frontier[other as usize][w]);
                    }
                    arrived = std::array::from_fn(|w| arrived[w] & !seen[node][w]);
                    seen[node] = std::array::from_fn(|w| seen[node][w] | arrived[w]);
                }
                next[node] = arrived;
                moved |= arrived != NONE;
                if node < count && arrived != NONE {
                    ensure!(
                        level < NO_PATH.into(),
                        "two linked concepts are over 254 IS-A edges apart, which a byte cannot \
                         hold. Check the ontology's parents."
                    );
                    for (word, mut bits) in arrived.into_iter().enumerate() {
                        while bits != 0 {
                            let source = 64 * word + bits.trailing_zeros() as usize;
                            rows[source * count + node] = level as u8;
                            bits &= bits - 1;
                        }
                    }
                }
            }
            if !moved {
                break;
            }
            std::mem::swap(&mut frontier, &mut next);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::collections::VecDeque;

    use rand::seq::SliceRandom;
    use rand::{Rng, SeedableRng};

    use super::*;

    fn plain_search(adjacent: &[Vec<u32>], source: u32) -> Vec<Option<u8>> {
        let mut distances = vec![None; adjacent.len()];
        let mut queue = VecDeque::from([(source, 0)]);
        while let Some((node, distance)) = queue.pop_front() {
            if distances[node as usize].is_none() {
                distances[node as usize] = Some(distance);
                queue.extend(adjacent[node as usize].iter().map(|&other| (other, distance + 1)));
            }
        }
        distances
    }

    #[test]
    fn distances_equal_a_plain_search_on_random_graphs() {
        let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(1);
        for _ in 0..40 {
            // From scattered pieces to well-connected graphs, with loops and doubled edges.
            let nodes = random.random_range(2..900u32);
            let edges: Vec<_> = (0..random.random_range(nodes / 2..2 * nodes))
                .map(|_| (random.random_range(0..nodes), random.random_range(0..nodes)))
                .collect();
            let mut chosen: Vec<_> = (0..nodes).collect();
            chosen.shuffle(&mut random);
            chosen.truncate(random.random_range(1..=nodes as usize));

            let mut adjacent = vec![Vec::new(); nodes as usize];
            for &(a, b) in &edges {
                adjacent[a as usize].push(b);
                adjacent[b as usize].push(a);
            }
            let mut found = Vec::new();
            for &source in &chosen {
                let all = plain_search(&adjacent, source);
                found.extend(chosen.iter().map(|&target| all[target as usize]));
            }
            let longest = found.iter().flatten().copied().max().unwrap().max(1);
            let expected: Vec<_> =
                found.iter().map(|distance| distance.unwrap_or(longest)).collect();

            let graph = IsAGraph::new(nodes as usize, edges);
            let matrix = DistanceMatrix::new(&graph, &chosen, |_| ()).unwrap();
            assert_eq!(matrix.distances, expected);
            assert_eq!(matrix.pairs_without_path, found.iter().filter(|d| d.is_none()).count());
        }
    }

    #[test]
    fn a_path_too_long_for_a_byte_is_refused() {
        let chain = IsAGraph::new(300, (1..300).map(|child| (child, child - 1)));
        assert_eq!(DistanceMatrix::new(&chain, &[0, 254], |_| ()).unwrap().longest, 254);
        assert!(DistanceMatrix::new(&chain, &[0, 255], |_| ()).is_err());
    }
}
