//! Model folders that are misplaced, damaged or of another kind.

use std::fs;
use std::path::Path;

use ontobert_syntax::Parser;
use ontobert_test_support::spacy_model;
use tempfile::TempDir;

use crate::{copy_folder, random_model};

#[track_caller]
fn assert_refused(folder: &Path, file: &str, cause: &str) {
    let Err(error) = Parser::load(folder) else { panic!("loaded despite a bad {file}") };
    let message = format!("{error:#}");
    let is_helpful = message.contains(file) && message.contains(cause) && message.contains("Use ");
    assert!(is_helpful && !message.contains('\n'), "{message}");
}

#[test]
fn a_package_folder_must_hold_exactly_one_model() {
    let (package, model) = (TempDir::new().unwrap(), random_model());
    assert_refused(&package.path().join("absent"), "absent", "No such file");
    assert_refused(package.path(), "", "no config.cfg");
    copy_folder(model.path(), &package.path().join("model-1.0"));
    assert_eq!(Parser::load(package.path()).unwrap().language(), "it");
    copy_folder(model.path(), &package.path().join("model-2.0"));
    assert_refused(package.path(), "", "2 models");
}

#[test]
fn a_missing_or_truncated_file_is_named() {
    let model = TempDir::new().unwrap();
    copy_folder(&spacy_model("en_core_web_md"), model.path());
    for file in [
        "attribute_ruler/patterns",
        "parser/cfg",
        "parser/model",
        "parser/moves",
        "tagger/cfg",
        "tagger/model",
        "tok2vec/model",
        "tokenizer",
        "vocab/key2row",
        "vocab/lookups.bin",
        "vocab/vectors",
        "vocab/vectors.cfg",
    ] {
        let path = model.path().join(file);
        let whole = fs::read(&path).unwrap();
        fs::write(&path, &whole[..whole.len() / 2]).unwrap();
        assert_refused(model.path(), file, "");
        fs::remove_file(&path).unwrap();
        assert_refused(model.path(), file, "No such file");
        fs::write(&path, whole).unwrap();
    }
}

#[test]
fn another_architecture_is_refused_by_name() {
    let model = random_model();
    let path = model.path().join("config.cfg");
    let config = fs::read_to_string(&path).unwrap();
    for (ours, other) in [
        ("spacy.MaxoutWindowEncoder.v2", "spacy.MishWindowEncoder.v2"),
        (r#""it""#, r#""hi""#),
        ("spacy.Tokenizer.v1", "spacy.zh.ChineseTokenizer"),
        ("spacy.Tok2VecListener.v1", "spacy-transformers.TransformerListener.v1"),
    ] {
        fs::write(&path, config.replace(ours, other)).unwrap();
        assert_refused(model.path(), "config.cfg", other);
    }
    fs::write(&path, config.replace(r#"factory = "tagger""#, r#"factory = "senter""#)).unwrap();
    assert_refused(model.path(), "config.cfg", "senter");
}

#[test]
fn weights_of_another_model_are_refused() {
    let model = random_model();
    fs::copy(spacy_model("nl_core_news_md/parser/model"), model.path().join("arcs/model")).unwrap();
    assert_refused(model.path(), "arcs/model", "does not fit");
}

#[test]
fn changed_bytes_never_cause_a_panic() {
    let model = random_model();
    // Compiling the real tokenizer hundreds of times would take most of the suite's time.
    let tokenizer = b"\x82\xadsuffix_search\xa3\\.$\xaaexceptions\x81\xa2a.\x91\x81\x41\xa2a.";
    fs::write(model.path().join("tokenizer"), tokenizer).unwrap();
    assert!(Parser::load(model.path()).is_ok());

    let mut refusals = 0;
    for file in [
        "arcs/model",
        "arcs/moves",
        "attribute_ruler/patterns",
        "config.cfg",
        "morphologizer/cfg",
        "tok2vec/model",
        "tokenizer",
    ] {
        let path = model.path().join(file);
        let whole = fs::read(&path).unwrap();
        for trial in 0..100 {
            let mut changed = whole.clone();
            changed[trial * whole.len() / 100] ^= 1 << (trial % 8);
            fs::write(&path, changed).unwrap();
            match Parser::load(model.path()) {
                Ok(parser) => drop(parser.parse(&["De één a. heeft geen klachten."]).unwrap()),
                Err(_) => refusals += 1,
            }
        }
        fs::write(&path, whole).unwrap();
    }
    assert!(refusals > 100, "only {refusals} changes were noticed");
}
