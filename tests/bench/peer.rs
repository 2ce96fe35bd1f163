//! Runs the scripts in `tests/peers`, each of which ends with a line of JSON.

use std::ffi::OsStr;
use std::process::Command;

use anyhow::{Context, Result};
use ontobert_test_support::python;
use serde_json::Value;

use crate::process::{Cores, Cost, measure};

pub struct Report {
    figures: Value,
    peak_bytes: u64,
}

impl Report {
    pub fn of(command: &mut Command, cores: Cores) -> Result<Self> {
        let (Cost { peak_bytes, .. }, printed) = measure(command, cores)?;
        let figures = serde_json::from_str(printed.lines().last().unwrap_or_default())
            .with_context(|| format!("{command:?} reported no figures"))?;
        Ok(Self { figures, peak_bytes })
    }

    /// With the script's own `seconds`, which leave out Python's start and the imports.
    pub fn cost(&self) -> Result<Cost> {
        Ok(Cost { seconds: self.number("seconds")?, peak_bytes: self.peak_bytes })
    }

    pub fn number(&self, name: &str) -> Result<f64> {
        self.figures[name].as_f64().with_context(|| format!("the script reported no {name}"))
    }
}

/// A command for `tests/peers/<script>`, which sees no GPU and needs no network.
pub fn peer(script: &str, arguments: &[&dyn AsRef<OsStr>]) -> Command {
    let mut command = python(&format!("peers/{script}"));
    command.args(arguments).env("CUDA_VISIBLE_DEVICES", "").env("HF_HUB_OFFLINE", "1");
    command
}

pub fn run_peer(script: &str, arguments: &[&dyn AsRef<OsStr>], cores: Cores) -> Result<Report> {
    Report::of(&mut peer(script, arguments), cores)
}
