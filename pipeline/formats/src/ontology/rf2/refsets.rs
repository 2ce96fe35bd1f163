//! Chooses the language refset, which says which synonym of a concept is preferred.

use std::collections::BTreeMap;

use anyhow::{Result, anyhow};
use foldhash::{HashMap, HashMapExt};
use rayon::prelude::*;

use super::is_in;
use super::rows::{Acceptability, Description, Row};

/// The Netherlands, Sweden, and US English.
const MAIN_REFSETS: [(&str, u64); 3] =
    [("nl", 31000146106), ("sv", 46011000052107), ("en", 900000000000509007)];

/// Says of the language's `descriptions` which are preferred.
pub fn mark_preferred(
    descriptions: &mut [Row<Description>],
    members: Vec<Row<Acceptability>>,
    language: &str,
    named: Option<&str>,
) -> Result<()> {
    let mut places = HashMap::with_capacity(descriptions.len());
    let in_language =
        descriptions.iter().zip(0_u32..).filter(|(row, _)| is_in(language, &row.component));
    places.extend(in_language.map(|(row, place)| (row.id, place)));
    let place_of = |row: &Row<Acceptability>| places.get(&row.component.description).copied();
    let member_places: Vec<_> = members.par_iter().map(place_of).collect();
    let members =
        || members.iter().zip(&member_places).filter_map(|(row, &at)| Some((&row.component, at?)));

    let mut sizes = BTreeMap::new();
    for (member, _) in members() {
        *sizes.entry(member.refset).or_insert(0_usize) += 1;
    }
    let refset = match named {
        // Without descriptions, the missing language is the error to report.
        Some(named) if !places.is_empty() => Some(find_named(named, &sizes, language)?),
        _ => main_or_largest(&sizes, language),
    };
    for (_, place) in members().filter(|(m, _)| m.is_preferred && Some(m.refset) == refset) {
        descriptions[place as usize].component.is_preferred = true;
    }
    Ok(())
}

/// A few stray rows of the main refset do not make it present.
fn main_or_largest(sizes: &BTreeMap<u64, usize>, language: &str) -> Option<u64> {
    let (&largest, &most) = sizes.iter().max_by_key(|&(_, size)| size)?;
    let main = MAIN_REFSETS.iter().find(|(code, _)| *code == language).map(|&(_, id)| id);
    main.filter(|id| sizes.get(id).is_some_and(|&size| size >= most / 10)).or(Some(largest))
}

fn find_named(named: &str, sizes: &BTreeMap<u64, usize>, language: &str) -> Result<u64> {
    named.trim().parse().ok().filter(|id| sizes.contains_key(id)).ok_or_else(|| {
        let present: Vec<_> = sizes.keys().map(u64::to_string).collect();
        let or_set = format!(", or set it to one of: {}", present.join(", "));
        anyhow!(
            "no language refset {named} for \"{language}\". Remove ontology.refset{}.",
            if present.is_empty() { "" } else { &or_set }
        )
    })
}
