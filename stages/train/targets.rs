//! The anchors of the linked concepts, and the distances between them.

use anyhow::{Result, ensure};
use foldhash::HashMap;
use ontobert_encoder::{Embeddings, Targets};
use ontobert_runtime::Job;
use ontobert_schemas::{Anchor, Distances};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

/// Each concept's row in `Targets`.
pub type ConceptRows = HashMap<String, u32>;

/// `hidden_size` is that of the model in training.
pub fn load(job: &Job, hidden_size: usize) -> Result<(Targets, ConceptRows)> {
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
    let values =
        if width == hidden_size { vectors.concat() } else { project(&vectors, hidden_size) };
    Ok((Targets { anchors: Embeddings { width: hidden_size, values }, distances }, rows))
}

/// For a new model of another width than its base. A product with random signs keeps cosines
/// roughly as they are.
fn project(vectors: &[Vec<f32>], width: usize) -> Vec<f32> {
    let mut random = ChaCha8Rng::seed_from_u64(0);
    let signs: Vec<f32> =
        (0..width * vectors[0].len()).map(|_| if random.random() { 1.0 } else { -1.0 }).collect();
    let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
    let project = |vector: &'_ Vec<f32>| -> Vec<f32> {
        signs.chunks(vector.len()).map(|row| dot(row, vector)).collect()
    };
    vectors.par_iter().flat_map_iter(project).collect()
}
