//! The ontology while its sources are merged, when concepts still go by their ids.

use compact_str::CompactString;
use foldhash::HashMap;
use rayon::prelude::*;

use super::{Case, Concept, Ontology, Term};
use crate::{Counts, count};

/// Real chains of replacements take a few steps. A longer one is a loop.
const LONGEST_CHAIN: usize = 100;

/// Ids are short, and so lie in the maps and lists themselves.
pub type Id = CompactString;

#[derive(Default)]
pub struct Draft {
    pub concepts: HashMap<Id, Entry>,
    /// Old ids, each with its replacement if it has one.
    pub retired: HashMap<Id, Option<Id>>,
    pub counts: Counts,
}

#[derive(Default)]
pub struct Entry {
    /// One of `terms`. Without it, the first of them is preferred.
    pub preferred: Option<String>,
    pub fallback_name: Option<String>,
    pub terms: Vec<(String, Case)>,
    pub parents: Vec<Id>,
}

impl Draft {
    /// The active concept that an id stands for.
    pub fn current<'a>(&'a self, id: &'a str) -> Option<&'a str> {
        chain(&self.retired, id).find(|&id| self.concepts.contains_key(id))
    }

    /// Retires an id in favour of the first of `replacements`.
    pub fn retire(&mut self, id: Id, replacements: Vec<Id>) {
        let several = replacements.iter().any(|other| *other != replacements[0]);
        count(&mut self.counts, "retired ids with several replacements", several.into());
        self.retired.insert(id, replacements.into_iter().next());
    }

    pub fn finish(self) -> Ontology {
        let Self { concepts, retired, mut counts } = self;
        let mut entries = Vec::from_iter(concepts);
        entries.par_sort_unstable_by(|(one, _), (other, _)| one.cmp(other));
        let indexes: HashMap<Id, u32> = entries.iter().map(|(id, _)| id.clone()).zip(0..).collect();
        let current = |id: &str| chain(&retired, id).find_map(|id| indexes.get(id).copied());

        let is_a = edges(&entries, current, &mut counts);
        let mut replaced = Vec::new();
        for id in retired.keys().filter(|&id| !indexes.contains_key(id)) {
            match current(id) {
                Some(concept) => replaced.push((id.to_string(), concept)),
                None => count(&mut counts, "retired ids without a replacement", 1),
            }
        }
        replaced.par_sort_unstable();

        let repeats = entries.par_iter_mut().map(|(_, entry)| entry.settle_terms()).sum();
        count(&mut counts, "repeated terms", repeats);
        let (mut concepts, mut terms) = (Vec::with_capacity(entries.len()), Vec::new());
        for (concept, (id, entry)) in (0..).zip(entries) {
            let preferred_term = entry.preferred;
            let fallback_name = entry.fallback_name.filter(|_| preferred_term.is_none());
            count(&mut counts, "concepts without a term", preferred_term.is_none().into());
            concepts.push(Concept { id: id.into(), preferred_term, fallback_name });
            terms.extend(entry.terms.into_iter().map(|(text, case)| Term { concept, text, case }));
        }
        Ontology { concepts, terms, is_a, retired: replaced, counts }
    }
}

impl Entry {
    /// Chooses the preferred term, sorts the terms, and returns how many were repeats.
    fn settle_terms(&mut self) -> usize {
        if self.preferred.is_none() {
            self.preferred = self.terms.first().map(|(text, _)| text.clone());
        }
        // Of equal texts, the one whose case matters least sorts first and stays.
        let listed = self.terms.len();
        self.terms.sort_unstable();
        self.terms.dedup_by(|later, earlier| later.0 == earlier.0);
        listed - self.terms.len()
    }
}

/// An id, its replacement, the replacement of that, and so on.
fn chain<'a>(retired: &'a HashMap<Id, Option<Id>>, id: &'a str) -> impl Iterator<Item = &'a str> {
    let mut last = id;
    let replacements = std::iter::from_fn(move || {
        last = retired.get(last)?.as_deref()?;
        Some(last)
    });
    std::iter::once(id).chain(replacements).take(LONGEST_CHAIN)
}

fn edges(
    entries: &[(Id, Entry)],
    current: impl Fn(&str) -> Option<u32> + Sync,
    counts: &mut Counts,
) -> Vec<(u32, u32)> {
    let current = &current;
    let named = entries.par_iter().enumerate().flat_map_iter(|(child, (_, entry))| {
        entry.parents.iter().map(move |parent| (child as u32, current(parent)))
    });
    let mut is_a = Vec::new();
    for (child, parent) in named.collect::<Vec<_>>() {
        match parent {
            None => count(counts, "IS-A edges to missing concepts", 1),
            Some(parent) if parent == child => count(counts, "IS-A edges to self", 1),
            Some(parent) => is_a.push((child, parent)),
        }
    }
    is_a.par_sort_unstable();
    is_a.dedup();
    is_a
}
