//! The values of a tensor on the CPU, as a slice.

use bytemuck::Pod;
use tch::{Device, Kind, Tensor};

/// A type of matrix products.
pub trait Float: Pod + Send + Sync {
    const KIND: Kind;

    fn from_f32(value: f32) -> Self;
    fn to_f32(self) -> f32;
}

impl Float for f32 {
    const KIND: Kind = Kind::Float;

    #[inline(always)]
    fn from_f32(value: f32) -> Self {
        value
    }

    #[inline(always)]
    fn to_f32(self) -> f32 {
        self
    }
}

/// The upper half of an f32.
pub type Bf16 = u16;

impl Float for Bf16 {
    const KIND: Kind = Kind::BFloat16;

    /// Rounds to the nearest, and a tie to even.
    #[inline(always)]
    fn from_f32(value: f32) -> Self {
        let bits = value.to_bits();
        let rounded = bits.wrapping_add(0x7fff + (bits >> 16 & 1));
        ((if value.is_nan() { f32::NAN.to_bits() } else { rounded }) >> 16) as u16
    }

    #[inline(always)]
    fn to_f32(self) -> f32 {
        f32::from_bits(u32::from(self) << 16)
    }
}

/// # Safety
/// Nothing may write to the tensor's storage while the slice lives.
pub unsafe fn values<T: Float>(tensor: &Tensor) -> &[T] {
    // SAFETY: `start` checked the layout, and the caller rules out writers.
    unsafe { std::slice::from_raw_parts(start(tensor), tensor.numel()) }
}

/// # Safety
/// Nothing else may use the tensor's storage while the slice lives.
pub unsafe fn values_mut<T: Float>(tensor: &mut Tensor) -> &mut [T] {
    // SAFETY: `start` checked the layout, and the caller rules out other users.
    unsafe { std::slice::from_raw_parts_mut(start(tensor), tensor.numel()) }
}

fn start<T: Float>(tensor: &Tensor) -> *mut T {
    assert!((tensor.kind(), tensor.device()) == (T::KIND, Device::Cpu) && tensor.is_contiguous());
    if tensor.numel() == 0 { std::ptr::dangling_mut() } else { tensor.data_ptr().cast() }
}
