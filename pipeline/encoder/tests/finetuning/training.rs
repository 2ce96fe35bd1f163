//! Epochs, seeds, heads and refusals.

use std::fs;

use ontobert_encoder::finetuning::TaskKind::{Entities, OneLabel};
use ontobert_encoder::finetuning::*;
use ontobert_encoder::{Compute, DeviceChoice, Precision};
use safetensors::SafeTensors;

use crate::fixtures::*;

fn weights(model: &TaskModel) -> Vec<u8> {
    fs::read(exported(model).path().join("model.safetensors")).unwrap()
}

#[test]
fn early_stopping_returns_the_best_epoch() {
    let train = documents(OneLabel, 20, 2);
    // The better the model learns, the worse it does on these.
    let mut validation = train.clone();
    validation.iter_mut().for_each(|document| document.marks[0].label ^= 1);
    for precision in [Precision::F32, Precision::Bf16] {
        let mut job = job(tiny("bert"), OneLabel, &train);
        job.compute = Compute::new(DeviceChoice::Cpu, precision, 1).unwrap();
        (job.settings.epochs, job.settings.patience, job.validation) = (30, 3, &validation);
        let mut progress = Vec::new();
        let FineTuned { model, epochs, best_epoch, .. } =
            fine_tune(job, |done, most| progress.push((done, most))).unwrap();
        assert_eq!(epochs.len(), best_epoch + 3);
        assert_eq!(progress, Vec::from_iter((1..=3 * epochs.len() as u64).map(|done| (done, 90))));

        let best = epochs[best_epoch - 1].validation_loss;
        assert!(epochs.iter().all(|epoch| epoch.validation_loss >= best));
        let loss = |Labelled { text, marks }: &Labelled| {
            let Prediction { mark, score } = model.predict(&[text]).unwrap().remove(0).remove(0);
            -f64::from(if mark == marks[0] { score } else { 1.0 - score }).ln()
        };
        assert!((validation.iter().map(loss).sum::<f64>() / 20.0 - best).abs() < 2e-3);
        assert!(epochs[epochs.len() - 1].validation_loss - best > 0.01);
    }
}

#[test]
fn without_validation_text_the_last_epoch_is_the_result() {
    let train = documents(Entities, 4, 2);
    let mut job = job(tiny("bert"), Entities, &train);
    (job.settings.patience, job.validation) = (1, &[]);
    assert_eq!(tuned(job).best_epoch, 6);
}

#[test]
fn the_seed_decides_the_weights() {
    let train = documents(Entities, 20, 40);
    let [first, again, other] = [1, 1, 2].map(|seed| {
        let mut job = job(tiny("roberta"), Entities, &train);
        job.settings = Settings { seed, epochs: 2, dropout: None, ..job.settings };
        weights(&tuned(job).model)
    });
    assert!(first == again && first != other);
}

#[test]
fn a_bases_pooler_is_kept_and_its_classifier_is_not() {
    let train = documents(OneLabel, 4, 2);
    let first = tuned(job(tiny("bert"), OneLabel, &train)).model;
    let base = exported(&first);
    let mut job = job(base.path(), OneLabel, &train);
    job.settings.learning_rate = 0.0;
    let files = [weights(&first), weights(&tuned(job).model)];
    let [first, second] = files.each_ref().map(|file| SafeTensors::deserialize(file).unwrap());
    for (name, tensor) in first.iter() {
        let is_kept = tensor.data() == second.tensor(name).unwrap().data();
        assert_eq!(is_kept, !name.starts_with("classifier."), "{name}");
    }
}

#[test]
fn what_cannot_be_trained_or_loaded_is_refused() {
    let refused = |kind, marks: Vec<Mark>, change: fn(&mut FineTuning), part: &str| {
        let train = [Labelled { text: "dry cough", marks }];
        let mut job = job(tiny("roberta"), kind, &train);
        change(&mut job);
        let message = format!("{:#}", fine_tune(job, |_, _| ()).err().expect(part));
        assert!(message.contains(part) && !message.contains("cough"), "{message}");
    };
    refused(Entities, vec![entity(0, 4, 10)], |_| (), "document 1: an entity does not lie");
    refused(Entities, vec![entity(0, 4, 3)], |_| (), "an entity does not lie");
    refused(Entities, vec![entity(2, 0, 3)], |_| (), "none of the task's 2");
    refused(OneLabel, vec![], |_| (), "it has 0 classes");
    refused(OneLabel, vec![], |job| job.labels = &job.labels[..1], "2 or more labels");
    refused(Entities, vec![], |job| job.train = &[], "no text to train on");
    refused(Entities, vec![], |job| job.settings.batch = 0, "batch cannot be 0");
    refused(Entities, vec![], |job| job.settings.max_tokens = 2, "no room for text");
    refused(Entities, vec![], |job| job.settings.max_tokens = 66, "at most 64 tokens");
    refused(Entities, vec![], |job| job.settings.learning_rate = 1e30, "is not finite");
    let message = TaskModel::load(tiny("bert"), cpu()).err().unwrap().to_string();
    assert!(message.contains("no head for a task"), "{message}");
}
