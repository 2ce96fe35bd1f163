//! A model's `config.json`.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail, ensure};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::json_file::{self, JsonObject, damaged};

const FILE: &str = "config.json";
/// Our own key, for the length of the windows that a task model was trained on.
pub(crate) const WINDOW_KEY: &str = "ontobert_max_tokens";

#[derive(Clone, Debug)]
pub struct Config {
    path: PathBuf,
    /// All of the file, so that an export keeps the keys that mean nothing here.
    json: JsonObject,
    pub(crate) family: Family,
    pub(crate) architecture: Architecture,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Family {
    Bert,
    Roberta,
    XlmRoberta,
}

/// transformers' keys, with its defaults.
#[derive(Clone, Debug, Deserialize)]
#[serde(default)]
pub(crate) struct Architecture {
    pub vocab_size: i64,
    pub hidden_size: i64,
    pub num_hidden_layers: i64,
    pub num_attention_heads: i64,
    pub intermediate_size: i64,
    pub max_position_embeddings: i64,
    pub type_vocab_size: i64,
    pub hidden_act: Activation,
    pub hidden_dropout_prob: f64,
    pub attention_probs_dropout_prob: f64,
    pub layer_norm_eps: f64,
    pub initializer_range: f64,
    pub tie_word_embeddings: bool,
    pad_token_id: Option<u32>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Activation {
    Gelu,
    #[serde(alias = "gelu_pytorch_tanh")]
    GeluNew,
    Relu,
}

impl Default for Architecture {
    fn default() -> Self {
        Self {
            vocab_size: 30_522,
            hidden_size: 768,
            num_hidden_layers: 12,
            num_attention_heads: 12,
            intermediate_size: 3072,
            max_position_embeddings: 512,
            type_vocab_size: 2,
            hidden_act: Activation::Gelu,
            hidden_dropout_prob: 0.1,
            attention_probs_dropout_prob: 0.1,
            layer_norm_eps: 1e-12,
            initializer_range: 0.02,
            tie_word_embeddings: true,
            pad_token_id: None,
        }
    }
}

impl Family {
    /// What the names of the encoder's weights start with, in a model that has a head.
    pub fn weight_prefix(self) -> &'static str {
        if self == Self::Bert { "bert." } else { "roberta." }
    }

    /// transformers' `model_type`, and what the names of its classes start with.
    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Bert => ("bert", "Bert"),
            Self::Roberta => ("roberta", "Roberta"),
            Self::XlmRoberta => ("xlm-roberta", "XLMRoberta"),
        }
    }
}

impl Config {
    /// Fails if the folder holds no BERT, RoBERTa or XLM-R encoder. Reads no weights.
    pub fn load(folder: &Path) -> Result<Self> {
        let path = folder.join(FILE);
        let Some(json) = json_file::read_if_present::<JsonObject>(&path)? else {
            bail!("{}: no such file. Name the folder of a Hugging Face model.", path.display());
        };
        let unsupported = |what: String| {
            anyhow!("{}: {what}. Use a standard BERT, RoBERTa or XLM-R encoder.", path.display())
        };
        // The oldest BERT folders name no type.
        let model_type = json.get("model_type").cloned().unwrap_or(json!("bert"));
        let family = [Family::Bert, Family::Roberta, Family::XlmRoberta]
            .into_iter()
            .find(|family| model_type == family.names().0)
            .ok_or_else(|| unsupported(format!("model_type {model_type} is not supported")))?;
        for (key, standard) in
            [("position_embedding_type", json!("absolute")), ("is_decoder", json!(false))]
        {
            if let Some(value) = json.get(key).filter(|&v| *v != standard && !v.is_null()) {
                return Err(unsupported(format!("{key} {value} is not supported")));
            }
        }
        let architecture = serde_json::from_value(Value::Object(json.clone()))
            .map_err(|error| unsupported(error.to_string()))?;
        let config = Self { path, json, family, architecture };
        config.check_ranges().map_err(|error| damaged(&config.path, error))?;
        Ok(config)
    }

    fn check_ranges(&self) -> Result<()> {
        let model = &self.architecture;
        for (key, size, largest) in [
            ("vocab_size", model.vocab_size, 1 << 24),
            ("hidden_size", model.hidden_size, 1 << 16),
            ("num_hidden_layers", model.num_hidden_layers, 1 << 10),
            ("num_attention_heads", model.num_attention_heads, 1 << 10),
            ("intermediate_size", model.intermediate_size, 1 << 18),
            ("max_position_embeddings", model.max_position_embeddings, 1 << 20),
            ("type_vocab_size", model.type_vocab_size, 1 << 10),
        ] {
            ensure!((1..=largest).contains(&size), "{key} cannot be {size}");
        }
        ensure!(
            model.hidden_size % model.num_attention_heads == 0,
            "hidden_size is no multiple of num_attention_heads"
        );
        ensure!(
            model.max_position_embeddings > self.first_position() + 2,
            "max_position_embeddings leaves no room for text"
        );
        for rate in [model.hidden_dropout_prob, model.attention_probs_dropout_prob] {
            ensure!((0.0..1.0).contains(&rate), "a dropout rate cannot be {rate}");
        }
        Ok(())
    }

    /// The longest window, special tokens included: 512 for RoBERTa's 514 positions.
    pub fn max_tokens(&self) -> usize {
        (self.architecture.max_position_embeddings - self.first_position()) as usize
    }

    pub fn hidden_size(&self) -> usize {
        self.architecture.hidden_size as usize
    }

    /// Fails if the model cannot take windows of so many tokens.
    pub fn check_length(&self, tokens: usize) -> Result<()> {
        let limit = self.max_tokens();
        ensure!(
            tokens <= limit,
            "{}: this model takes at most {limit} tokens, not {tokens}. Lower the maximum length.",
            self.path.display()
        );
        Ok(())
    }

    /// Fails if the model cannot take this window.
    pub(crate) fn check_window(&self, token_ids: &[u32]) -> Result<()> {
        self.check_length(token_ids.len())?;
        let size = self.architecture.vocab_size;
        ensure!(!token_ids.is_empty(), "a window has no tokens. Tokenize the text again.");
        ensure!(
            token_ids.iter().all(|&id| i64::from(id) < size),
            "{}: a token id lies outside this model's vocabulary of {size}. Use the tokenizer \
             that belongs to its weights.",
            self.path.display()
        );
        Ok(())
    }

    /// RoBERTa numbers its positions from just after the id of its padding token.
    pub(crate) fn first_position(&self) -> i64 {
        match self.family {
            Family::Bert => 0,
            _ => i64::from(self.architecture.pad_token_id.unwrap_or(1)) + 1,
        }
    }

    /// Null for a key that the file does not have.
    pub(crate) fn value(&self, key: &str) -> &Value {
        self.json.get(key).unwrap_or(&Value::Null)
    }

    /// Writes the configuration of this encoder with an MLM head and f32 weights.
    pub(crate) fn save_for_masked_lm(&self, folder: &Path) -> Result<()> {
        self.save_with_head(folder, "ForMaskedLM", JsonObject::new())
    }

    /// The same with any `head`, as the names of transformers' classes end, and its `keys`.
    pub(crate) fn save_with_head(&self, folder: &Path, head: &str, keys: JsonObject) -> Result<()> {
        let (model_type, class) = self.family.names();
        let mut json = self.json.clone();
        let of_its_head = ["id2label", "label2id", "num_labels", "_num_labels", "problem_type"];
        let of_the_base = ["finetuning_task", WINDOW_KEY, "torch_dtype", "transformers_version"];
        json.retain(|key, _| !of_its_head.iter().chain(&of_the_base).any(|old| old == key));
        json.extend(keys);
        json.insert("model_type".into(), json!(model_type));
        json.insert("architectures".into(), json!([format!("{class}{head}")]));
        json.insert("dtype".into(), json!("float32"));
        json_file::write_without_paths(&folder.join(FILE), json)
    }
}
