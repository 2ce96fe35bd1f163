//! The nearest-neighbour search on the device, against plain loops on the CPU.

use anyhow::{Result, ensure};
use ontobert_encoder::{Compute, NearestIndex};
use rayon::prelude::*;

use crate::language::Language;
use crate::options::Size;
use crate::run::embeddings;
use crate::verdicts::{Verdicts, length, worst};

const WIDTH: usize = 64;
/// Allows for rounding in f32, and not in bf16 or TF32.
const TOLERANCE: f64 = 1e-5;

pub fn check(size: Size, compute: Compute, verdicts: &mut Verdicts) -> Result<()> {
    // More than fit one tile, and no multiple of it.
    let (rows, queries) = match size {
        Size::Full => (70_001, 1500),
        Size::Small => (5001, 200),
    };
    let mut language = Language::new(size.checked_shape());
    let [rows, queries] = [rows, queries].map(|count| embeddings(&language.vectors(count, WIDTH)));
    let found = NearestIndex::new(rows.clone(), compute)?.nearest(&queries)?;
    ensure!(found.len() == queries.len(), "{} answers to {} queries", found.len(), queries.len());

    let row_lengths: Vec<f64> = rows.rows().map(length).collect();
    let errors = found.par_iter().enumerate().flat_map_iter(|(query, &(row, reported))| {
        let (query, query_length) = (queries.row(query), length(queries.row(query)));
        let cosine = |row: usize| {
            let products = rows.row(row).iter().zip(query).map(|(&a, &b)| f64::from(a * b));
            products.sum::<f64>() / (row_lengths[row] * query_length)
        };
        let best = (0..row_lengths.len()).map(cosine).fold(f64::MIN, f64::max);
        [best - cosine(row), best - f64::from(reported)]
    });
    let error = worst(errors.collect::<Vec<_>>());
    verdicts.at_most("error of the nearest rows' cosines", error, TOLERANCE);
    Ok(())
}
