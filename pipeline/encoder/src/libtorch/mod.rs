//! What tch does not offer: the crate's calls to C and C++.

mod cuda;
mod fused_adamw;
mod memory;

pub use cuda::{Gpu, find_gpu};
pub use fused_adamw::FusedAdamW;
pub use memory::keep_freed_memory;
