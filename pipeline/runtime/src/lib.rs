//! What every stage shares: the recipe, the job graph, the table store and the frame of `main`.
//! Only this crate knows where a run's files lie.

mod commit;
mod counts;
mod download;
mod fingerprint;
mod frame;
mod freshness;
mod graph;
mod job;
mod log_line;
mod model_folders;
mod models;
mod needs;
mod plan;
mod progress;
pub mod recipe;
mod run;
mod sources;
mod steps;
mod store;
mod stored_task;
mod trial;

pub use counts::{Counts, thousands};
pub use fingerprint::Fingerprint;
pub use frame::{RunArgs, exit_code, stage, stage_then};
pub use job::{Job, TaskInput};
pub use models::{Model, ModelKind};
pub use needs::Work;
pub use plan::Plan;
pub use progress::Progress;
pub use run::Run;
pub use steps::Step;
pub use store::{Loaded, Part, PartKey, Series, Table, TableWriter};
pub use stored_task::StoredTask;
pub use trial::{Subject, Trial};
