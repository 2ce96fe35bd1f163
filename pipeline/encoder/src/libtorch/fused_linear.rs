//! A linear layer and its activation in one call to oneDNN. For f32 libtorch would take MKL, which
//! does not use AVX-512 on AMD's processors.

use std::ffi::c_char;

use tch::{Device, Kind, Tensor};
use torch_sys::C_tensor;

use crate::config::Activation;

unsafe extern "C" {
    fn ontobert_fused_linear(
        output: *mut C_tensor,
        input: *const C_tensor,
        weight: *const C_tensor,
        bias: *const C_tensor,
        activation: *const c_char,
        algorithm: *const c_char,
    ) -> *const c_char;
}

/// `None` unless this is f32 on a CPU, outside autograd, and oneDNN is there and takes it.
pub fn fused_linear(
    [input, weight, bias]: [&Tensor; 3],
    activation: Option<Activation>,
) -> Option<Tensor> {
    let is_tracked = [input, weight, bias].iter().any(|tensor| tensor.requires_grad());
    if is_tracked || input.device() != Device::Cpu || input.kind() != Kind::Float {
        return None;
    }
    let (activation, algorithm) = match activation {
        None => (c"none", c""),
        Some(Activation::Gelu) => (c"gelu", c"none"),
        Some(Activation::GeluNew) => (c"gelu", c"tanh"),
        Some(Activation::Relu) => (c"relu", c""),
    };
    let mut output = Tensor::new();
    // SAFETY: each pointer is to an `at::Tensor` or a C string that outlives the call, and the
    // binding catches exceptions.
    let failure = unsafe {
        ontobert_fused_linear(
            output.as_mut_ptr(),
            input.as_ptr(),
            weight.as_ptr(),
            bias.as_ptr(),
            activation.as_ptr(),
            algorithm.as_ptr(),
        )
    };
    failure.is_null().then_some(output)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_equals_the_two_separate_steps() {
        let [input, weight, bias] = [&[9, 20][..], &[30, 20], &[30]]
            .map(|shape| Tensor::randn(shape, (Kind::Float, Device::Cpu)));
        let plain = input.linear(&weight, Some(&bias));
        for (activation, expected) in [
            (Some(Activation::Gelu), plain.gelu("none")),
            (Some(Activation::GeluNew), plain.gelu("tanh")),
            (Some(Activation::Relu), plain.relu()),
            (None, plain),
        ] {
            let fused = fused_linear([&input, &weight, &bias], activation).unwrap();
            assert!(fused.allclose(&expected, 1e-5, 1e-5, false), "{activation:?}");
        }
    }
}
