//! The examples and settings that the encoder and its peers are timed on.

use std::fs;
use std::path::Path;

use anyhow::Result;
use serde::Serialize;
use serde_json::json;

#[derive(Serialize)]
pub struct Settings {
    pub max_tokens: usize,
    pub learning_rate: f64,
    pub weight_decay: f64,
    pub clip_norm: f64,
    pub mask_rate: f64,
    pub alpha: f64,
    pub temperature: f64,
    pub sigma: f64,
}

pub const PAPER: Settings = Settings {
    max_tokens: 128,
    learning_rate: 2e-5,
    weight_decay: 0.01,
    clip_norm: 1.0,
    mask_rate: 0.15,
    alpha: 0.2,
    temperature: 0.07,
    sigma: 15.0,
};

#[derive(Clone, Serialize)]
pub struct Workload {
    pub sentences: Vec<Vec<u32>>,
    pub spans: Vec<Span>,
    /// A row for each concept.
    pub anchors: Vec<Vec<f32>>,
    pub distances: Vec<Vec<u8>>,
    /// How many of the sentences, and of the spans, make a step.
    pub batch: usize,
    pub span_batch: usize,
}

/// Some tokens of a sentence, and the row of their concept.
#[derive(Clone, Serialize)]
pub struct Span {
    pub token_ids: Vec<u32>,
    pub start: u32,
    pub end: u32,
    pub concept: u32,
}

impl Workload {
    /// The share of a step's tokens that the MLM head sees: no special ones, and none of spans.
    pub fn masked_share(&self) -> f64 {
        let mean = |sum: usize, count: usize| sum as f64 / count.max(1) as f64;
        let sentence = mean(self.sentences.iter().map(Vec::len).sum(), self.sentences.len());
        let span = mean(self.spans.iter().map(|span| span.token_ids.len()).sum(), self.spans.len());
        let (batch, span_batch) = (self.batch as f64, self.span_batch as f64);
        PAPER.mask_rate * batch * (sentence - 2.0) / (batch * sentence + span_batch * span)
    }

    /// Writes JSON, because the peers must also run where Python cannot read Parquet.
    pub fn write(&self, path: &Path) -> Result<()> {
        let mut all = json!(self);
        all["settings"] = json!(PAPER);
        Ok(fs::write(path, all.to_string())?)
    }
}
