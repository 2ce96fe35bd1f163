//! `vocab` beside transformers' `train_new_from_iterator`, for each kind of vocabulary.

use anyhow::{Result, ensure};

use crate::bench::Bench;
use crate::inputs::{BASE, Corpus, LINKER, MEGABYTE};
use crate::peer::run_peer;
use crate::process::Cores;
use crate::table::Comparison;
use crate::workspace::{Workspace, model_folder};

const TEXT_BYTES: usize = 34 * MEGABYTE;
const TOKENS: usize = 16_000;
const UNIGRAM_BASE: &str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2";
/// Ours splits digits, and leaves out what few documents have.
const MOST_EXTRA_TOKENS: f64 = 0.1;

pub fn compare(bench: &mut Bench) -> Result<()> {
    let documents = Corpus::english()?.sample(bench.sized(TEXT_BYTES))?;
    let megabytes = documents.iter().map(String::len).sum::<usize>() / MEGABYTE;
    let (workspace, cores) = (Workspace::with_corpus(documents, "")?, Cores::all());
    for (kind, base) in [("BPE", BASE), ("WordPiece", LINKER), ("Unigram", UNIGRAM_BASE)] {
        workspace.set_recipe(&format!(
            "corpus.paths = 'corpus.jsonl'\nvocab.size = {TOKENS}\n\
             train = {{ base = '{base}', strategy = 'vocabulary' }}"
        ))?;
        workspace.prepare("ingest")?;
        let (own, model) = (workspace.time("vocab", cores)?, model_folder(base)?);
        let (out, peer_out) = (workspace.out(), workspace.path(kind));
        let report = run_peer(
            "vocab_transformers.py",
            &[&model, &out, &peer_out, &TOKENS.to_string()],
            cores,
        )?;
        let (ours, theirs) = (report.number("own")?, report.number("peer")?);
        let agreement = format!("{ours:.3} and {theirs:.3} tokens a held-out word");
        ensure!(ours <= theirs * (1.0 + MOST_EXTRA_TOKENS), "{kind}: {agreement}");
        bench.report(Comparison {
            work: format!("`vocab`, {kind}, {megabytes} MB, {cores}"),
            own,
            peer_name: "`train_new_from_iterator`".into(),
            peer: report.cost()?,
            agreement,
            notes: format!("`{base}` has {:.3}", report.number("base")?),
        });
    }
    Ok(())
}
