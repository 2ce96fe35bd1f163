//! `ontology` beside pandas, on the generated RF2 release.

use anyhow::Result;
use ontobert_runtime::thousands;

use crate::bench::Bench;
use crate::inputs::ontology_recipe;
use crate::peer::run_peer;
use crate::process::Cores;
use crate::table::Comparison;
use crate::workspace::Workspace;

pub fn compare(bench: &mut Bench) -> Result<()> {
    let (release, cores) = (bench.release()?, Cores::all());
    let workspace = Workspace::new(&ontology_recipe(&release))?;
    let own = workspace.time("ontology", cores)?;
    let peer = run_peer("ontology_pandas.py", &[&release, &workspace.peer_out()], cores)?;
    let concepts = thousands(workspace.rows("concepts")?);
    bench.report(Comparison {
        work: format!("`ontology`, RF2 with {concepts} concepts, {cores}"),
        own,
        peer_name: "pandas".into(),
        peer: peer.cost()?,
        agreement: workspace.agree("ontology", "rows of four tables", 1.0)?,
        notes: String::new(),
    });
    Ok(())
}
