//! From entities to BIO tags, and back.

use std::cmp::Reverse;
use std::ops::Range;

use ontobert_schemas::CharOffset;

use super::labels::{Mark, Prediction};
use crate::tokenizer::overlapping::{WindowedText, Word};

/// With the entity's label.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tag {
    Outside,
    Begin(usize),
    Inside(usize),
}

impl Tag {
    /// The outputs of a new model: O, and then B and I for each label.
    pub fn all(labels: usize) -> Vec<Self> {
        let of_labels = (0..labels).flat_map(|label| [Self::Begin(label), Self::Inside(label)]);
        [Self::Outside].into_iter().chain(of_labels).collect()
    }

    /// Its place among those.
    pub fn output(self) -> usize {
        match self {
            Self::Outside => 0,
            Self::Begin(label) => 2 * label + 1,
            Self::Inside(label) => 2 * label + 2,
        }
    }
}

/// The tag of each token, and the number of entities that decoding those tags does not give back.
/// An entity covers the words that it touches. Of entities that share a word, the longest stays.
pub fn encode(
    text: &WindowedText,
    mut entities: Vec<(Range<CharOffset>, usize)>,
) -> (Vec<Tag>, usize) {
    entities
        .sort_by_key(|(chars, label)| (Reverse(chars.end.0 - chars.start.0), chars.start, *label));
    entities.dedup();
    let (mut tags, mut unreachable) = (vec![Tag::Outside; text.token_count], entities.len());
    for (chars, label) in entities {
        let from = text.words.partition_point(|word| word.chars.end <= chars.start);
        let to = text.words.partition_point(|word| word.chars.start < chars.end);
        if from >= to || chars.is_empty() {
            continue;
        }
        let (first, last) = (&text.words[from], &text.words[to - 1]);
        let own = &mut tags[first.tokens.start..last.tokens.end];
        if own.iter().all(|&tag| tag == Tag::Outside) {
            own.fill(Tag::Inside(label));
            own[0] = Tag::Begin(label);
            unreachable -= usize::from(chars == (first.chars.start..last.chars.end));
        }
    }
    (tags, unreachable)
}

/// The entities among words that each have a tag and its probability.
pub fn decode(words: &[Word], tags: impl Iterator<Item = (Tag, f32)>) -> Vec<Prediction> {
    let tagged: Vec<_> = tags.zip(words).map(|((tag, score), word)| (tag, score, word)).collect();
    let continues = |before: Tag, tag: Tag| match before {
        Tag::Begin(label) | Tag::Inside(label) => tag == Tag::Inside(label),
        Tag::Outside => false,
    };
    let entity = |run: &[(Tag, f32, &Word)]| {
        let (Tag::Begin(label) | Tag::Inside(label)) = run[0].0 else { return None };
        let chars = run[0].2.chars.start..run[run.len() - 1].2.chars.end;
        let score = run.iter().map(|(_, score, _)| score).sum::<f32>() / run.len() as f32;
        Some(Prediction { mark: Mark { label, chars: Some(chars) }, score })
    };
    tagged.chunk_by(|before, next| continues(before.0, next.0)).filter_map(entity).collect()
}
