//! Turns a recipe into a Makefile of the jobs that are out of date.
//!
//! Jobs are phony targets: fingerprints decide what runs, and no file's date is compared, so clocks
//! that differ between cluster nodes do no harm.

use std::io::Write;
use std::path::{Path, PathBuf, absolute};

use anyhow::{Context, Result, bail, ensure};

use crate::freshness::Freshness;
use crate::graph::{Graph, JobId};
use crate::recipe::Recipe;
use crate::run::MODEL_FOLDER;
use crate::sources::{Download, Sources};
use crate::{Run, RunArgs, Step, store};

pub struct Plan<'a> {
    args: &'a RunArgs,
    graph: Graph,
    run: Run,
    /// The jobs to run, each after its inputs.
    stale: Vec<JobId>,
}

impl<'a> Plan<'a> {
    /// Plans what `goals` need: stages, or `all`. Checks their files, and fetches their models.
    pub fn new(args: &'a RunArgs, goals: &[String]) -> Result<Self> {
        let (graph, run) = args.open()?;
        let mut needed = Vec::new();
        for goal in goals {
            for (model, recipe) in graph.recipes.iter().enumerate() {
                add_with_inputs(&graph, graph.job(last_step(goal, recipe)?, model), &mut needed);
            }
        }
        needed.sort_by_key(|job| job.step as usize);
        // Keys first: they are checked at once, and a download can take minutes.
        for job in &needed {
            job.step.sources(&graph.recipes[job.owner])?;
        }

        let mut sources = Sources::new(&run);
        let mut freshness = Freshness::new(&graph, &run, &mut sources, Download::Allowed);
        let mut stale = Vec::new();
        for job in needed {
            if freshness.is_stale(job)? {
                stale.push(job);
            }
        }
        sources.save()?;
        run.save_layout(&graph.layout())?;
        Ok(Self { args, graph, run, stale })
    }

    pub fn jobs(&self) -> impl Iterator<Item = (Step, &Recipe)> {
        self.stale.iter().map(|job| (job.step, &self.graph.recipes[job.owner]))
    }

    /// Model folders of variants that have since come to share another model's training.
    pub fn unused_models(&self) -> Vec<PathBuf> {
        let shares = |&(model, _): &(usize, _)| self.graph.job(Step::Train, model).owner != model;
        let variants = self.graph.recipes.iter().enumerate().filter(shares);
        let folders = variants.map(|(_, recipe)| self.run.home(&recipe.name).join(MODEL_FOLDER));
        folders.filter(|folder| folder.exists()).collect()
    }

    pub fn labels(&self) -> Vec<String> {
        self.stale.iter().map(|&job| self.graph.label(job)).collect()
    }

    /// Writes `plan.mk`, whose jobs run the binaries in `bin`.
    pub fn write(&self, bin: &Path) -> Result<PathBuf> {
        let targets = self.labels().join(" ");
        let evaluates = self.stale.iter().any(|job| job.step == Step::Evaluate);
        let (ontobert, out) = (text_of(&bin.join("ontobert"))?, text_of(&self.args.out)?);
        let results = shell_line(&[ontobert, "results".into(), "--out".into(), out])?;
        let last = if evaluates { &results } else { ":" };
        let mut text = format!(
            "# Written by `ontobert plan`: the jobs that were out of date.\n\
             .PHONY: jobs {targets}\njobs: {targets}\n\t@{last}\n"
        );
        for &job in &self.stale {
            let (target, command) = (self.graph.label(job), self.command(job, bin)?);
            let mut before = Vec::new();
            add_with_inputs(&self.graph, job, &mut before);
            before.retain(|other| *other != job && self.stale.contains(other));
            let before: Vec<_> = before.into_iter().map(|job| self.graph.label(job)).collect();
            text += &format!("\n{target}: {}\n\t@{command}\n", before.join(" "));
        }
        let path = self.run.plan_file();
        store::write_whole(&path, |file| Ok(file.write_all(text.as_bytes())?))?;
        Ok(path)
    }

    fn command(&self, job: JobId, bin: &Path) -> Result<String> {
        let mut words = vec![text_of(&bin.join(format!("ontobert-{}", job.step.stage())))?];
        let mut option = |name: &str, value: String| words.extend([name.to_owned(), value]);
        option("--recipe", text_of(&self.args.recipe)?);
        option("--out", text_of(&self.args.out)?);
        option("--model", self.graph.recipes[job.owner].name.clone());
        option("--step", job.step.name().to_owned());
        self.args.set.iter().for_each(|value| option("--set", value.clone()));
        self.args.threads.iter().for_each(|threads| option("--threads", threads.to_string()));
        shell_line(&words)
    }
}

fn last_step(goal: &str, recipe: &Recipe) -> Result<Step> {
    if goal == "all" {
        return Ok(if recipe.evaluate.mentions.is_empty() { Step::Train } else { Step::Evaluate });
    }
    let stages = || Step::ALL.into_iter().filter(|step| step.name() == step.stage());
    match stages().find(|step| step.name() == goal) {
        Some(step) => Ok(step),
        None => {
            let names: Vec<_> = stages().map(Step::name).collect();
            bail!("there is no stage {goal}. Choose all, or one of: {}.", names.join(", "))
        }
    }
}

fn add_with_inputs(graph: &Graph, job: JobId, jobs: &mut Vec<JobId>) {
    if !jobs.contains(&job) {
        graph.inputs(job).into_iter().for_each(|input| add_with_inputs(graph, input, jobs));
        jobs.push(job);
    }
}

fn text_of(path: &Path) -> Result<String> {
    let text = absolute(path)?.to_str().map(str::to_owned);
    text.with_context(|| format!("{} is not a UTF-8 name. Rename it.", path.display()))
}

fn shell_line(words: &[String]) -> Result<String> {
    Ok(words.iter().map(|word| quote(word)).collect::<Result<Vec<_>>>()?.join(" "))
}

/// Keeps a word whole, and text, through Make and the shell.
fn quote(word: &str) -> Result<String> {
    ensure!(!word.contains('\n'), "{word:?} holds a line break, which Make cannot pass on.");
    if !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_./=".contains(c)) {
        return Ok(word.to_owned());
    }
    Ok(format!("'{}'", word.replace('\'', r"'\''").replace('$', "$$")))
}
