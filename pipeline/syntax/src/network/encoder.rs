//! Gives words their context: residual blocks that each look one word to either side.
//!
//! A block is a convolution of width 3. Winograd's F(4, 3) computes it for a group of four words
//! from six matrix products, where the direct way takes twelve.

use std::array;
use std::ops::Range;

use anyhow::{Result, ensure};
use rmpv::Value;

use super::maxout::{LayerNorm, MaxoutWeights, maximum_of_pieces};
use crate::model::Layers;
use ontobert_math::{Kernels, Lanes, Matrix, Strided, lanes_for};

const GROUP: usize = 4;
const PRODUCTS: usize = 6;

/// How the weights for the left, middle and right word combine into those of each product.
const WEIGHT_TRANSFORM: [[f64; 3]; PRODUCTS] = [
    [1.0 / 4.0, 0.0, 0.0],
    [-1.0 / 6.0, -1.0 / 6.0, -1.0 / 6.0],
    [-1.0 / 6.0, 1.0 / 6.0, -1.0 / 6.0],
    [1.0 / 24.0, 1.0 / 12.0, 1.0 / 6.0],
    [1.0 / 24.0, -1.0 / 12.0, 1.0 / 6.0],
    [0.0, 0.0, 1.0],
];

/// The product that every output takes exactly once, and that can therefore carry the bias.
const BIASED_PRODUCT: usize = 1;

#[inline(always)]
fn transform_inputs([a, b, c, d, e, f]: [Lanes; PRODUCTS]) -> [Lanes; PRODUCTS] {
    let (two, four) = (Lanes::splat(2.0), Lanes::splat(4.0));
    let (even, odd) = (e - four * c, d - four * b);
    let (wide_even, wide_odd) = (e - c, two * (d - b));
    [
        four * (a - c) + wide_even,
        even + odd,
        even - odd,
        wide_even + wide_odd,
        wide_even - wide_odd,
        four * (b - d) + (f - d),
    ]
}

#[inline(always)]
fn transform_products([a, b, c, d, e, f]: [Lanes; PRODUCTS]) -> [Lanes; GROUP] {
    let (even, odd, wide_even, wide_odd) = (b + c, b - c, d + e, d - e);
    [
        a + even + wide_even,
        odd + Lanes::splat(2.0) * wide_odd,
        even + Lanes::splat(4.0) * wide_even,
        odd + Lanes::splat(8.0) * wide_odd + f,
    ]
}

pub struct Encoder {
    kernels: Kernels,
    lanes: usize,
    blocks: Vec<Block>,
}

struct Block {
    products: [Matrix; PRODUCTS],
    norm: LayerNorm,
}

#[derive(Default)]
pub struct EncoderBuffers {
    /// The first row of each group.
    groups: Vec<usize>,
    /// `[groups, PRODUCTS, width]`
    inputs: Vec<Lanes>,
    /// `[groups, PRODUCTS, pieces, width]`
    products: Vec<Lanes>,
    /// `[GROUP, pieces, width]`
    pieces: Vec<Lanes>,
    /// `[width]`
    update: Vec<Lanes>,
}

impl Encoder {
    pub fn new(kernels: Kernels, layers: &Layers, width: usize) -> Result<Self> {
        let mut blocks = Vec::new();
        // Block 0 belongs to the embedding.
        for (window, block) in layers.named("expand_window").zip(1..) {
            let size = window.setting("window_size", Value::as_u64)?;
            ensure!(size == 1, "the encoder's window_size is {size}; only 1 is supported");
            let weights = MaxoutWeights::new(layers, block, width, 3 * width)?;
            let products = array::from_fn(|product| {
                let weight = |output, input| {
                    let taps = WEIGHT_TRANSFORM[product].iter().zip(0..).map(|(factor, tap)| {
                        factor * f64::from(weights.weight(output, tap * width + input))
                    });
                    taps.sum::<f64>() as f32
                };
                let bias = |o| if product == BIASED_PRODUCT { weights.bias(o) } else { 0.0 };
                Matrix::new(kernels, [weights.outputs(), width], weight, bias)
            });
            blocks.push(Block { products, norm: LayerNorm::new(layers, block, width)? });
        }
        ensure!(
            layers.named("maxout").count() == blocks.len() + 1,
            "the encoder's layers do not pair up"
        );
        Ok(Self { kernels, lanes: lanes_for(width), blocks })
    }

    pub fn lanes(&self) -> usize {
        self.lanes
    }

    /// How many words to either side a word's result depends on.
    pub fn reach(&self) -> usize {
        self.blocks.len()
    }

    /// The rows to set aside for a passage: its words, their context, and the rest of a last group.
    pub fn rows_for(&self, words: usize) -> usize {
        words + 2 * self.reach() + GROUP - 1
    }

    /// Encodes passages in place. On entry the rows from a passage's start hold the context before
    /// it, its words and the context after it, with zeros outside the document. Each block drops a
    /// row at both ends, so that on return the passage's own rows hold its words.
    ///
    /// No group spans two passages, so not even rounding carries from one to another.
    pub fn encode(
        &self,
        passages: &[Range<usize>],
        rows: &mut [Lanes],
        buffers: &mut EncoderBuffers,
    ) {
        for (block, blocks_left) in self.blocks.iter().zip((0..self.reach()).rev()) {
            buffers.groups.clear();
            for passage in passages {
                buffers
                    .groups
                    .extend((passage.start..passage.end + 2 * blocks_left).step_by(GROUP));
            }
            self.kernels.run(
                #[inline(always)]
                || block.apply(self.lanes, rows, buffers),
            );
        }
    }
}

impl Block {
    #[inline(always)]
    fn apply(&self, lanes: usize, rows: &mut [Lanes], buffers: &mut EncoderBuffers) {
        let EncoderBuffers { groups, inputs, products, pieces, update } = buffers;
        let outputs = self.products[0].output_lanes();
        let inputs = at_least(inputs, groups.len() * PRODUCTS * lanes);
        let products = at_least(products, groups.len() * PRODUCTS * outputs);
        let (pieces, update) = (at_least(pieces, GROUP * outputs), at_least(update, lanes));

        for (&first, inputs) in groups.iter().zip(inputs.chunks_mut(PRODUCTS * lanes)) {
            for lane in 0..lanes {
                let column = read_column(&rows[first * lanes + lane..], lanes);
                write_column(transform_inputs(column), &mut inputs[lane..], lanes);
            }
        }
        for (product, matrix) in self.products.iter().enumerate() {
            matrix.apply_strided(
                groups.len(),
                Strided { rows: &inputs[product * lanes..], stride: PRODUCTS * lanes },
                Strided { rows: &mut products[product * outputs..], stride: PRODUCTS * outputs },
            );
        }
        for (&first, products) in groups.iter().zip(products.chunks(PRODUCTS * outputs)) {
            for lane in 0..outputs {
                let column = read_column(&products[lane..], outputs);
                write_column(transform_products(column), &mut pieces[lane..], outputs);
            }
            for (pieces, row) in pieces.chunks(outputs).zip(first..) {
                maximum_of_pieces(pieces, update);
                self.norm.apply(update);
                // The middle word of this row's window lies one row further.
                let (target, middle) = rows[row * lanes..][..2 * lanes].split_at_mut(lanes);
                for lane in 0..lanes {
                    target[lane] = middle[lane] + update[lane];
                }
            }
        }
    }
}

/// The start of a buffer that only grows, and so is never cleared again.
fn at_least(buffer: &mut Vec<Lanes>, length: usize) -> &mut [Lanes] {
    buffer.resize(length.max(buffer.len()), Lanes::ZERO);
    &mut buffer[..length]
}

#[inline(always)]
fn read_column(rows: &[Lanes], stride: usize) -> [Lanes; PRODUCTS] {
    let mut column = [Lanes::ZERO; PRODUCTS];
    for (row, value) in column.iter_mut().enumerate() {
        *value = rows[row * stride];
    }
    column
}

#[inline(always)]
fn write_column<const ROWS: usize>(column: [Lanes; ROWS], rows: &mut [Lanes], stride: usize) {
    for (row, &value) in column.iter().enumerate() {
        rows[row * stride] = value;
    }
}
