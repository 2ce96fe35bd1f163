//! The loop that pre-training and fine-tuning share: prepare a step ahead, add its gradient, update.

use std::ops::{ControlFlow, Range};
use std::sync::mpsc::{self, Receiver};
use std::thread::{self, Scope};
use std::time::Instant;

use anyhow::{Context, Result, bail};
use tch::Tensor;

use super::adamw::AdamW;
use crate::compute::download;
use crate::model::{Gradients, Parameters};

/// How many steps are kept ready, so that the device never waits for examples.
const STEPS_AHEAD: usize = 2;

/// A model in training, with its losses.
pub trait Learn {
    /// A step's examples, as far as the host can take them.
    type Prepared: Send;
    /// What messages call the losses.
    const LOSSES: &[&str];

    /// Adds the step's gradient, and returns the losses, still on the device.
    fn add_gradient(&mut self, prepared: &Self::Prepared, step: u64) -> Tensor;

    fn buffers(&mut self) -> (&mut Parameters, &mut Gradients);
}

/// A step after its update.
pub struct Taken<Prepared> {
    pub prepared: Prepared,
    pub steps_done: u64,
    pub learning_rate: f64,
    pub losses: Vec<f64>,
    /// Before clipping.
    pub gradient_norm: f64,
    pub seconds: f64,
}

/// Takes the `steps`, unless `after` one of them says to stop. `prepare` runs on another thread.
/// A loss or gradient that is not finite is an error, and changes no weight.
pub fn take_steps<L: Learn>(
    learner: &mut L,
    optimiser: &mut AdamW,
    steps: Range<u64>,
    prepare: impl FnMut(u64) -> Result<L::Prepared> + Send,
    mut after: impl FnMut(&L, &AdamW, Taken<L::Prepared>) -> Result<ControlFlow<()>>,
) -> Result<()> {
    thread::scope(|scope| {
        let ready = prepare_ahead(scope, prepare, steps.clone());
        for step in steps {
            let started = Instant::now();
            let prepared = ready.recv().context("the source of examples stopped")??;
            let losses = learner.add_gradient(&prepared, step);
            let (parameters, gradients) = learner.buffers();
            let norm = optimiser.update(parameters, gradients, &losses, step)?;

            // The step's only wait for the device.
            let mut losses = download::<f64>(&Tensor::cat(&[losses, norm.view(1)], 0));
            let gradient_norm = losses.pop().expect("the norm comes last");
            check_finite(L::LOSSES, &losses, gradient_norm, step)?;
            let taken = Taken {
                prepared,
                steps_done: step + 1,
                learning_rate: optimiser.settings.learning_rate_at(step),
                losses,
                gradient_norm,
                seconds: started.elapsed().as_secs_f64(),
            };
            if after(learner, optimiser, taken)?.is_break() {
                break;
            }
        }
        Ok(())
    })
}

/// Prepares the steps in order, until the receiver is dropped.
fn prepare_ahead<'scope, Prepared: Send + 'scope>(
    scope: &'scope Scope<'scope, '_>,
    mut prepare: impl FnMut(u64) -> Result<Prepared> + Send + 'scope,
    steps: Range<u64>,
) -> Receiver<Result<Prepared>> {
    let (sender, receiver) = mpsc::sync_channel(STEPS_AHEAD);
    scope.spawn(move || {
        for step in steps {
            let prepared = prepare(step);
            let failed = prepared.is_err();
            if sender.send(prepared).is_err() || failed {
                break;
            }
        }
    });
    receiver
}

fn check_finite(names: &[&str], losses: &[f64], norm: f64, step: u64) -> Result<()> {
    if norm.is_finite() && losses.iter().all(|loss| loss.is_finite()) {
        return Ok(());
    }
    let losses: String =
        names.iter().zip(losses).map(|(name, loss)| format!("{name} {loss}, ")).collect();
    bail!(
        "step {} is not finite ({losses}gradient norm {norm}), so training stopped before its \
         update. Lower the learning rate, or use f32.",
        step + 1
    )
}
