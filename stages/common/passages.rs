//! The stretches of text that a model sees at once: sentences or, where the recipe has no
//! ontology and so parses nothing, the lines of documents.

use std::ops::Range;

use anyhow::Result;
use ontobert_runtime::{Job, Part, PartKey, Table};
use ontobert_schemas::{CharOffset, Document, Role, Sentence, row};

pub struct Passage {
    pub document_key: u64,
    pub sentence_id: Option<u64>,
    pub role: Role,
    /// In the document.
    pub chars: Range<CharOffset>,
    pub text: String,
}

row! {
    struct SentenceText {
        sentence_id: u64,
        document_key: u64,
        role: Role,
        char_start: CharOffset,
        text: String,
    }
}

pub enum Passages {
    Sentences(Table<Sentence>),
    Lines(Table<Document>),
}

impl Passages {
    pub fn open(job: &Job) -> Result<Self> {
        Ok(match job.recipe.has_ontology() {
            true => Self::Sentences(job.input()?),
            false => Self::Lines(job.input()?),
        })
    }

    pub fn parts(&self) -> &[Part] {
        match self {
            Self::Sentences(table) => table.parts(),
            Self::Lines(table) => table.parts(),
        }
    }

    /// What the rows of `parts` are.
    pub fn unit(&self) -> &'static str {
        if matches!(self, Self::Sentences(_)) { "sentences" } else { "documents" }
    }

    /// In the order of the documents, and of their text.
    pub fn read(&self, key: PartKey) -> Result<Vec<Passage>> {
        Ok(match self {
            Self::Sentences(table) => {
                table.part(key)?.read()?.into_iter().map(from_sentence).collect()
            }
            Self::Lines(table) => table.part(key)?.read()?.iter().flat_map(lines).collect(),
        })
    }
}

fn chars_from(start: usize, text: &str) -> Range<CharOffset> {
    CharOffset(start as u32)..CharOffset((start + text.chars().count()) as u32)
}

fn from_sentence(sentence: SentenceText) -> Passage {
    let SentenceText { sentence_id, document_key, role, char_start, text } = sentence;
    let chars = chars_from(char_start.0 as usize, &text);
    Passage { document_key, sentence_id: Some(sentence_id), role, chars, text }
}

/// The lines that hold text, trimmed.
pub fn lines(document: &Document) -> Vec<Passage> {
    let Document { document_key, role, .. } = *document;
    let (mut passages, mut start) = (Vec::new(), 0);
    for line in document.text.split_inclusive('\n') {
        let text = line.trim().to_owned();
        if !text.is_empty() {
            let indent = line.chars().take_while(|c| c.is_whitespace()).count();
            let chars = chars_from(start + indent, &text);
            passages.push(Passage { document_key, sentence_id: None, role, chars, text });
        }
        start += line.chars().count();
    }
    passages
}
