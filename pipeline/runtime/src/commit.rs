//! Moves a job's outputs into place, and never over files that ontobert did not write.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::run::{MODEL_FOLDER, Record};
use crate::{Fingerprint, Job, Step, store};

impl Job<'_> {
    /// Before the work. Other files among a table's parts are refused when its parts are opened.
    pub(crate) fn check_model_folder(&self) -> Result<()> {
        let folder = self.run.home(&self.recipe.name).join(MODEL_FOLDER);
        ensure!(
            self.id.step != Step::Train
                || self.run.record(&self.recipe.name, Step::Train).is_some()
                || store::file_names(&folder).is_empty(),
            "{} was not written by this run. Move it, or choose another OUT.",
            folder.display()
        );
        Ok(())
    }

    pub(crate) fn commit(&self, seconds: f64) -> Result<Record> {
        let (mut folders, mut contents) = (BTreeMap::new(), BTreeMap::new());
        for staged in self.staged_tables() {
            contents.insert(staged.table.name, staged.finish()?);
            folders.insert(staged.table.name, staged.folder.clone());
        }
        if self.id.step == Step::Train {
            // Its log, with the losses and times, stands for the weights in the job's content.
            folders.insert(MODEL_FOLDER, self.staged_model());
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
        // After the listing above, which names only what ontobert wrote.
        if self.id.step == Step::Train {
            self.keep_added_files()?;
        }
        let record_file = self.run.record_file(&self.recipe.name, self.id.step);
        store::write_json(&record_file, &record)?;
        for (name, folder) in folders {
            store::replace_folder(&folder, &self.run.home(&self.recipe.name).join(name))?;
        }
        record.fingerprint = Some(self.fingerprint.clone());
        store::write_json(&record_file, &record)?;
        Ok(record)
    }

    /// What the user put beside the old model, such as a README or `.git`, is linked into the new
    /// one. Not moved: after a crash the staging folder is emptied.
    fn keep_added_files(&self) -> Result<()> {
        let record = self.run.record(&self.recipe.name, Step::Train);
        let written = record.and_then(|mut record| record.outputs.remove(MODEL_FOLDER));
        let written = written.unwrap_or_default();
        let old = self.run.home(&self.recipe.name).join(MODEL_FOLDER);
        for entry in fs::read_dir(old).into_iter().flatten().flatten() {
            let (name, new) = (entry.file_name(), self.staged_model().join(entry.file_name()));
            if !written.iter().any(|file| name == **file) && !new.exists() {
                let failed = || format!("cannot copy {}", entry.path().display());
                link_tree(&entry.path(), &new).with_context(failed)?;
            }
        }
        Ok(())
    }
}

fn link_tree(from: &Path, to: &Path) -> std::io::Result<()> {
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
