//! Writes entities as brat and as MultiClinNER's submission table.

use std::fs;
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::{Result, anyhow};
use foldhash::{HashMap, HashSet};
use ontobert_schemas::CharMap;

use super::{Entity, TaskDocument};
use crate::text::is_blank;

/// Leaves room for a number and an extension in the 255 bytes that file systems allow.
const LONGEST_NAME: usize = 230;

/// Writes a `.txt` and an `.ann` file for each document, and makes the folder if need be.
///
/// Fails if an entity is blank or lies outside its text.
pub fn write_brat(folder: &Path, documents: &[TaskDocument]) -> Result<()> {
    let cannot_write = |path: &Path, error| {
        anyhow!("{}: {error}. Check the permissions and the free space.", path.display())
    };
    fs::create_dir_all(folder).map_err(|error| cannot_write(folder, error))?;
    let mut names = Names::default();
    for document in documents {
        // Some file systems ignore case.
        let name = names.distinct(&file_name(&document.id), str::to_lowercase);
        let annotations = with_texts(document)?.into_iter().enumerate();
        let annotations = annotations.map(|(index, (entity, text))| line(index + 1, entity, text));
        // Readers take the first U+FEFF for a byte-order mark, and do not count it.
        let mark = if document.text.starts_with('\u{feff}') { "\u{feff}" } else { "" };
        let text = format!("{mark}{}", document.text);
        for (extension, content) in [("txt", text), ("ann", annotations.collect())] {
            let file = folder.join(format!("{name}.{extension}"));
            fs::write(&file, content).map_err(|error| cannot_write(&file, error))?;
        }
    }
    Ok(())
}

/// Writes a header, and a line for each entity.
///
/// Fails if an entity is blank or lies outside its text.
pub fn write_multiclinner(out: impl Write, documents: &[TaskDocument]) -> Result<()> {
    let mut out = BufWriter::new(out);
    writeln!(out, "filename\tlabel\tstart_span\tend_span\ttext")?;
    let mut names = Names::default();
    for document in documents {
        let name = names.distinct(&on_one_line(&document.id), str::to_owned);
        for (Entity { chars, label }, text) in with_texts(document)? {
            let [name, label, text] = [name.as_str(), label.as_str(), text].map(field);
            writeln!(out, "{name}\t{label}\t{}\t{}\t{text}", chars.start.0, chars.end.0)?;
        }
    }
    Ok(out.flush()?)
}

fn with_texts(document: &TaskDocument) -> Result<Vec<(&Entity, &str)>> {
    let map = CharMap::new(&document.text);
    let entities = document.entities.iter().map(|entity| {
        let text = map.slice(entity.chars.clone()).filter(|text| !is_blank(text));
        let (id, start, end) = (&document.id, entity.chars.start.0, entity.chars.end.0);
        let error = || anyhow!("document {id:?} has no text at {start} to {end}, for an entity.");
        Ok((entity, text.ok_or_else(error)?))
    });
    entities.collect()
}

/// `T1<TAB>LABEL 0 4;5 8<TAB>pain arm`: brat wants a fragment for each line of the entity.
fn line(number: usize, entity: &Entity, text: &str) -> String {
    let (mut offsets, mut quote) = (String::new(), String::new());
    let mut start = entity.chars.start.0;
    let mut rest = text;
    let length = |text: &str| text.chars().count() as u32;
    // Only a break between words divides it, so that its start and end stay where they are.
    while let Some((before, after)) = divide_at_inner_break(rest) {
        offsets += &format!("{start} {};", start + length(before));
        quote += &format!("{} ", on_one_line(before));
        start += length(&rest[..rest.len() - after.len()]);
        rest = after;
    }
    let label = entity.label.replace(char::is_whitespace, "_");
    let (end, last) = (entity.chars.end.0, on_one_line(rest));
    format!("T{number}\t{label} {offsets}{start} {end}\t{quote}{last}\n")
}

/// The text before and after the first white space between words that holds a line break.
fn divide_at_inner_break(text: &str) -> Option<(&str, &str)> {
    let indent = text.len() - text.trim_start().len();
    let (before, after) = text.split_at(indent + text.trim().find(['\r', '\n'])?);
    Some((before.trim_end(), after.trim_start()))
}

/// Tabs, and all that some reader takes for a line end, become spaces.
fn on_one_line(text: &str) -> String {
    text.replace(['\t', '\n', '\u{b}', '\u{c}', '\r', '\u{85}', '\u{2028}', '\u{2029}'], " ")
}

/// The shared task's scorer reads with CSV quoting, so a bare `"` would swallow later rows.
fn field(text: &str) -> String {
    let text = on_one_line(text);
    if text.contains('"') { format!("\"{}\"", text.replace('"', "\"\"")) } else { text }
}

/// The id as the name of a visible file, on any system.
fn file_name(id: &str) -> String {
    let name = id.replace(|c: char| c.is_control() || r#"/\:*?"<>|"#.contains(c), "_");
    let fits = |&(at, c): &(usize, char)| at + c.len_utf8() <= LONGEST_NAME;
    let name: String = name.char_indices().take_while(fits).map(|(_, c)| c).collect();
    if name.is_empty() || name.starts_with('.') { format!("_{name}") } else { name }
}

/// Keeps documents with one name apart: `a`, `a~2`, `a~3`.
#[derive(Default)]
struct Names {
    taken: HashSet<String>,
    uses: HashMap<String, usize>,
}

impl Names {
    /// Two names are the same if their `key` is.
    fn distinct(&mut self, wanted: &str, key: fn(&str) -> String) -> String {
        let uses = self.uses.entry(key(wanted)).or_default();
        loop {
            *uses += 1;
            let name = if *uses == 1 { wanted.to_owned() } else { format!("{wanted}~{uses}") };
            if self.taken.insert(key(&name)) {
                return name;
            }
        }
    }
}
