//! What a model's outputs mean, and how its `config.json` says so.

use std::collections::HashSet;

use anyhow::{Context, Result, bail, ensure};
use serde_json::json;

use super::labels::TaskKind;
use super::tags::Tag;
use crate::config::Config;
use crate::json_file::JsonObject;

const FOR_TOKENS: &str = "ForTokenClassification";
const FOR_WINDOWS: &str = "ForSequenceClassification";
const ONE_LABEL: &str = "single_label_classification";
const SEVERAL_LABELS: &str = "multi_label_classification";

pub struct Task {
    pub kind: TaskKind,
    pub labels: Vec<String>,
    /// For entities, the tag of each output. Otherwise empty, and the outputs are the labels.
    pub tags: Vec<Tag>,
}

impl Task {
    pub fn new(kind: TaskKind, labels: &[String]) -> Result<Self> {
        let fewest = if kind == TaskKind::OneLabel { 2 } else { 1 };
        ensure!(
            labels.len() >= fewest,
            "this task needs {fewest} or more labels, and has {}. Check the task's files.",
            labels.len()
        );
        ensure!(
            labels.iter().collect::<HashSet<_>>().len() == labels.len(),
            "two labels have the same name. Name each once."
        );
        let tags = if kind == TaskKind::Entities { Tag::all(labels.len()) } else { Vec::new() };
        Ok(Self { kind, labels: labels.into(), tags })
    }

    /// The task of a fine-tuned model.
    pub fn of_model(config: &Config) -> Result<Self> {
        let class = config.value("architectures")[0].as_str().unwrap_or_default();
        // transformers does not save its default, which is two labels without names.
        let unnamed = json!({ "0": "LABEL_0", "1": "LABEL_1" });
        let id2label = config.value("id2label").as_object().or(unnamed.as_object());
        let names = id2label.into_iter().flat_map(|names| {
            (0..names.len()).map(|output| Some(names.get(&output.to_string())?.as_str()?.into()))
        });
        let names: Option<Vec<String>> = names.collect();
        let names = names.context("id2label does not name each output. Number them from 0.")?;
        match config.value("problem_type").as_str() {
            _ if class.ends_with(FOR_TOKENS) => Self::of_tags(&names),
            _ if !class.ends_with(FOR_WINDOWS) => {
                bail!("this model has no head for a task. Fine-tune it first.")
            }
            None | Some(ONE_LABEL) => Self::new(TaskKind::OneLabel, &names),
            Some(SEVERAL_LABELS) => Self::new(TaskKind::SeveralLabels, &names),
            Some(other) => bail!("problem_type {other} is not supported. Use a classifier."),
        }
    }

    fn of_tags(names: &[String]) -> Result<Self> {
        let mut labels: Vec<String> = Vec::new();
        let mut number = |label: &str| {
            labels.iter().position(|known| known == label).unwrap_or_else(|| {
                labels.push(label.into());
                labels.len() - 1
            })
        };
        let tag = |name: &String| match name.split_once('-') {
            None if name == "O" => Ok(Tag::Outside),
            Some(("B", label)) => Ok(Tag::Begin(number(label))),
            Some(("I", label)) => Ok(Tag::Inside(number(label))),
            _ => bail!("the tag {name} is not O, B-… or I-…. Use a model with BIO tags."),
        };
        let tags = names.iter().map(tag).collect::<Result<_>>()?;
        Ok(Self { tags, ..Self::new(TaskKind::Entities, &labels)? })
    }

    pub fn outputs(&self) -> usize {
        if self.kind == TaskKind::Entities { self.tags.len() } else { self.labels.len() }
    }

    /// The end of the name of transformers' class, and the keys that describe the outputs.
    pub fn for_config(&self) -> (&'static str, JsonObject) {
        let name = |tag: &Tag| match *tag {
            Tag::Outside => "O".into(),
            Tag::Begin(label) => format!("B-{}", self.labels[label]),
            Tag::Inside(label) => format!("I-{}", self.labels[label]),
        };
        let (class, problem, names) = match self.kind {
            TaskKind::Entities => (FOR_TOKENS, None, self.tags.iter().map(name).collect()),
            TaskKind::OneLabel => (FOR_WINDOWS, Some(ONE_LABEL), self.labels.clone()),
            TaskKind::SeveralLabels => (FOR_WINDOWS, Some(SEVERAL_LABELS), self.labels.clone()),
        };
        let numbered = || names.iter().cloned().enumerate();
        let mut keys = JsonObject::new();
        keys.insert(
            "id2label".into(),
            numbered().map(|(id, name)| (id.to_string(), name)).collect(),
        );
        keys.insert("label2id".into(), numbered().map(|(id, name)| (name, id)).collect());
        keys.extend(problem.map(|problem| ("problem_type".into(), problem.into())));
        (class, keys)
    }
}
