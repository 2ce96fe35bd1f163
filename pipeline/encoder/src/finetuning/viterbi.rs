//! The best sequence of tags among the valid ones.

use ontobert_math::first_maximum;

use super::tags::Tag;

/// For each word the output of its tag, such that the sum of their scores is highest and `I-x`
/// follows only `B-x` or `I-x`. A model without `B-x` may use `I-x` anywhere.
// scores: [words, tags]
pub fn best_path(scores: &[f32], tags: &[Tag]) -> Vec<usize> {
    let needed = |tag: &Tag| match *tag {
        Tag::Inside(label) => tags.iter().position(|&other| other == Tag::Begin(label)),
        _ => None,
    };
    let begins: Vec<Option<usize>> = tags.iter().map(needed).collect();
    // The best total of a path that ends in each tag. No entity is open before the first word.
    let closed = |begin: &Option<usize>| if begin.is_some() { f32::NEG_INFINITY } else { 0.0 };
    let mut totals: Vec<f32> = begins.iter().map(closed).collect();
    let mut came_from = Vec::with_capacity(scores.len());
    for (word, scores) in scores.chunks_exact(tags.len()).enumerate() {
        let (best, highest) = first_maximum(&totals);
        let extend = |(tag, begin): (usize, &Option<usize>)| {
            let before = match *begin {
                None => best,
                Some(begin) if word > 0 && totals[begin] >= totals[tag] => begin,
                Some(_) => tag,
            };
            came_from.push(before as u32);
            // Totals stay near 0, where f32 is fine enough however long the document is.
            totals[before] - highest + scores[tag]
        };
        totals = begins.iter().enumerate().map(extend).collect();
    }
    let mut tag = first_maximum(&totals).0;
    let step_back = |came_from: &[u32]| {
        let before = came_from[tag] as usize;
        std::mem::replace(&mut tag, before)
    };
    let mut path: Vec<usize> = came_from.chunks_exact(tags.len()).rev().map(step_back).collect();
    path.reverse();
    path
}

#[cfg(test)]
mod tests {
    use rand::Rng;

    use super::*;
    use crate::random::{self, Purpose};

    #[test]
    fn the_path_is_the_best_of_all_valid_ones() {
        let tags = Tag::all(2);
        let is_valid = |path: &Vec<usize>| {
            (0..path.len()).all(|word| match tags[path[word]] {
                Tag::Inside(label) => {
                    word > 0
                        && [Tag::Begin(label), Tag::Inside(label)].contains(&tags[path[word - 1]])
                }
                _ => true,
            })
        };
        for trial in 0..300 {
            let (words, mut generator) = (trial % 6, random::generator(trial, Purpose::Masking, 0));
            let scores: Vec<f32> = (0..words * 5).map(|_| generator.random()).collect();
            let total = |path: &Vec<usize>| -> f32 {
                path.iter().zip(scores.chunks(5)).map(|(&tag, scores)| scores[tag]).sum()
            };
            let path = |code: usize| (0..words as u32).map(|w| code / 5_usize.pow(w) % 5).collect();
            let valid = (0..5_usize.pow(words as u32)).map(path).filter(is_valid);
            let best = valid.max_by(|a, b| total(a).total_cmp(&total(b))).unwrap();
            assert_eq!(best_path(&scores, &tags), best);
        }
    }

    #[test]
    fn a_model_without_begin_tags_starts_entities_with_inside() {
        let scores = [0.0, 1.0, 1.0, 0.0, 0.0, 1.0];
        assert_eq!(best_path(&scores, &[Tag::Outside, Tag::Inside(0)]), [1, 0, 1]);
    }
}
