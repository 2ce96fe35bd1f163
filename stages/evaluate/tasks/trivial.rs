//! What can be predicted without a model: the score that fine-tuning has to beat.

use std::collections::BTreeMap;

use foldhash::HashMap;
use ontobert_metrics::Found;
use ontobert_runtime::recipe::TaskKind;
use ontobert_schemas::{CharMap, CharOffset, Split, TaskDocument};

use super::scoring::Scorer;

/// In words and other characters.
const LONGEST_ENTITY: usize = 32;

/// The training split's entities wherever they stand, its most frequent class, the positive class,
/// or all of its labels.
pub fn predict(scorer: &Scorer, split: Split, fold: Option<u32>) -> Vec<Found> {
    let (data, train) = (scorer.data, scorer.gold(Split::Train, fold));
    let documents = data.split(split, fold);
    let mut frequencies = BTreeMap::<usize, usize>::new();
    train.iter().for_each(|found| *frequencies.entry(found.label).or_default() += 1);
    let labels: Vec<usize> = match scorer.kind {
        TaskKind::Ner => {
            let known = known_entities(&data.documents, &train);
            return documents.flat_map(|document| look_up(document, &known)).collect();
        }
        TaskKind::Binary => Vec::from_iter(scorer.positive),
        TaskKind::Multiclass => Vec::from_iter(most_frequent(&frequencies)),
        TaskKind::Multilabel => frequencies.into_keys().collect(),
    };
    let numbers = documents.map(|document| document.document_number as usize);
    let all = |document| labels.iter().map(move |&label| Found { document, chars: 0..0, label });
    numbers.flat_map(all).collect()
}

fn most_frequent(frequencies: &BTreeMap<usize, usize>) -> Option<usize> {
    frequencies.iter().max_by_key(|(_, frequency)| **frequency).map(|(&label, _)| label)
}

/// Each entity's text, with its most frequent type.
fn known_entities<'a>(documents: &'a [TaskDocument], train: &[Found]) -> HashMap<&'a str, usize> {
    let mut types = HashMap::<_, BTreeMap<usize, usize>>::default();
    for entities in train.chunk_by(|a, b| a.document == b.document) {
        let text = CharMap::new(&documents[entities[0].document].text);
        for Found { chars, label, .. } in entities {
            let text = text.slice(CharOffset(chars.start)..CharOffset(chars.end));
            *types.entry(text.unwrap_or_default()).or_default().entry(*label).or_default() += 1;
        }
    }
    types.into_iter().filter_map(|(text, types)| Some((text, most_frequent(&types)?))).collect()
}

/// The longest known text at each place, from left to right, and never within a word.
fn look_up(document: &TaskDocument, known: &HashMap<&str, usize>) -> Vec<Found> {
    let (text, mut in_word) = (document.text.as_str(), false);
    let is_border = |&(_, c): &(usize, char)| {
        !(std::mem::replace(&mut in_word, c.is_alphanumeric()) && c.is_alphanumeric())
    };
    let borders = text.char_indices().filter(is_border).map(|(byte, _)| byte);
    let (borders, chars) = (Vec::from_iter(borders.chain([text.len()])), CharMap::new(text));
    let (mut found, mut start) = (Vec::new(), 0);
    while start + 1 < borders.len() {
        let ends = (start + 1..borders.len()).take(LONGEST_ENTITY).rev();
        let label_to = |end: usize| Some((end, *known.get(&text[borders[start]..borders[end]])?));
        let longest = ends.filter_map(label_to).next();
        found.extend(longest.map(|(end, label)| Found {
            document: document.document_number as usize,
            chars: chars.char(borders[start]).0..chars.char(borders[end]).0,
            label,
        }));
        start = longest.map_or(start + 1, |(end, _)| end);
    }
    found
}
