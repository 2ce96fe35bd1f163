//! Chooses the language refset, which says which synonym of a concept is preferred.

use std::collections::BTreeMap;

use anyhow::{Result, anyhow};
use foldhash::HashSet;

use super::rows::{Acceptability, Row};

/// The Netherlands, Sweden, and US English.
const MAIN_REFSETS: [(&str, u64); 3] =
    [("nl", 31000146106), ("sv", 46011000052107), ("en", 900000000000509007)];

/// Which of the language's `descriptions` are preferred.
pub fn preferred(
    members: &[Row<Acceptability>],
    descriptions: &HashSet<u64>,
    language: &str,
    named: Option<&str>,
) -> Result<HashSet<u64>> {
    let members = members.iter().map(|row| &row.component);
    let members: Vec<_> = members.filter(|m| descriptions.contains(&m.description)).collect();
    let mut sizes = BTreeMap::new();
    for member in &members {
        *sizes.entry(member.refset).or_insert(0_usize) += 1;
    }
    let refset = match named {
        // Without descriptions, the missing language is the error to report.
        Some(named) if !descriptions.is_empty() => Some(find_named(named, &sizes, language)?),
        _ => main_or_largest(&sizes, language),
    };
    let preferred = members.iter().filter(|m| m.is_preferred && Some(m.refset) == refset);
    Ok(preferred.map(|member| member.description).collect())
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
