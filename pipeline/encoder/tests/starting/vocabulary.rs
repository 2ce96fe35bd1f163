//! What a new vocabulary holds, and what it must not.

use std::collections::HashSet;
use std::fs;

use ontobert_encoder::Tokenizer;
use ontobert_encoder::starting::{Weights, WordCounter, WordCounts, check, write_model};
use rayon::prelude::*;
use serde_json::json;

use crate::fixtures::*;

/// Room for every word, so that only the rules keep a token out.
const AMPLE_SIZE: usize = 50_000;

fn inherited(kind: &str, corpus: &[(u64, String)], size: usize) -> Started {
    Started::new(&base(kind), corpus, size, Weights::Inherited)
}

#[test]
fn threads_parts_and_their_order_change_no_byte() {
    let (notes, new) =
        (notes(), Weights::New { layers: None, hidden_size: None, heads: None, seed: 1 });
    for (kind, weights) in KINDS.into_iter().zip([new, Weights::Inherited, Weights::Inherited]) {
        let (base, threads) = (base(kind), rayon::ThreadPoolBuilder::new().num_threads(3));
        let in_parts = threads.build().unwrap().install(|| {
            let counter = counter(&base);
            let parts: Vec<_> = notes.par_chunks(7).map(|part| count(&counter, part)).collect();
            let mut counts = WordCounts::default();
            parts.into_iter().rev().for_each(|part| counts.merge(part));
            Started::from_counts(&base, counts, SIZE, weights)
        });
        let whole = Started::new(&base, &notes, SIZE, weights);
        assert!(whole.files() == in_parts.files(), "{kind}");
        assert_eq!(whole.tokens, in_parts.tokens);
        assert!(whole.tokens.len() > SIZE / 2 && whole.tokens.len() <= SIZE, "{kind}");
    }
}

#[test]
fn a_name_leaves_no_token_until_enough_groups_have_it() {
    for kind in KINDS {
        // No other word has any of the name's letters.
        let tokens_of_the_name = |groups: usize| {
            let mut corpus = notes();
            corpus.extend(
                (0..300).map(|note| ((note % groups) as u64, "Far qwjxzvk qwjxzvks".into())),
            );
            let tokens =
                inherited(kind, &corpus, AMPLE_SIZE).tokens.into_iter().map(|new| new.token);
            let is_long = |token: &String| token.trim_start_matches('#').chars().count() > 1;
            let is_of_name = |token: &String| token.contains(|c| "qwjxzvk".contains(c));
            let is_special = |token: &String| token.starts_with(['<', '[']);
            tokens.filter(|t| is_long(t) && is_of_name(t) && !is_special(t)).collect::<Vec<_>>()
        };
        assert_eq!(tokens_of_the_name(MIN_GROUPS - 1), [""; 0], "{kind}");
        assert!(tokens_of_the_name(MIN_GROUPS).iter().any(|t| t.ends_with("qwjxzvk")), "{kind}");
    }
}

#[test]
fn rare_words_of_several_groups_give_the_piece_that_they_share() {
    let corpus: Corpus =
        (0..).zip(["a", "b", "c", "d", "e"].map(|end| format!("zwq{end}"))).collect();
    let tokens = inherited("bert", &corpus, SIZE).tokens;
    let found = tokens.iter().filter(|new| new.token.starts_with("zwq"));
    assert_eq!(found.map(|new| (&*new.token, new.occurrences)).collect::<Vec<_>>(), [("zwq", 5)]);
}

#[test]
fn digits_are_split_accents_stay_and_unseen_text_has_no_unknowns() {
    for kind in KINDS {
        let started = inherited(kind, &notes(), AMPLE_SIZE);
        let tokenizer = Tokenizer::load(started.path()).unwrap();
        let tokens = |text: &str| {
            let ids = ids(&tokenizer, text);
            ids[1..ids.len() - 1]
                .iter()
                .map(|&id| &*started.tokens[id as usize].token)
                .collect::<Vec<_>>()
        };
        for number in [" 120", " 2024", " ٣٤"] {
            assert_eq!(tokens(number).len(), number.chars().count() - 1, "{kind}");
        }
        let digits = |token: &str| token.matches(|c: char| c.is_ascii_digit()).count();
        assert!(started.tokens.iter().all(|new| digits(&new.token) <= 1), "{kind}");

        let words = tokens(" får far hår har");
        assert_eq!((words.len(), HashSet::<&str>::from_iter(words).len()), (4, 4), "{kind}");

        let ascii: String = ('!'..='~').flat_map(|c| [c, c, ' ']).collect();
        let unseen = ascii + "Ørsted Šešelj façade ßß Łódź µg 37°C a\u{30a} ≥";
        assert!(!tokens(&unseen).iter().any(|t| ["[UNK]", "<unk>"].contains(t)), "{kind}");
    }
}

#[test]
fn occurrences_are_those_of_the_tokenized_corpus() {
    let notes = notes();
    for kind in KINDS {
        let started = inherited(kind, &notes, SIZE);
        let tokenizer = Tokenizer::load(started.path()).unwrap();
        let mut expected = vec![0; started.tokens.len()];
        for ids in notes.iter().map(|(_, text)| ids(&tokenizer, text)) {
            ids[1..ids.len() - 1].iter().for_each(|&id| expected[id as usize] += 1);
        }
        let found: Vec<u64> = started.tokens.iter().map(|new| new.occurrences).collect();
        assert_eq!(found, expected, "{kind}");
    }
}

#[test]
fn an_empty_corpus_gives_the_alphabet_and_no_stale_file_stays() {
    let folder = tempfile::tempdir().unwrap();
    let vocabularies: [&[&str]; 3] = [&["vocab.txt"], &["merges.txt", "vocab.json"], &[]];
    for (kind, own) in KINDS.into_iter().zip(vocabularies) {
        write_model(&base(kind), WordCounts::default(), None, &Weights::Inherited, folder.path())
            .unwrap();
        assert!(ids(&Tokenizer::load(folder.path()).unwrap(), "fever").len() >= 7);
        let files = fs::read_dir(folder.path()).unwrap().map(|file| file.unwrap().file_name());
        let always =
            ["config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"];
        let expected: HashSet<_> = always.iter().chain(own).map(Into::into).collect();
        assert_eq!(files.collect::<HashSet<_>>(), expected);
    }
}

#[test]
fn the_older_files_give_the_same_tokens() {
    let notes = notes();
    for kind in ["bert", "roberta"] {
        let started = inherited(kind, &notes, SIZE);
        let tokenize = || ids(&Tokenizer::load(started.path()).unwrap(), &notes[0].1);
        let expected = tokenize();
        fs::remove_file(started.path().join("tokenizer.json")).unwrap();
        assert_eq!(tokenize(), expected, "{kind}");
    }
}

#[test]
fn bad_sizes_and_other_tokenizers_are_refused() {
    let base = base("bert");
    let refusal = |layers, hidden_size, heads| {
        check(&base, &Weights::New { layers, hidden_size, heads, seed: 0 }).unwrap_err().to_string()
    };
    assert!(refusal(Some(0), None, None).starts_with("vocab.layers"));
    assert!(refusal(None, Some(usize::MAX), None).starts_with("vocab.hidden_size"));
    assert!(refusal(None, None, Some(0)).starts_with("vocab.heads"));
    assert!(refusal(None, Some(64), Some(5)).starts_with("vocab.heads"));

    let started = inherited("roberta", &[], SIZE);
    let refusal = |base, size| {
        let written =
            write_model(base, WordCounts::default(), size, &Weights::Inherited, started.path());
        written.unwrap_err().to_string()
    };
    assert!(refusal(&base, Some(100)).contains("vocab.size"));
    assert!(refusal(started.path(), None).contains("would replace its base"));

    let path = started.path().join("tokenizer.json");
    let mut pipeline = read_json(&path);
    pipeline["pre_tokenizer"] = json!({ "type": "Whitespace" });
    fs::write(path, pipeline.to_string()).unwrap();
    let counter = WordCounter::new(&Tokenizer::load(started.path()).unwrap(), MIN_GROUPS);
    assert!(counter.err().unwrap().to_string().contains("WordPiece, byte-level BPE or Unigram"));
}
