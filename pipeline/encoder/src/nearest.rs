//! Exact nearest-neighbour search by cosine.

use anyhow::{Result, ensure};
use tch::Tensor;

use crate::compute::{Compute, download};
use crate::embeddings::Embeddings;
use crate::model::unit_rows;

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
        let tile_rows = self.compute.tile_sizes().table_rows;
        let mut nearest = Vec::with_capacity(queries.len());
        for queries in unit_tiles(queries, QUERIES_AT_ONCE, self.compute)? {
            let (cosines, rows): (Vec<_>, Vec<_>) =
                self.tiles.iter().map(|tile| queries.mm(&tile.tr()).max_dim(1, true)).unzip();
            let (cosine, tile) = Tensor::cat(&cosines, 1).max_dim(1, true);
            let row = Tensor::cat(&rows, 1).gather(1, &tile, false) + tile * tile_rows;
            let rows = download::<i64>(&row).into_iter().map(|row| row as usize);
            nearest.extend(rows.zip(download::<f32>(&cosine)));
        }
        Ok(nearest)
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
    Ok(tiles.map(move |tile| unit_rows(&compute.upload(tile).view([-1, *width as i64]))))
}
