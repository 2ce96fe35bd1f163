//! The model folders that a job reads and writes.

use std::fs;
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::commit::link_tree;
use crate::job::locked;
use crate::run::{CHECKPOINT_FOLDER, KEPT_FOLDER, MODEL_FOLDER, START_FOLDER};
use crate::{Job, Step, Subject, store};

/// Beside the kept checkpoints: the fingerprint of the training that they are from.
const STAMP: &str = "fingerprint.txt";

impl Job<'_> {
    /// What pretraining starts from: the base, or the model that `vocab` made of it.
    pub fn starting_model(&self) -> Result<PathBuf> {
        match self.recipe.has_own_vocabulary() {
            true => Ok(self.run.home(&self.input_place(Step::Vocab)?).join(START_FOLDER)),
            false => self.recipe.base()?.folder(),
        }
    }

    pub fn folder_of(&self, subject: Subject) -> Result<PathBuf> {
        if let Some(model) = subject.reference(self.recipe)? {
            return model.folder();
        }
        let home = self.run.home(&self.input_place(Step::Train)?);
        Ok(match subject.checkpoint().filter(|&n| n < self.recipe.train.kept_checkpoints) {
            Some(number) => home.join(KEPT_FOLDER).join(number.to_string()),
            None => home.join(MODEL_FOLDER),
        })
    }

    /// An empty folder that becomes the job's model.
    pub fn model_output(&self) -> Result<PathBuf> {
        let name = if self.step() == Step::Vocab { START_FOLDER } else { MODEL_FOLDER };
        let folder = self.run.staging(&self.place).join(name);
        fs::remove_dir_all(&folder).ok();
        self.stage_folder(name, folder)
    }

    /// A folder for each kept checkpoint before the last. They outlast an interrupted call, as
    /// long as the next has the same fingerprint.
    pub fn kept_outputs(&self) -> Result<Vec<PathBuf>> {
        let (staging, prefix) = (self.run.staging(&self.place), format!("{KEPT_FOLDER}-"));
        let own = format!("{prefix}{}", self.fingerprint());
        for name in store::file_names(&staging) {
            if name.starts_with(&prefix) && (name != own || self.force) {
                fs::remove_dir_all(staging.join(name)).ok();
            }
        }
        let numbers = 1..self.recipe.train.kept_checkpoints;
        if numbers.is_empty() {
            return Ok(Vec::new());
        }
        let (folder, finished) = (staging.join(own), self.run.home(&self.place).join(KEPT_FOLDER));
        let fingerprint = self.fingerprint().as_str();
        let is_own = fs::read_to_string(finished.join(STAMP)).is_ok_and(|it| it == fingerprint);
        if is_own && !self.force && !folder.exists() {
            // As after `model` was moved away: training can then continue from its checkpoint.
            link_tree(&finished, &folder).ok();
        }
        let folder = self.stage_folder(KEPT_FOLDER, folder)?;
        store::write_whole(
            &folder.join(STAMP),
            |file| Ok(file.write_all(fingerprint.as_bytes())?),
        )?;
        Ok(numbers.map(|number| folder.join(number.to_string())).collect())
    }

    fn stage_folder(&self, name: &'static str, folder: PathBuf) -> Result<PathBuf> {
        fs::create_dir_all(&folder).with_context(|| format!("cannot make {}", folder.display()))?;
        locked(&self.folders).insert(name, folder.clone());
        Ok(folder)
    }

    /// The folder in which training keeps its state between calls.
    pub fn checkpoints(&self) -> PathBuf {
        let folder = self.run.home(&self.place).join(CHECKPOINT_FOLDER);
        if self.force {
            fs::remove_dir_all(&folder).ok();
        }
        folder
    }
}
