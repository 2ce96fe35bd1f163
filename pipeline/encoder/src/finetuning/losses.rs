//! The losses of the three kinds of task. Each is a weighted mean over rows: tokens or documents.

use tch::{Reduction, Tensor};

use super::examples::Example;
use super::labels::TaskKind;
use super::settings::Settings;
use super::tags::Tag;
use crate::compute::Compute;

pub struct Loss {
    kind: TaskKind,
    outside_weight: f64,
    entity_weight: f64,
    compute: Compute,
}

impl Loss {
    pub fn new(kind: TaskKind, settings: &Settings, compute: Compute) -> Self {
        let Settings { outside_weight, entity_weight, .. } = *settings;
        Self { kind, outside_weight, entity_weight, compute }
    }

    /// What the sum of these examples' rows is divided by.
    pub fn total_weight<'a>(&self, examples: impl Iterator<Item = &'a Example>) -> f64 {
        match self.kind {
            TaskKind::Entities => {
                examples.flat_map(|example| &example.gold).map(|&tag| self.weight(tag)).sum()
            }
            _ => examples.count() as f64,
        }
    }

    fn weight(&self, output: usize) -> f64 {
        let is_outside = output == Tag::Outside.output();
        match self.kind {
            TaskKind::Entities if is_outside => self.outside_weight,
            TaskKind::Entities => self.entity_weight,
            _ => 1.0,
        }
    }

    /// weight[gold] × −log softmax(logits)[gold]; or for several labels, the mean over them of
    /// −log sigmoid(±logit).
    // logits: [rows, outputs] → [rows]
    pub fn of_rows<'a>(
        &self,
        logits: &Tensor,
        examples: impl Iterator<Item = &'a Example>,
    ) -> Tensor {
        if self.kind == TaskKind::SeveralLabels {
            let outputs = logits.size()[1] as usize;
            let mut targets = vec![0.0_f32; logits.numel()];
            for (row, example) in targets.chunks_exact_mut(outputs).zip(examples) {
                example.gold.iter().for_each(|&label| row[label] = 1.0);
            }
            let targets = self.compute.upload(&targets).view_as(logits);
            return logits
                .binary_cross_entropy_with_logits::<Tensor>(&targets, None, None, Reduction::None)
                .mean_dim(1, false, None);
        }
        let gold = examples.flat_map(|example| &example.gold);
        let (gold, weights): (Vec<i64>, Vec<f32>) =
            gold.map(|&output| (output as i64, self.weight(output) as f32)).unzip();
        let gold = self.compute.upload(&gold).unsqueeze(1);
        -logits.log_softmax(1, None).gather(1, &gold, false).view(-1)
            * self.compute.upload(&weights)
    }
}
