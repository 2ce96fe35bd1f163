//! Writes the entities that a task model found as brat, or as MultiClinNER's TSV.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use ontobert::task_data::TaskData;
use ontobert_formats::tasks::{self, Entity};
use ontobert_runtime::Run;
use ontobert_runtime::recipe::{BASE_MODEL, DEFAULT_MODEL};
use ontobert_schemas::{FinetuningEpoch, Prediction, Split, TableRow, TaskDocument};

#[derive(clap::Args)]
pub struct Args {
    /// The run's output folder
    #[arg(long, value_name = "DIR", default_value = "out")]
    out: PathBuf,
    /// An NER task; may be repeated, as for a model per entity type
    #[arg(long, value_name = "NAME", required = true)]
    task: Vec<String>,
    /// Writes brat into this new folder, instead of the TSV to standard output
    #[arg(long, value_name = "DIR")]
    brat: Option<PathBuf>,
    /// The documents. With folds, `test` is all of them, each by the model of its fold
    #[arg(long, default_value = "test", value_parser = ["validation", "test", "predict"])]
    split: String,
    /// As the table metrics names it [default: the recipe's own, or base if it trains none]
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// A kept checkpoint [default: the finished model]
    #[arg(long, value_name = "N")]
    checkpoint: Option<u64>,
    /// One fold [default: all for test, else 0]
    #[arg(long, value_name = "N")]
    fold: Option<u32>,
    /// The seed of fine-tuning
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
}

pub fn run(args: &Args) -> Result<()> {
    let (run, mut merged) = (Run::new(&args.out), BTreeMap::<_, Vec<Entity>>::new());
    for task in &args.task {
        for (document, entities) in of_task(&run, task, args)? {
            merged.entry((document.document_id, document.text)).or_default().extend(entities);
        }
    }
    let document = |((id, text), mut entities): (_, Vec<Entity>)| {
        entities.sort_by_key(|it| (it.chars.start, it.chars.end, it.label.clone()));
        entities.dedup();
        tasks::TaskDocument { id, text, entities, ..Default::default() }
    };
    let documents = Vec::from_iter(merged.into_iter().map(document));
    let Some(folder) = &args.brat else {
        return tasks::write_multiclinner(std::io::stdout().lock(), &documents);
    };
    ensure!(
        !folder.read_dir().is_ok_and(|mut entries| entries.next().is_some()),
        "{} is not empty. Name a new folder, so that no annotations are replaced.",
        folder.display()
    );
    tasks::write_brat(folder, &documents)
}

fn of_task(run: &Run, task: &str, args: &Args) -> Result<Vec<(TaskDocument, Vec<Entity>)>> {
    let wanted = args.model.as_deref().unwrap_or(DEFAULT_MODEL);
    // The references of a variant are `NAME/base`.
    let owner = wanted.split('/').next().filter(|name| run.models().iter().any(|m| m == name));
    let owner = owner.unwrap_or(DEFAULT_MODEL);
    ensure!(
        !run.is_outdated(owner, &Prediction::TABLE),
        "the predictions are older than their models or data. Run `make finetune`."
    );
    let data = TaskData::new(rows(run, owner, |it: &TaskDocument| it.task == task)?);
    let trials = rows(run, owner, |it: &FinetuningEpoch| it.task == task && it.seed == args.seed)?;
    let has = |model: &str| trials.iter().any(|trial| trial.model == model);
    let model = if args.model.is_none() && !has(DEFAULT_MODEL) { BASE_MODEL } else { wanted };
    let trials = || trials.iter().filter(|trial| trial.model == model);
    let checkpoint = args.checkpoint.or(trials().filter_map(|trial| trial.checkpoint).max());

    let split = Split::from_text(&args.split).context("unknown split")?;
    let mut folds = BTreeSet::from_iter(data.documents.iter().filter_map(|it| it.fold).map(Some));
    if args.fold.is_some() || folds.is_empty() {
        folds = [args.fold].into();
    } else if split != Split::Test {
        folds = [Some(0)].into();
    }
    let is_done = |fold: &_| trials().any(|it| it.checkpoint == checkpoint && it.fold == *fold);
    ensure!(
        folds.iter().all(is_done),
        "{} has no such predictions of {model} for the task {task}. Run `make finetune`; the table \
         finetuning_log lists what there is.",
        args.out.display()
    );
    let documents = folds.iter().flat_map(|&fold| data.split(split, fold));
    let mut found =
        BTreeMap::from_iter(documents.map(|it| (it.document_number, (it.clone(), vec![]))));
    ensure!(
        !found.is_empty(),
        "the task {task} has no {} documents. Choose a --split.",
        args.split
    );
    ensure!(
        data.documents.iter().any(|document| !document.char_starts.is_empty()),
        "{task} is no NER task. Read its classes from the table predictions, with `ontobert sql`."
    );
    let is_wanted = |it: &Prediction| {
        (&*it.task, &*it.model, it.checkpoint, it.seed) == (task, model, checkpoint, args.seed)
            && it.split == split
            && folds.contains(&it.fold)
    };
    for row in rows(run, owner, is_wanted)? {
        if let (Some((_, entities)), Some(start), Some(end)) =
            (found.get_mut(&row.document_number), row.char_start, row.char_end)
        {
            entities.push(Entity { chars: start..end, label: row.label });
        }
    }
    Ok(found.into_values().collect())
}

fn rows<T: TableRow>(run: &Run, model: &str, wanted: impl Fn(&T) -> bool) -> Result<Vec<T>> {
    let mut rows = Vec::new();
    for part in run.parts(model, &T::TABLE)? {
        rows.extend(part.read::<T>()?.into_iter().filter(&wanted));
    }
    Ok(rows)
}
