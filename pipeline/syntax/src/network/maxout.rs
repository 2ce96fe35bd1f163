//! Maxout followed by layer normalisation: the block that embedding and encoder are made of.

use anyhow::Result;

use crate::model::{Layers, Tensor};
use ontobert_math::{LANES, Lanes, lanes_for, padded};

/// The weights of a block. They are read with the outputs of each piece side by side, and padded,
/// so that the maximum runs over whole [`Lanes`].
pub struct MaxoutWeights {
    /// `[width, pieces, inputs]`
    weights: Tensor<3>,
    /// `[width, pieces]`
    bias: Tensor<2>,
}

impl MaxoutWeights {
    pub fn new(layers: &Layers, block: usize, width: usize, inputs: usize) -> Result<Self> {
        let layer = layers.nth("maxout", block)?;
        let weights = layer.tensor("W", [Some(width), None, Some(inputs)])?;
        let bias = layer.tensor("b", [Some(width), Some(weights.shape[1])])?;
        Ok(Self { weights, bias })
    }

    pub fn outputs(&self) -> usize {
        let [width, pieces] = self.bias.shape;
        pieces * lanes_for(width) * LANES
    }

    pub fn weight(&self, output: usize, input: usize) -> f32 {
        unit_and_piece(output, self.bias.shape[0])
            .map_or(0.0, |[unit, piece]| self.weights.at([unit, piece, input]))
    }

    pub fn bias(&self, output: usize) -> f32 {
        unit_and_piece(output, self.bias.shape[0]).map_or(0.0, |index| self.bias.at(index))
    }
}

/// Splits a position among padded rows of `width` into column and row; `None` in the padding.
pub fn unit_and_piece(position: usize, width: usize) -> Option<[usize; 2]> {
    let stride = lanes_for(width) * LANES;
    (position % stride < width).then_some([position % stride, position / stride])
}

/// Writes the maximum over `pieces`, which are each as long as `row`.
#[inline(always)]
pub fn maximum_of_pieces(pieces: &[Lanes], row: &mut [Lanes]) {
    for lane in 0..row.len() {
        let mut highest = pieces[lane];
        let mut other = lane + row.len();
        while other < pieces.len() {
            highest = highest.max(pieces[other]);
            other += row.len();
        }
        row[lane] = highest;
    }
}

pub struct LayerNorm {
    width: f32,
    /// One for each unit and zero for the padding.
    mask: Vec<Lanes>,
    gain: Vec<Lanes>,
    bias: Vec<Lanes>,
}

impl LayerNorm {
    pub fn new(layers: &Layers, block: usize, width: usize) -> Result<Self> {
        let layer = layers.nth("layernorm", block)?;
        Ok(Self {
            width: width as f32,
            gain: padded(&layer.tensor("G", [Some(width)])?.values, width),
            bias: padded(&layer.tensor("b", [Some(width)])?.values, width),
            mask: padded(&vec![1.0; width], width),
        })
    }

    #[inline(always)]
    pub fn apply(&self, row: &mut [Lanes]) {
        const EPSILON: f32 = 1e-8;
        let mut sum = Lanes::ZERO;
        for &values in row.iter() {
            sum = sum + values;
        }
        let mean = Lanes::splat(sum.sum() / self.width);
        let mut squares = Lanes::ZERO;
        for (values, &mask) in row.iter_mut().zip(&self.mask) {
            *values = (*values - mean) * mask;
            squares = squares + *values * *values;
        }
        let scale = Lanes::splat((squares.sum() / self.width + EPSILON).sqrt().recip());
        for ((values, &gain), &bias) in row.iter_mut().zip(&self.gain).zip(&self.bias) {
            *values = *values * scale * gain + bias;
        }
    }
}
