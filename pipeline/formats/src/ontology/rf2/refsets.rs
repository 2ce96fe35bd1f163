//! Chooses the language refset, which says which synonym of a concept is preferred.

use std::collections::BTreeMap;

use anyhow::{Result, anyhow};
use rayon::prelude::*;

use super::components::Acceptability;
use super::release::Release;

/// The Netherlands, Sweden, and US English.
const MAIN_REFSETS: [(&str, u64); 3] =
    [("nl", 31000146106), ("sv", 46011000052107), ("en", 900000000000509007)];

/// The places of the descriptions that are in the language, and preferred.
pub fn preferred(release: &Release, language: &str, named: Option<&str>) -> Result<Vec<u32>> {
    let main = MAIN_REFSETS.iter().find(|(code, _)| *code == language).map(|&(_, id)| id);
    // The main refset usually has so many of all rows that the others need not be counted.
    let all_rows: usize = release.members.iter().map(Vec::len).sum();
    let by_main = preferred_by(release, main.filter(|_| named.is_none()));
    if by_main.len() > all_rows / 10 {
        return Ok(by_main);
    }
    let sizes = sizes(release);
    let refset = match named {
        // Without descriptions, the missing language is the error to report.
        Some(named) if !release.in_language.is_empty() => {
            Some(find_named(named, &sizes, language)?)
        }
        _ => main_or_largest(&sizes, main),
    };
    Ok(preferred_by(release, refset))
}

fn preferred_by(release: &Release, refset: Option<u64>) -> Vec<u32> {
    let in_block = |members: &Vec<Acceptability>| {
        let preferred = members.iter().filter(|it| it.is_preferred & (Some(it.refset) == refset));
        // Listed first, so that the look-ups can wait for memory side by side.
        let ids = Vec::from_iter(preferred.map(|member| member.description));
        ids.into_iter().filter_map(|id| release.in_language.get(&id).copied())
    };
    release.members.par_iter().flat_map_iter(in_block).collect()
}

/// How many members in the language each refset has.
fn sizes(release: &Release) -> BTreeMap<u64, usize> {
    let mut sizes = BTreeMap::new();
    for member in release.members.iter().flatten() {
        if release.in_language.contains_key(&{ member.description }) {
            *sizes.entry(member.refset).or_insert(0) += 1;
        }
    }
    sizes
}

/// A few stray rows of the main refset do not make it present.
fn main_or_largest(sizes: &BTreeMap<u64, usize>, main: Option<u64>) -> Option<u64> {
    let (&largest, &most) = sizes.iter().max_by_key(|&(_, size)| size)?;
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
