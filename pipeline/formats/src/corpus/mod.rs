//! Streams the documents of a corpus: `.txt`, `.jsonl`, `.csv`, `.tsv`, `.parquet` and `.conllu`.

mod dates;
mod jsonl;
mod parquet;
mod plain;
pub(crate) mod rows;
mod treebank;

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};

use self::plain::PlainText;
use self::rows::RowDocuments;
use self::treebank::Treebank;
use crate::{Counts, count, paths};

const SECTION: &str = "corpus";
const READABLE: &str =
    "A corpus file is .txt, .jsonl, .csv, .tsv, .conllu (these also as .gz or .zst) or .parquet";

/// What a document is in a `.txt` file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextUnit {
    File,
    Line,
    Paragraph,
}

/// The recipe's `[corpus]` keys of the same names.
#[derive(Clone, Copy, Debug)]
pub struct Options<'a> {
    /// The columns with text. Those that are not empty are joined by a line break.
    pub text: &'a [String],
    /// `None` takes the column `id` if there is one.
    pub id: Option<&'a str>,
    pub group: Option<&'a str>,
    pub date: Option<&'a str>,
    /// A strftime pattern, for dates that do not begin with the year.
    pub date_format: Option<&'a str>,
    pub unit: TextUnit,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Document {
    pub id: Option<String>,
    /// The line on which it begins, or its Parquet row, from 1. `None` for a whole file.
    pub place: Option<u64>,
    pub group: Option<String>,
    /// Days since 1970.
    pub date: Option<i32>,
    /// Never blank.
    pub text: String,
    /// The document's own CoNLL-U lines, for [`crate::conllu::sentences`].
    pub conllu: Option<String>,
}

/// The file itself, or the corpus files in a folder and its subfolders, sorted.
pub fn files(path: &Path, counts: &mut Counts) -> Result<Vec<PathBuf>> {
    if !paths::is_folder(path)? {
        Format::of(path)?;
        return Ok(vec![path.to_owned()]);
    }
    let (files, others): (Vec<_>, Vec<_>) =
        paths::files_under(path)?.into_iter().partition(|file| Format::of(file).is_ok());
    ensure!(!files.is_empty(), "{}: the folder has no corpus files. {READABLE}.", path.display());
    count(counts, "files of other kinds", others.len());
    Ok(files)
}

/// Fails as [`read`] would up to the first document, so that a wrong recipe shows at once.
pub fn check(file: &Path, options: &Options) -> Result<()> {
    // One line shows whether a text file can be read.
    let options = Options { unit: TextUnit::Line, ..*options };
    let counts = &mut Counts::new();
    if let Some(mut documents) = open(SECTION, file, &options, counts)? {
        documents.next(counts)?;
    }
    Ok(())
}

/// Hands each document to `each`, in the file's order. Memory does not grow with the file.
pub fn read(
    file: &Path,
    options: &Options,
    counts: &mut Counts,
    each: &mut dyn FnMut(Document) -> Result<()>,
) -> Result<()> {
    read_for(SECTION, file, options, counts, each)
}

/// As [`read`], for options from another `section` of the recipe.
pub(crate) fn read_for(
    section: &str,
    file: &Path,
    options: &Options,
    counts: &mut Counts,
    each: &mut dyn FnMut(Document) -> Result<()>,
) -> Result<()> {
    let mut is_empty = true;
    if let Some(mut documents) = open(section, file, options, counts)? {
        while let Some(document) = documents.next(counts)? {
            is_empty = false;
            count_flaws(&document, options, counts);
            each(document)?;
        }
    }
    count(counts, "files without text", is_empty.into());
    Ok(())
}

pub(crate) fn count_flaws(document: &Document, options: &Options, counts: &mut Counts) {
    let lacks_group = options.group.is_some() && document.group.is_none();
    let lacks_date = options.date.is_some() && document.date.is_none();
    let is_damaged = document.text.contains(char::REPLACEMENT_CHARACTER);
    count(counts, "documents without a group", lacks_group.into());
    count(counts, "documents without a date", lacks_date.into());
    count(counts, "documents with damaged characters", is_damaged.into());
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Format {
    Text,
    JsonLines,
    Delimited,
    Parquet,
    Conllu,
}

impl Format {
    pub fn is_table(self) -> bool {
        matches!(self, Self::JsonLines | Self::Delimited | Self::Parquet)
    }

    pub fn of(file: &Path) -> Result<Self> {
        match paths::format_extension(file).as_str() {
            "txt" => Ok(Self::Text),
            "jsonl" | "ndjson" => Ok(Self::JsonLines),
            "csv" | "tsv" => Ok(Self::Delimited),
            "parquet" if paths::extension(file) == "parquet" => Ok(Self::Parquet),
            "conllu" => Ok(Self::Conllu),
            _ => Err(anyhow!("{}: unknown kind of file. {READABLE}.", file.display())),
        }
    }
}

trait Documents {
    fn next(&mut self, counts: &mut Counts) -> Result<Option<Document>>;
}

/// `None` for a table without even a header.
fn open<'a>(
    section: &'a str,
    file: &'a Path,
    options: &Options<'a>,
    counts: &mut Counts,
) -> Result<Option<Box<dyn Documents + 'a>>> {
    Ok(Some(match Format::of(file)? {
        Format::Text => Box::new(PlainText::open(file, options.unit)?),
        Format::Conllu => Box::new(Treebank::open(file)?),
        Format::JsonLines | Format::Parquet | Format::Delimited => {
            match RowDocuments::open(file, section, options, None, counts)? {
                Some(rows) => Box::new(rows),
                None => return Ok(None),
            }
        }
    }))
}
