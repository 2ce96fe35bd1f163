//! Precision, recall and F1 of a fine-tuned model. What is listed twice counts once, and a
//! division by zero gives 0.

use std::ops::Range;

/// An entity, gold or predicted. A document's class is one with the characters `0..0`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Found {
    pub document: usize,
    pub chars: Range<u32>,
    pub label: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Prf {
    pub precision: f64,
    pub recall: f64,
    pub f1: f64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct StrictScores {
    /// `None` for a label that is neither in gold nor predicted.
    pub by_label: Vec<Option<Prf>>,
    /// How often each label is in gold.
    pub support: Vec<usize>,
    pub micro: Prf,
    /// The means over the labels that have scores. Its F1 is the mean of their F1.
    pub macro_average: Prf,
}

/// Scores predictions as right where document, label, start and end all equal gold's.
///
/// Panics if a label is not below `labels`.
pub fn strict_scores(gold: &[Found], predicted: &[Found], labels: usize) -> StrictScores {
    let (gold, predicted) = (sorted_distinct(gold), sorted_distinct(predicted));
    let is_right = |span: &&Span| gold.binary_search(span).is_ok();
    let right = per_label(predicted.iter().filter(is_right), labels);
    let (support, given) = (per_label(&gold, labels), per_label(&predicted, labels));
    let of_counts = |right: usize, given, support| {
        Prf::new(share(right as f64, given), share(right as f64, support))
    };
    let of_label = |label: usize| {
        let (right, given, support) = (right[label], given[label], support[label]);
        (given + support > 0).then(|| of_counts(right, given, support))
    };
    let by_label: Vec<_> = (0..labels).map(of_label).collect();
    let scored = || by_label.iter().flatten();
    let mean = |score: fn(&Prf) -> f64| share(scored().map(score).sum(), scored().count());
    let macro_average = Prf {
        precision: mean(|scores| scores.precision),
        recall: mean(|scores| scores.recall),
        f1: mean(|scores| scores.f1),
    };
    let micro = of_counts(right.iter().sum(), predicted.len(), gold.len());
    StrictScores { by_label, support, micro, macro_average }
}

/// MultiClinNER's character F1. Each entity scores its best overlap with one of the same document
/// and label on the other side. Recall is the mean over gold, and precision over predictions.
pub fn character_scores(gold: &[Found], predicted: &[Found]) -> Prf {
    let (gold, predicted) = (sorted_distinct(gold), sorted_distinct(predicted));
    Prf::new(mean_best_overlap(&predicted, &gold), mean_best_overlap(&gold, &predicted))
}

impl Prf {
    fn new(precision: f64, recall: f64) -> Self {
        let sum = precision + recall;
        Self { precision, recall, f1: if sum > 0.0 { 2.0 * precision * recall / sum } else { 0.0 } }
    }
}

/// A [`Found`] in the order that puts those that can match side by side.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Span {
    document: usize,
    label: usize,
    start: u32,
    end: u32,
}

impl Span {
    fn at(&self, offset: u32) -> (usize, usize, u32) {
        (self.document, self.label, offset)
    }

    /// The F1 of the two sets of characters.
    fn overlap(&self, other: &Self) -> f64 {
        let length = |span: &Self| span.end.saturating_sub(span.start) as usize;
        let shared = self.end.min(other.end).saturating_sub(self.start.max(other.start));
        share(2.0 * f64::from(shared), length(self) + length(other))
    }
}

fn sorted_distinct(found: &[Found]) -> Vec<Span> {
    let span = |&Found { document, ref chars, label }: &Found| Span {
        document,
        label,
        start: chars.start,
        end: chars.end,
    };
    let mut spans: Vec<_> = found.iter().map(span).collect();
    spans.sort_unstable();
    spans.dedup();
    spans
}

fn per_label<'a>(spans: impl IntoIterator<Item = &'a Span>, labels: usize) -> Vec<usize> {
    let mut counts = vec![0; labels];
    for span in spans {
        counts[span.label] += 1;
    }
    counts
}

fn mean_best_overlap(spans: &[Span], others: &[Span]) -> f64 {
    // Nested spans leave the ends unsorted, but the furthest end so far can be searched.
    let furthest = others.iter().scan((0, 0, 0), |furthest, other| {
        *furthest = other.at(other.end).max(*furthest);
        Some(*furthest)
    });
    let furthest: Vec<_> = furthest.collect();
    let best = |span: &Span| {
        let first = furthest.partition_point(|&end| end <= span.at(span.start));
        let near = others[first..].iter().take_while(|o| o.at(o.start) < span.at(span.end));
        near.map(|other| span.overlap(other)).fold(0.0, f64::max)
    };
    share(spans.iter().map(best).sum(), spans.len())
}

fn share(part: f64, whole: usize) -> f64 {
    if whole == 0 { 0.0 } else { part / whole as f64 }
}
