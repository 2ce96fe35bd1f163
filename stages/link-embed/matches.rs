//! The nearest term for each distinct string. The threshold plays no part here.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use anyhow::Result;
use foldhash::HashSet;
use ontobert_compute::exact_compute;
use ontobert_encoder::{Embeddings, Encoder, NearestIndex, Pooling};
use ontobert_linking::{Lookup, TermIndex};
use ontobert_runtime::{Counts, Fingerprint, Job, Model, PartKey};
use ontobert_schemas::{Match, Span, Term, row};

/// An interrupted call loses at most one part's work.
const PART_STRINGS: usize = 1 << 16;
/// How many strings are embedded between two reports of progress.
const CHUNK_STRINGS: usize = 1 << 12;

row! {
    struct SpanText {
        text: String,
    }
}

pub fn run(job: &Job) -> Result<()> {
    job.count("distinct strings", 0);
    let Some(model) = job.recipe.linker() else {
        job.note("link.model is not set, so all links are exact");
        return job.write::<Match>(&[]);
    };
    let table = job.input::<Term>()?;
    let terms = table.read_all()?;
    let index = TermIndex::new(&terms);
    let strings = unknown_strings(job, &index)?;
    if strings.is_empty() {
        return job.write::<Match>(&[]);
    }

    let _device = job.hold_device()?;
    let wordings = Vec::from_iter(BTreeSet::from_iter(terms.iter().map(|term| term.term.as_str())));
    let progress = job.progress((wordings.len() + strings.len()) as u64, "strings");
    let linker = Linker::new(job, &model, &wordings, |done| progress.advance(done))?;
    let output = job.output::<Match>();
    for (strings, key) in strings.chunks(PART_STRINGS).zip((0..).map(PartKey)) {
        let content = Fingerprint::of_bytes(strings.iter().map(|text| text.as_bytes()));
        let fingerprint = job.part_fingerprint(&(table.content(), content));
        if output.reuse(key, &fingerprint).is_some() {
            progress.skip(strings.len() as u64);
            continue;
        }
        let mut matches = Vec::with_capacity(strings.len());
        for chunk in strings.chunks(CHUNK_STRINGS) {
            for (text, (nearest, cosine)) in chunk.iter().zip(linker.nearest(chunk)?) {
                let term = wordings[nearest].to_owned();
                let concept_id = index.lookup(&term).concept().map(str::to_owned);
                matches.push(Match {
                    text: text.clone(),
                    term,
                    concept_id,
                    score: cosine.min(1.0),
                });
            }
            progress.advance(chunk.len() as u64);
        }
        output.write(key, &fingerprint, &matches, &Counts::default())?;
    }
    job.count("distinct strings", strings.len());
    job.count("terms to choose from", wordings.len());
    Ok(())
}

/// Sorted. A string that exact matching refused, as ambiguous or for its case, stays refused.
fn unknown_strings(job: &Job, index: &TermIndex) -> Result<Vec<String>> {
    let all = Mutex::new(HashSet::default());
    job.for_each(job.input::<Span>()?.parts(), |part| {
        let mut texts = HashSet::from_iter(part.read::<SpanText>()?.into_iter().map(|s| s.text));
        texts.retain(|text| index.lookup(text) == Lookup::Unknown);
        all.lock().unwrap_or_else(PoisonError::into_inner).extend(texts);
        Ok(())
    })?;
    let mut strings = Vec::from_iter(all.into_inner().unwrap_or_else(PoisonError::into_inner));
    strings.sort_unstable();
    Ok(strings)
}

struct Linker {
    encoder: Encoder,
    pooling: Pooling,
    terms: NearestIndex,
}

impl Linker {
    fn new(job: &Job, model: &Model, terms: &[&str], advance: impl Fn(u64)) -> Result<Self> {
        let (folder, compute) = (model.folder()?, exact_compute(job)?);
        let (encoder, pooling) = (Encoder::load(&folder, compute)?, Pooling::of_folder(&folder)?);
        let mut embeddings = Embeddings { width: 0, values: Vec::new() };
        for chunk in terms.chunks(CHUNK_STRINGS) {
            let more = encoder.embed_texts(chunk, pooling)?;
            embeddings.width = more.width;
            embeddings.values.extend(more.values);
            advance(chunk.len() as u64);
        }
        Ok(Self { encoder, pooling, terms: NearestIndex::new(&embeddings, compute)? })
    }

    fn nearest(&self, strings: &[String]) -> Result<Vec<(usize, f32)>> {
        let texts: Vec<_> = strings.iter().map(String::as_str).collect();
        self.terms.nearest(&self.encoder.embed_texts(&texts, self.pooling)?)
    }
}
