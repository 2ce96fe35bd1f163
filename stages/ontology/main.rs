//! Reads the ontology, and decides which concepts can be linked.

use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use ontobert::reading::reader_counts;
use ontobert_formats::ontology::{self, Ontology, Options};
use ontobert_linking::IsAGraph;
use ontobert_runtime::{Job, Step};
use ontobert_schemas::{Case, Concept, IsA, Retired, Term};

/// SNOMED CT's clinical finding and procedure.
const SNOMED_ROOTS: [&str; 2] = ["404684003", "71388002"];

fn main() -> ExitCode {
    let about = "Reads RF2, OBO and TSV files into the tables concepts, terms, is_a and retired";
    ontobert_runtime::stage(&[Step::Ontology], about, run)
}

fn run(job: &Job) -> Result<()> {
    let (recipe, language) = (job.recipe, job.recipe.language()?);
    let paths: Vec<_> = recipe.ontology.paths.iter().map(|path| recipe.path(path)).collect();
    let options = Options { language, refset: recipe.ontology.refset.as_deref() };
    let ontology = ontology::read(&paths, &options)?;
    let under_roots = under_roots(&ontology, &recipe.ontology.roots)?;

    let concept = |(concept, under_roots): (&ontology::Concept, &bool)| {
        let name = concept.preferred_term.as_ref().or(concept.fallback_name.as_ref());
        Concept {
            concept_id: concept.id.clone(),
            preferred_term: name.unwrap_or(&concept.id).clone(),
            linkable: *under_roots && concept.preferred_term.is_some(),
        }
    };
    let concepts: Vec<_> = ontology.concepts.iter().zip(&under_roots).map(concept).collect();
    let terms: Vec<_> = ontology.terms.into_iter().filter_map(|t| term(t, &concepts)).collect();
    ensure!(
        !terms.is_empty(),
        "no concept under the roots has a term in {language}. Check language and ontology.roots."
    );
    let id = |concept: u32| concepts[concept as usize].concept_id.clone();
    let edge = |&(child, parent): &(u32, u32)| IsA { child_id: id(child), parent_id: id(parent) };
    let retired = |(retired_id, concept)| Retired { retired_id, concept_id: id(concept) };

    job.write(&concepts)?;
    job.write(&terms)?;
    job.write(&ontology.is_a.iter().map(edge).collect::<Vec<_>>())?;
    job.write(&ontology.retired.into_iter().map(retired).collect::<Vec<_>>())?;

    let linkable = concepts.iter().filter(|concept| concept.linkable).count();
    let untranslated = under_roots.iter().filter(|under| **under).count() - linkable;
    job.count("concepts", concepts.len());
    job.count("linkable", linkable);
    job.count(&format!("without a term in {language}"), untranslated);
    job.count("terms", terms.len());
    job.count("IS-A edges", ontology.is_a.len());
    job.add_counts(&reader_counts(&ontology.counts));
    Ok(())
}

fn under_roots(ontology: &Ontology, named: &[String]) -> Result<Vec<bool>> {
    let find = |id: &str| ontology.concepts.iter().position(|c| c.id == id).map(|at| at as u32);
    let find_named = |id: &String| {
        find(id).with_context(|| {
            format!("ontology.roots: the ontology has no active concept {id}. Correct the id.")
        })
    };
    let roots = match named {
        [] => SNOMED_ROOTS.into_iter().filter_map(find).collect(),
        _ => named.iter().map(find_named).collect::<Result<Vec<_>>>()?,
    };
    if roots.is_empty() {
        return Ok(vec![true; ontology.concepts.len()]);
    }
    Ok(IsAGraph::new(ontology.concepts.len(), ontology.is_a.iter().copied()).under(&roots))
}

fn term(term: ontology::Term, concepts: &[Concept]) -> Option<Term> {
    let concept = Some(&concepts[term.concept as usize]).filter(|concept| concept.linkable)?;
    Some(Term {
        concept_id: concept.concept_id.clone(),
        preferred: term.text == concept.preferred_term,
        term: term.text,
        case_significance: match term.case {
            ontology::Case::Insensitive => Case::Insensitive,
            ontology::Case::FirstInsensitive => Case::FirstInsensitive,
            ontology::Case::Sensitive => Case::Sensitive,
        },
    })
}
