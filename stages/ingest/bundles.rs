//! Finds the corpus files, and bundles small ones so that a million notes are not a million parts.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use ontobert_formats::{Counts, corpus};
use ontobert_runtime::recipe::Recipe;
use xxhash_rust::xxh3::xxh3_64;

/// The mean number of files in a bundle. A folder with fewer is not bundled.
const BUNDLE_FILES: u64 = 256;
const SMALL_FILE_BYTES: u64 = 64 << 10;

pub struct SourceFile {
    /// As the recipe leads to it, so that it is the same from any working directory.
    pub name: String,
    pub path: PathBuf,
    pub bytes: u64,
}

pub fn name_of(recipe: &Recipe, written: &str, file: &Path) -> String {
    let below = file.strip_prefix(recipe.path(written)).unwrap_or(file);
    Path::new(written)
        .components()
        .chain(below.components())
        .collect::<PathBuf>()
        .display()
        .to_string()
}

/// Groups of files that are cut into parts together.
pub fn find(recipe: &Recipe, counts: &mut Counts) -> Result<Vec<Vec<SourceFile>>> {
    let (mut bundles, mut seen) = (Vec::new(), HashSet::new());
    for written in recipe.corpus.paths.iter() {
        let paths = corpus::files(&recipe.path(written), counts)?;
        let many = paths.len() as u64 > BUNDLE_FILES;
        let mut open = Vec::new();
        for path in paths {
            let unreadable = || format!("cannot read {}", path.display());
            if !seen.insert(path.canonicalize().with_context(unreadable)?) {
                *counts.entry("files named twice and read once").or_default() += 1;
                continue;
            }
            let bytes = path.metadata().with_context(unreadable)?.len();
            let file = SourceFile { name: name_of(recipe, written, &path), path, bytes };
            if !(many && bytes < SMALL_FILE_BYTES) {
                bundles.push(vec![file]);
                continue;
            }
            // Names decide where a bundle ends, so that a new file changes only its own bundle.
            let last = xxh3_64(file.name.as_bytes()).is_multiple_of(BUNDLE_FILES);
            open.push(file);
            if last {
                bundles.push(std::mem::take(&mut open));
            }
        }
        bundles.extend((!open.is_empty()).then_some(open));
    }
    Ok(bundles)
}
