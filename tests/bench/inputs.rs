//! The real text, ontology and models that the benchmarks read, which are not part of the project.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use ontobert_formats::corpus::{self, Options, TextUnit};
use ontobert_test_support::open_data;

pub const HPO_ROOT: &str = "HP:0000118";
pub const LINKER: &str = "sentence-transformers/all-MiniLM-L6-v2";
pub const BASE: &str = "distilbert/distilroberta-base";
pub const MEGABYTE: usize = 1_000_000;

/// A file or folder with a column named `text`.
pub struct Corpus(pub PathBuf);

impl Corpus {
    pub fn english() -> Result<Self> {
        find("CORPUS_EN", "corpus-en", "English text, with a column named text").map(Self)
    }

    pub fn dutch() -> Result<Self> {
        find("CORPUS_NL", "corpus-nl", "Dutch text, with a column named text").map(Self)
    }

    pub fn documents(&self) -> Result<Vec<String>> {
        let options = Options {
            text: &["text".to_owned()],
            id: None,
            group: None,
            date: None,
            date_format: None,
            unit: TextUnit::Line,
        };
        let (mut documents, counts) = (Vec::new(), &mut Default::default());
        for file in corpus::files(&self.0, counts)? {
            corpus::read(&file, &options, counts, &mut |document| {
                documents.push(document.text);
                Ok(())
            })?;
        }
        Ok(documents)
    }

    /// About `bytes` of text, spread evenly over the corpus; all of it where it has less.
    pub fn sample(&self, bytes: usize) -> Result<Vec<String>> {
        let mut documents = self.documents()?;
        let share = bytes as f64 / documents.iter().map(String::len).sum::<usize>() as f64;
        let (mut seen, mut kept) = (0, 0);
        documents.retain(|document| {
            let is_due = kept as f64 <= seen as f64 * share;
            seen += document.len();
            kept += if is_due { document.len() } else { 0 };
            is_due
        });
        Ok(documents)
    }
}

/// The Human Phenotype Ontology.
pub fn hpo() -> Result<PathBuf> {
    find("HPO", "ontologies/hp.obo.zst", "the Human Phenotype Ontology, hp.obo")
}

pub fn ncbi_disease() -> Result<PathBuf> {
    find("NCBI", "ncbi-disease", "a folder with NCBI disease's train, dev and test.pubtator")
}

fn find(variable: &str, open_file: &str, what: &str) -> Result<PathBuf> {
    let named = std::env::var_os(variable).filter(|path| !path.is_empty()).map(PathBuf::from);
    let path = named.or_else(|| open_data(open_file)).with_context(|| {
        format!(
            "the benchmark needs {what}. Give {variable}=FILE, or set ONTOBERT_OPEN_DATA to a \
             folder that has {open_file}. docs/results.md says where to get the data."
        )
    })?;
    path.canonicalize().with_context(|| format!("{variable}: cannot open {}", path.display()))
}

/// The recipe's lines for English text and HPO's phenotypic abnormalities.
pub fn hpo_recipe() -> Result<String> {
    Ok(format!("{}\nontology.roots = '{HPO_ROOT}'", ontology_recipe(&hpo()?)))
}

pub fn ontology_recipe(ontology: &Path) -> String {
    format!("language = 'en'\nontology.paths = {}", serde_json::json!(ontology.to_string_lossy()))
}
