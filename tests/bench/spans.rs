//! `spans` and `link-exact` beside a Python loop and a dict, on the same trees and one core.

use anyhow::Result;
use ontobert_runtime::thousands;

use crate::bench::Bench;
use crate::inputs::{Corpus, MEGABYTE, hpo_recipe};
use crate::peer::run_peer;
use crate::process::Cores;
use crate::table::{Comparison, figure};
use crate::workspace::Workspace;

const TEXT_BYTES: usize = 34 * MEGABYTE;

pub fn compare(bench: &mut Bench) -> Result<()> {
    let documents = Corpus::english()?.sample(bench.sized(TEXT_BYTES))?;
    let (workspace, cores) = (Workspace::with_corpus(documents, &hpo_recipe()?)?, Cores(1));
    workspace.prepare("ontology ingest parse")?;
    let own = workspace.time("spans link-exact", cores)?;
    let peer = run_peer("spans_python.py", &[&workspace.out(), &workspace.peer_out()], cores)?;
    let sentences = thousands(workspace.rows("sentences")?);
    bench.report(Comparison {
        work: format!("`spans` + `link-exact`, {sentences} sentences, HPO, {cores}"),
        own,
        peer_name: "A Python loop and dict".into(),
        peer: peer.cost()?,
        agreement: workspace.agree("spans", "spans and links", 1.0)?,
        notes: format!("the peer's loop alone: {} s", figure(peer.number("loop_seconds")?)),
    });
    Ok(())
}
