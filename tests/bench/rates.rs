//! The machine's best rate on large matrix products, against which stages are held.

use anyhow::Result;

use crate::peer::run_peer;
use crate::process::Cores;

/// Operations a second, where a multiplication and an addition are two.
#[derive(Clone, Copy)]
pub struct Rates {
    pub f32: f64,
    pub bf16: f64,
    pub int8: f64,
}

impl Rates {
    pub const COLUMNS: &[&str] =
        &["Matrix products on", "f32 GFLOP/s", "bf16 GFLOP/s", "int8 GOP/s"];

    pub fn measure(cores: Cores) -> Result<Self> {
        let report = run_peer("matrix_rates.py", &[], cores)?;
        let rate = |kind| report.number(kind);
        Ok(Self { f32: rate("f32")?, bf16: rate("bf16")?, int8: rate("int8")? })
    }
}

/// `ideal_seconds` is what the work's products would take at the best rate.
pub fn share(ideal_seconds: f64, seconds: f64) -> String {
    format!("{:.0}% of the matrix rate", 100.0 * ideal_seconds / seconds)
}
