//! All links: the exact ones, and the matches that reach the threshold.

use anyhow::{Result, ensure};
use foldhash::HashMap;
use ontobert_linking::collapse_overlaps;
use ontobert_runtime::{Counts, Job, Part, Table};
use ontobert_schemas::{ExactLink, Link, LinkMethod, Match, Role, Span};

const IN_TRAINING_TEXT: &str = "in training text";

pub fn run(job: &Job) -> Result<()> {
    let (exact, matches) = (job.input::<ExactLink>()?, job.input::<Match>()?);
    let accepted = accepted(&matches, job.recipe.link.threshold)?;
    let of_matches = matches.content();
    let depends_on = |part: &Part| Ok((&exact.part(part.key)?.content, &of_matches));
    let link = |part: &Part, counts: &mut Counts| {
        let mut found: Vec<_> = exact.part(part.key)?.read()?.into_iter().map(from_exact).collect();
        let spans = if accepted.is_empty() { Vec::new() } else { part.read()? };
        for Span { sentence_id, role, char_start, char_end, text, .. } in spans {
            if let Some((concept_id, score)) = accepted.get(&text).cloned() {
                let method = LinkMethod::Embed;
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

/// The concept and score of each string that links.
fn accepted(matches: &Table<Match>, threshold: f64) -> Result<HashMap<String, (String, f32)>> {
    let mut accepted = HashMap::default();
    for part in matches.parts() {
        let good = part.read::<Match>()?.into_iter().filter(|m| f64::from(m.score) >= threshold);
        accepted.extend(good.filter_map(|m| Some((m.text, (m.concept_id?, m.score)))));
    }
    Ok(accepted)
}

fn from_exact(link: ExactLink) -> Link {
    let ExactLink { sentence_id, role, char_start, char_end, text, concept_id } = link;
    let (method, score) = (LinkMethod::Exact, 1.0);
    Link { sentence_id, role, char_start, char_end, text, concept_id, method, score }
}
