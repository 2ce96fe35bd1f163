//! Documents with gold mentions, from brat and PubTator.

mod brat;
mod offsets;
mod pubtator;

use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use foldhash::{HashMap, HashMapExt};
use ontobert_schemas::CharOffset;

use self::offsets::OffsetCheck;
pub(crate) use self::pubtator::is_pubtator;
use crate::{Counts, count, paths};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GoldDocument {
    /// PubTator's id, or the name of brat's files without the extension.
    pub id: String,
    /// The file that holds the text.
    pub file: PathBuf,
    /// As the file has it, line ends included.
    pub text: String,
    /// Distinct, and sorted by position.
    pub mentions: Vec<Mention>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mention {
    /// Lies in the document's text, and is not empty.
    pub chars: Range<CharOffset>,
    pub label: String,
    /// As written, with any prefix such as `SCTID:`.
    pub concept_ids: Vec<String>,
}

/// Reads a folder as brat, and a file as PubTator.
pub fn read(path: &Path, counts: &mut Counts) -> Result<Vec<GoldDocument>> {
    let mut check = OffsetCheck::default();
    let documents = if paths::is_folder(path)? {
        brat::read(path, &mut check, counts)?
    } else {
        pubtator::read(path, &mut check, counts)?
    };
    ensure!(
        !documents.is_empty(),
        "{}: no gold documents. Name a folder with brat's .txt and .ann files, or a PubTator file.",
        path.display()
    );
    check.finish(counts)?;
    Ok(without_repeats(documents, counts))
}

/// A document or mention that is listed twice would be scored twice.
fn without_repeats(listed: Vec<GoldDocument>, counts: &mut Counts) -> Vec<GoldDocument> {
    let mut documents: Vec<GoldDocument> = Vec::new();
    let mut seen = HashMap::new();
    for mut document in listed {
        count(counts, "repeated mentions", sort_distinct(&mut document.mentions));
        let key = (document.id.clone(), document.text.clone());
        let index = *seen.entry(key).or_insert(documents.len());
        match documents.get_mut(index) {
            Some(first) => {
                count(counts, "repeated gold documents", 1);
                first.mentions.append(&mut document.mentions);
                sort_distinct(&mut first.mentions);
            }
            None => documents.push(document),
        }
    }
    documents
}

/// Returns the number of repeats removed.
fn sort_distinct(mentions: &mut Vec<Mention>) -> usize {
    fn key(mention: &Mention) -> impl Ord {
        (mention.chars.start, mention.chars.end, &mention.label, &mention.concept_ids)
    }
    let listed = mentions.len();
    mentions.sort_by(|one, other| key(one).cmp(&key(other)));
    mentions.dedup();
    listed - mentions.len()
}
