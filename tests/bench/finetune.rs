//! `finetune` beside transformers' `Trainer`, on NCBI disease, with settings that both have.

use anyhow::{Result, ensure};
use serde_json::json;

use crate::bench::Bench;
use crate::inputs::{LINKER, ncbi_disease};
use crate::peer::run_peer;
use crate::process::{Cores, Cost};
use crate::table::Comparison;
use crate::workspace::{Workspace, model_folder};

const EPOCHS: usize = 3;
const BATCH: usize = 8;
const LEARNING_RATE: f64 = 2e-4;
/// Of one seed the F1 varies by about a point.
const SEEDS: usize = 3;
const MOST_F1_BEHIND: f64 = 0.01;

pub fn compare(bench: &mut Bench) -> Result<()> {
    let (folder, seeds, cores) = (ncbi_disease()?, bench.sized(SEEDS), Cores::all());
    let [train, validation, test] =
        ["train", "dev", "test"].map(|split| json!(folder.join(format!("{split}.pubtator"))));
    let workspace = Workspace::new(&format!(
        "train.base = '{LINKER}'\n[tasks.ncbi]\nkind = 'ner'\n\
         train = {train}\nvalidation = {validation}\ntest = {test}\n\
         epochs = {EPOCHS}\nbatch = {BATCH}\nlearning_rate = {LEARNING_RATE}\nseeds = {seeds}\n\
         layer_decay = 1\noutside_weight = 1\nentity_weight = 1"
    ))?;
    let own = workspace.time("ingest finetune evaluate", cores)?;

    let (model, task) = (model_folder(LINKER)?, workspace.out().join("tasks/ncbi"));
    let (mut peer, mut ours, mut theirs) = (Cost::default(), Vec::new(), Vec::new());
    for seed in 0..seeds {
        let settings = [EPOCHS.to_string(), BATCH.to_string(), LEARNING_RATE.to_string()];
        let [epochs, batch, rate] = &settings;
        let arguments =
            [&model as _, &task as _, epochs as _, batch as _, rate as _, &seed.to_string() as _];
        let report = run_peer("finetune_trainer.py", &arguments, cores)?;
        peer = peer + report.cost()?;
        theirs.push(report.number("f1")?);
        ours.push(workspace.number(&format!(
            "SELECT value FROM metrics \
             WHERE model = 'base' AND split = 'test' AND metric = 'f1' AND seed = {seed}"
        ))?);
    }
    let mean = |scores: &[f64]| scores.iter().sum::<f64>() / seeds as f64;
    let agreement = format!("test F1 {:.4} and {:.4}", mean(&ours), mean(&theirs));
    let notes = format!("by seed {ours:.4?} and {theirs:.4?}");
    ensure!(mean(&ours) >= mean(&theirs) - MOST_F1_BEHIND, "{agreement}; {notes}");
    bench.report(Comparison {
        work: format!("`finetune`, NCBI disease, `{LINKER}`, {seeds} × {EPOCHS} epochs, {cores}"),
        own,
        peer_name: "`Trainer` at its defaults".into(),
        peer,
        agreement,
        notes,
    });
    Ok(())
}
