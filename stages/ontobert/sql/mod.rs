//! `ontobert sql`: DataFusion over the tables of a run.

mod concept_distances;
mod output;
mod tables;

use std::io::IsTerminal;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use datafusion::error::DataFusionError;
use datafusion::execution::runtime_env::RuntimeEnvBuilder;
use datafusion::prelude::{SessionConfig, SessionContext};
use datafusion::sql::parser::DFParser;
use ontobert_runtime::Run;
use ontobert_runtime::recipe::DEFAULT_MODEL;

use self::output::Format;
use self::tables::ModelTables;

const CATALOG: &str = "run";
/// DataFusion plans by recursion.
const STACK_BYTES: usize = 32 << 20;

#[derive(clap::Args)]
pub struct Args {
    /// The run's output folder
    #[arg(long, value_name = "DIR", default_value = "out")]
    out: PathBuf,
    /// How results are printed
    #[arg(long, default_value = "table")]
    format: Format,
    /// Sorting and grouping spill to temporary files beyond this
    #[arg(long, value_name = "GB", default_value_t = 8)]
    memory: u16,
    /// Without it, statements are read from standard input. A variant's tables are NAME.links, and
    /// so on
    query: Option<String>,
}

pub fn run(args: &Args) -> Result<()> {
    ensure!(args.out.is_dir(), "{} does not exist. Name a run with --out.", args.out.display());
    let context = context(args)?;
    let runtime =
        tokio::runtime::Builder::new_multi_thread().thread_stack_size(STACK_BYTES).build()?;
    let execute = |sql: &str| {
        let task = execute(context.clone(), sql.to_owned(), args.format);
        runtime.block_on(runtime.spawn(task))?.map_err(root_cause)
    };
    match &args.query {
        Some(query) => execute(query),
        None => prompt(execute),
    }
}

fn context(args: &Args) -> Result<SessionContext> {
    let config = SessionConfig::new()
        .with_information_schema(true)
        .with_default_catalog_and_schema(CATALOG, DEFAULT_MODEL);
    let limited = RuntimeEnvBuilder::new().with_memory_limit(usize::from(args.memory) << 30, 1.0);
    let context = SessionContext::new_with_config_rt(config, limited.build_arc()?);
    let catalog = context.catalog(CATALOG).context("DataFusion made no catalog")?;
    let run = Run::new(&args.out);
    for model in run.models() {
        catalog.register_schema(&model, Arc::new(ModelTables::new(&run, &model)))?;
    }
    Ok(context)
}

async fn execute(context: SessionContext, sql: String, format: Format) -> Result<()> {
    for statement in DFParser::parse_sql(&sql)? {
        let plan = context.state().statement_to_plan(statement).await?;
        let rows = context.execute_logical_plan(plan).await?.execute_stream().await?;
        output::print(rows, format).await?;
    }
    Ok(())
}

/// DataFusion's messages already hold their causes.
fn root_cause(error: anyhow::Error) -> anyhow::Error {
    match error.downcast_ref::<DataFusionError>().map(DataFusionError::find_root) {
        Some(DataFusionError::SQL(cause, _)) => anyhow!("{cause}"),
        Some(cause) => anyhow!("{}", cause.message()),
        None => error,
    }
}

/// At a terminal an error ends only its statement; in a script it ends the script.
fn prompt(execute: impl Fn(&str) -> Result<()>) -> Result<()> {
    let (input, mut sql) = (std::io::stdin(), String::new());
    let interactive = input.is_terminal();
    if interactive {
        eprintln!(
            "End a statement with a semicolon. SHOW TABLES; lists the tables. Ctrl-D leaves."
        );
    }
    loop {
        if interactive {
            eprint!("{}> ", if sql.trim().is_empty() { "sql" } else { "..." });
        }
        if input.read_line(&mut sql)? == 0 {
            return execute(&sql);
        }
        if interactive
            && sql.trim_end().ends_with(';')
            && let Err(error) = execute(&std::mem::take(&mut sql))
        {
            eprintln!("error: {error:#}");
        }
    }
}
