//! What a stage sees of its run: its recipe, its input tables and the places for its outputs.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result};
use ontobert_schemas::{Batch, TableRow};
use serde::Serialize;

use crate::graph::{Graph, JobId};
use crate::recipe::{Recipe, Task};
use crate::run::{Contents, Place};
use crate::store::{self, Staged};
use crate::{
    Counts, Fingerprint, Part, PartKey, Progress, Run, Step, Table, TableWriter, Trial, Work, log,
};

pub struct Job<'a> {
    pub recipe: &'a Recipe,
    pub(crate) id: JobId,
    pub(crate) place: Place,
    pub(crate) graph: &'a Graph,
    pub(crate) run: &'a Run,
    /// The fingerprint of the settings and sources alone.
    pub(crate) basis: Fingerprint,
    pub(crate) inputs: Contents,
    pub(crate) fingerprint: Fingerprint,
    /// Whether to ignore the parts and checkpoints of earlier calls.
    pub(crate) force: bool,
    pub(crate) staged: Mutex<Vec<Arc<Staged>>>,
    /// The model folders in the making, by the name that each will have.
    pub(crate) folders: Mutex<BTreeMap<&'static str, PathBuf>>,
    pub(crate) counts: Mutex<Counts>,
}

/// A table of one task, or of one trial of it.
pub struct TaskInput<'a, T> {
    pub task: &'a Task,
    pub trial: Option<Trial>,
    /// False where it was made for an earlier model of the recipe, and is shared.
    pub is_own: bool,
    pub table: Table<T>,
}

pub(crate) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Job<'_> {
    pub fn step(&self) -> Step {
        self.id.step
    }

    pub fn threads(&self) -> usize {
        rayon::current_num_threads()
    }

    /// Covers the job's settings, sources and input tables.
    pub fn fingerprint(&self) -> &Fingerprint {
        &self.fingerprint
    }

    /// Covers the job's settings and sources, and `inputs`: whatever else a part is made from.
    pub fn part_fingerprint(&self, inputs: &impl Serialize) -> Fingerprint {
        // Parts in another vocabulary are of no use, whatever else they are made from.
        Fingerprint::of(&(&self.basis, self.inputs.get(Step::Vocab.name()), inputs))
    }

    /// The task and the trial, for the steps that have them.
    pub fn work(&self) -> Work<'_> {
        self.graph.work(self.id)
    }

    fn inputs_of(&self, step: Step) -> impl Iterator<Item = JobId> {
        self.graph.inputs(self.id).into_iter().filter(move |input| input.step == step)
    }

    pub(crate) fn input_place(&self, step: Step) -> Result<Place> {
        let input = self.inputs_of(step).next().map(|input| self.graph.place(input));
        input.with_context(|| format!("{} is not among this step's inputs", step.name()))
    }

    pub fn input<T: TableRow>(&self) -> Result<Table<T>> {
        let place = self.input_place(Step::writing(&T::TABLE))?;
        Ok(Table::new(self.run.own_parts(&place, &T::TABLE)?))
    }

    /// For a table that each task, or each trial, has of its own.
    pub fn task_inputs<T: TableRow>(&self) -> Result<Vec<TaskInput<'_, T>>> {
        let open = |input: JobId| {
            let parts = self.run.own_parts(&self.graph.place(input), &T::TABLE)?;
            Ok(TaskInput {
                task: &self.recipe.tasks[input.task.context("this table is of no task")?],
                trial: input.trial,
                is_own: input.owner == self.id.owner,
                table: Table::new(parts),
            })
        };
        self.inputs_of(Step::writing(&T::TABLE)).map(open).collect()
    }

    /// Stands for the weights of the trained model.
    pub fn training_content(&self) -> Option<&Fingerprint> {
        self.inputs.get(Step::Train.name())
    }

    /// Whether this job also scores the base and the baselines, or an earlier model's job does.
    pub fn scores_references(&self) -> bool {
        self.graph.scores_references(self.id)
    }

    pub fn output<T: TableRow>(&self) -> TableWriter<T> {
        let folder = self.run.staging(&self.place).join(T::TABLE.name);
        let finished = self.run.home(&self.place).join(T::TABLE.name);
        let earlier = if self.force { vec![] } else { vec![folder.clone(), finished] };
        let staged = Arc::new(Staged::new(T::TABLE, folder, earlier));
        locked(&self.staged).push(staged.clone());
        TableWriter::new(staged)
    }

    /// Writes a table of one part.
    pub fn write<T: TableRow>(&self, rows: &[T]) -> Result<()> {
        self.write_batch(&Batch::<T>::of(rows)?)
    }

    pub fn write_batch<T: TableRow>(&self, batch: &Batch<T>) -> Result<()> {
        self.output().write_batch(PartKey::default(), &self.fingerprint, batch, &Counts::default())
    }

    /// Makes a part of `T` for each of `sources`, on all threads, and skips those that an earlier
    /// call made. `depends_on` gives what a part is made from beside its source.
    pub fn map_parts<T: TableRow, D: Serialize>(
        &self,
        sources: &[Part],
        unit: &'static str,
        depends_on: impl Fn(&Part) -> Result<D> + Sync,
        make: impl Fn(&Part, &mut Counts) -> Result<Vec<T>> + Sync,
    ) -> Result<()> {
        let make = |part: &Part, counts: &mut Counts| Batch::<T>::of(&make(part, counts)?);
        self.map_batches(sources, unit, depends_on, make)
    }

    /// The same, for rows that borrow from their source, and so cannot be returned as they are.
    pub fn map_batches<T: TableRow, D: Serialize>(
        &self,
        sources: &[Part],
        unit: &'static str,
        depends_on: impl Fn(&Part) -> Result<D> + Sync,
        make: impl Fn(&Part, &mut Counts) -> Result<Batch<T>> + Sync,
    ) -> Result<()> {
        let output = self.output::<T>();
        let progress = self.progress(sources.iter().map(|part| part.rows).sum(), unit);
        let counts = self.for_each(sources, |source| {
            let fingerprint = self.part_fingerprint(&(&source.content, depends_on(source)?));
            if let Some(Part { mut counts, .. }) = output.reuse(source.key, &fingerprint) {
                progress.skip(source.rows);
                counts.add("parts unchanged", 1);
                return Ok(counts);
            }
            let mut counts = Counts::default();
            output.write_batch(source.key, &fingerprint, &make(source, &mut counts)?, &counts)?;
            progress.advance(source.rows);
            Ok(counts)
        })?;
        counts.iter().for_each(|counts| self.add_counts(counts));
        Ok(())
    }

    /// Works through `items` on all threads, and returns the results in their order.
    ///
    /// These are plain threads, not rayon's: a rayon thread that waits for inner work takes up
    /// another item, and then memory would hold any number of them.
    pub fn for_each<I: Sync, R: Send>(
        &self,
        items: &[I],
        work: impl Fn(&I) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let (next, results) = (AtomicUsize::new(0), Mutex::new(BTreeMap::new()));
        let worker = || {
            loop {
                let index = next.fetch_add(1, Ordering::Relaxed);
                let Some(result) = items.get(index).map(&work) else { return };
                if result.is_err() {
                    next.store(items.len(), Ordering::Relaxed);
                }
                locked(&results).insert(index, result);
            }
        };
        std::thread::scope(|scope| {
            for _ in 0..self.threads().min(items.len()) {
                scope.spawn(worker);
            }
        });
        std::mem::take(&mut *locked(&results)).into_values().collect()
    }

    /// Lets one job of the run use libtorch at a time, until the result is dropped. Two would fight
    /// over the same cores, or the same GPU's memory.
    pub fn hold_device(&self) -> Result<File> {
        store::lock(&self.run.device_lock(), || {
            self.note("waiting for another job to free the device")
        })
    }

    pub fn count(&self, label: &str, count: usize) {
        locked(&self.counts).add(label, count);
    }

    pub fn add_counts(&self, counts: &Counts) {
        locked(&self.counts).merge(counts);
    }

    pub fn counted(&self, label: &str) -> u64 {
        locked(&self.counts).get(label)
    }

    pub fn progress(&self, total: u64, unit: &'static str) -> Progress {
        Progress::new(&self.graph.label(self.id), total, unit)
    }

    /// Writes a line to the log.
    pub fn note(&self, text: &str) {
        log!("{}: {text}", self.graph.label(self.id));
    }

    pub(crate) fn staged_tables(&self) -> Vec<Arc<Staged>> {
        locked(&self.staged).clone()
    }

    pub(crate) fn counts(&self) -> Counts {
        locked(&self.counts).clone()
    }
}
