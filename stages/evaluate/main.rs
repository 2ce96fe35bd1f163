//! Scores the span representations of the trained model, its base and the baselines.

mod gold;
mod scores;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use ontobert::results;
use ontobert_compute::exact_compute;
use ontobert_encoder::Encoder;
use ontobert_runtime::recipe::{BASE_MODEL, DEFAULT_MODEL};
use ontobert_runtime::{Counts, Fingerprint, Job, PartKey, Step};
use ontobert_schemas::{MentionEmbedding, Metric};

use crate::gold::Gold;

pub struct Candidate {
    name: String,
    folder: PathBuf,
    /// Only for the model that this run trained.
    seed: Option<u64>,
    fingerprint: Fingerprint,
}

fn main() -> ExitCode {
    let about = "Scores models on gold mentions, into the tables metrics and mention_embeddings";
    ontobert_runtime::stage_then(&[Step::Evaluate], about, run, results::print)
}

fn run(job: &Job) -> Result<()> {
    let gold = Gold::load(job)?;
    let candidates = candidates(job, &gold)?;
    let _device = job.hold_device()?;
    let (metrics, embeddings) = (job.output::<Metric>(), job.output::<MentionEmbedding>());
    let progress = job.progress(candidates.len() as u64, "models");
    for (candidate, key) in candidates.iter().zip((0..).map(PartKey)) {
        let fingerprint = &candidate.fingerprint;
        let earlier =
            embeddings.reuse(key, fingerprint).and_then(|_| metrics.reuse(key, fingerprint));
        if let Some(part) = earlier {
            job.add_counts(&part.counts);
            progress.skip(1);
            continue;
        }
        let encoder = Encoder::load(&candidate.folder, exact_compute(job)?)?;
        let (mut scores, mut vectors, mut counts) = (Vec::new(), Vec::new(), Counts::default());
        for set in &gold.sets {
            let embedded = scores::embed(&encoder, candidate, set)?;
            scores.extend(scores::score(job, &encoder, candidate, &gold, set, &embedded)?);
            counts.add("mentions that a model could not embed", set.mentions() - embedded.len());
            vectors.extend(embedded);
        }
        embeddings.write(key, fingerprint, &vectors, &Counts::default())?;
        metrics.write(key, fingerprint, &scores, &counts)?;
        job.add_counts(&counts);
        progress.advance(1);
    }
    job.count("models", candidates.len());
    Ok(())
}

fn candidates(job: &Job, gold: &Gold) -> Result<Vec<Candidate>> {
    let recipe = job.recipe;
    let mut references = Vec::new();
    if job.scores_references() {
        references.extend(recipe.baselines().into_iter().map(|model| (model.name.clone(), model)));
        references.push((BASE_MODEL.to_owned(), recipe.base()?));
    }
    let mut candidates = Vec::new();
    for (name, model) in references {
        let name =
            if recipe.name == DEFAULT_MODEL { name } else { format!("{}/{name}", recipe.name) };
        // Training plays no part in these scores, so they outlast a change to it.
        let fingerprint = job.part_fingerprint(&(&name, &gold.fingerprint));
        candidates.push(Candidate { name, folder: model.folder()?, seed: None, fingerprint });
    }
    candidates.push(Candidate {
        name: recipe.name.clone(),
        folder: job.trained_model(),
        seed: Some(recipe.train.seed),
        fingerprint: job.fingerprint().clone(),
    });
    Ok(candidates)
}
