//! `parse` beside spaCy, both held to one core.
//!
//! Ours is the whole process, from loading the model to the written table. spaCy's time is that of
//! `nlp.pipe` alone.

use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Result, ensure};
use ontobert_test_support::{python, spacy_model, stdout_of};

use crate::Comparison;
use crate::workspace::{Workspace, run_peer};

pub fn compare(corpus: &Path, language: &str, model: &str) -> Result<Comparison> {
    eprintln!("timing parse with {model}");
    let workspace = Workspace::new(corpus, &format!("language = '{language}'"))?;
    stdout_of(&mut workspace.stage("ingest"));
    let started = Instant::now();
    stdout_of(&mut on_one_core(&workspace.stage("parse")));
    let seconds = started.elapsed().as_secs_f64();
    let tokens = workspace.number("SELECT sum(cardinality(tags)) FROM sentences")?;

    let mut peer = python("peers/parse_spacy.py");
    peer.arg(spacy_model(model)).arg(workspace.path("corpus.jsonl"));
    let (peer_tokens, peer_seconds) = run_peer(&mut on_one_core(&peer))?;
    ensure!(tokens == peer_tokens, "parse found {tokens} tokens, and spaCy {peer_tokens}");
    Ok(Comparison {
        work: format!("`parse`, `{model}`, one core"),
        peer: "spaCy `nlp.pipe`",
        own_rate: tokens / seconds,
        peer_rate: peer_tokens / peer_seconds,
    })
}

fn on_one_core(command: &Command) -> Command {
    let mut pinned = Command::new("taskset");
    pinned.args(["--cpu-list", "0"]).arg(command.get_program()).args(command.get_args());
    // An override that is meant for older OpenBLAS builds would slow the peer.
    pinned.env_remove("OPENBLAS_CORETYPE").env_remove("OPENBLAS_L2_SIZE");
    pinned
}
