//! Task scores and intervals, beside seqeval, scikit-learn and SciPy, and on cases worked out here.

use std::ops::Range;

use ontobert_metrics::{
    Found, Interval, Prf, character_scores, mean_interval, regression_line, strict_scores,
};
use ontobert_test_support::oracle;

/// The number of labels that the oracle draws from.
const LABELS: usize = 6;

/// One case that the oracle printed.
struct Case(String);

impl Case {
    fn all(kind: &str) -> Vec<Self> {
        let printed = oracle("task_scores.py", [kind]);
        let cases: Vec<_> =
            printed.split_terminator("\n\n").map(|case| Self(case.into())).collect();
        assert!(cases.len() > 50);
        cases
    }

    fn numbers(&self, name: &str) -> Vec<f64> {
        let line = self.0.lines().find_map(|line| line.strip_prefix(name)).unwrap();
        line.split_whitespace().map(|number| number.parse().unwrap()).collect()
    }

    fn found(&self, name: &str) -> Vec<Found> {
        let one = |n: &[f64]| found(n[0] as usize, n[1] as u32..n[2] as u32, n[3] as usize);
        self.numbers(name).chunks(4).map(one).collect()
    }

    #[track_caller]
    fn assert_equal(&self, name: &str, ours: impl IntoIterator<Item = f64>) {
        assert_close(ours, &self.numbers(name));
    }

    fn assert_strict_scores(&self) {
        let scores = strict_scores(&self.found("gold"), &self.found("predicted"), LABELS);
        let present = || (0..LABELS).filter(|&label| scores.by_label[label].is_some());
        self.assert_equal("present", present().map(|label| label as f64));
        self.assert_equal("support", present().map(|label| scores.support[label] as f64));
        self.assert_equal("by_label", scores.by_label.iter().flatten().copied().flat_map(three));
        self.assert_equal("micro", three(scores.micro));
        self.assert_equal("macro", three(scores.macro_average));
    }
}

fn found(document: usize, chars: Range<u32>, label: usize) -> Found {
    Found { document, chars, label }
}

fn three(scores: Prf) -> [f64; 3] {
    [scores.precision, scores.recall, scores.f1]
}

fn with_bounds(interval: Interval) -> impl Iterator<Item = f64> {
    [interval.mean].into_iter().chain(interval.bounds.into_iter().flat_map(<[f64; 2]>::from))
}

#[track_caller]
fn assert_close(ours: impl IntoIterator<Item = f64>, theirs: &[f64]) {
    let ours: Vec<_> = ours.into_iter().collect();
    let is_close = ours.iter().zip(theirs).all(|(one, other)| (one - other).abs() < 1e-9);
    assert!(is_close && ours.len() == theirs.len(), "{ours:?}, not {theirs:?}");
}

#[test]
fn entity_scores_equal_seqevals() {
    Case::all("entities").iter().for_each(Case::assert_strict_scores);
}

#[test]
fn class_scores_equal_scikit_learns() {
    Case::all("classes").iter().for_each(Case::assert_strict_scores);
}

#[test]
fn intervals_and_lines_equal_scipys() {
    for case in Case::all("intervals") {
        case.assert_equal("mean", with_bounds(mean_interval(&case.numbers("y")).unwrap()));
        let points: Vec<_> = case.numbers("x").into_iter().zip(case.numbers("y")).collect();
        let line = regression_line(&points).unwrap();
        case.assert_equal("slope", with_bounds(line.slope));
        case.assert_equal("intercept", [line.intercept]);
    }
}

#[test]
fn each_span_takes_its_best_overlap_in_its_document_and_label() {
    let gold = [found(0, 0..20, 0), found(0, 2..4, 0), found(0, 30..40, 1), found(1, 0..5, 0)];
    let predicted = [
        found(0, 10..20, 0), // 2·10 / (10 + 20) with the first, past the nested one
        found(0, 2..6, 0),   // 2·2 / (4 + 2) with the second beats 2·4 / (4 + 20)
        found(0, 30..40, 0), // another label
        found(1, 5..9, 0),   // only adjacent
        found(2, 0..5, 0),   // another document
    ];
    let expected = [4.0 / 15.0, 1.0 / 3.0, 8.0 / 27.0];
    assert_close(three(character_scores(&gold, &predicted)), &expected);
}

#[test]
fn one_document_with_many_entities_takes_no_quadratic_time() {
    let spans = |length| (0..300_000).map(move |at| found(0, at * 5..at * 5 + length, 0));
    let (gold, predicted): (Vec<_>, Vec<_>) = spans(3).zip(spans(1)).unzip();
    assert_close(three(character_scores(&gold, &predicted)), &[0.5; 3]);
    assert_eq!(strict_scores(&gold, &predicted, 1).micro, Prf::default());
}

#[test]
fn what_is_listed_twice_counts_once() {
    let predicted = [found(0, 0..4, 0), found(0, 0..4, 0), found(0, 6..9, 0)];
    let (gold, expected) = (&predicted[..2], [0.5, 1.0, 2.0 / 3.0]);
    assert_close(three(strict_scores(gold, &predicted, 1).micro), &expected);
    assert_close(three(character_scores(gold, &predicted)), &expected);
}

#[test]
fn an_empty_side_scores_zero() {
    let one = [found(0, 0..4, 1)];
    for (gold, predicted) in [(&one[..], &[][..]), (&[], &one), (&[], &[])] {
        let scores = strict_scores(gold, predicted, 2);
        let all = [scores.micro, scores.macro_average, character_scores(gold, predicted)];
        assert_eq!((all, scores.by_label[0]), ([Prf::default(); 3], None));
    }
}

#[test]
fn too_few_values_have_no_interval_and_no_line() {
    assert_eq!(mean_interval(&[]), None);
    assert_eq!(mean_interval(&[0.5, f64::NAN]), None);
    assert_eq!(mean_interval(&[0.5]), Some(Interval { mean: 0.5, bounds: None }));
    assert_eq!(mean_interval(&[0.5; 3]).unwrap().bounds, Some((0.5, 0.5)));
    assert_eq!(regression_line(&[]), None);
    assert_eq!(regression_line(&[(0.1, 1.0), (0.1, 2.0), (0.1, 4.0)]), None);
    assert_eq!(regression_line(&[(1.0, 1.0), (2.0, f64::INFINITY)]), None);
}
