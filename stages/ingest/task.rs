//! Reads a task's labelled files, and gives each document its split and fold.

use anyhow::{Context, Result, anyhow, ensure};
use ontobert::reading::reader_counts;
use ontobert::task_data::TaskData;
use ontobert_formats::tasks::{self, Columns, usual_spelling};
use ontobert_runtime::recipe::{Task, TaskKind};
use ontobert_runtime::{Counts, Job, PartKey};
use ontobert_schemas::{Split, TaskDocument};
use regex::Regex;

use crate::folds;

const PART_DOCUMENTS: usize = 4096;
/// Up to here any number of classes is plausible, however few the documents.
const FEW_CLASSES: usize = 20;

pub fn run(job: &Job, task: &Task) -> Result<()> {
    let (mut documents, mut skipped) = (Vec::new(), ontobert_formats::Counts::new());
    let splits = [Split::Train, Split::Train, Split::Validation, Split::Test];
    for ((_, paths), split) in task.files().into_iter().zip(splits) {
        for written in paths.iter() {
            documents.extend(read(job, task, written, split, &mut skipped)?);
        }
    }
    let mut left_out = Counts::default();
    let in_task = || format!("[{}]", task.section());
    let mut documents =
        folds::assign(documents, &task.keys, &mut left_out).with_context(in_task)?;
    (0..).zip(&mut documents).for_each(|(number, document)| document.document_number = number);
    let data = TaskData::new(documents);
    check_labels(task, &data).with_context(in_task)?;

    let output = job.output();
    for (rows, key) in data.documents.chunks(PART_DOCUMENTS).zip((0..).map(PartKey)) {
        output.write(key, job.fingerprint(), rows, &Counts::default())?;
    }
    job.count("documents", data.documents.len());
    job.count("entities", data.documents.iter().map(|document| document.char_starts.len()).sum());
    job.count("labels", data.labels.len());
    job.add_counts(&left_out);
    job.add_counts(&reader_counts(&skipped));
    Ok(())
}

fn read(
    job: &Job,
    task: &Task,
    written: &str,
    split: Split,
    counts: &mut ontobert_formats::Counts,
) -> Result<Vec<TaskDocument>> {
    let (keys, section, path) = (&task.keys, task.section(), job.recipe.path(written));
    let is_ner = task.kind() == TaskKind::Ner;
    let columns = Columns {
        text: &keys.text,
        id: keys.id.as_deref(),
        group: keys.group.as_deref(),
        label: keys.label.as_deref(),
        several_labels: task.kind() == TaskKind::Multilabel,
        section: &section,
    };
    let mut documents = match is_ner {
        true => tasks::read_entities(&path, counts)?,
        false => tasks::read_classified(&path, &columns, counts)?,
    };
    ensure!(!documents.is_empty(), "{} holds no text. Check [{section}].", path.display());
    if let Some(pattern) = columns.group.filter(|_| is_ner) {
        find_groups(&mut documents, pattern)
            .with_context(|| format!("{}: {section}.group", path.display()))?;
    }
    let row = |mut document: tasks::TaskDocument| {
        let listed = document.entities.len();
        document.entities.retain(|it| keys.types.is_empty() || keys.types.contains(&it.label));
        let others = (listed - document.entities.len()) as u64;
        *counts.entry("entities of other types").or_default() += others;
        let tasks::TaskDocument { id, group, text, labels, entities } = document;
        TaskDocument {
            task: task.name.clone(),
            document_number: 0,
            document_id: id,
            group_id: group,
            split,
            fold: None,
            text,
            char_starts: entities.iter().map(|entity| entity.chars.start).collect(),
            char_ends: entities.iter().map(|entity| entity.chars.end).collect(),
            labels: labels.into_iter().chain(entities.into_iter().map(|it| it.label)).collect(),
        }
    };
    Ok(documents.into_iter().map(row).collect())
}

/// NER files have no column for the patient, so it is the part of the id that a pattern matches.
fn find_groups(documents: &mut [tasks::TaskDocument], pattern: &str) -> Result<()> {
    let pattern = Regex::new(pattern)
        .map_err(|_| anyhow!("this is no regular expression. Write one such as '^[^_]+'."))?;
    for (number, document) in (1..).zip(documents) {
        let found = pattern.captures(&document.id).with_context(|| {
            format!("it does not match the id of document {number}. Write one such as '^[^_]+'.")
        })?;
        document.group = found.get(1).or(found.get(0)).map(|group| group.as_str().to_owned());
    }
    Ok(())
}

/// No message lists the labels: from the wrong column they would be patient data.
fn check_labels(task: &Task, TaskData { documents, labels }: &TaskData) -> Result<()> {
    let (keys, count) = (&task.keys, labels.len());
    for wanted in keys.types.iter().cloned().chain(keys.positive.as_deref().map(usual_spelling)) {
        ensure!(
            labels.contains(&wanted),
            "no document has the label {wanted}. Spell it as the files do, capitals included."
        );
    }
    ensure!(count > 0, "no document has a label or an entity. Check the files, and kind.");
    match task.kind() {
        TaskKind::Binary => ensure!(
            count == 2,
            "a binary task needs two labels, and this has {count}. Check the label column, or set \
             kind to \"multiclass\"."
        ),
        TaskKind::Multiclass | TaskKind::Multilabel => ensure!(
            (count > 1 || task.kind() == TaskKind::Multilabel)
                && count <= FEW_CLASSES.max(documents.len() * 3 / 4),
            "{} documents cannot teach {count} classes. Check the label column.",
            documents.len()
        ),
        TaskKind::Ner => {}
    }
    Ok(())
}
