//! The stage graph: what each step reads and writes, and which settings decide its result.

use anyhow::Result;
use ontobert_schemas::TableInfo;
use serde_json::{Value, json};

use crate::recipe::{List, Recipe};
use crate::sources::Source;

/// A unit of work with a fingerprint of its own. A stage has one, except `link-embed`, whose
/// costly half must not depend on the threshold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Ontology,
    Ingest,
    Parse,
    Spans,
    LinkExact,
    Matches,
    LinkEmbed,
    Distance,
    Tokenize,
    Anchors,
    Train,
    Evaluate,
}

/// Training keys that change how a run is carried out, not what it is meant to give.
const OPERATIONAL_KEYS: [&str; 3] = ["checkpoint_every", "micro_batch_tokens", "validate_every"];

impl Step {
    /// Each step comes after its inputs.
    pub const ALL: [Step; 12] = [
        Self::Ontology,
        Self::Ingest,
        Self::Parse,
        Self::Spans,
        Self::LinkExact,
        Self::Matches,
        Self::LinkEmbed,
        Self::Distance,
        Self::Tokenize,
        Self::Anchors,
        Self::Train,
        Self::Evaluate,
    ];

    /// Its name, the version of its logic, and its tables. Raise the version when the same inputs
    /// and settings give another result, so that stored results are made again.
    const fn describe(self) -> (&'static str, u32, &'static [TableInfo]) {
        use ontobert_schemas::*;
        match self {
            Self::Ontology => {
                ("ontology", 1, &[Concept::TABLE, Term::TABLE, IsA::TABLE, Retired::TABLE])
            }
            Self::Ingest => ("ingest", 1, &[Document::TABLE, Mention::TABLE]),
            Self::Parse => ("parse", 1, &[Sentence::TABLE]),
            Self::Spans => ("spans", 1, &[Span::TABLE]),
            Self::LinkExact => ("link-exact", 1, &[ExactLink::TABLE]),
            Self::Matches => ("matches", 2, &[Match::TABLE]),
            Self::LinkEmbed => ("link-embed", 1, &[Link::TABLE]),
            Self::Distance => ("distance", 1, &[Distances::TABLE]),
            Self::Tokenize => ("tokenize", 1, &[Example::TABLE]),
            Self::Anchors => ("anchors", 1, &[Anchor::TABLE]),
            Self::Train => ("train", 1, &[TrainingStep::TABLE]),
            Self::Evaluate => ("evaluate", 1, &[Metric::TABLE, MentionEmbedding::TABLE]),
        }
    }

    pub const fn name(self) -> &'static str {
        self.describe().0
    }

    pub(crate) fn version(self) -> u32 {
        self.describe().1
    }

    pub(crate) fn tables(self) -> &'static [TableInfo] {
        self.describe().2
    }

    /// The Make target, and the binary after `ontobert-`.
    pub fn stage(self) -> &'static str {
        if self == Self::Matches { Self::LinkEmbed.name() } else { self.name() }
    }

    pub fn writing(table: &TableInfo) -> Step {
        let writes = |step: &Step| step.tables().iter().any(|known| known.name == table.name);
        Self::ALL.into_iter().find(writes).expect("every table has a step")
    }

    pub(crate) fn inputs(self, recipe: &Recipe) -> Vec<Step> {
        use Step::*;
        match (self, recipe.has_ontology()) {
            (Ontology | Ingest, _) => vec![],
            (Parse, _) => vec![Ingest],
            (Spans, _) => vec![Parse],
            (LinkExact | Matches, _) => vec![Ontology, Spans],
            (LinkEmbed, _) => vec![Spans, LinkExact, Matches],
            (Distance, _) => vec![Ontology, LinkEmbed],
            (Tokenize, true) => vec![Parse, LinkEmbed],
            (Tokenize, false) => vec![Ingest],
            (Anchors, _) => vec![Ontology],
            (Train, true) => vec![Distance, Tokenize, Anchors],
            (Train, false) => vec![Tokenize],
            (Evaluate, true) => vec![Ontology, Ingest, Parse, Train],
            (Evaluate, false) => vec![Ingest, Train],
        }
    }

    /// The settings that decide the result, beside the content of its sources.
    pub(crate) fn settings(self, recipe: &Recipe) -> Value {
        let language = &recipe.general.language;
        match self {
            Self::Ontology => json!([language, recipe.ontology.roots, recipe.ontology.refset]),
            Self::Ingest => json!([recipe.corpus, recipe.evaluate.mentions]),
            Self::Spans => json!([language, recipe.spans]),
            Self::LinkEmbed => json!(recipe.link.threshold),
            Self::Tokenize => json!(recipe.train.max_tokens),
            Self::Parse | Self::LinkExact | Self::Matches | Self::Distance | Self::Anchors => {
                Value::Null
            }
            Self::Train => {
                let mut settings = json!(recipe.train);
                for key in OPERATIONAL_KEYS.into_iter().chain(["base"]) {
                    settings[key] = Value::Null;
                }
                settings
            }
            Self::Evaluate => json!(recipe.evaluate),
        }
    }

    /// The files and models that it reads. Fails where the recipe lacks a key that the step needs.
    pub(crate) fn sources(self, recipe: &Recipe) -> Result<Vec<Source>> {
        let files = |key: &'static str, list: &List| -> Vec<Source> {
            let source = |written: &String| Source::Files {
                key,
                written: written.clone(),
                path: recipe.path(written),
            };
            list.iter().map(source).collect()
        };
        let required = |key: &'static str, list: &List| {
            recipe.required(key, (!list.is_empty()).then(|| files(key, list)))
        };
        if matches!(self, Self::Ontology | Self::Parse | Self::Spans) {
            recipe.language()?;
        }
        let models = match self {
            Self::Ontology => return required("ontology.paths", &recipe.ontology.paths),
            Self::Ingest => {
                let mut sources = required("corpus.paths", &recipe.corpus.paths)?;
                sources.extend(files("evaluate.mentions", &recipe.evaluate.mentions));
                return Ok(sources);
            }
            Self::Parse => Vec::from_iter(recipe.parser()),
            Self::Matches => Vec::from_iter(recipe.linker()),
            Self::Tokenize | Self::Anchors | Self::Train => vec![recipe.base()?],
            Self::Evaluate => {
                required("evaluate.mentions", &recipe.evaluate.mentions)?;
                [vec![recipe.base()?], recipe.baselines()].concat()
            }
            Self::Spans | Self::LinkExact | Self::LinkEmbed | Self::Distance => vec![],
        };
        Ok(models.into_iter().map(Source::Model).collect())
    }
}
