//! What `train` sees, and that it survives being killed.

use std::process::Stdio;
use std::time::Duration;

use crate::project::{Project, assert_says};

#[test]
fn killed_and_run_again_it_ends_with_the_same_weights() {
    let project = Project::new();
    project.make(&["tokenize", "distance", "anchors"]).succeeds();
    // Dropout is on, and the run spans several epochs.
    let keys = ["--set", "train.steps=300", "--set", "train.checkpoint_every=7"];
    let mut training =
        project.stage_command("train").args(keys).stderr(Stdio::null()).spawn().unwrap();
    while !project.path("out/checkpoints/checkpoint.safetensors").exists() {
        assert!(training.try_wait().unwrap().is_none(), "it ended without a checkpoint");
        std::thread::sleep(Duration::from_millis(5));
    }
    training.kill().unwrap();
    training.wait().unwrap();
    assert!(!project.path("out/model").exists(), "it finished before the kill");

    assert_says(&project.stage("train", &keys).succeeds().log(), &["resumed after step"]);
    let log =
        "SELECT step, mlm_loss, contrastive_loss, validation_mlm_loss FROM training_log ORDER BY 1";
    let (weights, losses) = (project.weights(), project.rows(log));
    let undisturbed = project.stage("train", &["--set", "train.steps=300", "--force"]).succeeds();
    assert!(!undisturbed.log().contains("resumed"));
    assert!(project.weights() == weights);
    assert_eq!(project.rows(log), losses);

    for loss in ["mlm_loss", "contrastive_loss", "validation_mlm_loss"] {
        let mean =
            |steps| project.number(&format!("SELECT avg({loss}) FROM training_log WHERE {steps}"));
        assert!(mean("step > 250") < mean("step < 20"), "{loss}");
    }
}

#[test]
fn without_an_ontology_each_epoch_trains_on_every_line_once() {
    let project = Project::new();
    project.write(
        "recipe.toml",
        "corpus = { paths = 'notes', validation = 0 }\ntrain = { base = 'base', batch = 1, epochs = 2 }",
    );
    // More parts than one block holds, and a length that identifies each line.
    for words in 1..=100 {
        project.write(&format!("notes/{words}.txt"), &"koorts ".repeat(words));
    }
    assert_eq!(project.make(&["all"]).jobs(), ["ingest", "tokenize", "train"]);
    let lengths = |steps: &str, order: &str| {
        project.rows(&format!("SELECT tokens - 2 FROM training_log WHERE {steps} ORDER BY {order}"))
    };
    let (first, second) = ("step BETWEEN 1 AND 100", "step > 100");
    let every_line = Vec::from_iter((1..=100).map(|words| words.to_string()));
    assert_eq!(lengths(first, "tokens"), every_line);
    assert_eq!(lengths(second, "tokens"), every_line);
    assert_ne!(lengths(first, "step"), lengths(second, "step"));
}

#[test]
fn held_out_and_gold_sentences_never_train_even_where_the_corpus_repeats_them() {
    let project = Project::new();
    let rows = (0..60).map(|patient| format!("{patient},,Controle over twee weken.\n"));
    let gold = "1000,,Haar enkel is sinds de val dik.\n";
    project.write(
        "corpus/more.csv",
        &format!("patient_id,date,text\n{gold}{}", String::from_iter(rows)),
    );
    project.write("gold/more.txt", "Haar enkel is sinds de val DIK.");
    project.write("gold/more.ann", "");
    project.make(&["tokenize"]).succeeds();
    let repeated = "FROM sentences WHERE role = 'train' \
        AND lower(text) IN (SELECT lower(text) FROM sentences WHERE role <> 'train')";
    let texts = project.rows(&format!("SELECT DISTINCT text {repeated}")).join("\n");
    assert_says(&texts, &["Controle over twee weken.", "Haar enkel is sinds de val dik."]);
    let examples = |ids: &str| {
        project.number(&format!(
            "SELECT count(*) FROM examples WHERE sentence_id IN (SELECT sentence_id {ids})"
        ))
    };
    assert_eq!(examples(repeated), 0.0);
    assert_eq!(examples("FROM sentences WHERE role = 'gold'"), 0.0);
    assert!(examples("FROM sentences WHERE role = 'train'") > 700.0);
}
