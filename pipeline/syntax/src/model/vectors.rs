//! Static word vectors: a table with a row per word, or floret's table of hashed n-grams.

use std::fs::File;
use std::ops::RangeInclusive;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use foldhash::{HashMap, HashMapExt};
use memmap2::Mmap;
use serde::Deserialize;

use super::{blame, read};
use crate::strings::{StringId, four_hashes};

pub struct WordVectors {
    table: Table,
    index: Index,
}

enum Index {
    Words(HashMap<StringId, u32>),
    Floret(Floret),
}

#[derive(Deserialize)]
struct Floret {
    minn: u8,
    maxn: u8,
    hash_count: usize,
    hash_seed: u32,
    bow: String,
    eow: String,
}

impl WordVectors {
    /// Opens the vectors in a model's `vocab` folder, which must be `width` wide.
    pub fn open(vocab: &Path, width: usize) -> Result<Self> {
        let path = vocab.join("vectors");
        let table = blame(&path, Table::map(&path, width))?;
        let index = match read(&vocab.join("vectors.cfg"), floret_settings)? {
            Some(floret) => Index::Floret(floret),
            None => Index::Words(read(&vocab.join("key2row"), |b| word_rows(b, table.rows))?),
        };
        Ok(Self { table, index })
    }

    /// Writes a word's vector over `vector`, which holds zeros. An unknown word leaves them.
    pub fn look_up(&self, word: &str, id: StringId, vector: &mut [f32]) {
        let mut count = 0;
        let mut add_row = |row: usize| {
            vector.iter_mut().zip(self.table.row(row)).for_each(|(sum, value)| *sum += value);
            count += 1;
        };
        match &self.index {
            Index::Words(rows) => rows.get(&id).into_iter().for_each(|&row| add_row(row as usize)),
            Index::Floret(floret) => floret.for_each_gram(word, |gram| {
                for hash in &four_hashes(gram.as_bytes(), floret.hash_seed)[..floret.hash_count] {
                    add_row(*hash as usize % self.table.rows);
                }
            }),
        }
        if count > 1 {
            vector.iter_mut().for_each(|sum| *sum /= count as f32);
        }
    }
}

impl Floret {
    fn lengths(&self) -> RangeInclusive<usize> {
        self.minn.into()..=self.maxn.into()
    }

    fn for_each_gram(&self, word: &str, mut visit: impl FnMut(&str)) {
        let marked = [&self.bow, word, &self.eow].concat();
        visit(&marked);
        let boundaries = || marked.char_indices().map(|(byte, _)| byte).chain([marked.len()]);
        for length in self.lengths() {
            for (start, end) in boundaries().zip(boundaries().skip(length)) {
                visit(&marked[start..end]);
            }
        }
    }
}

fn floret_settings(json: &[u8]) -> Result<Option<Floret>> {
    /// The symbol number of `ORTH`, a word's exact text.
    const ORTH: u64 = 65;
    let settings: serde_json::Value = serde_json::from_slice(json)?;
    ensure!(
        settings.get("attr").is_none_or(|attribute| attribute == ORTH),
        "vectors that are not keyed by a word's exact text are not supported"
    );
    match settings["mode"].as_str() {
        None | Some("default") => Ok(None),
        Some("floret") => {
            let floret: Floret = serde_json::from_value(settings)?;
            ensure!((1..=4).contains(&floret.hash_count), "hash_count is not between 1 and 4");
            Ok(Some(floret))
        }
        Some(mode) => bail!("vector mode \"{mode}\" is not supported"),
    }
}

/// Streams the map, because half a million generic values would triple the time to load a model.
fn word_rows(mut bytes: &[u8], rows: usize) -> Result<HashMap<StringId, u32>> {
    let count = rmp::decode::read_map_len(&mut bytes)? as usize;
    ensure!(count <= bytes.len() / 2, "the file is cut short");
    let mut words = HashMap::with_capacity(count);
    for _ in 0..count {
        let id = StringId(rmp::decode::read_int(&mut bytes)?);
        let row: u32 = rmp::decode::read_int(&mut bytes)?;
        ensure!((row as usize) < rows, "row {row} lies outside the {rows} vectors");
        words.insert(id, row);
    }
    Ok(words)
}

/// A NumPy matrix. It is mapped, because the largest are 600 MB and a corpus needs a small part.
struct Table {
    file: Mmap,
    data_start: usize,
    rows: usize,
    width: usize,
}

impl Table {
    fn map(path: &Path, width: usize) -> Result<Self> {
        // SAFETY: the map is only read, and a model is not rewritten while it is in use.
        let file = unsafe { Mmap::map(&File::open(path)?)? };
        let Some(&[low, high, ..]) = file.strip_prefix(b"\x93NUMPY\x01\x00") else {
            bail!("not a NumPy file of version 1.0");
        };
        let data_start = 10 + usize::from(u16::from_le_bytes([low, high]));
        let (header, data) = file.split_at_checked(data_start).context("the file is cut short")?;
        let floats = bytemuck::try_cast_slice::<u8, f32>(data).unwrap_or_default().len();
        let rows = floats / width;
        let expected =
            format!("'descr': '<f4', 'fortran_order': False, 'shape': ({rows}, {width})");
        ensure!(
            rows > 0 && String::from_utf8_lossy(header).contains(&expected),
            "not a whole matrix of 32-bit floats with {width} columns"
        );
        Ok(Self { file, data_start, rows, width })
    }

    fn row(&self, row: usize) -> &[f32] {
        &bytemuck::cast_slice(&self.file[self.data_start..])[row * self.width..][..self.width]
    }
}
