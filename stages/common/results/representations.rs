//! The scores of span representations, as DOKTERBERT's Table 3.

use ontobert_schemas::Metric;

use super::{aligned, distinct};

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

pub fn tables(metrics: &[&Metric]) -> String {
    let mut text = String::new();
    for split in distinct(metrics.iter().map(|metric| &*metric.split)) {
        let scores: Vec<_> = metrics.iter().copied().filter(|it| it.split == split).collect();
        text += &format!("\nSpan representations on {split}\n{}", table(&scores));
        if scores.iter().any(|score| score.metric == BY_EXACT_MATCH && score.value > 0.0) {
            text +=
                &format!("{split} has no concept ids: its mentions got theirs by exact match.\n");
        }
    }
    text
}

fn table(scores: &[&Metric]) -> String {
    let row = |name: &str, cells: [String; 9]| [name.to_owned()].into_iter().chain(cells).collect();
    let mut rows = vec![row("Model", COLUMNS.map(|(heading, ..)| heading.to_owned()))];
    for model in distinct(scores.iter().map(|score| &*score.model)) {
        let cell = |(_, metric, decimals): (_, &str, usize)| {
            let score = scores.iter().find(|score| score.model == model && score.metric == metric);
            score.map_or("-".to_owned(), |score| format!("{:.decimals$}", score.value))
        };
        rows.push(row(model, COLUMNS.map(cell)));
    }
    aligned(&rows)
}
