//! The active concepts of the generated release: the hierarchy, with terms.

use foldhash::HashSet;
use rand::Rng;
use rand::seq::SliceRandom;
use xxhash_rust::xxh3::xxh3_64;

use super::hierarchy::{self, Node};
use super::names::Name;
use super::{CONCEPTS, LINKED_CONCEPTS, Random, Seed, Words};

/// The chance of each further synonym: 2.8 terms for a finding or a procedure, and 1.6 elsewhere.
const LINKABLE_SYNONYM_CHANCE: f64 = 0.644;
const OTHER_SYNONYM_CHANCE: f64 = 0.375;
/// The chance that a concept's name owes nothing to its parent's.
const NEW_NAME_CHANCE: f64 = 0.25;
/// Longer terms, and those with two prepositions, are seldom one span.
const MOST_WORDS_IN_TEXT: usize = 4;
/// Most nouns are no term by themselves, or most spans would link.
const NOUNS_PER_TERM: u64 = 6;

pub struct Ontology {
    pub nodes: Vec<Node>,
    /// For each node, in lower case, the preferred term first. No two are equal.
    pub terms: Vec<Vec<String>>,
}

impl Ontology {
    pub fn new(words: &Words, concepts: usize) -> Self {
        let random = &mut Seed::Names.random();
        let nodes = hierarchy::grow(concepts);
        let (mut names, mut terms) = (Vec::<Name>::new(), Vec::new());
        let mut taken = HashSet::default();
        for node in &nodes {
            let start = if node.is_top() || random.random_bool(NEW_NAME_CHANCE) {
                Name::new(words, random)
            } else {
                names[node.parents[0]].clone()
            };
            let name = first_free(start, &mut taken, words, random);
            let mut own = vec![name.text()];
            let chance =
                if node.branch.linkable { LINKABLE_SYNONYM_CHANCE } else { OTHER_SYNONYM_CHANCE };
            while random.random_bool(chance) {
                own.push(first_free(name.clone(), &mut taken, words, random).text());
            }
            names.push(name);
            terms.push(own);
        }
        Self { nodes, terms }
    }

    /// A term each for the paper's share of the concepts. As in real text, short ones come first,
    /// and every term of one word is among them.
    pub fn mentioned_terms(&self) -> Vec<&str> {
        let shortest = self.linkable().filter_map(|own| own.iter().min_by_key(|term| words(term)));
        let all: HashSet<_> = self.linkable().flatten().map(String::as_str).collect();
        let holds_another = |term: &str| {
            let words: Vec<_> = term.split(' ').collect();
            (2..words.len())
                .flat_map(|n| words.windows(n))
                .any(|part| all.contains(&*part.join(" ")))
        };
        let fits = |term: &&str| {
            words(term) <= MOST_WORDS_IN_TEXT && !term.contains(" due to ") && !holds_another(term)
        };
        let mut terms: Vec<_> = shortest.map(String::as_str).filter(fits).collect();
        terms.shuffle(&mut Seed::Text.random());
        terms.sort_by_key(|term| words(term) > 1);
        terms.truncate(self.nodes.len() * LINKED_CONCEPTS / CONCEPTS);
        terms.sort_by_key(|term| words(term));
        terms
    }

    /// The short terms of all other linkable concepts, which text could hit by chance.
    pub fn short_terms_beside(&self, mentioned: &[&str]) -> HashSet<&str> {
        let mentioned: HashSet<_> = mentioned.iter().copied().collect();
        let others = self.linkable().filter(|own| !own.iter().any(|t| mentioned.contains(&**t)));
        others.flatten().map(String::as_str).filter(|term| words(term) <= 3).collect()
    }

    fn linkable(&self) -> impl Iterator<Item = &Vec<String>> {
        let all = self.nodes.iter().zip(&self.terms);
        all.filter(|(node, _)| node.branch.linkable).map(|(_, terms)| terms)
    }
}

fn words(term: &str) -> usize {
    term.split(' ').count()
}

fn first_free<'a>(
    mut name: Name<'a>,
    taken: &mut HashSet<String>,
    words: &Words<'a>,
    random: &mut Random,
) -> Name<'a> {
    loop {
        let text = name.text();
        let may_be_term =
            text.contains(' ') || xxh3_64(text.as_bytes()).is_multiple_of(NOUNS_PER_TERM);
        if may_be_term && taken.insert(text) {
            return name;
        }
        name = name.varied(words, random);
    }
}
