//! The current state of all releases together.

use anyhow::{Result, ensure};
use foldhash::{HashMap, HashMapExt, HashSet};
use rayon::iter::Either;
use rayon::join;
use rayon::prelude::*;

use super::components::{Acceptability, Concept, Description, IsA, Parse, Replacement};
use super::files::{Content, ReleaseFile};
use super::rows::{self, Blocks, Row};
use super::versions::{joined, latest};
use crate::ontology::Texts;

/// SNOMED CT's top concept, which every edition has and no extension.
const ROOT: u64 = 138875005;

pub struct Release<'t> {
    /// By id, active or not. The other lists hold active rows only.
    pub concepts: Vec<Row<Concept>>,
    /// For each concept, its place among the active ones, if it is one.
    pub places: HashMap<u64, Option<u32>>,
    /// By concept, and then by id.
    pub descriptions: Vec<Row<Description<'t>>>,
    /// The place of each description that is in the recipe's language.
    pub in_language: HashMap<u64, u32>,
    /// The places of child and parent, where both are active.
    pub is_a: Vec<(u32, u32)>,
    pub other_is_a: Vec<IsA>,
    pub members: Vec<Vec<Acceptability>>,
    /// By old id, and then by new id.
    pub replacements: Vec<Row<Replacement>>,
}

impl<'t> Release<'t> {
    pub fn read(files: &[ReleaseFile], language: &str, texts: &'t Texts) -> Result<Self> {
        // With few threads the largest lists come first, and have shrunk before the others grow.
        let (members, (is_a, (descriptions, (concepts, replacements)))) = join(
            || components(files, texts),
            || {
                let small = || (concepts(files, texts), replacements(files, texts));
                join(
                    || components(files, texts),
                    || join(|| descriptions(files, language, texts), small),
                )
            },
        );
        let ((concepts, places), (descriptions, in_language)) = (concepts?, descriptions?);
        let (edges, members, replacements) = (is_a?, members?, replacements?);
        let placed = |edge: IsA| match [edge.child, edge.parent].map(|id| *places.get(&id)?) {
            [Some(child), Some(parent)] => Either::Left((child, parent)),
            _ => Either::Right(edge),
        };
        let (is_a, other_is_a) = edges.into_par_iter().flatten_iter().partition_map(placed);
        Ok(Self {
            concepts,
            places,
            descriptions,
            in_language,
            is_a,
            other_is_a,
            members,
            replacements,
        })
    }

    /// Returns how many concepts are unknown. A few are, where an extension is newer than its base.
    pub fn check_whole(&self, files: &[ReleaseFile]) -> Result<usize> {
        let by_concept =
            self.descriptions.par_chunk_by(|a, b| a.component.concept == b.component.concept);
        let described = by_concept.map(|own| own[0].component.concept);
        let related = self.other_is_a.par_iter().flat_map_iter(|edge| [edge.child, edge.parent]);
        let unknown: HashSet<_> =
            described.chain(related).filter(|id| !self.places.contains_key(id)).collect();
        let has_base = self.places.contains_key(&ROOT) && unknown.len() < self.places.len();
        ensure!(
            unknown.is_empty() || has_base,
            "the base edition is missing: {} concepts are used but not defined. An extension \
             needs the edition that it builds on, so add that to ontology.paths.",
            unknown.len()
        );
        ensure!(
            files.iter().any(|file| file.content == Content::Relationships),
            "no sct2_Relationship file, so no hierarchy. Name the whole release in ontology.paths."
        );
        Ok(unknown.len())
    }
}

fn active<'t, C: Parse<'t>>(files: &[ReleaseFile], texts: &'t Texts) -> Result<Blocks<C>> {
    Ok(latest(rows::read(files, texts)?, |row| row.active))
}

/// Of the active rows, in blocks.
fn components<'t, C: Parse<'t>>(files: &[ReleaseFile], texts: &'t Texts) -> Result<Vec<Vec<C>>> {
    let bare = |rows: Vec<Row<C>>| {
        // A new list, since `collect` would keep the memory of the old one.
        let mut components = Vec::with_capacity(rows.len());
        components.extend(rows.into_iter().map(|row| row.component));
        components
    };
    Ok(active(files, texts)?.into_par_iter().map(bare).collect())
}

/// Rows, and a place for each of their ids.
type Indexed<C, Place> = (Vec<Row<C>>, HashMap<u64, Place>);

fn concepts(files: &[ReleaseFile], texts: &Texts) -> Result<Indexed<Concept, Option<u32>>> {
    let mut rows = joined(latest(rows::read::<Concept>(files, texts)?, |_| true));
    rows.par_sort_by_key(|row| row.id);
    let mut next_place = 0..;
    let place = |row: &Row<Concept>| (row.id, if row.active { next_place.next() } else { None });
    let places = rows.iter().map(place).collect();
    Ok((rows, places))
}

fn descriptions<'t>(
    files: &[ReleaseFile],
    language: &str,
    texts: &'t Texts,
) -> Result<Indexed<Description<'t>, u32>> {
    let mut rows = joined(active::<Description>(files, texts)?);
    rows.par_sort_unstable_by_key(|row| {
        u128::from(row.component.concept) << 64 | u128::from(row.id)
    });
    let own = || rows.iter().zip(0..).filter(|(row, _)| row.component.is_in(language));
    let mut places = HashMap::with_capacity(own().count());
    places.extend(own().map(|(row, place)| (row.id, place)));
    Ok((rows, places))
}

fn replacements(files: &[ReleaseFile], texts: &Texts) -> Result<Vec<Row<Replacement>>> {
    let mut rows = joined(active::<Replacement>(files, texts)?);
    rows.sort_unstable_by_key(|row| (row.component.old, row.component.new));
    Ok(rows)
}
