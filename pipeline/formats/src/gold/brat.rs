//! brat's standoff format: a `.txt` file, and an `.ann` file that points into it.

use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail};
use foldhash::{HashMap, HashMapExt};

use super::GoldDocument;
use super::offsets::{OffsetCheck, Stated};
use crate::text::{self, Lines, Place, is_blank};
use crate::{Counts, count, paths};

pub fn read(
    folder: &Path,
    check: &mut OffsetCheck,
    counts: &mut Counts,
) -> Result<Vec<GoldDocument>> {
    let files = paths::files_under(folder)?;
    let with_extension = |wanted| files.iter().filter(move |file| paths::extension(file) == wanted);
    let mut documents = Vec::new();
    for annotations in with_extension("ann") {
        let file = text_file(annotations)?;
        let text = text::read_exact(&file)?;
        let mentions = check.verify(&text, stated_mentions(annotations, counts)?, counts)?;
        let id = paths::stem(&file);
        documents.push(GoldDocument { id, file, text, mentions });
    }
    let unannotated = with_extension("txt").count().saturating_sub(documents.len());
    count(counts, "texts without an .ann file", unannotated);
    documents.retain(|document| {
        count(counts, "gold documents without text", is_blank(&document.text).into());
        !is_blank(&document.text)
    });
    Ok(documents)
}

/// Beside the annotations or, as in MultiClinNER, in the folder `txt` beside theirs.
fn text_file(annotations: &Path) -> Result<PathBuf> {
    let folder = annotations.parent().unwrap_or(Path::new(""));
    let sibling = folder.with_file_name("txt").join(annotations.file_name().unwrap_or_default());
    let stems = [annotations, &sibling];
    let mut candidates =
        stems.iter().flat_map(|stem| ["txt", "TXT"].map(|e| stem.with_extension(e)));
    candidates.find(|file| file.is_file()).ok_or_else(|| {
        anyhow!(
            "{}: its text is missing. Put the .txt file of the same name beside it, or in ../txt.",
            annotations.display()
        )
    })
}

fn stated_mentions<'a>(file: &'a Path, counts: &mut Counts) -> Result<Vec<Stated<'a>>> {
    let mut lines = Lines::open(file)?;
    let mut mentions = Vec::new();
    let mut index_of_id = HashMap::new();
    // A reference may come before its mention.
    let mut references = Vec::new();
    while let Some((place, line)) = lines.next_filled()? {
        let (id, rest) = line.trim_start().split_once('\t').unwrap_or_default();
        match id.chars().next() {
            Some('T') => {
                index_of_id.insert(id.trim().to_owned(), mentions.len());
                mentions.push(mention(place, rest).ok_or_else(|| malformed(place))?);
            }
            Some('N') => references.push(reference(rest).ok_or_else(|| malformed(place))?),
            Some('R' | 'E' | 'A' | 'M' | '*' | '#') => {
                count(counts, "relations, attributes and notes", 1);
            }
            _ => bail!(malformed(place)),
        }
    }
    for (target, concept_id) in references {
        match index_of_id.get(&target) {
            Some(&index) => mentions[index].concept_ids.push(concept_id),
            None => count(counts, "references to no mention", 1),
        }
    }
    Ok(mentions)
}

/// `DISEASE 0 4;13 16<TAB>pain arm`
fn mention<'a>(place: Place<'a>, fields: &str) -> Option<Stated<'a>> {
    let (annotation, quote) = fields.split_once('\t')?;
    let (label, offsets) = annotation.trim().split_once(' ')?;
    let fragment = |offsets: &str| -> Option<Range<u32>> {
        let (start, end) = offsets.trim().split_once(' ')?;
        Some(start.parse().ok()?..end.trim().parse().ok()?)
    };
    let fragments = offsets.split(';').map(fragment).collect::<Option<_>>()?;
    Some(Stated { place, fragments, quote: quote.into(), label: label.into(), concept_ids: vec![] })
}

/// `Reference T1 SCTID:123<TAB>name` gives the mention's id and the concept's.
fn reference(fields: &str) -> Option<(String, String)> {
    let mut words = fields.split('\t').next()?.split_whitespace().skip(1);
    Some((words.next()?.to_owned(), words.next()?.to_owned()))
}

fn malformed(place: Place) -> anyhow::Error {
    anyhow!(
        "{place}: not a brat annotation. Write `T1<TAB>LABEL start end<TAB>text` or \
         `N1<TAB>Reference T1 id<TAB>name`, each on one line."
    )
}
