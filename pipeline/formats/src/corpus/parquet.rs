//! The rows of a Parquet file. Only the wanted columns are read.

use std::fmt::Display;
use std::fs::File;
use std::path::Path;

use anyhow::{Result, anyhow, ensure};
use arrow::array::{Array, ArrayRef, AsArray, LargeStringArray, RecordBatch};
use arrow::compute::{CastOptions, cast_with_options};
use arrow::datatypes::DataType;
use arrow::error::ArrowError;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder};
use serde_json::Value;

use super::rows::Rows;
use crate::columns::{self, Column};
use crate::{Counts, paths};

const BATCH_ROWS: usize = 256;

pub struct ParquetRows<'a> {
    file: &'a Path,
    batches: ParquetRecordBatchReader,
    /// The file's own name for each wanted column that it has.
    names: Vec<Option<String>>,
    batch: std::vec::IntoIter<Vec<String>>,
    rows_read: u64,
}

impl<'a> ParquetRows<'a> {
    pub fn open(file: &'a Path, wanted: &[Column]) -> Result<Self> {
        let bytes = File::open(file).map_err(|error| paths::cannot_open(file, &error))?;
        let builder =
            ParquetRecordBatchReaderBuilder::try_new(bytes).map_err(|e| unreadable(file, e))?;
        let fields = builder.schema().fields().clone();
        let names: Vec<_> = fields.iter().map(|field| field.name().clone()).collect();
        let positions = columns::positions(wanted, &names)
            .map_err(|error| anyhow!("{}: {error}", file.display()))?;
        let present = positions.iter().flatten().copied();
        for (column, at) in wanted.iter().zip(&positions) {
            let Some(field) = at.map(|index| &fields[index]) else { continue };
            let item = item_type(field.data_type()).filter(|_| column.takes_lists);
            ensure!(
                !item.unwrap_or(field.data_type()).is_nested(),
                "{}: column \"{}\" holds lists or records. Write it as strings.",
                file.display(),
                field.name()
            );
        }
        let projection = ProjectionMask::roots(builder.parquet_schema(), present);
        let batches = builder.with_projection(projection).with_batch_size(BATCH_ROWS).build();
        Ok(Self {
            file,
            batches: batches.map_err(|error| unreadable(file, error))?,
            names: positions.iter().map(|at| at.map(|index| names[index].clone())).collect(),
            batch: Vec::new().into_iter(),
            rows_read: 0,
        })
    }

    /// Every type is read as text, dates and timestamps in ISO form.
    fn cells(&self, batch: &RecordBatch) -> Result<Vec<Vec<String>>> {
        let mut columns = Vec::new();
        for name in &self.names {
            columns.push(match name.as_ref().and_then(|name| batch.column_by_name(name)) {
                Some(column) => as_text(column).map_err(|error| unreadable(self.file, error))?,
                None => LargeStringArray::new_null(batch.num_rows()),
            });
        }
        let cell = |column: &LargeStringArray, row| {
            if column.is_null(row) { String::new() } else { column.value(row).to_owned() }
        };
        let row = |row| columns.iter().map(|column| cell(column, row)).collect();
        Ok((0..batch.num_rows()).map(row).collect())
    }
}

/// What a list holds.
fn item_type(list: &DataType) -> Option<&DataType> {
    match list {
        DataType::List(item) | DataType::LargeList(item) | DataType::FixedSizeList(item, _) => {
            Some(item.data_type())
        }
        _ => None,
    }
}

/// A list becomes a JSON list of strings.
fn as_text(column: &dyn Array) -> Result<LargeStringArray, ArrowError> {
    // A "safe" cast would turn bytes that are not UTF-8 into nulls.
    let strict = CastOptions { safe: false, ..CastOptions::default() };
    if item_type(column.data_type()).is_none() {
        return Ok(cast_with_options(column, &DataType::LargeUtf8, &strict)?.as_string().clone());
    }
    let of_strings = DataType::new_large_list(DataType::LargeUtf8, true);
    let lists = cast_with_options(column, &of_strings, &strict)?;
    let json = |list: ArrayRef| Value::from_iter(list.as_string::<i64>()).to_string();
    Ok(lists.as_list::<i64>().iter().map(|list| list.map(json)).collect())
}

fn unreadable(file: &Path, error: impl Display) -> anyhow::Error {
    anyhow!("{}: {error}. Export it again, as Parquet with UTF-8 text.", file.display())
}

impl Rows for ParquetRows<'_> {
    fn next_row(&mut self, _: &mut Counts) -> Result<Option<(u64, Vec<String>)>> {
        loop {
            if let Some(cells) = self.batch.next() {
                self.rows_read += 1;
                return Ok(Some((self.rows_read, cells)));
            }
            let Some(batch) = self.batches.next() else { return Ok(None) };
            let batch = batch.map_err(|error| unreadable(self.file, error))?;
            self.batch = self.cells(&batch)?.into_iter();
        }
    }

    fn unit(&self) -> &'static str {
        "row"
    }
}
