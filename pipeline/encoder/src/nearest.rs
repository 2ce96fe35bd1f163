//! Exact nearest-neighbour search by cosine.

use anyhow::{Result, ensure};
use tch::{Kind, Tensor};

use crate::compute::{Compute, download};
use crate::embeddings::Embeddings;
use crate::model::row_lengths;

/// Queries that are compared with one tile of the index in one product.
const QUERIES_AT_ONCE: usize = 1024;

/// Holds one f32 copy of its rows on the device, whatever the precision of its `Compute`.
pub struct NearestIndex {
    compute: Compute,
    width: usize,
    /// Unit vectors, `[table_rows, width]` each but the last.
    tiles: Vec<Tensor>,
}

impl NearestIndex {
    pub fn new(rows: &Embeddings, compute: Compute) -> Result<Self> {
        ensure!(!rows.is_empty(), "there is nothing to search: the index has no rows.");
        let tiles = unit_tiles(rows, compute.tile_sizes().table_rows as usize, compute)?.collect();
        Ok(Self { compute, width: rows.width, tiles })
    }

    /// For each query, the index of the nearest row and their cosine. A tie goes to the first row.
    pub fn nearest(&self, queries: &Embeddings) -> Result<Vec<(usize, f32)>> {
        if queries.is_empty() {
            return Ok(Vec::new());
        }
        ensure!(
            queries.width == self.width,
            "queries of width {} cannot search an index of width {}. Embed both with one model.",
            queries.width,
            self.width
        );
        let mut nearest = Vec::with_capacity(queries.len());
        for queries in unit_tiles(queries, QUERIES_AT_ONCE, self.compute)? {
            let (rows, cosines) = self.search(&queries);
            let rows = download::<i64>(&rows).into_iter().map(|row| row as usize);
            nearest.extend(rows.zip(download::<f32>(&cosines)));
        }
        Ok(nearest)
    }

    // queries: [n, width] → the nearest rows and their cosines, [n] each
    fn search(&self, queries: &Tensor) -> (Tensor, Tensor) {
        let (count, tile_rows) = (queries.size()[0], self.tiles[0].size()[0]);
        // One buffer serves all tiles: a new one for each would fragment the heap by gigabytes.
        let buffer = self.compute.zeros(&[count * tile_rows]);
        let mut best_cosines = self.compute.zeros(&[count]) + f64::NEG_INFINITY;
        let mut best_rows = best_cosines.zeros_like().to_kind(Kind::Int64);
        for (number, tile) in (0..).zip(&self.tiles) {
            let scores = buffer.narrow(0, 0, count * tile.size()[0]).view([count, -1]);
            let (cosines, rows) = queries.mm_out(&scores, &tile.tr()).max_dim(1, false);
            let is_better = cosines.gt_tensor(&best_cosines);
            best_rows = (rows + number * tile_rows).where_self(&is_better, &best_rows);
            best_cosines = cosines.maximum(&best_cosines);
        }
        (best_rows, best_cosines)
    }
}

fn unit_tiles(
    embeddings: &Embeddings,
    tile_rows: usize,
    compute: Compute,
) -> Result<impl Iterator<Item = Tensor>> {
    let Embeddings { width, values } = embeddings;
    ensure!(values.len().is_multiple_of(*width), "the embeddings do not fill whole rows.");
    ensure!(
        values.iter().all(|value| value.is_finite()),
        "an embedding is not finite. Check the weights of the model that made it."
    );
    let tiles = values.chunks(tile_rows * width);
    Ok(tiles.map(move |tile| {
        let mut tile = compute.upload(tile).view([-1, *width as i64]);
        tile /= row_lengths(&tile);
        tile
    }))
}
