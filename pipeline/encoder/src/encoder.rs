//! Embeds texts and spans with a trained model.

use std::ops::Range;
use std::path::Path;

use anyhow::Result;
use rayon::prelude::*;

use crate::batch::{self, SlotRanges};
use crate::compute::{Compute, download};
use crate::config::Config;
use crate::embeddings::Embeddings;
use crate::model::{Bert, Dropout, Layout, Parameters};
use crate::pooling::Pooling;
use crate::tokenizer::{Tokenizer, Window};
use crate::weights::WeightFile;

/// Enough texts to pack well, and few enough that their tokens take little memory.
const TEXTS_AT_ONCE: usize = 16_384;

pub struct Encoder {
    config: Config,
    tokenizer: Tokenizer,
    bert: Bert,
    parameters: Parameters,
}

/// The mean of some of a window's tokens, and what it adds to the result.
struct Share {
    tokens: Range<usize>,
    row: usize,
    weight: f32,
}

impl Encoder {
    pub fn load(folder: &Path, compute: Compute) -> Result<Self> {
        let config = Config::load(folder)?;
        let tokenizer = Tokenizer::load(folder)?;
        let mut layout = Layout::default();
        let bert = Bert::declare(&config, &mut layout);
        let parameters = Parameters::load(layout, &WeightFile::of_model(folder)?, compute)?;
        Ok(Self { config, tokenizer, bert, parameters })
    }

    pub fn config(&self) -> &Config {
        &self.config
    }

    pub fn tokenizer(&self) -> &Tokenizer {
        &self.tokenizer
    }

    /// One row for each text, in order. A text longer than the model's limit gets the mean of its
    /// windows, weighted by their lengths.
    pub fn embed_texts(&self, texts: &[&str], pooling: Pooling) -> Result<Embeddings> {
        let mut embeddings = self.zero_rows(texts.len());
        let (tokenizer, max_tokens) = (&self.tokenizer, self.config.max_tokens());
        for (chunk, texts) in texts.chunks(TEXTS_AT_ONCE).enumerate() {
            let tokenized: Vec<Vec<Vec<u32>>> = texts
                .par_iter()
                .map(|text| tokenizer.plain_windows(text, max_tokens))
                .collect::<Result<_>>()?;
            let mut shares = Vec::new();
            for (row, windows) in (chunk * TEXTS_AT_ONCE..).zip(&tokenized) {
                let selected = windows.iter().map(|window| pooling.select(window.len()));
                let total = selected.clone().map(|(_, weight)| weight).sum::<usize>() as f32;
                shares.extend(selected.map(|(tokens, weight)| {
                    vec![Share { tokens, row, weight: weight as f32 / total }]
                }));
            }
            let windows: Vec<&[u32]> = tokenized.iter().flatten().map(Vec::as_slice).collect();
            self.add_shares(&windows, &shares, &mut embeddings)?;
        }
        Ok(embeddings)
    }

    /// The mean of each span's tokens in their window: one row for each span, in order.
    pub fn embed_spans(&self, windows: &[Window]) -> Result<Embeddings> {
        let (mut token_ids, mut shares, mut rows) = (Vec::new(), Vec::new(), 0);
        for window in windows.iter().filter(|window| !window.spans.is_empty()) {
            let of_window = (rows..).zip(&window.spans).map(|(row, span)| {
                let tokens = batch::span_range(&span.tokens, &window.token_ids)?;
                Ok(Share { tokens, row, weight: 1.0 })
            });
            shares.push(of_window.collect::<Result<_>>()?);
            token_ids.push(window.token_ids.as_slice());
            rows += window.spans.len();
        }
        let mut embeddings = self.zero_rows(rows);
        self.add_shares(&token_ids, &shares, &mut embeddings)?;
        Ok(embeddings)
    }

    fn zero_rows(&self, rows: usize) -> Embeddings {
        let width = self.config.hidden_size();
        Embeddings { width, values: vec![0.0; rows * width] }
    }

    /// Runs the windows, and adds the shares of each to their rows.
    fn add_shares(
        &self,
        windows: &[&[u32]],
        shares: &[Vec<Share>],
        embeddings: &mut Embeddings,
    ) -> Result<()> {
        windows.iter().try_for_each(|window| self.config.check_window(window))?;
        let (compute, width) = (self.parameters.compute(), embeddings.width);
        for batch in batch::pack(windows, compute.tile_sizes().batch_tokens) {
            let (mut ranges, mut in_batch) = (SlotRanges::default(), Vec::new());
            for placement in &batch.sentences {
                for share in &shares[placement.sentence] {
                    ranges.push(placement, share.tokens.clone());
                    in_batch.push(share);
                }
            }
            let pass =
                self.bert.forward(&self.parameters, &batch, &ranges.slots, &mut Dropout::Off);
            let means = download::<f32>(&ranges.means(&pass.states, compute));
            for (share, mean) in in_batch.iter().zip(means.chunks_exact(width)) {
                let row = &mut embeddings.values[share.row * width..][..width];
                row.iter_mut().zip(mean).for_each(|(sum, value)| *sum += share.weight * value);
            }
        }
        Ok(())
    }
}
