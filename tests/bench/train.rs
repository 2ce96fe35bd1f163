//! `train` at the paper's batch beside transformers' `Trainer`, on the same examples and cores.
//! Both leave out their first step, and count only tokens that are not padding.

use anyhow::Result;

use crate::bench::Bench;
use crate::inputs::{BASE, Corpus, MEGABYTE};
use crate::peer::run_peer;
use crate::process::{Cores, Cost, measure};
use crate::table::Comparison;
use crate::workspace::{Workspace, model_folder};

const STEPS: u32 = 4;
/// Enough to fill the span batch; a step's cost does not depend on the ontology.
const TERMS: [&str; 8] =
    ["pain", "fever", "cancer", "infection", "disease", "surgery", "treatment", "symptoms"];

pub fn compare(bench: &mut Bench) -> Result<()> {
    let recipe = format!(
        "language = 'en'\nontology.paths = 'terms.tsv'\ntrain = {{ base = '{BASE}', steps = {STEPS} }}"
    );
    let workspace = Workspace::with_corpus(Corpus::english()?.sample(MEGABYTE)?, &recipe)?;
    let terms = TERMS.map(|term| format!("{term}\t{term}\n")).concat();
    std::fs::write(workspace.path("terms.tsv"), format!("concept_id\tterm\n{terms}"))?;
    workspace
        .prepare("ontology ingest parse spans link-exact link-embed distance tokenize anchors")?;

    let (base, examples, cores) =
        (model_folder(BASE)?, workspace.path("out/examples"), Cores::all());
    let peer = run_peer("train_transformers.py", &[&base, &examples, &STEPS.to_string()], cores)?;
    for precision in ["auto", "f32"] {
        let setting = format!("train.precision={precision}");
        let (own, _) = measure(workspace.stage("train").args(["--set", &setting]), cores)?;
        let rate = "SELECT sum(tokens) / sum(seconds) FROM training_log WHERE step > 1";
        bench.report(Comparison {
            work: format!("`train`, `distilroberta-base`, CPU, precision `{precision}`"),
            own: Cost { seconds: peer.number("tokens")? / workspace.number(rate)?, ..own },
            peer_name: "`Trainer`, dynamic padding".into(),
            peer: peer.cost()?,
            agreement: String::new(),
            notes: "for the same number of tokens".into(),
        });
    }
    Ok(())
}
