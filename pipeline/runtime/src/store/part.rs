//! One Parquet file of a table, and what its footer says.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use arrow::array::RecordBatch;
use ontobert_schemas::TableInfo;
use parquet::file::metadata::{KeyValue, ParquetMetaDataReader};

use super::files::Hidden;
use super::{PartKey, encode};
use crate::{Counts, Fingerprint};

const TABLE_KEY: &str = "ontobert.table";
const VERSION_KEY: &str = "ontobert.version";
const FINGERPRINT_KEY: &str = "ontobert.fingerprint";
const CONTENT_KEY: &str = "ontobert.content";
const COUNTS_KEY: &str = "ontobert.counts";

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

    pub(super) fn write(&self, table: &TableInfo, batch: &RecordBatch) -> Result<Hidden> {
        let footer = [
            (TABLE_KEY, table.name.to_owned()),
            (VERSION_KEY, table.version.to_string()),
            (FINGERPRINT_KEY, self.fingerprint.to_string()),
            (CONTENT_KEY, self.content.to_string()),
            (COUNTS_KEY, serde_json::to_string(&self.counts)?),
        ];
        let footer = footer.map(|(key, value)| KeyValue::new(key.to_owned(), value));
        Hidden::write(&self.path, |file| encode::write(file, batch, footer.into()))
    }
}

pub(super) fn damaged(path: &Path, cause: &anyhow::Error) -> anyhow::Error {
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
