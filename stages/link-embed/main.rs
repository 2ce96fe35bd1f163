//! Links the remaining spans to their nearest term, and joins them with the exact links.

mod links;
mod matches;
mod strings;

use std::process::ExitCode;

use ontobert_runtime::Step;

fn main() -> ExitCode {
    let about =
        "Finds the nearest term for the spans that equal none: the tables matches and links";
    ontobert_runtime::stage(Step::LinkEmbed, about, |job| match job.step() {
        Step::Matches => matches::run(job),
        _ => links::run(job),
    })
}
