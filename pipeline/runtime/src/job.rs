//! What a stage sees of its run: its recipe, its input tables and the places for its outputs.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result, ensure};
use ontobert_schemas::{Batch, TableRow};
use serde::Serialize;

use crate::graph::{Graph, JobId};
use crate::recipe::Recipe;
use crate::run::{CHECKPOINT_FOLDER, Contents, MODEL_FOLDER};
use crate::store::{self, Staged};
use crate::{Counts, Fingerprint, Part, PartKey, Progress, Run, Step, Table, TableWriter, log};

pub struct Job<'a> {
    pub recipe: &'a Recipe,
    pub(crate) id: JobId,
    pub(crate) graph: &'a Graph,
    pub(crate) run: &'a Run,
    /// The fingerprint of the settings and sources alone.
    pub(crate) basis: Fingerprint,
    pub(crate) inputs: Contents,
    pub(crate) fingerprint: Fingerprint,
    /// Whether to ignore the parts and checkpoints of earlier calls.
    pub(crate) force: bool,
    pub(crate) staged: Mutex<Vec<Arc<Staged>>>,
    pub(crate) counts: Mutex<Counts>,
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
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
        Fingerprint::of(&(&self.basis, inputs))
    }

    fn owner_of(&self, step: Step) -> &str {
        &self.graph.recipes[self.graph.job(step, self.id.owner).owner].name
    }

    pub fn input<T: TableRow>(&self) -> Result<Table<T>> {
        let step = Step::writing(&T::TABLE);
        ensure!(
            self.id.step.inputs(self.recipe).contains(&step),
            "{} is not among this step's inputs in the stage graph",
            T::TABLE.name
        );
        Ok(Table::new(self.run.own_parts(self.owner_of(step), &T::TABLE)?))
    }

    /// The folder of the model that `train` exported.
    pub fn trained_model(&self) -> PathBuf {
        self.run.home(self.owner_of(Step::Train)).join(MODEL_FOLDER)
    }

    /// Whether this job also scores the base and the baselines, or an earlier model's job does.
    pub fn scores_references(&self) -> bool {
        self.graph.scores_references(self.id.owner)
    }

    pub fn output<T: TableRow>(&self) -> TableWriter<T> {
        let folder = self.run.staging(&self.recipe.name).join(T::TABLE.name);
        let finished = self.run.home(&self.recipe.name).join(T::TABLE.name);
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

    pub(crate) fn staged_model(&self) -> PathBuf {
        self.run.staging(&self.recipe.name).join(MODEL_FOLDER)
    }

    fn checkpoint_folder(&self) -> PathBuf {
        self.run.home(&self.recipe.name).join(CHECKPOINT_FOLDER)
    }

    /// An empty folder that becomes the run's model.
    pub fn model_output(&self) -> Result<PathBuf> {
        let folder = self.staged_model();
        fs::remove_dir_all(&folder).ok();
        fs::create_dir_all(&folder).with_context(|| format!("cannot make {}", folder.display()))?;
        Ok(folder)
    }

    /// The folder in which training keeps its state between calls.
    pub fn checkpoints(&self) -> PathBuf {
        if self.force {
            fs::remove_dir_all(self.checkpoint_folder()).ok();
        }
        self.checkpoint_folder()
    }

    /// Lets one job of the run use libtorch at a time, until the result is dropped. Two would fight
    /// over the same cores, or the same GPU's memory.
    pub fn hold_device(&self) -> Result<File> {
        let path = self.run.staging(crate::recipe::DEFAULT_MODEL).join("device.lock");
        store::lock(&path, || self.note("waiting for another job to free the device"))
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
