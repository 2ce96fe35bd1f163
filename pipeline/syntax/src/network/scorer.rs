//! Scores the parser's moves from the words in eight slots of its state.

use anyhow::Result;

use super::maxout::{maximum_of_pieces, unit_and_piece};
use crate::model::Layers;
use ontobert_math::{Kernels, LANES, Lanes, Matrix, floats, floats_mut, lanes_for};

pub const SLOTS: usize = 8;

/// The hidden layer is a sum of one term for each slot. A word's terms for all slots are computed
/// ahead, in one large product, so that a step of the parser only adds them up.
pub struct MoveScorer {
    kernels: Kernels,
    projection: Matrix,
    /// Gives a word's terms: `[SLOTS, pieces, hidden]`.
    terms: Matrix,
    /// The terms of a slot that holds no word.
    empty_terms: Vec<Lanes>,
    /// `[pieces, hidden]`
    bias: Vec<Lanes>,
    output: Matrix,
}

#[derive(Default)]
pub struct ScorerBuffers {
    projected: Vec<Lanes>,
    pieces: Vec<Lanes>,
    hidden: Vec<Lanes>,
    scores: Vec<Lanes>,
}

impl MoveScorer {
    pub fn new(kernels: Kernels, layers: &Layers, width: usize, moves: usize) -> Result<Self> {
        let layer = layers.nth("precomputable_affine", 0)?;
        let weights = layer.tensor("W", [Some(SLOTS), None, None, None])?;
        let [_, hidden, pieces, inputs] = weights.shape;
        let bias = layer.tensor("b", [hidden, pieces].map(Some))?;
        let empty = layer.tensor("pad", [1, SLOTS, hidden, pieces].map(Some))?;

        let term_length = pieces * lanes_for(hidden) * LANES;
        let locate = |position| {
            unit_and_piece(position, hidden).map(|[unit, row]| [row / pieces, unit, row % pieces])
        };
        let lay_out = |slots: usize, value: &dyn Fn([usize; 3]) -> f32| {
            let mut lanes = vec![Lanes::ZERO; slots * term_length / LANES];
            for (position, target) in floats_mut(&mut lanes).iter_mut().enumerate() {
                *target = locate(position).map_or(0.0, value);
            }
            lanes
        };
        let weight = |output, input| {
            locate(output).map_or(0.0, |[slot, unit, piece]| weights.at([slot, unit, piece, input]))
        };
        Ok(Self {
            kernels,
            // The file lists layers by depth, so the output layer comes first.
            output: layers.nth("linear", 0)?.affine(kernels, [moves, hidden])?,
            projection: layers.nth("linear", 1)?.affine(kernels, [inputs, width])?,
            terms: Matrix::new(kernels, [SLOTS * term_length, inputs], weight, |_| 0.0),
            empty_terms: lay_out(SLOTS, &|[slot, unit, piece]| empty.at([0, slot, unit, piece])),
            bias: lay_out(1, &|[_, unit, piece]| bias.at([unit, piece])),
        })
    }

    pub fn compute_terms(
        &self,
        encodings: &[Lanes],
        terms: &mut Vec<Lanes>,
        buffers: &mut ScorerBuffers,
    ) {
        self.projection.apply(encodings, &mut buffers.projected);
        self.terms.apply(&buffers.projected, terms);
    }

    /// One word's part of what `compute_terms` gave.
    pub fn terms_of<'a>(&self, terms: &'a [Lanes], word: usize) -> &'a [Lanes] {
        &terms[word * self.empty_terms.len()..][..self.empty_terms.len()]
    }

    /// The score of each move, and then padding, given the terms of the word in each slot.
    pub fn score<'a>(
        &self,
        slots: [Option<&[Lanes]>; SLOTS],
        buffers: &'a mut ScorerBuffers,
    ) -> &'a [f32] {
        let ScorerBuffers { pieces, hidden, scores, .. } = buffers;
        let length = self.bias.len();
        pieces.resize(length, Lanes::ZERO);
        hidden.resize(lanes_for(self.output.inputs()), Lanes::ZERO);
        let terms: [&[Lanes]; SLOTS] = std::array::from_fn(|slot| {
            &slots[slot].unwrap_or(&self.empty_terms)[slot * length..][..length]
        });
        self.kernels.run(
            #[inline(always)]
            || {
                for (lane, sum) in pieces.iter_mut().enumerate() {
                    let mut total = self.bias[lane];
                    for term in &terms {
                        total = total + term[lane];
                    }
                    *sum = total;
                }
                maximum_of_pieces(pieces, hidden);
            },
        );
        self.output.apply(hidden, scores);
        floats(scores)
    }
}
