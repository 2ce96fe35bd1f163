//! Reads a part's rows. The Parquet code is not generic, so it compiles once.

use std::fs::File;
use std::sync::Arc;

use anyhow::Result;
use arrow::array::RecordBatch;
use arrow::datatypes::{FieldRef, Schema};
use ontobert_schemas::{Column, OwnedRow, Row};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder,
};

use super::Part;
use super::part::damaged;

/// Holds the columns that rows borrow from.
#[derive(Default)]
pub struct Loaded(Option<RecordBatch>);

impl Part {
    /// Reads the columns that `R` has.
    pub fn read<R: OwnedRow>(&self) -> Result<Vec<R>> {
        self.read_borrowed(&mut Loaded::default())
    }

    /// The same, for rows that borrow their text.
    pub fn read_borrowed<'a, R: Row<'a>>(&self, loaded: &'a mut Loaded) -> Result<Vec<R>> {
        let mut rows = Vec::new();
        self.for_each_row(loaded, |row| {
            rows.push(row);
            Ok(())
        })?;
        Ok(rows)
    }

    /// The same, a row at a time.
    pub fn for_each_row<'a, R: Row<'a>>(
        &self,
        loaded: &'a mut Loaded,
        mut each: impl FnMut(R) -> Result<()>,
    ) -> Result<()> {
        let damaged = |error| damaged(&self.path, &error);
        loaded.0 = self.read_columns(&R::columns()).map_err(damaged)?;
        let Some(batch) = &loaded.0 else { return Ok(()) };
        R::from_batch(batch).map_err(damaged)?.try_for_each(|row| each(row.map_err(damaged)?))
    }

    /// In one batch, as they were written; `None` if the part has no rows.
    fn read_columns(&self, columns: &[Column]) -> Result<Option<RecordBatch>> {
        let file = File::open(&self.path)?;
        let stored = ArrowReaderMetadata::load(&file, ArrowReaderOptions::new())?;
        let roots = columns.iter().map(|column| stored.schema().index_of(column.name));
        let roots = roots.collect::<Result<Vec<_>, _>>()?;
        let mask = ProjectionMask::roots(stored.parquet_schema(), roots);

        let as_read = |field: &FieldRef| {
            let is_it = |c: &&Column| c.name == field.name() && c.data_type == *field.data_type();
            let read_type = columns.iter().find(is_it).map_or(field.data_type(), |c| &c.read_type);
            field.as_ref().clone().with_data_type(read_type.clone())
        };
        let schema = Schema::new(Vec::from_iter(stored.schema().fields().iter().map(as_read)));
        let options = ArrowReaderOptions::new().with_schema(Arc::new(schema));
        let metadata = ArrowReaderMetadata::try_new(stored.metadata().clone(), options)?;

        let reader = ParquetRecordBatchReaderBuilder::new_with_metadata(file, metadata);
        let mut batches = reader.with_projection(mask).with_batch_size(usize::MAX).build()?;
        Ok(batches.next().transpose()?)
    }
}
