//! Sums of products of small whole numbers. A processor does those of 16 bits twice as fast as
//! those of floats, and those of bytes up to four times.

#[cfg(target_arch = "x86_64")]
use std::{arch::x86_64::*, mem::transmute};

use bytemuck::{Pod, Zeroable, cast};

use crate::kernels::{InstructionSet, Kernels};
use crate::lanes::LANES;

/// A step of each of 16 rows: four unsigned bytes, or two signed numbers of 16 bits.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub struct Steps(pub [[u8; 4]; LANES]);

// SAFETY: 64 bytes fill it without padding, and any bits are bytes.
unsafe impl Zeroable for Steps {}
// SAFETY: as above.
unsafe impl Pod for Steps {}

pub type Sums = [i32; LANES];

pub trait Integers: Copy {
    /// The largest magnitude that `add_bytes` takes as a factor.
    const LARGEST_BYTE: i8;

    /// Adds to each lane the product of its row's step with `factors`.
    fn add_bytes(self, sums: Sums, rows: Steps, factors: [i8; 4]) -> Sums;

    fn add_pairs(self, sums: Sums, rows: Steps, factors: [i16; 2]) -> Sums;

    /// Runs `work`, compiled for these instructions as far as it is inlined.
    fn run<T>(self, work: impl FnOnce() -> T) -> T;
}

/// Work that multiplies `ROWS` rows by `PANELS` times 16 at once.
pub trait IntegerWork {
    fn run<I: Integers, const ROWS: usize, const PANELS: usize>(self, integers: I);
}

impl Kernels {
    /// Each block shape fills the registers of its instruction set with sums.
    pub(crate) fn with_integers(self, work: impl IntegerWork) {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            InstructionSet::Avx512 if has_vnni() => work.run::<_, 6, 4>(Vnni(())),
            #[cfg(target_arch = "x86_64")]
            InstructionSet::Avx512 | InstructionSet::Avx2 => work.run::<_, 4, 1>(Avx2(())),
            InstructionSet::Portable => work.run::<_, 2, 1>(Portable),
        }
    }

    /// Whether products of 16 bits are faster here than the best ones of floats.
    pub fn favours_integers(self) -> bool {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            InstructionSet::Avx512 => has_vnni(),
            #[cfg(target_arch = "x86_64")]
            InstructionSet::Avx2 => true,
            InstructionSet::Portable => false,
        }
    }
}

#[derive(Clone, Copy)]
struct Portable;

impl Integers for Portable {
    const LARGEST_BYTE: i8 = 127;

    #[inline(always)]
    fn add_bytes(self, sums: Sums, rows: Steps, factors: [i8; 4]) -> Sums {
        add_products(sums, rows.0, factors)
    }

    #[inline(always)]
    fn add_pairs(self, sums: Sums, rows: Steps, factors: [i16; 2]) -> Sums {
        add_products::<i16, _, _>(sums, cast(rows), factors)
    }

    fn run<T>(self, work: impl FnOnce() -> T) -> T {
        work()
    }
}

#[inline(always)]
fn add_products<A: Into<i32>, B: Into<i32> + Copy, const STEP: usize>(
    mut sums: Sums,
    rows: [[A; STEP]; LANES],
    factors: [B; STEP],
) -> Sums {
    for (sum, row) in sums.iter_mut().zip(rows) {
        *sum += row.into_iter().zip(factors).map(|(a, b)| a.into() * b.into()).sum::<i32>();
    }
    sums
}

#[cfg(target_arch = "x86_64")]
fn has_vnni() -> bool {
    is_x86_feature_detected!("avx512vnni")
}

/// Made only where the processor has AVX-512 with VNNI.
#[cfg(target_arch = "x86_64")]
#[derive(Clone, Copy)]
struct Vnni(());

#[cfg(target_arch = "x86_64")]
impl Integers for Vnni {
    const LARGEST_BYTE: i8 = 127;

    #[inline(always)]
    fn add_bytes(self, sums: Sums, rows: Steps, factors: [i8; 4]) -> Sums {
        // SAFETY: `self` proves the features, and each of these types is any 64 bytes.
        unsafe {
            let [sums, rows] = [cast(sums), rows].map(|both| transmute::<Steps, __m512i>(both));
            let factors = _mm512_set1_epi32(cast(factors));
            transmute::<__m512i, Sums>(_mm512_dpbusd_epi32(sums, rows, factors))
        }
    }

    #[inline(always)]
    fn add_pairs(self, sums: Sums, rows: Steps, factors: [i16; 2]) -> Sums {
        // SAFETY: as above.
        unsafe {
            let [sums, rows] = [cast(sums), rows].map(|both| transmute::<Steps, __m512i>(both));
            let factors = _mm512_set1_epi32(cast(factors));
            transmute::<__m512i, Sums>(_mm512_dpwssd_epi32(sums, rows, factors))
        }
    }

    fn run<T>(self, work: impl FnOnce() -> T) -> T {
        #[target_feature(enable = "avx512f,avx512vnni")]
        fn with_vnni<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        // SAFETY: `self` proves the features.
        unsafe { with_vnni(work) }
    }
}

/// Made only where the processor has AVX2.
#[cfg(target_arch = "x86_64")]
#[derive(Clone, Copy)]
struct Avx2(());

#[cfg(target_arch = "x86_64")]
impl Integers for Avx2 {
    /// Two products are added in 16 bits: 2 × 255 × 64 just fits.
    const LARGEST_BYTE: i8 = 64;

    #[inline(always)]
    fn add_bytes(self, sums: Sums, rows: Steps, factors: [i8; 4]) -> Sums {
        let mut halves: [__m256i; 2] = cast(rows);
        for half in &mut halves {
            // SAFETY: `self` proves the feature.
            *half = unsafe { _mm256_maddubs_epi16(*half, _mm256_set1_epi32(cast(factors))) };
        }
        self.add_pairs(sums, cast(halves), [1, 1])
    }

    #[inline(always)]
    fn add_pairs(self, sums: Sums, rows: Steps, factors: [i16; 2]) -> Sums {
        let (mut sums, rows): ([__m256i; 2], [__m256i; 2]) = (cast(sums), cast(rows));
        for half in 0..2 {
            // SAFETY: as above.
            sums[half] = unsafe {
                let products = _mm256_madd_epi16(rows[half], _mm256_set1_epi32(cast(factors)));
                _mm256_add_epi32(sums[half], products)
            };
        }
        cast(sums)
    }

    fn run<T>(self, work: impl FnOnce() -> T) -> T {
        Kernels(InstructionSet::Avx2).run(work)
    }
}
