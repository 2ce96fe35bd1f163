//! What tch does not offer: the crate's calls to C and C++.

mod cuda;
mod environment;
mod fused_adamw;
mod fused_linear;
mod host_values;
mod integer_linear;
mod memory;
mod threads;
mod with_gradient;

pub use cuda::{Gpu, find_gpu};
pub use fused_adamw::FusedAdamW;
pub use fused_linear::fused_linear;
pub use host_values::{Bf16, Float, values, values_mut};
pub use integer_linear::IntegerLinear;
pub use memory::keep_freed_memory;
pub use threads::{on_each_thread, set_threads};
pub use with_gradient::with_gradient;
