//! Finds a table's header, and with it the separator.

use anyhow::{Result, bail};

use super::fields;
use crate::columns::{self, Column};
use crate::text::{Lines, Place};
use crate::{Counts, count};

/// How many lines of titles and export details may stand above a header.
const MOST_LINES_ABOVE: usize = 20;

/// Never occurs in a line, so that a table of one column keeps its commas.
const NO_SEPARATOR: char = '\n';

pub struct Header<'a> {
    pub place: Place<'a>,
    pub separator: char,
    pub names: Vec<String>,
}

/// Reads up to the first line that names all required columns. An empty file has no header.
pub fn find<'a>(
    lines: &mut Lines<'a>,
    wanted: &[Column],
    counts: &mut Counts,
) -> Result<Option<Header<'a>>> {
    let mut others = Vec::new();
    for lines_above in 0..=MOST_LINES_ABOVE {
        let Some((place, line)) = lines.next_filled()? else { break };
        let header = best_reading(place, line, wanted);
        match columns::first_missing(wanted, &header.names) {
            Some(missing) => others.push((header, missing)),
            None => {
                count(counts, "lines above the header", lines_above);
                return Ok(Some(header));
            }
        }
    }
    let Some((first, missing)) = others.first() else { return Ok(None) };
    match others.iter().find(|(header, _)| columns::is_surely_header(wanted, &header.names)) {
        Some((header, missing)) => {
            bail!("{}: {}", header.place, missing.missing_from(&header.names))
        }
        None => bail!("{}: {}", first.place, missing.missing_from_unseen()),
    }
}

/// The line split at the separator that reveals most wanted columns, and then most columns.
fn best_reading<'a>(place: Place<'a>, line: &str, wanted: &[Column]) -> Header<'a> {
    let readings = ['|', ';', ',', '\t', NO_SEPARATOR].into_iter().filter_map(|separator| {
        let names = fields::split(place, line, separator, || Ok(None)).ok()?;
        Some(Header { place, separator, names })
    });
    let merit = |Header { names, .. }: &Header| {
        (wanted.iter().filter(|column| column.is_among(names)).count(), names.len())
    };
    // Of equals the last wins, which for a single name is the reading without a separator.
    readings.max_by_key(merit).unwrap_or(Header { place, separator: NO_SEPARATOR, names: vec![] })
}
