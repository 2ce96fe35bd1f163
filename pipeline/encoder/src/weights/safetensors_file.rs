//! The safetensors format.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use anyhow::{Result, anyhow};
use safetensors::{Dtype, SafeTensors};
use serde_json::json;
use tch::{Kind, Tensor};

use super::{Contents, StoredTensor};
use crate::json_file::unwritable;

/// So much of a tensor is on its way from the device to the file at a time.
const ELEMENTS_AT_ONCE: i64 = 1 << 20;

const FLOAT_TYPES: [(Dtype, Kind); 4] = [
    (Dtype::F32, Kind::Float),
    (Dtype::F64, Kind::Double),
    (Dtype::F16, Kind::Half),
    (Dtype::BF16, Kind::BFloat16),
];

pub(super) fn index(file: &[u8]) -> Result<Contents> {
    let (header_length, header) = SafeTensors::read_metadata(file)
        .map_err(|error| anyhow!("this is not a whole safetensors file ({error})"))?;
    let data_start = size_of::<u64>() + header_length;
    let tensors = header.tensors().into_iter().filter_map(|(name, info)| {
        let &(_, kind) = FLOAT_TYPES.iter().find(|(dtype, _)| *dtype == info.dtype)?;
        let shape = info.shape.iter().map(|&size| size as i64).collect();
        let bytes = data_start + info.data_offsets.0..data_start + info.data_offsets.1;
        Some((name, StoredTensor { kind, shape, strides: None, bytes }))
    });
    Ok(Contents {
        tensors: tensors.collect(),
        metadata: header.metadata().clone().unwrap_or_default(),
    })
}

/// Writes floating-point tensors to a file that appears whole or not at all.
///
/// The crate's own writer is not used: its files are private to their owner, and each time that it
/// is killed it leaves another temporary file behind.
pub fn write_safetensors(
    path: &Path,
    tensors: &[(String, Tensor)],
    metadata: &[(&str, &str)],
) -> Result<()> {
    let partial = path.with_extension("partial");
    let write = || -> Result<()> {
        let mut file = File::create(&partial)?;
        let header = header(tensors, metadata)?;
        file.write_all(&(header.len() as u64).to_le_bytes())?;
        file.write_all(&header)?;
        let mut bytes = Vec::new();
        for piece in tensors.iter().flat_map(|(_, t)| t.reshape(-1).split(ELEMENTS_AT_ONCE, 0)) {
            bytes.resize(byte_length(&piece), 0);
            piece.copy_data_u8(&mut bytes, piece.numel());
            file.write_all(&bytes)?;
        }
        file.sync_all()?;
        Ok(fs::rename(&partial, path)?)
    };
    write().map_err(|error| unwritable(path, error))
}

fn header(tensors: &[(String, Tensor)], metadata: &[(&str, &str)]) -> Result<Vec<u8>> {
    let metadata: BTreeMap<_, _> = metadata.iter().copied().collect();
    let mut header = json!({ "__metadata__": metadata });
    let mut end = 0;
    for (name, tensor) in tensors {
        let found = FLOAT_TYPES.iter().find(|(_, kind)| *kind == tensor.kind());
        let (dtype, _) = found.expect("only floating-point tensors are written");
        let start = end;
        end += byte_length(tensor);
        header[name] =
            json!({ "dtype": dtype, "shape": tensor.size(), "data_offsets": [start, end] });
    }
    let mut header = serde_json::to_vec(&header)?;
    header.resize(header.len().next_multiple_of(8), b' ');
    Ok(header)
}

fn byte_length(tensor: &Tensor) -> usize {
    tensor.numel() * tensor.kind().elt_size_in_bytes()
}
