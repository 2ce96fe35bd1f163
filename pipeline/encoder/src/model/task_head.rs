//! The heads of transformers' `…ForTokenClassification` and `…ForSequenceClassification`.

use tch::{Kind, Tensor};

use super::dropout::Dropout;
use super::layers::Linear;
use super::layout::Layout;
use super::parameters::Parameters;
use crate::config::{Config, Family};

pub struct TaskHead {
    /// The layer between a window's first token and the classifier. Tagging has none.
    dense: Option<Linear>,
    /// RoBERTa's head has dropout before its dense layer, and BERT's pooler does not.
    drops_input: bool,
    classifier: Linear,
}

impl TaskHead {
    /// What the names of the parameters start with that belong to one task.
    pub const PREFIX: &str = "classifier.";
    /// The same for BERT's dense layer, which pre-training may have left.
    pub const POOLER: &str = "bert.pooler.";

    pub fn for_tokens(config: &Config, outputs: usize, layout: &mut Layout) -> Self {
        let (name, hidden) = ("classifier".into(), config.architecture.hidden_size);
        let classifier = Linear::declare(layout, &[name], hidden, outputs as i64);
        Self { dense: None, drops_input: false, classifier }
    }

    pub fn for_windows(config: &Config, outputs: usize, layout: &mut Layout) -> Self {
        let hidden = config.architecture.hidden_size;
        let (dense, classifier) = match config.family {
            Family::Bert => ("bert.pooler.dense", "classifier"),
            _ => ("classifier.dense", "classifier.out_proj"),
        };
        Self {
            dense: Some(Linear::declare(layout, &[dense.into()], hidden, hidden)),
            drops_input: config.family != Family::Bert,
            classifier: Linear::declare(layout, &[classifier.into()], hidden, outputs as i64),
        }
    }

    // states: [tokens, hidden] → logits: [tokens, outputs] in f32
    pub fn forward(
        &self,
        parameters: &Parameters,
        states: &Tensor,
        dropout: &mut Dropout,
    ) -> Tensor {
        let mut states = states.shallow_clone();
        if self.drops_input {
            states = dropout.hidden(states);
        }
        if let Some(dense) = &self.dense {
            states = dense.forward(parameters, &states).tanh();
        }
        self.classifier.forward(parameters, &dropout.hidden(states)).to_kind(Kind::Float)
    }
}
