//! Builds a table in a staging folder, out of new parts and ones that are still good.

use std::collections::BTreeMap;
use std::fs;
use std::marker::PhantomData;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::Result;
use arrow::array::RecordBatch;
use ontobert_schemas::{Batch, TableInfo, TableRow};

use super::flusher::Flusher;
use super::part::content_of;
use super::{Part, PartKey, content_of_parts, link_or_copy};
use crate::{Counts, Fingerprint};

/// A table in the making. The job moves it into place when the stage has succeeded.
pub(crate) struct Staged {
    pub table: TableInfo,
    pub folder: PathBuf,
    /// Folders that may hold usable parts: the finished table, and an interrupted call's work.
    earlier: Vec<PathBuf>,
    parts: Mutex<BTreeMap<PartKey, Part>>,
    flusher: Flusher,
}

impl Staged {
    pub fn new(table: TableInfo, folder: PathBuf, earlier: Vec<PathBuf>) -> Self {
        Self { table, folder, earlier, parts: Mutex::default(), flusher: Flusher::default() }
    }

    fn parts(&self) -> MutexGuard<'_, BTreeMap<PartKey, Part>> {
        self.parts.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn write(&self, part: Part, batch: &RecordBatch) -> Result<()> {
        self.flusher.reveal(part.write(&self.table, batch)?)?;
        self.parts().insert(part.key, part);
        Ok(())
    }

    fn reuse(&self, key: PartKey, fingerprint: &Fingerprint) -> Option<Part> {
        let open = |folder: &PathBuf| Part::open(&folder.join(key.file_name()), &self.table).ok();
        let mut found = self.earlier.iter().filter_map(open);
        let mut part = found.find(|part| part.fingerprint == *fingerprint)?;
        let path = self.folder.join(key.file_name());
        if part.path != path {
            fs::create_dir_all(&self.folder).ok()?;
            fs::remove_file(&path).ok();
            link_or_copy(&part.path, &path).ok()?;
            part.path = path;
        }
        self.parts().insert(key, part.clone());
        Some(part)
    }

    /// Deletes what an interrupted call left that is no part of the table, and returns the
    /// fingerprint of its rows.
    pub fn finish(&self) -> Result<Fingerprint> {
        self.flusher.finish()?;
        let wanted: std::collections::HashSet<_> =
            self.parts().values().map(|part| part.path.clone()).collect();
        for entry in fs::read_dir(&self.folder)? {
            let path = entry?.path();
            if !wanted.contains(&path) {
                fs::remove_file(path)?;
            }
        }
        Ok(content_of_parts(self.parts().values()))
    }
}

/// Writes the parts of a table whose rows are `T`, from any thread.
pub struct TableWriter<T> {
    staged: Arc<Staged>,
    rows: PhantomData<T>,
}

impl<T: TableRow> TableWriter<T> {
    pub(crate) fn new(staged: Arc<Staged>) -> Self {
        Self { staged, rows: PhantomData }
    }

    /// Takes over the part that an earlier call made, if it has this fingerprint.
    pub fn reuse(&self, key: PartKey, fingerprint: &Fingerprint) -> Option<Part> {
        self.staged.reuse(key, fingerprint)
    }

    pub fn write(
        &self,
        key: PartKey,
        fingerprint: &Fingerprint,
        rows: &[T],
        counts: &Counts,
    ) -> Result<()> {
        self.write_batch(key, fingerprint, &Batch::of(rows)?, counts)
    }

    pub fn write_batch(
        &self,
        key: PartKey,
        fingerprint: &Fingerprint,
        batch: &Batch<T>,
        counts: &Counts,
    ) -> Result<()> {
        let batch = batch.columns();
        let part = Part {
            key,
            path: self.staged.folder.join(key.file_name()),
            rows: batch.num_rows() as u64,
            fingerprint: fingerprint.clone(),
            content: content_of(batch),
            counts: counts.clone(),
        };
        self.staged.write(part, batch)
    }
}
