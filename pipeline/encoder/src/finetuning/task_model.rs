//! A fine-tuned model: its folder, and its predictions.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use ontobert_math::first_maximum;
use rayon::prelude::*;

use super::labels::{Mark, Prediction, TaskKind};
use super::network::{Network, pooled};
use super::settings::Settings;
use super::task::Task;
use super::{tags, viterbi};
use crate::compute::Compute;
use crate::config::{Config, WINDOW_KEY};
use crate::model::{Bert, Frozen, Layout, Parameters, TaskHead};
use crate::tokenizer::Tokenizer;
use crate::tokenizer::overlapping::WindowedText;
use crate::training::export::create_apart;
use crate::weights::{MODEL_FILE, WeightFile, write_safetensors};

/// Enough texts to pack well, and few enough that their logits take little memory.
const TEXTS_AT_ONCE: usize = 1024;

pub struct TaskModel {
    /// The folder that it was read from.
    origin: PathBuf,
    pub(super) config: Config,
    tokenizer: Tokenizer,
    task: Task,
    max_tokens: usize,
    pub(super) network: Network,
}

/// A model's raw output, for comparing it with another implementation's.
#[derive(Clone, Debug, PartialEq)]
pub struct WindowLogits {
    pub token_ids: Vec<u32>,
    /// For entities, a row for each token but the first and the last. Otherwise one row.
    pub logits: Vec<f32>,
}

impl TaskModel {
    /// Reads a `…ForTokenClassification` folder with BIO tags, or a `…ForSequenceClassification`.
    pub fn load(folder: &Path, compute: Compute) -> Result<Self> {
        let config = Config::load(folder)?;
        let task =
            Task::of_model(&config).map_err(|error| anyhow!("{}: {error}", folder.display()))?;
        let trained_with = config.value(WINDOW_KEY).as_u64().map(|tokens| tokens as usize);
        let max_tokens = trained_with.unwrap_or(config.max_tokens());
        Self::read(folder, config, task, max_tokens, None, compute)
    }

    /// A base with a new head.
    pub(super) fn start(
        base: &Path,
        task: Task,
        settings: &Settings,
        compute: Compute,
    ) -> Result<Self> {
        let Settings { max_tokens, seed, .. } = *settings;
        Self::read(base, Config::load(base)?, task, max_tokens, Some(seed), compute)
    }

    fn read(
        folder: &Path,
        config: Config,
        task: Task,
        max_tokens: usize,
        seed_of_new_head: Option<u64>,
        compute: Compute,
    ) -> Result<Self> {
        config.check_length(max_tokens)?;
        let (tokenizer, file) = (Tokenizer::load(folder)?, WeightFile::of_model(folder)?);
        let (kind, outputs, mut layout) = (task.kind, task.outputs(), Layout::default());
        let bert = Bert::declare(&config, &mut layout);
        let head = match kind {
            TaskKind::Entities => TaskHead::for_tokens(&config, outputs, &mut layout),
            _ => TaskHead::for_windows(&config, outputs, &mut layout),
        };
        if let Some(seed) = seed_of_new_head {
            let deviation = config.architecture.initializer_range;
            layout.initialise(TaskHead::PREFIX, seed, deviation);
            if !file.has_any(TaskHead::POOLER) {
                layout.initialise(TaskHead::POOLER, seed, deviation);
            }
        }
        let parameters = Frozen::new(Parameters::load(layout, &file, compute)?);
        let network = Network { kind, outputs, bert, head, parameters };
        Ok(Self { origin: folder.to_owned(), config, tokenizer, task, max_tokens, network })
    }

    pub fn kind(&self) -> TaskKind {
        self.task.kind
    }

    /// The entity types or classes, which a [`Mark`] indexes.
    pub fn labels(&self) -> &[String] {
        &self.task.labels
    }

    /// For each text its entities in order, its one best class, or its labels above 0.5.
    pub fn predict(&self, texts: &[&str]) -> Result<Vec<Vec<Prediction>>> {
        let mut predictions = Vec::with_capacity(texts.len());
        for texts in texts.chunks(TEXTS_AT_ONCE) {
            let texts: Vec<WindowedText> =
                texts.par_iter().map(|text| self.windows(text)).collect::<Result<_>>()?;
            let logits = self.network.logits(&token_ids(&texts));
            let mut rest = logits.as_slice();
            for text in &texts {
                let own = rest.split_off(..text.windows.len()).expect("each window has logits");
                predictions.push(match self.kind() {
                    TaskKind::Entities => self.entities(text, own),
                    TaskKind::OneLabel => best_class(pooled(own)),
                    TaskKind::SeveralLabels => likely_labels(pooled(own)),
                });
            }
        }
        Ok(predictions)
    }

    /// The windows of a text, with the logits that `predict` decodes.
    pub fn logits(&self, text: &str) -> Result<Vec<WindowLogits>> {
        let text = [self.windows(text)?];
        let windows = token_ids(&text);
        let logits = self.network.logits(&windows).into_iter().zip(windows);
        Ok(logits.map(|(logits, ids)| WindowLogits { token_ids: ids.into(), logits }).collect())
    }

    /// Writes a Hugging Face folder.
    pub fn export(&self, folder: &Path) -> Result<()> {
        create_apart(folder, &self.origin)?;
        let (class, mut keys) = self.task.for_config();
        keys.insert(WINDOW_KEY.into(), self.max_tokens.into());
        self.config.save_with_head(folder, class, keys)?;
        self.tokenizer.save(folder)?;
        let parameters = &self.network.parameters;
        let tensors = parameters.by_name(&parameters.master);
        write_safetensors(&folder.join(MODEL_FILE), &tensors, &[("format", "pt")])
    }

    pub(super) fn windows(&self, text: &str) -> Result<WindowedText> {
        let for_entities = self.kind() == TaskKind::Entities;
        let text = self.tokenizer.overlapping_windows(text, self.max_tokens, for_entities)?;
        text.windows.iter().try_for_each(|window| self.config.check_window(&window.token_ids))?;
        Ok(text)
    }

    /// Decodes the whole document at once, by each word's first token in its most central window.
    fn entities(&self, text: &WindowedText, of_windows: &[Vec<f32>]) -> Vec<Prediction> {
        let (tags, outputs) = (&self.task.tags, self.task.outputs());
        let mut scores = Vec::with_capacity(text.words.len() * outputs);
        for token in text.words.iter().map(|word| word.tokens.start) {
            let window = text.windows.partition_point(|window| window.central.end <= token);
            let row = token - text.windows[window].tokens.start;
            scores.extend(log_softmax(&of_windows[window][row * outputs..][..outputs]));
        }
        let path = viterbi::best_path(&scores, tags).into_iter().zip(scores.chunks_exact(outputs));
        tags::decode(&text.words, path.map(|(output, row)| (tags[output], row[output].exp())))
    }
}

fn token_ids(texts: &[WindowedText]) -> Vec<&[u32]> {
    texts.iter().flat_map(|text| &text.windows).map(|window| &window.token_ids[..]).collect()
}

fn best_class(logits: Vec<f32>) -> Vec<Prediction> {
    let (label, score) = first_maximum(&log_softmax(&logits).collect::<Vec<_>>());
    vec![Prediction { mark: Mark { label, chars: None }, score: score.exp() }]
}

fn likely_labels(logits: Vec<f32>) -> Vec<Prediction> {
    let prediction = |(label, logit): (usize, f32)| Prediction {
        mark: Mark { label, chars: None },
        score: 1.0 / (1.0 + (-logit).exp()),
    };
    logits.into_iter().enumerate().filter(|&(_, logit)| logit > 0.0).map(prediction).collect()
}

fn log_softmax(logits: &[f32]) -> impl Iterator<Item = f32> {
    let highest = first_maximum(logits).1;
    let log_total = logits.iter().map(|logit| (logit - highest).exp()).sum::<f32>().ln();
    logits.iter().map(move |logit| logit - highest - log_total)
}
