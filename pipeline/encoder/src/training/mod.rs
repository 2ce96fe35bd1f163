//! Continued pre-training: masked language modelling plus the ontology's contrastive loss.

mod adamw;
mod checkpoint;
mod contrastive;
mod examples;
mod export;
pub mod inspect;
mod learner;
mod masking;
mod preparation;
mod settings;
mod step_log;

use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};
use std::thread::{self, Scope};
use std::time::Instant;

use anyhow::{Context, Result, ensure};

use crate::compute::{Compute, download};
use crate::config::Config;
use crate::tokenizer::Tokenizer;
use crate::weights::MODEL_FILE;
use adamw::AdamW;
use checkpoint::Checkpoint;
pub use examples::{ExampleSource, SpanExample, StepExamples, Targets};
use export::Export;
use learner::Learner;
use preparation::{PreparedStep, Preparer};
pub use settings::TrainSettings;
pub use step_log::StepLog;

/// How many steps are kept ready, so that the device never waits for examples.
const STEPS_AHEAD: usize = 2;

pub struct Training<'a> {
    /// The folder of the model to start from.
    pub base: &'a Path,
    pub settings: TrainSettings,
    pub compute: Compute,
    /// Needed if there are spans and `alpha` is not 0.
    pub targets: Option<Targets>,
    /// Held-out sentences, as token ids.
    pub validation: Vec<Vec<u32>>,
    /// The folder for the checkpoint.
    pub checkpoints: &'a Path,
    /// Stands for all that decides the result. A checkpoint with another one is not resumed.
    pub fingerprint: &'a str,
    /// Steps after which the model is also written, each with its folder.
    pub kept: Vec<(u64, PathBuf)>,
}

/// Trains, from the checkpoint if there is one, and writes a Hugging Face folder to `export_to`.
///
/// Returns the whole log, from a row for step 0 that has the base's validation loss. `on_step` sees
/// only the rows that this call adds. A loss or gradient that is not finite is an error, and
/// changes no weight.
pub fn train(
    training: Training,
    source: impl ExampleSource,
    export_to: &Path,
    mut on_step: impl FnMut(&StepLog),
) -> Result<Vec<StepLog>> {
    let settings = &training.settings;
    let (config, tokenizer) = (Config::load(training.base)?, Tokenizer::load(training.base)?);
    let preparer = Preparer::new(&training, &config, &tokenizer)?;
    let validation = preparer.validation(&training.validation)?;
    let export = Export::start(training.base, &config, &tokenizer, export_to)?;
    let mut learner = Learner::load(training.base, &config, settings, training.compute)?;
    let mut optimiser = AdamW::new(&learner.parameters, settings);

    let checkpoint = Checkpoint::new(training.checkpoints, training.fingerprint);
    let lost = training.kept.iter().filter(|(_, folder)| !folder.join(MODEL_FILE).exists());
    let first_lost = lost.map(|(step, _)| *step).min().unwrap_or(u64::MAX);
    let mut log = checkpoint.resume(&learner.parameters, &optimiser, first_lost)?;
    if log.is_empty() {
        let validation_mlm_loss = learner.validation_loss(&validation);
        log.push(StepLog { validation_mlm_loss, ..StepLog::default() });
        on_step(&log[0]);
    }
    let steps_left = log.len() as u64 - 1..settings.steps;
    thread::scope(|scope| -> Result<()> {
        let prepared = prepare_ahead(scope, &preparer, source, steps_left.clone());
        for step in steps_left {
            let started = Instant::now();
            let prepared = prepared.recv().context("the source of examples stopped")??;
            let mut row = take_step(&mut learner, &mut optimiser, &prepared, settings, step)?;
            row.seconds = started.elapsed().as_secs_f64();

            // No count of steps is a multiple of 0, so an interval of 0 means never.
            let is_last = row.step == settings.steps;
            let kept = || training.kept.iter().filter(move |(after, _)| *after == step + 1);
            if is_last || kept().count() > 0 || row.step.is_multiple_of(settings.validate_every) {
                row.validation_mlm_loss = learner.validation_loss(&validation);
            }
            log.push(row);
            for (_, folder) in kept() {
                Export::start(training.base, &config, &tokenizer, folder)?.finish(&learner)?;
            }
            if !is_last && row.step.is_multiple_of(settings.checkpoint_every) {
                checkpoint.save(&learner.parameters, &optimiser, &log)?;
            }
            on_step(&row);
        }
        Ok(())
    })?;
    export.finish(&learner)?;
    Ok(log)
}

/// Reads, masks and packs the steps in order on another thread, until the receiver is dropped.
fn prepare_ahead<'scope>(
    scope: &'scope Scope<'scope, '_>,
    preparer: &'scope Preparer,
    mut source: impl ExampleSource + 'scope,
    steps: std::ops::Range<u64>,
) -> Receiver<Result<PreparedStep>> {
    let (sender, receiver) = mpsc::sync_channel(STEPS_AHEAD);
    scope.spawn(move || {
        for step in steps {
            let prepared = source.step(step).and_then(|examples| preparer.step(&examples, step));
            let failed = prepared.is_err();
            if sender.send(prepared).is_err() || failed {
                break;
            }
        }
    });
    receiver
}

fn take_step(
    learner: &mut Learner,
    optimiser: &mut AdamW,
    prepared: &PreparedStep,
    settings: &TrainSettings,
    step: u64,
) -> Result<StepLog> {
    let learning_rate = settings.learning_rate_at(step);
    let losses = learner.add_gradient(prepared, step);
    let Learner { parameters, gradients, .. } = learner;
    let norm = optimiser.update(parameters, gradients, &losses, learning_rate, step)?;

    // The step's only wait for the device.
    let values = download::<f64>(&tch::Tensor::cat(&[losses, norm.view(1)], 0));
    let [mlm, contrastive, norm] = values[..] else { unreachable!("two losses and a norm") };
    ensure!(
        values.iter().all(|value| value.is_finite()),
        "step {} is not finite (MLM loss {mlm}, contrastive loss {contrastive}, gradient norm \
         {norm}), so training stopped before its update. Lower the learning rate, or use f32.",
        step + 1
    );
    Ok(StepLog {
        step: step + 1,
        learning_rate,
        mlm_loss: (settings.mlm_weight != 0.0).then_some(mlm),
        contrastive_loss: prepared.has_contrastive_term.then_some(contrastive),
        gradient_norm: Some(norm),
        tokens: prepared.tokens,
        ..StepLog::default()
    })
}
