//! A scratch run on the start of a corpus.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use ontobert_formats::corpus::{self, Options, TextUnit};
use ontobert_test_support::{repository, stdout_of};
use serde_json::{Value, json};

const TEXT_BYTES: usize = 1_000_000;

pub struct Workspace(tempfile::TempDir);

impl Workspace {
    pub fn new(source: &Path, recipe: &str) -> Result<Self> {
        let workspace = Self(tempfile::tempdir()?);
        let text = &["text".to_owned()];
        let options = Options {
            text,
            id: None,
            group: None,
            date: None,
            date_format: None,
            unit: TextUnit::Line,
        };
        let mut lines = String::new();
        corpus::read(source, &options, &mut Default::default(), &mut |document| {
            if lines.len() < TEXT_BYTES {
                lines += &format!("{}\n", json!({ "text": document.text }));
            }
            Ok(())
        })?;
        fs::write(workspace.path("corpus.jsonl"), lines)?;
        fs::write(
            workspace.path("recipe.toml"),
            format!("corpus.paths = 'corpus.jsonl'\n{recipe}"),
        )?;
        Ok(workspace)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn stage(&self, stage: &str) -> Command {
        let mut command = Command::new(repository().join(format!("bin/ontobert-{stage}")));
        command.arg("--recipe").arg(self.path("recipe.toml")).arg("--out").arg(self.path("out"));
        command
    }

    pub fn number(&self, query: &str) -> Result<f64> {
        let mut command = Command::new(repository().join("bin/ontobert"));
        command.args(["sql", "--format", "csv", query, "--out"]).arg(self.path("out"));
        Ok(stdout_of(&mut command).lines().last().unwrap_or_default().parse()?)
    }
}

/// The tokens and seconds that a peer reports in its last line.
pub fn run_peer(command: &mut Command) -> Result<(f64, f64)> {
    let report: Value =
        serde_json::from_str(stdout_of(command).lines().last().unwrap_or_default())?;
    report["tokens"]
        .as_f64()
        .zip(report["seconds"].as_f64())
        .context("the peer reported no figures")
}
