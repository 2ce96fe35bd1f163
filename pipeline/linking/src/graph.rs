//! The IS-A graph, with concepts as numbers.

use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::Dfs;
use rayon::prelude::*;

pub struct IsAGraph {
    /// Edges run from parent to child.
    graph: DiGraph<(), ()>,
}

impl IsAGraph {
    /// `edges` are (child, parent), below `concepts`.
    pub fn new(concepts: usize, edges: impl IntoIterator<Item = (u32, u32)>) -> Self {
        let mut graph = DiGraph::with_capacity(concepts, 0);
        for _ in 0..concepts {
            graph.add_node(());
        }
        graph.extend_with_edges(edges.into_iter().map(|(child, parent)| (parent, child)));
        Self { graph }
    }

    fn concepts(&self) -> usize {
        self.graph.node_count()
    }

    /// For each concept, whether it is one of `roots` or descends from one.
    pub fn under(&self, roots: &[u32]) -> Vec<bool> {
        let mut under = vec![false; self.concepts()];
        let mut search = Dfs::empty(&self.graph);
        for &root in roots {
            search.move_to(root.into());
            while let Some(concept) = search.next(&self.graph) {
                under[concept.index()] = true;
            }
        }
        under
    }

    /// The parents and children of each concept: sorted, without repeats and without itself.
    pub(crate) fn undirected(&self) -> Vec<Vec<u32>> {
        let neighbours = |concept: usize| {
            let all =
                self.graph.neighbors_undirected(NodeIndex::new(concept)).map(NodeIndex::index);
            let mut others = Vec::from_iter(all.filter(|&n| n != concept).map(|n| n as u32));
            others.sort_unstable();
            others.dedup();
            others
        };
        (0..self.concepts()).into_par_iter().map(neighbours).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn descendants_include_the_root_and_survive_a_cycle() {
        let graph = IsAGraph::new(6, [(1, 0), (2, 1), (3, 2), (2, 3), (4, 0), (3, 4)]);
        assert_eq!(graph.under(&[1]), [false, true, true, true, false, false]);
    }
}
