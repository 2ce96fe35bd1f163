//! Moves a job's outputs into place, and never over files that ontobert did not write.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::job::locked;
use crate::run::{Record, START_FOLDER};
use crate::{Fingerprint, Job, Step, store};

impl Job<'_> {
    /// Before the work. Other files among a table's parts are refused when its parts are opened.
    pub(crate) fn check_model_folders(&self) -> Result<()> {
        let has_run = self.run.record(&self.place).is_some();
        for name in self.id.step.folders() {
            let folder = self.run.home(&self.place).join(name);
            ensure!(
                has_run || store::file_names(&folder).is_empty(),
                "{} was not written by this run. Move it, or choose another OUT.",
                folder.display()
            );
        }
        Ok(())
    }

    pub(crate) fn commit(&self, seconds: f64) -> Result<Record> {
        let models = locked(&self.folders).clone();
        let (mut folders, mut contents) = (models.clone(), BTreeMap::new());
        for staged in self.staged_tables() {
            contents.insert(staged.table.name, staged.finish()?);
            folders.insert(staged.table.name, staged.folder.clone());
        }
        // A training's log, with its losses and times, stands for its weights. A starting model's
        // follow from its tokens, its base and its settings.
        if self.id.step == Step::Vocab {
            contents.insert(START_FOLDER, self.basis.clone());
        }
        let names =
            |(name, folder): (&&str, &PathBuf)| (name.to_string(), store::file_names(folder));
        let mut record = Record {
            fingerprint: None,
            content: Fingerprint::of(&contents),
            inputs: self.inputs.clone(),
            ontobert: env!("CARGO_PKG_VERSION").to_owned(),
            seconds,
            counts: self.counts(),
            outputs: folders.iter().map(names).collect(),
        };
        let home = self.run.home(&self.place);
        let mut earlier = self.run.record(&self.place).map(|r| r.outputs).unwrap_or_default();
        // After the listing above, which names only what ontobert wrote.
        for (&name, staged) in &models {
            keep_added_files(&home.join(name), &earlier.remove(name).unwrap_or_default(), staged)?;
        }
        let record_file = self.run.record_file(&self.place);
        store::write_json(&record_file, &record)?;
        for (name, folder) in folders {
            store::replace_folder(&folder, &home.join(name))?;
        }
        // A model that this call did not write again would pass for its result.
        for &name in self.id.step.folders() {
            remove_written(&home.join(name), &earlier.remove(name).unwrap_or_default());
        }
        record.fingerprint = Some(self.fingerprint.clone());
        store::write_json(&record_file, &record)?;
        Ok(record)
    }
}

/// What the user put beside the old model, such as a README or `.git`, is linked into the new one.
/// Not moved: after a crash the staging folder is emptied.
fn keep_added_files(old: &Path, written: &[String], staged: &Path) -> Result<()> {
    for entry in fs::read_dir(old).into_iter().flatten().flatten() {
        let (name, new) = (entry.file_name(), staged.join(entry.file_name()));
        if !written.iter().any(|file| name == **file) && !new.exists() {
            let failed = || format!("cannot copy {}", entry.path().display());
            link_tree(&entry.path(), &new).with_context(failed)?;
        }
    }
    Ok(())
}

/// The folder itself stays if the user has added to it.
fn remove_written(folder: &Path, written: &[String]) {
    for path in written.iter().map(|name| folder.join(name)) {
        fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path)).ok();
    }
    fs::remove_dir(folder).ok();
}

pub(crate) fn link_tree(from: &Path, to: &Path) -> std::io::Result<()> {
    if !from.symlink_metadata()?.is_dir() {
        return store::link_or_copy(from, to);
    }
    fs::create_dir(to)?;
    for entry in fs::read_dir(from)? {
        let name = entry?.file_name();
        link_tree(&from.join(&name), &to.join(&name))?;
    }
    fs::set_permissions(to, from.metadata()?.permissions())
}
