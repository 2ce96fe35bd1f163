//! Fine-tunes on the device and on the CPU, without dropout, on documents of several windows.

use std::path::Path;

use anyhow::Result;
use ontobert_encoder::Compute;
use ontobert_encoder::finetuning::{FineTuning, Labelled, Mark, Settings, TaskKind, fine_tune};
use ontobert_schemas::CharOffset;
use ontobert_test_support::training::Shape;

use crate::language::Language;
use crate::options::reference;
use crate::verdicts::{Verdicts, worst};

const DOCUMENTS: usize = 12;
const VALIDATING: usize = 4;
const LOSS_TOLERANCE: f64 = 5e-3;
const SETTINGS: Settings = Settings {
    epochs: 2,
    patience: 0,
    batch: 4,
    max_tokens: 16,
    learning_rate: 1e-4,
    layer_decay: 0.9,
    warmup_share: 0.0,
    weight_decay: 0.01,
    clip_norm: 1.0,
    dropout: Some(0.0),
    outside_weight: 0.5,
    entity_weight: 2.0,
    micro_batch_tokens: 0,
    seed: 0,
};

pub fn check(base: &Path, shape: Shape, exact: Compute, verdicts: &mut Verdicts) -> Result<()> {
    let (mut language, labels) = (Language::new(shape), ["a", "b"].map(String::from));
    let text = |_| language.sentence().iter().map(|id| format!("w{id} ")).collect();
    let texts: Vec<String> = (0..DOCUMENTS).map(text).collect();
    let cpu = reference()?;
    for kind in [TaskKind::Entities, TaskKind::SeveralLabels] {
        let first_word = || (kind == TaskKind::Entities).then_some(CharOffset(0)..CharOffset(2));
        let marks = |number: usize| vec![Mark { label: number % 2, chars: first_word() }];
        let documents = (0..).zip(&texts).map(|(n, text)| Labelled { text, marks: marks(n) });
        let documents = Vec::from_iter(documents);
        let (validation, train) = documents.split_at(VALIDATING);
        let losses = |compute| -> Result<Vec<f64>> {
            let (labels, settings) = (&labels, SETTINGS);
            let job = FineTuning { base, kind, labels, settings, compute, train, validation };
            let epochs = fine_tune(job, |_, _| {})?.epochs;
            Ok(epochs.iter().flat_map(|it| [it.training_loss, it.validation_loss]).collect())
        };
        let errors = losses(exact)?.into_iter().zip(losses(cpu)?).map(|(a, b)| a - b);
        let name = format!("losses in fine-tuning, {kind:?} ({exact})");
        verdicts.at_most(&name, worst(errors), LOSS_TOLERANCE);
    }
    Ok(())
}
