//! The rows of a JSON Lines file.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, anyhow, bail};
use serde_json::value::RawValue;

use super::rows::Rows;
use crate::Counts;
use crate::columns::{self, Column};
use crate::text::{Lines, Place};

/// Some writers leave nulls out, so a column may first show some way into the file.
const RECORDS_SEARCHED: usize = 1000;

pub struct JsonLines<'a> {
    lines: Lines<'a>,
    wanted: Vec<Column<'a>>,
}

impl<'a> JsonLines<'a> {
    pub fn open(file: &'a Path, wanted: Vec<Column<'a>>) -> Result<Self> {
        find_columns(file, &wanted)?;
        Ok(Self { lines: Lines::open(file)?, wanted })
    }
}

fn find_columns(file: &Path, wanted: &[Column]) -> Result<()> {
    let mut lines = Lines::open(file)?;
    let mut missing: Vec<_> = wanted.iter().filter(|column| column.required).collect();
    let mut first = None;
    for _ in 0..RECORDS_SEARCHED {
        let Some((place, line)) = lines.next_filled()? else { break };
        let (names, _) = record(place, line)?;
        missing.retain(|column| !column.is_among(&names));
        if missing.is_empty() {
            break;
        }
        first.get_or_insert((place, names));
    }
    match (missing.first(), first) {
        (Some(column), Some((place, names))) if columns::could_be_names(&names) => {
            bail!("{place}: {}", column.missing_from(&names))
        }
        (Some(column), Some((place, _))) => bail!("{place}: {}", column.missing_from_unseen()),
        _ => Ok(()),
    }
}

/// Values stay as written, so that a long number keeps its digits.
fn record<'a>(place: Place, line: &'a str) -> Result<(Vec<String>, Vec<&'a RawValue>)> {
    // serde's own message may quote the line.
    let record: BTreeMap<String, &RawValue> = serde_json::from_str(line).map_err(|error| {
        anyhow!(
            "{place}: not a JSON object (at byte {}). Write one whole object on each line.",
            error.column().max(1)
        )
    })?;
    Ok(record.into_iter().unzip())
}

fn cell(column: &Column, names: &[String], values: &[&RawValue]) -> Result<String> {
    let name = column.name;
    match column.position(names)?.map_or("null", |index| values[index].get()) {
        "null" => Ok(String::new()),
        json if json.starts_with('"') => serde_json::from_str(json).map_err(|_| {
            anyhow!("\"{name}\" holds half of a \\u surrogate pair. Complete or remove it.")
        }),
        json if json.starts_with('[') && column.takes_lists => Ok(json.to_owned()),
        json if json.starts_with(['[', '{']) => {
            bail!("\"{name}\" holds a list or an object. Write it as one string.")
        }
        json => Ok(json.to_owned()),
    }
}

impl Rows for JsonLines<'_> {
    fn next_row(&mut self, _: &mut Counts) -> Result<Option<(u64, Vec<String>)>> {
        let Some((place, line)) = self.lines.next_filled()? else { return Ok(None) };
        let (names, values) = record(place, line)?;
        let cells = self.wanted.iter().map(|column| cell(column, &names, &values));
        let cells = cells.collect::<Result<_>>().map_err(|error| anyhow!("{place}: {error}"))?;
        Ok(Some((place.line, cells)))
    }
}
