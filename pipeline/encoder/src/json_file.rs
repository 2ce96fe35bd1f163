//! The JSON files of a model folder.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Result, anyhow};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

pub type JsonObject = Map<String, Value>;

/// The error for a model file that cannot be understood.
pub fn damaged(path: &Path, cause: impl std::fmt::Display) -> anyhow::Error {
    let cause = cause.to_string();
    let cause = cause.lines().next().unwrap_or_default().trim_end_matches('.');
    anyhow!("{}: {cause}. Copy or download the model again.", path.display())
}

/// The error for a file or folder that cannot be written.
pub fn unwritable(path: &Path, cause: impl std::fmt::Display) -> anyhow::Error {
    anyhow!("{}: {cause}. Check the folder's permissions and free space.", path.display())
}

/// Reads a file, or gives `None` if there is none.
pub fn read_if_present<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    match fs::read(path) {
        Ok(bytes) => serde_json::from_slice(&bytes).map_err(|error| damaged(path, error)),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(damaged(path, error)),
    }
}

/// Writes settings that came with another model, less the keys that say where that one lay.
pub fn write_without_paths(path: &Path, mut settings: JsonObject) -> Result<()> {
    settings
        .retain(|key, _| !key.ends_with("_file") && !key.ends_with("_path") && key != "is_local");
    let text = serde_json::to_string_pretty(&settings)? + "\n";
    fs::write(path, text).map_err(|error| unwritable(path, error))
}
