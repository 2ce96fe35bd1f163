//! From the scores of single trials to a study's results. Each function gives rows to add.

use std::hash::Hash;

use foldhash::{HashMap, HashSet};
use ontobert_metrics::{mean_interval, regression_line};
use ontobert_runtime::recipe::MEAN_TASK;
use ontobert_schemas::{Metric, Split};

const F1: &str = "f1";
const GAIN: &str = "f1_gain";
const SLOPE: &str = "slope";
const INTERCEPT: &str = "intercept";

/// For each fold and seed: the scores of the checkpoint with the best validation F1, and the line
/// through the F1 of all checkpoints. A fold chooses by itself, because the other folds validate on
/// its test documents.
pub fn over_checkpoints(rows: &[Metric]) -> Vec<Metric> {
    let (kept, mut added) = (rows.iter().filter(|row| row.checkpoint.is_some()), Vec::new());
    for rows in groups(kept, |row| (row.fold, row.seed)) {
        let f1s = || rows.iter().copied().filter(|row| row.metric == F1);
        let validation = f1s().filter(|row| row.split == Split::Validation.as_str());
        let Some(best) = validation.max_by(|a, b| a.value.total_cmp(&b.value)) else { continue };
        let chosen = rows.iter().filter(|row| row.checkpoint == best.checkpoint);
        added.extend(chosen.map(|&row| Metric { checkpoint: None, ..row.clone() }));
        added.push(of_whole_model(best, "chosen_checkpoint", number_of(best)));
        for curve in groups(f1s(), |row| &row.split) {
            let points = Vec::from_iter(curve.iter().map(|row| (number_of(row), row.value)));
            if let Some(line) = regression_line(&points) {
                added.push(of_whole_model(curve[0], SLOPE, line.slope.mean));
                added.push(of_whole_model(curve[0], INTERCEPT, line.intercept));
            }
        }
    }
    added
}

fn number_of(row: &Metric) -> f64 {
    row.checkpoint.unwrap_or_default() as f64
}

fn of_whole_model(like: &Metric, metric: &str, value: f64) -> Metric {
    Metric { checkpoint: None, metric: metric.to_owned(), value, ..like.clone() }
}

/// F1 less the base's on the same fold and seed. How hard a fold is drops out of that, so its
/// interval tells whether a model is ahead.
pub fn gains(rows: &[Metric], base: &str) -> Vec<Metric> {
    let (of_base, others): (Vec<_>, Vec<_>) =
        rows.iter().filter(|row| row.metric == F1).partition(|row| row.model == base);
    let of_base = HashMap::from_iter(of_base.iter().map(|it| ((&it.split, it.fold, it.seed), it)));
    let gain = |row: &Metric| {
        let value = row.value - of_base.get(&(&row.split, row.fold, row.seed))?.value;
        Some(Metric { metric: GAIN.to_owned(), value, ..row.clone() })
    };
    others.into_iter().filter_map(gain).collect()
}

/// Seeds share their fold's test set, so the interval is over the means of folds. Without folds it
/// is over seeds.
pub fn over_folds_and_seeds(rows: &[Metric]) -> Vec<Metric> {
    let summary = |rows: Vec<&Metric>| {
        let seed_apart = |row: &Metric| row.seed.filter(|_| row.fold.is_none());
        let samples = groups(rows.iter().copied(), |row| (row.fold, seed_apart(row)));
        let interval = mean_interval(&Vec::from_iter(samples.iter().map(|rows| mean(rows))))?;
        let (low, high) = interval.bounds.unzip();
        Some(Metric { seed: None, fold: None, value: interval.mean, low, high, ..rows[0].clone() })
    };
    groups(rows.iter(), series).into_iter().filter_map(summary).collect()
}

/// The mean of the tasks' means, where a model has one for each of several tasks.
pub fn over_tasks(rows: &[Metric]) -> Vec<Metric> {
    let averaged = [F1, GAIN, SLOPE, INTERCEPT];
    let means = || rows.iter().filter(|it| it.seed.is_none() && averaged.contains(&&*it.metric));
    let tasks = |split: &str| {
        HashSet::from_iter(means().filter(|row| row.split == split).map(|row| &row.task)).len()
    };
    let whole = groups(means(), series).into_iter();
    let whole = whole.filter(|rows| rows.len() > 1 && rows.len() == tasks(&rows[0].split));
    let row = |rows: Vec<&Metric>| Metric {
        task: MEAN_TASK.to_owned(),
        value: mean(&rows),
        low: None,
        high: None,
        ..rows[0].clone()
    };
    whole.map(row).collect()
}

fn series(row: &Metric) -> (&str, Option<u64>, &str, &str) {
    (&row.model, row.checkpoint, &row.split, &row.metric)
}

fn mean(rows: &[&Metric]) -> f64 {
    rows.iter().map(|row| row.value).sum::<f64>() / rows.len() as f64
}

/// In order of first appearance.
fn groups<'a, K: Hash + Eq>(
    rows: impl Iterator<Item = &'a Metric>,
    key: impl Fn(&'a Metric) -> K,
) -> Vec<Vec<&'a Metric>> {
    let (mut places, mut groups) = (HashMap::default(), Vec::<Vec<_>>::new());
    for row in rows {
        let place = *places.entry(key(row)).or_insert(groups.len());
        groups.resize(groups.len().max(place + 1), Vec::new());
        groups[place].push(row);
    }
    groups
}
