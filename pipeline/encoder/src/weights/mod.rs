//! Reads and writes files of named tensors.

mod pickle;
mod pickle_opcodes;
mod safetensors_file;
mod torch_file;

use std::collections::HashMap;
use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use memmap2::Mmap;
use tch::{Kind, Tensor};

use crate::json_file::damaged;
pub use safetensors_file::write_safetensors;

pub const MODEL_FILE: &str = "model.safetensors";

/// A mapped file, whose tensors are copied out one at a time. Names match whether or not they have
/// the `bert.` or `roberta.` prefix, and in TensorFlow's spelling too.
pub struct WeightFile {
    path: PathBuf,
    bytes: Mmap,
    contents: Contents,
}

#[derive(Default)]
struct Contents {
    tensors: HashMap<String, StoredTensor>,
    metadata: HashMap<String, String>,
}

/// Where a tensor of floating-point numbers lies in its file.
struct StoredTensor {
    kind: Kind,
    shape: Vec<i64>,
    /// In elements; `None` for row-major order.
    strides: Option<Vec<i64>>,
    bytes: std::ops::Range<usize>,
}

impl WeightFile {
    /// The weights of a Hugging Face folder.
    pub fn of_model(folder: &Path) -> Result<Self> {
        let (safetensors, pickled) = (folder.join(MODEL_FILE), folder.join("pytorch_model.bin"));
        if safetensors.exists() {
            Self::open_safetensors(&safetensors).map_err(|error| damaged(&safetensors, error))
        } else if pickled.exists() {
            Self::open(&pickled, torch_file::index).map_err(|error| damaged(&pickled, error))
        } else {
            bail!(
                "{}: no {MODEL_FILE} or pytorch_model.bin. Put the model's weights there, in one \
                 file.",
                folder.display()
            )
        }
    }

    /// An error gives only the cause.
    pub fn open_safetensors(path: &Path) -> Result<Self> {
        Self::open(path, safetensors_file::index)
    }

    fn open(path: &Path, index: fn(&[u8]) -> Result<Contents>) -> Result<Self> {
        // SAFETY: the map is only read, and files of weights are replaced by rename, not rewritten.
        let bytes = unsafe { Mmap::map(&File::open(path)?)? };
        ensure!(
            !bytes.starts_with(b"version https://git-lfs"),
            "this is a Git LFS pointer, not the weights"
        );
        let mut contents = index(&bytes)?;
        let tensors = contents.tensors.into_iter();
        contents.tensors = tensors.map(|(name, tensor)| (plain_name(&name), tensor)).collect();
        Ok(Self { path: path.to_owned(), bytes, contents })
    }

    pub fn metadata(&self, key: &str) -> Option<&str> {
        self.contents.metadata.get(key).map(String::as_str)
    }

    /// Whether any tensor's name starts with `prefix`.
    pub fn has_any(&self, prefix: &str) -> bool {
        let prefix = plain_name(prefix);
        self.contents.tensors.keys().any(|name| name.starts_with(&prefix))
    }

    fn find(&self, name: &str) -> Result<&StoredTensor> {
        let (tensors, plain) = (&self.contents.tensors, plain_name(name));
        // An MLM head's bias has two names. Where they differ, the decoder's is the one in use.
        let of_decoder = plain.strip_suffix("bias").map(|module| format!("{module}decoder.bias"));
        let found = of_decoder.and_then(|name| tensors.get(&name)).or_else(|| tensors.get(&plain));
        found.ok_or_else(|| damaged(&self.path, format!("the tensor {name} is missing")))
    }

    /// Fails unless the file has this tensor in this shape.
    pub fn check(&self, name: &str, shape: &[i64]) -> Result<()> {
        let stored = &self.find(name)?.shape;
        ensure!(
            stored == shape,
            "{}: {name} has the shape {stored:?}, not {shape:?}. Use the config.json that belongs \
             to these weights.",
            self.path.display()
        );
        Ok(())
    }

    /// A copy on the host, in the type that it was stored in.
    pub fn read(&self, name: &str) -> Result<Tensor> {
        let stored = self.find(name)?;
        let bytes = &self.bytes[stored.bytes.clone()];
        let length = (bytes.len() / stored.kind.elt_size_in_bytes()) as i64;
        Tensor::f_from_data_size(bytes, &[length], stored.kind)
            .and_then(|flat| match &stored.strides {
                Some(strides) => flat.f_as_strided(&stored.shape, strides, 0),
                None => flat.f_view(stored.shape.as_slice()),
            })
            .map_err(|_| damaged(&self.path, format!("{name} does not fit its data")))
    }

    pub fn read_into(&self, name: &str, destination: &mut Tensor) -> Result<()> {
        self.check(name, &destination.size())?;
        destination.copy_(&self.read(name)?);
        Ok(())
    }
}

fn plain_name(name: &str) -> String {
    let name = name.strip_prefix("bert.").or(name.strip_prefix("roberta.")).unwrap_or(name);
    name.replace("LayerNorm.gamma", "LayerNorm.weight").replace("LayerNorm.beta", "LayerNorm.bias")
}
