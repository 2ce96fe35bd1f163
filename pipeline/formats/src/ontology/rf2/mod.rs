//! SNOMED CT's Release Format 2. All releases are read as one, as an extension changes its base.

mod files;
mod refsets;
mod rows;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Result, anyhow, ensure};
use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use self::files::{Content, ReleaseFile};
use self::rows::{Acceptability, Concept, Description, IsA, Replacement, Row};
use super::draft::{Draft, Entry};
use super::listed;
use crate::{Counts, count};

/// SNOMED CT's top concept, which every edition has and no extension.
const ROOT: u64 = 138875005;

/// Adds the releases to an empty draft, and returns the languages that they have.
pub fn add(
    paths: &[&Path],
    language: &str,
    refset: Option<&str>,
    draft: &mut Draft,
) -> Result<Vec<String>> {
    let in_releases = |error| anyhow!("{}: {error}", listed(paths));
    let files = files::find(paths, &mut draft.counts)?;
    let release = Release::read(&files)?;
    release.check_whole(&files, &mut draft.counts).map_err(in_releases)?;
    let Release { concepts, mut descriptions, is_a, members, replacements } = release;

    let in_language = descriptions.iter().filter(|row| is_in(language, &row.component));
    let in_language = in_language.map(|row| row.id).collect();
    let preferred =
        refsets::preferred(&members, &in_language, language, refset).map_err(in_releases)?;
    drop(members);

    let active = concepts.iter().filter(|&(_, &active)| active);
    let mut entries: HashMap<_, _> = active.map(|(&id, _)| (id, Entry::default())).collect();
    descriptions.par_sort_unstable_by_key(|row| (row.component.concept, row.id));
    for own in descriptions.chunk_by(|one, other| one.component.concept == other.component.concept)
    {
        if let Some(entry) = entries.get_mut(&own[0].component.concept) {
            *entry = describe(own, language, &preferred, &mut draft.counts);
        }
    }
    for IsA { child, parent } in is_a.into_iter().map(|row| row.component) {
        if let Some(entry) = entries.get_mut(&child) {
            entry.parents.push(parent.to_string());
        }
    }
    draft.concepts.extend(entries.into_iter().map(|(id, entry)| (id.to_string(), entry)));
    retire(&concepts, replacements, draft);

    let languages: BTreeSet<_> = descriptions.iter().map(|row| row.component.language).collect();
    Ok(languages.iter().map(|code| String::from_utf8_lossy(code).into_owned()).collect())
}

/// The current state of all releases together.
struct Release {
    /// Whether each concept is active. The other lists hold active rows only.
    concepts: HashMap<u64, bool>,
    descriptions: Vec<Row<Description>>,
    is_a: Vec<Row<IsA>>,
    members: Vec<Row<Acceptability>>,
    replacements: Vec<Row<Replacement>>,
}

impl Release {
    fn read(files: &[ReleaseFile]) -> Result<Self> {
        let ((descriptions, is_a), (members, (concepts, replacements))) = rayon::join(
            || rayon::join(|| rows::active(files), || rows::active(files)),
            || {
                rayon::join(
                    || rows::active(files),
                    || (rows::latest::<Concept>(files), rows::active(files)),
                )
            },
        );
        Ok(Self {
            concepts: concepts?.iter().map(|row| (row.id, row.active)).collect(),
            descriptions: descriptions?,
            is_a: is_a?,
            members: members?,
            replacements: replacements?,
        })
    }

    /// A few unknown concepts are normal where an extension is newer than its base.
    fn check_whole(&self, files: &[ReleaseFile], counts: &mut Counts) -> Result<()> {
        let described = self.descriptions.iter().map(|row| row.component.concept);
        let related = self.is_a.iter().flat_map(|row| [row.component.child, row.component.parent]);
        let unknown: HashSet<_> =
            described.chain(related).filter(|id| !self.concepts.contains_key(id)).collect();
        let has_base = self.concepts.contains_key(&ROOT) && unknown.len() < self.concepts.len();
        ensure!(
            unknown.is_empty() || has_base,
            "the base edition is missing: {} concepts are used but not defined. An extension \
             needs the edition that it builds on, so add that to ontology.paths.",
            unknown.len()
        );
        count(counts, "concepts that RF2 uses but does not define", unknown.len());
        ensure!(
            files.iter().any(|file| file.content == Content::Relationships),
            "no sct2_Relationship file, so no hierarchy. Name the whole release in ontology.paths."
        );
        Ok(())
    }
}

fn is_in(language: &str, description: &Description) -> bool {
    description.language == language.as_bytes()
}

/// A concept's terms and names, from its descriptions in order of id.
fn describe(
    rows: &[Row<Description>],
    language: &str,
    preferred_ids: &HashSet<u64>,
    counts: &mut Counts,
) -> Entry {
    let rows = || rows.iter().filter(|row| !row.component.term.is_empty());
    let own = || rows().filter(|row| is_in(language, &row.component));
    let synonyms = || own().filter(|row| row.component.is_synonym);
    let full_name = || own().find(|row| !row.component.is_synonym);
    let term = |row: &Row<Description>| (without_tag(&row.component), row.component.case);

    let mut entry = Entry { terms: synonyms().map(term).collect(), ..Entry::default() };
    if let Some(row) = synonyms().find(|row| preferred_ids.contains(&row.id)) {
        entry.preferred = Some(without_tag(&row.component));
    } else if own().next().is_some() {
        count(counts, "concepts without a preferred term in the refset", 1);
        if let Some((name, case)) = full_name().map(term) {
            if entry.terms.iter().all(|(text, _)| *text != name) {
                entry.terms.push((name.clone(), case));
            }
            entry.preferred = Some(name);
        }
    } else {
        let others = rows().map(|row| &row.component);
        let english_full_name = others.min_by_key(|other| (!is_in("en", other), other.is_synonym));
        entry.fallback_name = english_full_name.map(without_tag);
    }
    entry
}

/// Only a fully specified name ends in a semantic tag: `Fever (finding)`.
fn without_tag(description: &Description) -> String {
    let term = &*description.term;
    let tagged = term.rsplit_once(" (").filter(|_| !description.is_synonym && term.ends_with(')'));
    tagged.map_or(term, |(name, _)| name.trim_end()).to_owned()
}

fn retire(concepts: &HashMap<u64, bool>, replacements: Vec<Row<Replacement>>, draft: &mut Draft) {
    let inactive = concepts.iter().filter(|&(_, &active)| !active);
    let mut successors: BTreeMap<_, _> = inactive.map(|(&id, _)| (id, BTreeSet::new())).collect();
    for Replacement { old, new } in replacements.into_iter().map(|row| row.component) {
        if let Some(successors) = successors.get_mut(&old) {
            successors.insert(new);
        }
    }
    for (old, new) in successors {
        draft.retire(old.to_string(), new.iter().map(u64::to_string).collect());
    }
}
