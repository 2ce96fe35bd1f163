//! Plans a run, and finds now what would otherwise fail hours later.

use anyhow::{Context, Result};
use ontobert::reading;
use ontobert_encoder::{Config, Pooling, Tokenizer};
use ontobert_formats::{Counts, corpus};
use ontobert_runtime::recipe::Recipe;
use ontobert_runtime::{Model, Plan, RunArgs, Step};

pub fn run(args: &RunArgs, goals: &[String]) -> Result<()> {
    let plan = Plan::new(args, goals)?;
    let mut encoders = Vec::new();
    for (step, recipe) in plan.jobs() {
        check(step, recipe, &mut encoders)?;
    }
    encoders.sort_by(|a, b| a.name.cmp(&b.name));
    encoders.dedup_by(|a, b| a.name == b.name);
    encoders.iter().try_for_each(check_encoder)?;
    let program = std::env::current_exe()?;
    plan.write(program.parent().context("ontobert lies in no folder")?)?;
    match plan.labels().as_slice() {
        [] => eprintln!("plan: everything is up to date"),
        jobs => eprintln!("plan: {}", jobs.join(", ")),
    }
    Ok(())
}

/// Adds the encoders that the step opens, which are checked once each.
fn check(step: Step, recipe: &Recipe, encoders: &mut Vec<Model>) -> Result<()> {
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
                Pooling::of_folder(&model.folder()?)?;
                encoders.push(model);
            }
        }
        Step::Tokenize => {
            ontobert_compute::max_tokens(recipe)?;
        }
        Step::Anchors | Step::Train => encoders.push(recipe.base()?),
        Step::Evaluate => encoders.extend(recipe.baselines()),
        _ => {}
    }
    Ok(())
}

fn check_encoder(model: &Model) -> Result<()> {
    Config::load(&model.folder()?)?;
    Tokenizer::load(&model.folder()?)?;
    model.check_weights()
}
