//! Scores the predictions of every trial of every task.

mod scoring;
mod summary;
mod trivial;

use anyhow::Result;
use ontobert::task_data::TaskData;
use ontobert_metrics::Found;
use ontobert_runtime::recipe::{TRIVIAL_MODEL, Task};
use ontobert_runtime::{Job, Subject, TaskInput};
use ontobert_schemas::{Metric, Prediction, Split, TaskDocument};

use scoring::Scorer;

const SCORED_SPLITS: [Split; 2] = [Split::Validation, Split::Test];

pub fn scores(job: &Job) -> Result<Vec<Metric>> {
    let (trials, mut all) = (job.task_inputs::<Prediction>()?, Vec::new());
    for TaskInput { task, is_own, table, .. } in job.task_inputs::<TaskDocument>()? {
        let data = TaskData::read(&table)?;
        let scorer = Scorer::new(task, &data);
        let mut rows = if is_own { trivial_scores(job, task, &scorer) } else { Vec::new() };
        // An earlier model reports these. Here they only serve as what gains are measured from.
        let mut borrowed = Vec::new();
        for input in trials.iter().filter(|input| input.task.name == task.name) {
            let Some(trial) = input.trial else { continue };
            let (model, predictions) = (trial.subject.name(job.recipe), input.table.read_all()?);
            for split in SCORED_SPLITS {
                let of_split = predictions.iter().filter(|prediction| prediction.split == split);
                let found = Vec::from_iter(of_split.map(|prediction| found(&data, prediction)));
                let checkpoint = trial.subject.checkpoint().map(u64::from);
                let cell =
                    Metric { checkpoint, ..cell(&model, task, split, trial.fold, trial.seed) };
                rows.extend(scorer.score(split, &found, &cell));
            }
            if !input.is_own && !trial.subject.is_trained() {
                borrowed.push(model);
            }
            job.count("task models", 1);
        }
        rows.extend(summary::over_checkpoints(&rows));
        rows.extend(summary::gains(&rows, &Subject::Base.name(job.recipe)));
        rows.retain(|row| !borrowed.contains(&row.model));
        rows.extend(summary::over_folds_and_seeds(&rows));
        all.extend(rows);
    }
    all.extend(summary::over_tasks(&all));
    Ok(all)
}

fn trivial_scores(job: &Job, task: &Task, scorer: &Scorer) -> Vec<Metric> {
    let (model, mut rows) = (job.recipe.reference_name(TRIVIAL_MODEL), Vec::new());
    for fold in task.folds() {
        for split in SCORED_SPLITS {
            let found = trivial::predict(scorer, split, fold);
            rows.extend(scorer.score(split, &found, &cell(&model, task, split, fold, 0)));
        }
    }
    rows
}

/// A row that still lacks its metric.
fn cell(model: &str, task: &Task, split: Split, fold: Option<u32>, seed: u64) -> Metric {
    Metric {
        model: model.to_owned(),
        seed: Some(seed),
        checkpoint: None,
        task: task.name.clone(),
        split: split.as_str().to_owned(),
        fold,
        metric: String::new(),
        value: 0.0,
        low: None,
        high: None,
    }
}

fn found(data: &TaskData, prediction: &Prediction) -> Found {
    let [start, end] =
        [prediction.char_start, prediction.char_end].map(|at| at.unwrap_or_default());
    Found {
        document: prediction.document_number as usize,
        chars: start.0..end.0,
        label: data.index_of(&prediction.label),
    }
}
