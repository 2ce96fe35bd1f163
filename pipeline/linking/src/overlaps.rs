//! Thins out links that say the same thing twice.

use std::collections::BTreeMap;

use ontobert_schemas::Link;

/// Of overlapping links to one concept, keeps the best, then the shortest. Links to different
/// concepts may nest. Returns them in the order of the text.
pub fn collapse_overlaps(mut links: Vec<Link>) -> Vec<Link> {
    fn subject(link: &Link) -> (u64, &str) {
        (link.sentence_id, &link.concept_id)
    }
    let rest = |link: &Link| (link.method, link.char_end.0 - link.char_start.0, link.char_start);
    links.sort_by(|a, b| {
        subject(a).cmp(&subject(b)).then(b.score.total_cmp(&a.score)).then(rest(a).cmp(&rest(b)))
    });
    let mut kept = Vec::with_capacity(links.len());
    for rivals in links.chunk_by(|a, b| subject(a) == subject(b)) {
        let mut ends_by_start = BTreeMap::new();
        for link in rivals {
            let before = ends_by_start.range(..link.char_end).next_back();
            if before.is_none_or(|(_, &end)| end <= link.char_start) {
                ends_by_start.insert(link.char_start, link.char_end);
                kept.push(link.clone());
            }
        }
    }
    kept.sort_by_key(|link| (link.sentence_id, link.char_start, link.char_end));
    kept
}

#[cfg(test)]
mod tests {
    use ontobert_schemas::{CharOffset, LinkMethod, Role};

    use super::*;

    fn kept(links: &[(usize, usize, &str, f32)]) -> Vec<String> {
        let sentence = "de pijn op de borst en pijn";
        let link = |&(start, end, concept, score): &(usize, usize, &str, f32)| Link {
            sentence_id: 1,
            role: Role::Train,
            char_start: CharOffset(start as u32),
            char_end: CharOffset(end as u32),
            text: sentence[start..end].into(),
            concept_id: concept.into(),
            method: LinkMethod::Embed,
            score,
        };
        collapse_overlaps(links.iter().map(link).collect()).into_iter().map(|l| l.text).collect()
    }

    #[test]
    fn the_best_link_to_a_concept_wins_and_then_the_shortest() {
        assert_eq!(kept(&[(0, 7, "a", 0.95), (3, 7, "a", 0.9)]), ["de pijn"]);
        assert_eq!(kept(&[(0, 7, "a", 0.9), (3, 7, "a", 0.9)]), ["pijn"]);
    }

    #[test]
    fn other_concepts_nest_and_repeats_stay() {
        let links = [(23, 27, "a", 1.0), (3, 19, "b", 1.0), (3, 7, "a", 1.0)];
        assert_eq!(kept(&links), ["pijn", "pijn op de borst", "pijn"]);
    }
}
