//! What a file's name says, and which files a folder holds.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use walkdir::{DirEntry, WalkDir};

/// The last extension, in lower case.
pub fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// The extension that names the format: `csv` for `notes.CSV.gz`.
pub fn format_extension(path: &Path) -> String {
    match extension(path).as_str() {
        "gz" | "zst" => extension(&path.with_extension("")),
        other => other.to_owned(),
    }
}

/// The name without its extensions: `a.1` for `a.1.txt.gz`.
pub fn stem(path: &Path) -> String {
    let is_packed = extension(path) != format_extension(path);
    let unpacked = if is_packed { &path.with_extension("") } else { path };
    unpacked.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

pub fn cannot_open(path: &Path, error: &std::io::Error) -> anyhow::Error {
    anyhow!("{}: {error}. Check the path in the recipe.", path.display())
}

pub fn is_folder(path: &Path) -> Result<bool> {
    Ok(path.metadata().map_err(|error| cannot_open(path, &error))?.is_dir())
}

/// The files in a folder and its subfolders, sorted, without hidden ones.
pub fn files_under(folder: &Path) -> Result<Vec<PathBuf>> {
    let visible = |entry: &DirEntry| {
        entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
    };
    let walk = WalkDir::new(folder).follow_links(true).sort_by_file_name();
    let mut files = Vec::new();
    for entry in walk.into_iter().filter_entry(visible) {
        let entry = entry.map_err(|error| anyhow!("{error}. Repair or remove it."))?;
        if entry.file_type().is_file() {
            files.push(entry.into_path());
        }
    }
    Ok(files)
}
