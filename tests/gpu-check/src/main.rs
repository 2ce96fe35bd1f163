//! Checks the encoder on a device against the CPU, and times it. It makes its own models and text.

mod agreement;
mod card;
mod language;
mod learning;
mod model;
mod options;
mod peers;
mod run;
mod search;
mod speed;
mod tasks;
mod verdicts;

use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use ontobert_encoder::Precision;

use crate::options::{Options, Part};
use crate::verdicts::Verdicts;

fn main() -> ExitCode {
    match run(&Options::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("gpu-check: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(options: &Options) -> Result<()> {
    let (exact, rounded) = (options.compute(Precision::F32)?, options.compute(Precision::Bf16)?);
    let mut verdicts = Verdicts::default();
    if options.only != Some(Part::Speed) {
        let shape = options.size.checked_shape();
        // Weights large enough that attention is far from even, so that a wrong mask shows.
        let model = model::random(shape, (shape.hidden_size as f32).powf(-0.5))?;
        verdicts.run("outputs and gradients", |verdicts| {
            agreement::check(model.path(), shape, exact, rounded, verdicts)
        });
        verdicts.run("search", |verdicts| search::check(options.size, exact, verdicts));
        verdicts.run("tasks", |verdicts| tasks::check(model.path(), shape, exact, verdicts));
        verdicts
            .run("training", |verdicts| learning::check(model.path(), shape, rounded, verdicts));
    }
    if options.only != Some(Part::Checks) {
        verdicts.run("speed", |verdicts| speed::measure(options, rounded, verdicts));
    }
    verdicts.finish()
}
