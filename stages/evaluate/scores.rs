//! One model's embeddings of a gold set, and the scores of the paper's Table 3.

use std::collections::BTreeSet;

use anyhow::Result;
use ontobert::results::BY_EXACT_MATCH;
use ontobert_encoder::{Encoder, Pooling};
use ontobert_metrics::{
    UnitVectors, clustering, discrimination_gap, nearest_neighbour_accuracy, separation,
};
use ontobert_runtime::Job;
use ontobert_runtime::recipe::REPRESENTATION_TASK;
use ontobert_schemas::{CharOffset, MentionEmbedding, Metric};

use crate::gold::{Gold, GoldSet};
use crate::representations::Candidate;

/// Every model's k-means starts from the same draws.
const CLUSTER_SEED: u64 = 0;

pub fn embed(encoder: &Encoder, model: &Candidate, set: &GoldSet) -> Result<Vec<MentionEmbedding>> {
    let (mut windows, mut placed) = (Vec::new(), Vec::new());
    for context in &set.contexts {
        let within = |offset: CharOffset| CharOffset(offset.0 - context.start.0);
        let spans =
            context.mentions.iter().map(|(chars, _)| within(chars.start)..within(chars.end));
        let (spans, limit) = (Vec::from_iter(spans), encoder.config().max_tokens());
        let cut = encoder.tokenizer().windows(&context.text, &spans, limit)?;
        for window in cut.windows.into_iter().filter(|window| !window.spans.is_empty()) {
            placed.extend(window.spans.iter().map(|span| (context, &context.mentions[span.span])));
            windows.push(window);
        }
    }
    let vectors = encoder.embed_spans(&windows)?;
    let rows =
        placed.into_iter().zip(vectors.rows()).map(|((context, (chars, concept)), vector)| {
            MentionEmbedding {
                model: model.name.clone(),
                split: set.name.clone(),
                document_key: context.document_key,
                char_start: chars.start,
                char_end: chars.end,
                concept_id: concept.clone(),
                vector: vector.to_vec(),
            }
        });
    Ok(rows.collect())
}

/// Leaves out a score that the set is too small to define.
pub fn score(
    job: &Job,
    encoder: &Encoder,
    model: &Candidate,
    gold: &Gold,
    set: &GoldSet,
    embedded: &[MentionEmbedding],
) -> Result<Vec<Metric>> {
    let (keys, width) = (&job.recipe.evaluate, encoder.config().hidden_size());
    let all = Labelled::new(width, embedded.iter().collect());
    let (vectors, labels) = (&all.vectors, &all.labels);
    let clusters = clustering(vectors, labels, keys.clusters, keys.cluster_concepts, CLUSTER_SEED);
    let separation = separation(vectors, labels);
    let scores = [
        ("nearest_neighbour", nearest_neighbour_accuracy(vectors, labels)),
        ("nmi", clusters.as_ref().map(|clusters| clusters.nmi)),
        ("ari", clusters.as_ref().map(|clusters| clusters.ari)),
        ("gap", gap(encoder, gold, embedded)?),
        ("ratio", separation.as_ref().map(|separation| separation.ratio())),
        ("intra", separation.as_ref().map(|separation| separation.intra)),
        ("inter", separation.as_ref().map(|separation| separation.inter)),
        ("mentions", Some(embedded.len() as f64)),
        ("concepts", Some(all.concepts.len() as f64)),
        (BY_EXACT_MATCH, Some(set.concepts_by_exact_match.into())),
    ];
    let row = |(metric, value): (&str, Option<f64>)| {
        Some(Metric {
            model: model.name.clone(),
            seed: model.seed,
            checkpoint: None,
            task: REPRESENTATION_TASK.into(),
            split: set.name.clone(),
            fold: None,
            metric: metric.into(),
            value: value.filter(|value| value.is_finite())?,
            low: None,
            high: None,
        })
    };
    Ok(scores.into_iter().filter_map(row).collect())
}

/// Over the mentions whose concept has a name in the ontology.
fn gap(encoder: &Encoder, gold: &Gold, embedded: &[MentionEmbedding]) -> Result<Option<f64>> {
    let term = |id: &str| gold.preferred_terms.get(id).map(String::as_str).filter(|t| *t != id);
    let named = embedded.iter().filter(|mention| term(&mention.concept_id).is_some());
    let width = encoder.config().hidden_size();
    let named = Labelled::new(width, named.collect());
    let terms: Vec<_> = named.concepts.iter().filter_map(|concept| term(concept)).collect();
    let terms = UnitVectors::new(width, encoder.embed_texts(&terms, Pooling::MeanOfText)?.values);
    Ok(discrimination_gap(&named.vectors, &named.labels, &terms))
}

struct Labelled<'a> {
    vectors: UnitVectors,
    /// For each vector, an index of `concepts`.
    labels: Vec<u32>,
    concepts: Vec<&'a str>,
}

impl<'a> Labelled<'a> {
    fn new(width: usize, mentions: Vec<&'a MentionEmbedding>) -> Self {
        let ids = || mentions.iter().map(|mention| mention.concept_id.as_str());
        let concepts = Vec::from_iter(BTreeSet::from_iter(ids()));
        let labels = ids().map(|id| concepts.partition_point(|other| *other < id) as u32).collect();
        let values = mentions.iter().flat_map(|mention| &mention.vector).copied().collect();
        Self { vectors: UnitVectors::new(width, values), labels, concepts }
    }
}
