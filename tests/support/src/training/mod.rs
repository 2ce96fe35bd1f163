//! What it takes to time training beside its peers, for the benchmark and for `gpu-check`.
//!
//! It uses no type of the encoder: with libtorch loaded, the benchmark would raise the peak memory
//! of every process that it starts.

mod peer;
mod shape;
mod workload;

pub use peer::{LoggedStep, PeerReport, Steps, peer_arguments};
pub use shape::Shape;
pub use workload::{PAPER, Span, Workload};
