//! Which tokens stand for a whole text.

use std::ops::Range;
use std::path::Path;

use anyhow::{Result, bail};
use serde::Deserialize;
use serde_json::Value;

use crate::json_file::{self, JsonObject, damaged};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pooling {
    /// The first token, before the pooler.
    Cls,
    /// The mean of all tokens, as in sentence-transformers.
    Mean,
    /// The mean without the opening and closing special tokens.
    MeanOfText,
}

/// An entry of sentence-transformers' `modules.json`.
#[derive(Deserialize)]
struct Module {
    path: String,
    #[serde(rename = "type")]
    class: String,
}

impl Pooling {
    /// A sentence-transformers folder's own pooling, and `Cls` for any other folder. A `Normalize`
    /// module changes no cosine, so it is passed over; any other module is an error.
    pub fn of_folder(folder: &Path) -> Result<Self> {
        let path = folder.join("modules.json");
        let modules: Vec<Module> = json_file::read_if_present(&path)?.unwrap_or_default();
        let mut pooling = Self::Cls;
        for module in modules {
            match module.class.rsplit('.').next() {
                Some("Transformer" | "Normalize") => {}
                Some("Pooling") => pooling = Self::of_module(&folder.join(module.path))?,
                _ => bail!(
                    "{}: the module {} is not supported. Use a model with only Transformer, \
                     Pooling and Normalize modules.",
                    path.display(),
                    module.class
                ),
            }
        }
        Ok(pooling)
    }

    fn of_module(folder: &Path) -> Result<Self> {
        let path = folder.join("config.json");
        let settings: JsonObject =
            json_file::read_if_present(&path)?.ok_or_else(|| damaged(&path, "no such file"))?;
        // Older folders have a flag for each mode, newer ones name it.
        let flags = settings.iter().filter(|(_, value)| **value == true);
        let modes: Vec<&str> = flags
            .filter_map(|(key, _)| key.strip_prefix("pooling_mode_"))
            .chain(settings.get("pooling_mode").and_then(Value::as_str))
            .collect();
        match modes[..] {
            ["cls_token" | "cls"] => Ok(Self::Cls),
            ["mean_tokens" | "mean"] => Ok(Self::Mean),
            _ => bail!(
                "{}: pooling by {modes:?} is not supported. Use a model that pools by its first \
                 token or by the mean.",
                path.display()
            ),
        }
    }

    /// The tokens to average in a window of this length, and its weight among a text's windows.
    pub(crate) fn select(self, length: usize) -> (Range<usize>, usize) {
        let text = length - 2;
        match self {
            Self::Cls => (0..1, text.max(1)),
            Self::MeanOfText if text > 0 => (1..length - 1, text),
            Self::Mean | Self::MeanOfText => (0..length, length),
        }
    }
}
