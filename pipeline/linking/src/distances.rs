//! Shortest undirected paths between chosen concepts, by breadth-first searches that run side by
//! side in the bits of a cache line.

use std::ops::Range;

use anyhow::{Result, ensure};
use rayon::prelude::*;

use crate::IsAGraph;
use crate::pruned::Pruned;
use crate::searches::Searches;

pub struct DistanceMatrix {
    /// Side by side, they make up the matrix.
    strips: Vec<Strip>,
    concepts: usize,
    pub longest: u8,
    /// Ordered pairs with no path between them. They count as the longest distance found.
    pub pairs_without_path: usize,
}

/// The columns whose searches ran together. Each list has an item per row.
struct Strip {
    /// Bit 0 of the distances, then bit 1, and so on.
    planes: Vec<Vec<Searches>>,
    /// Empty where all have a path.
    without_path: Vec<Searches>,
    longest: u8,
}

impl DistanceMatrix {
    /// `chosen` holds no concept twice. `finished` is told of concepts as they are done.
    pub fn new(graph: &IsAGraph, chosen: &[u32], finished: impl Fn(usize) + Sync) -> Result<Self> {
        let (pruned, concepts) = (Pruned::new(graph, chosen), chosen.len());
        let search = |first: usize| {
            let sources = first..concepts.min(first + Searches::COUNT);
            Strip::search(&pruned, sources.clone()).inspect(|_| finished(sources.len()))
        };
        let firsts = (0..concepts).into_par_iter().step_by(Searches::COUNT);
        let strips = firsts.map(search).collect::<Result<Vec<_>>>()?;
        // At least 1, so that different concepts are never at distance 0.
        let longest = strips.iter().map(|strip| strip.longest).fold(1, u8::max);
        let without_path = strips.iter().flat_map(|strip| &strip.without_path);
        let pairs_without_path = without_path.map(|searches| searches.count()).sum();
        Ok(Self { strips, concepts, longest, pairs_without_path })
    }

    /// The distances from one chosen concept to each.
    pub fn row(&self, position: usize) -> Vec<u8> {
        let mut row = vec![0; self.strips.len() * Searches::COUNT];
        for (strip, distances) in self.strips.iter().zip(row.as_chunks_mut().0) {
            for (bit, plane) in strip.planes.iter().enumerate() {
                plane[position].add_to(distances, 1 << bit);
            }
            if let Some(searches) = strip.without_path.get(position) {
                searches.add_to(distances, self.longest);
            }
        }
        row.truncate(self.concepts);
        row
    }
}

impl Strip {
    fn search(graph: &Pruned, sources: Range<usize>) -> Result<Self> {
        // The searches that have reached each node by the last level, and by this one.
        let (mut before, mut everyone) = (vec![Searches::NONE; graph.nodes()], Searches::NONE);
        for (search, &node) in graph.chosen[sources].iter().enumerate() {
            before[node as usize] = Searches::only(search);
            everyone = everyone | Searches::only(search);
        }
        let mut after = before.clone();
        let mut open = Vec::from_iter(0..graph.nodes() as u32);
        let mut strip = Self { planes: Vec::new(), without_path: Vec::new(), longest: 0 };
        for level in 1.. {
            let mut moved = false;
            open.retain(|&node| {
                let own = before[node as usize];
                let is_open = own != everyone;
                let neighbours = if is_open { graph.neighbours(node) } else { &[] };
                let reached = neighbours.iter().fold(own, |all, &n| all | before[n as usize]);
                after[node as usize] = reached;
                moved |= reached != own;
                is_open
            });
            if !moved {
                break;
            }
            let arrived = |&node: &u32| after[node as usize].without(before[node as usize]);
            strip.record(level, graph.chosen.iter().map(arrived))?;
            std::mem::swap(&mut before, &mut after);
        }
        let missing = graph.chosen.iter().map(|&node| everyone.without(before[node as usize]));
        if missing.clone().any(|searches| searches != Searches::NONE) {
            strip.without_path = missing.collect();
        }
        Ok(strip)
    }

    /// Notes the searches that `arrived` at each row's concept after `level` edges.
    fn record(
        &mut self,
        level: usize,
        arrived: impl ExactSizeIterator<Item = Searches>,
    ) -> Result<()> {
        let rows = arrived.len();
        for (row, searches) in arrived.enumerate().filter(|(_, new)| *new != Searches::NONE) {
            ensure!(
                level < u8::MAX.into(),
                "two linked concepts are over 254 IS-A edges apart, which a byte cannot hold. \
                 Check the ontology's parents."
            );
            self.longest = level as u8;
            self.planes.resize_with(level.ilog2() as usize + 1, || vec![Searches::NONE; rows]);
            for (bit, plane) in self.planes.iter_mut().enumerate() {
                if level >> bit & 1 == 1 {
                    plane[row] = plane[row] | searches;
                }
            }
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
            let nodes = random.random_range(2..1200u32);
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
            assert_eq!(Vec::from_iter((0..chosen.len()).flat_map(|at| matrix.row(at))), expected);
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
