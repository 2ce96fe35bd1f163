//! SNOMED CT's Release Format 2. All releases are read as one, as an extension changes its base.

mod fields;
mod files;
mod refsets;
mod rows;

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Result, anyhow, ensure};
use compact_str::ToCompactString;
use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use self::files::{Content, ReleaseFile};
use self::rows::{Acceptability, Component, Concept, Description, IsA, Replacement, Row};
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

    refsets::mark_preferred(&mut descriptions, members, language, refset).map_err(in_releases)?;
    let active = concepts.iter().filter(|&(_, &active)| active);
    let mut active: Vec<_> = active.map(|(&id, _)| id).collect();
    active.par_sort_unstable();
    let without_preferred = AtomicUsize::new(0);
    draft.concepts.par_extend(active.par_iter().map(|&id| {
        let own = with_key(&descriptions, id, |description| description.concept);
        let edges = with_key(&is_a, id, |edge| edge.child);
        let parents = edges.iter().map(|row| row.component.parent.to_compact_string()).collect();
        (id.to_compact_string(), Entry { parents, ..describe(own, language, &without_preferred) })
    }));
    let without_preferred = without_preferred.into_inner();
    count(&mut draft.counts, "concepts without a preferred term in the refset", without_preferred);
    retire(&concepts, replacements, draft);

    let mut languages = BTreeSet::new();
    languages.extend(descriptions.iter().map(|row| row.component.language));
    Ok(languages.iter().map(|code| String::from_utf8_lossy(code).into_owned()).collect())
}

/// The current state of all releases together.
struct Release {
    /// Whether each concept is active. The other lists hold active rows only.
    concepts: HashMap<u64, bool>,
    /// By concept, and then by id.
    descriptions: Vec<Row<Description>>,
    /// By child.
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
        let mut release = Self {
            concepts: concepts?.iter().map(|row| (row.id, row.active)).collect(),
            descriptions: descriptions?,
            is_a: is_a?,
            members: members?,
            replacements: replacements?,
        };
        release.descriptions.par_sort_unstable_by_key(|row| (row.component.concept, row.id));
        release.is_a.par_sort_unstable_by_key(|row| row.component.child);
        Ok(release)
    }

    /// A few unknown concepts are normal where an extension is newer than its base.
    fn check_whole(&self, files: &[ReleaseFile], counts: &mut Counts) -> Result<()> {
        let described = self.descriptions.par_iter().map(|row| row.component.concept);
        let related =
            self.is_a.par_iter().flat_map_iter(|row| [row.component.child, row.component.parent]);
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

/// The run of `sorted` rows that have a key.
fn with_key<C: Component>(sorted: &[Row<C>], wanted: u64, key: fn(&C) -> u64) -> &[Row<C>] {
    let rest = &sorted[sorted.partition_point(|row| key(&row.component) < wanted)..];
    &rest[..rest.iter().take_while(|row| key(&row.component) == wanted).count()]
}

fn is_in(language: &str, description: &Description) -> bool {
    description.language == language.as_bytes()
}

/// A concept's terms and names, from its descriptions in order of id.
fn describe(rows: &[Row<Description>], language: &str, without_preferred: &AtomicUsize) -> Entry {
    let rows = || rows.iter().filter(|row| !row.component.term.is_empty());
    let own = || rows().filter(|row| is_in(language, &row.component));
    let synonyms = || own().filter(|row| row.component.is_synonym);
    let full_name = || own().find(|row| !row.component.is_synonym);
    let term = |row: &Row<Description>| (without_tag(&row.component), row.component.case);

    let mut entry = Entry { terms: synonyms().map(term).collect(), ..Entry::default() };
    if let Some(row) = synonyms().find(|row| row.component.is_preferred) {
        entry.preferred = Some(without_tag(&row.component));
    } else if own().next().is_some() {
        without_preferred.fetch_add(1, Ordering::Relaxed);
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
    let is_tagged = !description.is_synonym && term.ends_with(')');
    let tagged = is_tagged.then(|| term.rsplit_once(" (")).flatten();
    tagged.map_or(term, |(name, _)| name.trim_end()).to_owned()
}

fn retire(
    concepts: &HashMap<u64, bool>,
    mut replacements: Vec<Row<Replacement>>,
    draft: &mut Draft,
) {
    replacements.sort_unstable_by_key(|row| (row.component.old, row.component.new));
    for (&old, _) in concepts.iter().filter(|&(_, &active)| !active) {
        let own = with_key(&replacements, old, |replacement| replacement.old);
        let new = own.iter().map(|row| row.component.new.to_compact_string());
        draft.retire(old.to_compact_string(), new.collect());
    }
}
