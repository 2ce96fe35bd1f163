//! Finds the files that matter in RF2 releases, zipped or not.

use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use foldhash::{HashMap, HashMapExt};
use zip::ZipArchive;
use zip::result::ZipError;

use crate::text::Lines;
use crate::{Counts, count, paths};

#[derive(Clone, Copy, PartialEq)]
pub enum Content {
    Concepts,
    Descriptions,
    Relationships,
    LanguageRefset,
    Associations,
}

/// From the most to the least useful. A release repeats its content in each.
const RELEASE_TYPES: [&str; 3] = ["snapshot", "full", "delta"];

pub struct ReleaseFile {
    /// For a zipped file, the zip's path and then the entry's.
    path: PathBuf,
    /// The zip, and the entry's index.
    zipped: Option<(PathBuf, usize)>,
    pub content: Content,
    /// An index into `RELEASE_TYPES`.
    release_type: usize,
}

/// The files of every release in `paths`: its Snapshot if it has one, else Full, else Delta.
pub fn find(paths: &[&Path], counts: &mut Counts) -> Result<Vec<ReleaseFile>> {
    let mut files = Vec::new();
    for &path in paths {
        let before = files.len();
        let inside = if path.is_dir() { paths::files_under(path)? } else { vec![path.to_owned()] };
        for file in inside {
            if paths::extension(&file) == "zip" {
                files.extend(in_zip(&file)?);
            } else {
                files.extend(ReleaseFile::recognise(file, None));
            }
        }
        ensure!(
            files.len() > before,
            "{}: no RF2 files such as sct2_Concept_Snapshot_*.txt. Unpack any zip inside a zip, \
             and name .obo and .tsv files one by one in ontology.paths.",
            path.display()
        );
    }
    let mut best_types = HashMap::new();
    for file in &files {
        let best = best_types.entry(file.release().to_owned()).or_insert(file.release_type);
        *best = file.release_type.min(*best);
    }
    let found = files.len();
    files.retain(|file| file.release_type == best_types[file.release()]);
    count(counts, "Full and Delta files not needed", found - files.len());
    Ok(files)
}

fn open_zip(zip: &Path) -> Result<ZipArchive<BufReader<File>>> {
    let bytes = File::open(zip).map_err(|error| paths::cannot_open(zip, &error))?;
    ZipArchive::new(BufReader::new(bytes)).map_err(|error| bad_zip(zip, &error))
}

fn bad_zip(zip: &Path, error: &ZipError) -> anyhow::Error {
    anyhow!("{}: {error}. Download it again, or unpack it and name the folder.", zip.display())
}

fn in_zip(zip: &Path) -> Result<Vec<ReleaseFile>> {
    let mut files = Vec::new();
    for (index, name) in open_zip(zip)?.file_names().enumerate() {
        // Some Windows tools write backslashes.
        let name = name.map_err(|error| bad_zip(zip, &error))?.replace('\\', "/");
        let path = zip.join(name.trim_start_matches('/'));
        files.extend(ReleaseFile::recognise(path, Some((zip.to_owned(), index))));
    }
    Ok(files)
}

impl ReleaseFile {
    /// Only the first three parts of a name are the same in every country and year.
    fn recognise(path: PathBuf, zipped: Option<(PathBuf, usize)>) -> Option<Self> {
        let name = path.file_name()?.to_str()?.to_lowercase();
        // The `x` marks a beta release.
        let mut parts = name.trim_start_matches('x').split('_');
        let (family, kind, subtype) = (parts.next()?, parts.next()?, parts.next()?);
        let content = match (family, kind) {
            ("sct2", "concept") => Content::Concepts,
            ("sct2", "description") => Content::Descriptions,
            ("sct2", "relationship") => Content::Relationships,
            ("der2", "crefset") if subtype.contains("language") => Content::LanguageRefset,
            ("der2", "crefset") if subtype.contains("association") => Content::Associations,
            _ => return None,
        };
        let release_type = RELEASE_TYPES.iter().position(|name| subtype.contains(name))?;
        let is_text = paths::format_extension(&path) == "txt";
        is_text.then_some(Self { path, zipped, content, release_type })
    }

    /// The folder that holds the release's `Snapshot`, `Full` and `Delta`, or else the file's own.
    fn release(&self) -> &Path {
        let own_type = RELEASE_TYPES[self.release_type];
        let mut folders = self.path.ancestors();
        let tree =
            folders.find(|f| f.file_name().is_some_and(|n| n.eq_ignore_ascii_case(own_type)));
        tree.unwrap_or(&self.path).parent().unwrap_or(&self.path)
    }

    /// Each call opens its own handle, so that the entries of a zip unpack in parallel.
    pub fn with_lines<T>(&self, read: impl FnOnce(Lines) -> Result<T>) -> Result<T> {
        let Some((zip, index)) = &self.zipped else { return read(Lines::open(&self.path)?) };
        let mut archive = open_zip(zip)?;
        let entry = archive.by_index(*index).map_err(|error| bad_zip(zip, &error))?;
        read(Lines::new(&self.path, entry))
    }
}
