//! From sentences to concepts: span rules, the term index and the IS-A graph.
//! Nothing here knows of files or models.

mod distances;
mod graph;
mod normalise;
mod overlaps;
mod span_rules;
mod term_index;

pub use distances::DistanceMatrix;
pub use graph::IsAGraph;
pub use normalise::normalise;
pub use overlaps::collapse_overlaps;
pub use span_rules::{SpanRules, Spans};
pub use term_index::{Lookup, TermIndex};
