//! Plans a run, and finds now what would otherwise fail hours later.

use anyhow::{Context, Result};
use ontobert::reading;
use ontobert_encoder::{Config, Pooling};
use ontobert_formats::{Counts, corpus};
use ontobert_runtime::recipe::Recipe;
use ontobert_runtime::{Model, Plan, RunArgs, Step};

pub fn run(args: &RunArgs, goals: &[String]) -> Result<()> {
    let plan = Plan::new(args, goals)?;
    for (step, recipe) in plan.jobs() {
        check(step, recipe)?;
    }
    let program = std::env::current_exe()?;
    plan.write(program.parent().context("ontobert lies in no folder")?)?;
    match plan.labels().as_slice() {
        [] => eprintln!("plan: everything is up to date"),
        jobs => eprintln!("plan: {}", jobs.join(", ")),
    }
    Ok(())
}

fn check(step: Step, recipe: &Recipe) -> Result<()> {
    match step {
        Step::Ingest => {
            let options = reading::corpus_options(recipe);
            for path in recipe.corpus.paths.iter() {
                let files = corpus::files(&recipe.path(path), &mut Counts::new())?;
                files.iter().try_for_each(|file| corpus::check(file, &options))?;
            }
        }
        Step::Parse => {
            if let Some(model) = recipe.parser() {
                ontobert_syntax::Parser::load(&model.folder()?)?;
            }
        }
        Step::Matches => {
            if let Some(model) = recipe.linker() {
                check_encoder(&model)?;
                Pooling::of_folder(&model.folder()?)?;
            }
        }
        Step::Tokenize => {
            ontobert_compute::max_tokens(recipe)?;
        }
        Step::Anchors | Step::Train => check_encoder(&recipe.base()?)?,
        Step::Evaluate => recipe.baselines().iter().try_for_each(check_encoder)?,
        _ => {}
    }
    Ok(())
}

fn check_encoder(model: &Model) -> Result<()> {
    Config::load(&model.folder()?)?;
    model.check_weights()
}
