//! A task's documents and labels, as fine-tuning and scoring see them.

use std::collections::BTreeSet;
use std::ops::Range;

use anyhow::Result;
use ontobert_runtime::Table;
use ontobert_schemas::{CharOffset, Split, TaskDocument};

pub struct TaskData {
    /// By `document_number`.
    pub documents: Vec<TaskDocument>,
    /// Sorted, and the same in every fold.
    pub labels: Vec<String>,
}

impl TaskData {
    pub fn read(table: &Table<TaskDocument>) -> Result<Self> {
        Ok(Self::new(table.read_all()?))
    }

    pub fn new(documents: Vec<TaskDocument>) -> Self {
        let labels = BTreeSet::from_iter(documents.iter().flat_map(|document| &document.labels));
        let labels = labels.into_iter().cloned().collect();
        Self { documents, labels }
    }

    /// The documents of a split while `fold` is tested.
    pub fn split(&self, split: Split, fold: Option<u32>) -> impl Iterator<Item = &TaskDocument> {
        self.documents.iter().filter(move |document| {
            let is_tested = fold.is_some() && document.fold == fold;
            split == if is_tested { Split::Test } else { document.split }
        })
    }

    /// Where a label of this task stands among `labels`.
    pub fn index_of(&self, label: &str) -> usize {
        self.labels.partition_point(|other| other.as_str() < label)
    }

    /// The index of each of a document's labels, with its characters if it is an entity's.
    pub fn marks<'a>(
        &'a self,
        document: &'a TaskDocument,
    ) -> impl Iterator<Item = (usize, Option<Range<CharOffset>>)> + 'a {
        document.labels.iter().enumerate().map(|(index, label)| {
            let chars = document.char_starts.get(index).zip(document.char_ends.get(index));
            (self.index_of(label), chars.map(|(&start, &end)| start..end))
        })
    }
}
