//! Embeds each linkable concept's preferred term with the frozen base model.

use std::process::ExitCode;

use anyhow::Result;
use ontobert_compute::exact_compute;
use ontobert_encoder::{Encoder, Pooling};
use ontobert_runtime::{Counts, Job, PartKey, Step};
use ontobert_schemas::{Anchor, Term};

const PART_CONCEPTS: usize = 4096;

fn main() -> ExitCode {
    let about = "Embeds preferred terms with the base model, into the table anchors";
    ontobert_runtime::stage(Step::Anchors, about, run)
}

fn run(job: &Job) -> Result<()> {
    let mut terms = job.input::<Term>()?.read_all()?;
    terms.retain(|term| term.preferred);
    let _device = job.hold_device()?;
    let encoder = Encoder::load(&job.recipe.base()?.folder()?, exact_compute(job)?)?;
    let (output, progress) = (job.output(), job.progress(terms.len() as u64, "concepts"));
    for (terms, key) in terms.chunks(PART_CONCEPTS).zip((0..).map(PartKey)) {
        if output.reuse(key, job.fingerprint()).is_some() {
            progress.skip(terms.len() as u64);
            continue;
        }
        let texts: Vec<_> = terms.iter().map(|term| term.term.as_str()).collect();
        let embeddings = encoder.embed_texts(&texts, Pooling::Cls)?;
        let anchor = |(term, vector): (&Term, &[f32])| Anchor {
            concept_id: term.concept_id.clone(),
            vector: vector.to_vec(),
        };
        let anchors: Vec<_> = terms.iter().zip(embeddings.rows()).map(anchor).collect();
        output.write(key, job.fingerprint(), &anchors, &Counts::default())?;
        progress.advance(terms.len() as u64);
    }
    job.count("anchors", terms.len());
    Ok(())
}
