//! Fingerprints of the files and models that a recipe names.
//!
//! They cover content, not dates, so that copying a run to another machine repeats no work. A file
//! is read again only when its size or times have changed.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;
use xxhash_rust::xxh3::Xxh3;

use crate::store::{read_json, write_json};
use crate::{Fingerprint, Model, Run};

pub(crate) enum Source {
    Files { key: String, written: String, path: PathBuf },
    Model(Model),
}

impl Source {
    pub fn written(&self) -> &str {
        match self {
            Self::Files { written, .. } => written,
            Self::Model(model) => &model.name,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Download {
    Allowed,
    Never,
}

#[derive(Clone, Serialize, Deserialize)]
struct Seen {
    size_and_times: [i64; 5],
    content: Fingerprint,
}

pub(crate) struct Sources {
    run: Run,
    seen: BTreeMap<String, Seen>,
    changed: bool,
}

impl Sources {
    pub fn new(run: &Run) -> Self {
        let seen = read_json(&run.file_hashes()).unwrap_or_default();
        Self { run: run.clone(), seen, changed: false }
    }

    pub fn fingerprint(&mut self, source: &Source, download: Download) -> Result<Fingerprint> {
        match source {
            Source::Files { key, path, .. } => {
                let shown = path.display();
                ensure!(
                    path.exists(),
                    "{key}: {shown} does not exist. Correct the path, which starts from the \
                     recipe's folder."
                );
                ensure!(
                    !self.run.lies_in(path),
                    "{key}: {shown} holds the output folder. Choose an OUT outside it."
                );
                self.run.check_outside_outputs(key, path)?;
                self.hash_tree(path, |_| true)
            }
            Source::Model(model) => {
                let folder = match download {
                    Download::Allowed => model.folder()?,
                    Download::Never => model.local_folder().context("the model is absent")?,
                };
                self.run.check_outside_outputs(model.key, &folder)?;
                self.hash_tree(&folder, |file| model.kind.uses(file))
            }
        }
    }

    pub fn save(&mut self) -> Result<()> {
        if std::mem::take(&mut self.changed) {
            write_json(&self.run.file_hashes(), &self.seen)?;
        }
        Ok(())
    }

    fn hash_tree(&mut self, root: &Path, wanted: impl Fn(&str) -> bool) -> Result<Fingerprint> {
        let visible = |entry: &walkdir::DirEntry| {
            entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
        };
        let mut files = Vec::new();
        let walk = WalkDir::new(root).follow_links(true).sort_by_file_name();
        for entry in walk.into_iter().filter_entry(visible) {
            let entry = entry.with_context(|| format!("cannot list {}", root.display()))?;
            let name = entry.path().strip_prefix(root)?.to_string_lossy().into_owned();
            if entry.file_type().is_file() && wanted(&name) {
                files.push((name, std::path::absolute(entry.path())?));
            }
        }
        let hash = |(_, path): &(_, PathBuf)| {
            self.hash_file(path).with_context(|| format!("cannot read {}", path.display()))
        };
        let hashes = files.par_iter().map(hash).collect::<Result<Vec<_>>>()?;
        let mut contents = Vec::new();
        for ((name, path), now) in files.into_iter().zip(hashes) {
            contents.push((name, now.content.clone()));
            let times = now.size_and_times;
            let before = self.seen.insert(path.to_string_lossy().into_owned(), now);
            self.changed |= before.is_none_or(|before| before.size_and_times != times);
        }
        Ok(Fingerprint::of(&contents))
    }

    fn hash_file(&self, path: &Path) -> Result<Seen> {
        let m = path.metadata()?;
        let size_and_times = [m.len() as i64, m.mtime(), m.mtime_nsec(), m.ctime(), m.ctime_nsec()];
        let known = self.seen.get(&*path.to_string_lossy());
        if let Some(seen) = known.filter(|seen| seen.size_and_times == size_and_times) {
            return Ok(seen.clone());
        }
        let (mut file, mut hasher, mut buffer) = (File::open(path)?, Xxh3::new(), [0; 1 << 16]);
        loop {
            match file.read(&mut buffer)? {
                0 => return Ok(Seen { size_and_times, content: Fingerprint::finish(&hasher) }),
                length => hasher.update(&buffer[..length]),
            }
        }
    }
}
