//! A component's `model` file: the layers of a network, with their settings and weights.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use rmpv::Value;

use super::{Fields, decode, read};
use ontobert_math::{Kernels, Matrix};

pub struct Layers<'a>(Vec<Layer<'a>>);

#[derive(Clone, Copy)]
pub struct Layer<'a> {
    name: &'a str,
    settings: &'a Value,
    weights: &'a Value,
}

/// Finite floats in row-major order. No dimension is zero.
pub struct Tensor<const RANK: usize> {
    pub shape: [usize; RANK],
    pub values: Vec<f32>,
}

impl<'a> Layers<'a> {
    /// Reads the layers of the component in `folder`, and builds something from them.
    pub fn read<T>(folder: &Path, build: impl FnOnce(&Layers) -> Result<T>) -> Result<T> {
        read(&folder.join("model"), |bytes| {
            let file = decode(bytes)?;
            let list = |name| file.field(name, Value::as_array);
            let layers = list("nodes")?.iter().zip(list("attrs")?).zip(list("params")?).map(
                |((node, settings), weights)| {
                    Ok(Layer { name: node.field("name", Value::as_str)?, settings, weights })
                },
            );
            build(&Layers(layers.collect::<Result<_>>()?))
        })
    }

    /// The layers of one kind, in file order.
    pub fn named(&self, name: &str) -> impl Iterator<Item = Layer<'a>> {
        self.0.iter().copied().filter(move |layer| layer.name == name)
    }

    pub fn nth(&self, name: &str, position: usize) -> Result<Layer<'a>> {
        self.named(name).nth(position).with_context(|| format!("a \"{name}\" layer is missing"))
    }
}

impl Layer<'_> {
    pub fn setting<T>(&self, name: &str, convert: impl FnOnce(&Value) -> Option<T>) -> Result<T> {
        // Each setting is a MessagePack document of its own.
        self.settings.field(name, |packed| convert(&decode(packed.as_slice()?).ok()?))
    }

    /// A weight array whose dimensions are those of `expected`, where `None` allows any.
    pub fn tensor<const RANK: usize>(
        &self,
        name: &str,
        expected: [Option<usize>; RANK],
    ) -> Result<Tensor<RANK>> {
        let array = self.weights.field(name, Some);
        array
            .and_then(|array| Tensor::decode(array, expected))
            .with_context(|| format!("weight {name} of layer \"{}\"", self.name))
    }

    /// The layer as weights of shape `[outputs, inputs]` with a bias.
    pub fn affine(&self, kernels: Kernels, shape: [usize; 2]) -> Result<Matrix> {
        let weights = self.tensor("W", shape.map(Some))?;
        let bias = self.tensor("b", [Some(shape[0])])?;
        Ok(Matrix::new(kernels, shape, |o, i| weights.at([o, i]), |o| bias.values[o]))
    }
}

impl<const RANK: usize> Tensor<RANK> {
    fn decode(array: &Value, expected: [Option<usize>; RANK]) -> Result<Self> {
        ensure!(array.field("type", Value::as_slice)? == b"<f4", "not 32-bit floats");
        let shape: [usize; RANK] = array.field("shape", |shape| {
            let sizes = shape.as_array()?.iter().map(|size| size.as_u64()?.try_into().ok());
            sizes.collect::<Option<Vec<usize>>>()?.try_into().ok()
        })?;
        ensure!(
            shape.iter().zip(expected).all(|(&size, e)| size > 0 && e.is_none_or(|e| e == size)),
            "shape {shape:?} does not fit the rest of the model"
        );
        let data = array.field("data", Value::as_slice)?;
        let length = shape.iter().try_fold(size_of::<f32>(), |all, &size| all.checked_mul(size));
        ensure!(length == Some(data.len()), "{} bytes for shape {shape:?}", data.len());
        let values: Vec<f32> = data.as_chunks().0.iter().map(|&b| f32::from_le_bytes(b)).collect();
        ensure!(values.iter().all(|value| value.is_finite()), "a value is not a finite number");
        Ok(Self { shape, values })
    }

    pub fn at(&self, index: [usize; RANK]) -> f32 {
        self.values[index.iter().zip(self.shape).fold(0, |offset, (i, size)| offset * size + i)]
    }
}
