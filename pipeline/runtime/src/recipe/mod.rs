//! The recipe: one TOML file that says what to read and how to train.

mod keys;
mod layers;
mod values;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

pub use keys::*;
pub use values::{Device, List, Method, Precision, Text, Unit};

use crate::{Model, ModelKind};

/// The name of the recipe's own model, as opposed to its variants.
pub const DEFAULT_MODEL: &str = "default";
/// The name under which a model's starting point is scored.
pub const BASE_MODEL: &str = "base";

/// The settings of one model: the recipe's own, or a `[models.NAME]` variant's.
#[derive(Clone, Debug, Default)]
pub struct Recipe {
    pub name: String,
    /// The recipe's file, as the user named it.
    pub file: PathBuf,
    pub general: General,
    pub corpus: Corpus,
    pub ontology: Ontology,
    pub parse: Parse,
    pub spans: Spans,
    pub link: Link,
    pub train: Train,
    pub evaluate: Evaluate,
}

impl Recipe {
    /// Reads the recipe's own model, then its variants. `overrides` are `key=value` pairs.
    pub fn load(file: &Path, overrides: &[String]) -> Result<Vec<Recipe>> {
        layers::load(file, overrides)
    }

    pub fn folder(&self) -> &Path {
        self.file.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."))
    }

    /// Where a path of the recipe leads.
    pub fn path(&self, written: &str) -> PathBuf {
        match (written.strip_prefix("~/"), std::env::home_dir()) {
            (Some(rest), Some(home)) => home.join(rest),
            _ => self.file.with_file_name("").join(written),
        }
    }

    pub fn has_ontology(&self) -> bool {
        !self.ontology.paths.is_empty()
    }

    /// The value of a key that has no default.
    pub fn required<T>(&self, key: &str, value: Option<T>) -> Result<T> {
        let file = self.file.display();
        value.with_context(|| format!("{file} sets no {key}. Add it: {}", doc_of(key)))
    }

    pub fn language(&self) -> Result<&str> {
        self.required("language", self.general.language.as_deref())
    }

    pub fn base(&self) -> Result<Model> {
        let name = self.required("train.base", self.train.base.as_deref())?;
        Ok(Model::new(self, "train.base", name, ModelKind::Encoder))
    }

    pub fn linker(&self) -> Option<Model> {
        let name = self.link.model.as_deref().filter(|name| !name.is_empty())?;
        Some(Model::new(self, "link.model", name, ModelKind::Encoder))
    }

    pub fn baselines(&self) -> Vec<Model> {
        let model = |name| Model::new(self, "evaluate.baselines", name, ModelKind::Encoder);
        self.evaluate.baselines.iter().map(String::as_str).map(model).collect()
    }

    /// `None` for a language without a default parser, text that all comes parsed, or where
    /// `parse.model` is empty.
    pub fn parser(&self) -> Option<Model> {
        let parsed = self.corpus.paths.iter().all(|path| path.to_lowercase().contains(".conllu"));
        let name = match (self.parse.model.as_deref(), self.general.language.as_deref()) {
            (Some(""), _) => return None,
            (Some(name), _) => name,
            (None, _) if parsed && self.evaluate.mentions.is_empty() => return None,
            (None, Some("nl")) => "spacy/nl_core_news_md",
            (None, Some("en")) => "spacy/en_core_web_md",
            (None, Some("sv")) => "spacy/sv_core_news_md",
            (None, _) => return None,
        };
        Some(Model::new(self, "parse.model", name, ModelKind::Spacy))
    }

    fn check_ranges(&self) -> Result<()> {
        let Self { corpus, spans, link, train, evaluate, .. } = self;
        let share = |value: f64| (0.0..1.0).contains(&value);
        let positive = |value: f64| value.is_finite() && value > 0.0;
        let weight = |value: f64| value.is_finite() && value >= 0.0;
        let code = |code: &str| code.len() <= 3 && code.bytes().all(|b| b.is_ascii_lowercase());
        let trains_spans = self.has_ontology() && train.alpha > 0.0;
        let checks = [
            (
                "language",
                self.general.language.as_deref().is_none_or(code),
                "a code such as \"nl\"",
            ),
            ("corpus.text", !corpus.text.is_empty(), "one column or more"),
            ("corpus.validation", share(corpus.validation), "from 0 up to 1"),
            ("spans.max_tokens", spans.max_tokens > 0, "1 or more"),
            ("link.threshold", (0.0..=1.0).contains(&link.threshold), "from 0 to 1"),
            ("train.batch", (1..=65_536).contains(&train.batch), "from 1 to 65,536"),
            ("train.span_batch", (2..=65_536).contains(&train.span_batch), "from 2 to 65,536"),
            ("train.max_tokens", train.max_tokens >= 8, "8 or more"),
            ("train.epochs", positive(train.epochs), "above 0"),
            ("train.steps", train.steps != Some(0), "1 or more"),
            ("train.learning_rate", positive(train.learning_rate), "above 0"),
            ("train.weight_decay", weight(train.weight_decay), "0 or more"),
            ("train.clip_norm", positive(train.clip_norm), "above 0"),
            ("train.mask_rate", share(train.mask_rate) && train.mask_rate > 0.0, "between 0 and 1"),
            ("train.dropout", train.dropout.is_none_or(share), "from 0 up to 1"),
            ("train.alpha", weight(train.alpha), "0 or more"),
            ("train.mlm_weight", weight(train.mlm_weight), "0 or more"),
            (
                "train.mlm_weight",
                train.mlm_weight > 0.0 || trains_spans,
                "above 0 where train.alpha is 0 or there is no ontology",
            ),
            ("train.temperature", positive(train.temperature), "above 0"),
            ("train.sigma", positive(train.sigma), "above 0"),
            ("train.checkpoint_every", train.checkpoint_every > 0, "1 or more"),
            ("train.validate_every", train.validate_every > 0, "1 or more"),
            ("evaluate.clusters", evaluate.clusters >= 2, "2 or more"),
            ("evaluate.cluster_concepts", evaluate.cluster_concepts >= 2, "2 or more"),
        ];
        for (key, holds, range) in checks {
            ensure!(holds, "{key} must be {range}.");
        }
        Ok(())
    }
}
