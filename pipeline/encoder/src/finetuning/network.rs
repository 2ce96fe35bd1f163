//! The encoder with a task's head: from windows to logits.

use std::ops::Range;

use rayon::prelude::*;
use tch::Tensor;

use super::labels::TaskKind;
use crate::batch::{self, Batch};
use crate::compute::download;
use crate::model::{Bert, Dropout, Frozen, Parameters, Pass, TaskHead};

pub struct Network {
    pub kind: TaskKind,
    pub outputs: usize,
    pub bert: Bert,
    pub head: TaskHead,
    pub parameters: Frozen,
}

impl Network {
    /// The tokens of a window that get logits: those of the text for entities, else the first.
    fn scored(&self, window_length: usize) -> Range<usize> {
        if self.kind == TaskKind::Entities { 1..window_length - 1 } else { 0..1 }
    }

    /// The logits are `[scored tokens, outputs]`, in the order of the batch's windows.
    pub fn forward(
        &self,
        parameters: &Parameters,
        batch: &Batch,
        dropout: &mut Dropout,
    ) -> (Pass, Tensor) {
        let slots = batch.sentences.iter().flat_map(|placed| {
            self.scored(placed.length).map(|token| (placed.first_slot + token) as i64)
        });
        let pass = self.bert.forward(parameters, batch, &slots.collect::<Vec<_>>(), dropout);
        let logits = self.head.forward(parameters, &pass.states, dropout);
        (pass, logits)
    }

    /// For each window `[scored tokens, outputs]`, without dropout.
    pub fn logits(&self, windows: &[&[u32]]) -> Vec<Vec<f32>> {
        let compute = self.parameters.compute();
        let batches: Vec<_> = batch::pack(windows, compute.tile_sizes().embedding_tokens).collect();
        let run = |batch| download(&self.forward(&self.parameters, batch, &mut Dropout::Off).1);
        // A batch for each core, as in the `Encoder`.
        let of_batches: Vec<Vec<f32>> = if compute.device.is_cuda() {
            batches.iter().map(run).collect()
        } else {
            batches.par_iter().with_max_len(1).map(run).collect()
        };
        let mut logits = vec![Vec::new(); windows.len()];
        for (batch, values) in batches.iter().zip(of_batches) {
            let mut values = values.into_iter();
            for placed in &batch.sentences {
                let count = self.scored(placed.length).len() * self.outputs;
                logits[placed.sentence].extend(values.by_ref().take(count));
            }
        }
        logits
    }
}

/// A document's logits: for each label, the highest among its windows.
pub fn pooled(of_windows: &[Vec<f32>]) -> Vec<f32> {
    let highest = |label| of_windows.iter().map(|logits| logits[label]).fold(f32::MIN, f32::max);
    (0..of_windows[0].len()).map(highest).collect()
}
