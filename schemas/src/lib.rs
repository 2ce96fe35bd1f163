//! The names, versions and typed rows of the tables.

mod offsets;

pub use offsets::{CharMap, CharOffset, TokenIndex};
