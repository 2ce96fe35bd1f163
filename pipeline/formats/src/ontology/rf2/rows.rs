//! Parses RF2 files, and keeps the latest version of each component.

use std::cmp::Reverse;
use std::hash::{BuildHasher, Hash};

use anyhow::{Result, ensure};
use foldhash::fast::RandomState;
use rayon::prelude::*;

use super::fields::Fields;
use super::files::{Content, ReleaseFile};
use crate::columns::same_name;
use crate::ontology::Case;
use crate::text::Lines;

const IS_A: &str = "116680003";
const FULLY_SPECIFIED_NAME: &str = "900000000000003001";
const SYNONYM: &str = "900000000000013009";
const PREFERRED: &str = "900000000000548007";
const CASE_SENSITIVE: &str = "900000000000017005";
const FIRST_CHARACTER_INSENSITIVE: &str = "900000000000020002";
const REPLACED_BY: &str = "900000000000526001";
const SAME_AS: &str = "900000000000527005";

const COMMON_COLUMNS: [&str; 4] = ["id", "effectiveTime", "active", "moduleId"];

/// The part of a row that differs between kinds of file.
pub trait Component: Sized + Ord + Send {
    type Id: Copy + Ord + Hash + Send;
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

/// The latest row of each id over all releases, in no order. Only that row says what is active.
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
    let mut rivals = take_possible_rivals(&mut rows);
    // Ties go by content, so that the order of releases never matters.
    rivals.par_sort_unstable_by(|one, other| {
        let key = |row: &Row<C>| (row.id, Reverse((row.time, row.active)));
        key(one).cmp(&key(other)).then_with(|| one.component.cmp(&other.component))
    });
    rivals.dedup_by_key(|row| row.id);
    rows.append(&mut rivals);
    Ok(rows)
}

/// Takes out all rows whose id occurs twice, and a few others whose hashes collide. In Snapshots
/// that leaves little to sort.
fn take_possible_rivals<C: Component>(rows: &mut Vec<Row<C>>) -> Vec<Row<C>> {
    let (hasher, slots) = (RandomState::default(), (8 * rows.len()).next_power_of_two());
    let bit_of = |row: &Row<C>| {
        let slot = hasher.hash_one(row.id) as usize & (slots - 1);
        (slot / 64, 1_u64 << (slot % 64))
    };
    let [mut once, mut twice] = [(); 2].map(|()| vec![0; slots.div_ceil(64)]);
    for (word, bit) in rows.iter().map(bit_of) {
        twice[word] |= once[word] & bit;
        once[word] |= bit;
    }
    let is_rival = |(word, bit): (usize, u64)| twice[word] & bit != 0;
    rows.extract_if(.., |row| is_rival(bit_of(row))).collect()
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
    /// False until the language refset has been applied.
    pub is_preferred: bool,
}

impl Component for Description {
    type Id = u64;
    const CONTENT: Content = Content::Descriptions;
    const COLUMNS: &[&str] = &["conceptId", "languageCode", "typeId", "term", "caseSignificanceId"];

    fn parse(fields: &Fields) -> Result<Option<(u64, Self)>> {
        let [language, kind, term, case] = [5, 6, 7, 8].map(|column| fields.text(column));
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
            is_preferred: false,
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
        if fields.text(7) != IS_A {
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
    type Id = [u64; 2];
    const CONTENT: Content = Content::LanguageRefset;
    const COLUMNS: &[&str] = &["refsetId", "referencedComponentId", "acceptabilityId"];

    fn parse(fields: &Fields) -> Result<Option<([u64; 2], Self)>> {
        let (refset, description) = (fields.number(4)?, fields.number(5)?);
        let is_preferred = fields.text(6) == PREFERRED;
        Ok(Some((fields.member_id(), Self { refset, description, is_preferred })))
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Replacement {
    pub old: u64,
    pub new: u64,
}

impl Component for Replacement {
    type Id = [u64; 2];
    const CONTENT: Content = Content::Associations;
    const COLUMNS: &[&str] = &["refsetId", "referencedComponentId", "targetComponentId"];

    fn parse(fields: &Fields) -> Result<Option<([u64; 2], Self)>> {
        if ![SAME_AS, REPLACED_BY].contains(&fields.text(4)) {
            return Ok(None);
        }
        Ok(Some((fields.member_id(), Self { old: fields.number(5)?, new: fields.number(6)? })))
    }
}
