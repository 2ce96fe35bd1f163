//! Models, settings and documents that the tests share.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use ontobert_encoder::finetuning::*;
use ontobert_encoder::{Compute, DeviceChoice, Precision};
use ontobert_schemas::CharOffset;
use ontobert_test_support::oracle;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use tempfile::TempDir;

pub const FAMILIES: [&str; 3] = ["bert", "roberta", "xlm-roberta"];
pub const KINDS: [TaskKind; 3] = [TaskKind::Entities, TaskKind::OneLabel, TaskKind::SeveralLabels];
pub static LABELS: LazyLock<[String; 2]> = LazyLock::new(|| ["sign".into(), "body-part".into()]);
/// A phrase for each label. Like the filler, it is in the tiny models' vocabularies.
pub const PHRASES: [&str; 2] = ["dry cough", "left arm"];
const FILLER: [&str; 6] = ["the", "patient", "has", "a", "and", "since"];

/// One of the folders of `encoder_tiny_models.py`.
pub fn tiny(name: &str) -> &'static Path {
    static ROOT: LazyLock<PathBuf> = LazyLock::new(|| {
        let root = Path::new(env!("CARGO_TARGET_TMPDIR")).join("finetuning-tiny-models");
        fs::remove_dir_all(&root).ok();
        oracle("encoder_tiny_models.py", [&root]);
        root
    });
    ROOT.join(name).leak()
}

/// One thread, because tests run side by side.
pub fn cpu() -> Compute {
    Compute::new(DeviceChoice::Cpu, Precision::F32, 1).unwrap()
}

/// Without dropout, and validated on its training set.
pub fn job<'a>(base: &'a Path, kind: TaskKind, train: &'a [Labelled]) -> FineTuning<'a> {
    let settings = Settings {
        epochs: 6,
        patience: 0,
        batch: 8,
        max_tokens: 64,
        learning_rate: 1e-2,
        layer_decay: 0.7,
        warmup_share: 0.2,
        weight_decay: 0.3,
        clip_norm: 1.0,
        dropout: Some(0.0),
        outside_weight: 0.5,
        entity_weight: 2.0,
        micro_batch_tokens: 0,
        seed: 1,
    };
    FineTuning { base, kind, labels: &*LABELS, settings, compute: cpu(), train, validation: train }
}

pub fn tuned(job: FineTuning) -> FineTuned {
    fine_tune(job, |_, _| ()).unwrap()
}

pub fn exported(model: &TaskModel) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    model.export(folder.path()).unwrap();
    folder
}

pub fn entity(label: usize, start: usize, end: usize) -> Mark {
    Mark { label, chars: Some(CharOffset(start as u32)..CharOffset(end as u32)) }
}

/// A label's phrase between so many words of filler.
pub fn document(kind: TaskKind, label: usize, [before, after]: [usize; 2]) -> Labelled<'static> {
    let mut generator = ChaCha8Rng::seed_from_u64((before * 1000 + after) as u64);
    let mut filler = || *FILLER.choose(&mut generator).unwrap();
    let before: String = (0..before).map(|_| format!("{} ", filler())).collect();
    let after: String = (0..after).map(|_| format!(" {}", filler())).collect();
    let mark = match kind {
        TaskKind::Entities => entity(label, before.len(), before.len() + PHRASES[label].len()),
        _ => Mark { label, chars: None },
    };
    Labelled { text: format!("{before}{}{after}", PHRASES[label]).leak(), marks: vec![mark] }
}

/// With both labels in turn, and up to `most_filler` words on either side.
pub fn documents(kind: TaskKind, count: usize, most_filler: usize) -> Vec<Labelled<'static>> {
    let mut generator = ChaCha8Rng::seed_from_u64(0);
    let mut filler = || generator.random_range(0..=most_filler);
    (0..count).map(|number| document(kind, number % 2, [filler(), filler()])).collect()
}

/// The model predicts exactly the marks of these documents.
#[track_caller]
pub fn assert_predicts(model: &TaskModel, documents: &[Labelled]) {
    let texts: Vec<&str> = documents.iter().map(|document| document.text).collect();
    for (predictions, document) in model.predict(&texts).unwrap().into_iter().zip(documents) {
        assert!(predictions.iter().all(|prediction| (0.0..=1.0).contains(&prediction.score)));
        let marks: Vec<Mark> = predictions.into_iter().map(|prediction| prediction.mark).collect();
        assert_eq!(marks, document.marks, "{:.200}", document.text);
    }
}
