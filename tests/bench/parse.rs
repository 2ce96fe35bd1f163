//! `parse` beside spaCy, in Dutch and English, on one core and on two.

use anyhow::Result;

use crate::bench::Bench;
use crate::inputs::{Corpus, MEGABYTE};
use crate::peer::run_peer;
use crate::process::Cores;
use crate::rates::share;
use crate::table::{Comparison, figure};
use crate::workspace::{Workspace, model_folder};

const TEXT_BYTES: usize = 5 * MEGABYTE / 2;
/// Sums in another order turn a rare near tie, and with it a sentence.
const LEAST_AGREEMENT: f64 = 0.999;

pub fn compare(bench: &mut Bench) -> Result<()> {
    compare_in(bench, "nl", "nl_core_news_md", &Corpus::dutch()?)?;
    compare_in(bench, "en", "en_core_web_md", &Corpus::english()?)
}

fn compare_in(bench: &mut Bench, language: &str, name: &str, corpus: &Corpus) -> Result<()> {
    let model = model_folder(&format!("spacy/{name}"))?;
    let documents = corpus.sample(bench.sized(TEXT_BYTES))?;
    let workspace = Workspace::with_corpus(documents, &format!("language = '{language}'"))?;
    workspace.prepare("ingest")?;
    let for_each_token = run_peer("parse_operations.py", &[&model], Cores::all())?;
    for cores in [Cores(1), Cores(2)].into_iter().filter(|&cores| cores <= Cores::all()) {
        let own = workspace.time("parse", cores)?;
        let (corpus, peer_out) = (workspace.path("corpus.jsonl"), workspace.peer_out());
        let peer = run_peer("parse_spacy.py", &[&model, &corpus, &peer_out], cores)?;
        let (loading, peer) = (peer.number("load_seconds")?, peer.cost()?);
        let tokens = workspace.number("SELECT sum(cardinality(tags)) FROM sentences")?;
        let ideal = tokens * for_each_token.number("operations")? / bench.rates(cores)?.f32;
        bench.report(Comparison {
            work: format!("`parse`, `{name}`, {} tokens, {cores}", figure(tokens)),
            own,
            peer_name: "spaCy `nlp.pipe`".into(),
            peer,
            agreement: workspace.agree("sentences", "trees", LEAST_AGREEMENT)?,
            notes: format!(
                "{} tokens/s beside {}; {}; spaCy's model loads in {} s",
                figure(tokens / own.seconds),
                figure(tokens / peer.seconds),
                share(ideal, own.seconds),
                figure(loading)
            ),
        });
    }
    Ok(())
}
