//! Each stage's time and memory on generated text: a little, and enough for the paper's 70 million
//! spans and 11 million links.

use std::fs;
use std::path::Path;

use anyhow::Result;
use ontobert_runtime::thousands;
use ontobert_test_support::oracle;

use crate::bench::Bench;
use crate::inputs::{BASE, Corpus, LINKER, MEGABYTE, ontology_recipe};
use crate::process::{Cores, Cost, measure_until};
use crate::table::{figure, megabytes};
use crate::workspace::{Workspace, model_folder};

pub const COLUMNS: &[&str] = &["Text", "Stage", "Result", "Seconds", "Peak"];

const CORPUS: &str = "corpus.paths = 'corpus.jsonl'";
const SMALL_TEXT_BYTES: usize = 30 * MEGABYTE;
const LARGE_TEXT_BYTES: usize = 680 * MEGABYTE;
const STAGES_AND_TABLES: [(&str, &str); 8] = [
    ("ontology", "terms"),
    ("ingest", "documents"),
    ("parse", "sentences"),
    ("spans", "spans"),
    ("link-exact", "exact_links"),
    ("link-embed", "links"),
    ("distance", "distances"),
    ("tokenize", "examples"),
];

pub fn measure_stages(bench: &mut Bench) -> Result<()> {
    // So that no download is timed.
    for model in ["spacy/en_core_web_md", BASE, LINKER] {
        model_folder(model)?;
    }
    ScaleRun::up_to_examples(bench, SMALL_TEXT_BYTES)?;
    let mut large = ScaleRun::up_to_examples(bench, LARGE_TEXT_BYTES)?;
    large.whole("anchors", "anchors")?;
    // A checkpoint is the first thing that `train` writes after a step.
    let settings = ["train.checkpoint_every=1", "train.steps=10"];
    large.until_written("train", &settings, "checkpoints", "its first step")?;
    // All strings would take hours on a CPU, and `matches` holds no more after its first part.
    let linker = format!("link.model={LINKER}");
    large.until_written(
        "link-embed",
        &[&linker],
        ".staging/matches",
        "the first part of `matches`",
    )?;
    large.link_every_string()
}

struct ScaleRun<'a> {
    bench: &'a mut Bench,
    workspace: Workspace,
    text_bytes: usize,
}

impl<'a> ScaleRun<'a> {
    /// Without `link.model`, so all links are exact.
    fn up_to_examples(bench: &'a mut Bench, full_bytes: usize) -> Result<Self> {
        let ontology = ontology_recipe(&bench.release()?);
        let recipe = format!("{ontology}\n{CORPUS}\ntrain.base = '{BASE}'");
        let (workspace, text_bytes) = (Workspace::new(&recipe)?, bench.sized(full_bytes));
        bench.generator()?.write_text(text_bytes, &workspace.path("corpus.jsonl"))?;
        let mut run = Self { bench, workspace, text_bytes };
        for (stage, table) in STAGES_AND_TABLES {
            run.whole(stage, table)?;
        }
        Ok(run)
    }

    /// The most that the strings can take: a tiny random model links them all to one term.
    fn link_every_string(&mut self) -> Result<()> {
        let (words, linker) = (self.workspace.path("words"), self.workspace.path("linker"));
        fs::create_dir(&words)?;
        fs::write(words.join("words.txt"), Corpus::english()?.documents()?.join(" "))?;
        oracle("small_base.py", [linker, words]);
        fs::write(self.workspace.path("term.tsv"), "concept_id\tterm\n1\tfever\n")?;
        let ontology = ontology_recipe(Path::new("term.tsv"));
        let link = "link = { model = 'linker', threshold = 0 }";
        self.workspace.set_recipe(&format!("{ontology}\n{CORPUS}\n{link}"))?;
        self.workspace.prepare("ontology link-exact")?;
        let cost = self.workspace.time("link-embed", Cores::all())?;
        let linking = self.workspace.number("SELECT count(*) FROM matches WHERE score >= 0")?;
        self.report("link-embed", format!("a tiny model links {} strings", figure(linking)), cost);
        Ok(())
    }

    fn whole(&mut self, stage: &str, table: &str) -> Result<()> {
        let cost = self.workspace.time(stage, Cores::all())?;
        let rows = thousands(self.workspace.rows(table)?);
        self.report(stage, format!("{rows} rows of `{table}`"), cost);
        Ok(())
    }

    fn until_written(
        &mut self,
        stage: &str,
        settings: &[&str],
        folder: &str,
        what: &str,
    ) -> Result<()> {
        let (mut command, folder) =
            (self.workspace.stage(stage), self.workspace.out().join(folder));
        command.args(settings.iter().flat_map(|setting| ["--set", setting]));
        let (cost, stopped) = measure_until(&mut command, Cores::all(), &|| has_entries(&folder))?;
        let result =
            if stopped { format!("stopped after {what}") } else { "ran to its end".into() };
        self.report(stage, result, cost);
        Ok(())
    }

    fn report(&mut self, stage: &str, result: String, cost: Cost) {
        let (text, stage) = (megabytes(self.text_bytes as u64), format!("`{stage}`"));
        self.bench.scale.add(&[
            text,
            stage,
            result,
            figure(cost.seconds),
            megabytes(cost.peak_bytes),
        ]);
    }
}

fn has_entries(folder: &Path) -> bool {
    fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_some())
}
