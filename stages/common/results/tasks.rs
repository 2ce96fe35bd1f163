//! The F1 of each model on each task, and the learning curves.

use std::collections::BTreeSet;

use ontobert_runtime::recipe::MEAN_TASK;
use ontobert_schemas::{Metric, Split};

use super::{aligned, distinct};

pub fn tables(metrics: &[&Metric]) -> String {
    let means = || metrics.iter().copied().filter(|metric| metric.seed.is_none());
    let test = Split::Test.as_str();
    let tested = distinct(means().filter(|mean| mean.split == test).map(|mean| &*mean.task));
    let of_test = Vec::from_iter(means().filter(|mean| mean.split == test));
    let untested = |mean: &&Metric| mean.task != MEAN_TASK && !tested.contains(&&*mean.task);
    let untested = Vec::from_iter(means().filter(untested));
    f1_table("Test F1", &of_test) + &f1_table("Validation F1", &untested) + &curves(&of_test)
}

fn f1_table(title: &str, means: &[&Metric]) -> String {
    let scores = || means.iter().filter(|mean| mean.metric == "f1" && mean.checkpoint.is_none());
    let mut tasks = distinct(scores().map(|score| &*score.task));
    tasks.sort_by_key(|&task| task == MEAN_TASK);
    let mut rows = vec![["Model"].iter().chain(&tasks).map(|name| name.to_string()).collect()];
    for model in distinct(scores().map(|score| &*score.model)) {
        let of = |task| shown(scores().find(|it| it.model == model && it.task == task).copied());
        rows.push([model.to_owned()].into_iter().chain(tasks.iter().copied().map(of)).collect());
    }
    let intervals = if scores().any(|it| it.low.is_some()) { ", with 95% intervals" } else { "" };
    match tasks.is_empty() {
        true => String::new(),
        false => format!("\n{title} after fine-tuning{intervals}\n{}", aligned(&rows)),
    }
}

/// Of the mean over tasks, or of the only task.
fn curves(means: &[&Metric]) -> String {
    let kept = || means.iter().filter(|mean| mean.checkpoint.is_some());
    let Some(shown_task) = kept().find(|mean| mean.task == MEAN_TASK).or(kept().next()) else {
        return String::new();
    };
    let (task, checkpoints) =
        (&shown_task.task, BTreeSet::from_iter(kept().map(|it| it.checkpoint)));
    let numbers = checkpoints.iter().flatten().map(u64::to_string);
    let heading = ["Model".into()].into_iter().chain(numbers).chain(["Slope".into()]);
    let mut rows = vec![heading.collect()];
    for model in distinct(kept().map(|mean| &*mean.model)) {
        let of = |metric: &str, checkpoint| {
            let is_it = |it: &&Metric| it.metric == metric && it.checkpoint == checkpoint;
            shown(
                means
                    .iter()
                    .copied()
                    .filter(is_it)
                    .find(|it| it.model == model && it.task == *task),
            )
        };
        let points = checkpoints.iter().map(|&checkpoint| of("f1", checkpoint));
        rows.push(
            [model.to_owned()].into_iter().chain(points).chain([of("slope", None)]).collect(),
        );
    }
    format!("\nTest F1 ({task}) by checkpoint\n{}", aligned(&rows))
}

fn shown(score: Option<&Metric>) -> String {
    match score {
        Some(Metric { value, high: Some(high), .. }) => format!("{value:.3} ± {:.3}", high - value),
        Some(Metric { value, .. }) => format!("{value:.3}"),
        None => "-".to_owned(),
    }
}
