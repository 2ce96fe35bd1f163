//! Pooling, and the search for nearest neighbours.

use std::fs;

use ontobert_encoder::*;
use ontobert_schemas::{CharOffset, TokenIndex};

use crate::fixtures::*;
use crate::reference::{assert_close, cosine};

fn mean(rows: &[&[f32]]) -> Vec<f32> {
    let column = |at: usize| rows.iter().map(|row| row[at]).sum::<f32>() / rows.len() as f32;
    (0..rows[0].len()).map(column).collect()
}

#[test]
fn texts_are_pooled_in_order_and_over_all_their_windows() {
    let encoder = encoder(tiny("roberta"));
    let long = "the patient has a fever and a dry cough since monday ".repeat(15);
    let texts = ["a dry cough", &long, "pain", "the left arm"];
    for pooling in [Pooling::Cls, Pooling::Mean, Pooling::MeanOfText] {
        let embeddings = encoder.embed_texts(&texts, pooling).unwrap();
        assert_eq!((embeddings.len(), embeddings.width), (4, 32));
        for (text, row) in texts.iter().zip(embeddings.rows()) {
            let windows = encoder.tokenizer().windows(text, &[], 64).unwrap().windows;
            assert_eq!(windows.len() > 1, *text == long);
            let states: Vec<_> =
                windows.into_iter().map(|w| hidden_states(&encoder, &[w.token_ids])).collect();
            let pooled = states.iter().flat_map(|window| {
                let rows: Vec<&[f32]> = window.chunks(32).collect();
                match pooling {
                    Pooling::Cls => vec![rows[0]; rows.len() - 2],
                    Pooling::Mean => rows,
                    Pooling::MeanOfText => rows[1..rows.len() - 1].to_vec(),
                }
            });
            assert_close(text, row, &mean(&pooled.collect::<Vec<_>>()), 1e-5);
        }
        assert!(encoder.embed_texts(&[], pooling).unwrap().is_empty());
        let of_nothing = encoder.embed_texts(&[""], pooling).unwrap();
        assert!(of_nothing.values.iter().all(|value| value.is_normal()));
    }
}

#[test]
fn very_many_texts_keep_their_order() {
    let (encoder, few) = (encoder(tiny("bert")), ["pain", "a dry cough", "the left arm"]);
    let expected = encoder.embed_texts(&few, Pooling::Mean).unwrap().values.repeat(7000);
    let many = encoder.embed_texts(&few.repeat(7000), Pooling::Mean).unwrap();
    assert_close("rows", &many.values, &expected, 1e-5);
}

#[test]
fn a_span_is_the_mean_of_its_tokens() {
    let encoder = encoder(tiny("bert"));
    let spans = [CharOffset(12)..CharOffset(20), CharOffset(0)..CharOffset(20)];
    let mut windows =
        encoder.tokenizer().windows("pain in the left arm", &spans, 64).unwrap().windows;
    let states = hidden_states(&encoder, &[windows[0].token_ids.clone()]);
    let rows: Vec<&[f32]> = states.chunks(32).collect();
    let expected = [mean(&rows[4..6]), mean(&rows[1..6])].concat();
    assert_close("spans", &encoder.embed_spans(&windows).unwrap().values, &expected, 1e-5);

    windows[0].spans[0].tokens.end = TokenIndex(8);
    assert_refused(encoder.embed_spans(&windows), &["no span of a window of 7"]);
    windows[0].token_ids.push(TINY_VOCABULARY);
    assert_refused(encoder.embed_spans(&windows), &["vocabulary of 9001"]);
    windows[0].token_ids = vec![7; 65];
    assert_refused(encoder.embed_spans(&windows), &["at most 64 tokens"]);
}

#[test]
fn a_real_model_in_bf16_stays_close_to_f32() {
    let texts = ["fever", "chest pain on exertion", "atrial fibrillation"];
    let [exact, rounded] = [Precision::F32, Precision::Bf16].map(|precision| {
        let encoder = Encoder::load(&SENTENCE_MODEL, cpu(precision)).unwrap();
        encoder.embed_texts(&texts, Pooling::Mean).unwrap()
    });
    assert_ne!(exact, rounded);
    assert!(exact.rows().zip(rounded.rows()).all(|(a, b)| cosine(a, b) > 0.9995));
}

#[test]
fn a_folder_says_its_own_pooling() {
    assert_eq!(Pooling::of_folder(&SENTENCE_MODEL).unwrap(), Pooling::Mean);
    assert_eq!(Pooling::of_folder(&REAL_BERT).unwrap(), Pooling::Cls);

    let folder = copy_of(&SENTENCE_MODEL, &["modules.json"]);
    fs::create_dir(folder.path().join("1_Pooling")).unwrap();
    let with = |file: &str, contents: &str| {
        fs::write(folder.path().join(file), contents).unwrap();
        Pooling::of_folder(folder.path())
    };
    let settings = "1_Pooling/config.json";
    assert_eq!(with(settings, r#"{"pooling_mode_cls_token": true}"#).unwrap(), Pooling::Cls);
    assert_eq!(with(settings, r#"{"pooling_mode": "mean"}"#).unwrap(), Pooling::Mean);
    assert_refused(with(settings, r#"{"pooling_mode_max_tokens": true}"#), &["max_tokens"]);
    let dense = r#"[{"path": "2_Dense", "type": "sentence_transformers.models.Dense"}]"#;
    assert_refused(with("modules.json", dense), &["modules.json", "Dense"]);
}

#[test]
fn the_nearest_row_is_that_of_a_plain_search() {
    let (mut rows, mut queries) = (random_rows(4500, 12, 1), random_rows(1100, 12, 2));
    // One query equals three rows, of which two share a tile: the first must win.
    for row in [2500, 2600, 4400] {
        rows.values[row * 12..][..12].copy_from_slice(queries.row(0));
    }
    rows.values[..12].fill(0.0);
    let index = NearestIndex::new(rows.clone(), cpu(Precision::Bf16)).unwrap();
    let nearest = index.nearest(&queries).unwrap();
    assert_eq!((nearest.len(), nearest[0].0), (1100, 2500));
    for (query, (row, score)) in queries.rows().zip(nearest) {
        let best = rows.rows().map(|row| cosine(query, row)).fold(-1.0, f64::max);
        assert!(
            best - cosine(query, rows.row(row)) < 1e-6 && (best - f64::from(score)).abs() < 1e-6
        );
    }

    assert_refused(index.nearest(&random_rows(2, 13, 0)), &["width 13", "width 12"]);
    queries.values[5] = f32::NAN;
    assert_refused(index.nearest(&queries), &["not finite"]);
    assert_refused(NearestIndex::new(Embeddings::default(), cpu(Precision::F32)), &["no rows"]);
}

#[test]
fn the_nearest_text_and_the_thresholds_it_reaches_are_those_in_f32() {
    let words = "pain fever cough left arm dry since monday patient has the a".split(' ');
    let words: Vec<_> = words.collect();
    let text = |number: usize| [1, 12, 144, 1728].map(|place| words[number / place % 12]).join(" ");
    let all: Vec<_> = (0..12_000).map(text).collect();
    let (terms, queries): (Vec<_>, Vec<_>) =
        all.iter().map(String::as_str).partition(|text| text.len() % 13 == 0);
    for family in ["bert", "roberta"] {
        let search = TextSearch::new(tiny(family), cpu(Precision::F32), &terms, |_| ()).unwrap();
        let nearest = search.nearest(&queries, |_| ()).unwrap();
        let [terms, queries] =
            [&terms, &queries].map(|texts| encoder(tiny(family)).embed_texts(texts, Pooling::Cls));
        let (terms, queries) = (terms.unwrap(), queries.unwrap());
        assert_eq!(nearest.len(), queries.len());
        for (query, (term, score)) in queries.rows().zip(nearest) {
            let best = terms.rows().map(|term| cosine(query, term)).fold(-1.0, f64::max);
            assert!(best - cosine(query, terms.row(term)) < 1e-6);
            let hundredths = |cosine: f64| (cosine * 100.0).floor();
            let allowed = hundredths(best - 1e-6)..=hundredths(best + 1e-6);
            assert!(allowed.contains(&hundredths(score.into())));
            assert!((best - f64::from(score)).abs() < 1e-3);
        }
    }
}
