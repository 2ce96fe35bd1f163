//! Turns the rows of any table into documents, so that all table formats follow the same rules.

use std::path::Path;

use anyhow::{Result, anyhow, ensure};

use super::{Document, Documents, Options, dates};
use crate::columns::Column;
use crate::delimited::Table;
use crate::text::is_blank;
use crate::{Counts, count};

/// How databases, R, pandas and Excel write a missing value.
const NULLS: [&str; 9] = ["NULL", "null", "\\N", "NA", "N/A", "#N/A", "NaN", "nan", "NaT"];

pub trait Rows {
    /// The next row's number, and its cell in each of [`columns`]: empty for a null.
    fn next_row(&mut self, counts: &mut Counts) -> Result<Option<(u64, Vec<String>)>>;

    /// What a row's number counts.
    fn unit(&self) -> &'static str {
        "line"
    }
}

impl Rows for Table<'_> {
    fn next_row(&mut self, counts: &mut Counts) -> Result<Option<(u64, Vec<String>)>> {
        Ok(self.next(counts)?.map(|(place, cells)| (place.line, cells)))
    }
}

/// The text columns, the id, and then the group and the date if the recipe names them.
pub fn columns<'a>(options: &Options<'a>) -> Result<Vec<Column<'a>>> {
    ensure!(!options.text.is_empty(), "corpus.text is empty. Name the columns that hold text.");
    let column = |name, key| Column { name, key: Some(key), required: true };
    let mut columns: Vec<_> = options.text.iter().map(|name| column(name, "corpus.text")).collect();
    let id = column(options.id.unwrap_or("id"), "corpus.id");
    columns.push(Column { required: options.id.is_some(), ..id });
    columns.extend(options.group.map(|name| column(name, "corpus.group")));
    columns.extend(options.date.map(|name| column(name, "corpus.date")));
    Ok(columns)
}

pub struct RowDocuments<'a> {
    pub file: &'a Path,
    pub rows: Box<dyn Rows + 'a>,
    pub options: Options<'a>,
}

impl Documents for RowDocuments<'_> {
    fn next(&mut self, counts: &mut Counts) -> Result<Option<Document>> {
        while let Some((number, cells)) = self.rows.next_row(counts)? {
            let mut cells = cells.into_iter().map(|cell| value(cell, counts));
            let texts: Vec<_> = cells.by_ref().take(self.options.text.len()).flatten().collect();
            if texts.is_empty() {
                count(counts, "rows without text", 1);
                continue;
            }
            let id = cells.next().flatten();
            let group = self.options.group.and_then(|_| cells.next().flatten());
            let date = self.options.date.and_then(|_| cells.next().flatten());
            let date = date.map(|date| dates::days(date.trim(), self.options.date_format));
            let date = date.transpose().map_err(|error| {
                anyhow!("{} {} {number}: {error}", self.file.display(), self.rows.unit())
            })?;
            return Ok(Some(Document {
                id: id.map(|id| identifier(&id, counts)),
                place: Some(number),
                group: group.map(|group| identifier(&group, counts)),
                date,
                text: texts.join("\n"),
                conllu: None,
            }));
        }
        Ok(None)
    }
}

fn value(cell: String, counts: &mut Counts) -> Option<String> {
    let spells_null = NULLS.contains(&cell.trim());
    count(counts, "cells such as NULL read as empty", spells_null.into());
    (!spells_null && !is_blank(&cell)).then_some(cell)
}

/// pandas turns a column of integers with a gap into floats; patient `12.0` is still patient `12`.
fn identifier(cell: &str, counts: &mut Counts) -> String {
    let cell = cell.trim();
    let whole = cell.strip_suffix(".0").filter(|whole| whole.parse::<u64>().is_ok());
    count(counts, "ids such as 12.0 read as 12", whole.is_some().into());
    whole.unwrap_or(cell).to_owned()
}
