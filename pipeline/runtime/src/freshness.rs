//! Whether a job's stored result is what the recipe would give now.

use std::collections::HashMap;

use anyhow::Result;

use crate::graph::{Graph, JobId};
use crate::run::Contents;
use crate::sources::{Download, Sources};
use crate::{Fingerprint, Run};

/// Inputs count by their content, so a job whose inputs were made again, and came out the same,
/// does not run again.
pub(crate) fn job_fingerprint(basis: &Fingerprint, inputs: &Contents) -> Fingerprint {
    Fingerprint::of(&(basis, inputs))
}

pub(crate) struct Freshness<'a> {
    graph: &'a Graph,
    run: &'a Run,
    sources: &'a mut Sources,
    download: Download,
    known: HashMap<JobId, Option<Fingerprint>>,
}

impl<'a> Freshness<'a> {
    pub fn new(
        graph: &'a Graph,
        run: &'a Run,
        sources: &'a mut Sources,
        download: Download,
    ) -> Self {
        Self { graph, run, sources, download, known: HashMap::new() }
    }

    /// Also true where an earlier job is stale, since its result may yet change.
    pub fn is_stale(&mut self, job: JobId) -> Result<bool> {
        Ok(self.current_content(job)?.is_none())
    }

    fn current_content(&mut self, job: JobId) -> Result<Option<Fingerprint>> {
        if let Some(content) = self.known.get(&job) {
            return Ok(content.clone());
        }
        let mut inputs = Vec::new();
        for input in self.graph.inputs(job) {
            let content = self.current_content(input)?;
            inputs.push(content.map(|content| (self.graph.place(input).name(), content)));
        }
        let basis = self.graph.basis(job, self.sources, self.download)?;
        let inputs: Option<Contents> = inputs.into_iter().collect();
        let wanted = inputs.map(|inputs| job_fingerprint(&basis, &inputs));
        let record = self.run.finished(&self.graph.place(job))?;
        let current = record.filter(|record| wanted.is_some() && record.fingerprint == wanted);
        let content = current.map(|record| record.content);
        self.known.insert(job, content.clone());
        Ok(content)
    }
}
