//! Builds dependency trees by the moves of an arc-eager parser.

mod moves;
mod state;
mod tree;

pub use moves::Moves;
