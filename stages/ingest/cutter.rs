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
        let (key, documents) = (self.series.key(self.parts_written)?, &self.documents);
        let fingerprint = content_fingerprint(documents);
        if self.output.reuse(key, &fingerprint).is_none() {
            self.output.write(key, &fingerprint, documents, &Counts::default())?;
        }
        self.documents.clear();
        self.bytes = 0;
        self.parts_written += 1;
        Ok(())
    }
}

/// Of the rows alone, so that later stages keep this part's results when other files change.
fn content_fingerprint(documents: &[Document]) -> Fingerprint {
    let fields = documents.iter().map(|document| {
        let Document { document_key, document_id, source, group_id, date, role, text, conllu } =
            document;
        (
            document_key,
            document_id,
            source,
            group_id,
            date.map(|d| d.0),
            role.as_str(),
            text,
            conllu,
        )
    });
    Fingerprint::of(&fields.collect::<Vec<_>>())
}
