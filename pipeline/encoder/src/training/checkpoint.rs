//! All that a run needs to go on: weights, AdamW's state and the log, in one safetensors file.
//! It holds no examples and no generator, because both follow from the step's number.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail};
use tch::Tensor;

use super::adamw::AdamW;
use super::step_log::StepLog;
use crate::compute::download;
use crate::json_file::unwritable;
use crate::model::Parameters;
use crate::weights::{WeightFile, write_safetensors};

const FILE: &str = "checkpoint.safetensors";
/// Raise the number whenever the contents, or the order of parameters in a buffer, change.
const FORMAT: &str = "ontobert-checkpoint-1";
const CURE: &str = "Delete it to train from the start.";

pub struct Checkpoint<'a> {
    folder: &'a Path,
    path: PathBuf,
    fingerprint: &'a str,
}

impl<'a> Checkpoint<'a> {
    pub fn new(folder: &'a Path, fingerprint: &'a str) -> Self {
        Self { folder, path: folder.join(FILE), fingerprint }
    }

    /// Replaces the previous checkpoint.
    pub fn save(&self, parameters: &Parameters, optimiser: &AdamW, log: &[StepLog]) -> Result<()> {
        fs::create_dir_all(self.folder).map_err(|error| unwritable(self.folder, error))?;
        let numbers: Vec<f64> = log.iter().flat_map(|row| row.to_numbers()).collect();
        let mut tensors = vec![("log".to_owned(), Tensor::from_slice(&numbers))];
        tensors.extend(buffers(parameters, optimiser));
        let metadata = [("format", FORMAT), ("fingerprint", self.fingerprint)];
        write_safetensors(&self.path, &tensors, &metadata)
    }

    /// Restores the weights and the optimiser, and returns the log so far. Without a checkpoint of
    /// this fingerprint from before `before_step` it changes nothing, and the log is empty.
    pub fn resume(
        &self,
        parameters: &Parameters,
        optimiser: &AdamW,
        before_step: u64,
    ) -> Result<Vec<StepLog>> {
        if !self.path.exists() {
            return Ok(Vec::new());
        }
        let path = self.path.display();
        let file = WeightFile::open_safetensors(&self.path)
            .map_err(|cause| anyhow!("{path}: {cause}. {CURE}"))?;
        let format = file.metadata("format").unwrap_or("none");
        if format != FORMAT {
            bail!("{path}: its format is {format}, and this version reads only {FORMAT}. {CURE}");
        }
        if file.metadata("fingerprint") != Some(self.fingerprint) {
            return Ok(Vec::new());
        }
        let misfit = |_| anyhow!("{path}: it does not fit this model. {CURE}");
        let numbers = download::<f64>(&file.read("log").map_err(misfit)?);
        let log = Vec::from_iter(numbers.as_chunks().0.iter().copied().map(StepLog::from_numbers));
        if log.last().is_some_and(|last| last.step >= before_step) {
            return Ok(Vec::new());
        }
        for (name, mut buffer) in buffers(parameters, optimiser) {
            file.read_into(&name, &mut buffer).map_err(misfit)?;
        }
        parameters.refresh(0..parameters.master.size()[0]);
        Ok(log)
    }
}

fn buffers(parameters: &Parameters, optimiser: &AdamW) -> [(String, Tensor); 3] {
    [("weights", &parameters.master), ("mean", &optimiser.mean), ("variance", &optimiser.variance)]
        .map(|(name, buffer)| (name.to_owned(), buffer.shallow_clone()))
}
