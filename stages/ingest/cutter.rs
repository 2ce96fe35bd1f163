//! Cuts a stream of documents into parts of a fixed size.

use anyhow::{Result, ensure};
use ontobert_runtime::{Counts, Fingerprint, Series, TableWriter};
use ontobert_schemas::Document;

const PART_BYTES: usize = 1 << 20;
const PART_DOCUMENTS: usize = 1 << 16;
const LONGEST_DOCUMENT_BYTES: usize = 100_000_000;

pub struct Cutter<'a> {
    output: &'a TableWriter<Document>,
    series: Series,
    parts_written: usize,
    documents: Vec<Document>,
    bytes: usize,
}

impl<'a> Cutter<'a> {
    pub fn new(output: &'a TableWriter<Document>, series: Series) -> Self {
        Self { output, series, parts_written: 0, documents: Vec::new(), bytes: 0 }
    }

    /// The `document_key` of the document that is pushed next.
    pub fn next_key(&self) -> Result<u64> {
        self.series.key(self.parts_written)?.id(self.documents.len())
    }

    pub fn push(&mut self, document: Document) -> Result<()> {
        ensure!(
            document.text.len() <= LONGEST_DOCUMENT_BYTES,
            "{} holds a document of over 100 MB. Cut it up; for a .txt file, set corpus.unit to \
             \"line\" or \"paragraph\".",
            document.source
        );
        self.bytes += document.text.len();
        self.documents.push(document);
        if self.bytes >= PART_BYTES || self.documents.len() >= PART_DOCUMENTS {
            self.write_part()?;
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<()> {
        if self.documents.is_empty() { Ok(()) } else { self.write_part() }
    }

    fn write_part(&mut self) -> Result<()> {
        // A part is made from nothing but its text, so there is no work to save by reusing one.
        let (key, no_inputs) = (self.series.key(self.parts_written)?, Fingerprint::of(&()));
        self.output.write(key, &no_inputs, &self.documents, &Counts::default())?;
        self.documents.clear();
        self.bytes = 0;
        self.parts_written += 1;
        Ok(())
    }
}
