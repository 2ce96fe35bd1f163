//! Where the model runs, and in what precision.

use std::fmt;

use anyhow::{Result, bail};
use tch::kind::Element;
use tch::{Device, Kind, Tensor};

use crate::libtorch;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeviceChoice {
    /// A GPU where there is one.
    Auto,
    Cpu,
    Cuda,
}

/// The type of matrix products. Weights, norms, sums and losses are always kept in f32.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    /// bf16 where the device has instructions for it.
    Auto,
    F32,
    Bf16,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Compute {
    pub(crate) device: Device,
    /// The type of matrix products.
    pub(crate) kind: Kind,
}

/// How much work goes into one call to libtorch. On a CPU that is what stays in its caches; on a
/// GPU, enough that launching the call costs little beside it.
pub(crate) struct TileSizes {
    pub batch_tokens: usize,
    /// The same without a backward pass, where on a CPU each core has a batch of its own.
    pub embedding_tokens: usize,
    /// Rows of a tall matrix (a vocabulary, an ontology's terms) in one product.
    pub table_rows: i64,
    /// Elements of a flat buffer that pass through several operations in turn.
    pub buffer_elements: i64,
}

impl Compute {
    /// Sets libtorch up for the whole process. With 0 `threads` it chooses their number itself.
    /// Fails if CUDA is asked for and cannot be used.
    pub fn new(device: DeviceChoice, precision: Precision, threads: usize) -> Result<Self> {
        let (device, has_bf16) = match (device, libtorch::find_gpu()) {
            (DeviceChoice::Cuda, Err(cause)) => bail!(
                "CUDA was asked for, but {cause}. Build with `make build CUDA=1` and run on a machine \
                 with a GPU, or choose the CPU."
            ),
            (DeviceChoice::Cpu, _) | (DeviceChoice::Auto, Err(_)) => (Device::Cpu, cpu_has_bf16()),
            (_, Ok(libtorch::Gpu { has_bf16 })) => (Device::Cuda(0), has_bf16),
        };
        let kind = match precision {
            Precision::Bf16 => Kind::BFloat16,
            Precision::Auto if has_bf16 => Kind::BFloat16,
            Precision::Auto | Precision::F32 => Kind::Float,
        };
        libtorch::set_threads(threads.try_into()?);
        libtorch::keep_freed_memory();
        Ok(Self { device, kind })
    }

    pub fn is_gpu(self) -> bool {
        self.device.is_cuda()
    }

    pub(crate) fn tile_sizes(self) -> TileSizes {
        if self.device.is_cuda() {
            TileSizes {
                batch_tokens: 16_384,
                embedding_tokens: 32_768,
                table_rows: 32_768,
                buffer_elements: 1 << 28,
            }
        } else {
            TileSizes {
                batch_tokens: 2048,
                embedding_tokens: 512,
                table_rows: 2048,
                buffer_elements: 1 << 18,
            }
        }
    }

    /// Copies values to the device without waiting for the work that is queued there.
    pub(crate) fn upload<T: Element>(self, values: &[T]) -> Tensor {
        let host = Tensor::from_slice(values);
        if self.device.is_cuda() {
            host.internal_pin_memory(self.device).to_device_(self.device, T::KIND, true, false)
        } else {
            host
        }
    }

    pub(crate) fn zeros(self, shape: &[i64]) -> Tensor {
        Tensor::zeros(shape, (Kind::Float, self.device))
    }
}

impl fmt::Display for Compute {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let device = if self.device.is_cuda() { "CUDA" } else { "CPU" };
        let precision = if self.kind == Kind::BFloat16 { "bf16" } else { "f32" };
        write!(formatter, "{device}, {precision}")
    }
}

/// A tensor's values in row-major order. This waits for the device.
pub(crate) fn download<T: Element + Copy>(tensor: &Tensor) -> Vec<T> {
    let mut values = vec![T::ZERO; tensor.numel()];
    tensor.detach().to_kind(T::KIND).copy_data(&mut values, tensor.numel());
    values
}

fn cpu_has_bf16() -> bool {
    #[cfg(target_arch = "x86_64")]
    return is_x86_feature_detected!("avx512bf16");
    #[cfg(not(target_arch = "x86_64"))]
    false
}
