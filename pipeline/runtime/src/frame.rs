//! The frame of every stage's `main`: arguments, checks before the work, and the closing line.

use std::collections::HashSet;
use std::io::ErrorKind;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use clap::{Args, CommandFactory, FromArgMatches, Parser};

use crate::freshness::{Freshness, job_fingerprint};
use crate::graph::{Graph, JobId};
use crate::plan::require_jobs;
use crate::recipe::{DEFAULT_MODEL, Recipe};
use crate::run::Contents;
use crate::sources::{Download, Sources};
use crate::{Job, Run, Step, log, store};

/// What names a run.
#[derive(Args)]
pub struct RunArgs {
    /// The recipe, a TOML file
    #[arg(long, value_name = "FILE")]
    pub recipe: PathBuf,
    /// The run's output folder
    #[arg(long, value_name = "DIR", default_value = "out")]
    pub out: PathBuf,
    /// Overrides a recipe key for this call, as in link.threshold=0.9; may be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    pub set: Vec<String>,
    /// Threads to use [default: all cores]
    #[arg(long, value_name = "N")]
    pub threads: Option<NonZeroUsize>,
}

impl RunArgs {
    pub(crate) fn open(&self) -> Result<(Graph, Run)> {
        let threads = self.threads.map_or(0, NonZeroUsize::get);
        rayon::ThreadPoolBuilder::new().num_threads(threads).build_global()?;
        Ok((Graph::new(Recipe::load(&self.recipe, &self.set)?), Run::new(&self.out)))
    }
}

#[derive(Parser)]
#[command(version)]
struct StageArgs {
    #[command(flatten)]
    run: RunArgs,
    /// Works for the variant [models.NAME] instead of the recipe's own model
    #[arg(long, value_name = "NAME", default_value = DEFAULT_MODEL, hide_default_value = true)]
    model: String,
    /// Does all the work again, also where the results are up to date
    #[arg(long)]
    force: bool,
    /// Runs one job of a plan
    #[arg(long, hide = true)]
    job: Option<String>,
}

/// The `main` of a stage. Calls `work` for each job of the step's stage that is out of date.
pub fn stage(step: Step, about: &'static str, work: impl Fn(&Job) -> Result<()>) -> ExitCode {
    stage_then(step, about, work, |_| Ok(()))
}

/// The same, with `show` called once the outputs are in place.
pub fn stage_then(
    step: Step,
    about: &'static str,
    work: impl Fn(&Job) -> Result<()>,
    show: impl Fn(&Run) -> Result<()>,
) -> ExitCode {
    let program = format!("ontobert-{}", step.stage());
    let matches = StageArgs::command().name(&program).about(about).get_matches();
    let mut args = StageArgs::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let by_hand = args.job.is_none();
    if by_hand && args.model != DEFAULT_MODEL {
        // Were the other models changed too, the variant could come to share, and replace, their jobs.
        for pair in args.run.set.iter_mut().filter(|pair| !pair.starts_with("models.")) {
            *pair = format!("models.{}.{pair}", args.model);
        }
    }
    let outcome = args.run.open().and_then(|(graph, run)| {
        let model = graph.model(&args.model)?;
        let mut jobs = graph.stage_jobs(step.stage(), model);
        if let Some(only) = &args.job {
            jobs.retain(|&job| graph.place(job).name() == *only);
            ensure!(!jobs.is_empty(), "the recipe has changed since the plan. Run `make` again.");
        }
        require_jobs(step.stage(), &jobs, &args.run.recipe)?;
        for job in jobs {
            run_job(&graph, &run, job, &args, &work)?;
        }
        // A plan has stored the layout already, and shows the results after its last job.
        if by_hand {
            run.amend_layout(&args.model, graph.layout())?;
            show(&run)?;
        }
        Ok(())
    });
    exit_code(&program, outcome)
}

/// Reports an error in one line. A reader that has closed the pipe is no error.
pub fn exit_code(program: &str, outcome: Result<()>) -> ExitCode {
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    if error.downcast_ref::<std::io::Error>().is_some_and(|e| e.kind() == ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    let message = format!("{error:#}");
    log!("{program}: error: {}", message.lines().map(str::trim).collect::<Vec<_>>().join(" "));
    ExitCode::FAILURE
}

fn run_job(
    graph: &Graph,
    run: &Run,
    id: JobId,
    args: &StageArgs,
    work: &dyn Fn(&Job) -> Result<()>,
) -> Result<()> {
    let (recipe, label, place) = (&graph.recipes[id.owner], graph.label(id), graph.place(id));
    let (mut sources, force) = (Sources::new(run), args.force);
    let (mut inputs, mut warned) = (Contents::new(), HashSet::new());
    let mut freshness = Freshness::new(graph, run, &mut sources, Download::Never);
    for input in graph.inputs(id) {
        let (place, stage) = (graph.place(input), input.step.stage());
        let record = run.finished(&place)?.with_context(|| {
            let home = run.home(&place);
            format!(
                "{} has no finished output of {stage}. Run `make {stage}` first.",
                home.display()
            )
        })?;
        // A plan has seen to that. Where earlier sources are not on this machine, there is no telling.
        if args.job.is_none() && freshness.is_stale(input).unwrap_or(false) && warned.insert(stage)
        {
            log!(
                "{label}: warning: the output of {stage} is stale: it was made from other files or \
                 settings. `make {stage}` renews it."
            );
        }
        inputs.insert(place.name(), record.content);
    }
    let basis = graph.basis(id, &mut sources, Download::Allowed)?;
    let fingerprint = job_fingerprint(&basis, &inputs);

    let lock = run.staging(&place).join(format!("{}.lock", id.step.name()));
    let _lock = store::lock(&lock, || log!("{label}: waiting for another call of this job"))?;
    sources.save()?;
    let earlier = run.finished(&place)?.filter(|_| !force);
    if let Some(record) = earlier.filter(|record| record.fingerprint.as_ref() == Some(&fingerprint))
    {
        log!("{label}: up to date, with {}", record.counts);
        return Ok(());
    }

    let started = Instant::now();
    let (staged, folders, counts) = Default::default();
    let job = Job {
        recipe,
        id,
        place,
        graph,
        run,
        basis,
        inputs,
        fingerprint,
        force,
        staged,
        folders,
        counts,
    };
    job.check_model_folders()?;
    work(&job)?;
    let record = job.commit(started.elapsed().as_secs_f64())?;
    log!("{label}: {} in {:.1} s", record.counts, record.seconds);
    Ok(())
}
