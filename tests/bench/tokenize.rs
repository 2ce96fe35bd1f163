//! `tokenize` beside datasets' `map`, with a byte-level BPE base and a WordPiece one.

use anyhow::Result;
use ontobert_runtime::thousands;

use crate::bench::Bench;
use crate::inputs::{BASE, Corpus, LINKER, MEGABYTE, hpo_recipe};
use crate::peer::run_peer;
use crate::process::{Cores, measure};
use crate::table::Comparison;
use crate::workspace::{Workspace, model_folder};

const TEXT_BYTES: usize = 34 * MEGABYTE;

pub fn compare(bench: &mut Bench) -> Result<()> {
    let documents = Corpus::english()?.sample(bench.sized(TEXT_BYTES))?;
    let (workspace, cores) = (Workspace::with_corpus(documents, &hpo_recipe()?)?, Cores::all());
    workspace.prepare("ontology ingest parse spans link-exact link-embed")?;
    let sentences = thousands(workspace.rows("sentences")?);
    for (kind, base) in [("BPE", BASE), ("WordPiece", LINKER)] {
        let (model, setting) = (model_folder(base)?, format!("train.base={base}"));
        let (own, _) = measure(workspace.stage("tokenize").args(["--set", &setting]), cores)?;
        let (out, peer_out) = (workspace.out(), workspace.peer_out());
        let peer = run_peer("tokenize_datasets.py", &[&model, &out, &peer_out], cores)?;
        bench.report(Comparison {
            work: format!("`tokenize`, {kind}, {sentences} sentences, {cores}"),
            own,
            peer_name: "datasets `map`".into(),
            peer: peer.cost()?,
            agreement: workspace.agree("examples", "sentences that fit one window", 1.0)?,
            notes: format!("`{base}`"),
        });
    }
    Ok(())
}
