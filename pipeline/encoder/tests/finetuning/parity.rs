//! The same numbers as transformers and PyTorch.

use std::fs;

use ontobert_encoder::finetuning::*;
use ontobert_math::first_maximum;
use ontobert_test_support::{hub_model, oracle};
use serde_json::{Value, json};

use crate::fixtures::*;

/// The result of each of the jobs that `finetuning_reference.py` describes.
fn ask(jobs: Vec<Value>) -> Vec<Value> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, json!(jobs).to_string()).unwrap();
    serde_json::from_str(&oracle("finetuning_reference.py", [file.path()])).unwrap()
}

#[track_caller]
fn assert_close(actual: &[f64], expected: &Value, tolerance: f64) {
    let expected: Vec<f64> = serde_json::from_value(expected.clone()).unwrap();
    assert_eq!(actual.len(), expected.len());
    let is_close = actual.iter().zip(&expected).all(|(a, b)| (a - b).abs() < tolerance);
    assert!(is_close, "{actual:?} for {expected:?}");
}

#[track_caller]
fn assert_same_outputs(model: &TaskModel, texts: &[&str], expected: &Value) {
    let outputs = expected["names"].as_array().unwrap().len();
    let best = |logits: &[f32]| Vec::from_iter(logits.chunks(outputs).map(|l| first_maximum(l).0));
    for (number, text) in texts.iter().enumerate() {
        let [window] = &model.logits(text).unwrap()[..] else { panic!("{text} is too long") };
        assert_eq!(json!(window.token_ids), expected["token_ids"][number]);
        let theirs = &expected["logits"][number];
        assert_close(&Vec::from_iter(window.logits.iter().map(|&l| l.into())), theirs, 2e-4);
        let theirs: Vec<f32> = serde_json::from_value(theirs.clone()).unwrap();
        assert_eq!(best(&window.logits), best(&theirs));
    }
}

#[test]
fn a_published_tagger_gives_the_labels_and_entities_that_it_gives_in_transformers() {
    let folder = hub_model("dslim/bert-base-NER");
    let texts = [
        "My name is Wolfgang and I live in Berlin.",
        "Dr. Zoë Vandenbroucke of the Karolinska Institute (Stockholm) spoke Dutch to Pfizer.",
        "No names here.",
    ];
    let job = |function| json!({ "function": function, "folder": folder, "texts": texts });
    let expected = ask(vec![job("outputs"), job("entities")]);
    let model = TaskModel::load(&folder, cpu()).unwrap();
    assert_same_outputs(&model, &texts, &expected[0]);
    let described = |Prediction { mark, .. }: Prediction| {
        let chars = mark.chars.unwrap();
        json!([chars.start.0, chars.end.0, model.labels()[mark.label]])
    };
    let found = model.predict(&texts).unwrap().into_iter();
    assert_eq!(
        Value::from_iter(found.map(|p| Value::from_iter(p.into_iter().map(described)))),
        expected[1]
    );
}

#[test]
fn exports_load_here_and_in_transformers_with_the_same_logits() {
    let texts = ["The patient has a dry cough", "pain in the left arm since monday"];
    let (mut models, mut jobs) = (Vec::new(), Vec::new());
    for (base, kind) in FAMILIES.into_iter().flat_map(|base| KINDS.map(|kind| (base, kind))) {
        let model = tuned(job(tiny(base), kind, &documents(kind, 8, 3))).model;
        let folder = exported(&model);
        jobs.push(json!({ "function": "outputs", "folder": folder.path(), "texts": texts }));
        models.push((model, folder));
    }
    for ((model, folder), expected) in models.iter().zip(ask(jobs)) {
        let loaded = TaskModel::load(folder.path(), cpu()).unwrap();
        assert_eq!((loaded.kind(), loaded.labels()), (model.kind(), model.labels()));
        assert_same_outputs(model, &texts, &expected);
        assert_same_outputs(&loaded, &texts, &expected);
        let (names, problem_type) = match model.kind() {
            TaskKind::Entities => {
                (json!(["O", "B-sign", "I-sign", "B-body-part", "I-body-part"]), Value::Null)
            }
            TaskKind::OneLabel => (json!(*LABELS), json!("single_label_classification")),
            TaskKind::SeveralLabels => (json!(*LABELS), json!("multi_label_classification")),
        };
        assert_eq!((&expected["names"], &expected["problem_type"]), (&names, &problem_type));
        for file in ["config.json", "tokenizer_config.json"] {
            let text = fs::read_to_string(folder.path().join(file)).unwrap();
            assert!(!text.contains(env!("CARGO_TARGET_TMPDIR")), "{text}");
        }
    }
}

#[test]
fn steps_give_the_losses_of_pytorch_in_one_batch_and_in_micro_batches() {
    let (mut runs, mut jobs) = (Vec::new(), Vec::new());
    for (base, kind) in ["bert", "roberta"].into_iter().flat_map(|b| KINDS.map(|kind| (b, kind))) {
        // Classes also get documents of several windows.
        let mut train = documents(kind, 7, if kind == TaskKind::Entities { 9 } else { 70 });
        train.push(Labelled { text: "The monday pain", marks: train[0].marks.clone() });
        match kind {
            TaskKind::Entities => train[7].marks = vec![entity(1, 0, 3)],
            TaskKind::OneLabel => {}
            TaskKind::SeveralLabels => train[7].marks.push(Mark { label: 1, chars: None }),
        }
        let run = |change: fn(&mut Settings)| {
            let mut job = job(tiny(base), kind, &train);
            job.settings.learning_rate = 3e-3;
            change(&mut job.settings);
            (job.settings, tuned(job))
        };
        let start = run(|settings| settings.learning_rate = 0.0).1.model;
        let (settings, whole) = run(|_| ());
        let in_parts = run(|settings| settings.micro_batch_tokens = 16).1;
        let mark = |mark: &Mark| {
            let chars = mark.chars.clone().unwrap_or_default();
            json!({ "label": LABELS[mark.label], "start": chars.start.0, "end": chars.end.0 })
        };
        let document = |Labelled { text, marks }: &Labelled| {
            let windows = start.logits(text).unwrap().into_iter().map(|window| window.token_ids);
            let marks = Value::from_iter(marks.iter().map(mark));
            json!({ "text": text, "marks": marks, "windows": Value::from_iter(windows) })
        };
        let folder = exported(&start);
        jobs.push(json!({
            "function": "training",
            "folder": folder.path(),
            "documents": Value::from_iter(train.iter().map(document)),
            "settings": {
                "epochs": settings.epochs,
                "learning_rate": settings.learning_rate,
                "layer_decay": settings.layer_decay,
                "warmup_share": settings.warmup_share,
                "weight_decay": settings.weight_decay,
                "clip_norm": settings.clip_norm,
                "outside_weight": settings.outside_weight,
                "entity_weight": settings.entity_weight,
            },
        }));
        runs.push(([whole.epochs, in_parts.epochs], folder));
    }
    for ((logs, _), expected) in runs.iter().zip(ask(jobs)) {
        for epochs in logs {
            let before = epochs.iter().map(|epoch| epoch.training_loss);
            let after = epochs[epochs.len() - 1].validation_loss;
            assert_close(&Vec::from_iter(before.chain([after])), &expected, 2e-5);
        }
    }
}
