//! `train` at the paper's batch beside transformers' `Trainer`, on the same examples and cores.
//! Both leave out their first step, and count only tokens that are not padding.

use std::path::Path;

use anyhow::Result;
use ontobert_test_support::{hub_model, python, stdout_of};

use crate::Comparison;
use crate::workspace::{Workspace, run_peer};

const BASE: &str = "distilbert/distilroberta-base";
const STEPS: u32 = 4;
/// Enough to fill the span batch; a step's cost does not depend on the ontology.
const TERMS: [&str; 8] =
    ["pain", "fever", "cancer", "infection", "disease", "surgery", "treatment", "symptoms"];

pub fn compare(corpus: &Path) -> Result<Vec<Comparison>> {
    eprintln!("timing train with {BASE}");
    let recipe = format!(
        "language = 'en'\ndevice = 'cpu'\ncorpus.validation = 0\nontology.paths = 'terms.tsv'\n\
         train = {{ base = '{BASE}', steps = {STEPS} }}"
    );
    let workspace = Workspace::new(corpus, &recipe)?;
    let terms = TERMS.map(|term| format!("{term}\t{term}\n")).concat();
    std::fs::write(workspace.path("terms.tsv"), format!("concept_id\tterm\n{terms}"))?;
    for stage in
        "ontology ingest parse spans link-exact link-embed distance tokenize anchors".split(' ')
    {
        stdout_of(&mut workspace.stage(stage));
    }

    let mut peer = python("peers/train_transformers.py");
    peer.arg(hub_model(BASE)).arg(workspace.path("out/examples")).arg(STEPS.to_string());
    let (tokens, seconds) =
        run_peer(peer.env("CUDA_VISIBLE_DEVICES", "").env_remove("GOMP_SPINCOUNT"))?;
    let compare = |precision: &str| {
        stdout_of(
            workspace.stage("train").args(["--set", &format!("train.precision={precision}")]),
        );
        let rate = "SELECT sum(tokens) / sum(seconds) FROM training_log WHERE step > 1";
        Ok(Comparison {
            work: format!("`train`, `distilroberta-base`, CPU, precision `{precision}`"),
            peer: "`Trainer`, dynamic padding",
            own_rate: workspace.number(rate)?,
            peer_rate: tokens / seconds,
        })
    };
    ["auto", "f32"].into_iter().map(compare).collect()
}
