//! `distance` beside SciPy's search from each source, whose time is extrapolated from a sample.

use std::fmt::Write;

use anyhow::{Result, ensure};
use ontobert_runtime::thousands;

use crate::bench::Bench;
use crate::inputs::ontology_recipe;
use crate::peer::run_peer;
use crate::process::{Cores, Cost};
use crate::table::{Comparison, figure};
use crate::workspace::Workspace;

const SAMPLED_SOURCES: usize = 300;

pub fn compare(bench: &mut Bench) -> Result<()> {
    let corpus = "corpus.paths = 'terms.conllu'\ncorpus.validation = 0\nparse.model = ''";
    let workspace = Workspace::new(&format!("{}\n{corpus}", ontology_recipe(&bench.release()?)))?;
    let terms = bench.generator()?.mentioned_terms()?;
    std::fs::write(workspace.path("terms.conllu"), as_sentences(&terms)?)?;
    workspace.prepare("ontology ingest parse spans link-exact link-embed")?;

    let (cores, sample) = (Cores::all(), bench.sized(SAMPLED_SOURCES).to_string());
    let own = workspace.time("distance", cores)?;
    let (out, peer_out) = (workspace.out(), workspace.peer_out());
    let peer = run_peer("distance_scipy.py", &[&out, &peer_out, &sample], cores)?;
    let linked = workspace.rows("distances")?;
    ensure!(linked as f64 == peer.number("sources")?, "the peer found other linked concepts");
    let (sampled, searching) = (peer.number("sampled")?, peer.number("search_seconds")?);
    let rest = searching / sampled * (linked as f64 - sampled);
    let concepts = thousands(workspace.rows("concepts")?);
    bench.report(Comparison {
        work: format!("`distance`, {} concepts in {concepts}, {cores}", thousands(linked)),
        own,
        peer_name: "SciPy, a search per source".into(),
        peer: peer.cost()? + Cost { seconds: rest, peak_bytes: 0 },
        agreement: workspace.agree("distances", "sampled distances", 1.0)?,
        notes: format!(
            "extrapolated from {sampled} sources at {} ms; SciPy uses one core",
            figure(1e3 * searching / sampled)
        ),
    });
    Ok(())
}

/// CoNLL-U in which each term is sure to link: a sentence of one noun, in capitals, as no stop word
/// is.
fn as_sentences(terms: &[String]) -> Result<String> {
    let mut lines = String::new();
    for term in terms.iter().map(|term| term.to_uppercase()) {
        writeln!(lines, "# text = {term}\n1\t{term}\t_\tNOUN\t_\t_\t0\troot\t_\t_\n")?;
    }
    Ok(lines)
}
