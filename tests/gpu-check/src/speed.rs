//! Times training in bf16: long rows against the card's peak, and the paper's batch beside peers.

use std::path::Path;

use anyhow::Result;
use ontobert_encoder::{Compute, StepLog, TrainSettings};
use ontobert_test_support::training::{LoggedStep, PeerReport, Shape, Steps, Workload};

use crate::language::Language;
use crate::options::{Device, Options, Size};
use crate::run::{Run, paper_settings};
use crate::verdicts::Verdicts;
use crate::{card, model};

/// transformers' `initializer_range`.
const DEVIATION: f32 = 0.02;
/// `Trainer` sorts 50 batches at a time.
const LEAST_BATCHES: u64 = 50;

struct Plan {
    model: &'static str,
    shape: Shape,
    long_rows: usize,
    long_steps: Steps,
    batch: usize,
    span_batch: usize,
    steps: Steps,
}

impl Plan {
    fn of(size: Size) -> Self {
        match size {
            Size::Full => Self {
                model: "BERT-base",
                shape: Shape::BERT_BASE,
                long_rows: 256,
                long_steps: Steps { warm_up: 3, timed: 12 },
                batch: 128,
                span_batch: 16,
                // A peer's warm-up then meets every length of batch that it is timed on.
                steps: Steps { warm_up: 81, timed: 200 },
            },
            Size::Small => Self {
                model: "a small model",
                shape: size.checked_shape(),
                long_rows: 2,
                long_steps: Steps { warm_up: 1, timed: 2 },
                batch: 16,
                span_batch: 16,
                steps: Steps { warm_up: 2, timed: 6 },
            },
        }
    }
}

struct Timer<'a> {
    options: &'a Options,
    plan: Plan,
    base: &'a Path,
    compute: Compute,
    /// In TFLOP/s.
    peak: Option<f64>,
}

pub fn measure(options: &Options, compute: Compute, verdicts: &mut Verdicts) -> Result<()> {
    let card = (options.device == Device::Cuda).then(card::name).flatten();
    println!("timing  on {} ({compute})", card.as_deref().unwrap_or("an unnamed device"));
    let peak = options.peak.or_else(|| card::peak(&card?));
    let plan = Plan::of(options.size);
    let base = model::random(plan.shape, DEVIATION)?;
    let timer = Timer { options, plan, base: base.path(), compute, peak };
    verdicts.run("timing long rows", |_| timer.long_rows());
    timer.sentences(verdicts)
}

impl Timer<'_> {
    fn long_rows(&self) -> Result<()> {
        let Plan { shape, long_rows, long_steps, .. } = self.plan;
        let (mut language, length) = (Language::new(shape), shape.max_position_embeddings);
        let mut workload = language.workload(long_steps.total(), long_rows, 0);
        workload.sentences.fill_with(|| language.row(length));
        self.time(&format!("{long_rows} × {length}"), &workload, long_steps).map(drop)
    }

    fn sentences(&self, verdicts: &mut Verdicts) -> Result<()> {
        let Plan { shape, batch, span_batch, steps, .. } = self.plan;
        let batches = steps.total().max(LEAST_BATCHES);
        let workload = Language::new(shape).workload(batches, batch, span_batch);
        let log = self.time(&format!("{batch} + {span_batch} sentences"), &workload, steps)?;

        let file = tempfile::NamedTempFile::new()?;
        workload.write(file.path())?;
        for peer in &self.options.peers {
            let name = peer.name();
            match peer.run(self.options, self.base, file.path(), steps) {
                Err(cause) => println!("peer    {name}: not measured: {cause:#}"),
                Ok(printed) => {
                    let sameness = PeerReport::parse(&printed).and_then(|report| {
                        let (rate, ratio) = (report.rate(), steps.rate(&log) / report.rate());
                        println!(
                            "peer    {name}: {rate:.0} tokens/s; ours is {ratio:.2} times that"
                        );
                        report.compare_losses(&log)
                    });
                    verdicts.record(&format!("the first steps of {name}"), sameness);
                }
            }
        }
        Ok(())
    }

    /// Trains, and prints the speed.
    fn time(&self, name: &str, workload: &Workload, steps: Steps) -> Result<Vec<LoggedStep>> {
        let micro_batch_tokens = self.options.micro_batch_tokens;
        let settings = TrainSettings { micro_batch_tokens, ..paper_settings(steps.total()) };
        let run = Run { base: self.base, workload, settings, compute: self.compute };
        let log = Vec::from_iter(run.undisturbed()?.log.iter().map(logged));

        let (shape, rate, masked) = (self.plan.shape, steps.rate(&log), workload.masked_share());
        let operations = shape.operations_per_token(&workload.sentences, masked);
        let tera = rate * operations / 1e12;
        let share = self.peak.map_or("the peak is not known: give --peak".to_owned(), |peak| {
            let percent = 100.0 * tera / peak;
            let executed = percent * (1.0 - shape.skipped_per_token(masked) / operations);
            format!("{percent:.1}% of {peak} ({executed:.1}% without the work that is skipped)")
        });
        println!(
            "speed   {}, {name}: {rate:.0} tokens/s; {tera:.3} TFLOP/s; {share}",
            self.plan.model
        );
        Ok(log)
    }
}

fn logged(
    &StepLog { step, mlm_loss, contrastive_loss, tokens, seconds, .. }: &StepLog,
) -> LoggedStep {
    LoggedStep { step, mlm_loss, contrastive_loss, tokens, seconds }
}
