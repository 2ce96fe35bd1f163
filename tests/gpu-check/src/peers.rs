//! Runs a peer, which the machine's Python may be unable to.

use std::path::Path;
use std::process::Command;

use anyhow::{Result, bail};
use ontobert_test_support::training::{Steps, peer_arguments};

use crate::options::{Device, Options, Peer};

/// The exit code of `timeout` when the time is up.
const TIMED_OUT: i32 = 124;

impl Peer {
    pub fn name(self) -> &'static str {
        match self {
            Self::Trainer => "`Trainer`",
            Self::Compiled => "`Trainer` with `torch.compile`",
            Self::Authors => "PyTorch as the authors ran it",
        }
    }

    /// What it printed, or why it did not finish.
    pub fn run(
        self,
        options: &Options,
        model: &Path,
        workload: &Path,
        steps: Steps,
    ) -> Result<String> {
        let script = if self == Self::Authors { "train_authors.py" } else { "train_trainer.py" };
        let device = if options.device == Device::Cuda { "cuda" } else { "cpu" };
        let mut command = Command::new("timeout");
        command.args(["--kill-after=10", &options.peer_limit.to_string()]);
        command.arg(&options.python).arg(options.scripts.join(script));
        peer_arguments(&mut command, model, workload, device, steps);
        command.args((self == Self::Compiled).then_some("--compile")).env("HF_HUB_OFFLINE", "1");
        // With more cards in sight, Trainer would use them all.
        let visible = std::env::var("CUDA_VISIBLE_DEVICES").unwrap_or_else(|_| "0".to_owned());
        command.env("CUDA_VISIBLE_DEVICES", visible.split(',').next().unwrap_or_default());

        let output = command.output()?;
        if output.status.code() == Some(TIMED_OUT) {
            bail!("it took more than {} s. Raise --peer-limit.", options.peer_limit);
        }
        if !output.status.success() {
            let errors = String::from_utf8_lossy(&output.stderr);
            eprint!("{errors}");
            bail!("{}, after the messages above", output.status);
        }
        Ok(String::from_utf8(output.stdout)?)
    }
}
