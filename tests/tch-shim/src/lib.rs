//! rust-bert pins tch 0.17 but builds on 0.24, and one process can hold only one libtorch.

pub use current::*;
