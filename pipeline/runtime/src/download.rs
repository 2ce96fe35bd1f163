//! Fetches a model into a folder, which appears whole or not at all.

use std::fs::{self, File};
use std::path::{Component, Path};
use std::process::Command;
use std::time::Duration;
use std::{env, io};

use anyhow::{Context, Result, anyhow, bail, ensure};
use hf_hub::api::sync::ApiBuilder;
use hf_hub::{Cache, Repo, RepoType};

use crate::log;
use crate::models::{ModelKind, PICKLED_WEIGHTS, SAFETENSORS};

const LONGEST_SILENCE: Duration = Duration::from_secs(300);

pub(crate) fn download(id: &str, kind: ModelKind, to: &Path) -> Result<()> {
    let offline = env::var("HF_HUB_OFFLINE").unwrap_or_default().to_lowercase();
    ensure!(!["1", "on", "yes", "true"].contains(&&*offline), "HF_HUB_OFFLINE is set");
    let owner = to.parent().context("the cache has no folder")?;
    fs::create_dir_all(owner)?;
    let scratch = tempfile::tempdir_in(owner)?;
    let fetched = scratch.path().join("model");
    log!("fetching {id}");
    match (from_hub(id, kind, &fetched), id.strip_prefix("spacy/")) {
        (Err(error), Some(package)) => {
            fs::remove_dir_all(&fetched).ok();
            from_conda(package, &fetched).map_err(|also| anyhow!("{error}; {also}"))?
        }
        (outcome, _) => outcome?,
    }
    // Another process may have fetched it meanwhile.
    fs::rename(fetched, to).or_else(|error| if to.is_dir() { Ok(()) } else { Err(error.into()) })
}

/// Files come by a plain request. hf-hub's own download first asks for one byte and needs that
/// answer's ETag, which caching proxies drop.
fn from_hub(id: &str, kind: ModelKind, to: &Path) -> Result<()> {
    // These crates' messages already hold their causes, which a chain would repeat.
    let flat = |error: &dyn std::fmt::Display| anyhow!("{error}");
    let api = ApiBuilder::from_env().build().map_err(|error| flat(&error))?;
    let listing = api.model(id.to_owned()).info().map_err(|error| flat(&error))?;
    let revision = api.repo(Repo::with_revision(id.to_owned(), RepoType::Model, listing.sha));
    let mut files: Vec<_> = listing.siblings.into_iter().map(|file| file.rfilename).collect();
    let has_safetensors = files.iter().any(|file| file == SAFETENSORS);
    files.retain(|file| kind.uses(file) && !(has_safetensors && file == PICKLED_WEIGHTS));
    ensure!(!files.is_empty(), "it holds no model files");

    let agent = ureq::builder().try_proxy_from_env(true).timeout_read(LONGEST_SILENCE).build();
    let token = env::var("HF_TOKEN").ok().or_else(|| Cache::from_env().token());
    for file in &files {
        let inside = Path::new(file).components().all(|part| matches!(part, Component::Normal(_)));
        ensure!(inside, "it lists a file outside its folder");
        let mut request = agent.get(&revision.url(file));
        if let Some(token) = &token {
            request = request.set("Authorization", &format!("Bearer {token}"));
        }
        let (response, path) = (request.call().map_err(|error| flat(&error))?, to.join(file));
        fs::create_dir_all(path.parent().unwrap_or(to))?;
        io::copy(&mut response.into_reader(), &mut File::create(path)?)?;
    }
    Ok(())
}

/// conda-forge packages spaCy's models too, and many networks that block the hub allow it.
fn from_conda(package: &str, to: &Path) -> Result<()> {
    let prefix = to.with_file_name("environment");
    for client in ["micromamba", "mamba", "conda"] {
        let mut command = Command::new(client);
        command.args(["create", "--yes", "--no-deps", "--override-channels", "-c", "conda-forge"]);
        command.args(["--copy", "--prefix"]).arg(&prefix).arg(format!("spacy-model-{package}"));
        let Ok(output) = command.output() else { continue };
        ensure!(output.status.success(), "{client} could not get it from conda-forge either");
        let mut files = walkdir::WalkDir::new(&prefix).into_iter().flatten();
        let config = files.find(|file| file.file_name() == "config.cfg");
        let folder = config.as_ref().and_then(|config| config.path().parent());
        return Ok(fs::rename(folder.context("conda-forge's package holds no model")?, to)?);
    }
    bail!("there is no conda client to try conda-forge")
}
