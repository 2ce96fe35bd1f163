//! Turns the rows of any table into documents, so that all table formats follow the same rules.

use std::path::Path;

use anyhow::{Result, anyhow, ensure};

use super::jsonl::JsonLines;
use super::parquet::ParquetRows;
use super::{Document, Documents, Format, Options, dates};
use crate::columns::{Column, Key};
use crate::delimited::{ShortRows, Table};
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
fn columns<'a>(section: &'a str, options: &Options<'a>) -> Result<Vec<Column<'a>>> {
    ensure!(!options.text.is_empty(), "{section}.text is empty. Name the columns that hold text.");
    let column =
        |name, key| Column { key: Some(Key { section, name: key }), ..Column::required(name) };
    let mut columns: Vec<_> = options.text.iter().map(|name| column(name, "text")).collect();
    let id = column(options.id.unwrap_or("id"), "id");
    columns.push(Column { required: options.id.is_some(), ..id });
    columns.extend(options.group.map(|name| column(name, "group")));
    columns.extend(options.date.map(|name| column(name, "date")));
    Ok(columns)
}

pub struct RowDocuments<'a> {
    file: &'a Path,
    rows: Box<dyn Rows + 'a>,
    options: Options<'a>,
    has_extra: bool,
    /// The number of the row that was read last.
    number: u64,
}

impl<'a> RowDocuments<'a> {
    /// Opens a table, with an `extra` column for the caller. `None` if it has not even a header.
    pub fn open(
        file: &'a Path,
        section: &'a str,
        options: &Options<'a>,
        extra: Option<Column<'a>>,
        counts: &mut Counts,
    ) -> Result<Option<Self>> {
        let has_extra = extra.is_some();
        let mut wanted = columns(section, options)?;
        wanted.extend(extra);
        let rows: Box<dyn Rows> = match Format::of(file)? {
            Format::JsonLines => Box::new(JsonLines::open(file, wanted)?),
            Format::Parquet => Box::new(ParquetRows::open(file, &wanted)?),
            _ => match Table::open(file, &wanted, ShortRows::Refuse, counts)? {
                Some(table) => Box::new(table),
                None => return Ok(None),
            },
        };
        Ok(Some(Self { file, rows, options: *options, has_extra, number: 0 }))
    }

    /// The row that was read last, as an error names it.
    pub fn place(&self) -> String {
        format!("{} {} {}", self.file.display(), self.rows.unit(), self.number)
    }

    /// The next document, and its cell in the extra column as it is written.
    pub fn next_with_extra(&mut self, counts: &mut Counts) -> Result<Option<(Document, String)>> {
        while let Some((number, mut cells)) = self.rows.next_row(counts)? {
            self.number = number;
            let extra = cells.pop_if(|_| self.has_extra).unwrap_or_default();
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
            let date = date.transpose().map_err(|error| anyhow!("{}: {error}", self.place()))?;
            let document = Document {
                id: id.map(|id| identifier(&id, counts)),
                place: Some(number),
                group: group.map(|group| identifier(&group, counts)),
                date,
                text: texts.join("\n"),
                conllu: None,
            };
            return Ok(Some((document, extra)));
        }
        Ok(None)
    }
}

impl Documents for RowDocuments<'_> {
    fn next(&mut self, counts: &mut Counts) -> Result<Option<Document>> {
        Ok(self.next_with_extra(counts)?.map(|(document, _)| document))
    }
}

/// The cell, unless it is empty or spells a missing value.
pub fn value(cell: String, counts: &mut Counts) -> Option<String> {
    let spells_null = NULLS.contains(&cell.trim());
    count(counts, "cells such as NULL read as empty", spells_null.into());
    (!spells_null && !is_blank(&cell)).then_some(cell)
}

/// pandas turns a column of integers with a gap into floats; patient `12.0` is still patient `12`.
pub fn whole_number(cell: &str) -> Option<&str> {
    cell.strip_suffix(".0").filter(|whole| whole.parse::<i128>().is_ok())
}

fn identifier(cell: &str, counts: &mut Counts) -> String {
    let cell = cell.trim();
    let whole = whole_number(cell);
    count(counts, "ids such as 12.0 read as 12", whole.is_some().into());
    whole.unwrap_or(cell).to_owned()
}
