//! What the rows of one call share: its sizes, the generated release, the rates and the results.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use tempfile::TempDir;

use crate::generate::{self, Generator};
use crate::inputs::Corpus;
use crate::process::Cores;
use crate::rates::Rates;
use crate::scale;
use crate::table::{Comparison, Table, figure};

pub struct Bench {
    /// Multiplies the size of every input.
    size: f64,
    release: Option<TempDir>,
    rates: BTreeMap<Cores, Rates>,
    comparisons: Table,
    rate_table: Table,
    pub scale: Table,
}

impl Bench {
    pub fn new(size: f64) -> Self {
        Self {
            size,
            release: None,
            rates: BTreeMap::new(),
            comparisons: Table::new(Comparison::COLUMNS),
            rate_table: Table::new(Rates::COLUMNS),
            scale: Table::new(scale::COLUMNS),
        }
    }

    pub fn sized(&self, full: usize) -> usize {
        (full as f64 * self.size).ceil() as usize
    }

    pub fn generator(&self) -> Result<Generator> {
        Ok(Generator::new(Corpus::english()?.documents()?, self.sized(generate::CONCEPTS)))
    }

    /// The folder of the generated RF2 release.
    pub fn release(&mut self) -> Result<PathBuf> {
        let folder = match self.release.take() {
            Some(folder) => folder,
            None => {
                let folder = tempfile::tempdir()?;
                self.generator()?.write_rf2(folder.path())?;
                folder
            }
        };
        Ok(self.release.insert(folder).path().to_owned())
    }

    pub fn rates(&mut self, cores: Cores) -> Result<Rates> {
        if !self.rates.contains_key(&cores) {
            let rates = Rates::measure(cores)?;
            let [f32, bf16, int8] = [rates.f32, rates.bf16, rates.int8].map(|r| figure(r / 1e9));
            self.rate_table.add(&[cores.to_string(), f32, bf16, int8]);
            self.rates.insert(cores, rates);
        }
        Ok(self.rates[&cores])
    }

    pub fn report(&mut self, comparison: Comparison) {
        self.comparisons.add(&comparison.cells());
    }

    pub fn print(&self) {
        [&self.comparisons, &self.rate_table, &self.scale].into_iter().for_each(Table::print);
    }
}
