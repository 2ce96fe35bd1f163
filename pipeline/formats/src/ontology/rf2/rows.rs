//! Reads the rows of RF2 files, on all threads.

use anyhow::{Result, ensure};
use rayon::prelude::*;

use super::components::{Component, Parse};
use super::fields::Fields;
use super::files::ReleaseFile;
use crate::columns::same_name;
use crate::ontology::Texts;
use crate::text::{Lines, Place};

const COMMON_COLUMNS: [&str; 4] = ["id", "effectiveTime", "active", "moduleId"];

/// A version of a component.
pub struct Row<C: Component> {
    pub id: C::Id,
    pub time: u32,
    pub active: bool,
    pub component: C,
}

/// Rows in the blocks that they were parsed in, since joining millions of them takes time.
pub type Blocks<C> = Vec<Vec<Row<C>>>;

/// The rows of all `files` that have `C`s, in no order.
pub fn read<'t, C: Parse<'t>>(files: &[ReleaseFile], texts: &'t Texts) -> Result<Blocks<C>> {
    let columns = [&COMMON_COLUMNS, C::COLUMNS].concat();
    let read = |file: &ReleaseFile| {
        let in_blocks = file.with_lines(|lines| parse_blocks(lines, &columns, texts));
        in_blocks.or_else(|_| file.with_lines(|lines| parse_lines(lines, &columns, texts)))
    };
    let files = files.par_iter().filter(|file| file.content == C::CONTENT);
    let mut blocks = Vec::new();
    for more in files.map(read).collect::<Vec<_>>() {
        blocks.extend(more?);
    }
    Ok(blocks)
}

/// Blocks do not know their line numbers, so an error here is only a cue for [`parse_lines`].
fn parse_blocks<'t, C: Parse<'t>>(
    mut lines: Lines,
    columns: &[&str],
    texts: &'t Texts,
) -> Result<Blocks<C>> {
    let Some(place) = check_header(&mut lines, columns)? else { return Ok(Vec::new()) };
    let parse = |block: Result<Vec<u8>>| parse(str::from_utf8(&block?)?, place, columns, texts);
    lines.into_blocks().par_bridge().map(parse).collect()
}

/// The slow way, which names the line of the first fault.
fn parse_lines<'t, C: Parse<'t>>(
    mut lines: Lines,
    columns: &[&str],
    texts: &'t Texts,
) -> Result<Blocks<C>> {
    check_header(&mut lines, columns)?;
    let mut rows = Vec::new();
    while let Some((place, line)) = lines.next_filled()? {
        rows.extend(parse(line, place, columns, texts)?);
    }
    Ok(vec![rows])
}

/// `None` if the file is empty.
fn check_header<'a>(lines: &mut Lines<'a>, columns: &[&str]) -> Result<Option<Place<'a>>> {
    let Some((place, header)) = lines.next_filled()? else { return Ok(None) };
    let mut names = header.split('\t');
    ensure!(
        columns.iter().all(|column| names.next().is_some_and(|name| same_name(name, column))),
        "{place}: the header is not RF2's {}, with tabs between. Use the file as released.",
        columns.join(" ")
    );
    Ok(Some(place))
}

fn parse<'t, C: Parse<'t>>(
    lines: &str,
    place: Place,
    columns: &[&str],
    texts: &'t Texts,
) -> Result<Vec<Row<C>>> {
    // Few of a release's lines are shorter than this.
    let (mut rows, texts) = (Vec::with_capacity(lines.len() / 100), texts.writer());
    Fields::for_each_line(lines, place, columns, |fields| {
        if let Some((id, component)) = C::parse(fields, &texts)? {
            rows.push(Row { id, time: fields.time()?, active: fields.active()?, component });
        }
        Ok(())
    })?;
    rows.shrink_to_fit();
    Ok(rows)
}
