//! BIO columns: a line for each token, with its tag last, and an empty line after each sentence.

use std::ops::Range;
use std::path::Path;

use anyhow::{Result, bail, ensure};
use ontobert_schemas::CharOffset;

use super::{Entity, TaskDocument, id_of_place};
use crate::columns::same_name;
use crate::text::{LONGEST, LONGEST_MIB, Lines, Place, is_blank};
use crate::{Counts, count};

/// The label of tags without a type.
const UNTYPED: &str = "ENTITY";
const TAG_HEADERS: [&str; 7] = ["tag", "tags", "label", "labels", "ner", "ner_tag", "ner_tags"];

pub fn read(file: &Path, counts: &mut Counts) -> Result<Vec<TaskDocument>> {
    let mut lines = Lines::open(file)?;
    let mut reader = Reader::default();
    while let Some((place, line)) = lines.next()? {
        reader.add_line(place, line, counts)?;
    }
    reader.end_sentence(counts);
    let mut documents = reader.documents;
    let listed = documents.len();
    documents.retain(|document| !document.text.is_empty());
    count(counts, "gold documents without text", listed - documents.len());
    ensure!(
        documents.iter().any(|document| document.text.contains(char::is_alphabetic)),
        "{}: no words. Write a token and its tag on each line, with no number before the token.",
        file.display()
    );
    Ok(documents)
}

#[derive(Default)]
struct Reader {
    /// The last one is still growing.
    documents: Vec<TaskDocument>,
    /// The characters in the last document's text.
    length: u32,
    has_docstart: bool,
    in_sentence: bool,
    /// Whether the next token with text begins a line.
    owes_line_break: bool,
    open: Option<OpenEntity>,
}

/// An entity that the next token may continue.
struct OpenEntity {
    label: String,
    /// `None` while all its tokens are blank.
    chars: Option<Range<CharOffset>>,
}

impl Reader {
    fn add_line(&mut self, place: Place, line: &str, counts: &mut Counts) -> Result<()> {
        if is_blank(line) {
            self.end_sentence(counts);
            return Ok(());
        }
        if line.trim_start().starts_with("-DOCSTART-") {
            self.end_sentence(counts);
            self.has_docstart = true;
            self.begin_document(place);
            return Ok(());
        }
        let (token, last) = token_and_tag(line).unwrap_or_default();
        // `#` is a token too, and `# text = vitamin B` ends in a tag.
        let is_metadata = line.starts_with("# ") && line.contains(" = ") && !line.contains('\t');
        let is_header = || TAG_HEADERS.iter().any(|name| same_name(name, last));
        match Tag::parse(last).filter(|_| !is_metadata) {
            Some(tag) => self.add_token(place, token, tag, counts)?,
            None if line.starts_with('#') && !self.in_sentence => count(counts, "comments", 1),
            None if self.documents.is_empty() && is_header() => count(counts, "header lines", 1),
            None => bail!(
                "{place}: not a token and its tag. Write the token first and a tag such as O, \
                 B-TYPE or I-TYPE last. For brat, name the folder; PubTator begins with \
                 `id|t|title`."
            ),
        }
        Ok(())
    }

    fn begin_document(&mut self, place: Place) {
        let id = id_of_place(place.file, place.line);
        self.documents.push(TaskDocument { id, ..TaskDocument::default() });
        self.length = 0;
    }

    fn end_sentence(&mut self, counts: &mut Counts) {
        self.close_entity(counts);
        self.in_sentence = false;
        self.owes_line_break = true;
    }

    fn add_token(
        &mut self,
        place: Place,
        token: &str,
        tag: Tag,
        counts: &mut Counts,
    ) -> Result<()> {
        if !self.in_sentence && !self.has_docstart {
            self.begin_document(place);
        }
        self.in_sentence = true;
        let chars = self.append(place, token)?;
        count(counts, "tokens without text", chars.is_none().into());
        let Tag::Inside { label, begins, ends } = tag else {
            self.close_entity(counts);
            return Ok(());
        };
        match &mut self.open {
            Some(open) if !begins && open.label == label => {
                if let Some(chars) = chars {
                    open.chars.get_or_insert(chars.clone()).end = chars.end;
                }
            }
            _ => {
                self.close_entity(counts);
                count(counts, "entities that begin without a B tag", (!begins).into());
                self.open = Some(OpenEntity { label: label.to_owned(), chars });
            }
        }
        if ends {
            self.close_entity(counts);
        }
        Ok(())
    }

    /// Adds a token to the text, and returns where it lies.
    fn append(&mut self, place: Place, token: &str) -> Result<Option<Range<CharOffset>>> {
        let document = self.documents.last_mut().filter(|_| !token.is_empty());
        let Some(TaskDocument { text, .. }) = document else { return Ok(None) };
        if !text.is_empty() {
            text.push(if self.owes_line_break { '\n' } else { ' ' });
            self.length += 1;
        }
        self.owes_line_break = false;
        text.push_str(token);
        ensure!(
            text.len() <= LONGEST,
            "{place}: the document is longer than {LONGEST_MIB} MiB. Divide it with -DOCSTART- lines."
        );
        let start = self.length;
        self.length += token.chars().count() as u32;
        Ok(Some(CharOffset(start)..CharOffset(self.length)))
    }

    fn close_entity(&mut self, counts: &mut Counts) {
        let Some(OpenEntity { label, chars }) = self.open.take() else { return };
        match chars.zip(self.documents.last_mut()) {
            Some((chars, document)) => document.entities.push(Entity { chars, label }),
            None => count(counts, "entities without text", 1),
        }
    }
}

/// The first and last column. Between tabs, a token or a type may hold spaces.
fn token_and_tag(line: &str) -> Option<(&str, &str)> {
    let line = line.trim_end();
    let separator = if line.contains('\t') { '\t' } else { ' ' };
    let (before, tag) = line.rsplit_once(separator)?;
    let token = before.trim_start_matches(' ').split(separator).next()?;
    Some((token.trim(), tag.trim()))
}

enum Tag<'a> {
    Outside,
    Inside { label: &'a str, begins: bool, ends: bool },
}

impl<'a> Tag<'a> {
    fn parse(tag: &'a str) -> Option<Self> {
        if tag == "O" {
            return Some(Self::Outside);
        }
        let (prefix, label) = tag.split_once(['-', '_']).unwrap_or((tag, ""));
        let (begins, ends) = match prefix {
            "B" => (true, false),
            "I" => (false, false),
            "E" | "L" => (false, true),
            "S" | "U" => (true, true),
            _ => return None,
        };
        Some(Self::Inside { label: if label.is_empty() { UNTYPED } else { label }, begins, ends })
    }
}
