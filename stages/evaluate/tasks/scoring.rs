//! The scores of one set of predictions. Gold is what the files say, whatever a model can express.

use ontobert::task_data::TaskData;
use ontobert_formats::tasks::usual_spelling;
use ontobert_metrics::{Found, Prf, character_scores, strict_scores};
use ontobert_runtime::recipe::{Task, TaskKind};
use ontobert_schemas::{Metric, Split};

pub struct Scorer<'a> {
    pub kind: TaskKind,
    pub data: &'a TaskData,
    /// The label that a binary task looks for.
    pub positive: Option<usize>,
}

impl<'a> Scorer<'a> {
    pub fn new(task: &Task, data: &'a TaskData) -> Self {
        let frequency = |label: &String| {
            data.documents.iter().filter(|document| document.labels.contains(label)).count()
        };
        // Of two that are equally frequent the later: `1`, `true`, `yes`.
        let rarer = || data.labels.iter().rev().min_by_key(|label| frequency(label));
        let positive = (task.kind() == TaskKind::Binary).then(|| {
            task.keys.positive.as_deref().map(usual_spelling).or_else(|| rarer().cloned())
        });
        let positive = positive.flatten().map(|label| data.index_of(&label));
        Self { kind: task.kind(), data, positive }
    }

    pub fn gold(&self, split: Split, fold: Option<u32>) -> Vec<Found> {
        let mut gold = Vec::new();
        for document in self.data.split(split, fold) {
            gold.extend(self.data.marks(document).map(|(label, chars)| Found {
                document: document.document_number as usize,
                chars: chars.map_or(0..0, |chars| chars.start.0..chars.end.0),
                label,
            }));
        }
        gold
    }

    /// Copies of `cell`, one for each metric; none where the split has no documents.
    pub fn score(&self, split: Split, predicted: &[Found], cell: &Metric) -> Vec<Metric> {
        if self.data.split(split, cell.fold).next().is_none() {
            return Vec::new();
        }
        let (gold, mut rows) = (self.gold(split, cell.fold), Vec::new());
        let scores = strict_scores(&gold, predicted, self.data.labels.len());
        let mut add = |prefix: &str, suffix: &str, Prf { precision, recall, f1 }| {
            for (name, value) in [("precision", precision), ("recall", recall), ("f1", f1)] {
                rows.push(Metric {
                    metric: format!("{prefix}{name}{suffix}"),
                    value,
                    ..cell.clone()
                });
            }
        };
        let of_positive = self.positive.map(|label| scores.by_label[label].unwrap_or_default());
        add("", "", of_positive.unwrap_or(scores.micro));
        add("micro_", "", scores.micro);
        add("macro_", "", scores.macro_average);
        if self.kind == TaskKind::Ner {
            add("character_", "", character_scores(&gold, predicted));
        }
        for (label, scores) in self.data.labels.iter().zip(scores.by_label) {
            scores.into_iter().for_each(|scores| add("", &format!(":{label}"), scores));
        }
        rows
    }
}
