//! The finished trials of a task, for commands that have a run but not its recipe.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use ontobert_schemas::{Prediction, TableRow, TaskDocument};

use crate::run::{MODEL_FOLDER, Place};
use crate::{Run, Step, Subject, Table, Trial};

pub struct StoredTask<'a> {
    run: &'a Run,
    name: &'a str,
    /// The owner of each of a model's jobs.
    owners: BTreeMap<String, String>,
}

impl Run {
    pub fn task<'a>(&'a self, model: &str, name: &'a str) -> Result<StoredTask<'a>> {
        let owners = self.owners(model);
        ensure!(!owners.is_empty(), "this run has no model {model}. Check --out and --model.");
        Ok(StoredTask { run: self, name, owners })
    }
}

impl StoredTask<'_> {
    /// The finished model, or the base where nothing is pretrained.
    pub fn main_subject(&self) -> Subject {
        let prefix = format!("{}/{}/", Step::Finetune.name(), self.name);
        let trials = self.owners.keys().filter_map(|job| job.strip_prefix(&prefix));
        let subjects = trials.filter_map(|trial| trial.split('-').next()?.parse::<Subject>().ok());
        let trained = subjects.filter(|subject| subject.is_trained());
        trained.max_by_key(|subject| subject.checkpoint()).unwrap_or(Subject::Base)
    }

    pub fn documents(&self) -> Result<Table<TaskDocument>> {
        let place = self.place(Step::Task, self.name.to_owned())?;
        Ok(Table::new(self.run.own_parts(&place, &TaskDocument::TABLE)?))
    }

    pub fn predictions(&self, trial: Trial) -> Result<Table<Prediction>> {
        Ok(Table::new(self.run.own_parts(&self.place_of(trial)?, &Prediction::TABLE)?))
    }

    pub fn model(&self, trial: Trial) -> Result<PathBuf> {
        let folder = self.run.home(&self.place_of(trial)?).join(MODEL_FOLDER);
        ensure!(
            folder.is_dir(),
            "the model of {trial} was not kept. Set tasks.{}.export = true, and run `make finetune`.",
            self.name
        );
        Ok(folder)
    }

    fn place_of(&self, trial: Trial) -> Result<Place> {
        self.place(Step::Finetune, format!("{}/{trial}", self.name))
    }

    fn place(&self, step: Step, scope: String) -> Result<Place> {
        let mut place = Place { owner: String::new(), step, scope };
        let name = place.name();
        let unknown = || format!("the recipe has no job {name}. Check the options against it.");
        place.owner = self.owners.get(&name).with_context(unknown)?.clone();
        let is_done = self.run.finished(&place)?.is_some();
        ensure!(is_done, "{name} has not finished. Run `make finetune`.");
        Ok(place)
    }
}
