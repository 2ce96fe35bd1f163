//! Fine-tuning on labelled text, and the task models that it gives.

mod examples;
mod labels;
mod learner;
mod losses;
mod network;
mod settings;
mod tags;
mod task;
mod task_model;
mod viterbi;

use std::mem;
use std::ops::ControlFlow;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::compute::Compute;
use crate::training::adamw::AdamW;
use crate::training::stepping::take_steps;
use examples::{Batches, Examples};
pub use labels::{Labelled, Mark, Prediction, TaskKind};
use learner::Learner;
pub use settings::Settings;
use task::Task;
pub use task_model::{TaskModel, WindowLogits};

pub struct FineTuning<'a> {
    /// The folder of the model to start from. Its pooler is used, and its classifier never.
    pub base: &'a Path,
    pub kind: TaskKind,
    /// The entity types or classes, which a [`Mark`] indexes.
    pub labels: &'a [String],
    pub settings: Settings,
    pub compute: Compute,
    pub train: &'a [Labelled<'a>],
    /// If there is none, all epochs run and the last is the result.
    pub validation: &'a [Labelled<'a>],
}

pub struct FineTuned {
    /// With the weights of the best epoch.
    pub model: TaskModel,
    pub epochs: Vec<EpochLog>,
    /// The first epoch with the lowest validation loss.
    pub best_epoch: usize,
    /// The training entities that tokenisation or overlap lets no tag sequence express.
    pub unreachable: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct EpochLog {
    /// Counts from 1.
    pub epoch: usize,
    /// The number of steps done, those of earlier epochs included.
    pub steps: u64,
    /// The mean over this epoch's steps.
    pub training_loss: f64,
    /// NaN without validation text.
    pub validation_loss: f64,
    /// The tokens of this epoch's windows, without padding.
    pub tokens: u64,
    /// The time that this epoch's steps took, validation apart.
    pub seconds: f64,
}

/// Trains a new head and the encoder under it. `on_step` gets the number of steps done, and the
/// most that there can be.
pub fn fine_tune(job: FineTuning, mut on_step: impl FnMut(u64, u64)) -> Result<FineTuned> {
    let FineTuning { base, settings, compute, .. } = job;
    settings.check()?;
    let model = TaskModel::start(base, Task::new(job.kind, job.labels)?, &settings, compute)?;
    let train = Examples::new(job.train, &model).context("training set")?;
    let validation = Examples::new(job.validation, &model).context("validation set")?;
    ensure!(!train.all.is_empty(), "there is no text to train on. Check the task's files.");

    let mut batches = Batches::new(&train.all, &settings, compute);
    let steps_per_epoch = batches.steps_per_epoch();
    let steps = steps_per_epoch.saturating_mul(settings.epochs as u64);
    let mut learner = Learner::new(&model, &settings);
    let parameters = &*model.network.parameters;
    let mut optimiser = AdamW::new(parameters, settings.optimisation(steps));

    let (mut epochs, mut running) = (Vec::<EpochLog>::new(), EpochLog::default());
    let (mut best_epoch, mut best_weights) = (0, parameters.master.empty_like());
    let prepare = |step| Ok(batches.prepare(step));
    take_steps(&mut learner, &mut optimiser, 0..steps, prepare, |learner, _, taken| {
        running.training_loss += taken.losses[0] / steps_per_epoch as f64;
        running.tokens += taken.prepared.tokens;
        running.seconds += taken.seconds;
        on_step(taken.steps_done, steps);
        if !taken.steps_done.is_multiple_of(steps_per_epoch) {
            return Ok(ControlFlow::Continue(()));
        }
        let (epoch, validation_loss) = (epochs.len() + 1, learner.validation_loss(&validation.all));
        let is_lowest = epochs.iter().all(|earlier| validation_loss < earlier.validation_loss);
        if is_lowest || validation.all.is_empty() {
            best_epoch = epoch;
            best_weights.copy_(&parameters.master);
        }
        let steps = taken.steps_done;
        epochs.push(EpochLog { epoch, steps, validation_loss, ..mem::take(&mut running) });
        let is_stale = settings.patience > 0 && epoch - best_epoch >= settings.patience;
        Ok(if is_stale { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    })?;
    parameters.restore(&best_weights);
    Ok(FineTuned { model, epochs, best_epoch, unreachable: train.unreachable })
}
