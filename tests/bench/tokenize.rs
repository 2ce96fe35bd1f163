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
        let with = |processes: usize| {
            let processes = processes.to_string();
            run_peer("tokenize_datasets.py", &[&model, &out, &peer_out, &processes], cores)?.cost()
        };
        // In one process the tokenizer has threads, so either can win.
        let (one, several) = (with(1)?, with(cores.0)?);
        let (processes, peer) =
            if one.seconds <= several.seconds { (1, one) } else { (cores.0, several) };
        bench.report(Comparison {
            work: format!("`tokenize`, {kind}, {sentences} sentences, {cores}"),
            own,
            peer_name: format!("datasets `map`, `num_proc={processes}`"),
            peer,
            agreement: workspace.agree("examples", "sentences that fit one window", 1.0)?,
            notes: format!("`{base}`"),
        });
    }
    Ok(())
}
