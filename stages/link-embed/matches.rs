//! The nearest term for each distinct string. The threshold plays no part here.

use anyhow::Result;
use ontobert_compute::exact_compute;
use ontobert_encoder::TextSearch;
use ontobert_linking::TermIndex;
use ontobert_runtime::{Counts, Fingerprint, Job, PartKey};
use ontobert_schemas::{Match, Term};

use crate::strings;

/// An interrupted call loses at most one part's work.
const PART_STRINGS: usize = 1 << 16;

pub fn run(job: &Job) -> Result<()> {
    job.count("distinct strings", 0);
    let Some(model) = job.recipe.linker() else {
        job.note("link.model is not set, so all links are exact");
        return job.write::<Match>(&[]);
    };
    let table = job.input::<Term>()?;
    let terms = table.read_all()?;
    let index = TermIndex::new(&terms);
    let unknown = strings::unknown(job, &index)?;
    let strings = strings::sorted(unknown.iter().map(|(_, text)| text));
    if strings.is_empty() {
        return job.write::<Match>(&[]);
    }

    let _device = job.hold_device()?;
    let wordings = strings::sorted(terms.iter().map(|term| term.term.as_str()));
    let progress = job.progress((wordings.len() + strings.len()) as u64, "strings");
    let advance = |done| progress.advance(done as u64);
    let search = TextSearch::new(&model.folder()?, exact_compute(job)?, &wordings, advance)?;
    let output = job.output::<Match>();
    for (strings, key) in strings.chunks(PART_STRINGS).zip((0..).map(PartKey)) {
        let content = Fingerprint::of_bytes(strings.iter().map(|text| text.as_bytes()));
        let fingerprint = job.part_fingerprint(&(table.content(), content));
        if output.reuse(key, &fingerprint).is_some() {
            progress.skip(strings.len() as u64);
            continue;
        }
        let row = |(&text, (nearest, cosine)): (&&str, (usize, f32))| Match {
            text: text.into(),
            term: wordings[nearest].into(),
            concept_id: index.lookup(wordings[nearest]).concept().map(Into::into),
            score: cosine.min(1.0),
        };
        let matches: Vec<_> =
            strings.iter().zip(search.nearest(strings, advance)?).map(row).collect();
        output.write(key, &fingerprint, &matches, &Counts::default())?;
    }
    job.count("distinct strings", strings.len());
    job.count("terms to choose from", wordings.len());
    Ok(())
}
