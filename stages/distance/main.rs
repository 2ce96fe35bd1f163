//! Measures the path between every two concepts that the training text links to.

use std::collections::BTreeSet;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use foldhash::HashMap;
use ontobert_linking::{DistanceMatrix, IsAGraph};
use ontobert_runtime::{Counts, Job, PartKey, Step, thousands};
use ontobert_schemas::{Bytes, Concept, Distances, IsA, Link, Role, row};

/// Their table takes 10 GB.
const MOST_CONCEPTS: usize = 100_000;
const PART_BYTES: usize = 16 << 20;

row! {
    struct LinkedConcept {
        role: Role,
        concept_id: String,
    }
}

fn main() -> ExitCode {
    let about = "Finds the shortest IS-A paths between linked concepts, into the table distances";
    ontobert_runtime::stage(&[Step::Distance], about, run)
}

fn run(job: &Job) -> Result<()> {
    let linked = linked_concepts(job)?;
    ensure!(
        linked.len() <= MOST_CONCEPTS,
        "{} concepts are linked, and the limit is 100,000. Narrow ontology.roots, or raise \
         link.threshold.",
        thousands(linked.len() as u64)
    );
    let concepts = job.input::<Concept>()?.read_all()?;
    let numbers: HashMap<_, u32> = concepts.iter().map(|c| &c.concept_id).zip(0..).collect();
    let number = |id: &String| {
        let stale = || format!("the ontology has no concept {id}. Run `make link-embed` again.");
        numbers.get(id).copied().with_context(stale)
    };
    let edge = |edge: &IsA| Ok((number(&edge.child_id)?, number(&edge.parent_id)?));
    let edges = job.input::<IsA>()?.read_all()?.iter().map(edge).collect::<Result<Vec<_>>>()?;
    let chosen = linked.iter().map(number).collect::<Result<Vec<_>>>()?;

    let progress = job.progress(linked.len() as u64, "concepts");
    let graph = IsAGraph::new(concepts.len(), edges);
    let matrix = DistanceMatrix::new(&graph, &chosen, |rows| progress.advance(rows as u64))?;
    write(job, &linked, &matrix.distances)?;
    job.count("concepts", linked.len());
    job.count("edges on the longest path", matrix.longest.into());
    job.count("pairs without a path, which count as that far", matrix.pairs_without_path / 2);
    Ok(())
}

/// Sorted.
fn linked_concepts(job: &Job) -> Result<Vec<String>> {
    let mut concepts = BTreeSet::new();
    for part in job.input::<Link>()?.parts() {
        let links = part.read::<LinkedConcept>()?.into_iter();
        concepts.extend(links.filter(|link| link.role == Role::Train).map(|link| link.concept_id));
    }
    Ok(Vec::from_iter(concepts))
}

fn write(job: &Job, concepts: &[String], distances: &[u8]) -> Result<()> {
    let (output, count) = (job.output(), concepts.len());
    let row = |&position: &usize| Distances {
        concept_id: concepts[position].clone(),
        position: position as u32,
        distances: Bytes(distances[position * count..][..count].to_vec()),
    };
    let positions = Vec::from_iter(0..count);
    let parts: Vec<_> =
        positions.chunks(PART_BYTES / count.max(1)).zip((0..).map(PartKey)).collect();
    job.for_each(&parts, |&(positions, key)| {
        let rows: Vec<_> = positions.iter().map(row).collect();
        output.write(key, job.fingerprint(), &rows, &Counts::default())
    })?;
    Ok(())
}
