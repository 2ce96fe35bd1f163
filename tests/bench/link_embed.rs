//! `link-embed` beside sentence-transformers and faiss, which get the distinct strings for free.

use anyhow::Result;
use ontobert_math::Kernels;
use ontobert_runtime::thousands;

use crate::bench::Bench;
use crate::inputs::{Corpus, LINKER, hpo_recipe, ontology_recipe};
use crate::peer::run_peer;
use crate::process::Cores;
use crate::rates::share;
use crate::table::{Comparison, figure};
use crate::workspace::{Workspace, model_folder};

/// The open English text then has about 30,000 distinct strings, and 100,000.
const SMALL_TEXT_BYTES: usize = 640_000;
const LARGE_TEXT_BYTES: usize = 2_700_000;
const LEAST_LINKS: f64 = 0.999;
/// A string that is far from all terms has more near ties, and links to none of them.
const LEAST_NEAREST_TERMS: f64 = 0.99;

pub fn compare_on_hpo(bench: &mut Bench) -> Result<()> {
    compare(bench, &hpo_recipe()?, SMALL_TEXT_BYTES)
}

pub fn compare_on_release(bench: &mut Bench) -> Result<()> {
    let recipe = ontology_recipe(&bench.release()?);
    compare(bench, &recipe, LARGE_TEXT_BYTES)
}

fn compare(bench: &mut Bench, recipe: &str, text_bytes: usize) -> Result<()> {
    let (model, cores) = (model_folder(LINKER)?, Cores::all());
    let documents = Corpus::english()?.sample(bench.sized(text_bytes))?;
    let workspace =
        Workspace::with_corpus(documents, &format!("{recipe}\nlink.model = '{LINKER}'"))?;
    workspace.prepare("ontology ingest parse spans link-exact")?;
    let own = workspace.time("link-embed", cores)?;
    let peer =
        run_peer("link_faiss.py", &[&model, &workspace.out(), &workspace.peer_out()], cores)?;

    let operations = run_peer("link_operations.py", &[&model, &workspace.out()], cores)?;
    let rates = bench.rates(cores)?;
    // No library multiplies in 16 bits. Those instructions do twice the products of f32's.
    let of_encoder = rates.f32 * if Kernels::best().favours_integers() { 2.0 } else { 1.0 };
    let ideal =
        operations.number("encoder")? / of_encoder + operations.number("search")? / rates.int8;
    let strings = thousands(workspace.rows("matches")?);
    let terms = figure(workspace.number("SELECT count(DISTINCT term) FROM terms")?);
    let seconds = |part: &str| peer.number(&format!("{part}_seconds")).map(figure);
    bench.report(Comparison {
        work: format!("`link-embed`, {strings} strings, {terms} terms, {cores}"),
        own,
        peer_name: "sentence-transformers and faiss flat".into(),
        peer: peer.cost()?,
        agreement: format!(
            "{}; {}",
            workspace.agree("accepted_matches", "strings that link", LEAST_LINKS)?,
            workspace.agree("matches", "nearest terms", LEAST_NEAREST_TERMS)?
        ),
        notes: format!(
            "{}; the peer's terms take {} s, strings {} s, search {} s",
            share(ideal, own.seconds),
            seconds("terms")?,
            seconds("strings")?,
            seconds("search")?
        ),
    });
    Ok(())
}
