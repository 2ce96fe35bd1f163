//! The kinds of row that an ontology needs.

use std::hash::Hash;

use anyhow::Result;
use bumpalo_herd::Member;

use super::fields::{Fields, MemberId};
use super::files::Content;
use crate::ontology::Case;

const IS_A: &str = "116680003";
const FULLY_SPECIFIED_NAME: &str = "900000000000003001";
const SYNONYM: &str = "900000000000013009";
const PREFERRED: &str = "900000000000548007";
const CASE_SENSITIVE: &str = "900000000000017005";
const FIRST_CHARACTER_INSENSITIVE: &str = "900000000000020002";
const REPLACED_BY: &str = "900000000000526001";
const SAME_AS: &str = "900000000000527005";

/// The part of a row that differs between kinds of file.
pub trait Component: Sized + Ord + Send + Sync {
    type Id: Copy + Ord + Hash + Send + Sync;
    const CONTENT: Content;
    /// Those that follow the common ones.
    const COLUMNS: &[&str];
}

pub trait Parse<'t>: Component {
    /// `None` for a row that nothing needs. That may only depend on what no later version changes.
    fn parse(fields: &Fields, texts: &Member<'t>) -> Result<Option<(Self::Id, Self)>>;
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Concept;

impl Component for Concept {
    type Id = u64;
    const CONTENT: Content = Content::Concepts;
    const COLUMNS: &[&str] = &["definitionStatusId"];
}

impl Parse<'_> for Concept {
    fn parse(fields: &Fields, _: &Member) -> Result<Option<(u64, Self)>> {
        Ok(Some((fields.number(0)?, Self)))
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Description<'t> {
    pub concept: u64,
    /// ISO 639-1, in lower case.
    pub language: [u8; 2],
    /// Otherwise it is a fully specified name.
    pub is_synonym: bool,
    pub case: Case,
    /// Empty in an inactive row.
    pub term: &'t str,
    /// False until the language refset has been applied.
    pub is_preferred: bool,
}

impl<'t> Description<'t> {
    pub fn is_in(&self, language: &str) -> bool {
        self.language == language.as_bytes()
    }

    /// Only a fully specified name ends in a semantic tag: `Fever (finding)`.
    pub fn without_tag(&self) -> &'t str {
        let is_tagged = !self.is_synonym && self.term.ends_with(')');
        let tagged = is_tagged.then(|| self.term.rsplit_once(" (")).flatten();
        tagged.map_or(self.term, |(name, _)| name.trim_end())
    }
}

impl Component for Description<'_> {
    type Id = u64;
    const CONTENT: Content = Content::Descriptions;
    const COLUMNS: &'static [&'static str] =
        &["conceptId", "languageCode", "typeId", "term", "caseSignificanceId"];
}

impl<'t> Parse<'t> for Description<'t> {
    fn parse(fields: &Fields, texts: &Member<'t>) -> Result<Option<(u64, Self)>> {
        let [language, kind, term, case] = [5, 6, 7, 8].map(|column| fields.text(column));
        if kind != SYNONYM && kind != FULLY_SPECIFIED_NAME {
            fields.number(6)?; // A mangled type must not pass for one that is not needed.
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
            term: if fields.active()? { texts.alloc_str(term.trim()) } else { "" },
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
}

impl Parse<'_> for IsA {
    fn parse(fields: &Fields, _: &Member) -> Result<Option<(u64, Self)>> {
        if fields.text(7) != IS_A {
            return Ok(None);
        }
        Ok(Some((fields.number(0)?, Self { child: fields.number(4)?, parent: fields.number(5)? })))
    }
}

/// A description's membership of a language refset. Packed, since a release has millions.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[repr(C, packed)]
pub struct Acceptability {
    pub refset: u64,
    pub description: u64,
    pub is_preferred: bool,
}

impl Component for Acceptability {
    type Id = MemberId;
    const CONTENT: Content = Content::LanguageRefset;
    const COLUMNS: &[&str] = &["refsetId", "referencedComponentId", "acceptabilityId"];
}

impl Parse<'_> for Acceptability {
    fn parse(fields: &Fields, _: &Member) -> Result<Option<(MemberId, Self)>> {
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
    type Id = MemberId;
    const CONTENT: Content = Content::Associations;
    const COLUMNS: &[&str] = &["refsetId", "referencedComponentId", "targetComponentId"];
}

impl Parse<'_> for Replacement {
    fn parse(fields: &Fields, _: &Member) -> Result<Option<(MemberId, Self)>> {
        if ![SAME_AS, REPLACED_BY].contains(&fields.text(4)) {
            return Ok(None);
        }
        Ok(Some((fields.member_id(), Self { old: fields.number(5)?, new: fields.number(6)? })))
    }
}
