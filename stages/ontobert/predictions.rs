//! Writes the entities that a task model finds as brat, or as MultiClinNER's TSV.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use ontobert::reading::reader_counts;
use ontobert::task_data::TaskData;
use ontobert_encoder::finetuning::{self, TaskKind, TaskModel};
use ontobert_encoder::{Compute, DeviceChoice, Precision};
use ontobert_formats::tasks::{self, Columns, Entity};
use ontobert_runtime::recipe::DEFAULT_MODEL;
use ontobert_runtime::{Run, StoredTask, Subject, Trial, log};
use ontobert_schemas::{Prediction, Split, TableRow};

const NO_NER: &str = "this is no NER task. Its classes are in the table predictions.";

#[derive(clap::Args)]
pub struct Args {
    /// The run's output folder
    #[arg(long, value_name = "DIR", default_value = "out")]
    out: PathBuf,
    /// An NER task; may be repeated, as for a model per entity type
    #[arg(long, value_name = "NAME", required = true)]
    task: Vec<String>,
    /// Runs the exported task model on this file or folder, instead of writing the test documents
    #[arg(long, value_name = "PATH")]
    text: Option<PathBuf>,
    /// Writes brat into this new folder, instead of the TSV to standard output
    #[arg(long, value_name = "DIR")]
    brat: Option<PathBuf>,
    /// The variant [models.NAME], instead of the recipe's own model
    #[arg(long, value_name = "NAME", default_value = DEFAULT_MODEL, hide_default_value = true)]
    model: String,
    /// What was fine-tuned: base, baseline1, checkpoint3 [default: the finished model, else base]
    #[arg(long, value_name = "START")]
    from: Option<Subject>,
    /// One fold [default: all, each for its test documents; with --text, 0]
    #[arg(long, value_name = "N")]
    fold: Option<u32>,
    /// The seed of fine-tuning
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
}

pub fn run(args: &Args) -> Result<()> {
    if let Some(folder) = &args.brat {
        ensure!(
            !folder.read_dir().is_ok_and(|mut entries| entries.next().is_some()),
            "{} is not empty. Name a new folder, so that no annotations are replaced.",
            folder.display()
        );
    }
    let (run, mut merged) = (Run::new(&args.out), BTreeMap::<_, BTreeSet<_>>::new());
    ensure!(
        !run.is_outdated(&args.model, &Prediction::TABLE),
        "the predictions are older than their models or data. Run `make finetune`."
    );
    for task in &args.task {
        for document in find(&run, task, args).with_context(|| format!("task {task}"))? {
            let entities = document.entities.into_iter();
            let entities = entities.map(|it| (it.chars.start, it.chars.end, it.label));
            merged.entry((document.id, document.text)).or_default().extend(entities);
        }
    }
    let document = |((id, text), entities): (_, BTreeSet<_>)| {
        let entities =
            entities.into_iter().map(|(start, end, label)| Entity { chars: start..end, label });
        tasks::TaskDocument { id, text, entities: entities.collect(), ..Default::default() }
    };
    let documents = Vec::from_iter(merged.into_iter().map(document));
    match &args.brat {
        Some(folder) => tasks::write_brat(folder, &documents),
        None => tasks::write_multiclinner(std::io::stdout().lock(), &documents),
    }
}

fn find(run: &Run, task: &str, args: &Args) -> Result<Vec<tasks::TaskDocument>> {
    let task = run.task(&args.model, task)?;
    let data = TaskData::read(&task.documents()?)?;
    let mut folds = BTreeSet::from_iter(data.documents.iter().map(|document| document.fold));
    if args.fold.is_some() {
        folds = [args.fold].into();
    }
    let subject = args.from.unwrap_or(task.main_subject());
    let mut trials = folds.into_iter().map(|fold| Trial { subject, fold, seed: args.seed });
    match &args.text {
        Some(path) => {
            in_new_text(&task.model(trials.next().context("it has no documents")?)?, path)
        }
        None => in_test_documents(&task, &data, trials),
    }
}

fn in_test_documents(
    task: &StoredTask,
    data: &TaskData,
    trials: impl Iterator<Item = Trial>,
) -> Result<Vec<tasks::TaskDocument>> {
    let mut found = BTreeMap::new();
    for trial in trials {
        for document in data.split(Split::Test, trial.fold) {
            let (id, text) = (document.document_id.clone(), document.text.clone());
            let blank = tasks::TaskDocument { id, text, ..Default::default() };
            found.insert(document.document_number, blank);
        }
        for row in task.predictions(trial)?.read_all()? {
            let (start, end) = row.char_start.zip(row.char_end).context(NO_NER)?;
            if let Some(document) = found.get_mut(&row.document_number)
                && row.split == Split::Test
            {
                document.entities.push(Entity { chars: start..end, label: row.label });
            }
        }
    }
    ensure!(!found.is_empty(), "it has no test documents. Name other text with --text.");
    Ok(found.into_values().collect())
}

fn in_new_text(model: &Path, path: &Path) -> Result<Vec<tasks::TaskDocument>> {
    let (text, mut counts) = (["text".to_owned()], ontobert_formats::Counts::new());
    let columns = Columns {
        text: &text,
        id: None,
        group: None,
        label: None,
        several_labels: false,
        section: "corpus",
    };
    let mut documents = tasks::read_unlabelled(path, &columns, &mut counts)?;
    if !counts.is_empty() {
        log!("{}: {}", path.display(), reader_counts(&counts));
    }
    let model = TaskModel::load(model, Compute::new(DeviceChoice::Auto, Precision::Auto, 0)?)?;
    ensure!(model.kind() == TaskKind::Entities, NO_NER);
    let found = model.predict(&Vec::from_iter(documents.iter().map(|it| it.text.as_str())))?;
    for (document, found) in documents.iter_mut().zip(found) {
        let entity = |finetuning::Prediction { mark, .. }| {
            Some(Entity { chars: mark.chars?, label: model.labels()[mark.label].clone() })
        };
        document.entities = found.into_iter().filter_map(entity).collect();
    }
    Ok(documents)
}
