//! Names of parts, and the ids that derive from them.
//!
//! An id is a series (a source file), a part's number in it, and a row's ordinal in that part. Its
//! 53 bits stay exact in tools that hold numbers as doubles.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Result, ensure};
use xxhash_rust::xxh3::xxh3_64;

const SERIES_BITS: u32 = 17;
const NUMBER_BITS: u32 = 16;
const ORDINAL_BITS: u32 = 20;

/// The parts that are cut from one source.
#[derive(Clone, Copy)]
pub struct Series(u64);

impl Series {
    /// A series for each name. It follows from the name, so that adding a file leaves the ids of
    /// the others as they are, but for a rare collision.
    pub fn assign<'a>(names: impl IntoIterator<Item = &'a str>) -> Result<Vec<Self>> {
        let mut taken = HashSet::new();
        let assign = |name: &str| {
            ensure!(taken.len() < 100_000, "the corpus has over 100,000 large files. Join some.");
            let mut slot = xxh3_64(name.as_bytes()) % (1 << SERIES_BITS);
            while !taken.insert(slot) {
                slot = (slot + 1) % (1 << SERIES_BITS);
            }
            Ok(Self(slot))
        };
        names.into_iter().map(assign).collect()
    }

    pub fn key(self, number: usize) -> Result<PartKey> {
        ensure!(
            number < 1 << NUMBER_BITS,
            "a file fills over 65,536 parts. Split it into several."
        );
        Ok(PartKey(self.0 << NUMBER_BITS | number as u64))
    }
}

/// Names a part. Tables that derive from `documents` keep its keys.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PartKey(pub u64);

impl PartKey {
    /// The id of the part's row with this ordinal.
    pub fn id(self, ordinal: usize) -> Result<u64> {
        ensure!(
            ordinal < 1 << ORDINAL_BITS,
            "a document has over a million sentences. Cut it up, for instance with corpus.unit."
        );
        Ok(self.0 << ORDINAL_BITS | ordinal as u64)
    }

    /// The part that an id belongs to.
    pub fn of_id(id: u64) -> Self {
        Self(id >> ORDINAL_BITS)
    }

    pub(crate) fn file_name(self) -> String {
        format!("{:09x}.parquet", self.0)
    }

    pub(super) fn of_file(path: &Path) -> Option<Self> {
        let hex = path.file_name()?.to_str()?.strip_suffix(".parquet")?;
        u64::from_str_radix(hex, 16).ok().map(Self)
    }
}
