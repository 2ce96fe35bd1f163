//! Trains a clinical vocabulary, and makes the model that pretraining starts from.

use std::process::ExitCode;
use std::sync::{Mutex, PoisonError};

use anyhow::{Result, ensure};
use foldhash::HashSet;
use ontobert::task_text::TaskText;
use ontobert_encoder::Tokenizer;
use ontobert_encoder::starting::{self, NewToken, WordCounter, WordCounts};
use ontobert_runtime::{Job, Loaded, Part, Step};
use ontobert_schemas::{Document, Role, VocabularyToken, row};
use xxhash_rust::xxh3::xxh3_64;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

row! {
    struct GroupText<'a> {
        group_id: Option<&'a str>,
        role: Role,
        text: &'a str,
    }
}

fn main() -> ExitCode {
    let about = "Trains a clinical vocabulary: the folder start and the table vocabulary";
    ontobert_runtime::stage(Step::Vocab, about, run)
}

fn run(job: &Job) -> Result<()> {
    let (keys, base) = (&job.recipe.vocab, job.recipe.base()?.folder()?);
    let tokenizer = Tokenizer::load(&base)?;
    let counter = WordCounter::new(&tokenizer, keys.min_groups)?;
    let (documents, task_text) = (job.input::<Document>()?, TaskText::load(job)?);
    let progress = job.progress(documents.rows(), "documents");
    let total = Mutex::new((WordCounts::default(), HashSet::default()));
    job.for_each(documents.parts(), |part| {
        let (counts, groups) = count(part, &counter, &task_text)?;
        let mut total = total.lock().unwrap_or_else(PoisonError::into_inner);
        total.0.merge(counts);
        total.1.extend(groups.into_iter().take(keys.min_groups));
        progress.advance(part.rows);
        Ok(())
    })?;
    let (counts, groups) = total.into_inner().unwrap_or_else(PoisonError::into_inner);
    ensure!(
        groups.len() >= keys.min_groups,
        "the training text has {} groups or distinct documents, and a token must occur in {}. Add \
         text, set corpus.unit for a .txt file of many notes, or lower vocab.min_groups.",
        groups.len(),
        keys.min_groups
    );

    let weights = ontobert_compute::starting_weights(job.recipe);
    let tokens = starting::write_model(&base, counts, keys.size, &weights, &job.model_output()?)?;
    job.count("tokens", tokens.len());
    job.count("of them also in the base", tokens.iter().filter(|token| token.in_base).count());
    let row = |NewToken { id, token, occurrences, in_base }| VocabularyToken {
        token_id: id,
        token,
        occurrences,
        in_base,
    };
    job.write(&tokens.into_iter().map(row).collect::<Vec<_>>())
}

/// The words of a part's training text, and its groups.
fn count(
    part: &Part,
    counter: &WordCounter,
    task_text: &TaskText,
) -> Result<(WordCounts, HashSet<u64>)> {
    let (mut loaded, mut texts) = (Loaded::default(), Vec::new());
    for GroupText { group_id, role, text } in part.read_borrowed(&mut loaded)? {
        if role == Role::Train {
            // By its text, so that copies of one note are not many groups.
            let group = xxh3_64(group_id.unwrap_or(text).as_bytes());
            texts.extend(text.lines().map(|line| (group, task_text.remove_from(line).0)));
        }
    }
    let counts = counter.count(texts.iter().map(|(group, text)| (*group, text.as_ref())))?;
    Ok((counts, texts.iter().map(|(group, _)| *group).collect()))
}
