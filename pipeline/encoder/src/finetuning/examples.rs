//! The host's share of fine-tuning: labelled text as examples, and those in batches.

use anyhow::{Context, Result, bail, ensure};
use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::labels::{Labelled, Mark, TaskKind};
use super::settings::Settings;
use super::tags;
use super::task_model::TaskModel;
use crate::batch::{self, Batch};
use crate::compute::Compute;
use crate::random::{self, Purpose};
use crate::tokenizer::overlapping::OverlappingWindow;

/// What a batch counts: one window with entities, or a whole document with classes.
pub struct Example {
    pub windows: Vec<Vec<u32>>,
    /// The output that is right for each token, or the document's labels.
    pub gold: Vec<usize>,
}

pub struct Examples {
    pub all: Vec<Example>,
    pub unreachable: usize,
}

impl Examples {
    pub fn new(documents: &[Labelled], model: &TaskModel) -> Result<Self> {
        let of_documents: Vec<Result<Self>> =
            documents.par_iter().map(|document| Self::of_document(document, model)).collect();
        let mut examples = Self { all: Vec::new(), unreachable: 0 };
        for (number, more) in (1..).zip(of_documents) {
            let more = more.with_context(|| format!("document {number}"))?;
            examples.all.extend(more.all);
            examples.unreachable += more.unreachable;
        }
        Ok(examples)
    }

    fn of_document(Labelled { text, marks }: &Labelled, model: &TaskModel) -> Result<Self> {
        let labels = model.labels().len();
        ensure!(
            marks.iter().all(|mark| mark.label < labels),
            "a label is none of the task's {labels}. List all labels."
        );
        let windowed = model.windows(text)?;
        if model.kind() != TaskKind::Entities {
            let mut gold: Vec<usize> = marks.iter().map(|mark| mark.label).collect();
            gold.sort_unstable();
            gold.dedup();
            ensure!(
                model.kind() == TaskKind::SeveralLabels || gold.len() == 1,
                "it has {} classes. Give each document one, or make the task multi-label.",
                gold.len()
            );
            let windows = windowed.windows.into_iter().map(|window| window.token_ids).collect();
            return Ok(Self { all: vec![Example { windows, gold }], unreachable: 0 });
        }
        let length = text.chars().count();
        let entity = |Mark { label, chars }: &Mark| match chars {
            Some(chars) if chars.start <= chars.end && chars.end.0 as usize <= length => {
                Ok((chars.clone(), *label))
            }
            _ => bail!("an entity does not lie in its text. Check its character offsets."),
        };
        let entities = marks.iter().map(entity).collect::<Result<_>>()?;
        let (tags, unreachable) = tags::encode(&windowed, entities);
        let example = |window: OverlappingWindow| Example {
            gold: tags[window.tokens].iter().map(|tag| tag.output()).collect(),
            windows: vec![window.token_ids],
        };
        let with_text = windowed.windows.into_iter().filter(|window| !window.tokens.is_empty());
        Ok(Self { all: with_text.map(example).collect(), unreachable })
    }
}

impl Example {
    pub fn window_slices(&self) -> impl Iterator<Item = &[u32]> {
        self.windows.iter().map(Vec::as_slice)
    }
}

pub struct PreparedStep<'a> {
    /// The examples of one window, which the sentences of `micro_batches` index.
    pub short: Vec<&'a Example>,
    pub micro_batches: Vec<Batch>,
    /// The documents of several windows. Which of those train depends on the weights.
    pub long: Vec<&'a Example>,
    pub batch_tokens: usize,
    pub tokens: u64,
}

/// The steps of all epochs. An epoch's order follows from the seed and the epoch's number.
pub struct Batches<'a> {
    examples: &'a [Example],
    order: Vec<&'a Example>,
    batch: usize,
    batch_tokens: usize,
    compute: Compute,
    seed: u64,
}

impl<'a> Batches<'a> {
    pub fn new(examples: &'a [Example], settings: &Settings, compute: Compute) -> Self {
        let batch_tokens = batch::micro_batch_tokens(settings.micro_batch_tokens, compute);
        Self {
            examples,
            order: Vec::new(),
            batch: settings.batch,
            batch_tokens,
            compute,
            seed: settings.seed,
        }
    }

    /// The last may have fewer examples.
    pub fn steps_per_epoch(&self) -> u64 {
        self.examples.len().div_ceil(self.batch) as u64
    }

    /// Steps must be asked for in order.
    pub fn prepare(&mut self, step: u64) -> PreparedStep<'a> {
        let (epoch, step) = (step / self.steps_per_epoch(), step % self.steps_per_epoch());
        if step == 0 {
            self.order = self.examples.iter().collect();
            self.order.shuffle(&mut random::generator(self.seed, Purpose::ExampleOrder, epoch));
        }
        let examples = self.order[step as usize * self.batch..].iter().copied().take(self.batch);
        let tokens = examples.clone().flat_map(Example::window_slices).map(|ids| ids.len() as u64);
        let (short, long): (Vec<_>, _) = examples.partition(|example| example.windows.len() == 1);
        let windows: Vec<&[u32]> = short.iter().flat_map(|short| short.window_slices()).collect();
        let micro_batches = batch::pack_for_training(&windows, self.batch_tokens, self.compute);
        let (batch_tokens, tokens) = (self.batch_tokens, tokens.sum());
        PreparedStep { short, micro_batches, long, batch_tokens, tokens }
    }
}
