//! Dropout. libtorch draws a CPU mask one element at a time, so on a CPU the mask is drawn here.

use rand::Rng;
use rand_chacha::ChaCha8Rng;
use tch::Tensor;

use crate::compute::Compute;
use crate::config::Config;
use crate::random::{self, Purpose};

#[derive(Clone, Copy)]
pub struct Rates {
    pub hidden: f64,
    pub attention: f64,
}

impl Rates {
    /// The model's own, unless one `rate` is to stand for both.
    pub fn of(Config { architecture, .. }: &Config, rate: Option<f64>) -> Self {
        Self {
            hidden: rate.unwrap_or(architecture.hidden_dropout_prob),
            attention: rate.unwrap_or(architecture.attention_probs_dropout_prob),
        }
    }
}

pub enum Dropout {
    Off,
    /// Masks are drawn on the host.
    Host(Rates, Box<ChaCha8Rng>),
    /// Masks are drawn inside the GPU's kernels.
    Device(Rates),
}

impl Dropout {
    /// The masks depend only on `seed` and `step`.
    pub fn for_step(rates: Rates, compute: Compute, seed: u64, step: u64) -> Self {
        let mut generator = random::generator(seed, Purpose::Dropout, step);
        if compute.device.is_cuda() {
            tch::manual_seed(generator.random());
            Self::Device(rates)
        } else {
            Self::Host(rates, Box::new(generator))
        }
    }

    pub fn hidden(&mut self, input: Tensor) -> Tensor {
        match self {
            Self::Host(rates, generator) if rates.hidden > 0.0 => {
                drop_on_host(&input, rates.hidden, generator)
            }
            Self::Device(rates) => input.dropout(rates.hidden, true),
            _ => input,
        }
    }

    /// The share of attention's weights that are dropped.
    pub fn attention_rate(&self) -> f64 {
        match self {
            Self::Off => 0.0,
            Self::Host(rates, _) | Self::Device(rates) => rates.attention,
        }
    }

    /// For one layer's attention masks, if they are drawn on the host.
    pub fn host_seed(&mut self) -> Option<u32> {
        let Self::Host(_, generator) = self else { return None };
        Some(generator.random())
    }
}

fn drop_on_host(input: &Tensor, rate: f64, generator: &mut ChaCha8Rng) -> Tensor {
    const LEVELS: f64 = 65_536.0;
    let threshold = (rate * LEVELS).round() as u16;
    let mut draws = vec![0_u16; input.numel()];
    generator.fill(draws.as_mut_slice());
    let kept: Vec<u8> = draws.iter().map(|&draw| u8::from(draw >= threshold)).collect();
    let kept = Tensor::from_slice(&kept).to_kind(input.kind()).view_as(input);
    // The scale is kept out of the mask, where bf16 would round it.
    let mut output = input * kept;
    output *= LEVELS / (LEVELS - f64::from(threshold));
    output
}

#[cfg(test)]
mod tests {
    use tch::{Device, Kind};

    use super::*;

    fn on_host(hidden: f64, attention: f64, step: u64) -> Dropout {
        let compute = Compute { device: Device::Cpu, kind: Kind::Float };
        Dropout::for_step(Rates { hidden, attention }, compute, 7, step)
    }

    #[test]
    fn dropout_zeroes_its_share_keeps_the_mean_and_differs_by_step() {
        let ones = || Tensor::ones([1000, 1000], (Kind::Float, Device::Cpu));
        let output = on_host(0.1, 0.0, 0).hidden(ones());
        assert!((output.eq(0).mean(Kind::Double).double_value(&[]) - 0.1).abs() < 0.002);
        assert!((output.mean(Kind::Double).double_value(&[]) - 1.0).abs() < 0.002);
        assert!(output.equal(&on_host(0.1, 0.0, 0).hidden(ones())));
        assert!(!output.equal(&on_host(0.1, 0.0, 1).hidden(ones())));
    }
}
