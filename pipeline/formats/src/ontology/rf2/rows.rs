//! Parses RF2 files, and keeps the latest version of each component.

use std::cmp::Reverse;

use anyhow::{Result, anyhow, ensure};
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_128;

use super::files::{Content, ReleaseFile};
use crate::columns::same_name;
use crate::ontology::Case;
use crate::text::{Lines, Place};

const IS_A: &str = "116680003";
const FULLY_SPECIFIED_NAME: &str = "900000000000003001";
const SYNONYM: &str = "900000000000013009";
const PREFERRED: &str = "900000000000548007";
const CASE_SENSITIVE: &str = "900000000000017005";
const FIRST_CHARACTER_INSENSITIVE: &str = "900000000000020002";
const REPLACED_BY: &str = "900000000000526001";
const SAME_AS: &str = "900000000000527005";

const COMMON_COLUMNS: [&str; 4] = ["id", "effectiveTime", "active", "moduleId"];
const MOST_COLUMNS: usize = 10;

/// The part of a row that differs between kinds of file.
pub trait Component: Sized + Ord + Send {
    type Id: Copy + Ord + Send;
    const CONTENT: Content;
    /// Those that follow the common ones.
    const COLUMNS: &[&str];

    /// `None` for a row that nothing needs. That may only depend on what no later version changes.
    fn parse(fields: &Fields) -> Result<Option<(Self::Id, Self)>>;
}

pub struct Row<C: Component> {
    pub id: C::Id,
    time: u32,
    pub active: bool,
    pub component: C,
}

/// The latest row of each id over all releases, sorted by id. Only that row says what is active.
pub fn latest<C: Component>(files: &[ReleaseFile]) -> Result<Vec<Row<C>>> {
    let files = files.par_iter().filter(|file| file.content == C::CONTENT);
    let parsed: Vec<_> = files.map(|file| file.with_lines(parse_file::<C>)).collect();
    let mut rows = Vec::new();
    for mut more in parsed.into_iter().collect::<Result<Vec<_>>>()? {
        if more.len() > rows.len() {
            std::mem::swap(&mut rows, &mut more); // Copy the smaller one.
        }
        rows.append(&mut more);
    }
    // Ties go by content, so that the order of releases never matters.
    rows.par_sort_unstable_by(|one, other| {
        let key = |row: &Row<C>| (row.id, Reverse((row.time, row.active)));
        key(one).cmp(&key(other)).then_with(|| one.component.cmp(&other.component))
    });
    rows.dedup_by_key(|row| row.id);
    Ok(rows)
}

/// As [`latest`], less what is inactive.
pub fn active<C: Component>(files: &[ReleaseFile]) -> Result<Vec<Row<C>>> {
    let mut rows = latest(files)?;
    rows.retain(|row| row.active);
    Ok(rows)
}

fn parse_file<C: Component>(mut lines: Lines) -> Result<Vec<Row<C>>> {
    let columns = [&COMMON_COLUMNS, C::COLUMNS].concat();
    if let Some((place, header)) = lines.next_filled()? {
        let mut names = header.split('\t');
        ensure!(
            columns.iter().all(|column| names.next().is_some_and(|name| same_name(name, column))),
            "{place}: the header is not RF2's {}, with tabs between. Use the file as released.",
            columns.join(" ")
        );
    }
    let mut rows = Vec::new();
    while let Some((place, line)) = lines.next_filled()? {
        let fields = Fields::split(place, line, &columns)?;
        if let Some((id, component)) = C::parse(&fields)? {
            rows.push(Row { id, time: fields.time()?, active: fields.active()?, component });
        }
    }
    Ok(rows)
}

/// A line split at its tabs. RF2 has no quoting.
pub struct Fields<'a> {
    place: Place<'a>,
    columns: &'a [&'a str],
    values: [&'a str; MOST_COLUMNS],
}

impl<'a> Fields<'a> {
    fn split(place: Place<'a>, line: &'a str, columns: &'a [&'a str]) -> Result<Self> {
        let mut values = [""; MOST_COLUMNS];
        let (mut start, mut found) = (0, 0);
        let line = line.trim_ascii_end();
        for end in memchr::memchr_iter(b'\t', line.as_bytes()).chain([line.len()]) {
            if let Some(value) = values.get_mut(found) {
                *value = line[start..end].trim_ascii();
            }
            (start, found) = (end + 1, found + 1);
        }
        ensure!(
            found == columns.len(),
            "{place}: {found} fields instead of {}. The file is cut short or edited: use it as \
             released.",
            columns.len()
        );
        Ok(Self { place, columns, values })
    }

    fn invalid(&self, column: usize, expected: &str) -> anyhow::Error {
        anyhow!(
            "{}: {} is not {expected}. A spreadsheet may have changed it: use the file as released.",
            self.place,
            self.columns[column]
        )
    }

    fn number(&self, column: usize) -> Result<u64> {
        self.values[column].parse().map_err(|_| self.invalid(column, "a whole number"))
    }

    /// A refset member's UUID is only ever compared, so its hash serves.
    fn member_id(&self) -> u128 {
        xxh3_128(self.values[0].as_bytes())
    }

    fn time(&self) -> Result<u32> {
        match self.values[1] {
            "" => Ok(u32::MAX), // Not yet published, so later than anything that is.
            time => time.parse().map_err(|_| self.invalid(1, "a date such as 20250131")),
        }
    }

    fn active(&self) -> Result<bool> {
        match self.values[2] {
            "1" => Ok(true),
            "0" => Ok(false),
            _ => Err(self.invalid(2, "0 or 1")),
        }
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Concept;

impl Component for Concept {
    type Id = u64;
    const CONTENT: Content = Content::Concepts;
    const COLUMNS: &[&str] = &["definitionStatusId"];

    fn parse(fields: &Fields) -> Result<Option<(u64, Self)>> {
        Ok(Some((fields.number(0)?, Self)))
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Description {
    pub concept: u64,
    /// ISO 639-1, in lower case.
    pub language: [u8; 2],
    /// Otherwise it is a fully specified name.
    pub is_synonym: bool,
    pub case: Case,
    pub term: Box<str>,
}

impl Component for Description {
    type Id = u64;
    const CONTENT: Content = Content::Descriptions;
    const COLUMNS: &[&str] = &["conceptId", "languageCode", "typeId", "term", "caseSignificanceId"];

    fn parse(fields: &Fields) -> Result<Option<(u64, Self)>> {
        let [_, _, _, _, _, language, kind, term, case, _] = fields.values;
        fields.number(6)?; // A mangled type must not pass for one that is not needed.
        if kind != SYNONYM && kind != FULLY_SPECIFIED_NAME {
            return Ok(None);
        }
        let language =
            language.as_bytes().first_chunk().ok_or_else(|| fields.invalid(5, "a code"))?;
        let description = Self {
            concept: fields.number(4)?,
            language: language.map(|letter: u8| letter.to_ascii_lowercase()),
            is_synonym: kind == SYNONYM,
            case: match case {
                CASE_SENSITIVE => Case::Sensitive,
                FIRST_CHARACTER_INSENSITIVE => Case::FirstInsensitive,
                _ => Case::Insensitive,
            },
            term: term.trim().into(),
        };
        Ok(Some((fields.number(0)?, description)))
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct IsA {
    pub child: u64,
    pub parent: u64,
}

impl Component for IsA {
    type Id = u64;
    const CONTENT: Content = Content::Relationships;
    const COLUMNS: &[&str] = &[
        "sourceId",
        "destinationId",
        "relationshipGroup",
        "typeId",
        "characteristicTypeId",
        "modifierId",
    ];

    fn parse(fields: &Fields) -> Result<Option<(u64, Self)>> {
        if fields.values[7] != IS_A {
            return Ok(None);
        }
        Ok(Some((fields.number(0)?, Self { child: fields.number(4)?, parent: fields.number(5)? })))
    }
}

/// A description's membership of a language refset.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Acceptability {
    pub refset: u64,
    pub description: u64,
    pub is_preferred: bool,
}

impl Component for Acceptability {
    type Id = u128;
    const CONTENT: Content = Content::LanguageRefset;
    const COLUMNS: &[&str] = &["refsetId", "referencedComponentId", "acceptabilityId"];

    fn parse(fields: &Fields) -> Result<Option<(u128, Self)>> {
        let (refset, description) = (fields.number(4)?, fields.number(5)?);
        let is_preferred = fields.values[6] == PREFERRED;
        Ok(Some((fields.member_id(), Self { refset, description, is_preferred })))
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Replacement {
    pub old: u64,
    pub new: u64,
}

impl Component for Replacement {
    type Id = u128;
    const CONTENT: Content = Content::Associations;
    const COLUMNS: &[&str] = &["refsetId", "referencedComponentId", "targetComponentId"];

    fn parse(fields: &Fields) -> Result<Option<(u128, Self)>> {
        if ![SAME_AS, REPLACED_BY].contains(&fields.values[4]) {
            return Ok(None);
        }
        Ok(Some((fields.member_id(), Self { old: fields.number(5)?, new: fields.number(6)? })))
    }
}
