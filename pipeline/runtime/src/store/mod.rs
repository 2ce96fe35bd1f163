//! Tables on disk: folders of Parquet parts that appear whole or not at all.

mod encode;
mod files;
mod flusher;
mod key;
mod part;
mod read;
mod writer;

use std::marker::PhantomData;
use std::path::Path;

use anyhow::{Context, Result};
use ontobert_schemas::{TableInfo, TableRow};

pub(crate) use files::{
    file_names, link_or_copy, lock, read_json, replace_folder, write_json, write_whole,
};
pub use key::{PartKey, Series};
pub use part::Part;
pub use read::Loaded;
pub(crate) use writer::Staged;
pub use writer::TableWriter;

use crate::Fingerprint;

/// A finished table whose rows are `T`.
pub struct Table<T> {
    parts: Vec<Part>,
    rows: PhantomData<T>,
}

impl<T: TableRow> Table<T> {
    pub(crate) fn new(parts: Vec<Part>) -> Self {
        Self { parts, rows: PhantomData }
    }

    /// In the order of their keys.
    pub fn parts(&self) -> &[Part] {
        &self.parts
    }

    /// The part that stems from the same documents as a part of another table.
    pub fn part(&self, key: PartKey) -> Result<&Part> {
        let (name, found) = (T::TABLE.name, self.parts.binary_search_by_key(&key, |part| part.key));
        found.ok().map(|index| &self.parts[index]).with_context(|| {
            format!(
                "the table {name} was made from other documents. Run `make` to bring it up to date."
            )
        })
    }

    /// Every row; for tables that do not grow with the corpus.
    pub fn read_all(&self) -> Result<Vec<T>> {
        let mut rows = Vec::new();
        for part in &self.parts {
            part.for_each_row(&mut Loaded::default(), |row| {
                rows.push(row);
                Ok(())
            })?;
        }
        Ok(rows)
    }

    pub fn rows(&self) -> u64 {
        self.parts.iter().map(|part| part.rows).sum()
    }

    pub fn content(&self) -> Fingerprint {
        content_of_parts(&self.parts)
    }
}

fn content_of_parts<'a>(parts: impl IntoIterator<Item = &'a Part>) -> Fingerprint {
    Fingerprint::of(&Vec::from_iter(parts.into_iter().map(|part| (part.key.0, &part.content))))
}

/// None where the folder does not exist.
pub(crate) fn open_parts(folder: &Path, table: &TableInfo) -> Result<Vec<Part>> {
    file_names(folder).iter().map(|name| Part::open(&folder.join(name), table)).collect()
}
