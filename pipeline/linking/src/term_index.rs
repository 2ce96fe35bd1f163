//! Finds the concept that a string names.

use foldhash::HashMap;
use ontobert_schemas::{Case, Term};

use crate::normalise::{normalise, normalise_keeping_case};

/// Longer words in capitals are more likely an ontology's house style than acronyms.
const LONGEST_ACRONYM: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lookup<'a> {
    Concept(&'a str),
    /// It names several concepts, and is not the preferred term of just one.
    Ambiguous,
    /// It is a term but for its capitals, as `als` is to `ALS`.
    WrongCase,
    Unknown,
}

impl<'a> Lookup<'a> {
    pub fn concept(self) -> Option<&'a str> {
        if let Self::Concept(concept) = self { Some(concept) } else { None }
    }
}

struct Entry<'a> {
    term: &'a Term,
    /// The characters of the normal form that must be capitals.
    capitals: Vec<usize>,
}

pub struct TermIndex<'a> {
    entries: HashMap<String, Vec<Entry<'a>>>,
}

impl<'a> TermIndex<'a> {
    pub fn new(terms: &'a [Term]) -> Self {
        let mut entries = HashMap::<_, Vec<_>>::default();
        entries.reserve(terms.len());
        for term in terms {
            let entry = Entry { term, capitals: required_capitals(term) };
            entries
                .entry(normalise(&term.term))
                .or_insert_with(|| Vec::with_capacity(1))
                .push(entry);
        }
        Self { entries }
    }

    pub fn lookup(&self, text: &str) -> Lookup<'a> {
        let Some(entries) = self.entries.get(&normalise(text)) else { return Lookup::Unknown };
        let fits = |entry: &&Entry| {
            entry.capitals.is_empty() || {
                let written: Vec<_> = normalise_keeping_case(text).chars().collect();
                entry.capitals.iter().all(|&at| written.get(at).is_some_and(|c| c.is_uppercase()))
            }
        };
        let fitting = || entries.iter().filter(fits).map(|entry| entry.term);
        let sole =
            sole_concept(fitting()).or_else(|| sole_concept(fitting().filter(|t| t.preferred)));
        match sole {
            Some(concept) => Lookup::Concept(concept),
            None if fitting().next().is_none() => Lookup::WrongCase,
            None => Lookup::Ambiguous,
        }
    }
}

fn sole_concept<'a>(mut terms: impl Iterator<Item = &'a Term>) -> Option<&'a str> {
    let first = &terms.next()?.concept_id;
    terms.all(|term| term.concept_id == *first).then_some(first)
}

/// An acronym keeps its capitals. So does a one-word term whose case RF2 calls significant (`Mg`,
/// `Down`); in a longer term the other words settle the meaning, and notes often drop capitals.
fn required_capitals(term: &Term) -> Vec<usize> {
    let chars: Vec<_> = normalise_keeping_case(&term.term).chars().collect();
    let significant_from = match term.case_significance {
        Case::Sensitive if !chars.contains(&' ') => 0,
        Case::FirstInsensitive if !chars.contains(&' ') => 1,
        _ => usize::MAX,
    };
    let (mut capitals, mut start) = (Vec::new(), 0);
    for word in chars.split(|c| !c.is_alphanumeric()) {
        let upper = word.iter().filter(|c| c.is_uppercase()).count();
        let lower = word.iter().filter(|c| c.is_lowercase()).count();
        let acronym = (2..=LONGEST_ACRONYM).contains(&upper) && upper > lower;
        let kept = |&at: &usize| chars[at].is_uppercase() && (acronym || at >= significant_from);
        capitals.extend((start..start + word.len()).filter(kept));
        start += word.len() + 1;
    }
    capitals
}

#[cfg(test)]
mod tests {
    use super::*;

    fn term(concept: &str, text: &str, preferred: bool, case_significance: Case) -> Term {
        Term { concept_id: concept.into(), term: text.into(), preferred, case_significance }
    }

    #[test]
    fn case_is_ignored_except_in_acronyms() {
        let terms = ["koorts", "ALS", "IgA-nefropathie", "HOOFDPIJN"]
            .map(|text| term(text, text, true, Case::Insensitive));
        let index = TermIndex::new(&terms);
        for text in ["KOORTS", "Koorts", "koorts"] {
            assert_eq!(index.lookup(text), Lookup::Concept("koorts"));
        }
        assert_eq!(index.lookup("ALS"), Lookup::Concept("ALS"));
        assert_eq!(index.lookup("als"), Lookup::WrongCase);
        assert_eq!(index.lookup("Als"), Lookup::WrongCase);
        assert_eq!(index.lookup("IGA-Nefropathie"), Lookup::Concept("IgA-nefropathie"));
        assert_eq!(index.lookup("hoofdpijn"), Lookup::Concept("HOOFDPIJN"));
        assert_eq!(index.lookup("hoest"), Lookup::Unknown);
    }

    #[test]
    fn significant_case_binds_one_word_terms() {
        let terms = [
            term("1", "Down", false, Case::Sensitive),
            term("2", "ziekte van Lyme", true, Case::FirstInsensitive),
        ];
        let index = TermIndex::new(&terms);
        assert_eq!(index.lookup("down"), Lookup::WrongCase);
        assert_eq!(index.lookup("DOWN"), Lookup::Concept("1"));
        assert_eq!(index.lookup("Ziekte van lyme"), Lookup::Concept("2"));
    }

    #[test]
    fn a_shared_string_goes_to_the_concept_that_prefers_it() {
        let terms =
            [("1", "kou", false), ("2", "Kou", true), ("1", "roos", false), ("2", "roos", false)]
                .map(|(concept, text, preferred)| {
                    term(concept, text, preferred, Case::Insensitive)
                });
        let index = TermIndex::new(&terms);
        assert_eq!(index.lookup("kou"), Lookup::Concept("2"));
        assert_eq!(index.lookup("roos"), Lookup::Ambiguous);
    }
}
