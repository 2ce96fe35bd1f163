//! The output folder of a run, and where things lie in it.
//!
//! ```text
//! OUT/TABLE/*.parquet    OUT/model/    OUT/checkpoints/    OUT/jobs/STEP.json
//! OUT/models/NAME/...    the same, for the jobs that a variant does not share
//! ```

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use ontobert_schemas::{TABLES, TableInfo};
use serde::{Deserialize, Serialize};

use crate::recipe::DEFAULT_MODEL;
use crate::store::{self, Part};
use crate::{Counts, Fingerprint, Step};

pub(crate) const MODEL_FOLDER: &str = "model";
pub(crate) const CHECKPOINT_FOLDER: &str = "checkpoints";

/// For each model, and each step, the model in whose folder the step's outputs lie.
pub(crate) type Layout = Vec<(String, BTreeMap<String, String>)>;

/// The content of each input job's outputs, by step.
pub(crate) type Contents = BTreeMap<String, Fingerprint>;

/// What a job leaves beside its outputs.
#[derive(Serialize, Deserialize)]
pub(crate) struct Record {
    /// `None` until all outputs are in place.
    pub fingerprint: Option<Fingerprint>,
    /// Of the rows that it wrote.
    pub content: Fingerprint,
    pub inputs: Contents,
    pub ontobert: String,
    pub seconds: f64,
    pub counts: Counts,
    /// The names of the files in each output folder.
    pub outputs: BTreeMap<String, Vec<String>>,
}

#[derive(Clone)]
pub struct Run {
    root: PathBuf,
}

impl Run {
    pub fn new(root: &Path) -> Self {
        Self { root: root.to_owned() }
    }

    /// The names of the run's models, its own first.
    pub fn models(&self) -> Vec<String> {
        let models: Vec<_> = self.layout().into_iter().map(|(name, _)| name).collect();
        if models.is_empty() { vec![DEFAULT_MODEL.to_owned()] } else { models }
    }

    /// The checked parts of the table that a model uses; none where it has not been made.
    pub fn parts(&self, model: &str, table: &TableInfo) -> Result<Vec<Part>> {
        self.own_parts(&self.owner(model, Step::writing(table).name()), table)
    }

    /// Whether a model's table was made from inputs that have since been replaced.
    pub fn is_outdated(&self, model: &str, table: &TableInfo) -> bool {
        let record = |step: &str| {
            let step = Step::ALL.into_iter().find(|known| known.name() == step)?;
            self.record(&self.owner(model, step.name()), step)
        };
        let replaced = |(step, content): (&String, &Fingerprint)| {
            record(step).is_some_and(|input| input.content != *content)
        };
        record(Step::writing(table).name()).is_some_and(|own| own.inputs.iter().any(replaced))
    }

    fn owner(&self, model: &str, step: &str) -> String {
        let owners = self.layout().into_iter().find(|(name, _)| name == model);
        owners.and_then(|(_, mut owners)| owners.remove(step)).unwrap_or_else(|| model.to_owned())
    }

    pub(crate) fn own_parts(&self, owner: &str, table: &TableInfo) -> Result<Vec<Part>> {
        let (step, folder) = (Step::writing(table), self.home(owner).join(table.name));
        let parts = store::open_parts(&folder, table)?;
        if let Some(record) = self.record(owner, step) {
            let names: Vec<_> = parts.iter().map(|part| part.key.file_name()).collect();
            ensure!(
                parts.is_empty() || record.outputs.get(table.name) == Some(&names),
                "{} has lost or gained parts since it was written. Run `make {}`.",
                folder.display(),
                step.stage()
            );
        }
        Ok(parts)
    }

    pub(crate) fn home(&self, owner: &str) -> PathBuf {
        if owner == DEFAULT_MODEL {
            self.root.clone()
        } else {
            self.root.join("models").join(owner)
        }
    }

    /// Where outputs grow until they are whole.
    pub(crate) fn staging(&self, owner: &str) -> PathBuf {
        self.home(owner).join(".staging")
    }

    pub(crate) fn record_file(&self, owner: &str, step: Step) -> PathBuf {
        self.home(owner).join("jobs").join(format!("{}.json", step.name()))
    }

    pub(crate) fn record(&self, owner: &str, step: Step) -> Option<Record> {
        store::read_json(&self.record_file(owner, step))
    }

    /// The record of a job whose outputs are all there. Fails on a table that cannot be read.
    pub(crate) fn finished(&self, owner: &str, step: Step) -> Result<Option<Record>> {
        let home = self.home(owner);
        for table in step.tables() {
            store::open_parts(&home.join(table.name), table)?;
        }
        let whole = |(output, files): (&String, &Vec<String>)| {
            let present = store::file_names(&home.join(output));
            // Users may add files of their own to a model's folder.
            present == *files || output == MODEL_FOLDER && files.iter().all(|f| present.contains(f))
        };
        let record = self.record(owner, step).filter(|record| record.fingerprint.is_some());
        Ok(record.filter(|record| record.outputs.iter().all(whole)))
    }

    pub(crate) fn plan_file(&self) -> PathBuf {
        self.root.join("plan.mk")
    }

    pub(crate) fn file_hashes(&self) -> PathBuf {
        self.root.join("jobs/file-hashes.json")
    }

    fn layout_file(&self) -> PathBuf {
        self.root.join("jobs/layout.json")
    }

    fn layout(&self) -> Layout {
        store::read_json(&self.layout_file()).unwrap_or_default()
    }

    pub(crate) fn save_layout(&self, layout: &Layout) -> Result<()> {
        store::write_json(&self.layout_file(), layout)
    }

    /// Changes one model's entry, and adds those of models that have none.
    pub(crate) fn amend_layout(&self, model: &str, layout: Layout) -> Result<()> {
        let mut stored = self.layout();
        for (name, owners) in layout {
            match stored.iter_mut().find(|(known, _)| *known == name) {
                Some(entry) if name == model => entry.1 = owners,
                Some(_) => {}
                None => stored.push((name, owners)),
            }
        }
        self.save_layout(&stored)
    }

    /// Refuses an input that a job would replace.
    pub(crate) fn check_outside_outputs(&self, key: &str, input: &Path) -> Result<()> {
        let (Ok(root), Ok(real)) = (self.root.canonicalize(), input.canonicalize()) else {
            return Ok(());
        };
        let Ok(below) = real.strip_prefix(root) else { return Ok(()) };
        let folder = below.iter().nth(if below.starts_with("models") { 2 } else { 0 });
        let mut outputs = TABLES.iter().map(|t| t.name).chain([MODEL_FOLDER, CHECKPOINT_FOLDER]);
        ensure!(
            !outputs.any(|output| folder.is_some_and(|folder| folder == output)),
            "{key}: {} lies where this run writes its results. Move it, or choose another OUT.",
            input.display()
        );
        Ok(())
    }

    pub(crate) fn lies_in(&self, folder: &Path) -> bool {
        let root = std::path::absolute(&self.root).unwrap_or_default();
        let existing = root.ancestors().find_map(|path| path.canonicalize().ok());
        existing.zip(folder.canonicalize().ok()).is_some_and(|(root, dir)| root.starts_with(dir))
    }
}
