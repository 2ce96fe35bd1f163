//! AdamW with gradient clipping, on flat buffers, with PyTorch's defaults.

use std::ops::Range;

use anyhow::Result;
use tch::{Kind, Tensor};

use super::TrainSettings;
use crate::libtorch::FusedAdamW;
use crate::model::{Gradients, Group, Parameters};

const BETAS: (f64, f64) = (0.9, 0.999);
const EPSILON: f64 = 1e-8;
/// What `torch.nn.utils.clip_grad_norm_` adds to the norm.
const CLIP_EPSILON: f64 = 1e-6;

pub struct AdamW {
    /// The running mean and variance of the gradient, laid out as the weights are.
    pub mean: Tensor,
    pub variance: Tensor,
    clip_norm: f64,
    /// The buffers in pieces, each with its weight decay. A piece is updated, rounded and cleared
    /// while it is in the processor's cache, which matters with a vocabulary of 250,000.
    pieces: Vec<(Range<i64>, f64)>,
}

impl AdamW {
    pub fn new(parameters: &Parameters, settings: &TrainSettings) -> Self {
        let length = parameters.compute().tile_sizes().buffer_elements;
        let mut pieces = Vec::new();
        for (group, decay) in [(Group::Decayed, settings.weight_decay), (Group::Undecayed, 0.0)] {
            let extent = parameters.extent(group);
            let starts = extent.clone().step_by(length as usize);
            pieces.extend(starts.map(|start| (start..extent.end.min(start + length), decay)));
        }
        let [mean, variance] = [(); 2].map(|()| parameters.master.zeros_like());
        Self { mean, variance, clip_norm: settings.clip_norm, pieces }
    }

    /// Updates the weights, unless the gradient or one of the `losses` is not finite, and clears
    /// the gradient. Returns its norm before clipping. Every decision is made on the device.
    pub fn update(
        &mut self,
        parameters: &mut Parameters,
        gradients: &mut Gradients,
        losses: &Tensor,
        learning_rate: f64,
        step: u64,
    ) -> Result<Tensor> {
        let norm = self.norm(&gradients.buffer);
        let skip = (&norm + losses.sum(None)).isfinite().logical_not().to_kind(Kind::Float);
        let divisor = if self.clip_norm > 0.0 {
            ((&norm + CLIP_EPSILON) / self.clip_norm).clamp_min(1.0)
        } else {
            norm.ones_like()
        };
        let step = norm.full_like((step + 1) as f64);
        for (piece, weight_decay) in self.pieces.iter().cloned() {
            let [weights, mut gradient, mean, variance] =
                [&parameters.master, &gradients.buffer, &self.mean, &self.variance]
                    .map(|buffer| buffer.slice(0, piece.start, piece.end, 1));
            let update = FusedAdamW {
                step: &step,
                divisor: &divisor,
                skip: &skip,
                learning_rate,
                betas: BETAS,
                weight_decay,
                epsilon: EPSILON,
            };
            update.apply([&weights, &gradient, &mean, &variance])?;
            parameters.refresh(piece);
            let _ = gradient.zero_();
        }
        Ok(norm)
    }

    fn norm(&self, gradient: &Tensor) -> Tensor {
        let square = |(piece, _): &(Range<i64>, f64)| {
            let piece = gradient.slice(0, piece.start, piece.end, 1);
            piece.dot(&piece)
        };
        Tensor::stack(&self.pieces.iter().map(square).collect::<Vec<_>>(), 0).sum(None).sqrt()
    }
}
