//! Reads the files of a model folder.

mod config;
mod layers;
mod msgpack;
mod vectors;

use std::path::Path;

use anyhow::{Result, anyhow};

pub use config::Pipeline;
pub use layers::{Layer, Layers, Tensor};
pub use msgpack::{Fields, decode};
pub use vectors::WordVectors;

/// Reads a file and interprets it.
pub fn read<T>(path: &Path, interpret: impl FnOnce(&[u8]) -> Result<T>) -> Result<T> {
    blame(path, std::fs::read(path).map_err(Into::into).and_then(|bytes| interpret(&bytes)))
}

/// Turns a failure into one line with the file, the cause and the cure.
fn blame<T>(path: &Path, result: Result<T>) -> Result<T> {
    result.map_err(|error| {
        let cause = format!("{error:#}").split_whitespace().collect::<Vec<_>>().join(" ");
        anyhow!(
            "{}: {cause}. Use a complete copy of a spaCy 3.8 model of size sm, md or lg.",
            path.display()
        )
    })
}
