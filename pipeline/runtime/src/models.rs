//! Finds the models that a recipe names, and downloads those that are Hugging Face ids.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};

use crate::download::download;
use crate::recipe::Recipe;

pub(crate) const SAFETENSORS: &str = "model.safetensors";
pub(crate) const PICKLED_WEIGHTS: &str = "pytorch_model.bin";

#[derive(Clone, Copy, Debug)]
pub enum ModelKind {
    Encoder,
    Spacy,
}

impl ModelKind {
    /// Whether a file, named from the model's folder, can affect what the model gives.
    pub(crate) fn uses(self, file: &str) -> bool {
        let ends_with = |endings: &[&str]| endings.iter().any(|ending| file.ends_with(ending));
        match (self, file.split_once('/')) {
            (Self::Spacy, _) => !ends_with(&[".whl", ".md", ".pyc", ".gitattributes"]),
            (Self::Encoder, Some((module, _))) => module.ends_with("_Pooling"),
            (Self::Encoder, None) => {
                [SAFETENSORS, PICKLED_WEIGHTS, "vocab.txt", "merges.txt"].contains(&file)
                    || ends_with(&[".json", ".model"])
            }
        }
    }
}

/// A folder or a Hugging Face id.
#[derive(Clone, Debug)]
pub struct Model {
    /// As the recipe writes it.
    pub name: String,
    pub(crate) kind: ModelKind,
    pub(crate) key: &'static str,
    as_folder: PathBuf,
}

impl Model {
    pub fn new(recipe: &Recipe, key: &'static str, name: &str, kind: ModelKind) -> Self {
        Self { name: name.to_owned(), kind, key, as_folder: recipe.path(name) }
    }

    /// The model's folder, if it is on this machine.
    pub(crate) fn local_folder(&self) -> Option<PathBuf> {
        let cached = self.is_id().then(|| cache().join(&self.name));
        [Some(self.as_folder.clone()), cached].into_iter().flatten().find(|folder| folder.is_dir())
    }

    /// The model's folder. An id is downloaded once.
    pub fn folder(&self) -> Result<PathBuf> {
        if let Some(folder) = self.local_folder() {
            return Ok(folder);
        }
        let Self { key, name, .. } = self;
        let missing = format!("{key}: there is no folder {}", self.as_folder.display());
        ensure!(
            self.is_id(),
            "{missing}. Name a model's folder, or a Hugging Face id (owner/name)."
        );
        let cached = cache().join(name);
        download(name, self.kind, &cached).map_err(|error| {
            anyhow!(
                "{missing}, and {name} could not be downloaded ({error:#}). Check the name; \
                 without a network, copy the model here and name its folder."
            )
        })?;
        Ok(cached)
    }

    /// Fails where an encoder's folder has no weights, as after an interrupted copy.
    pub fn check_weights(&self) -> Result<()> {
        let folder = self.folder()?;
        ensure!(
            [SAFETENSORS, PICKLED_WEIGHTS].iter().any(|file| folder.join(file).exists()),
            "{}: {} holds neither {SAFETENSORS} nor {PICKLED_WEIGHTS}. Copy the whole model there.",
            self.key,
            folder.display()
        );
        Ok(())
    }

    /// `models/sapbert` is a mistyped folder, not an id, where `models` exists.
    fn is_id(&self) -> bool {
        let word = |word: &str| {
            word.starts_with(|c: char| c.is_ascii_alphanumeric())
                && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        self.name.split_once('/').is_some_and(|(owner, name)| word(owner) && word(name))
            && !self.as_folder.parent().is_some_and(Path::is_dir)
    }
}

/// Where downloaded models lie, by id.
fn cache() -> PathBuf {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let user_cache = || env::home_dir().unwrap_or_default().join(".cache");
    let default = || variable("XDG_CACHE_HOME").unwrap_or_else(user_cache).join("ontobert");
    variable("ONTOBERT_CACHE").unwrap_or_else(default).join("models")
}
