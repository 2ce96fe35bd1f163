//! Links the spans that equal a term.

use std::process::ExitCode;

use anyhow::Result;
use ontobert_linking::{Lookup, TermIndex};
use ontobert_runtime::{Counts, Job, Part, Step};
use ontobert_schemas::{ExactLink, Span, Term};

fn main() -> ExitCode {
    let about = "Links the spans that equal a term, into the table exact_links";
    ontobert_runtime::stage(&[Step::LinkExact], about, run)
}

fn run(job: &Job) -> Result<()> {
    let table = job.input::<Term>()?;
    let (terms, of_terms) = (table.read_all()?, table.content());
    let index = TermIndex::new(&terms);
    let link = |part: &Part, counts: &mut Counts| {
        let (mut links, mut ambiguous, mut wrong_case) = (Vec::new(), 0, 0);
        for Span { sentence_id, role, char_start, char_end, text, .. } in part.read()? {
            match index.lookup(&text) {
                Lookup::Concept(concept) => {
                    let concept_id = concept.to_owned();
                    links.push(ExactLink {
                        sentence_id,
                        role,
                        char_start,
                        char_end,
                        text,
                        concept_id,
                    });
                }
                Lookup::Ambiguous => ambiguous += 1,
                Lookup::WrongCase => wrong_case += 1,
                Lookup::Unknown => {}
            }
        }
        counts.add("exact links", links.len());
        counts.add("spans left unlinked as ambiguous", ambiguous);
        counts.add("spans left unlinked for lack of capitals", wrong_case);
        Ok(links)
    };
    job.map_parts(job.input::<Span>()?.parts(), "spans", |_| Ok(&of_terms), link)
}
