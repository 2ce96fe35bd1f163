//! Calls a peer of `train`, and compares its report with the encoder's log.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use super::PAPER;

/// The standard deviation of the MLM loss between masked tokens, in real text.
const TOKEN_DEVIATION: f64 = 3.0;
/// How many standard errors two MLM losses may lie apart.
const STANDARD_ERRORS: f64 = 3.0;
/// What it may change in the MLM loss that the first updates come from other sentences.
const DRIFT: f64 = 0.1;
/// The contrastive loss of a step varies with the number of concepts among its spans.
const CONTRASTIVE_TOLERANCE: f64 = 0.4;

/// A row of the encoder's log.
#[derive(Clone, Copy)]
pub struct LoggedStep {
    pub step: u64,
    pub mlm_loss: Option<f64>,
    pub contrastive_loss: Option<f64>,
    pub tokens: u64,
    pub seconds: f64,
}

#[derive(Clone, Copy)]
pub struct Steps {
    pub warm_up: u64,
    pub timed: u64,
}

impl Steps {
    pub fn total(self) -> u64 {
        self.warm_up + self.timed
    }

    /// The real tokens a second of the timed steps in a log.
    pub fn rate(self, log: &[LoggedStep]) -> f64 {
        let timed = || log.iter().filter(|row| row.step > self.warm_up);
        timed().map(|row| row.tokens as f64).sum::<f64>()
            / timed().map(|row| row.seconds).sum::<f64>()
    }
}

/// Completes the command that runs a peer's script. `device` is `cpu` or `cuda`.
pub fn peer_arguments(
    command: &mut Command,
    model: &Path,
    workload: &Path,
    device: &str,
    steps: Steps,
) {
    command.args([model, workload]).args(["--device", device]);
    command.args(["--warm-up", &steps.warm_up.to_string(), "--steps", &steps.timed.to_string()]);
    // The encoder keeps the memory that it frees. These spare the peer the same page faults.
    command.env("THP_MEM_ALLOC_ENABLE", "1");
    command.env("MALLOC_MMAP_THRESHOLD_", (32 << 20).to_string());
    command.env("MALLOC_TRIM_THRESHOLD_", i64::MAX.to_string());
    // A program with the encoder in it sets these for itself.
    command.env_remove("ONEDNN_PRIMITIVE_CACHE_CAPACITY").env_remove("LRU_CACHE_CAPACITY");
    command.env_remove("TORCH_CUDNN_SDPA_DEPRIORITIZED");
}

/// See `report` in `train_common.py`.
#[derive(Debug, Deserialize)]
pub struct PeerReport {
    tokens: f64,
    seconds: f64,
    mlm_losses: Vec<(f64, f64)>,
    contrastive_losses: Vec<f64>,
}

impl PeerReport {
    pub fn parse(printed: &str) -> Result<Self> {
        serde_json::from_str(printed.lines().last().unwrap_or_default())
            .context("the peer reported no figures, or a loss that is not finite")
    }

    /// Real tokens a second.
    pub fn rate(&self) -> f64 {
        self.tokens / self.seconds
    }

    /// Fails unless the first steps have the same losses, within the noise of other masks and
    /// sentences. Returns both sides' losses, in words.
    pub fn compare_losses(&self, log: &[LoggedStep]) -> Result<String> {
        let first = || log.iter().filter(|row| row.step > 0).take(self.mlm_losses.len());
        let (own, own_tokens) = mean(first().filter_map(|r| Some((r.mlm_loss?, r.tokens as f64))));
        let (peer, peer_tokens) = mean(self.mlm_losses.iter().copied());
        let error =
            TOKEN_DEVIATION * ((1.0 / own_tokens + 1.0 / peer_tokens) / PAPER.mask_rate).sqrt();
        let mut compared = vec![("MLM", own, peer, STANDARD_ERRORS * error + DRIFT)];
        if !self.contrastive_losses.is_empty() {
            let (own, _) = mean(first().filter_map(|row| Some((row.contrastive_loss?, 1.0))));
            let (peer, _) = mean(self.contrastive_losses.iter().map(|&loss| (loss, 1.0)));
            compared.push(("contrastive", own, peer, CONTRASTIVE_TOLERANCE));
        }
        let verdict = |(name, own, peer, allowed): (&str, f64, f64, f64)| {
            let figures = format!("{name} loss {own:.2} and {peer:.2} (±{allowed:.2})");
            ensure!((own - peer).abs() <= allowed, "the encoder and its peer differ: {figures}");
            Ok(figures)
        };
        Ok(compared.into_iter().map(verdict).collect::<Result<Vec<_>>>()?.join(", "))
    }
}

/// The mean of weighted values, and their whole weight.
fn mean(values: impl Iterator<Item = (f64, f64)>) -> (f64, f64) {
    let (sum, weight) = values.fold((0.0, 0.0), |(sum, all), (x, w)| (sum + x * w, all + w));
    (sum / weight, weight)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn losses_agree_only_within_noise() {
        let printed = r#"{"tokens": 1, "seconds": 1, "mlm_losses": [[2.5, 4000], [2.3, 4000]],
            "contrastive_losses": [2.0, 2.0]}"#;
        let peer = PeerReport::parse(&printed.replace('\n', "")).unwrap();
        let agrees = |mlm_loss, contrastive_loss| {
            let row =
                LoggedStep { mlm_loss, contrastive_loss, tokens: 4000, step: 0, seconds: 1.0 };
            peer.compare_losses(&[1, 2].map(|step| LoggedStep { step, ..row })).is_ok()
        };
        assert!(agrees(Some(2.6), Some(2.1)));
        assert!(!agrees(Some(3.0), Some(2.1)));
        assert!(!agrees(Some(2.6), Some(2.5)));
        assert!(!agrees(None, Some(2.1)));
    }
}
