//! Attention with dropout, and its gradient, for one head of one sentence.
//!
//! Queries are taken 32 at a time and lie side by side in the lanes, so that a softmax needs no sum
//! across lanes, and their weights never leave the cache. Nothing is kept for the gradient: it
//! computes the weights again, and the mask is a function of the seed.

mod tile;

use std::f32::consts::LOG2_E;

use crate::kernels::Kernels;
use tile::{Row, STEP, Scalars, WIDE};

/// Which of a layer's three projections, in the order in which they are stacked.
#[derive(Clone, Copy)]
pub enum Projection {
    Query,
    Key,
    Value,
}

pub struct Head<'a> {
    pub tokens: usize,
    /// The tokens whose results are needed, each once.
    pub queries: &'a [usize],
    /// The share of the weights that are dropped.
    pub dropout: f32,
    pub seed: u32,
}

/// A thread's working memory.
pub struct Attention {
    kernels: Kernels,
    width: usize,
    /// `[tokens, width]`, as are the gradients.
    keys: Vectors,
    values: Vectors,
    of_keys: Vectors,
    of_values: Vectors,
    /// `[queries, width]`
    queries: Vectors,
    of_context: Vectors,
    /// The context, or the gradient of the queries.
    results: Vectors,
    /// For 32 queries: `[width]` twice, and `[tokens]` twice.
    turned_input: Vec<Row>,
    turned_output: Vec<Row>,
    weights: Vec<Row>,
    of_scores: Vec<Row>,
}

/// Vectors that are padded with zeros to whole rows, and in number to a multiple of 32.
#[derive(Default)]
struct Vectors {
    rows: Vec<Row>,
    width: usize,
}

impl Attention {
    /// For heads of so many dimensions.
    pub fn new(kernels: Kernels, width: usize) -> Self {
        let vectors = || Vectors { rows: Vec::new(), width };
        let turned = || vec![Row::ZERO; width.next_multiple_of(WIDE)];
        Self {
            kernels,
            width,
            keys: vectors(),
            values: vectors(),
            of_keys: vectors(),
            of_values: vectors(),
            queries: vectors(),
            of_context: vectors(),
            results: vectors(),
            turned_input: turned(),
            turned_output: turned(),
            weights: Vec::new(),
            of_scores: Vec::new(),
        }
    }

    /// For each query in turn, dropout(softmax(query · keysᵀ / √width)) · values. `read` fills in a
    /// token's vector.
    pub fn forward(
        &mut self,
        head: &Head,
        read: impl Fn(Projection, usize, &mut [f32]),
    ) -> impl Iterator<Item = &[f32]> {
        self.load(head, read);
        for first in (0..head.queries.len()).step_by(WIDE) {
            self.weigh(head, first);
            tile::drop_weights(self.kernels, &mut self.weights[..head.tokens], head, first);
            let (weights, values) = (&self.weights[..head.tokens], self.values.by_dimension());
            tile::product(self.kernels, values, weights, &mut self.turned_output);
            self.results.set_turned(first, &self.turned_output);
        }
        self.results.iter().take(head.queries.len())
    }

    /// The gradients of the queries, the keys and the values, each with its token. `read_gradient`
    /// fills in that of a token's result.
    pub fn backward<'a>(
        &'a mut self,
        head: &'a Head,
        read: impl Fn(Projection, usize, &mut [f32]),
        read_gradient: impl Fn(usize, &mut [f32]),
    ) -> impl Iterator<Item = (Projection, usize, &'a [f32])> {
        let (kernels, tokens, width) = (self.kernels, head.tokens, self.width);
        self.load(head, read);
        self.of_context.load(head.queries.iter().copied(), read_gradient);
        self.of_keys.clear(tokens);
        self.of_values.clear(tokens);
        self.of_scores.resize(self.weights.len(), Row::ZERO);
        for first in (0..head.queries.len()).step_by(WIDE) {
            self.weigh(head, first);
            self.of_context.turn(first, &mut self.turned_input);
            let values = self.values.by_token();
            tile::product(kernels, values, &self.turned_input[..width], &mut self.of_scores);
            let (weights, of_scores) = (&mut self.weights[..tokens], &mut self.of_scores[..tokens]);
            tile::backward(kernels, weights, of_scores, (width as f32).powf(-0.5), head, first);

            tile::product(kernels, self.keys.by_dimension(), of_scores, &mut self.turned_output);
            self.results.set_turned(first, &self.turned_output);
            self.of_keys.add_weighted(kernels, &self.of_scores, &self.queries, first);
            self.of_values.add_weighted(kernels, &self.weights, &self.of_context, first);
        }
        let of_queries = head.queries.iter().zip(self.results.iter());
        let of_all = |projection, gradient: &'a Vectors| {
            (0..tokens).zip(gradient.iter()).map(move |(token, vector)| (projection, token, vector))
        };
        of_queries
            .map(|(&token, vector)| (Projection::Query, token, vector))
            .chain(of_all(Projection::Key, &self.of_keys))
            .chain(of_all(Projection::Value, &self.of_values))
    }

    fn load(&mut self, head: &Head, read: impl Fn(Projection, usize, &mut [f32])) {
        let queries = head.queries.iter().copied();
        self.queries.load(queries, |token, vector| read(Projection::Query, token, vector));
        self.keys.load(0..head.tokens, |token, vector| read(Projection::Key, token, vector));
        self.values.load(0..head.tokens, |token, vector| read(Projection::Value, token, vector));
        self.results.clear(head.queries.len());
        self.weights.resize(head.tokens.next_multiple_of(STEP), Row::ZERO);
    }

    /// The weights, before dropout, of the 32 queries from the `first`.
    fn weigh(&mut self, head: &Head, first: usize) {
        self.queries.turn(first, &mut self.turned_input);
        let queries = &self.turned_input[..self.width];
        tile::product(self.kernels, self.keys.by_token(), queries, &mut self.weights);
        let scale = LOG2_E * (self.width as f32).powf(-0.5);
        tile::softmax(self.kernels, &mut self.weights[..head.tokens], scale);
    }
}

impl Vectors {
    fn rows_each(&self) -> usize {
        self.width.div_ceil(WIDE)
    }

    fn clear(&mut self, count: usize) {
        self.rows.clear();
        self.rows.resize(count.next_multiple_of(WIDE) * self.rows_each(), Row::ZERO);
    }

    fn load(
        &mut self,
        tokens: impl ExactSizeIterator<Item = usize>,
        read: impl Fn(usize, &mut [f32]),
    ) {
        self.clear(tokens.len());
        tokens.zip(self.iter_mut(0)).for_each(|(token, vector)| read(token, vector));
    }

    fn iter(&self) -> impl Iterator<Item = &[f32]> {
        self.rows.chunks_exact(self.rows_each()).map(|rows| &tile::floats(rows)[..self.width])
    }

    fn iter_mut(&mut self, first: usize) -> impl Iterator<Item = &mut [f32]> {
        let (each, width) = (self.rows_each(), self.width);
        let vectors = self.rows[first * each..].chunks_exact_mut(each);
        vectors.map(move |rows| &mut tile::floats_mut(rows)[..width])
    }

    fn by_token(&self) -> Scalars<'_, false> {
        Scalars { values: tile::floats(&self.rows), stride: self.rows_each() * WIDE }
    }

    fn by_dimension(&self) -> Scalars<'_, true> {
        Scalars { values: tile::floats(&self.rows), stride: self.rows_each() * WIDE }
    }

    /// Writes the 32 vectors from the `first` as a row for each dimension.
    fn turn(&self, first: usize, turned: &mut [Row]) {
        for (lane, vector) in self.iter().skip(first).take(WIDE).enumerate() {
            turned.iter_mut().zip(vector).for_each(|(row, &value)| row.0[lane] = value);
        }
    }

    fn set_turned(&mut self, first: usize, turned: &[Row]) {
        for (lane, vector) in self.iter_mut(first).take(WIDE).enumerate() {
            vector.iter_mut().zip(turned).for_each(|(value, row)| *value = row.0[lane]);
        }
    }

    /// Adds to each vector the 32 `others` from the `first`, weighted by its row of `weights`.
    fn add_weighted(&mut self, kernels: Kernels, weights: &[Row], others: &Self, first: usize) {
        let (each, count) = (self.rows_each(), weights.len());
        let weights = Scalars::<false> { values: tile::floats(weights), stride: WIDE };
        for part in 0..each {
            let others: [Row; WIDE] =
                std::array::from_fn(|other| others.rows[(first + other) * each + part]);
            let sums = &mut self.rows[part..];
            tile::blocks(
                kernels,
                weights,
                &others,
                count,
                #[inline(always)]
                |vector, product| {
                    sums[vector * each] = sums[vector * each].combine(product, |a, b| a + b);
                },
            );
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    /// With keys of 0 and a value that is 1 in a token's own dimension, the context is the mask.
    fn mask(kernels: Kernels, head: &Head) -> Vec<f32> {
        let read = |projection, token: usize, vector: &mut [f32]| {
            vector[token] =
                if matches!(projection, Projection::Value) { head.tokens as f32 } else { 0.0 };
        };
        Attention::new(kernels, head.tokens).forward(head, read).flatten().copied().collect()
    }

    #[test]
    fn dropout_zeroes_its_share_keeps_the_mean_and_differs_by_seed_query_and_key() {
        let queries = Vec::from_iter(0..300);
        let [first, second] = [7, 8].map(|seed| {
            mask(Kernels::best(), &Head { tokens: 300, queries: &queries, dropout: 0.1, seed })
        });
        assert!(
            (first.iter().map(|&factor| f64::from(factor)).sum::<f64>() / 9e4 - 1.0).abs() < 0.005
        );
        let both_dropped = |other: &[f32]| {
            first.iter().zip(other).filter(|&(&a, &b)| a == 0.0 && b == 0.0).count() as f32 / 9e4
        };
        assert!((both_dropped(&first) - 0.1).abs() < 0.005);
        for other in [&second[..], &second[1..], &first[1..], &first[300..], &first[32 * 300..]] {
            assert!((both_dropped(other) - 0.01).abs() < 0.002);
        }
    }

    #[test]
    fn every_kernel_gives_the_plain_result_and_its_slope_under_dropout() {
        let mut generator = ChaCha8Rng::seed_from_u64(0);
        for (tokens, width) in [(1, 1), (9, 8), (37, 32), (70, 40)] {
            let queries = Vec::from_iter((0..tokens).filter(|token| token % 5 != 1));
            let head = Head { tokens, queries: &queries, dropout: 0.25, seed: 3 };
            let mask = mask(Kernels::best(), &head);
            let mut random =
                |count| Vec::from_iter((0..count).map(|_| generator.random_range(-2.0..2.0)));
            let (inputs, of_context): (Vec<f64>, _) =
                (random(3 * tokens * width), random(tokens * width));
            let start = |projection, token| (projection as usize * tokens + token) * width;
            let dot = |a: &[f64], b: &[f64]| (0..width).map(|at| a[at] * b[at]).sum::<f64>();
            // The product of the context with `of_context`.
            let plain = |inputs: &[f64]| -> f64 {
                let vector = |projection, token| &inputs[start(projection, token)..];
                let of_query = |(&query, mask): (&usize, &[f32])| {
                    let score =
                        |key| dot(vector(Projection::Query, query), vector(Projection::Key, key));
                    let weight = |key| (score(key) / (width as f64).sqrt()).exp();
                    let value =
                        |key| dot(vector(Projection::Value, key), &of_context[query * width..]);
                    let terms =
                        (0..tokens).map(|key| weight(key) * f64::from(mask[key]) * value(key));
                    terms.sum::<f64>() / (0..tokens).map(weight).sum::<f64>()
                };
                queries.iter().zip(mask.chunks(tokens)).map(of_query).sum()
            };
            let fill = |vector: &mut [f32], source: &[f64]| {
                vector.iter_mut().zip(source).for_each(|(value, &source)| *value = source as f32);
            };
            let read = |projection, token, vector: &mut [f32]| {
                fill(vector, &inputs[start(projection, token)..])
            };
            let widened =
                |vector: &[f32]| Vec::from_iter(vector.iter().map(|&value| f64::from(value)));
            let expected = plain(&inputs);
            for kernels in Kernels::available() {
                let mut attention = Attention::new(kernels, width);
                let results = queries.iter().zip(attention.forward(&head, read));
                let products = results
                    .map(|(query, result)| dot(&widened(result), &of_context[query * width..]));
                assert!((products.sum::<f64>() - expected).abs() < 1e-3, "{kernels}");
                let read_gradient =
                    |token, vector: &mut [f32]| fill(vector, &of_context[token * width..]);
                for (projection, token, gradient) in attention.backward(&head, read, read_gradient)
                {
                    let mut moved = inputs.clone();
                    moved[start(projection, token) + token % width] += 1e-6;
                    let slope = (plain(&moved) - expected) / 1e-6;
                    assert!((f64::from(gradient[token % width]) - slope).abs() < 1e-4, "{kernels}");
                }
            }
        }
    }
}
