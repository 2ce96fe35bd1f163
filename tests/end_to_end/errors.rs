//! A fault gets one line with its cure, before any long work.

use std::fs;

use crate::project::{Outcome, Project, assert_says};

/// The error of a `make all` that must not get as far as a stage.
fn refusal(set: &str) -> String {
    let project = Project::new();
    let error = project.make(&["all", &format!("SET={set}")]).error();
    assert!(!project.path("out/concepts").exists(), "work began before: {error}");
    error
}

#[test]
fn a_missing_file_is_named_with_its_key() {
    assert_says(&refusal("evaluate.mentions=dev"), &["evaluate.mentions", "dev does not exist"]);
    assert_says(&refusal("train.base=corpus/bert"), &["train.base: there is no folder"]);
    assert_says(&refusal("evaluate.baselines=gold"), &["gold/config.json"]);
}

#[test]
fn a_wrong_key_suggests_the_nearest() {
    assert_says(&refusal("link.treshold=0.9"), &["link.treshold", "Did you mean link.threshold?"]);
}

#[test]
fn a_wrong_column_lists_the_right_ones() {
    assert_says(&refusal("corpus.text=body"), &["leaflets.csv", "corpus.text", "patient_id"]);
}

#[test]
fn inputs_longer_than_the_model_takes_are_refused() {
    assert_says(&refusal("train.max_tokens=258"), &["train.max_tokens is 258", "is 256"]);
}

#[test]
fn a_corpus_that_links_nothing_stops_before_any_model_runs() {
    let project = Project::new();
    project.write("b.csv", "patient_id,date,text\n,,De trein rijdt door het weiland.\n");
    let error = project.make(&["all", "SET=corpus.paths=b.csv corpus.validation=0"]).error();
    assert_says(&error, &["nothing in the training text links", "ontology.roots"]);
    assert!(!project.path("out/anchors").exists() && !project.path("out/links").exists());
}

#[test]
fn a_table_of_an_unknown_version_is_refused_by_every_reader() {
    let project = Project::new();
    project.make(&["spans"]).succeeds();
    let part = &project.parts("spans")[0];
    let mut bytes = fs::read(part).unwrap();
    // The key, then Thrift's two bytes for a field of length one, then the value.
    let key = b"ontobert.version";
    let value = bytes.windows(key.len()).position(|window| window == key).unwrap() + key.len() + 2;
    assert_eq!(bytes[value], b'1');
    bytes[value] = b'7';
    fs::write(part, bytes).unwrap();

    project.stage("ontology", &[]).succeeds();
    let query = Outcome(project.sql_command().arg("SELECT * FROM spans").output().unwrap());
    for outcome in [project.make(&["all"]), project.stage("link-exact", &[]), query] {
        assert_says(&outcome.error(), &["version 7 of the table spans", "delete that folder"]);
    }
}

#[test]
fn a_stage_before_its_inputs_names_the_target_to_make() {
    assert_says(&Project::new().stage("spans", &[]).error(), &["Run `make parse` first"]);
}

#[test]
fn bad_input_leaves_earlier_results_whole_and_quotes_no_text() {
    let project = Project::new();
    project.make(&["ingest"]).succeeds();
    let documents = project.number("SELECT count(*) FROM documents");
    let good = r#"{"patient_id": 1, "date": "2020-01-01", "text": "koorts"}"#;
    project.write("corpus/z.jsonl", &format!("{good}\n{{\"text\": Jansen heeft koorts}}\n"));
    let outcome = project.make(&["ingest"]);
    assert_says(&outcome.error(), &["z.jsonl line 2"]);
    assert!(!outcome.log().contains("Jansen"));
    assert_eq!(project.number("SELECT count(*) FROM documents"), documents);
}

#[test]
fn a_users_files_in_the_output_folder_are_never_replaced() {
    let project = Project::new();
    project.write("out/documents/a.csv", "patient_id,date,text\n,,koorts\n");
    let as_corpus = project.stage("ingest", &["--force", "--set", "corpus.paths=out/documents"]);
    assert_says(&as_corpus.error(), &["lies where this run writes"]);
    assert_says(
        &project.stage("ingest", &["--force"]).error(),
        &["a.csv is not a part", "Move it"],
    );
    fs::rename(project.path("out/documents"), project.path("out/model")).unwrap();
    assert_says(&project.make(&["train"]).error(), &["out/model was not written by this run"]);
    assert!(project.path("out/model/a.csv").exists());
}
