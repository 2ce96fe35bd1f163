//! Entities in documents of any length, with any tokenizer.

use std::fs;

use ontobert_encoder::finetuning::TaskKind::Entities;
use ontobert_encoder::finetuning::*;

use crate::fixtures::*;

/// Trains until the model knows these few documents by heart.
fn by_heart(base: &std::path::Path, train: &[Labelled]) -> FineTuned {
    let mut job = job(base, Entities, train);
    job.settings.epochs = 50;
    tuned(job)
}

#[test]
fn entities_far_in_a_document_or_across_a_windows_edge_are_found_once() {
    let train = documents(Entities, 160, 14);
    let mut job = job(tiny("bert"), Entities, &train);
    job.settings.max_tokens = 18;
    // The export remembers the length of its windows.
    let model = TaskModel::load(exported(&tuned(job).model).path(), cpu()).unwrap();
    let places = (0..50).chain([600]);
    let test: Vec<_> = places.map(|before| document(Entities, before % 2, [before, 20])).collect();
    assert!(model.logits(test[50].text).unwrap().len() > 40);
    assert_predicts(&model, &test);
}

#[test]
fn roberta_finds_the_same_span_with_and_without_a_prefix_space() {
    let train = [Labelled { text: "Koorts en hoest", marks: vec![entity(0, 0, 6)] }];
    let tokens = [false, true].map(|has_prefix_space| {
        let base = tempfile::tempdir().unwrap();
        for file in ["config.json", "model.safetensors", "tokenizer.json"] {
            fs::copy(tiny("roberta").join(file), base.path().join(file)).unwrap();
        }
        let settings = format!(r#"{{"add_prefix_space": {has_prefix_space}}}"#);
        fs::write(base.path().join("tokenizer_config.json"), settings).unwrap();
        let FineTuned { model, unreachable, .. } = by_heart(base.path(), &train);
        assert_eq!(unreachable, 0);
        assert_predicts(&model, &train);
        model.logits(train[0].text).unwrap().remove(0).token_ids
    });
    assert_ne!(tokens[0], tokens[1]);
}

#[test]
fn entities_end_at_punctuation_and_white_space_and_count_characters() {
    let train = [
        Labelled { text: "patiënt koorts, hoest", marks: vec![entity(0, 8, 14)] },
        Labelled { text: "(fever)/arm.", marks: vec![entity(0, 1, 6), entity(1, 8, 11)] },
        Labelled { text: "  \"dry\r\ncough\" \n pain ", marks: vec![entity(0, 2, 14)] },
        Labelled { text: "the cafe\u{301} and", marks: vec![entity(1, 4, 9)] },
        Labelled { text: "monday monday", marks: vec![entity(1, 0, 6), entity(1, 7, 13)] },
        Labelled { text: "since", marks: Vec::new() },
        Labelled { text: "", marks: Vec::new() },
        Labelled { text: " \n ", marks: Vec::new() },
    ];
    for family in FAMILIES {
        let FineTuned { model, unreachable, .. } = by_heart(tiny(family), &train);
        assert_eq!(unreachable, 0, "{family}");
        assert_predicts(&model, &train);
    }
}

#[test]
fn of_overlapping_entities_the_longest_trains_and_the_inexpressible_are_counted() {
    let text = "pain in the left arm since monday";
    let (longest, nested, half_a_word) = (entity(0, 0, 20), entity(1, 12, 20), entity(1, 27, 30));
    let (a_space, empty) = (entity(0, 20, 21), entity(0, 23, 23));
    let marks = vec![nested, longest.clone(), longest.clone(), half_a_word, a_space, empty];
    let FineTuned { model, unreachable, .. } = by_heart(tiny("bert"), &[Labelled { text, marks }]);
    assert_eq!(unreachable, 4);
    assert_predicts(&model, &[Labelled { text, marks: vec![longest, entity(1, 27, 33)] }]);
}
