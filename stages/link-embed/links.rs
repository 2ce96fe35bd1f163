//! All links: the exact ones, and the matches that reach the threshold.

use anyhow::{Result, ensure};
use ontobert_linking::collapse_overlaps;
use ontobert_runtime::{Counts, Job, Part, Table};
use ontobert_schemas::{ExactLink, Link, LinkMethod, Match, Role, Span, row};
use string_interner::{DefaultSymbol, Symbol};

use crate::strings::Strings;

const IN_TRAINING_TEXT: &str = "in training text";

row! {
    struct Verdict {
        text: String,
        concept_id: Option<String>,
        score: f32,
    }
}

/// The strings that link, which under a low threshold are tens of millions.
#[derive(Default)]
struct Accepted {
    texts: Strings,
    concepts: Strings,
    /// By the number of the text.
    concepts_and_scores: Vec<(DefaultSymbol, f32)>,
}

pub fn run(job: &Job) -> Result<()> {
    let (exact, matches) = (job.input::<ExactLink>()?, job.input::<Match>()?);
    let accepted = Accepted::read(&matches, job.recipe.link.threshold)?;
    let of_matches = matches.content();
    let depends_on = |part: &Part| Ok((&exact.part(part.key)?.content, &of_matches));
    let link = |part: &Part, counts: &mut Counts| {
        let mut found: Vec<_> = exact.part(part.key)?.read()?.into_iter().map(from_exact).collect();
        let spans = if accepted.texts.is_empty() { Vec::new() } else { part.read()? };
        for Span { sentence_id, role, char_start, char_end, text, .. } in spans {
            if let Some((concept_id, score)) = accepted.get(&text) {
                let (concept_id, method) = (concept_id.into(), LinkMethod::Embed);
                found.push(Link {
                    sentence_id,
                    role,
                    char_start,
                    char_end,
                    text,
                    concept_id,
                    method,
                    score,
                });
            }
        }
        let before = found.len();
        let links = collapse_overlaps(found);
        let count = |wanted: fn(&&Link) -> bool| links.iter().filter(wanted).count();
        counts.add("links", links.len());
        counts.add("exact", count(|link| link.method == LinkMethod::Exact));
        counts.add("by embedding", count(|link| link.method == LinkMethod::Embed));
        counts.add(IN_TRAINING_TEXT, count(|link| link.role == Role::Train));
        counts.add("overlaps collapsed", before - links.len());
        Ok(links)
    };
    job.map_parts(job.input::<Span>()?.parts(), "spans", depends_on, link)?;
    ensure!(
        job.counted(IN_TRAINING_TEXT) > 0,
        "nothing in the training text links to a concept. Check that language, corpus.text and \
         ontology.roots fit the corpus, or lower link.threshold."
    );
    Ok(())
}

impl Accepted {
    fn read(matches: &Table<Match>, threshold: f64) -> Result<Self> {
        let mut accepted = Self::default();
        for part in matches.parts() {
            for Verdict { text, concept_id, score } in part.read()? {
                if let Some(concept) = concept_id.filter(|_| f64::from(score) >= threshold) {
                    accepted.texts.get_or_intern(text);
                    let verdict = (accepted.concepts.get_or_intern(concept), score);
                    // Adds one, unless the text was known.
                    accepted.concepts_and_scores.resize(accepted.texts.len(), verdict);
                }
            }
        }
        Ok(accepted)
    }

    fn get(&self, text: &str) -> Option<(&str, f32)> {
        let (concept, score) = self.concepts_and_scores[self.texts.get(text)?.to_usize()];
        Some((self.concepts.resolve(concept)?, score))
    }
}

fn from_exact(link: ExactLink) -> Link {
    let ExactLink { sentence_id, role, char_start, char_end, text, concept_id } = link;
    let (method, score) = (LinkMethod::Exact, 1.0);
    Link { sentence_id, role, char_start, char_end, text, concept_id, method, score }
}
