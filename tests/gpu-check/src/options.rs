//! The command line, and the sizes that it chooses between.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Parser, ValueEnum};
use ontobert_encoder::{Compute, DeviceChoice, Precision};
use ontobert_test_support::training::Shape;

/// Checks the encoder on a GPU against the CPU, and times it beside transformers' Trainer.
/// A failed check sets the exit code; a missing peer or a low speed does not.
#[derive(Parser)]
#[command(name = "ontobert-gpu-check")]
pub struct Options {
    #[arg(long, value_enum, default_value = "cuda")]
    pub device: Device,
    #[arg(long, value_enum, default_value = "full")]
    pub size: Size,
    /// Run one part alone
    #[arg(long, value_enum)]
    pub only: Option<Part>,
    /// The peers to time, separated by commas
    #[arg(long, value_enum, value_delimiter = ',', num_args = 0..)]
    #[arg(default_value = "trainer,compiled")]
    pub peers: Vec<Peer>,
    /// The time after which a peer is given up
    #[arg(long, value_name = "SECONDS", default_value_t = 270)]
    pub peer_limit: u32,
    /// A Python with torch, transformers and accelerate
    #[arg(long, default_value = "python3")]
    pub python: PathBuf,
    /// The folder of the peers' scripts
    #[arg(long, value_name = "DIR", default_value = "tests/peers")]
    pub scripts: PathBuf,
    /// The card's dense bf16 peak, where it is not a known one
    #[arg(long, value_name = "TFLOP/S")]
    pub peak: Option<f64>,
    /// As the recipe's train.micro_batch_tokens, for the timings
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub micro_batch_tokens: usize,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Device {
    Cuda,
    Cpu,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Size {
    /// Times BERT-base
    Full,
    /// Takes seconds on a CPU, and its speeds mean nothing
    Small,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Part {
    Checks,
    Speed,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Peer {
    /// Trainer at its fastest stock settings
    Trainer,
    /// The same, with torch.compile
    Compiled,
    /// PyTorch as the paper's authors ran it
    Authors,
}

impl Options {
    pub fn compute(&self, precision: Precision) -> Result<Compute> {
        match self.device {
            Device::Cpu => Compute::new(DeviceChoice::Cpu, precision, 0),
            Device::Cuda => Compute::new(DeviceChoice::Cuda, precision, 0)
                .context("no GPU can be used, so nothing was checked"),
        }
    }
}

/// What a device's results are compared with.
pub fn reference() -> Result<Compute> {
    Compute::new(DeviceChoice::Cpu, Precision::F32, 0)
}

impl Size {
    /// Heads are as wide as BERT's, and the vocabulary fills more than one of the device's tiles.
    pub fn checked_shape(self) -> Shape {
        let (vocab_size, heads) = match self {
            Self::Full => (40_000, 4),
            Self::Small => (2500, 2),
        };
        Shape {
            vocab_size,
            hidden_size: 64 * heads,
            num_hidden_layers: 2,
            num_attention_heads: heads,
            intermediate_size: 128 * heads,
            ..Shape::BERT_BASE
        }
    }
}
