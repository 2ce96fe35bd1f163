//! The arithmetic of attention, on rows of 32 floats.

use std::f32::consts::LN_2;

use bytemuck::{Pod, Zeroable};

use super::Head;
use crate::kernels::{InstructionSet, Kernels};

pub const WIDE: usize = 32;
/// The rows of a product come in multiples of this.
pub const STEP: usize = 8;

#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub struct Row(pub [f32; WIDE]);

// SAFETY: 32 floats fill two cache lines without padding, and zero bits are a float.
unsafe impl Zeroable for Row {}
// SAFETY: as above, and so is any other bit pattern.
unsafe impl Pod for Row {}

impl Row {
    pub const ZERO: Self = Self([0.0; WIDE]);

    #[inline(always)]
    pub fn combine(mut self, other: Self, operation: impl Fn(f32, f32) -> f32) -> Self {
        for lane in 0..WIDE {
            self.0[lane] = operation(self.0[lane], other.0[lane]);
        }
        self
    }
}

/// Stops the compiler from vectorising a loop across its rows, with gathers, instead of along them.
#[inline(always)]
fn keep_rows_apart() {
    std::hint::black_box(());
}

pub fn floats(rows: &[Row]) -> &[f32] {
    bytemuck::cast_slice(rows)
}

pub fn floats_mut(rows: &mut [Row]) -> &mut [f32] {
    bytemuck::cast_slice_mut(rows)
}

/// The left side of a product: a matrix whose rows, or if `TURNED` columns, lie `stride` apart.
#[derive(Clone, Copy)]
pub struct Scalars<'a, const TURNED: bool> {
    pub values: &'a [f32],
    pub stride: usize,
}

pub fn product<const TURNED: bool>(
    kernels: Kernels,
    left: Scalars<TURNED>,
    right: &[Row],
    output: &mut [Row],
) {
    blocks(
        kernels,
        left,
        right,
        output.len(),
        #[inline(always)]
        |row, sums| output[row] = sums,
    );
}

/// Hands the first `count` rows of `left · right` to `take`, each with its number.
pub fn blocks<const TURNED: bool>(
    kernels: Kernels,
    left: Scalars<TURNED>,
    right: &[Row],
    count: usize,
    take: impl FnMut(usize, Row),
) {
    // Each block shape fills the registers of its instruction set with sums.
    match kernels.0 {
        #[cfg(target_arch = "x86_64")]
        InstructionSet::Avx512 => blocks_of::<8, true, _>(kernels, left, right, count, take),
        #[cfg(target_arch = "x86_64")]
        InstructionSet::Avx2 => blocks_of::<2, true, _>(kernels, left, right, count, take),
        InstructionSet::Portable if cfg!(target_arch = "aarch64") => {
            blocks_of::<2, true, _>(kernels, left, right, count, take)
        }
        InstructionSet::Portable => blocks_of::<1, false, _>(kernels, left, right, count, take),
    }
}

fn blocks_of<const ROWS: usize, const FUSED: bool, const TURNED: bool>(
    kernels: Kernels,
    Scalars { values, stride }: Scalars<TURNED>,
    right: &[Row],
    count: usize,
    mut take: impl FnMut(usize, Row),
) {
    for first in (0..count).step_by(ROWS) {
        kernels.run(
            #[inline(always)]
            || {
                let mut rows: [&[f32]; ROWS] = [&[]; ROWS];
                if !TURNED {
                    for (row, slot) in rows.iter_mut().enumerate() {
                        *slot = &values[(first + row) * stride..][..right.len()];
                    }
                }
                let mut sums = [Row::ZERO; ROWS];
                for (term, &right) in right.iter().enumerate() {
                    let column =
                        if TURNED { &values[term * stride + first..][..ROWS] } else { &[] };
                    for row in 0..ROWS {
                        let factor = if TURNED { column[row] } else { rows[row][term] };
                        sums[row] = sums[row].combine(right, |sum, value| {
                            if FUSED { factor.mul_add(value, sum) } else { sum + factor * value }
                        });
                    }
                }
                for (row, sums) in sums.into_iter().enumerate() {
                    take(first + row, sums);
                }
            },
        );
    }
}

/// Replaces each lane's scores by weights that go as 2^(scale × score), and add up to 1.
pub fn softmax(kernels: Kernels, scores: &mut [Row], scale: f32) {
    kernels.run(
        #[inline(always)]
        || {
            let (mut highest, mut total) = (Row([f32::MIN; WIDE]), Row::ZERO);
            for row in scores.iter() {
                keep_rows_apart();
                highest = highest.combine(*row, |a, b| if a > b { a } else { b });
            }
            for row in scores.iter_mut() {
                keep_rows_apart();
                *row =
                    row.combine(highest, |score, highest| power_of_two((score - highest) * scale));
                total = total.combine(*row, |a, b| a + b);
            }
            let shares = total.combine(total, |total, _| total.recip());
            for row in scores.iter_mut() {
                keep_rows_apart();
                *row = row.combine(shares, |a, b| a * b);
            }
        },
    );
}

/// For an exponent of 0 or less, to a few parts in 10 million. It stops at 2^-40, which no sum of
/// weights notices, so that no product is subnormal and slow.
#[inline(always)]
fn power_of_two(exponent: f32) -> f32 {
    /// Adding this rounds to a whole number, which the lowest bits then hold with f32's bias.
    const ROUNDER: f32 = 12_582_912.0 + 127.0;
    const POLYNOMIAL: [f32; 5] = [LN_2, 0.24022242, 0.055507336, 0.009671514, 0.0013264723];
    let exponent = if exponent < -40.0 { -40.0 } else { exponent };
    let rounded = exponent + ROUNDER;
    let rest = exponent - (rounded - ROUNDER);
    let [a, b, c, d, e] = POLYNOMIAL;
    let of_rest = 1.0 + rest * (a + rest * (b + rest * (c + rest * (d + rest * e))));
    of_rest * f32::from_bits(rounded.to_bits() << 23)
}

/// Dropout for the 32 queries from a `first` one.
struct Mask {
    /// Each query has a stream of draws of its own.
    streams: [u32; WIDE],
    threshold: u32,
    scale: f32,
}

impl Mask {
    #[inline(always)]
    fn new(&Head { dropout, seed, .. }: &Head, first: usize) -> Self {
        Self {
            streams: std::array::from_fn(|lane| scramble(seed ^ scramble((first + lane) as u32))),
            threshold: (f64::from(dropout) * 2.0_f64.powi(32)) as u32,
            scale: (1.0 - dropout).recip(),
        }
    }

    /// What the weights of a key are multiplied by.
    #[inline(always)]
    fn factors(&self, key: usize) -> Row {
        let mut factors = Row::ZERO;
        for lane in 0..WIDE {
            let draw = scramble(self.streams[lane].wrapping_add(key as u32));
            factors.0[lane] = if draw >= self.threshold { self.scale } else { 0.0 };
        }
        factors
    }
}

/// MurmurHash3's finaliser: each bit of the input changes each bit of the result half of the time.
#[inline(always)]
fn scramble(mut bits: u32) -> u32 {
    bits = (bits ^ (bits >> 16)).wrapping_mul(0x85eb_ca6b);
    bits = (bits ^ (bits >> 13)).wrapping_mul(0xc2b2_ae35);
    bits ^ (bits >> 16)
}

pub fn drop_weights(kernels: Kernels, weights: &mut [Row], head: &Head, first: usize) {
    kernels.run(
        #[inline(always)]
        || {
            let mask = Mask::new(head, first);
            for (key, row) in weights.iter_mut().enumerate() {
                keep_rows_apart();
                *row = row.combine(mask.factors(key), |a, b| a * b);
            }
        },
    );
}

/// Turns the `gradient` of the weights after dropout into `scale` times that of softmax's input,
/// and applies dropout to the `weights`.
pub fn backward(
    kernels: Kernels,
    weights: &mut [Row],
    gradient: &mut [Row],
    scale: f32,
    head: &Head,
    first: usize,
) {
    kernels.run(
        #[inline(always)]
        || {
            // With w the weights, m the mask and g the gradient: w m g − w Σ w m g
            let (mask, mut total) = (Mask::new(head, first), Row::ZERO);
            for (key, (weights, gradient)) in weights.iter_mut().zip(&mut *gradient).enumerate() {
                keep_rows_apart();
                let factors = mask.factors(key);
                *gradient = gradient.combine(factors, |a, b| a * b);
                total = total.combine(gradient.combine(*weights, |a, b| a * b), |a, b| a + b);
                // A weight is never 0 or less, so its sign can keep the mask for the next loop.
                *weights = weights.combine(factors, |w, m| if m == 0.0 { -w } else { w });
            }
            for (weights, gradient) in weights.iter_mut().zip(gradient) {
                keep_rows_apart();
                let centred = gradient.combine(total, |a, b| a - b);
                *gradient = centred.combine(*weights, |g, w| g * w.abs() * scale);
                *weights =
                    weights.combine(*weights, |w, _| if w < 0.0 { 0.0 } else { w * mask.scale });
            }
        },
    );
}
