//! Embeds texts and spans with a trained model.

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;

use anyhow::Result;
use ontobert_math::Kernels;
use rayon::prelude::*;
use tch::{Device, Kind};

use crate::batch::{self, Batch, Placement, SlotRanges};
use crate::compute::{Compute, download};
use crate::config::Config;
use crate::embeddings::Embeddings;
use crate::model::{Bert, Dropout, Frozen, Layout, Parameters};
use crate::pooling::Pooling;
use crate::tokenizer::{Tokenizer, Window};
use crate::weights::WeightFile;

/// Enough texts to pack well, and few enough that their tokens take little memory.
pub const TEXTS_AT_ONCE: usize = 16_384;

pub struct Encoder {
    config: Config,
    tokenizer: Tokenizer,
    bert: Bert,
    parameters: Frozen,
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
        Ok(Self { config, tokenizer, bert, parameters: Frozen::new(parameters) })
    }

    /// The model with its products in 16-bit integers, on a CPU where that is faster.
    pub(crate) fn faster_in_integers(&self) -> Option<Bert> {
        let Compute { device, kind } = self.parameters.compute();
        let is_faster =
            (device, kind) == (Device::Cpu, Kind::Float) && Kernels::best().favours_integers();
        is_faster.then(|| Bert::in_integers(&self.config, &self.parameters))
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
        self.embed_texts_with(&self.bert, texts, pooling)
    }

    pub(crate) fn embed_texts_with(
        &self,
        bert: &Bert,
        texts: &[&str],
        pooling: Pooling,
    ) -> Result<Embeddings> {
        let mut embeddings = self.zero_rows(texts.len());
        let (tokenizer, max_tokens) = (&self.tokenizer, self.config.max_tokens());
        for (chunk, texts) in texts.chunks(TEXTS_AT_ONCE).enumerate() {
            let tokenized: Vec<Vec<Vec<u32>>> = texts
                .par_iter()
                .map(|text| tokenizer.plain_windows(text, max_tokens))
                .collect::<Result<_>>()?;
            // Texts often have the same tokens, as `Fever` and `fever` do in an uncased model.
            let (mut windows, mut shares, mut places) = (Vec::new(), Vec::new(), HashMap::new());
            for (row, of_text) in (chunk * TEXTS_AT_ONCE..).zip(&tokenized) {
                let selected = of_text.iter().map(|window| pooling.select(window.len()));
                let total = selected.clone().map(|(_, weight)| weight).sum::<usize>() as f32;
                for (window, (tokens, weight)) in of_text.iter().zip(selected) {
                    let place = *places.entry(window).or_insert_with(|| {
                        windows.push(window.as_slice());
                        shares.push(Vec::new());
                        windows.len() - 1
                    });
                    shares[place].push(Share { tokens, row, weight: weight as f32 / total });
                }
            }
            self.add_shares(bert, &windows, &shares, &mut embeddings)?;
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
        self.add_shares(&self.bert, &token_ids, &shares, &mut embeddings)?;
        Ok(embeddings)
    }

    fn zero_rows(&self, rows: usize) -> Embeddings {
        let width = self.config.hidden_size();
        Embeddings { width, values: vec![0.0; rows * width] }
    }

    /// Runs the windows, and adds the shares of each to their rows.
    fn add_shares(
        &self,
        bert: &Bert,
        windows: &[&[u32]],
        shares: &[Vec<Share>],
        embeddings: &mut Embeddings,
    ) -> Result<()> {
        windows.iter().try_for_each(|window| self.config.check_window(window))?;
        let (compute, width) = (self.parameters.compute(), embeddings.width);
        let batches: Vec<_> = batch::pack(windows, compute.tile_sizes().embedding_tokens).collect();
        let run = |batch| self.means(bert, batch, shares);
        // A batch for each core stays in that core's cache, and no core waits for another.
        let means: Vec<_> = if compute.device.is_cuda() {
            batches.iter().map(run).collect()
        } else {
            batches.par_iter().with_max_len(1).map(run).collect()
        };
        for (batch, means) in batches.iter().zip(means) {
            for ((_, share), mean) in shares_in(batch, shares).zip(means.chunks_exact(width)) {
                let row = &mut embeddings.values[share.row * width..][..width];
                row.iter_mut().zip(mean).for_each(|(sum, value)| *sum += share.weight * value);
            }
        }
        Ok(())
    }

    /// A row for each share in the batch.
    fn means(&self, bert: &Bert, batch: &Batch, shares: &[Vec<Share>]) -> Vec<f32> {
        let (parameters, mut ranges) = (&self.parameters, SlotRanges::default());
        shares_in(batch, shares)
            .for_each(|(placed, share)| ranges.push(placed, share.tokens.clone()));
        let pass = bert.forward(parameters, batch, &ranges.slots, &mut Dropout::Off);
        download(&ranges.means(&pass.states, parameters.compute()))
    }
}

fn shares_in<'a>(
    batch: &'a Batch,
    shares: &'a [Vec<Share>],
) -> impl Iterator<Item = (&'a Placement, &'a Share)> {
    let of =
        |placed: &'a Placement| shares[placed.sentence].iter().map(move |share| (placed, share));
    batch.sentences.iter().flat_map(of)
}
