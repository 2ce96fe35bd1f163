//! Classes of documents of any length.

use ontobert_encoder::finetuning::TaskKind::{OneLabel, SeveralLabels};
use ontobert_encoder::finetuning::*;

use crate::fixtures::*;

#[test]
fn deciding_words_beyond_the_first_window_are_learned() {
    for kind in [OneLabel, SeveralLabels] {
        let far = |number: usize| document(kind, number % 2, [16 + number % 13, number / 16]);
        let train: Vec<_> = (0..96).map(far).collect();
        let mut job = job(tiny("bert"), kind, &train);
        job.settings = Settings {
            max_tokens: 18,
            epochs: 12,
            layer_decay: 1.0,
            learning_rate: 5e-3,
            ..job.settings
        };
        let test = [0, 1].map(|label| document(kind, label, [150, 30]));
        assert_predicts(&tuned(job).model, &test);
    }
}

#[test]
fn a_document_of_a_million_characters_trains_whole_beside_an_empty_one() {
    let huge = document(SeveralLabels, 1, [220_000, 0]);
    assert!(huge.text.len() > 1_000_000);
    let train = [huge, Labelled { text: "", marks: Vec::new() }];
    let mut job = job(tiny("bert"), SeveralLabels, &train);
    (job.settings.epochs, job.validation) = (1, &[]);
    assert!(tuned(job).epochs[0].tokens > 220_000);
}
