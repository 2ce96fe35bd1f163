//! The jobs of a recipe: a step for each model, where models that agree share the job.

use anyhow::{Context, Result};
use serde_json::json;

use crate::recipe::{DEFAULT_MODEL, Recipe};
use crate::run::Layout;
use crate::sources::{Download, Sources};
use crate::{Fingerprint, Step};

/// A step, done for the first model that needs it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct JobId {
    pub step: Step,
    /// An index of `Graph::recipes`.
    pub owner: usize,
}

pub(crate) struct Graph {
    /// The recipe's own model first.
    pub recipes: Vec<Recipe>,
}

impl Graph {
    pub fn model(&self, name: &str) -> Result<usize> {
        self.recipes.iter().position(|recipe| recipe.name == name).with_context(|| {
            let names: Vec<_> = self.recipes.iter().map(|recipe| recipe.name.as_str()).collect();
            format!("the recipe has no model {name}. Choose one of: {}.", names.join(", "))
        })
    }

    pub fn job(&self, step: Step, model: usize) -> JobId {
        // Scores are stored under the model's name, so each model has its own.
        let owner = if step == Step::Evaluate { model } else { self.first_alike(step, model) };
        JobId { step, owner }
    }

    pub fn inputs(&self, job: JobId) -> Vec<JobId> {
        let inputs = job.step.inputs(&self.recipes[job.owner]);
        inputs.into_iter().map(|step| self.job(step, job.owner)).collect()
    }

    /// `train`, or `train@NAME` for a variant's own job.
    pub fn label(&self, job: JobId) -> String {
        match self.recipes[job.owner].name.as_str() {
            DEFAULT_MODEL => job.step.name().to_owned(),
            variant => format!("{}@{variant}", job.step.name()),
        }
    }

    /// Whether a model's job also scores its base and the baselines. A variant leaves that to an
    /// earlier model with the same gold sets, base and baselines.
    pub fn scores_references(&self, model: usize) -> bool {
        self.first_alike(Step::Evaluate, model) == model
    }

    fn first_alike(&self, step: Step, model: usize) -> usize {
        let wanted = identity(step, &self.recipes[model]);
        (0..model).find(|&other| identity(step, &self.recipes[other]) == wanted).unwrap_or(model)
    }

    /// What decides a job's result, apart from its input tables.
    pub fn basis(
        &self,
        job: JobId,
        files: &mut Sources,
        download: Download,
    ) -> Result<Fingerprint> {
        let (step, recipe) = (job.step, &self.recipes[job.owner]);
        let sources = step.sources(recipe)?;
        let contents = sources.iter().map(|source| files.fingerprint(source, download));
        let contents = contents.collect::<Result<Vec<_>>>()?;
        let tables: Vec<_> = step.tables().iter().map(|table| table.version).collect();
        let scored = (step == Step::Evaluate).then(|| self.scores_references(job.owner));
        let settings = step.settings(recipe);
        Ok(Fingerprint::of(&(step.name(), step.version(), tables, settings, contents, scored)))
    }

    pub fn layout(&self) -> Layout {
        let owners = |model: usize| {
            let owner = |step: Step| self.recipes[self.job(step, model).owner].name.clone();
            Step::ALL.into_iter().map(|step| (step.name().to_owned(), owner(step))).collect()
        };
        let models = self.recipes.iter().enumerate();
        models.map(|(model, recipe)| (recipe.name.clone(), owners(model))).collect()
    }
}

/// Equal for two recipes whose step gives the same result. It reads no file, so that a stage finds
/// its place on a machine that has only its own inputs. For `evaluate` it leaves out the trained
/// model.
fn identity(step: Step, recipe: &Recipe) -> Fingerprint {
    let sources = step.sources(recipe).unwrap_or_default();
    let written: Vec<_> = sources.iter().map(|source| source.written()).collect();
    let inputs = step.inputs(recipe).into_iter().filter(|&input| input != Step::Train);
    let inputs: Vec<_> = inputs.map(|input| identity(input, recipe)).collect();
    Fingerprint::of(&json!([step.name(), step.settings(recipe), written, inputs]))
}
