//! Fine-tunes one model on one fold of a task, and predicts the documents that it did not train on.

use std::cell::OnceCell;
use std::process::ExitCode;

use anyhow::{Context, Result};
use ontobert::task_data::TaskData;
use ontobert_compute::{hold_device, task_tokens, training_compute};
use ontobert_encoder::finetuning::{
    self, EpochLog, FineTuned, FineTuning, Labelled, Mark, Settings, TaskModel,
};
use ontobert_runtime::recipe::{Task, TaskKind};
use ontobert_runtime::{Job, Step, Trial, Work};
use ontobert_schemas::{CharMap, FinetuningEpoch, Prediction, Split};

/// transformers' default.
const CLIP_NORM: f64 = 1.0;

fn main() -> ExitCode {
    let about = "Fine-tunes on each task, into the tables predictions and finetuning_log";
    ontobert_runtime::stage(Step::Finetune, about, run)
}

fn run(job: &Job) -> Result<()> {
    let Work { task, trial, .. } = job.work();
    let (task, trial) = task.zip(trial).context("the job has no task")?;
    let (data, base) = (TaskData::read(&job.input()?)?, job.folder_of(trial.subject)?);
    let [train, validation] =
        [Split::Train, Split::Validation].map(|it| labelled(&data, it, trial));
    let compute = training_compute(job)?;
    let _device = hold_device(job, compute)?;
    let fine_tuning = FineTuning {
        base: &base,
        kind: match task.kind() {
            TaskKind::Ner => finetuning::TaskKind::Entities,
            TaskKind::Binary | TaskKind::Multiclass => finetuning::TaskKind::OneLabel,
            TaskKind::Multilabel => finetuning::TaskKind::SeveralLabels,
        },
        labels: &data.labels,
        settings: settings(job, task, trial, task_tokens(task, &base)?),
        compute,
        train: &train,
        validation: &validation,
    };
    let progress = OnceCell::new();
    let report = |_, steps| progress.get_or_init(|| job.progress(steps, "steps")).advance(1);
    let FineTuned { model, epochs, best_epoch, unreachable } =
        finetuning::fine_tune(fine_tuning, report)?;
    drop(progress);

    let predictions = predict(job, task, trial, &data, &model)?;
    job.write(&predictions)?;
    let row = |epoch| log_row(job, task, trial, epoch, best_epoch);
    job.write(&epochs.iter().map(row).collect::<Vec<_>>())?;
    if trial.exports(job.recipe, task) {
        model.export(&job.model_output()?)?;
    }
    job.count("epochs", epochs.len());
    job.count("of them after the best", epochs.iter().filter(|it| it.epoch > best_epoch).count());
    job.count("predictions", predictions.len());
    job.count("training entities that no tags can express", unreachable);
    Ok(())
}

fn labelled(data: &TaskData, split: Split, trial: Trial) -> Vec<Labelled<'_>> {
    let documents = data.split(split, trial.fold);
    let marks = |document| data.marks(document).map(|(label, chars)| Mark { label, chars });
    documents.map(|it| Labelled { text: &it.text, marks: marks(it).collect() }).collect()
}

fn settings(job: &Job, Task { keys, .. }: &Task, trial: Trial, max_tokens: usize) -> Settings {
    Settings {
        epochs: keys.epochs,
        patience: keys.patience,
        batch: keys.batch,
        max_tokens,
        learning_rate: keys.learning_rate,
        layer_decay: keys.layer_decay,
        warmup_share: keys.warmup,
        weight_decay: keys.weight_decay,
        clip_norm: CLIP_NORM,
        dropout: keys.dropout,
        outside_weight: keys.outside_weight,
        entity_weight: keys.entity_weight,
        micro_batch_tokens: job.recipe.train.micro_batch_tokens,
        seed: trial.seed,
    }
}

fn predict(
    job: &Job,
    task: &Task,
    trial: Trial,
    data: &TaskData,
    model: &TaskModel,
) -> Result<Vec<Prediction>> {
    let (name, mut rows) = (trial.subject.name(job.recipe), Vec::new());
    for split in [Split::Validation, Split::Test] {
        let texts = Vec::from_iter(data.split(split, trial.fold).map(|it| it.text.as_str()));
        for (document, found) in data.split(split, trial.fold).zip(model.predict(&texts)?) {
            let text = CharMap::new(&document.text);
            rows.extend(found.into_iter().map(|finetuning::Prediction { mark, score }| {
                Prediction {
                    model: name.clone(),
                    checkpoint: trial.subject.checkpoint().map(u64::from),
                    task: task.name.clone(),
                    fold: trial.fold,
                    seed: trial.seed,
                    split,
                    document_number: document.document_number,
                    document_id: document.document_id.clone(),
                    label: data.labels[mark.label].clone(),
                    char_start: mark.chars.as_ref().map(|chars| chars.start),
                    char_end: mark.chars.as_ref().map(|chars| chars.end),
                    text: mark.chars.and_then(|chars| text.slice(chars)).map(str::to_owned),
                    score,
                }
            }));
        }
    }
    Ok(rows)
}

fn log_row(job: &Job, task: &Task, trial: Trial, log: &EpochLog, best: usize) -> FinetuningEpoch {
    FinetuningEpoch {
        model: trial.subject.name(job.recipe),
        checkpoint: trial.subject.checkpoint().map(u64::from),
        task: task.name.clone(),
        fold: trial.fold,
        seed: trial.seed,
        epoch: log.epoch as u32,
        training_loss: log.training_loss,
        validation_loss: log.validation_loss,
        best: log.epoch == best,
        tokens: log.tokens,
        seconds: log.seconds,
    }
}
