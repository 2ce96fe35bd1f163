//! The sizes of a model, and the arithmetic that they cost.

use serde::{Deserialize, Serialize};

/// The names are those of `config.json`.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub struct Shape {
    pub vocab_size: usize,
    pub hidden_size: usize,
    pub num_hidden_layers: usize,
    pub num_attention_heads: usize,
    pub intermediate_size: usize,
    pub max_position_embeddings: usize,
}

/// A multiplication and an addition, once forward and twice backward.
const PER_WEIGHT: f64 = 6.0;

impl Shape {
    pub const BERT_BASE: Self = Self {
        vocab_size: 30_522,
        hidden_size: 768,
        num_hidden_layers: 12,
        num_attention_heads: 12,
        intermediate_size: 3072,
        max_position_embeddings: 512,
    };

    /// The operations of training on one of these sentences' tokens, by the usual count: all layers
    /// and attention for every token, and the head for the share that is masked.
    pub fn operations_per_token(&self, sentences: &[Vec<u32>], masked: f64) -> f64 {
        let hidden = self.hidden_size as f64;
        let lengths = || sentences.iter().map(|sentence| sentence.len() as f64);
        let attended =
            lengths().map(|length| length * length).sum::<f64>() / lengths().sum::<f64>();
        let layer =
            3.0 * hidden * hidden + 2.0 * attended * hidden + self.weights_after_attention();
        let head = hidden * (hidden + self.vocab_size as f64);
        PER_WEIGHT * (self.num_hidden_layers as f64 * layer + masked * head)
    }

    /// The part of those that the encoder saves: it finishes its last layer only for masked tokens.
    pub fn skipped_per_token(&self, masked: f64) -> f64 {
        PER_WEIGHT * (1.0 - masked) * self.weights_after_attention()
    }

    fn weights_after_attention(&self) -> f64 {
        (self.hidden_size * (self.hidden_size + 2 * self.intermediate_size)) as f64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bert_base_costs_six_operations_a_weight_plus_attention_and_the_head() {
        // Its layers' matrices have 84,934,656 weights, and its head's 24,030,720.
        let expected = 6.0 * (84_934_656.0 + 0.15 * 24_030_720.0) + 12.0 * 12.0 * 768.0 * 512.0;
        let counted = Shape::BERT_BASE.operations_per_token(&[vec![0; 512]], 0.15);
        assert!((counted - expected).abs() < 1.0, "{counted}");
    }
}
