//! Times stages beside the tools that a user would pick instead, in one run on the same text.

mod parse;
mod train;
mod workspace;

use std::path::PathBuf;

use anyhow::{Context, Result};
use ontobert_test_support::open_data;

pub struct Comparison {
    pub work: String,
    pub peer: &'static str,
    /// Tokens a second.
    pub own_rate: f64,
    pub peer_rate: f64,
}

fn main() -> Result<()> {
    let english = corpus("CORPUS_EN", "corpus-en/medquad.jsonl.zst")?;
    let dutch = corpus("CORPUS_NL", "corpus-nl/wikipedia.jsonl.zst")?;
    let mut comparisons = vec![
        parse::compare(&dutch, "nl", "nl_core_news_md")?,
        parse::compare(&english, "en", "en_core_web_md")?,
    ];
    comparisons.extend(train::compare(&english)?);
    println!("| Work | Tokens/s | Peer | Its tokens/s | Ratio |\n|---|---|---|---|---|");
    for Comparison { work, peer, own_rate, peer_rate } in comparisons {
        println!(
            "| {work} | {own_rate:.0} | {peer} | {peer_rate:.0} | {:.1} |",
            own_rate / peer_rate
        );
    }
    Ok(())
}

fn corpus(variable: &str, open_file: &str) -> Result<PathBuf> {
    let named = std::env::var_os(variable).map(PathBuf::from);
    named.or_else(|| open_data(open_file)).with_context(|| {
        format!("no text to time. Give {variable}=FILE: 1 MB or more, with a column named text.")
    })
}
