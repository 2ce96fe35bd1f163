//! Exact nearest-neighbour search by cosine.

use anyhow::{Result, ensure};
use ontobert_math::{CosineSearch, Kernels};
use tch::{Kind, Tensor};

use crate::compute::{Compute, download};
use crate::embeddings::Embeddings;
use crate::model::row_lengths;

/// Queries that a GPU compares with one tile of the index in one product.
const QUERIES_AT_ONCE: usize = 4096;

/// Holds its rows in f32, whatever the precision of its `Compute`.
pub struct NearestIndex {
    width: usize,
    rows: Rows,
}

enum Rows {
    Host(CosineSearch),
    Device(Tiles),
}

impl NearestIndex {
    pub fn new(rows: Embeddings, compute: Compute) -> Result<Self> {
        ensure!(!rows.is_empty(), "there is nothing to search: the index has no rows.");
        check(&rows)?;
        let width = rows.width;
        let rows = if compute.device.is_cuda() {
            Rows::Device(Tiles::new(&rows, compute))
        } else {
            Rows::Host(CosineSearch::new(Kernels::best(), width, rows.values))
        };
        Ok(Self { width, rows })
    }

    /// For each query, the index of the nearest row and their cosine. A tie goes to the first row.
    pub fn nearest(&self, queries: &Embeddings) -> Result<Vec<(usize, f32)>> {
        Ok(self.candidates(queries, 0.0)?.iter().map(|candidates| candidates[0]).collect())
    }

    /// The nearest row first and, on a CPU, those that follow within `margin`.
    pub(crate) fn candidates(
        &self,
        queries: &Embeddings,
        margin: f32,
    ) -> Result<Vec<Vec<(usize, f32)>>> {
        if queries.is_empty() {
            return Ok(Vec::new());
        }
        ensure!(
            queries.width == self.width,
            "queries of width {} cannot search an index of width {}. Embed both with one model.",
            queries.width,
            self.width
        );
        check(queries)?;
        Ok(match &self.rows {
            Rows::Host(search) => search.nearest(&queries.values, margin),
            Rows::Device(tiles) => {
                tiles.nearest(queries).into_iter().map(|one| vec![one]).collect()
            }
        })
    }
}

fn check(Embeddings { width, values }: &Embeddings) -> Result<()> {
    ensure!(values.len().is_multiple_of(*width), "the embeddings do not fill whole rows.");
    ensure!(
        values.iter().all(|value| value.is_finite()),
        "an embedding is not finite. Check the weights of the model that made it."
    );
    Ok(())
}

struct Tiles {
    compute: Compute,
    /// Unit vectors, `[table_rows, width]` each but the last.
    tiles: Vec<Tensor>,
}

impl Tiles {
    fn new(rows: &Embeddings, compute: Compute) -> Self {
        let tiles = unit_tiles(rows, compute.tile_sizes().table_rows as usize, compute).collect();
        Self { compute, tiles }
    }

    fn nearest(&self, queries: &Embeddings) -> Vec<(usize, f32)> {
        let mut nearest = Vec::with_capacity(queries.len());
        for queries in unit_tiles(queries, QUERIES_AT_ONCE, self.compute) {
            let (rows, cosines) = self.search(&queries);
            let rows = download::<i64>(&rows).into_iter().map(|row| row as usize);
            nearest.extend(rows.zip(download::<f32>(&cosines)));
        }
        nearest
    }

    // queries: [n, width] → the nearest rows and their cosines, [n] each
    fn search(&self, queries: &Tensor) -> (Tensor, Tensor) {
        let tile_rows = self.tiles[0].size()[0];
        let mut best_cosines = self.compute.zeros(&queries.size()[..1]) + f64::NEG_INFINITY;
        let mut best_rows = best_cosines.zeros_like().to_kind(Kind::Int64);
        for (number, tile) in (0..).zip(&self.tiles) {
            let (cosines, rows) = queries.mm(&tile.tr()).max_dim(1, false);
            let is_better = cosines.gt_tensor(&best_cosines);
            best_rows = (rows + number * tile_rows).where_self(&is_better, &best_rows);
            best_cosines = cosines.maximum(&best_cosines);
        }
        (best_rows, best_cosines)
    }
}

fn unit_tiles(
    Embeddings { width, values }: &Embeddings,
    tile_rows: usize,
    compute: Compute,
) -> impl Iterator<Item = Tensor> {
    values.chunks(tile_rows * width).map(move |tile| {
        let mut tile = compute.upload(tile).view([-1, *width as i64]);
        tile /= row_lengths(&tile);
        tile
    })
}

#[cfg(test)]
mod tests {
    use rand::Rng;

    use super::*;
    use crate::random::{Purpose, generator};

    #[test]
    fn the_search_for_a_gpu_equals_that_for_a_cpu() {
        let mut random = generator(0, Purpose::NewWeights, 0);
        let [rows, queries] = [4500, 4200].map(|count| Embeddings {
            width: 12,
            values: (0..count * 12).map(|_| random.random_range(-1.0..1.0)).collect(),
        });
        let compute = Compute { device: tch::Device::Cpu, kind: Kind::Float };
        let by_tiles = Tiles::new(&rows, compute).nearest(&queries);
        let expected = NearestIndex::new(rows, compute).unwrap().nearest(&queries).unwrap();
        assert_eq!(by_tiles.len(), expected.len());
        assert!(by_tiles.iter().zip(expected).all(|(a, b)| a.0 == b.0 && (a.1 - b.1).abs() < 1e-6));
    }
}
