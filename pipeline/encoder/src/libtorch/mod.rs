//! What tch does not offer: the crate's calls to C and C++.

mod cuda;
mod environment;
mod fused_adamw;
mod fused_linear;
mod integer_linear;
mod memory;
mod threads;

pub use cuda::{Gpu, find_gpu};
pub use fused_adamw::FusedAdamW;
pub use fused_linear::fused_linear;
pub use integer_linear::IntegerLinear;
pub use memory::keep_freed_memory;
pub use threads::set_threads;
