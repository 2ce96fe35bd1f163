//! The anchors of the linked concepts, and the distances between them.

use anyhow::{Result, ensure};
use foldhash::HashMap;
use ontobert_encoder::{Embeddings, Targets};
use ontobert_runtime::Job;
use ontobert_schemas::{Anchor, Distances};

/// Each concept's row in `Targets`.
pub type ConceptRows = HashMap<String, u32>;

pub fn load(job: &Job) -> Result<(Targets, ConceptRows)> {
    let table = job.input::<Distances>()?;
    let count = table.rows() as usize;
    let (mut rows, mut distances) = (ConceptRows::default(), Vec::with_capacity(count * count));
    for part in table.parts() {
        for row in part.read::<Distances>()? {
            rows.insert(row.concept_id, rows.len() as u32);
            distances.extend(row.distances.0);
        }
    }

    let mut vectors = vec![Vec::new(); count];
    for part in job.input::<Anchor>()?.parts() {
        for anchor in part.read::<Anchor>()? {
            if let Some(&row) = rows.get(&anchor.concept_id) {
                vectors[row as usize] = anchor.vector;
            }
        }
    }
    let width = vectors.first().map_or(0, Vec::len);
    ensure!(
        width > 0 && vectors.iter().all(|vector| vector.len() == width),
        "some linked concepts have no anchor. Run `make train` to bring the tables up to date."
    );
    let anchors = Embeddings { width, values: vectors.concat() };
    Ok((Targets { anchors, distances }, rows))
}
