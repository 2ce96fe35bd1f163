//! Every recipe key, with its default. The comments here are the source of the key tables in
//! docs/reference.md.

use anyhow::{Result, anyhow, bail};
use serde::{Deserialize, Serialize};

use super::Recipe;
use super::values::{Device, List, Method, Precision, Text, Unit};

struct Key {
    /// With its section: `train.batch`.
    name: &'static str,
    doc: &'static str,
    default: serde_json::Value,
}

macro_rules! sections {
    ($($section:ident, $prefix:literal, $name:ident {
        $($(#[doc = $doc:literal])+ $key:ident: $kind:ty = $default:expr,)+
    })+) => {
        $(
            #[derive(Clone, Debug, Serialize)]
            pub struct $name {
                $($(#[doc = $doc])+ pub $key: $kind,)+
            }

            impl Default for $name {
                fn default() -> Self {
                    Self { $($key: $default,)+ }
                }
            }
        )+

        fn keys() -> Vec<Key> {
            vec![$($(Key {
                name: concat!($prefix, stringify!($key)),
                doc: concat!($($doc),+).trim(),
                default: serde_json::json!($name::default().$key),
            },)+)+]
        }

        impl Recipe {
            pub(super) fn set(&mut self, key: &str, value: &toml::Value) -> Result<()> {
                let invalid = |error: toml::de::Error| anyhow!("{key}: {}.", error.message().trim());
                match key {
                    $($(concat!($prefix, stringify!($key)) => {
                        self.$section.$key = <$kind>::deserialize(value.clone()).map_err(invalid)?
                    })+)+
                    _ => bail!("unknown key {key}. Did you mean {}?", nearest_key(key)),
                }
                Ok(())
            }
        }
    };
}

sections! {
    general, "", General {
        /// The set of defaults: `ontobert` or `dokterbert`. Both have the paper's settings.
        method: Method = Method::Ontobert,
        /// The language of the text and of the terms, such as `nl`, `en` or `sv`.
        language: Option<String> = None,
        /// Where models run: `auto` (a GPU if there is one), `cpu` or `cuda`.
        device: Device = Device::Auto,
    }

    corpus, "corpus.", Corpus {
        /// Files and folders of text.
        paths: List = List::default(),
        /// The columns that hold the text. Several are joined by line breaks.
        text: List = List(vec!["text".into()]),
        /// The column that names a document. Without it: `id`, else the file and line.
        id: Option<Text> = None,
        /// The column that names the patient. The validation split never divides a group.
        group: Option<Text> = None,
        /// The column that holds the date.
        date: Option<Text> = None,
        /// How dates are written where they are not ISO, such as `%d-%m-%Y`.
        date_format: Option<String> = None,
        /// What a document is in a `.txt` file: `file`, `line` or `paragraph`.
        unit: Unit = Unit::File,
        /// The share of groups, else of documents, that is held out to measure MLM loss.
        validation: f64 = 0.01,
    }

    ontology, "ontology.", Ontology {
        /// RF2 zips or folders, OBO files and TSV files. Several are merged.
        paths: List = List::default(),
        /// Only these concepts and their descendants are linked. Without it: clinical finding and
        /// procedure for SNOMED CT, and every concept for other ontologies.
        roots: List = List::default(),
        /// The RF2 language refset that decides preferred terms. Without it: the language's main one.
        refset: Option<Text> = None,
    }

    parse, "parse.", Parse {
        /// A spaCy model. Without it: `spacy/nl_core_news_md`, `spacy/en_core_web_md` or
        /// `spacy/sv_core_news_md`, by language. `""` for none, where the corpus is CoNLL-U.
        model: Option<String> = None,
    }

    spans, "spans.", Spans {
        /// The longest span, in parser tokens.
        max_tokens: usize = 10,
        /// Words that are never a span, beside the built-in Dutch, English and Swedish ones.
        stop_words: List = List::default(),
    }

    link, "link.", Link {
        /// A SapBERT-style or sentence-transformers model. Without it, all links are exact.
        model: Option<String> = None,
        /// The lowest cosine between a span and its nearest term that makes a link.
        threshold: f64 = 0.85,
    }

    train, "train.", Train {
        /// The BERT, RoBERTa or XLM-R model to start from, as a folder or a Hugging Face id.
        base: Option<String> = None,
        /// MLM sentences in a step.
        batch: usize = 128,
        /// Linked spans in a step, each in its unmasked sentence.
        span_batch: usize = 16,
        /// The longest model input, special tokens included. Longer sentences become windows.
        max_tokens: usize = 128,
        /// Passes over the training text; fractions are allowed.
        epochs: f64 = 1.0,
        /// The length of the run in steps, instead of `epochs`.
        steps: Option<u64> = None,
        /// The peak, after the warm-up. It then falls linearly to zero.
        learning_rate: f64 = 2e-5,
        /// Capped at a tenth of the run.
        warmup_steps: u64 = 1000,
        /// AdamW's; not on biases and norms.
        weight_decay: f64 = 0.01,
        /// The largest gradient norm.
        clip_norm: f64 = 1.0,
        /// The share of tokens that MLM predicts.
        mask_rate: f64 = 0.15,
        /// Without it: the base model's own.
        dropout: Option<f64> = None,
        /// loss = `mlm_weight` × MLM + `alpha` × InfoNCE.
        mlm_weight: f64 = 1.0,
        /// The weight of InfoNCE.
        alpha: f64 = 0.2,
        /// τ, which divides the cosines.
        temperature: f64 = 0.07,
        /// σ: a negative at distance d weighs exp(−d/σ).
        sigma: f64 = 15.0,
        /// Decides the order of examples, the masks and dropout.
        seed: u64 = 0,
        /// `auto` (bf16 where the device has it), `bf16` or `f32`. Master weights are f32.
        precision: Precision = Precision::Auto,
        /// The most tokens in one pass; a larger step is split. 0 chooses by device. Lower it when
        /// memory runs out.
        micro_batch_tokens: usize = 0,
        /// Steps between checkpoints.
        checkpoint_every: u64 = 500,
        /// Steps between measurements of held-out MLM loss.
        validate_every: u64 = 500,
    }

    evaluate, "evaluate.", Evaluate {
        /// Gold sets, each scored by itself: brat folders and PubTator files.
        mentions: List = List::default(),
        /// Other models to score beside the trained one and its base.
        baselines: List = List::default(),
        /// k of k-means.
        clusters: usize = 50,
        /// Clustering takes the mentions of this many concepts, the most frequent.
        cluster_concepts: usize = 120,
    }
}

pub(super) fn doc_of(name: &str) -> &'static str {
    keys().iter().find(|key| key.name == name).map_or("", |key| key.doc)
}

/// Also finds a key that is spelled right but stands in the wrong section.
fn nearest_key(unknown: &str) -> &'static str {
    let last = |key: &str| key.rsplit('.').next().unwrap_or_default().to_lowercase();
    let likeness = |key: &str| {
        strsim::normalized_damerau_levenshtein(&unknown.to_lowercase(), key)
            + strsim::jaro_winkler(&last(unknown), &last(key))
            + f64::from(last(unknown) == last(key))
    };
    let names = keys().into_iter().map(|key| key.name);
    names.max_by(|a, b| likeness(a).total_cmp(&likeness(b))).unwrap_or_default()
}

/// The table of keys that ends docs/reference.md.
pub fn markdown() -> String {
    let mut table = "| Key | Default | Meaning |\n|---|---|---|\n".to_owned();
    for Key { name, doc, default } in keys() {
        let absent = default.is_null() || default.as_array().is_some_and(Vec::is_empty);
        let default = if absent { String::new() } else { format!("`{default}`") };
        table += &format!("| `{name}` | {default} | {doc} |\n");
    }
    table
}
