//! Finds the models that a recipe names, and downloads those that are Hugging Face ids.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, anyhow, bail, ensure};
use hf_hub::api::sync::ApiBuilder;

use crate::recipe::Recipe;

const SAFETENSORS: &str = "model.safetensors";
const PICKLED_WEIGHTS: &str = "pytorch_model.bin";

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
                [SAFETENSORS, PICKLED_WEIGHTS].contains(&file)
                    || ends_with(&[".json", ".txt", ".model"])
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
    key: &'static str,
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
        self.download(&cached).map_err(|error| {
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

    fn download(&self, cached: &Path) -> Result<()> {
        let offline = env::var("HF_HUB_OFFLINE").unwrap_or_default().to_lowercase();
        ensure!(!["1", "on", "yes", "true"].contains(&&*offline), "HF_HUB_OFFLINE is set");
        fs::create_dir_all(cached.parent().unwrap_or(cached))?;
        // A link to a cleared Hugging Face cache.
        fs::remove_file(cached).ok();
        let outcome = match (self.download_from_hub(), self.name.strip_prefix("spacy/")) {
            (Ok(snapshot), _) => std::os::unix::fs::symlink(snapshot, cached).map_err(Into::into),
            (Err(error), Some(package)) => {
                download_from_conda(package, cached).map_err(|also| anyhow!("{error}; {also}"))
            }
            (Err(error), None) => Err(error),
        };
        // Another process may have fetched it meanwhile.
        if cached.is_dir() { Ok(()) } else { outcome }
    }

    fn download_from_hub(&self) -> Result<PathBuf> {
        // hf-hub's messages already hold their causes, which a chain would repeat.
        let flat = |error| anyhow!("{error}");
        let api = ApiBuilder::from_env().with_retries(2).build().map_err(flat)?;
        let repository = api.model(self.name.clone());
        let listing = repository.info().map_err(flat)?.siblings;
        let mut files: Vec<_> = listing.into_iter().map(|file| file.rfilename).collect();
        let has_safetensors = files.iter().any(|file| file == SAFETENSORS);
        files.retain(|file| self.kind.uses(file) && !(has_safetensors && file == PICKLED_WEIGHTS));
        eprintln!("fetching {}", self.name);
        let mut snapshot = None;
        for file in &files {
            let path = repository.get(file).map_err(flat)?;
            snapshot = path.ancestors().nth(file.split('/').count()).map(Path::to_owned);
        }
        Ok(std::path::absolute(snapshot.context("it holds no model files")?)?)
    }
}

/// conda-forge packages spaCy's models too, and many networks that block the hub allow it.
fn download_from_conda(package: &str, cached: &Path) -> Result<()> {
    let scratch = tempfile::tempdir_in(cache())?;
    let prefix = scratch.path().join("environment");
    for client in ["micromamba", "mamba", "conda"] {
        let mut command = Command::new(client);
        command.args(["create", "--yes", "--no-deps", "--override-channels", "-c", "conda-forge"]);
        command.args(["--copy", "--prefix"]).arg(&prefix).arg(format!("spacy-model-{package}"));
        let Ok(output) = command.output() else { continue };
        ensure!(output.status.success(), "{client} could not get it from conda-forge either");
        let mut files = walkdir::WalkDir::new(&prefix).into_iter().flatten();
        let config = files.find(|file| file.file_name() == "config.cfg");
        let folder = config.as_ref().and_then(|config| config.path().parent());
        return Ok(fs::rename(folder.context("conda-forge's package holds no model")?, cached)?);
    }
    bail!("there is no conda client to try conda-forge")
}

/// Where downloaded models lie, by id.
fn cache() -> PathBuf {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let user_cache = || env::home_dir().unwrap_or_default().join(".cache");
    let default = || variable("XDG_CACHE_HOME").unwrap_or_else(user_cache).join("ontobert");
    variable("ONTOBERT_CACHE").unwrap_or_else(default).join("models")
}
