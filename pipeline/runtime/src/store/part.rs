//! One Parquet file of a table. All Parquet code is here, and not generic, so it compiles once.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use arrow::array::RecordBatch;
use arrow::datatypes::DataType;
use ontobert_schemas::{Column, Row, TableInfo};
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use parquet::arrow::{ArrowWriter, ProjectionMask};
use parquet::basic::{Compression, ZstdLevel};
use parquet::file::metadata::{KeyValue, ParquetMetaDataReader};
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::schema::types::ColumnPath;

use super::{PartKey, write_whole};
use crate::{Counts, Fingerprint};

const TABLE_KEY: &str = "ontobert.table";
const VERSION_KEY: &str = "ontobert.version";
const FINGERPRINT_KEY: &str = "ontobert.fingerprint";
const CONTENT_KEY: &str = "ontobert.content";
const COUNTS_KEY: &str = "ontobert.counts";

const BATCH_ROWS: usize = 8192;

#[derive(Clone, Debug)]
pub struct Part {
    pub key: PartKey,
    pub path: PathBuf,
    pub rows: u64,
    /// Of what it was made from.
    pub(crate) fingerprint: Fingerprint,
    /// Of its rows.
    pub content: Fingerprint,
    /// What was counted while it was made.
    pub counts: Counts,
}

impl Part {
    /// Reads the footer, and checks that this is a known version of the table.
    pub(crate) fn open(path: &Path, table: &TableInfo) -> Result<Self> {
        let (shown, name) = (path.display(), table.name);
        let foreign = || {
            anyhow!("{shown} is not a part of ontobert's table {name}. Move it out of that folder.")
        };
        let key = PartKey::of_file(path).ok_or_else(foreign)?;
        let file = File::open(path).with_context(|| format!("cannot read {shown}"))?;
        let footer = ParquetMetaDataReader::new().parse_and_finish(&file);
        let footer = footer.map_err(|error| damaged(path, &error.into()))?;
        let entries = footer.file_metadata().key_value_metadata();
        let entry = |key| entries?.iter().find(|entry| entry.key == key)?.value.as_deref();
        if entry(TABLE_KEY) != Some(name) {
            return Err(foreign());
        }
        let version = entry(VERSION_KEY).ok_or_else(foreign)?;
        if version != table.version.to_string() {
            bail!(
                "{shown} is version {version} of the table {name}, and this ontobert reads version \
                 {}. Use the release that wrote it, or delete that folder to make the table again.",
                table.version
            );
        }
        Ok(Self {
            key,
            path: path.to_owned(),
            rows: footer.file_metadata().num_rows() as u64,
            fingerprint: Fingerprint::from_text(entry(FINGERPRINT_KEY).ok_or_else(foreign)?),
            content: Fingerprint::from_text(entry(CONTENT_KEY).ok_or_else(foreign)?),
            counts: serde_json::from_str(entry(COUNTS_KEY).ok_or_else(foreign)?)
                .map_err(|_| foreign())?,
        })
    }

    /// Reads the columns that `R` has.
    pub fn read<R: Row>(&self) -> Result<Vec<R>> {
        let mut rows = Vec::new();
        let mut add = |batch: &RecordBatch| R::from_batch(batch).map(|more| rows.extend(more));
        self.read_batches(&R::columns(), &mut add).map_err(|error| damaged(&self.path, &error))?;
        Ok(rows)
    }

    fn read_batches(
        &self,
        columns: &[Column],
        each: &mut dyn FnMut(&RecordBatch) -> Result<()>,
    ) -> Result<()> {
        let builder = ParquetRecordBatchReaderBuilder::try_new(File::open(&self.path)?)?;
        let roots = columns.iter().map(|column| builder.schema().index_of(column.name));
        let roots = roots.collect::<Result<Vec<_>, _>>()?;
        let mask = ProjectionMask::roots(builder.parquet_schema(), roots);
        for batch in builder.with_projection(mask).with_batch_size(BATCH_ROWS).build()? {
            each(&batch?)?;
        }
        Ok(())
    }

    pub(super) fn write(&self, table: &TableInfo, batch: &RecordBatch) -> Result<()> {
        let footer = [
            (TABLE_KEY, table.name.to_owned()),
            (VERSION_KEY, table.version.to_string()),
            (FINGERPRINT_KEY, self.fingerprint.to_string()),
            (CONTENT_KEY, self.content.to_string()),
            (COUNTS_KEY, serde_json::to_string(&self.counts)?),
        ];
        let footer = footer.map(|(key, value)| KeyValue::new(key.to_owned(), value));
        let mut properties = WriterProperties::builder()
            .set_compression(Compression::ZSTD(ZstdLevel::try_new(1)?))
            .set_statistics_enabled(EnabledStatistics::Chunk)
            .set_key_value_metadata(Some(footer.into()));
        for field in batch.schema().fields() {
            // Values that never repeat gain nothing from a dictionary.
            let name = field.name().clone();
            let path = match field.data_type() {
                DataType::Binary => vec![name],
                DataType::List(item) if item.data_type().is_floating() => {
                    vec![name, "list".into(), item.name().clone()]
                }
                _ => continue,
            };
            properties = properties.set_column_dictionary_enabled(ColumnPath::new(path), false);
        }
        write_whole(&self.path, |file| {
            let mut writer = ArrowWriter::try_new(file, batch.schema(), Some(properties.build()))?;
            writer.write(batch)?;
            writer.close()?;
            Ok(())
        })
    }
}

fn damaged(path: &Path, cause: &anyhow::Error) -> anyhow::Error {
    anyhow!("{} cannot be read ({cause}). Delete it, and run `make` again.", path.display())
}

/// The fingerprint of a batch that was built from rows, and so has no slices or spare bytes.
pub(super) fn content_of(batch: &RecordBatch) -> Fingerprint {
    let mut arrays: Vec<_> = batch.columns().iter().map(|column| column.to_data()).collect();
    let mut buffers = Vec::new();
    while let Some(array) = arrays.pop() {
        buffers.push(array.nulls().map(|nulls| nulls.buffer().clone()).unwrap_or_default());
        buffers.extend_from_slice(array.buffers());
        arrays.extend_from_slice(array.child_data());
    }
    Fingerprint::of_bytes(buffers.iter().map(|buffer| buffer.as_slice()))
}
