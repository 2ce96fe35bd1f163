//! Documents with classes, and those without any labels, through the corpus readers.

use std::path::Path;

use anyhow::{Result, anyhow, ensure};

use super::{TaskDocument, count_repeated_ids, id_of_place, labels};
use crate::columns::{Column, Key};
use crate::corpus::rows::RowDocuments;
use crate::corpus::{self, Document, Format, Options, TextUnit};
use crate::text::{self, is_blank};
use crate::{Counts, count, paths};

/// A task's recipe keys of the same names.
#[derive(Clone, Copy, Debug)]
pub struct Columns<'a> {
    /// The columns with text. Those that are not empty are joined by a line break.
    pub text: &'a [String],
    /// `None` takes the column `id` if there is one.
    pub id: Option<&'a str>,
    pub group: Option<&'a str>,
    /// `None` takes the column `label`, or else `labels`.
    pub label: Option<&'a str>,
    /// Whether a document has any number of labels, or exactly one.
    pub several_labels: bool,
    /// Where the recipe has these keys, such as `tasks.ade`. Errors name it.
    pub section: &'a str,
}

/// Reads a table with a column of labels, or all tables in a folder.
pub fn read_classified(
    path: &Path,
    columns: &Columns,
    counts: &mut Counts,
) -> Result<Vec<TaskDocument>> {
    let files = if paths::is_folder(path)? { paths::files_under(path)? } else { vec![path.into()] };
    let is_table = |file: &Path| Format::of(file).is_ok_and(Format::is_table);
    let (tables, others): (Vec<_>, Vec<_>) = files.into_iter().partition(|file| is_table(file));
    ensure!(
        !tables.is_empty(),
        "{}: no table. Name a .jsonl, .csv, .tsv (these also as .gz or .zst) or .parquet file, or \
         a folder of them.",
        path.display()
    );
    count(counts, "files of other kinds", others.len());
    let mut documents = Vec::new();
    for file in &tables {
        let before = documents.len();
        read_table(file, columns, &mut documents, counts)?;
        count(counts, "files without text", (documents.len() == before).into());
    }
    finish(path, documents, counts)
}

/// Reads a corpus file or folder. A `.txt` file is one document, as brat has it.
pub fn read_unlabelled(
    path: &Path,
    columns: &Columns,
    counts: &mut Counts,
) -> Result<Vec<TaskDocument>> {
    let mut documents = Vec::new();
    for file in &corpus::files(path, counts)? {
        if Format::of(file)? != Format::Text {
            corpus::read_for(columns.section, file, &columns.options(), counts, &mut |document| {
                documents.push(task_document(file, document));
                Ok(())
            })?;
            continue;
        }
        let text = text::read_exact(file)?;
        if is_blank(&text) {
            count(counts, "files without text", 1);
        } else {
            documents.push(TaskDocument { id: paths::stem(file), text, ..TaskDocument::default() });
        }
    }
    finish(path, documents, counts)
}

impl<'a> Columns<'a> {
    fn options(&self) -> Options<'a> {
        let Self { text, id, group, .. } = *self;
        Options { text, id, group, date: None, date_format: None, unit: TextUnit::File }
    }
}

fn read_table(
    file: &Path,
    columns: &Columns,
    documents: &mut Vec<TaskDocument>,
    counts: &mut Counts,
) -> Result<()> {
    let Some(mut rows) = open_table(file, columns, counts)? else { return Ok(()) };
    while let Some((document, cell)) = rows.next_with_extra(counts)? {
        let labels = if columns.several_labels {
            labels::several(cell, counts)
        } else {
            labels::one(cell, columns.section, counts)
        };
        let labels = labels.map_err(|error| anyhow!("{}: {error}", rows.place()))?;
        corpus::count_flaws(&document, &columns.options(), counts);
        documents.push(TaskDocument { labels, ..task_document(file, document) });
    }
    Ok(())
}

fn open_table<'a>(
    file: &'a Path,
    columns: &Columns<'a>,
    counts: &mut Counts,
) -> Result<Option<RowDocuments<'a>>> {
    let section = columns.section;
    let mut with_label = |name| {
        let key = Some(Key { section, name: "label" });
        let label = Column { key, takes_lists: true, ..Column::required(name) };
        RowDocuments::open(file, section, &columns.options(), Some(label), counts)
    };
    match columns.label {
        Some(name) => with_label(name),
        None => with_label("label").or_else(|error| with_label("labels").map_err(|_| error)),
    }
}

fn task_document(file: &Path, document: Document) -> TaskDocument {
    let Document { id, place, group, text, .. } = document;
    let id = id.unwrap_or_else(|| id_of_place(file, place.unwrap_or(1)));
    TaskDocument { id, group, text, ..TaskDocument::default() }
}

fn finish(
    path: &Path,
    documents: Vec<TaskDocument>,
    counts: &mut Counts,
) -> Result<Vec<TaskDocument>> {
    ensure!(
        !documents.is_empty(),
        "{}: no document has text. Check the path and the text columns in the recipe.",
        path.display()
    );
    count_repeated_ids(&documents, counts);
    Ok(documents)
}
