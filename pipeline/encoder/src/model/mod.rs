//! The transformer. It computes what transformers' does, and differs in how:
//!
//! - several sentences share a row, each with its own positions, and attend only to themselves;
//! - query, key and value are one product;
//! - the last layer, after its attention, runs only on the tokens that are asked for;
//! - in training on a CPU, attention and its gradient are worked out a sentence at a time;
//! - the MLM head runs on masked tokens only, a slice of the vocabulary at a time.
//!
//! Matrix products run in the `Compute`'s precision; the residual stream and norms stay in f32.
//! A module holds only the ids of its parameters, whose values lie together in [`Parameters`].

mod bert;
mod dropout;
mod host_attention;
mod layers;
mod layout;
mod mlm_head;
mod parameters;
mod task_head;

pub use bert::{Bert, Pass};
pub use dropout::{Dropout, Rates};
pub use layers::row_lengths;
pub use layout::{Group, Layout};
pub use mlm_head::MlmHead;
pub use parameters::{Frozen, Gradients, Parameters};
pub use task_head::TaskHead;
