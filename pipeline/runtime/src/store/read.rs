//! Reads a part's rows. The Parquet code is not generic, so it compiles once.

use std::fs::File;
use std::sync::Arc;

use anyhow::{Result, ensure};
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
        let batch = batches.next().transpose()?;
        ensure!(
            batch.as_ref().map_or(0, |it| it.num_rows() as u64) == self.rows,
            "rows are missing"
        );
        Ok(batch)
    }
}

#[cfg(test)]
mod tests {
    use ontobert_schemas::{Batch, Coded, IsA, TableRow, row};

    use super::super::{PartKey, Staged, TableWriter, open_parts};
    use super::*;
    use crate::{Counts, Fingerprint};

    row! {
        struct CodedEdge<'a> {
            child_id: Coded<'a>,
            parent_id: Coded<'a>,
        }
    }

    /// More rows than Parquet's usual row group. The children outgrow their dictionary.
    #[test]
    fn a_large_part_is_read_whole_and_a_code_keeps_its_text() {
        let edge = |n: usize| IsA { child_id: (n / 2).to_string(), parent_id: (n % 7).to_string() };
        let edges = Vec::from_iter((0..1_100_000).map(edge));
        let folder = tempfile::tempdir().unwrap();
        let staged = Arc::new(Staged::new(IsA::TABLE, folder.path().to_owned(), vec![]));
        let (batch, fingerprint) = (Batch::<IsA>::of(&edges).unwrap(), Fingerprint::of(&0));
        let writer = TableWriter::new(staged.clone());
        writer.write_batch(PartKey::default(), &fingerprint, &batch, &Counts::default()).unwrap();
        staged.finish().unwrap();

        let (parts, mut loaded) = (open_parts(folder.path(), &IsA::TABLE).unwrap(), Loaded(None));
        let read = parts[0].read_borrowed::<CodedEdge>(&mut loaded).unwrap();
        assert_eq!(read.len(), edges.len());
        let mut texts = std::collections::HashMap::new();
        for (CodedEdge { child_id, parent_id }, edge) in read.iter().zip(&edges) {
            assert_eq!([child_id.text, parent_id.text], [&edge.child_id, &edge.parent_id]);
            assert_eq!(*texts.entry(child_id.code).or_insert(child_id.text), child_id.text);
        }
    }
}
