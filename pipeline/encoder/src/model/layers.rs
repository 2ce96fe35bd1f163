//! The small parts that the encoder and its heads are made of.

use tch::Tensor;

use super::layout::{Layout, ParameterId, Role};
use super::parameters::Parameters;
use crate::config::{Activation, Architecture};

pub struct Linear {
    weight: ParameterId,
    bias: ParameterId,
}

impl Linear {
    /// One product for all the `layers` named, which have the same input and shape.
    pub fn declare(layout: &mut Layout, layers: &[String], inputs: i64, outputs: i64) -> Self {
        let names = |leaf| layers.iter().map(|layer| format!("{layer}.{leaf}")).collect();
        Self {
            weight: layout.declare(names("weight"), &[outputs, inputs], Role::Matrix),
            bias: layout.declare(names("bias"), &[outputs], Role::Bias),
        }
    }

    // input: [tokens, inputs] → [tokens, outputs], in the precision of matrix products
    pub fn forward(&self, parameters: &Parameters, input: &Tensor) -> Tensor {
        let input = input.to_kind(parameters.compute().kind);
        input.linear(&parameters[self.weight], Some(&parameters[self.bias]))
    }
}

pub struct LayerNorm {
    scale: ParameterId,
    shift: ParameterId,
    width: i64,
    epsilon: f64,
}

impl LayerNorm {
    pub fn declare(layout: &mut Layout, layer: &str, architecture: &Architecture) -> Self {
        let width = architecture.hidden_size;
        Self {
            scale: layout.declare(vec![format!("{layer}.weight")], &[width], Role::NormScale),
            shift: layout.declare(vec![format!("{layer}.bias")], &[width], Role::NormShift),
            width,
            epsilon: architecture.layer_norm_eps,
        }
    }

    // input: [tokens, hidden] in f32
    pub fn forward(&self, parameters: &Parameters, input: &Tensor) -> Tensor {
        let (scale, shift) = (&parameters[self.scale], &parameters[self.shift]);
        input.layer_norm([self.width], Some(scale), Some(shift), self.epsilon, false)
    }
}

pub fn activate(activation: Activation, input: &Tensor) -> Tensor {
    match activation {
        Activation::Gelu => input.gelu("none"),
        Activation::GeluNew => input.gelu("tanh"),
        Activation::Relu => input.relu(),
    }
}

/// What to divide rows by, so that their products are cosines: `[rows, 1]`, and never 0.
pub fn row_lengths(rows: &Tensor) -> Tensor {
    rows.norm_scalaropt_dim(2, [1], true).clamp_min(1e-12)
}
