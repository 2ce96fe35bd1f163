//! `ontology` beside pandas, on the generated RF2 release.

use anyhow::Result;
use ontobert_runtime::thousands;

use crate::bench::Bench;
use crate::inputs::ontology_recipe;
use crate::peer::run_peer;
use crate::process::{Cores, Cost};
use crate::table::{Comparison, figure};
use crate::workspace::Workspace;

/// A run is so short that one alone can be off by half.
const RUNS: usize = 7;

pub fn compare(bench: &mut Bench) -> Result<()> {
    let (release, cores) = (bench.release()?, Cores::all());
    let workspace = Workspace::new(&ontology_recipe(&release))?;
    let (mut own, mut peer) = (Vec::new(), Vec::new());
    for _ in 0..RUNS {
        // With it go the stored hashes of the release, which a first run has to make.
        std::fs::remove_dir_all(workspace.out()).ok();
        own.push(workspace.time("ontology", cores)?);
        let report = run_peer("ontology_pandas.py", &[&release, &workspace.peer_out()], cores)?;
        peer.push(report.cost()?);
    }
    for runs in [&mut own, &mut peer] {
        runs.sort_by(|one: &Cost, other| one.seconds.total_cmp(&other.seconds));
    }
    let [own_best, peer_best] = [own[0], peer[0]].map(|run| figure(run.seconds));
    let concepts = thousands(workspace.rows("concepts")?);
    bench.report(Comparison {
        work: format!("`ontology`, RF2 with {concepts} concepts, {cores}"),
        own: own[RUNS / 2],
        peer_name: "pandas".into(),
        peer: peer[RUNS / 2],
        agreement: workspace.agree("ontology", "rows of four tables", 1.0)?,
        notes: format!(
            "medians of {RUNS} runs in turn; the fastest took {own_best} and {peer_best} s"
        ),
    });
    Ok(())
}
