//! Sixteen floats that the compiler keeps in one, two or four vector registers.

use std::ops::{Add, Mul, Sub};

use bytemuck::{Pod, Zeroable};

pub const LANES: usize = 16;

/// One cache line of floats. Every row in the network is a whole number of these, padded with
/// zeros, so that no loop has a remainder.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub struct Lanes([f32; LANES]);

// SAFETY: 16 floats fill the 64 bytes without padding, and zero bits are a float.
unsafe impl Zeroable for Lanes {}
// SAFETY: as above, and so is any other bit pattern.
unsafe impl Pod for Lanes {}

impl Lanes {
    pub const ZERO: Self = Self::splat(0.0);

    #[inline(always)]
    pub const fn splat(value: f32) -> Self {
        Self([value; LANES])
    }

    #[inline(always)]
    pub(crate) fn from_whole(numbers: [i32; LANES]) -> Self {
        let mut lanes = Self::ZERO;
        for (lane, number) in lanes.0.iter_mut().zip(numbers) {
            *lane = number as f32;
        }
        lanes
    }

    #[inline(always)]
    pub(crate) fn any_above(self, bar: f32) -> bool {
        // Not `any`, whose early exit would take the lanes one by one.
        self.0.iter().filter(|&&lane| lane > bar).count() > 0
    }

    /// `self + factor * other`, rounded once if `FUSED`.
    #[inline(always)]
    pub fn add_product<const FUSED: bool>(self, factor: f32, other: Self) -> Self {
        self.combine(other, |sum, x| if FUSED { factor.mul_add(x, sum) } else { sum + factor * x })
    }

    #[inline(always)]
    pub fn max(self, other: Self) -> Self {
        // Unlike `f32::max`, this is a single instruction.
        self.combine(other, |a, b| if a > b { a } else { b })
    }

    #[inline(always)]
    pub fn sum(mut self) -> f32 {
        for half in [8, 4, 2, 1] {
            for lane in 0..half {
                self.0[lane] += self.0[lane + half];
            }
        }
        self.0[0]
    }

    #[inline(always)]
    fn combine(mut self, other: Self, operation: impl Fn(f32, f32) -> f32) -> Self {
        for lane in 0..LANES {
            self.0[lane] = operation(self.0[lane], other.0[lane]);
        }
        self
    }
}

macro_rules! lane_by_lane {
    ($operator:ident, $method:ident) => {
        impl $operator for Lanes {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                self.combine(other, f32::$method)
            }
        }
    };
}
lane_by_lane!(Add, add);
lane_by_lane!(Sub, sub);
lane_by_lane!(Mul, mul);

/// The same bits with every instruction set.
#[inline(always)]
pub(crate) fn dot(a: &[f32], b: &[f32]) -> f32 {
    let ((a, rest_of_a), (b, rest_of_b)) = (a.as_chunks(), b.as_chunks());
    let mut sums = Lanes::ZERO;
    for (&a, &b) in a.iter().zip(b) {
        sums = sums + Lanes(a) * Lanes(b);
    }
    sums.sum() + rest_of_a.iter().zip(rest_of_b).map(|(a, b)| a * b).sum::<f32>()
}

/// How many [`Lanes`] hold a row of `width` floats.
pub fn lanes_for(width: usize) -> usize {
    width.div_ceil(LANES)
}

/// Lays out rows of `width` floats so that each starts a new [`Lanes`].
pub fn padded(values: &[f32], width: usize) -> Vec<Lanes> {
    let mut lanes = vec![Lanes::ZERO; values.len() / width * lanes_for(width)];
    for (row, values) in lanes.chunks_mut(lanes_for(width)).zip(values.chunks(width)) {
        floats_mut(row)[..width].copy_from_slice(values);
    }
    lanes
}

/// Replaces the contents of a buffer by `length` zeros.
pub fn zero(buffer: &mut Vec<Lanes>, length: usize) {
    buffer.clear();
    buffer.resize(length, Lanes::ZERO);
}

#[inline(always)]
pub fn floats(lanes: &[Lanes]) -> &[f32] {
    bytemuck::cast_slice(lanes)
}

#[inline(always)]
pub fn floats_mut(lanes: &mut [Lanes]) -> &mut [f32] {
    bytemuck::cast_slice_mut(lanes)
}
