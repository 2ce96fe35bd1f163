//! The ontology while its sources are merged, when concepts still go by their ids.

use foldhash::HashMap;

use super::{Case, Concept, Ontology, Term};
use crate::{Counts, count};

/// Real chains of replacements take a few steps. A longer one is a loop.
const LONGEST_CHAIN: usize = 100;

#[derive(Default)]
pub struct Draft {
    pub concepts: HashMap<String, Entry>,
    /// Old ids, each with its replacement if it has one.
    pub retired: HashMap<String, Option<String>>,
    pub counts: Counts,
}

#[derive(Default)]
pub struct Entry {
    /// One of `terms`. Without it, the first of them is preferred.
    pub preferred: Option<String>,
    pub fallback_name: Option<String>,
    pub terms: Vec<(String, Case)>,
    pub parents: Vec<String>,
}

impl Draft {
    /// The active concept that an id stands for.
    pub fn current<'a>(&'a self, mut id: &'a str) -> Option<&'a str> {
        for _ in 0..LONGEST_CHAIN {
            if self.concepts.contains_key(id) {
                return Some(id);
            }
            id = self.retired.get(id)?.as_deref()?;
        }
        None
    }

    /// Retires an id in favour of the first of `replacements`.
    pub fn retire(&mut self, id: String, replacements: Vec<String>) {
        let several = replacements.iter().any(|other| *other != replacements[0]);
        count(&mut self.counts, "retired ids with several replacements", several.into());
        self.retired.insert(id, replacements.into_iter().next());
    }

    pub fn finish(mut self) -> Ontology {
        let mut counts = std::mem::take(&mut self.counts);
        let mut ids: Vec<_> = self.concepts.keys().map(String::as_str).collect();
        ids.sort_unstable();
        let indexes = ids.into_iter().zip(0..).collect();
        let is_a = self.edges(&indexes, &mut counts);
        let retired = self.replacements(&indexes, &mut counts);

        let mut entries: Vec<_> = self.concepts.into_iter().collect();
        entries.sort_unstable_by(|(one, _), (other, _)| one.cmp(other));

        let (mut concepts, mut terms) = (Vec::new(), Vec::new());
        for (concept, (id, mut entry)) in (0..).zip(entries) {
            let first_term = || entry.terms.first().map(|(text, _)| text.clone());
            let preferred_term = entry.preferred.or_else(first_term);
            let fallback_name = entry.fallback_name.filter(|_| preferred_term.is_none());
            count(&mut counts, "concepts without a term", preferred_term.is_none().into());
            concepts.push(Concept { id, preferred_term, fallback_name });

            // Of equal texts, the one whose case matters least sorts first and stays.
            let listed = entry.terms.len();
            entry.terms.sort_unstable();
            entry.terms.dedup_by(|later, earlier| later.0 == earlier.0);
            count(&mut counts, "repeated terms", listed - entry.terms.len());
            terms.extend(entry.terms.into_iter().map(|(text, case)| Term { concept, text, case }));
        }
        Ontology { concepts, terms, is_a, retired, counts }
    }

    fn edges(&self, indexes: &HashMap<&str, u32>, counts: &mut Counts) -> Vec<(u32, u32)> {
        let mut is_a = Vec::new();
        for (id, entry) in &self.concepts {
            let child = indexes[id.as_str()];
            for parent in &entry.parents {
                match self.current(parent).map(|parent| indexes[parent]) {
                    None => count(counts, "IS-A edges to missing concepts", 1),
                    Some(parent) if parent == child => count(counts, "IS-A edges to self", 1),
                    Some(parent) => is_a.push((child, parent)),
                }
            }
        }
        is_a.sort_unstable();
        is_a.dedup();
        is_a
    }

    fn replacements(
        &self,
        indexes: &HashMap<&str, u32>,
        counts: &mut Counts,
    ) -> Vec<(String, u32)> {
        let mut retired = Vec::new();
        for id in self.retired.keys().filter(|id| !self.concepts.contains_key(*id)) {
            match self.current(id) {
                Some(current) => retired.push((id.clone(), indexes[current])),
                None => count(counts, "retired ids without a replacement", 1),
            }
        }
        retired.sort_unstable();
        retired
    }
}
