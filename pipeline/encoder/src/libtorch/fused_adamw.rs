//! libtorch's fused AdamW, which makes one pass over memory on CPU and on CUDA.

use std::ffi::{CStr, c_char};

use anyhow::{Result, bail};
use tch::Tensor;
use torch_sys::C_tensor;

unsafe extern "C" {
    fn ontobert_fused_adamw(
        weights: *const C_tensor,
        gradient: *const C_tensor,
        mean: *const C_tensor,
        variance: *const C_tensor,
        step: *const C_tensor,
        divisor: *const C_tensor,
        skip: *const C_tensor,
        learning_rate: f64,
        beta1: f64,
        beta2: f64,
        weight_decay: f64,
        epsilon: f64,
    ) -> *const c_char;
}

/// One update. The tensors are f32 scalars on the device, so that nothing waits for their values.
pub struct FusedAdamW<'a> {
    /// The number of this update, from 1.
    pub step: &'a Tensor,
    /// The gradient is divided by this.
    pub divisor: &'a Tensor,
    /// Where this is 1, nothing is updated.
    pub skip: &'a Tensor,
    pub learning_rate: f64,
    pub betas: (f64, f64),
    pub weight_decay: f64,
    pub epsilon: f64,
}

impl FusedAdamW<'_> {
    /// Updates, in place, the weights and the running mean and variance of their gradient.
    pub fn apply(&self, [weights, gradient, mean, variance]: [&Tensor; 4]) -> Result<()> {
        let alike = |other: &&Tensor| other.is_contiguous() && other.numel() == weights.numel();
        assert!([weights, gradient, mean, variance].iter().all(alike));
        // SAFETY: each pointer is to an `at::Tensor` that outlives the call, the four buffers are
        // contiguous and equally long, and the binding catches exceptions.
        let message = unsafe {
            ontobert_fused_adamw(
                weights.as_ptr(),
                gradient.as_ptr(),
                mean.as_ptr(),
                variance.as_ptr(),
                self.step.as_ptr(),
                self.divisor.as_ptr(),
                self.skip.as_ptr(),
                self.learning_rate,
                self.betas.0,
                self.betas.1,
                self.weight_decay,
                self.epsilon,
            )
        };
        if !message.is_null() {
            // SAFETY: the binding returned a C string that lives until this thread's next call.
            let message = unsafe { CStr::from_ptr(message) }.to_string_lossy();
            bail!("libtorch's AdamW failed: {}", message.lines().next().unwrap_or_default());
        }
        Ok(())
    }
}
