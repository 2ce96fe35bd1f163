//! The GPU's name, and its maker's figure for dense bf16 products.

use std::process::Command;

/// The end of a card's name, and its TFLOP/s. PCIe and NVL cards of the H100 and H200 are slower.
const PEAKS: [(&str, f64); 2] = [("H100 80GB HBM3", 989.0), ("H200", 989.0)];

/// `None` without nvidia-smi, or with cards of several kinds, of which CUDA may have taken any.
pub fn name() -> Option<String> {
    let query = ["--query-gpu=name", "--format=csv,noheader"];
    let output = Command::new("nvidia-smi").args(query).output().ok()?;
    let names = String::from_utf8(output.stdout).ok().filter(|_| output.status.success())?;
    let first = names.lines().next()?;
    names.lines().all(|name| name == first).then(|| first.trim().to_owned())
}

pub fn peak(name: &str) -> Option<f64> {
    PEAKS.iter().find(|(card, _)| name.ends_with(card)).map(|&(_, peak)| peak)
}
