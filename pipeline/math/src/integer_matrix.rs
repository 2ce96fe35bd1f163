//! An affine layer that multiplies in 16 bits.
//!
//! Inputs and weights are cut into stretches of 128, each scaled to fill the range by itself. That
//! errs about a twentieth as much as bf16, and an outsized input blurs only its own stretch.

use bytemuck::{Zeroable, cast};

use crate::integers::{IntegerWork, Integers, Steps};
use crate::kernels::Kernels;
use crate::lanes::{LANES, Lanes, dot, floats, floats_mut};

const STRETCH: usize = 128;
/// The product of two stretches of this length cannot overflow 32 bits.
const LONGEST: f32 = 46_000.0;
/// Outputs are padded to a multiple of the widest block.
const BLOCK_PANELS: usize = 4;

/// A row's result depends neither on the rows beside it nor on the instruction set.
pub struct IntegerMatrix {
    kernels: Kernels,
    inputs: usize,
    outputs: usize,
    /// `[panels, stretches]`
    weights: Vec<PanelStretch>,
    bias: Vec<Lanes>,
}

/// A stretch of the weights of 16 outputs.
#[derive(Clone)]
struct PanelStretch {
    steps: [Steps; STRETCH / 2],
    scales: Lanes,
}

/// Stands for `scale` times `pairs`.
#[derive(Clone)]
struct Stretch {
    pairs: [[i16; 2]; STRETCH / 2],
    scale: f32,
}

impl IntegerMatrix {
    /// `weights` has a row for each of the outputs in `bias`.
    pub fn new(kernels: Kernels, weights: &[f32], bias: &[f32]) -> Self {
        let (outputs, inputs) = (bias.len(), weights.len() / bias.len());
        let panels = outputs.div_ceil(LANES).next_multiple_of(BLOCK_PANELS);
        let stretches = inputs.div_ceil(STRETCH);
        let empty = PanelStretch { steps: [Steps::zeroed(); _], scales: Lanes::ZERO };
        let mut packed = vec![empty; panels * stretches];
        for (output, row) in weights.chunks(inputs).enumerate() {
            let (panel, lane) = (&mut packed[output / LANES * stretches..], output % LANES);
            for (place, values) in panel.iter_mut().zip(row.chunks(STRETCH)) {
                let mut stretch = Stretch::ZERO;
                stretch.set(values);
                let Stretch { pairs, scale } = stretch;
                place
                    .steps
                    .iter_mut()
                    .zip(pairs)
                    .for_each(|(steps, pair)| steps.0[lane] = cast(pair));
                floats_mut(std::slice::from_mut(&mut place.scales))[lane] = scale;
            }
        }
        let mut padded_bias = vec![Lanes::ZERO; panels];
        floats_mut(&mut padded_bias)[..outputs].copy_from_slice(bias);
        Self { kernels, inputs, outputs, weights: packed, bias: padded_bias }
    }

    pub fn outputs(&self) -> usize {
        self.outputs
    }

    /// Writes a row of `output` for each row of `input`. A value that is not finite makes its row's
    /// results so too.
    pub fn apply(&self, input: &[f32], output: &mut [f32]) {
        assert_eq!(input.len() * self.outputs, output.len() * self.inputs);
        self.kernels.with_integers(Product { matrix: self, input, output });
    }
}

impl Stretch {
    const ZERO: Self = Self { pairs: [[0; 2]; _], scale: 0.0 };

    /// Up to 128 values.
    #[inline(always)]
    fn set(&mut self, values: &[f32]) {
        // Added to a small float, this leaves the nearest whole number in its last bits.
        const ROUNDER: f32 = 12_582_912.0;
        let padded: [f32; STRETCH];
        let values: &[f32; STRETCH] = match values.try_into() {
            Ok(whole) => whole,
            Err(_) => {
                padded = std::array::from_fn(|at| values.get(at).copied().unwrap_or(0.0));
                &padded
            }
        };
        let largest = values.iter().fold(0, |bits, value| value.abs().to_bits().max(bits));
        let by_length = dot(values, values).sqrt() * (1.0 / LONGEST);
        let by_largest = f32::from_bits(largest) * (1.0 / f32::from(i16::MAX));
        // Not `max`, which would lose a NaN.
        self.scale = 1e-30 + if by_length < by_largest { by_largest } else { by_length };
        let factor = 1.0 / self.scale;
        for (whole, value) in self.pairs.as_flattened_mut().iter_mut().zip(values) {
            *whole = (value * factor + ROUNDER).to_bits() as i16;
        }
    }
}

struct Product<'a> {
    matrix: &'a IntegerMatrix,
    input: &'a [f32],
    output: &'a mut [f32],
}

impl IntegerWork for Product<'_> {
    fn run<I: Integers, const ROWS: usize, const PANELS: usize>(self, integers: I) {
        let IntegerMatrix { inputs, outputs, ref weights, ref bias, .. } = *self.matrix;
        let stretches = inputs.div_ceil(STRETCH);
        // `[groups of rows, stretches]`
        let mut rounded = Vec::with_capacity(self.input.len().div_ceil(ROWS * inputs) * stretches);
        for group in self.input.chunks(ROWS * inputs) {
            let first = rounded.len();
            rounded.resize(first + stretches, [Stretch::ZERO; ROWS]);
            integers.run(
                #[inline(always)]
                || {
                    for (r, row) in group.chunks(inputs).enumerate() {
                        for (place, values) in rounded[first..].iter_mut().zip(row.chunks(STRETCH))
                        {
                            place[r].set(values);
                        }
                    }
                },
            );
        }
        // Some panels stay in the cache while all rows pass.
        let blocks = weights.chunks(PANELS * stretches).zip(bias.as_chunks::<PANELS>().0);
        for (first, (weights, bias)) in (0..outputs).step_by(PANELS * LANES).zip(blocks) {
            let groups = rounded.chunks(stretches).zip(self.output.chunks_mut(ROWS * outputs));
            for (rows, output) in groups {
                integers.run(
                    #[inline(always)]
                    || {
                        let results = block(integers, rows, weights, bias);
                        for (row, results) in output.chunks_mut(outputs).zip(&results) {
                            copy_what_fits(results, &mut row[first..]);
                        }
                    },
                );
            }
        }
    }
}

#[inline(always)]
fn block<I: Integers, const ROWS: usize, const PANELS: usize>(
    integers: I,
    rows: &[[Stretch; ROWS]],
    weights: &[PanelStretch],
    bias: &[Lanes; PANELS],
) -> [[Lanes; PANELS]; ROWS] {
    let mut results = [*bias; ROWS];
    for (stretch, inputs) in rows.iter().enumerate() {
        let panels: [_; PANELS] = std::array::from_fn(|p| &weights[p * rows.len() + stretch]);
        let mut sums = [[[0; LANES]; PANELS]; ROWS];
        for step in 0..STRETCH / 2 {
            for r in 0..ROWS {
                for p in 0..PANELS {
                    sums[r][p] = integers.add_pairs(
                        sums[r][p],
                        panels[p].steps[step],
                        inputs[r].pairs[step],
                    );
                }
            }
        }
        for r in 0..ROWS {
            for p in 0..PANELS {
                let products = Lanes::from_whole(sums[r][p]) * panels[p].scales;
                results[r][p] = results[r][p].add_product::<true>(inputs[r].scale, products);
            }
        }
    }
    results
}

#[inline(always)]
fn copy_what_fits<const PANELS: usize>(results: &[Lanes; PANELS], row: &mut [f32]) {
    let (whole, rest) = row.as_chunks_mut::<LANES>();
    whole.iter_mut().zip(results).for_each(|(place, &lanes)| *place = cast(lanes));
    if let Some(last) = results.get(whole.len()) {
        rest.copy_from_slice(&floats(std::slice::from_ref(last))[..rest.len()]);
    }
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};

    use super::*;

    fn apply(weights: &[f32], bias: &[f32], input: &[f32]) -> Vec<f32> {
        let with = |kernels| {
            let mut output = vec![0.0; input.len() * bias.len() * bias.len() / weights.len()];
            IntegerMatrix::new(kernels, weights, bias).apply(input, &mut output);
            output
        };
        let all: Vec<_> = Kernels::available().into_iter().map(with).collect();
        let same = |(a, b): (&f32, &f32)| a == b || a.is_nan() && b.is_nan();
        assert!(all.iter().all(|other| other.iter().zip(&all[0]).all(same)));
        all[0].clone()
    }

    #[test]
    fn every_kernel_is_close_to_the_plain_sum_at_every_remainder() {
        let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(1);
        let mut values = |count| Vec::from_iter((0..count).map(|_| random.random_range(-1.0..1.0)));
        for [outputs, inputs] in [[1, 1], [17, 40], [64, 128], [150, 389]] {
            for count in 0..14 {
                let [weights, bias, input] =
                    [outputs * inputs, outputs, count * inputs].map(&mut values);
                let results = apply(&weights, &bias, &input);
                for (row, results) in input.chunks(inputs).zip(results.chunks(outputs)) {
                    for ((weights, bias), result) in weights.chunks(inputs).zip(&bias).zip(results)
                    {
                        let sum = bias + row.iter().zip(weights).map(|(a, b)| a * b).sum::<f32>();
                        assert!((sum - result).abs() < 2e-4 * (inputs as f32).sqrt());
                    }
                }
            }
        }
    }

    #[test]
    fn the_largest_sums_do_not_overflow_and_a_nan_is_not_hidden() {
        let mut lone = [0.0; 256];
        lone[3] = -7.0;
        let input = [[2.0; 256], lone, [0.0; 256], [f32::NAN; 256]].concat();
        let results = apply(&[[-3.0; 256], lone].concat(), &[0.0, 1.0], &input);
        for (result, expected) in results.iter().zip([-1536.0, -13.0, 21.0, 50.0, 0.0, 1.0]) {
            assert!((result - expected).abs() <= 3e-4 * f32::abs(expected), "{result} {expected}");
        }
        assert!(results[6].is_nan() && results[7].is_nan());
    }
}
