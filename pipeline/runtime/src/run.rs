//! The output folder of a run, and where things lie in it.
//!
//! ```text
//! OUT/TABLE/*.parquet    OUT/jobs/STEP.json
//! OUT/start/    OUT/checkpoints/    OUT/kept/N/    OUT/model/
//! OUT/tasks/TASK/...     OUT/tasks/TASK/TRIAL/...    the same, for the jobs of a task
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
pub(crate) const START_FOLDER: &str = "start";
pub(crate) const KEPT_FOLDER: &str = "kept";
const TASK_FOLDER: &str = "tasks";
pub(crate) const CHECKPOINT_FOLDER: &str = "checkpoints";

/// For each model, and the name of each of its jobs, the model in whose folder the outputs lie.
pub(crate) type Layout = Vec<(String, BTreeMap<String, String>)>;

/// The content of each input job's outputs, by its name.
pub(crate) type Contents = BTreeMap<String, Fingerprint>;

/// Where a job's outputs lie.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Place {
    pub owner: String,
    pub step: Step,
    /// Empty, `TASK` or `TASK/TRIAL`.
    pub scope: String,
}

impl Place {
    /// The job's name among those of one model.
    pub fn name(&self) -> String {
        let step = self.step.name();
        if self.scope.is_empty() { step.to_owned() } else { format!("{step}/{}", self.scope) }
    }

    fn of_name(name: &str, owner: &str) -> Option<Self> {
        let (step, scope) = name.split_once('/').unwrap_or((name, ""));
        let step = Step::ALL.into_iter().find(|known| known.name() == step)?;
        Some(Self { owner: owner.to_owned(), step, scope: scope.to_owned() })
    }
}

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
        let places = Self::writing(&self.owners(model), model, table);
        let parts = places.iter().map(|place| self.own_parts(place, table));
        Ok(parts.collect::<Result<Vec<_>>>()?.concat())
    }

    /// Whether a model's table was made from inputs that have since been replaced.
    pub fn is_outdated(&self, model: &str, table: &TableInfo) -> bool {
        let owners = self.owners(model);
        let replaced = |(name, content): (&String, &Fingerprint)| {
            let place = Place::of_name(name, owners.get(name).map_or(model, String::as_str));
            let input = place.and_then(|place| self.record(&place));
            input.is_some_and(|input| input.content != *content)
        };
        let places = Self::writing(&owners, model, table);
        places.iter().filter_map(|place| self.record(place)).any(|r| r.inputs.iter().any(replaced))
    }

    pub(crate) fn owners(&self, model: &str) -> BTreeMap<String, String> {
        self.layout().into_iter().find(|(name, _)| name == model).unwrap_or_default().1
    }

    /// The jobs that write a table. Before a first plan the model is taken to share none.
    fn writing(owners: &BTreeMap<String, String>, model: &str, table: &TableInfo) -> Vec<Place> {
        let step = Step::writing(table);
        if owners.is_empty() {
            return Vec::from_iter(Place::of_name(step.name(), model));
        }
        let places = owners.iter().filter_map(|(name, owner)| Place::of_name(name, owner));
        places.filter(|place| place.step == step).collect()
    }

    pub(crate) fn own_parts(&self, place: &Place, table: &TableInfo) -> Result<Vec<Part>> {
        let folder = self.home(place).join(table.name);
        let parts = store::open_parts(&folder, table)?;
        if let Some(record) = self.record(place) {
            let names: Vec<_> = parts.iter().map(|part| part.key.file_name()).collect();
            ensure!(
                parts.is_empty() || record.outputs.get(table.name) == Some(&names),
                "{} has lost or gained parts since it was written. Run `make {}`.",
                folder.display(),
                place.step.stage()
            );
        }
        Ok(parts)
    }

    pub(crate) fn home(&self, Place { owner, scope, .. }: &Place) -> PathBuf {
        let mut home = self.root.clone();
        if owner != DEFAULT_MODEL {
            home.extend(["models", owner]);
        }
        if !scope.is_empty() {
            home.extend([TASK_FOLDER, scope]);
        }
        home
    }

    /// Where outputs grow until they are whole.
    pub(crate) fn staging(&self, place: &Place) -> PathBuf {
        self.home(place).join(".staging")
    }

    pub(crate) fn device_lock(&self) -> PathBuf {
        self.root.join(".staging/device.lock")
    }

    pub(crate) fn record_file(&self, place: &Place) -> PathBuf {
        self.home(place).join("jobs").join(format!("{}.json", place.step.name()))
    }

    pub(crate) fn record(&self, place: &Place) -> Option<Record> {
        store::read_json(&self.record_file(place))
    }

    /// The record of a job whose outputs are all there. Fails on a table that cannot be read.
    pub(crate) fn finished(&self, place: &Place) -> Result<Option<Record>> {
        let home = self.home(place);
        for table in place.step.tables() {
            store::open_parts(&home.join(table.name), table)?;
        }
        let whole = |(output, files): (&String, &Vec<String>)| {
            let present = store::file_names(&home.join(output));
            // Users may add files of their own to a model's folder.
            let is_model = place.step.folders().contains(&output.as_str());
            present == *files || is_model && files.iter().all(|file| present.contains(file))
        };
        let record = self.record(place).filter(|record| record.fingerprint.is_some());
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
        let folders = [MODEL_FOLDER, START_FOLDER, KEPT_FOLDER, CHECKPOINT_FOLDER, TASK_FOLDER];
        let mut outputs = TABLES.iter().map(|table| table.name).chain(folders);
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
