//! Labels on text, as they go into training and come out of a model.

use std::ops::Range;

use ontobert_schemas::CharOffset;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TaskKind {
    Entities,
    /// Each document has exactly one of two or more classes.
    OneLabel,
    /// Each document has any number of the labels.
    SeveralLabels,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Labelled<'a> {
    pub text: &'a str,
    pub marks: Vec<Mark>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Mark {
    /// An index into the task's labels.
    pub label: usize,
    /// Where an entity lies. `None` for a document's class.
    pub chars: Option<Range<CharOffset>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Prediction {
    pub mark: Mark,
    /// A class's probability, or the mean probability of the tags of an entity's words.
    pub score: f32,
}
