//! A word's vector before it has context. It is computed once for each frequent word type.

use std::collections::hash_map::Entry;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use foldhash::HashMap;
use quick_cache::sync::Cache;

use super::maxout::{LayerNorm, MaxoutWeights, maximum_of_pieces, unit_and_piece};
use crate::features::{Feature, Norms};
use crate::model::{Layer, Layers, WordVectors};
use crate::strings::{StringId, four_hashes};
use crate::tokenizer::WordType;
use ontobert_math::{
    Kernels, LANES, Lanes, Matrix, Strided, floats, floats_mut, lanes_for, padded, zero,
};

/// About 45 MB at a width of 96.
const CACHED_WORD_TYPES: usize = 80_000;

/// A word, and the row that is to receive its embedding.
pub struct Request<'a> {
    pub text: &'a str,
    pub kind: WordType,
    pub row: usize,
}

/// Allocating these for each tile, between the cache's small entries, would fragment the heap.
#[derive(Default)]
pub struct EmbeddingBuffers {
    /// `[words, one sum for each table and then the projected word vector]`
    inputs: Vec<Lanes>,
    /// `[words, width of the word vectors]`
    found: Vec<Lanes>,
    /// `[words, pieces, width]`
    pieces: Vec<Lanes>,
}

pub struct Embedding {
    layer: InputLayer,
    norms: Norms,
    vectors: Option<WordVectors>,
    /// Plain floats, because many small aligned blocks waste memory.
    cache: Cache<WordType, Arc<[f32]>>,
}

impl Embedding {
    pub fn new(layer: InputLayer, vocab: &Path) -> Result<Self> {
        let vector_width = layer.vector_projection.as_ref().map(Matrix::inputs);
        Ok(Self {
            layer,
            norms: Norms::read(vocab)?,
            vectors: vector_width.map(|width| WordVectors::open(vocab, width)).transpose()?,
            cache: Cache::new(CACHED_WORD_TYPES),
        })
    }

    pub fn embed<'a>(
        &self,
        requests: impl Iterator<Item = Request<'a>>,
        rows: &mut [Lanes],
        buffers: &mut EmbeddingBuffers,
    ) {
        let lanes = lanes_for(self.layer.width);
        let mut unknown = Vec::new();
        let mut repeats = Vec::new();
        let mut first_rows = HashMap::default();
        for request in requests {
            if let Some(embedding) = self.cache.get(&request.kind) {
                floats_mut(&mut rows[request.row * lanes..][..lanes]).copy_from_slice(&embedding);
                continue;
            }
            match first_rows.entry(request.kind) {
                Entry::Occupied(first) => repeats.push((*first.get(), request.row)),
                Entry::Vacant(first) => {
                    first.insert(request.row);
                    unknown.push(request);
                }
            }
        }
        self.layer.kernels.run(
            #[inline(always)]
            || self.compute(&unknown, rows, buffers),
        );
        for Request { kind, row, .. } in unknown {
            self.cache.insert(kind, floats(&rows[row * lanes..][..lanes]).into());
        }
        for (first, row) in repeats {
            rows.copy_within(first * lanes..(first + 1) * lanes, row * lanes);
        }
    }

    #[inline(always)]
    fn compute(&self, words: &[Request], rows: &mut [Lanes], buffers: &mut EmbeddingBuffers) {
        if words.is_empty() {
            return;
        }
        let InputLayer { width, tables, vector_projection, maxout, norm, .. } = &self.layer;
        let lanes = lanes_for(*width);
        let EmbeddingBuffers { inputs, found, pieces } = buffers;
        let stride = lanes_for(maxout.inputs());
        zero(inputs, words.len() * stride);
        for (word, input) in words.iter().zip(inputs.chunks_mut(stride)) {
            for (table, sum) in tables.iter().zip(input.chunks_mut(lanes)) {
                table.add_rows(table.feature.value(word.text, word.kind, &self.norms), sum);
            }
        }
        if let Some((vectors, projection)) = self.vectors.as_ref().zip(vector_projection.as_ref()) {
            let vector_lanes = lanes_for(projection.inputs());
            zero(found, words.len() * vector_lanes);
            for (word, vector) in words.iter().zip(found.chunks_mut(vector_lanes)) {
                vectors.look_up(word.text, word.kind.text, floats_mut(vector));
            }
            projection.apply_strided(
                words.len(),
                Strided { rows: found, stride: vector_lanes },
                Strided { rows: &mut inputs[stride - lanes..], stride },
            );
        }
        maxout.apply(inputs, pieces);
        for (word, pieces) in words.iter().zip(pieces.chunks(maxout.output_lanes())) {
            let row = &mut rows[word.row * lanes..][..lanes];
            maximum_of_pieces(pieces, row);
            norm.apply(row);
        }
    }
}

/// The weights that mix a word's features and its static vector.
pub struct InputLayer {
    kernels: Kernels,
    width: usize,
    tables: Vec<HashedTable>,
    vector_projection: Option<Matrix>,
    maxout: Matrix,
    norm: LayerNorm,
}

impl InputLayer {
    pub fn new(kernels: Kernels, layers: &Layers) -> Result<Self> {
        let [width] = layers.nth("layernorm", 0)?.tensor("G", [None])?.shape;
        let features: Vec<String> =
            layers.nth("extract_features", 0)?.setting("columns", |list| {
                list.as_array()?.iter().map(|name| name.as_str().map(String::from)).collect()
            })?;
        let tables =
            layers.named("hashembed").map(|table| HashedTable::new(table, &features, width));
        let tables = tables.collect::<Result<Vec<_>>>()?;
        let vector_projection = layers.named("static_vectors").next().map(|layer| {
            let weights = layer.tensor("W", [Some(width), None])?;
            anyhow::Ok(Matrix::new(kernels, weights.shape, |o, i| weights.at([o, i]), |_| 0.0))
        });
        let vector_projection = vector_projection.transpose()?;
        let parts = tables.len() + usize::from(vector_projection.is_some());
        let weights = MaxoutWeights::new(layers, 0, width, parts * width)?;
        let maxout = Matrix::new(
            kernels,
            [weights.outputs(), parts * lanes_for(width) * LANES],
            |output, input| {
                unit_and_piece(input, width)
                    .map_or(0.0, |[unit, part]| weights.weight(output, part * width + unit))
            },
            |output| weights.bias(output),
        );
        let norm = LayerNorm::new(layers, 0, width)?;
        Ok(Self { kernels, width, tables, vector_projection, maxout, norm })
    }

    pub fn width(&self) -> usize {
        self.width
    }
}

/// Embeds one feature as the sum of four rows that its hash picks.
struct HashedTable {
    feature: Feature,
    seed: u32,
    rows: Vec<Lanes>,
}

impl HashedTable {
    fn new(layer: Layer, features: &[String], width: usize) -> Result<Self> {
        let name = layer.setting("column", |column| features.get(column.as_u64()? as usize))?;
        let table = layer.tensor("E", [None, Some(width)])?;
        Ok(Self {
            feature: Feature::named(name)
                .with_context(|| format!("word feature {name} is not supported"))?,
            seed: layer.setting("seed", |seed| seed.as_u64()?.try_into().ok())?,
            rows: padded(&table.values, width),
        })
    }

    #[inline(always)]
    fn add_rows(&self, value: StringId, sum: &mut [Lanes]) {
        let count = self.rows.len() / sum.len();
        for hash in four_hashes(&value.0.to_le_bytes(), self.seed) {
            let row = &self.rows[hash as usize % count * sum.len()..];
            for (sum, &values) in sum.iter_mut().zip(row) {
                *sum = *sum + values;
            }
        }
    }
}
