//! Lets a linear layer that multiplies in 16 bits work on tensors.

use ontobert_math::{IntegerMatrix, Kernels};
use tch::{Device, Kind, Tensor};

use crate::compute::download;

pub struct IntegerLinear(IntegerMatrix);

impl IntegerLinear {
    pub fn new(weight: &Tensor, bias: &Tensor) -> Self {
        Self(IntegerMatrix::new(Kernels::best(), &download(weight), &download(bias)))
    }

    /// On the calling thread alone, and outside autograd.
    // input: [tokens, inputs] → [tokens, outputs], both f32 on the CPU
    pub fn forward(&self, input: &Tensor) -> Tensor {
        let (input, options) = (input.contiguous(), (Kind::Float, Device::Cpu));
        assert!((input.kind(), input.device()) == options && !input.requires_grad());
        let output = Tensor::empty([input.size()[0], self.0.outputs() as i64], options);
        if output.numel() > 0 {
            // SAFETY: both tensors are contiguous f32 on the host, are not empty, and outlive the
            // call. Nothing else has the new one, and it is only written.
            unsafe {
                self.0.apply(
                    std::slice::from_raw_parts(input.data_ptr().cast(), input.numel()),
                    std::slice::from_raw_parts_mut(output.data_ptr().cast(), output.numel()),
                );
            }
        }
        output
    }
}
