//! Reads `tokenizer.json`.

use std::fs;
use std::path::Path;

use serde::Deserialize;
use serde_json::Value;
use tokenizers::Tokenizer;
use tokenizers::normalizers::Precompiled;

#[derive(Deserialize)]
struct Outline {
    #[serde(default)]
    normalizer: Value,
}

pub fn load(path: &Path) -> tokenizers::Result<Tokenizer> {
    let bytes = fs::read(path)?;
    check_character_maps(&serde_json::from_slice::<Outline>(&bytes)?.normalizer)?;
    Tokenizer::from_bytes(bytes)
}

/// The tokenizers crate panics on a SentencePiece character map that it cannot read.
fn check_character_maps(normalizer: &Value) -> tokenizers::Result<()> {
    if normalizer["type"] == "Precompiled" {
        serde_json::from_str::<Precompiled>(&normalizer.to_string())
            .map_err(|_| "its precompiled_charsmap cannot be read")?;
    }
    normalizer["normalizers"].as_array().into_iter().flatten().try_for_each(check_character_maps)
}
