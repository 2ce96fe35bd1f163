//! Scores the trained model, its base and the baselines: their span representations, and their
//! predictions after fine-tuning.

mod gold;
mod representations;
mod scores;
mod tasks;

use std::process::ExitCode;

use anyhow::Result;
use ontobert::results;
use ontobert_runtime::{Counts, Job, PartKey, Step};
use ontobert_schemas::MentionEmbedding;

fn main() -> ExitCode {
    let about = "Scores models on gold mentions and tasks, into metrics and mention_embeddings";
    ontobert_runtime::stage_then(Step::Evaluate, about, run, results::print)
}

fn run(job: &Job) -> Result<()> {
    let metrics = job.output();
    let parts = match job.recipe.evaluate.mentions.is_empty() {
        true => job.write::<MentionEmbedding>(&[]).map(|()| 0)?,
        false => representations::score(job, &metrics)?,
    };
    metrics.write(PartKey(parts), job.fingerprint(), &tasks::scores(job)?, &Counts::default())
}
