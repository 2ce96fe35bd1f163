//! The whole way from raw text to `links` and `distances`, beside the peers in one process.

use anyhow::Result;

use crate::bench::Bench;
use crate::inputs::{Corpus, HPO_ROOT, LINKER, MEGABYTE, hpo, hpo_recipe};
use crate::peer::run_peer;
use crate::process::Cores;
use crate::table::{Comparison, figure};
use crate::workspace::{Workspace, model_folder};

const STAGES: &str = "ontology ingest parse spans link-exact link-embed distance";
/// Both a tree and a cosine at the threshold can turn on rounding.
const LEAST_AGREEMENT: f64 = 0.998;

pub fn compare(bench: &mut Bench) -> Result<()> {
    let (parser, linker) = (model_folder("spacy/en_core_web_md")?, model_folder(LINKER)?);
    let documents = Corpus::english()?.sample(bench.sized(MEGABYTE))?;
    let megabytes = documents.iter().map(String::len).sum::<usize>() as f64 / MEGABYTE as f64;
    let recipe = format!("{}\nlink.model = '{LINKER}'", hpo_recipe()?);
    let (workspace, cores) = (Workspace::with_corpus(documents, &recipe)?, Cores::all());
    let own = workspace.time(STAGES, cores)?;
    let (corpus, peer_out) = (workspace.path("corpus.jsonl"), workspace.peer_out());
    let peer =
        run_peer("chain.py", &[&hpo()?, &HPO_ROOT, &corpus, &parser, &linker, &peer_out], cores)?;
    bench.report(Comparison {
        work: format!("Text to `links` and `distances`, {} MB, HPO, {cores}", figure(megabytes)),
        own,
        peer_name: "The peers, chained".into(),
        peer: peer.cost()?,
        agreement: format!(
            "{}; {}",
            workspace.agree("links", "links", LEAST_AGREEMENT)?,
            workspace.agree("distances", "distances", 1.0)?
        ),
        notes: String::new(),
    });
    Ok(())
}
