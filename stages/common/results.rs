//! Prints the scores of a run's models as the paper's Table 3.

use std::io::Write;

use anyhow::{Result, ensure};
use ontobert_runtime::{Run, log};
use ontobert_schemas::{Metric, TableRow};

/// The metric that is 1 where a gold set has no concept ids, and exact matching supplied them.
pub const BY_EXACT_MATCH: &str = "concepts_by_exact_match";

/// Heading, metric and decimals.
const COLUMNS: [(&str, &str, usize); 9] = [
    ("Nearest neighbour", "nearest_neighbour", 3),
    ("NMI", "nmi", 3),
    ("ARI", "ari", 3),
    ("Gap", "gap", 3),
    ("Ratio", "ratio", 2),
    ("Intra", "intra", 3),
    ("Inter", "inter", 3),
    ("Mentions", "mentions", 0),
    ("Concepts", "concepts", 0),
];

pub fn print(run: &Run) -> Result<()> {
    let mut metrics = Vec::new();
    for model in run.models() {
        let parts = run.parts(&model, &Metric::TABLE)?;
        if !parts.is_empty() && run.is_outdated(&model, &Metric::TABLE) {
            log!("The scores of {model} are left out as outdated. `make evaluate` renews them.");
            continue;
        }
        for part in parts {
            metrics.extend(part.read::<Metric>()?);
        }
    }
    ensure!(!metrics.is_empty(), "this run has no current scores. Run `make evaluate` first.");
    let mut out = std::io::stdout().lock();
    for split in distinct(metrics.iter().map(|metric| &*metric.split)) {
        let scores: Vec<_> = metrics.iter().filter(|metric| metric.split == split).collect();
        writeln!(out, "\nSpan representations on {split}\n{}", table(&scores))?;
        if scores.iter().any(|score| score.metric == BY_EXACT_MATCH && score.value > 0.0) {
            writeln!(out, "{split} has no concept ids: its mentions got theirs by exact match.")?;
        }
    }
    Ok(())
}

fn table(scores: &[&Metric]) -> String {
    let models = distinct(scores.iter().map(|score| &*score.model));
    let name_width = models.iter().map(|name| name.chars().count()).fold(5, usize::max);
    let line = |name: &str, cells: [String; 9]| {
        let padded = cells
            .iter()
            .zip(COLUMNS)
            .map(|(cell, (heading, ..))| format!("  {cell:>width$}", width = heading.len().max(6)));
        format!("{name:name_width$}{}", padded.collect::<String>())
    };
    let mut lines = vec![line("Model", COLUMNS.map(|(heading, ..)| heading.to_owned()))];
    for model in models {
        let cell = |(_, metric, decimals): (_, &str, usize)| {
            let score = scores.iter().find(|score| score.model == model && score.metric == metric);
            score.map_or("-".to_owned(), |score| format!("{:.decimals$}", score.value))
        };
        lines.push(line(model, COLUMNS.map(cell)));
    }
    lines.join("\n")
}

/// In order of first appearance.
fn distinct<'a>(names: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let mut seen = std::collections::HashSet::new();
    names.filter(|name| seen.insert(*name)).collect()
}
