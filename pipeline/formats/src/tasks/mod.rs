//! The documents of fine-tuning tasks, and the files that predictions are written to.

mod bio;
mod labels;
mod predictions;
mod tables;

use std::ops::Range;
use std::path::Path;

use anyhow::Result;
use foldhash::HashSet;
use ontobert_schemas::CharOffset;

pub use self::labels::usual_spelling;
pub use self::predictions::{write_brat, write_multiclinner};
pub use self::tables::{Columns, read_classified, read_unlabelled};
use crate::gold::{self, GoldDocument, Mention};
use crate::{Counts, count, paths};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TaskDocument {
    /// Files may repeat an id; the readers count that.
    pub id: String,
    pub group: Option<String>,
    /// Never blank.
    pub text: String,
    /// Its classes: distinct and sorted.
    pub labels: Vec<String>,
    /// Distinct, and sorted by position.
    pub entities: Vec<Entity>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entity {
    /// Lies in the document's text, and is not blank.
    pub chars: Range<CharOffset>,
    pub label: String,
}

/// Reads a folder as brat, a file that begins with `id|t|` as PubTator, and others as BIO columns.
pub fn read_entities(path: &Path, counts: &mut Counts) -> Result<Vec<TaskDocument>> {
    if !paths::is_folder(path)? && !gold::is_pubtator(path)? {
        return bio::read(path, counts);
    }
    let gold = gold::read(path, counts)?;
    let documents: Vec<_> = gold.into_iter().map(|gold| without_concepts(gold, counts)).collect();
    count_repeated_ids(&documents, counts);
    Ok(documents)
}

fn without_concepts(gold: GoldDocument, counts: &mut Counts) -> TaskDocument {
    let GoldDocument { id, text, mentions, .. } = gold;
    let listed = mentions.len();
    let entity = |Mention { chars, label, .. }| Entity { chars, label };
    let mut entities: Vec<_> = mentions.into_iter().map(entity).collect();
    entities.dedup();
    count(counts, "repeated mentions", listed - entities.len());
    TaskDocument { id, text, entities, ..TaskDocument::default() }
}

fn count_repeated_ids(documents: &[TaskDocument], counts: &mut Counts) {
    let ids: HashSet<_> = documents.iter().map(|document| &document.id).collect();
    count(counts, "documents with the id of another", documents.len() - ids.len());
}

/// The id of a document that has none: `notes.csv:12`.
fn id_of_place(file: &Path, line: u64) -> String {
    format!("{}:{line}", file.file_name().unwrap_or_default().display())
}
