//! A starting model's `config.json`.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::Weights;
use crate::config::{Config, Family};
use crate::json_file::{self, JsonObject};
use crate::tokenizer::retrained::Retrained;

/// Far beyond any BERT, so that a slip of the finger is refused before it fills the memory.
const MOST_LAYERS: usize = 128;
const LARGEST_HIDDEN_SIZE: usize = 8192;

#[derive(Clone, Copy)]
pub struct Sizes {
    layers: usize,
    hidden: usize,
    heads: usize,
    intermediate: usize,
}

impl Sizes {
    pub fn new(base: &Config, weights: &Weights) -> Result<Self> {
        let base = Self {
            layers: base.architecture.num_hidden_layers as usize,
            hidden: base.architecture.hidden_size as usize,
            heads: base.architecture.num_attention_heads as usize,
            intermediate: base.architecture.intermediate_size as usize,
        };
        let &Weights::New { layers, hidden_size, heads, .. } = weights else { return Ok(base) };
        let (layers, hidden) = (layers.unwrap_or(base.layers), hidden_size.unwrap_or(base.hidden));
        for (key, size, largest) in [
            ("vocab.layers", layers, MOST_LAYERS),
            ("vocab.hidden_size", hidden, LARGEST_HIDDEN_SIZE),
        ] {
            ensure!(
                (1..=largest).contains(&size),
                "{key} cannot be {size}. Choose 1 to {largest}."
            );
        }
        let of_same_width = hidden * base.heads / base.hidden;
        let fitting = || (1..=of_same_width).rfind(|&heads| hidden.is_multiple_of(heads));
        let heads = heads.or_else(fitting).unwrap_or(1);
        ensure!(
            hidden.is_multiple_of(heads),
            "vocab.heads cannot be {heads}. Choose a divisor of vocab.hidden_size, which is {hidden}."
        );
        let intermediate = (base.intermediate * hidden).div_ceil(base.hidden);
        Ok(Self { layers, hidden, heads, intermediate })
    }
}

/// Writes the base's configuration with these sizes and this vocabulary, and reads it back.
pub fn write(base: &Config, sizes: Sizes, vocabulary: &Retrained, folder: &Path) -> Result<Config> {
    base.save_for_masked_lm(folder)?;
    let path = folder.join("config.json");
    let mut json: JsonObject = json_file::read_if_present(&path)?.unwrap_or_default();
    for (_, id) in json.iter_mut().filter(|(key, _)| key.ends_with("_token_id")) {
        *id = json!(id.as_u64().and_then(|id| vocabulary.special_id(id.try_into().ok()?)));
    }
    json.insert("pad_token_id".into(), json!(pad_id(base, vocabulary)?));
    for (key, size) in [
        ("vocab_size", vocabulary.tokens.len()),
        ("num_hidden_layers", sizes.layers),
        ("hidden_size", sizes.hidden),
        ("num_attention_heads", sizes.heads),
        ("intermediate_size", sizes.intermediate),
    ] {
        json.insert(key.into(), json!(size));
    }
    json_file::write_without_paths(&path, json)?;
    Config::load(folder)
}

/// RoBERTa numbers its positions from this id, so there it must stay what it was.
pub fn pad_id(base: &Config, vocabulary: &Retrained) -> Result<Option<u32>> {
    if base.family == Family::Bert {
        return Ok(vocabulary.pad_id());
    }
    let id = base.first_position() as u32 - 1;
    let kept = vocabulary.special_id(id).filter(|&new| new == id).with_context(|| {
        format!(
            "the base's positions depend on its pad_token_id of {id}, which is no special token \
             of the new vocabulary. Check the base's config.json, or raise vocab.size."
        )
    })?;
    Ok(Some(kept))
}
